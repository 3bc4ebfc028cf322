/** The entry point. The server holds the logic; this extension starts it and shows its answers. */

import * as vscode from "vscode";

import { showAssemblyDocuments } from "./assembly.ts";
import { registerCommands } from "./commands.ts";
import { recogniseAssembly, selector } from "./documents.ts";
import { highlightLinkedLines } from "./links.ts";
import { answerPrompts } from "./prompts.ts";
import { showRulePages } from "./rules.ts";
import { Server } from "./server.ts";
import { showStatus } from "./status.ts";
import { keepListingsOpen } from "./tabs.ts";
import { answerPortRequests } from "./workspace.ts";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const started = (server = new Server(context));
  const open = (document: vscode.TextDocument): void => {
    recogniseAssembly(document);
    if (vscode.languages.match(selector, document) > 0) {
      started.startOnce();
    }
  };
  context.subscriptions.push(
    ...registerCommands(context, started),
    ...answerPrompts(started.client),
    ...answerPortRequests(started.client),
    showRulePages(started.client),
    ...showStatus(started.client),
    ...showAssemblyDocuments(started, highlightLinkedLines(context, started.client)),
    keepListingsOpen(context.workspaceState),
    vscode.workspace.onDidOpenTextDocument(open),
  );
  vscode.workspace.textDocuments.forEach(open);
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
