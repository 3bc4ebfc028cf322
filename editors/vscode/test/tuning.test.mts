/** A spilling kernel is tuned in real VS Code, with the real compilers. */

import { copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before } from "node:test";

import { root, session } from "./steps.mts";
import { expect, User } from "./user.mts";
import { variable, Workbench } from "./workbench.mts";

const source = "tile.cu";
const lenses = ".codelens-decoration";
const cursor = ".statusbar-item[id*=selection]";

const workbench = new Workbench();
let user: User;

before(async () => {
  await workbench.create();
  await copyFile(join(root, "tests/fixtures/tuning", source), join(workbench.folder, source));
  const settings = {
    "cuhip.targets": ["sm_90", "gfx90a"],
    "security.workspace.trust.enabled": false,
  };
  user = new User(await workbench.open(source, settings, [variable("CUHIP_TEST_VSIX")]));
});

after(() => workbench.close());

const step = session("tuning in VS Code", () => user.page);

step("each loop has a lens for each target", async () => {
  await user.seesIn(
    lenses,
    /sm_90: 144 FFMA, 24 LDG, \d+ spills/,
    /gfx90a: 72 v_pk_fma_f32, 24 global_load_dword, \d+ spills/,
    /sm_90: unrolled away, 144 FFMA/,
  );
});

// The lens must be in sight as a whole, or the click would scroll the page under the editor.
step("a loop's lens opens the listing at that loop", async () => {
  await user.followsLens(/gfx90a: 72 v_pk_fma_f32, 24/, ".amdgcn");
  await user.sees(".amdgcn", /┌ loop at tile.cu:7/, /\d+ █.*; spill/);
});

step("a hint stands on the launch bound", async () => {
  await user.page.locator(".squiggly-info").first().waitFor({ state: "attached" });
  await user.clicks(source, "outer(");
  await user.hovers(/peak of 6\d live at line 15/, /line 3, sm_90 and gfx90a: a launch bound/);
});

step("a command goes to the peak, whose hover says what fills the registers", async () => {
  await user.runs("cuhip: Go to Peak of Register Pressure");
  // There is a question only if the two targets have their peaks on different lines.
  const seen = await user.seesIn(
    `${cursor}, .quick-input-widget .monaco-list-row:visible`,
    /Ln 15,|sm_90: peak/,
  );
  if (seen.includes("sm_90: peak")) {
    await user.picks("sm_90: peak");
  }
  await user.seesIn(cursor, /Ln 15,/);
  await user.clicks(source, "sums[i][j] +=");
  await user.hovers(/the peak of 6\d live registers/, /\d+ from line 15 +sums/);
});

step("a click in the picture goes to its line", async () => {
  await user.runs("cuhip: Show Register Pressure");
  const picture = user.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await picture.locator(".bar.peak").nth(1).waitFor();
  // A webview takes clicks only once its page has loaded.
  await expect(async () => {
    await picture.locator("a.loop").first().click();
    return (await user.page.locator(cursor).allTextContents()).join();
  }, /Ln 7,/);
});

step("a sweep fills its table, and a row opens its listing", async () => {
  await user.clicks(source, "outer(");
  await user.runs("cuhip: Sweep");
  await user.types("TILE=3,12");
  await user.page.keyboard.press("Enter");
  await user.sees(
    ".sweep",
    /Sweep of outer: done/,
    /^3 +│ +\d+ +0 .*│ +\d+ +0 /m,
    /^12 +│ +64 +\d+ B/m,
  );
  await user.clicks(".sweep", "3     │");
  await user.hovers(/TILE=3/, /Open sm_90/);
  await user.page.locator(".monaco-hover a:visible", { hasText: "Open sm_90" }).first().click();
  await user.sees(".nvsass", /TILE=3/, /no spills/, /\d+ █.* LDC/);
});

step("a listing stays in the copy of an inlined function that it shows", async () => {
  const text = `__device__ __forceinline__ float step(float x) {
  return __sinf(x);
}
__global__ void twice(volatile float *p) {
  p[0] = step(p[0]);
#pragma unroll
  for (int i = 1; i < 100; i++) p[i] = i;
  p[100] = step(p[100]);
}
`;
  await writeFile(join(workbench.folder, "twice.cu"), text);
  await user.runs("View: Close All Editors");
  await user.opens(join(workbench.folder, "twice.cu"));
  await user.followsLens(/sm_90: \d+ registers/, ".nvsass");
  await user.sees(".nvsass", /twice.cu, current/);
  await user.clicks("twice.cu", "p[100] =");
  await user.sees(".nvsass", /EXIT/);
  await user.clicks("twice.cu", "return");
  await user.seesHighlighted(".nvsass", /^(?![^]*STG)[^]*MUFU.SIN/);
  await user.sees(".nvsass", /MUFU.SIN[^]*EXIT/);
});
