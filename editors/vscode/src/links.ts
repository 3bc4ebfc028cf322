/** Highlights a source line and its instructions, from whichever side the cursor is on. */

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { cursorOf, isAssemblyDocument, selector, shows } from "./documents.ts";
import * as protocol from "./protocol.ts";

/** Returns a function that brings the highlights up to date. */
export function highlightLinkedLines(
  context: vscode.ExtensionContext,
  client: LanguageClient,
): () => void {
  const decoration = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("cuhip.linkedLineBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Full,
  });
  let newest = 0;

  const update = async (scrolls: boolean): Promise<void> => {
    const turn = ++newest;
    const active = vscode.window.activeTextEditor;
    const links = active ? await linksOf(client, active) : [];
    if (turn !== newest) {
      return;
    }
    for (const editor of vscode.window.visibleTextEditors) {
      const lines = links.filter(({ uri }) => shows(editor, uri)).flatMap(({ lines }) => lines);
      const ranges = lines.map((line) => new vscode.Range(line, 0, line, 0));
      editor.setDecorations(decoration, ranges);
      const nearest = nearestToView(editor, ranges);
      if (scrolls && nearest && editor.document !== active?.document) {
        editor.revealRange(nearest, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      }
    }
  };

  context.subscriptions.push(
    decoration,
    vscode.window.onDidChangeTextEditorSelection(async ({ textEditor }) => {
      if (textEditor === vscode.window.activeTextEditor) {
        await update(true);
      }
    }),
    vscode.window.onDidChangeActiveTextEditor(() => update(false)),
    vscode.window.onDidChangeVisibleTextEditors(() => update(false)),
    // A listing's new text arrives some time after the server has announced it.
    vscode.workspace.onDidChangeTextDocument(async ({ document }) => {
      if (vscode.languages.match(selector, document) > 0) {
        await update(false);
      }
    }),
  );
  return () => void update(false);
}

/** An inlined function has many copies, and the reader stays in the one that they are in. */
function nearestToView(
  editor: vscode.TextEditor,
  ranges: vscode.Range[],
): vscode.Range | undefined {
  const top = editor.visibleRanges[0]?.start.line ?? 0;
  const bottom = editor.visibleRanges.at(-1)?.end.line ?? 0;
  const distance = ({ start: { line } }: vscode.Range) => Math.max(top - line, line - bottom, 0);
  return ranges.reduce<vscode.Range | undefined>(
    (best, range) => (best && distance(best) <= distance(range) ? best : range),
    undefined,
  );
}

async function linksOf(
  client: LanguageClient,
  editor: vscode.TextEditor,
): Promise<protocol.LinkedLines[]> {
  const isWanted =
    client.isRunning() &&
    vscode.window.visibleTextEditors.some(isAssemblyDocument) &&
    vscode.languages.match(selector, editor.document) > 0;
  const request = isWanted ? client.sendRequest(protocol.linkedLines, cursorOf(editor)) : null;
  return (await request?.catch(() => null)) ?? [];
}
