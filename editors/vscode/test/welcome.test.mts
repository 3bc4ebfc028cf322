/** What a newcomer meets in real VS Code, before any GPU file is open. */

import assert from "node:assert/strict";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before } from "node:test";

import { session } from "./steps.mts";
import { expect, User } from "./user.mts";
import { variable, Workbench } from "./workbench.mts";

const workbench = new Workbench();
let user: User;

before(async () => {
  await workbench.create();
  await mkdir(join(workbench.folder, "kernels"));
  await writeFile(join(workbench.folder, "kernels/a.cu"), "__global__ void k() {}\n");
  await writeFile(join(workbench.folder, "notes.json"), "{}\n");
  const settings = {
    "cuhip.targets": ["sm_80", "gfx90a"],
    "security.workspace.trust.enabled": false,
  };
  user = new User(await workbench.open("notes.json", settings, [variable("CUHIP_TEST_VSIX")]));
});

after(() => workbench.close());

const step = session("a newcomer in VS Code", () => user.page);

async function follows(title: string, button: string): Promise<void> {
  await user.page
    .locator(".getting-started-step", { hasText: title })
    .locator(".step-title")
    .click();
  await user.presses(".getting-started-step.expanded", button);
}

step("a folder's menu offers the port", async () => {
  const folder = user.page.locator(".explorer-folders-view .monaco-list-row", {
    hasText: "kernels",
  });
  await expect(async () => {
    await user.page.keyboard.press("Escape");
    await folder.click({ button: "right" });
    return (await user.page.locator(".monaco-menu").allInnerTexts()).join("\n");
  }, /Port Workspace to HIP/);
});

step("the walkthrough ends with a port and a hover", async () => {
  await user.runs("Welcome: Open Walkthrough");
  await user.picks("Get Started with cuhip");
  await follows("Port a file", "Port the example");
  assert.doesNotMatch(await user.sees("example.cu", /hip_runtime\.h/, /hipMalloc/), /cudaMalloc/);
  await user.seesIn(".codelens-decoration", /sm_80:/, /gfx90a:/);
  const done = ".getting-started-step:has(.codicon.complete) .step-title";
  await user.seesIn(done, /^Port a file$/);
  await follows("Hover a kernel", "Hover the example's kernel");
  await user.seesIn(".monaco-hover:visible", /saxpy/, /registers/, /VGPRs/);
  await user.seesIn(done, /Hover a kernel/);
});
