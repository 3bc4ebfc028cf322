/** The status item, and the context key that shows cuhip's menu entries in GPU code only. */

import * as vscode from "vscode";
import { type Disposable, type LanguageClient, State } from "vscode-languageclient/node";

import { plain } from "./prompts.ts";
import * as protocol from "./protocol.ts";

const icons: Record<protocol.Status["state"], string> = {
  compiling: "sync~spin",
  ready: "chip",
  stale: "history",
  failed: "warning",
  off: "circle-slash",
};

export function showStatus(client: LanguageClient): Disposable[] {
  const statuses = new Map<string, protocol.Status>();
  const item = vscode.window.createStatusBarItem("cuhip", vscode.StatusBarAlignment.Left);
  item.name = "cuhip";
  item.command = "cuhip.selectTargets";

  const draw = (): void => {
    const document = vscode.window.activeTextEditor?.document;
    const status = document && statuses.get(document.uri.toString());
    const isSource = status !== undefined || document?.languageId === "cuda-cpp";
    void vscode.commands.executeCommand("setContext", "cuhip.isSource", isSource);
    if (isSource) {
      showFolderMenu();
    }
    if (!status) {
      item.hide();
      return;
    }
    item.text = `$(${icons[status.state]}) ${plain(status.text)}`;
    item.tooltip = `cuhip\n${status.detail}`;
    item.accessibilityInformation = { label: `cuhip ${status.state}: ${status.text}` };
    item.show();
  };
  draw();
  void vscode.workspace.findFiles("**/*.{cu,cuh,hip}", undefined, 1).then((found) => {
    found.forEach(showFolderMenu);
  });

  return [
    item,
    vscode.window.onDidChangeActiveTextEditor(draw),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => statuses.delete(uri.toString())),
    client.onNotification(protocol.status, (status) => {
      statuses.set(vscode.Uri.parse(status.uri).toString(), status);
      draw();
    }),
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped) {
        statuses.clear();
        draw();
      }
    }),
  ];
}

/** The Explorer's menu would be clutter in a project with no GPU code. */
function showFolderMenu(): void {
  void vscode.commands.executeCommand("setContext", "cuhip.hasSources", true);
}
