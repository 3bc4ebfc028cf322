/** Opens the listings of the last window again. VS Code restores no tab that is not a file's. */

import * as vscode from "vscode";

import { scheme } from "./documents.ts";

interface KeptTab {
  uri: string;
  viewColumn: vscode.ViewColumn;
}

const key = "listings";

export function keepListingsOpen(state: vscode.Memento): vscode.Disposable {
  const { tabGroups } = vscode.window;
  const restored = reopen(state.get<KeptTab[]>(key, []));
  const keep = async (): Promise<void> => {
    await restored;
    const tabs = tabGroups.all.flatMap(({ tabs, viewColumn }) =>
      tabs.flatMap(({ input }) =>
        input instanceof vscode.TabInputText && input.uri.scheme === scheme
          ? [{ uri: input.uri.toString(), viewColumn }]
          : [],
      ),
    );
    await state.update(key, tabs);
  };
  return vscode.Disposable.from(
    tabGroups.onDidChangeTabs(keep),
    tabGroups.onDidChangeTabGroups(keep),
  );
}

async function reopen(tabs: KeptTab[]): Promise<void> {
  for (const { uri, viewColumn } of tabs) {
    const options = { viewColumn, preserveFocus: true, preview: false };
    await vscode.window
      .showTextDocument(vscode.Uri.parse(uri), options)
      .then(undefined, () => undefined);
  }
}
