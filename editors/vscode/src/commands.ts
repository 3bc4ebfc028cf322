/** The commands. Most go to the server, with the cursor as their argument. */

import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";

import { cursorOf, serverUri } from "./documents.ts";
import { tryExample } from "./example.ts";
import { plain } from "./prompts.ts";
import type { Server } from "./server.ts";
import { runOnFolder, runWithProgress } from "./workspace.ts";

interface Manifest {
  contributes: { commands: { command: string }[] };
}

/** The commands that only code actions and links run, and that the manifest therefore lacks. */
const unlisted = ["cuhip.writeHeaders", "cuhip.showRule", "cuhip.trust", "cuhip.openSettings"];

export function registerCommands(
  context: vscode.ExtensionContext,
  server: Server,
): vscode.Disposable[] {
  const local: Record<string, (given?: object) => Promise<void> | void> = {
    "cuhip.portWorkspace": (given) => portWorkspace(server, given, false),
    "cuhip.portWorkspaceAsSingleSource": (given) => portWorkspace(server, given, true),
    "cuhip.checkWorkspace": async (given) => {
      await runOnFolder(server, "cuhip.checkWorkspace", given);
      await showProblems();
    },
    "cuhip.tryExample": (step) => tryExample(context, step),
    "cuhip.trust": () => runBuiltIn("workbench.trust.manage"),
    "cuhip.openSettings": () =>
      runBuiltIn("workbench.action.openSettings", "@id:cuhip.nvcc,cuhip.hipcc"),
    "cuhip.sweep": async (given) => {
      await runWithProgress(server, "cuhip.sweep", (await argumentFor("cuhip.sweep", given)) ?? {});
    },
    "cuhip.restart": () => server.restart(),
    "cuhip.showLog": () => {
      server.client.outputChannel.show(true);
    },
    "cuhip.toggleInlayHints": toggleInlayHints,
  };
  const manifest = context.extension.packageJSON as Manifest;
  const listed = manifest.contributes.commands.map(({ command }) => command);
  return [...listed, ...unlisted].map((command) =>
    vscode.commands.registerCommand(command, async (given?: object) => {
      try {
        const run = local[command] ?? (() => send(server, command, given));
        await run(given);
      } catch (error) {
        const message = error instanceof Error ? error.message : String(error);
        void vscode.window.showErrorMessage(`cuhip: ${plain(message)}`);
      }
    }),
  );
}

async function portWorkspace(server: Server, given: unknown, singleSource: boolean): Promise<void> {
  const isPorted = await runOnFolder(server, "cuhip.portWorkspace", given, { singleSource });
  const isWarning = ({ source, severity }: vscode.Diagnostic) =>
    source === "cuhip" && severity <= vscode.DiagnosticSeverity.Warning;
  if (
    isPorted === true &&
    vscode.languages.getDiagnostics().some(([, all]) => all.some(isWarning))
  ) {
    await showProblems();
  }
}

function showProblems(): Promise<void> {
  return runBuiltIn("workbench.panel.markers.view.focus");
}

async function runBuiltIn(command: string, ...values: string[]): Promise<void> {
  await vscode.commands.executeCommand(command, ...values);
}

async function send(server: Server, command: string, given?: object): Promise<void> {
  const argument = await argumentFor(command, given);
  if (argument) {
    const client = await server.running();
    await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] });
  }
}

/** A menu gives a URI, a lens or a link the whole argument, and a key binding any part of it. */
async function argumentFor(command: string, given?: object): Promise<object | undefined> {
  if (given instanceof vscode.Uri) {
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    const editor = editors.find((editor) => editor?.document.uri.toString() === given.toString());
    return editor ? cursorOf(editor) : { uri: serverUri(given) };
  }
  if (given && ("uri" in given || "rule" in given)) {
    return given;
  }
  if (command === "cuhip.clearFindings" || command === "cuhip.installNvcc") {
    return {};
  }
  if (command === "cuhip.openBuiltFile") {
    const title = "An object, library, executable, cubin or code object";
    const [file] = (await vscode.window.showOpenDialog({ title })) ?? [];
    return file && { ...given, uri: serverUri(file) };
  }
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    throw new Error("Open a CUDA or HIP file first.");
  }
  return { ...cursorOf(editor), ...given };
}

async function toggleInlayHints(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("cuhip");
  // A workspace's value would hide a change to the user's.
  const isGlobal = settings.inspect("inlay_hints")?.workspaceValue === undefined;
  await settings.update("inlay_hints", !settings.get<boolean>("inlay_hints"), isGlobal);
}
