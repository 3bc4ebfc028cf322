/** The port of one file in real VS Code, and what hipcc then makes of the files on the disk. */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before } from "node:test";
import { promisify } from "node:util";

import { root, session } from "./steps.mts";
import { expect, User } from "./user.mts";
import { variable, Workbench } from "./workbench.mts";

const fixture = join(root, "tests/fixtures/editors/warp");
const toasts = ".notifications-toasts";
const problems = ".markers-panel .monaco-list-row";

const workbench = new Workbench();
let user: User;

const path = (name: string) => join(workbench.folder, name);
const onDisk = (name: string) => readFile(path(name), "latin1").catch(String);

/** An undo during an auto save leaves VS Code sure that the file is saved, so this saves again. */
async function saved(name: string): Promise<string> {
  await user.page.keyboard.press("Control+S");
  return onDisk(name);
}

before(async () => {
  await workbench.create();
  // Two projects, so that each starts with no generated header.
  for (const project of ["manual", "automatic"]) {
    await cp(fixture, path(project), { recursive: true });
    await writeFile(path(`${project}/cuhip.toml`), "");
  }
  const settings = { "cuhip.targets": [], "security.workspace.trust.enabled": false };
  user = new User(
    await workbench.open("manual/reduce.cu", settings, [variable("CUHIP_TEST_VSIX")]),
  );
});

after(() => workbench.close());

const step = session("the port of a file in VS Code", () => user.page);

async function builds(project: string): Promise<void> {
  await expect(() => onDisk(`${project}/reduce.cu`), /hipFree/);
  const flags = ["-x", "hip", "--offload-arch=gfx90a", "-c", "reduce.cu"];
  const env = { ...process.env, HIP_PLATFORM: "amd" };
  await promisify(execFile)(variable("CUHIP_HIPCC"), flags, { cwd: path(project), env });
}

async function opens(name: string): Promise<void> {
  await user.opens(path(name));
  await user.editor(name).locator(".squiggly-hint").first().waitFor({ state: "attached" });
}

step("a file with its own headers and warp code is ported, saved and compiled", async () => {
  await user.page.locator(".squiggly-hint").first().waitFor({ state: "attached" });
  await user.runs("cuhip: Port File to HIP");
  await user.presses(toasts, "Port 2 headers too");
  await user.seesIn(toasts, /Ported check\.cuh, vote\.cuh on the disk/);
  assert.match(await onDisk("manual/reduce.cu"), /cudaFree/);
  await user.clicks("reduce.cu", "int main");
  await user.page.keyboard.press("Control+S");
  await builds("manual");
  await user.page.locator(".tab.dirty").waitFor({ state: "detached" });
});

step("one undo restores the source, and asks nothing", async () => {
  await user.page.keyboard.press("Control+Z");
  await user.sees("reduce.cu", /cudaFree/);
  await user.page.keyboard.press("Control+S");
  await expect(() => onDisk("manual/reduce.cu"), /cudaFree/);
  assert.equal(
    await onDisk("manual/reduce.cu"),
    await readFile(join(fixture, "reduce.cu"), "utf8"),
  );
});

step("with auto save, one undo restores a source whose port has made the header", async () => {
  await user.runs("File: Toggle Auto Save");
  await opens("automatic/reduce.cu");
  const before = await onDisk("automatic/reduce.cu");
  await user.runs("cuhip: Port File to HIP");
  await user.presses(toasts, "Not now");
  await expect(() => onDisk("automatic/reduce.cu"), /hipFree/);
  await user.clicks("reduce.cu", "int main");
  await user.page.keyboard.press("Control+Z");
  assert.equal(await expect(() => saved("automatic/reduce.cu"), /cudaFree/), before);
  await rm(path("automatic/cuhip_compat.h"));
});

