/** Which documents the server sees, and how it names them. */

import * as vscode from "vscode";

import type { Cursor } from "./protocol.ts";

/** The scheme of the listings and diffs that the server makes. */
export const scheme = "cuhip";

const languages = ["cuda-cpp", "cuda", "hip", "cpp", "c", "nvsass", "ptx", "amdgcn"];

/** CMake has no language in VS Code unless another extension brings one. */
const buildFiles = [
  { language: "makefile" },
  { language: "cmake" },
  { pattern: "**/{CMakeLists.txt,*.cmake,*.cmake.in,*.make,[Mm]akefile[._-]*,make.inc}" },
  { pattern: "**/{meson.build,BUILD.bazel,configure.ac}" },
];

export const selector = [
  ...languages.flatMap((language) => [
    { language, scheme: "file" },
    { language, scheme: "untitled" },
  ]),
  ...buildFiles.map((filter) => ({ ...filter, scheme: "file" })),
  { scheme },
];

/** VS Code would print `cuhip:/x`, where the server wrote `cuhip:///x`. */
export function serverUri(uri: vscode.Uri): string {
  return uri.scheme === scheme ? `${scheme}://${uri.path}` : uri.toString();
}

export function shows(editor: vscode.TextEditor, uri: string): boolean {
  return editor.document.uri.toString() === vscode.Uri.parse(uri).toString();
}

export function isAssemblyDocument(editor: vscode.TextEditor): boolean {
  return editor.document.uri.scheme === scheme;
}

export function cursorOf(editor: vscode.TextEditor): Cursor {
  const { line, character } = editor.selection.active;
  return { uri: serverUri(editor.document.uri), position: { line, character } };
}

/** Every processor's assembly ends in `.s`, so only the content can say that it is AMD's. */
export function recogniseAssembly(document: vscode.TextDocument): void {
  if (document.languageId === "amdgcn" || !/\.s$/i.test(document.uri.path)) {
    return;
  }
  if (
    /^\s*\.(amdgcn_target|amdhsa_kernel)\b/m.test(document.getText(new vscode.Range(0, 0, 200, 0)))
  ) {
    void vscode.languages.setTextDocumentLanguage(document, "amdgcn");
  }
}
