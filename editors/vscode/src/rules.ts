/** The pages of rules, in VS Code's Markdown preview. */

import * as vscode from "vscode";
import type { LanguageClient, Middleware } from "vscode-languageclient/node";

import * as protocol from "./protocol.ts";

/** The server links a finding to a file of HTML, which VS Code would open as text. */
export const linkingToRules: Middleware = {
  handleDiagnostics: (uri, diagnostics, next) => {
    for (const { code } of diagnostics) {
      if (typeof code === "object") {
        const query = JSON.stringify([{ rule: code.value }]);
        code.target = vscode.Uri.from({ scheme: "command", path: "cuhip.showRule", query });
      }
    }
    next(uri, diagnostics);
  },
};

export function showRulePages(client: LanguageClient): vscode.Disposable {
  return client.onNotification(protocol.showRule, async ({ uri }) => {
    await vscode.commands.executeCommand("markdown.showPreviewToSide", vscode.Uri.parse(uri));
  });
}