step("the light bulb fixes one rule, and then ports the file", async () => {
  await user.clicks("reduce.cu", "cudaFree");
  await user.applies("Fix all 2");
  const before = await expect(() => onDisk("automatic/reduce.cu"), /hipMalloc/, / __shfl_down/);
  await user.clicks("reduce.cu", "__shfl_down_sync");
  await user.applies(/^Port the file to HIP$/);
  await expect(() => onDisk("automatic/reduce.cu"), /cuhip_shfl_down_sync/);
  await expect(() => onDisk("automatic/cuhip_compat.h"), /cuhip_shfl_down_sync/);
  await user.page.keyboard.press("Control+Z");
  assert.equal(await expect(() => saved("automatic/reduce.cu"), / __shfl_down/), before);
  await user.page.keyboard.press("Control+Y");
  await expect(() => saved("automatic/reduce.cu"), /cuhip_shfl_down_sync/);
});

step("the include of an unported header is marked, and its page is rendered", async () => {
  await user.runs("View: Focus Problems");
  await user.seesIn(problems, /`check\.cuh` is not ported yet/);
  await user.page.locator(`${problems} a`, { hasText: "unported-header" }).click();
  const page = user.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await page.getByRole("heading", { name: "unported-header" }).waitFor();
  await user.clicks("reduce.cu", "include/check.cuh");
  await user.runs("View: Close Editors in Other Groups");
});

step("its quick fix ports the headers, and the file compiles", async () => {
  await user.clicks("reduce.cu", "include/check.cuh");
  await user.applies("Port this file's headers");
  await user.seesIn(problems, /^(?![^]*unported-header)/);
  await builds("automatic");
});

step("a Latin-1 file is ported on the disk, with its bytes kept", async () => {
  await opens("automatic/latin1.cu");
  await user.runs("cuhip: Port File to HIP");
  await user.presses(toasts, "Port on the disk");
  await user.sees("latin1.cu", /hipEvent_t/);
  const ported = "// caf\xe9\n#include <hip/hip_runtime.h>\n\nhipEvent_t event;\n";
  assert.equal(await onDisk("automatic/latin1.cu"), ported);
});

step("a build file is ported from its finding, and keeps the warning", async () => {
  await opens("automatic/Makefile");
  await user.clicks("Makefile", "maxrregcount");
  await user.applies("Port the build file");
  assert.doesNotMatch(await expect(() => onDisk("automatic/Makefile"), /hipcc/), /maxrregcount/);
  await user.seesIn(toasts, /Ported 1 file\. Left for you: 1 warning/);
  await user.seesIn(problems, /nvcc-flag/);
  await user.runs("View: Close All Editors");
});

step("an unticked file is not counted, and what is left is among the problems", async () => {
  await mkdir(path("old"));
  await writeFile(path("old/bounds.cu"), "__global__ void __launch_bounds__(256, 4) k() {}\n");
  await user.runs("cuhip: Port Workspace to HIP");
  const preview = ".bulk-edit-panel";
  // The Makefile's edits name the file too, and rows are drawn again as the list unfolds.
  const files = user.page.locator(`${preview} .monaco-list-row[aria-level="1"]`);
  await user.seesIn(`${preview} .monaco-list-row[aria-level="2"]`, /hip/);
  await files
    .filter({ hasText: /^reduce\.cu/ })
    .getByRole("checkbox")
    .uncheck();
  await user.presses(preview, "Apply");
  await user.presses(toasts, "Leave as it is");
  await user.seesIn(problems, /launch-bounds/);
  // The Problems view takes the focus when it opens, which may close the list again.
  const messages = user.page.locator(".notifications-center .notification-list-item-message");
  await expect(async () => {
    await user.runs("Notifications: Show Notifications");
    return (await messages.allTextContents()).join("\n");
  }, /Ported 2 files\. Not ported: manual\/reduce\.cu, manual\/latin1\.cu\./);
  assert.match(await onDisk("manual/reduce.cu"), /cudaFree/);
  await user.runs("View: Toggle Maximized Panel");
  await user.seesIn(problems, /bounds\.cu\s*old/, /Makefile\s*manual/);
});

step("the problems follow a folder's name and cuhip.toml", async () => {
  await rename(path("old"), path("new"));
  await user.seesIn(problems, /bounds\.cu\s*new/, /^(?![^]*bounds\.cu\s*old)/);
  await writeFile(path("cuhip.toml"), "[rules]\nlaunch-bounds = 'off'\n");
  await user.seesIn(problems, /nvcc-flag/, /^(?![^]*bounds\.cu)/);
});
