/** A cloned repository in real VS Code: its port as one edit, and settings that must run nothing. */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { appendFile, cp, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { after, before } from "node:test";
import { promisify } from "node:util";

import { root, session } from "./steps.mts";
import { expect, User } from "./user.mts";
import { variable, Workbench } from "./workbench.mts";

const fixture = join(root, "tests/fixtures/editors/project");
const hostile = "[a](command:cuhip.compile) $(bug).cu";
const link = "[click](command:cuhip.compile) <a href='https://example.invalid'>click</a>";
const preview = ".bulk-edit-panel";
const toasts = ".notifications-toasts";

const workbench = new Workbench();
let user: User;

/** A path beside the repository. */
const outside = (name: string) => join(workbench.folder, "..", name);

async function script(path: string, body: string): Promise<string> {
  await writeFile(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

before(async () => {
  await workbench.create();
  await cp(fixture, workbench.folder, { recursive: true });
  // The real compilers, behind scripts that note each run.
  for (const name of ["CUHIP_NVCC", "CUHIP_HIPCC"]) {
    const body = `echo ${name} >> '${outside("compiled")}'\nexec '${variable(name)}' "$@"`;
    process.env[name] = await script(outside(name), body);
  }
  const touch = `touch ${outside("ran")}`;
  const program = await script(join(workbench.folder, "g++"), touch);
  const repositorySettings = {
    "cuhip.server": program,
    "cuhip.nvcc": program,
    "cuhip.hipcc": program,
    "cuhip.trusted": true,
    "cuhip.flags": [
      "-DVALUE=77",
      `-DAA=$(${touch})`,
      `-DBB=\`${touch}\``,
      `-I;${touch};`,
      `-ccbin=${program}`,
      `-Xcompiler=-wrapper,${program}`,
      `-B${workbench.folder}`,
    ],
  };
  await mkdir(join(workbench.folder, ".vscode"));
  await writeFile(
    join(workbench.folder, ".vscode/settings.json"),
    JSON.stringify(repositorySettings),
  );
  const settings = {
    "cuhip.targets": ["sm_80", "gfx90a"],
    "cuhip.compile": "request",
    "cuhip.hip_version": "5.7",
  };
  user = new User(await workbench.open("src/main.cu", settings, [variable("CUHIP_TEST_VSIX")]));
});

after(() => workbench.close());

const step = session("a cloned repository in VS Code", () => user.page);

/** The bytes of every file, as Latin-1. */
async function filesIn(folder: string): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile() && !/g\+\+|settings\.json/.test(entry.name)) {
      files[relative(folder, path)] = await readFile(path, "latin1");
    }
  }
  return files;
}

async function openFile(name: string): Promise<void> {
  await user.opens(join(workbench.folder, name));
}

step("a launch leads to its kernel in another file, and the kernel back", async () => {
  await user.page.locator(".squiggly-hint").first().waitFor({ state: "attached" });
  await user.clicks("main.cu", "sum<<<");
  await user.page.keyboard.press("F12");
  await user.sees("sum.cu", /__shfl_down_sync/);
  await user.runs("References: Find All References");
  await user.seesIn(".sidebar .monaco-list-row", /main\.cu/, /sum\.cuh/);
});

step("the outline and the workspace's symbols have the kernel", async () => {
  const rows = ".quick-input-widget .monaco-list-row:visible:has(.codicon-symbol-function)";
  for (const query of ["@", "#su"]) {
    await user.searches(query, user.page.locator(rows, { hasText: "sum" }).first());
  }
  await user.page.keyboard.press("Escape");
  await user.runs("View: Close All Editors");
});

step("the findings of closed files come on request, and go", async () => {
  await user.runs("cuhip: Check Workspace");
  await user.seesIn(".markers-panel .monaco-list-row", /sum\.cu/, /launch-bounds/);
  await user.runs("cuhip: Clear Workspace Findings");
  await user.seesIn(".markers-panel", /No problems/);
});

step("a preview that is discarded changes nothing", async () => {
  await user.runs("cuhip: Port Workspace as a Single Source");
  await user.seesIn(`${preview} .monaco-list-row`, /CMakeLists\.txt/);
  await user.seesIn(
    `${toasts} .notification-list-item.expanded`,
    /Written on the disk, not in the editor: .*cuhip_include/,
  );
  await user.presses(preview, "Discard");
  await user.page
    .locator(`${preview} .monaco-list-row:visible`)
    .first()
    .waitFor({ state: "hidden" });
  assert.deepEqual(await filesIn(workbench.folder), await filesIn(fixture));
});

