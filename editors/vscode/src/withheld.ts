/**
 * Keeps from the server the files that VS Code loads only to edit and save them. It would check and
 * compile each, and a port can touch hundreds.
 */

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";

/** The closed files of the edit that is being applied. */
let expected = new Set<string>();

/** For each document that the server has not been told of, the function that tells it. */
const withheld = new Map<vscode.TextDocument, () => Promise<void>>();

export const withholding: Middleware = {
  didOpen: async (document, next) => {
    if (expected.has(String(document.uri)) && !isVisible(document)) {
      withheld.set(document, () => next(document));
    } else {
      await next(document);
    }
  },
  didChange: async (change, next) => {
    if (!withheld.has(change.document)) {
      await next(change);
    } else if (!expected.has(String(change.document.uri))) {
      await release(change.document);
    }
  },
  didSave: (document, next) => (withheld.has(document) ? Promise.resolve() : next(document)),
  didClose: (document, next) => (withheld.delete(document) ? Promise.resolve() : next(document)),
};

export function releaseWhatIsShown(): vscode.Disposable {
  return vscode.window.onDidChangeVisibleTextEditors((editors) =>
    Promise.all(editors.map(({ document }) => release(document))),
  );
}

/** Applies an edit. Afterwards the server gets each of its files that differs from the disk. */
export async function applyQuietly(edit: vscode.WorkspaceEdit): Promise<boolean> {
  const files = (expected = new Set(edit.entries().map(([uri]) => String(uri))));
  try {
    return await vscode.workspace.applyEdit(edit, { isRefactoring: true });
  } finally {
    // A second port may have replaced this one's preview.
    if (expected === files) {
      expected = new Set();
    }
    await Promise.all([...withheld.keys()].filter(({ isDirty }) => isDirty).map(release));
  }
}

async function release(document: vscode.TextDocument): Promise<void> {
  const open = withheld.get(document);
  withheld.delete(document);
  await open?.();
}

function isVisible(document: vscode.TextDocument): boolean {
  return vscode.window.visibleTextEditors.some((editor) => editor.document === document);
}
