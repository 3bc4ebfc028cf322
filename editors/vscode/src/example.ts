/** The walkthrough's example: a copy of its own, outside every repository. */

import * as vscode from "vscode";

/** Opens the copy beside the walkthrough, and then ports it or hovers its first kernel. */
export async function tryExample(context: vscode.ExtensionContext, step: unknown): Promise<void> {
  const editor = await vscode.window.showTextDocument(await copyOfExample(context), {
    viewColumn: vscode.ViewColumn.Two,
    preview: false,
  });
  if (step === "port") {
    await vscode.commands.executeCommand("cuhip.portFile");
    await markDone("cuhip.hasPortedExample");
  } else if (step === "hover") {
    const name = editor.document.positionAt(
      Math.max(editor.document.getText().indexOf("saxpy("), 0),
    );
    editor.selection = new vscode.Selection(name, name);
    editor.revealRange(editor.selection);
    await vscode.commands.executeCommand("editor.action.showHover");
    await markDone("cuhip.hasHoveredExample");
  }
}

/** By itself VS Code ticks every step whose button has this command, whatever the argument. */
async function markDone(key: string): Promise<void> {
  await vscode.commands.executeCommand("setContext", key, true);
}

async function copyOfExample(context: vscode.ExtensionContext): Promise<vscode.Uri> {
  // The storage's own URI may have another scheme, which no compiler is run for.
  const copy = vscode.Uri.file(
    vscode.Uri.joinPath(context.globalStorageUri, "example", "example.cu").fsPath,
  );
  const { fs } = vscode.workspace;
  await fs.stat(copy).then(undefined, async () => {
    await fs.writeFile(
      copy,
      await fs.readFile(vscode.Uri.joinPath(context.extensionUri, "media/example.cu")),
    );
    // This makes the folder a project of its own, whatever lies above it.
    await fs.writeFile(vscode.Uri.joinPath(copy, "../cuhip.toml"), new Uint8Array());
  });
  return copy;
}
