/** cuhip's extensions to LSP, as docs/protocol.md describes them. */

import {
  type ApplyWorkspaceEditParams,
  type ApplyWorkspaceEditResult,
  NotificationType,
  type Position,
  RequestType,
} from "vscode-languageclient/node";

export interface Cursor {
  uri: string;
  position?: Position;
}

export interface Status {
  uri: string;
  state: "compiling" | "ready" | "stale" | "failed" | "off";
  text: string;
  detail: string;
}

export interface ShownDocument {
  uri: string;
  line: number;
  replaces?: string;
}

export interface LinkedLines {
  uri: string;
  lines: number[];
}

interface Pick {
  title: string;
  items: { label: string; detail?: string | null }[];
}

export const capabilities = {
  status: true,
  assemblyDocuments: true,
  prompts: true,
  commandLinks: true,
  workspacePort: true,
  reloadsFiles: true,
  rulePages: true,
  pictures: true,
};

/** The only commands that a link in a hover may run. */
export const linkedCommands = [
  "cuhip.showAssembly",
  "cuhip.goToPeak",
  "cuhip.showPressure",
  "cuhip.sweep",
  "cuhip.compare",
  "cuhip.compile",
  "cuhip.instantiate",
  "cuhip.selectTargets",
  "cuhip.setLaunch",
  "cuhip.showFlags",
  "cuhip.editFlags",
  "cuhip.installNvcc",
  "cuhip.trust",
  "cuhip.openSettings",
];

export const status = new NotificationType<Status>("cuhip/status");
export const showAssembly = new NotificationType<{ documents: ShownDocument[] }>(
  "cuhip/showAssembly",
);
export const assemblyChanged = new NotificationType<{ uri: string }>("cuhip/assemblyChanged");
export const filesWritten = new NotificationType<{ uris: string[] }>("cuhip/filesWritten");
export const showRule = new NotificationType<{ uri: string }>("cuhip/showRule");
export const didGrantTrust = new NotificationType<object>("cuhip/didGrantTrust");
export const assembly = new RequestType<{ uri: string }, { text: string; html?: string }, void>(
  "cuhip/assembly",
);
export const linkedLines = new RequestType<Cursor, LinkedLines[] | null, void>("cuhip/linkedLines");
export const pick = new RequestType<Pick, number | null, void>("cuhip/pick");
export const input = new RequestType<{ title: string; value: string }, string | null, void>(
  "cuhip/input",
);
export const buffers = new RequestType<{ uris: string[] }, { uri: string; text: string }[], void>(
  "cuhip/buffers",
);
export const previewPort = new RequestType<{ summary: string[]; diff: string }, boolean, void>(
  "cuhip/previewPort",
);
export const applyPort = new RequestType<ApplyWorkspaceEditParams, ApplyWorkspaceEditResult, void>(
  "cuhip/applyPort",
);
