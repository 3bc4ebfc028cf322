/** One session in real VS Code, with the real compilers: `cargo xtask test vscode`. */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, before } from "node:test";
import { promisify } from "node:util";

import { root, session } from "./steps.mts";
import { expect, User } from "./user.mts";
import { variable, Workbench } from "./workbench.mts";

const fixture = join(root, "tests/fixtures/editors/kernels.cu");
const source = "kernels.cu";
const status = ".statusbar-item[id*=cuhip]";

const workbench = new Workbench();
let user: User;

before(async () => {
  await workbench.create();
  await copyFile(fixture, join(workbench.folder, source));
  // A repository must not choose the program that runs. If this one were used, all would fail.
  await mkdir(join(workbench.folder, ".vscode"));
  const workspaceSettings = JSON.stringify({ "cuhip.server": "/bin/false" });
  await writeFile(join(workbench.folder, ".vscode/settings.json"), workspaceSettings);
  const settings = { "cuhip.targets": ["sm_80", "gfx90a"] };
  user = new User(await workbench.open(source, settings, [variable("CUHIP_TEST_VSIX")]));
});

after(() => workbench.close());

const step = session("a session in VS Code", () => user.page);

async function compile(compiler: string, ...flags: string[]): Promise<void> {
  const env = { ...process.env, HIP_PLATFORM: "amd" };
  await promisify(execFile)(variable(compiler), flags, { cwd: workbench.folder, env });
}

async function changeOperator(from: string, to: string): Promise<void> {
  await user.clicks(source, `${from} factor`);
  await user.page.keyboard.press("Delete");
  await user.page.keyboard.type(to);
}

async function openFile(name: string): Promise<void> {
  await user.opens(join(workbench.folder, name));
}

