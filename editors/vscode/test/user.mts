/** What a user does in VS Code, and what they see. */

import assert from "node:assert/strict";
import { basename } from "node:path";
import { setTimeout } from "node:timers/promises";

import type { Locator, Page } from "playwright-core";

import { patience } from "./workbench.mts";

/** The milliseconds after which a step that can be tried again is. */
const oneTry = 15_000;

/** VS Code shows no toast for a fourth notification within this many milliseconds. */
const toastInterval = 800;

/** Waits until the text that `read` returns matches every pattern, and returns it. */
export async function expect(read: () => Promise<string>, ...patterns: RegExp[]): Promise<string> {
  const deadline = Date.now() + patience;
  for (;;) {
    const text = (await read()).replaceAll("\u00a0", " ");
    if (patterns.every((pattern) => pattern.test(text))) {
      return text;
    }
    if (Date.now() > deadline) {
      throw new Error(`${patterns.join(" and ")} never matched:\n${text}`);
    }
    await setTimeout(200);
  }
}

export class User {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  /** The visible editor whose URI ends in `name`. */
  editor(name: string): Locator {
    return this.page.locator(`.editor-instance .monaco-editor[data-uri$="${name}"]`);
  }

  /** Waits until the lines on the screen in that editor match. */
  sees(name: string, ...patterns: RegExp[]): Promise<string> {
    return expect(() => this.#lines(name, null), ...patterns);
  }

  seesHighlighted(name: string, ...patterns: RegExp[]): Promise<string> {
    return expect(() => this.#lines(name, ".cdr[class*=TextEditorDecorationType]"), ...patterns);
  }

  seesIn(selector: string, ...patterns: RegExp[]): Promise<string> {
    return expect(
      async () => (await this.page.locator(selector).allTextContents()).join("\n"),
      ...patterns,
    );
  }

  /** Clicks on the first `text` on the screen in that editor, again if a lens has moved it. */
  async clicks(name: string, text: string): Promise<void> {
    await this.page.keyboard.press("Escape");
    await expect(async () => {
      const target = await this.editor(name).evaluateAll(locate, text);
      if (target && !target.hasCursor) {
        await this.page.mouse.click(target.x, target.y);
        // Left there, the mouse would open hovers of its own.
        await this.page.mouse.move(0, 0);
      }
      return JSON.stringify({ text, ...target });
    }, /"hasCursor":true/);
  }

  /**
   * Types at the end of a short file. The browser inserts text where the cursor was last drawn, so
   * this waits until it is drawn on the last line.
   */
  async appends(name: string, text: string): Promise<void> {
    const before = await this.sees(name, /./);
    await expect(async () => {
      await this.page.keyboard.press("Control+End");
      return String(await this.editor(name).evaluateAll(hasCursorOnLastLine));
    }, /true/);
    await this.page.keyboard.insertText(text);
    const longer = new RegExp(`[^]{${String(before.length + text.length)}}`);
    assert.equal(await this.sees(name, longer), before + text);
  }

  /** Clicks on a lens until its editor is there. A lens that is being replaced has lost its command. */
  async followsLens(text: string | RegExp, name: string): Promise<void> {
    const lens = this.page.locator(".codelens-decoration a", { hasText: text }).first();
    await expect(
      () =>
        lens
          .click({ timeout: oneTry })
          .then(() => this.editor(name).first().waitFor({ timeout: oneTry }))
          .then(() => "opened", String),
      /^opened$/,
    );
  }

  async runs(command: string): Promise<void> {
    if (command.startsWith("cuhip:")) {
      await setTimeout(toastInterval);
    }
    // A view that opens late may also close the palette between the search and the click.
    const row = this.#choice(command);
    await expect(async () => {
      await this.searches(`>${command}`, row);
      return row.click({ timeout: oneTry }).then(() => "ran", String);
    }, /^ran$/);
  }

  async opens(path: string): Promise<void> {
    await this.searches(path, this.#choice(basename(path)));
    await this.picks(basename(path));
  }

  /**
   * Types into the palette until it shows `row`. VS Code may not have registered a command yet, and
   * a view that opens late takes the focus, which closes the palette.
   */
  async searches(query: string, row: Locator): Promise<void> {
    await expect(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("F1");
      return this.#input()
        .fill(query, { timeout: oneTry })
        .then(() => row.textContent({ timeout: oneTry }))
        .then(String, () => "");
    }, /./);
  }

  async trusts(
    link = this.page.locator(".statusbar-item a", { hasText: "Restricted Mode" }),
  ): Promise<void> {
    await link.first().click();
    await this.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await this.page.getByText("You trust this folder").waitFor();
    await this.page.getByRole("button", { name: /^Close Modal Editor/ }).click();
  }

  async types(text: string): Promise<void> {
    await this.#input().fill(text);
  }

  async picks(label: string | RegExp): Promise<void> {
    await this.#choice(label).click();
  }

  async presses(within: string, button: string): Promise<void> {
    const target = this.page.locator(within).getByRole("button", { name: button, exact: true });
    await target.waitFor();
    await setTimeout(toastInterval);
    await target.click();
  }

  /** Applies a code action. The menu is opened again if it lacked it, or new findings closed it. */
  async applies(title: string | RegExp): Promise<void> {
    const row = this.page
      .locator(".action-widget .monaco-list-row.action", { hasText: title })
      .first();
    await expect(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+.");
      // The menu ignores the mouse until it has moved.
      return row
        .hover({ force: true, timeout: oneTry })
        .then(() => row.click({ timeout: oneTry }))
        .then(() => "applied", String);
    }, /^applied$/);
  }

  /** Opens the hover until it matches. A hover never waits for a compile, so an early one lacks it. */
  hovers(...patterns: RegExp[]): Promise<string> {
    const hover = this.page.locator(".monaco-resizable-hover .monaco-hover:visible");
    return expect(
      async () => {
        for (const key of ["Escape", "Control+K", "Control+I"]) {
          await this.page.keyboard.press(key);
        }
        await hover
          .locator(".rendered-markdown")
          .first()
          .waitFor({ timeout: oneTry })
          .catch(() => undefined);
        // Fences are filled in after the rest.
        await hover.locator(".code:empty").first().waitFor({ state: "detached" });
        return (await hover.allInnerTexts()).join("\n");
      },
      ...patterns,
    );
  }

  /** Whether a grammar gives `word` a colour other than that of plain text. */
  async seesColoured(word: RegExp): Promise<void> {
    const tokens = this.page.locator("span[class^=mtk]:visible:not(.mtk1)");
    await expect(
      async () => (await tokens.allTextContents()).map((token) => token.trim()).join("\n"),
      word,
    );
  }

  #input(): Locator {
    return this.page.locator(".quick-input-widget input:focus");
  }

