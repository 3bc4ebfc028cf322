/** Listings and diffs, as read-only documents beside the source. */

import * as vscode from "vscode";
import type { Disposable } from "vscode-languageclient/node";

import { isAssemblyDocument, scheme, serverUri, shows } from "./documents.ts";
import { isPicture, Pictures } from "./picture.ts";
import * as protocol from "./protocol.ts";
import type { Server } from "./server.ts";

const gone = "This listing is no longer kept up to date. Run “cuhip: Show Assembly” again.\n";

/** `changed` is called whenever the server has new code for a listing. */
export function showAssemblyDocuments(server: Server, changed: () => void): Disposable[] {
  const { client } = server;
  const outdated = new vscode.EventEmitter<vscode.Uri>();
  const pictures = new Pictures(server);
  const provider: vscode.TextDocumentContentProvider = {
    onDidChange: outdated.event,
    // After a reload, a listing is opened again before the server has started.
    async provideTextDocumentContent(uri) {
      try {
        await server.running();
        return (await client.sendRequest(protocol.assembly, { uri: serverUri(uri) })).text;
      } catch {
        return gone;
      }
    },
  };
  const askAgain = (): void => {
    pictures.refreshAll();
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === scheme) {
        outdated.fire(uri);
      }
    }
  };
  return [
    outdated,
    pictures,
    vscode.workspace.registerTextDocumentContentProvider(scheme, provider),
    client.onNotification(protocol.assemblyChanged, ({ uri }) => {
      outdated.fire(vscode.Uri.parse(uri));
      void pictures.refresh(uri);
      changed();
    }),
    client.onNotification(protocol.showAssembly, async ({ documents }) => {
      for (const { uri } of documents) {
        outdated.fire(vscode.Uri.parse(uri));
      }
      await showBeside(documents.filter(({ uri }) => !isPicture(uri)));
      for (const { uri } of documents.filter(({ uri }) => isPicture(uri))) {
        await pictures.show(uri);
      }
      changed();
    }),
    // VS Code drops the news of a change that comes while it is still opening the document.
    vscode.workspace.onDidOpenTextDocument(({ uri }) => {
      if (uri.scheme === scheme) {
        outdated.fire(uri);
      }
    }),
    // A tab must not go on saying that it is current while it has no server.
    client.onDidChangeState(askAgain),
    // The user may come back from a build in another window.
    vscode.window.onDidChangeWindowState(askAgain),
  ];
}

/** Each document gets a column of its own, to the right of the source. */
async function showBeside(documents: protocol.ShownDocument[]): Promise<void> {
  const editors = vscode.window.visibleTextEditors;
  const source = [vscode.window.activeTextEditor, ...editors].find(
    (editor) => editor?.viewColumn && !isAssemblyDocument(editor),
  );
  const columns = documents.map(
    ({ uri, replaces }) =>
      tabOf(replaces)?.group.viewColumn ?? editors.find((e) => shows(e, uri))?.viewColumn,
  );
  // The listing of a sweep's row must not hide the table.
  const isSweep = (uri: string) => uri.endsWith(".sweep");
  const tables = editors.filter(({ document }) => isSweep(document.uri.path));
  const kept = documents.some(({ uri }) => isSweep(uri)) ? [] : tables;
  const taken = new Set<number | undefined>([...columns, ...kept.map((table) => table.viewColumn)]);
  let free: number = source?.viewColumn ?? 0;
  for (const [index, { uri, line, replaces }] of documents.entries()) {
    // VS Code keeps a document for a while after its tab has been closed.
    if (replaces && !tabOf(replaces)) {
      continue;
    }
    let viewColumn: number | undefined = columns[index];
    if (viewColumn === undefined) {
      do {
        viewColumn = ++free;
      } while (taken.has(viewColumn));
    }
    const selection = new vscode.Range(line, 0, line, 0);
    const options = { viewColumn, selection, preserveFocus: true, preview: !isSweep(uri) };
    const editor = await vscode.window.showTextDocument(vscode.Uri.parse(uri), options);
    editor.revealRange(selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    // A preview tab has made way by itself.
    const old = tabOf(replaces);
    if (old) {
      await vscode.window.tabGroups.close(old, true);
    }
  }
}

function tabOf(uri?: string): vscode.Tab | undefined {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .find(({ input }) => input instanceof vscode.TabInputText && serverUri(input.uri) === uri);
}
