/** The port and the check of a whole folder: their progress, and the port's refactor preview. */

import { isAscii } from "node:buffer";
import { randomUUID } from "node:crypto";

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { plain } from "./prompts.ts";
import * as protocol from "./protocol.ts";
import type { Server } from "./server.ts";
import { applyQuietly, releaseWhatIsShown } from "./withheld.ts";

/** Runs a command on the folder that a menu gave, or that the user picks. */
export async function runOnFolder(
  server: Server,
  command: string,
  given: unknown,
  more: object = {},
): Promise<unknown> {
  const folder = await folderFor(given);
  return folder ? runWithProgress(server, command, { uri: folder.toString(), ...more }) : null;
}

/** Runs a command under a notification with a Cancel button, and gives its result. */
export async function runWithProgress(
  server: Server,
  command: string,
  argument: object,
): Promise<unknown> {
  const client = await server.running();
  const workDoneToken = randomUUID();
  const progress = showProgress(client, workDoneToken);
  try {
    const params = { command, arguments: [argument], workDoneToken };
    return await client.sendRequest(lsp.ExecuteCommandRequest.type, params);
  } catch (error) {
    if (error instanceof lsp.ResponseError && error.code === lsp.LSPErrorCodes.RequestCancelled) {
      return null;
    }
    throw error;
  } finally {
    progress.dispose();
  }
}

export function answerPortRequests(client: lsp.LanguageClient): vscode.Disposable[] {
  // The versions of the documents that the server last got through `cuhip/buffers`.
  let versionsSent = new Map<vscode.TextDocument, number>();
  let summary = "";
  return [
    releaseWhatIsShown(),
    // VS Code watches the files that it has open, and loads them again by itself.
    client.onNotification(protocol.filesWritten, () => undefined),
    client.onRequest(protocol.buffers, async ({ uris }) => {
      const wanted = uris.map((uri) => vscode.Uri.parse(uri));
      await openWhatIsNotReadAsUtf8(wanted);
      const names = new Set(wanted.map(String));
      const open = vscode.workspace.textDocuments.filter(({ uri }) => names.has(String(uri)));
      versionsSent = new Map(open.map((document) => [document, document.version]));
      return open.map((document) => ({ uri: String(document.uri), text: document.getText() }));
    }),
    // The preview comes with the edit, as it is the editor's own.
    client.onRequest(protocol.previewPort, (port) => {
      summary = port.summary.join(" ");
      return true;
    }),
    client.onRequest(protocol.applyPort, async ({ edit }) => {
      const converted = await client.protocol2CodeConverter.asWorkspaceEdit(edit);
      const changed = firstChanged(edit, versionsSent);
      if (changed) {
        return { applied: false, failureReason: `${changed.uri.fsPath} has changed` };
      }
      if (summary) {
        askForPreview(converted, summary);
        void showSummary(summary);
        summary = "";
      }
      return { applied: await applyQuietly(converted) };
    }),
  ];
}

/** VS Code cuts a message that has no button to one line, and the blockers come last. */
async function showSummary(summary: string): Promise<void> {
  await vscode.window.showInformationMessage(`cuhip: ${plain(summary)}`, "OK");
}

/** The Explorer's folder, else that of the active file, else the one that the user picks. */
async function folderFor(given: unknown): Promise<vscode.Uri | undefined> {
  if (given instanceof vscode.Uri) {
    return given;
  }
  const active = vscode.window.activeTextEditor?.document.uri;
  const [first, second] = vscode.workspace.workspaceFolders ?? [];
  if (!first) {
    if (active?.scheme !== "file") {
      throw new Error("Open a folder first.");
    }
    return active;
  }
  const own = second ? active && vscode.workspace.getWorkspaceFolder(active) : first;
  return (own ?? (await vscode.window.showWorkspaceFolderPick()))?.uri;
}

function showProgress(client: lsp.LanguageClient, token: string): vscode.Disposable {
  let end = (): void => undefined;
  const ended = new Promise<void>((resolve) => (end = resolve));
  let bar: vscode.Progress<{ message?: string; increment?: number }> | undefined;
  let shown = 0;
  const listener = client.onProgress(lsp.WorkDoneProgress.type, token, (step) => {
    if (step.kind === "begin") {
      const location = vscode.ProgressLocation.Notification;
      const options = { location, title: `cuhip: ${step.title}`, cancellable: true };
      void vscode.window.withProgress(options, (progress, cancellation) => {
        bar = progress;
        cancellation.onCancellationRequested(() =>
          client.sendNotification(lsp.WorkDoneProgressCancelNotification.type, { token }),
        );
        return ended;
      });
    } else if (step.kind === "report") {
      const percentage = step.percentage ?? shown;
      bar?.report({ message: step.message ?? "", increment: percentage - shown });
      shown = percentage;
    } else {
      end();
    }
  });
  return new vscode.Disposable(() => {
    listener.dispose();
    end();
  });
}

/**
 * The server counts the columns of a closed file in UTF-8. Where the settings make VS Code read it
 * otherwise, the server must get that reading instead.
 */
async function openWhatIsNotReadAsUtf8(uris: vscode.Uri[]): Promise<void> {
  for (const uri of uris) {
    const encoding = vscode.workspace.getConfiguration("files", uri).get("encoding", "utf8");
    if (!encoding.startsWith("utf8")) {
      const bytes = await vscode.workspace.fs.readFile(uri).then(undefined, () => undefined);
      if (bytes && !isAscii(bytes)) {
        await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
      }
    }
  }
}

/** From here on VS Code itself refuses the edit if a file changes. */
function firstChanged(
  edit: lsp.WorkspaceEdit,
  versionsSent: Map<vscode.TextDocument, number>,
): vscode.TextDocument | undefined {
  const edits = (edit.documentChanges ?? []).filter((change) => lsp.TextDocumentEdit.is(change));
  const versions = new Map(
    edits.map(({ textDocument: { uri, version } }) => [String(vscode.Uri.parse(uri)), version]),
  );
  return vscode.workspace.textDocuments.find((document) => {
    const version = versions.get(String(document.uri));
    const known = version ?? versionsSent.get(document);
    return version !== undefined && (known ? known !== document.version : document.isDirty);
  });
}

/**
 * VS Code previews an edit only if a part of it needs confirmation, and starts with each such part
 * unticked. So one empty change asks for it, and all the real ones start ticked.
 */
function askForPreview(edit: vscode.WorkspaceEdit, summary: string): void {
  const last = edit.entries().at(-1);
  if (last) {
    const metadata = { label: "Port to HIP", description: plain(summary), needsConfirmation: true };
    edit.insert(last[0], new vscode.Position(0, 0), "", metadata);
  }
}