  #choice(label: string | RegExp): Locator {
    return this.page
      .locator(".quick-input-widget .monaco-list-row:visible", { hasText: label })
      .first();
  }

  /** The lines in the order of the screen; with `mark`, only those that have such an overlay. */
  #lines(name: string, mark: string | null): Promise<string> {
    return this.editor(name).evaluateAll((editors, overlay) => {
      const top = (element: Element) => Math.round(element.getBoundingClientRect().top);
      const all = (selector: string) =>
        editors.flatMap((editor) => [...editor.querySelectorAll(selector)]);
      const marked = overlay === null ? null : all(overlay).map(top);
      return all(".view-lines > .view-line")
        .filter((line) => marked?.includes(top(line)) ?? true)
        .sort((a, b) => top(a) - top(b))
        .map((line) => line.textContent)
        .join("\n");
    }, mark);
  }
}

/** Runs in the page. */
function hasCursorOnLastLine(editors: Element[]): boolean {
  const editor = editors.find(({ classList }) => classList.contains("focused"));
  const cursor = editor?.querySelector(".cursor")?.getBoundingClientRect();
  const lines = [...(editor?.querySelectorAll(".view-lines > .view-line") ?? [])];
  return !!cursor && lines.every((line) => line.getBoundingClientRect().top < cursor.top + 2);
}

/** Runs in the page: the point just inside the first character of the topmost `text`. */
function locate(editors: Element[], text: string) {
  const lines = editors.flatMap((editor) => [
    ...editor.querySelectorAll(".view-lines > .view-line"),
  ]);
  lines.sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top);
  for (const line of lines) {
    let offset = line.textContent.replaceAll("\u00a0", " ").indexOf(text);
    const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node && offset >= 0; node = walker.nextNode()) {
      const length = node.textContent?.length ?? 0;
      if (offset < length) {
        const range = document.createRange();
        range.setStart(node, offset);
        range.setEnd(node, offset + 1);
        const box = range.getBoundingClientRect();
        const [x, y] = [box.left + 1, box.top + box.height / 2];
        const cursor = line.closest(".monaco-editor.focused")?.querySelector(".cursor");
        const at = cursor?.getBoundingClientRect();
        return {
          x,
          y,
          hasCursor: !!at && Math.abs(at.left - x) < 4 && at.top < y && y < at.bottom,
        };
      }
      offset -= length;
    }
  }
  return undefined;
}