step("in Restricted Mode a quick fix works", async () => {
  await user.page.locator(".squiggly-hint").first().waitFor({ state: "attached" });
  await user.clicks(source, "cudaMalloc");
  await user.applies("hipMalloc");
  await user.sees(source, /hipMalloc\(&data/, /cudaFree/);
});

step("a launch becomes hipLaunchKernelGGL", async () => {
  await user.clicks(source, "scale<<<");
  await user.applies("hipLaunchKernelGGL");
  await user.sees(source, /hipLaunchKernelGGL\(scale, /);
});

step("no compiler runs until the folder is trusted", async () => {
  await user.clicks(source, "scale(");
  assert.doesNotMatch(await user.hovers(/trust/i), /FMUL|v_mul_f32/);
  await user.trusts(user.page.locator(".monaco-hover a:visible", { hasText: "Trust this folder" }));
  await openFile(source);
});

step("the hover on a half-ported kernel has SASS and GCN, in colour", async () => {
  await user.clicks(source, "scale(");
  await user.hovers(/sm_80/, /FMUL/, /gfx90a/, /v_mul_f32/);
  await user.seesColoured(/^FMUL$/m);
  await user.seesColoured(/^v_mul_f32\w*$/m);
});

step("the status item and the lens name the targets", async () => {
  await user.seesIn(status, /sm_80/, /gfx90a/);
  await user.seesIn(".codelens-decoration", /sm_80.*\d+ reg/, /gfx90a/);
});

step("an unsaved edit changes the hover", async () => {
  await changeOperator("*", "+");
  await user.clicks(source, "scale(");
  assert.doesNotMatch(await user.hovers(/FADD/, /v_add_f32/), /FMUL|v_mul_f32/);
});

step("a link in the hover opens a listing, and a lens another", async () => {
  await user.page.locator(".monaco-hover a:visible", { hasText: "Open sm_80" }).first().click();
  await user.sees(".nvsass", /FADD/, /EXIT/);
  await user.followsLens("gfx90a", ".amdgcn");
  await user.sees(".amdgcn", /v_add_f32/, /s_endpgm/);
});

step("both listings open beside the source", async () => {
  await user.clicks(source, "scale(");
  await user.runs("cuhip: Show Assembly");
  await user.sees(".nvsass", /FADD/);
  await user.sees(".amdgcn", /v_add_f32/);
});

step("a source line highlights its instructions", async () => {
  await user.clicks(source, "data[index]");
  assert.doesNotMatch(await user.seesHighlighted(".nvsass", /FADD/), /S2R/);
  assert.doesNotMatch(await user.seesHighlighted(".amdgcn", /v_add_f32/), /s_endpgm/);
});

step("an instruction highlights its source line, and has a hover", async () => {
  await user.clicks(".nvsass", "S2R");
  await user.seesHighlighted(source, /^\s*int index.*$/);
  await user.hovers(/special register/);
});

step("the listings follow an edit, and compare with the pinned code", async () => {
  await user.clicks(source, "data[index]");
  await user.runs("cuhip: Pin Assembly");
  await user.seesIn(".notification-list-item-message", /pinned/i);
  await changeOperator("+", "/");
  await user.sees(".nvsass", /MUFU/);
  await user.sees(".amdgcn", /v_div_scale_f32/);
  await user.runs("cuhip: Compare Assembly");
  await user.picks(/pinned/i);
  await user.picks("gfx90a");
  await user.sees(".diff", /^-.*v_add_f32/m, /^\+.*v_div_scale_f32/m);
  await user.runs("View: Close Editors in Other Groups");
});

step("inlay hints are off until they are asked for", async () => {
  const line = /^ *int index = .*threadIdx\.x;$/m;
  await user.sees(source, line);
  await user.runs("cuhip: Toggle Instruction Counts");
  await user.sees(source, /threadIdx\.x;.*\d/);
  await user.runs("cuhip: Toggle Instruction Counts");
  await user.sees(source, line);
});

step("a template is compiled with the arguments given", async () => {
  await user.clicks(source, "fill(");
  await user.runs("cuhip: Give Template Arguments");
  await user.seesIn(".quick-input-title", /fill/);
  await user.types("int, 77");
  await user.page.keyboard.press("Enter");
  await user.hovers(/fill<int, 77>/, /0x4d/);
});

step("the status item switches the targets", async () => {
  await user.page.locator(status).click();
  await user.picks("Type a list");
  await user.seesIn(".quick-input-title", /such as/);
  await user.types("compute_80");
  await user.page.keyboard.press("Enter");
  await user.clicks(source, "scale(");
  assert.doesNotMatch(await user.hovers(/div\.rn\.f32/), /gfx90a/);
});

step("the port of the file is one undo step", async () => {
  const text = await user.sees(source, /cudaFree/);
  await user.runs("cuhip: Port File to HIP");
  assert.doesNotMatch(await user.sees(source, /hipFree/, /hip\/hip_runtime\.h/), /cuda/);
  await user.page.keyboard.press("Control+Z");
  assert.equal(await user.sees(source, /cudaFree/), text);
  assert.deepEqual(await readFile(join(workbench.folder, source)), await readFile(fixture));
});

step("a kernel is picked from a built file", async () => {
  await compile("CUHIP_NVCC", "-c", "-gencode=arch=compute_80,code=sm_80", source);
  await user.runs("cuhip: Open Kernel in Built File");
  await user.picks("kernels.o");
  await user.picks("scale");
  await user.sees(".nvsass", /scale/, /FMUL/);
  await user.runs("View: Close Editors in Other Groups");
});

step("a PTX file has colours and hovers", async () => {
  await compile("CUHIP_NVCC", "-ptx", "-arch=compute_80", source);
  await openFile("kernels.ptx");
  await user.clicks("kernels.ptx", "ld.param");
  await user.seesColoured(/^ld$/m);
  await user.hovers(/load/i);
});

step("an AMD .s file is recognised, and has hovers", async () => {
  const text = "#include <hip/hip_runtime.h>\n__global__ void one(int* p) { *p = 1; }\n";
  await writeFile(join(workbench.folder, "one.hip"), text);
  const flags = ["-S", "--cuda-device-only", "--offload-arch=gfx90a"];
  await compile("CUHIP_HIPCC", ...flags, "one.hip", "-o", "one.s");
  await openFile("one.s");
  await user.seesIn(".statusbar", /AMD GCN/);
  await user.clicks("one.s", "s_load_");
  await user.hovers(/scalar/i);
});

step("a .hip file is C++, so that clangd keeps it", async () => {
  await openFile("one.hip");
  await user.clicks("one.hip", "one(");
  await user.hovers(/st\.global/);
  await user.seesIn("#status\\.editor\\.mode", /^\s*C\+\+\s*$/);
});

step("a listing and the targets outlive a restart and a reload", async () => {
  await user.runs("cuhip: Show Assembly");
  await user.sees(".ptx", /st\.global/);
  await user.runs("cuhip: Restart Server");
  await user.clicks("one.hip", "1; }");
  await user.page.keyboard.press("Delete");
  await user.page.keyboard.type("7");
  await user.sees(".ptx", /one\.hip, current/, /, 7$/m);
  await user.runs("File: Save All");
  await user.page.locator(".tab.dirty").first().waitFor({ state: "detached" });
  await workbench.reload(user.page);
  await user.sees(".ptx", /one\.hip, current/, /, 7$/m);
  await user.seesIn(status, /^\s*compute_80\s*$/);
});

step("a listing follows a change of target", async () => {
  await user.page.locator(status).click();
  await user.picks("Type a list");
  await user.seesIn(".quick-input-title", /such as/);
  await user.types("compute_90 gfx90a");
  await user.page.keyboard.press("Enter");
  await user.sees("compute_90.ptx", /current/, /st\.global/);
  await user.seesIn(".tab", /^(?![^]*compute_80)/);
});

step("a stale listing fades, and one whose source is closed goes on", async () => {
  const faded = user.editor(".ptx").locator(".squiggly-inline-unnecessary").first();
  await user.clicks("one.hip", "7; }");
  await user.page.keyboard.type("x");
  await user.sees(".ptx", /stale, failed/);
  await faded.waitFor({ state: "attached" });
  await user.runs("View: Revert and Close Editor");
  await user.sees(".ptx", /one\.hip as saved$/m, /st\.global/);
  await faded.waitFor({ state: "detached" });
  await user.runs("View: Close All Editors");
});

step("a launch is given from the hover", async () => {
  await openFile("one.hip");
  await user.clicks("one.hip", "one(");
  await user.hovers(/global_store_dword/);
  await user.page.locator(".monaco-hover a:visible", { hasText: "Launch" }).first().click();
  await user.seesIn(".quick-input-title", /shared bytes/);
  await user.types("128, 16384");
  await user.page.keyboard.press("Enter");
  await user.hovers(/16,384 B shared/, /at 128 threads/);
});

step("an error of hipcc's has a quick fix, and then goes", async () => {
  const lines = [
    "#include <hip/hip_runtime.h>",
    "struct Row { template <int N> __device__ int at(int i) { return N * i; } };",
    "template <class R> __global__ void pick(R row, int* p) {",
    "  *p = row.at<2>(*p);",
    "}",
    "template __global__ void pick(Row, int*);",
  ];
  await writeFile(join(workbench.folder, "strict.hip"), lines.join("\n"));
  await openFile("strict.hip");
  const error = user.editor("strict.hip").locator(".squiggly-error").first();
  await error.waitFor({ state: "attached" });
  await user.clicks("strict.hip", "at<2>");
  await user.hovers(/missing 'template' keyword/);
  await user.applies("Add `template`");
  await user.sees("strict.hip", /row\.template at<2>/);
  await user.clicks("strict.hip", "pick(R");
  await user.hovers(/global_store_dword/);
  await error.waitFor({ state: "detached" });
  await user.page.keyboard.press("Control+S");
  await expect(() => readFile(join(workbench.folder, "strict.hip"), "utf8"), /row\.template/);
  await compile("CUHIP_HIPCC", "--offload-arch=gfx90a", "-c", "strict.hip");
});

step("a command that fails says why", async () => {
  await writeFile(join(workbench.folder, "empty.o"), "");
  await user.runs("cuhip: Open Kernel in Built File");
  await user.picks("empty.o");
  await expect(() => user.page.locator(".notifications-toasts").innerText(), /cuhip: .*empty\.o/);
});
