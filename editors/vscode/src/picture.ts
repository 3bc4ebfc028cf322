/** The picture of a kernel's register pressure, in a panel that runs no script. */

import * as vscode from "vscode";
import { DidCloseTextDocumentNotification } from "vscode-languageclient/node";

import * as protocol from "./protocol.ts";
import type { Server } from "./server.ts";

/** The only command that a click in the picture may run. */
const revealLine = "cuhip.revealLine";

const gone =
  "<p>This picture is no longer kept up to date. Run “cuhip: Show Register Pressure” again.</p>";

export function isPicture(uri: string): boolean {
  return uri.endsWith(".pressure");
}

export class Pictures implements vscode.Disposable {
  readonly #server: Server;
  readonly #panels = new Map<string, vscode.WebviewPanel>();
  readonly #command = vscode.commands.registerCommand(revealLine, reveal);
  /** The newest request for each picture. Answers can come out of order. */
  readonly #newest = new Map<string, symbol>();

  constructor(server: Server) {
    this.#server = server;
  }

  async show(uri: string): Promise<void> {
    const known = this.#panels.get(uri);
    if (known) {
      known.reveal(undefined, true);
    } else {
      const title = uri.slice(uri.lastIndexOf("/") + 1);
      const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      const options = { enableCommandUris: [revealLine], localResourceRoots: [] };
      const panel = vscode.window.createWebviewPanel("cuhip.pressure", title, place, options);
      this.#panels.set(uri, panel);
      panel.onDidDispose(() => {
        this.#close(uri);
      });
    }
    await this.refresh(uri);
  }

  async refresh(uri: string): Promise<void> {
    if (!this.#panels.has(uri)) {
      return;
    }
    const turn = Symbol();
    this.#newest.set(uri, turn);
    const { client } = this.#server;
    const page = client.isRunning()
      ? await client.sendRequest(protocol.assembly, { uri }).catch(() => undefined)
      : undefined;
    const panel = this.#panels.get(uri);
    if (panel && this.#newest.get(uri) === turn) {
      panel.webview.html = page?.html ?? gone;
    }
  }

  refreshAll(): void {
    for (const uri of this.#panels.keys()) {
      void this.refresh(uri);
    }
  }

  dispose(): void {
    this.#command.dispose();
    for (const panel of this.#panels.values()) {
      panel.dispose();
    }
  }

  #close(uri: string): void {
    this.#panels.delete(uri);
    this.#newest.delete(uri);
    const { client } = this.#server;
    if (client.isRunning()) {
      void client.sendNotification(DidCloseTextDocumentNotification.type, {
        textDocument: { uri },
      });
    }
  }
}

/** The source opens where it is in sight, and never over the picture. */
async function reveal({ uri, line }: { uri: string; line: number }): Promise<void> {
  const file = vscode.Uri.parse(uri);
  const shown = vscode.window.visibleTextEditors.find(
    ({ document }) => document.uri.toString() === file.toString(),
  );
  const viewColumn = shown?.viewColumn ?? vscode.ViewColumn.One;
  await vscode.window.showTextDocument(file, {
    viewColumn,
    selection: new vscode.Range(line, 0, line, 0),
  });
}