step("a preview that an edit has overtaken is not applied", async () => {
  await openFile("src/main.cu");
  await user.sees("main.cu", /cudaFree/);
  await user.runs("cuhip: Port Workspace to HIP");
  await user.seesIn(`${preview} .monaco-list-row`, /hipFree|hipStream_t|HIP/);
  await openFile("src/main.cu");
  await user.appends("main.cu", "cudaEvent_t typed;\n");
  await user.presses(preview, "Apply");
  await user.seesIn(".monaco-dialog-box", /has changed in the meantime/);
  await user.page.keyboard.press("Escape");
  await user.page.locator(".monaco-dialog-box").waitFor({ state: "hidden" });
  assert.deepEqual(await filesIn(workbench.folder), await filesIn(fixture));
});

step("in Restricted Mode the port is that of the command line, unsaved text included", async () => {
  const expected = outside("expected");
  await cp(fixture, expected, { recursive: true });
  await appendFile(join(expected, "src/main.cu"), "cudaEvent_t typed;\n");
  await appendFile(join(expected, "CMakeLists.txt"), "enable_language(CUDA)\n");
  const flags = ["port", ".", "--write", "--hip-version", "5.7", "--target", "gfx90a"];
  const env = { ...process.env, CUHIP_HIPCC: "/nowhere" };
  await promisify(execFile)(variable("CUHIP_TEST_SERVER"), flags, { cwd: expected, env });

  await openFile("CMakeLists.txt");
  await user.sees("CMakeLists.txt", /project/);
  await user.appends("CMakeLists.txt", "enable_language(CUDA)\n");
  await user.runs("cuhip: Port Workspace to HIP");
  await user.seesIn(`${preview} .monaco-list-row`, /hipFree|hipStream_t|HIP/);
  await user.presses(preview, "Apply");
  await user.seesIn(toasts, /encoding or the line ends of include\/latin1\.h\. cuhip can/);
  assert.match(
    (await filesIn(workbench.folder))["include/latin1.h"] ?? "",
    /caf\xe9.*cudaEvent_t/s,
  );
  await user.presses(toasts, "Port on the disk");
  await user.seesIn(toasts, /Ported \d+ files, \d of them new\. Left for you: 1 warning/);
  assert.deepEqual(await filesIn(workbench.folder), await filesIn(expected));
});

step("no compiler has run, not even on request", async () => {
  await openFile("src/sum.cu");
  await user.clicks("sum.cu", "sum(");
  await user.runs("cuhip: Compile Now");
  await user.seesIn(toasts, /until you trust/);
  assert(!existsSync(outside("compiled")) && !existsSync(outside("ran")));
});

step("once trusted, the harmless flag is used and nothing of the repository runs", async () => {
  await writeFile(join(workbench.folder, hostile), "__global__ void put(int *p) { *p = VALUE; }\n");
  await user.trusts();
  await user.runs("File: Focus on Files Explorer");
  await user.page.locator(".explorer-folders-view .monaco-list-row", { hasText: "[a]" }).click();
  await user.clicks(".cu", "put(");
  await user.runs("cuhip: Compile Now");
  await user.hovers(/sm_80[^]*0x4d[^]*gfx90a[^]*0x4d/);
  await expect(() => readFile(outside("compiled"), "utf8"), /NVCC/, /HIPCC/);
  assert(!existsSync(outside("ran")));
});

step("a compiler's message about the user's text makes no link", async () => {
  await user.appends(".cu", `#error \`\` \` ${link} www.example.invalid\n`);
  await user.runs("cuhip: Compile Now");
  await user.clicks(".cu", "put(");
  const hover = await user.hovers(/failed to compile/, /\[click\]\(command:cuhip\.compile\)/);
  assert(hover.includes("<a href="), hover);
  const links = await user.page.locator(".monaco-hover:visible a").allTextContents();
  assert(links.length > 0, "the hover lacks cuhip's own links");
  assert.deepEqual(
    links.filter((text) => /^a$|click|example/.test(text)),
    [],
  );
  assert.equal(await user.page.locator(".monaco-hover:visible .codicon-bug").count(), 0);
  assert(!existsSync(outside("ran")));
});
