/** A session is a row of steps, as starting VS Code is slow. */

import { join } from "node:path";
import { test } from "node:test";

import type { Page } from "playwright-core";

export const root = join(import.meta.dirname, "../../..");

/** Returns the function that adds a step. Each builds on the last, so a failure ends the session. */
export function session(
  title: string,
  page: () => Page,
): (name: string, body: () => Promise<unknown>) => void {
  const steps: { name: string; body: () => Promise<unknown> }[] = [];
  void test(title, async (context) => {
    for (const { name, body } of steps) {
      const outcome = { hasPassed: false };
      await context.test(name, async () => {
        await body();
        outcome.hasPassed = true;
      });
      if (!outcome.hasPassed) {
        await page().screenshot({ path: join(root, "target/vscode-failure.png") });
        return;
      }
    }
  });
  return (name, body) => steps.push({ name, body });
}
