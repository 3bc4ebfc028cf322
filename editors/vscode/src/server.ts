/** The language client: where the server is, what it is told, and when it starts and stops. */

import { existsSync } from "node:fs";
import { execFile, spawn } from "node:child_process";
import { homedir, tmpdir } from "node:os";
import { promisify } from "node:util";

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { selector, serverUri } from "./documents.ts";
import * as protocol from "./protocol.ts";
import { linkingToRules } from "./rules.ts";
import { withholding } from "./withheld.ts";

export class Server {
  readonly client: lsp.LanguageClient;
  readonly #context: vscode.ExtensionContext;
  #started: Promise<void> | undefined;

  constructor(context: vscode.ExtensionContext) {
    this.#context = context;
    const launch = () =>
      Promise.resolve(spawn(programOf(context), ["lsp"], { cwd: workingFolder() }));
    this.client = new Client("cuhip", "cuhip", launch, {
      documentSelector: selector,
      initializationOptions: () => ({ ...settings(), trusted: vscode.workspace.isTrusted }),
      markdown: { isTrusted: { enabledCommands: protocol.linkedCommands } },
      uriConverters: { code2Protocol: serverUri, protocol2Code: (uri) => vscode.Uri.parse(uri) },
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      middleware: {
        ...withholding,
        ...linkingToRules,
        workspace: {
          configuration: ({ items }) => items.map(({ scopeUri }) => settings(scopeUri)),
        },
      },
    });
    context.subscriptions.push(
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.#grantTrust()),
      vscode.workspace.onDidChangeConfiguration((change) => this.#configure(change)),
    );
  }

  /** Starts the server unless that has been tried. A failure is shown to the user. */
  startOnce(): void {
    this.#started ??= this.#start();
  }

  /** The client, once its server answers. */
  async running(): Promise<lsp.LanguageClient> {
    this.startOnce();
    await this.#started;
    if (!this.client.isRunning()) {
      throw new Error("The server is not running. See “cuhip: Show Log”.");
    }
    return this.client;
  }

  async restart(): Promise<void> {
    // Whoever asks for the server meanwhile waits for the new one.
    this.#started = this.stop().then(() => this.#start());
    await this.running();
  }

  async stop(): Promise<void> {
    await this.#started;
    if (this.client.isRunning()) {
      // A server that does not answer in time is killed, which serves as well.
      await this.client.stop().catch(() => undefined);
    }
  }

  async #start(): Promise<void> {
    const program = programOf(this.#context);
    try {
      // A client that has failed to start cannot try again, so a bad program must not reach it.
      await promisify(execFile)(program, ["--version"], { cwd: workingFolder() });
    } catch (error) {
      const message = `Cannot run ${program}: ${String(error)}. Check the setting “cuhip.server”.`;
      this.client.error(message, undefined, "force");
      return;
    }
    await this.client.start().catch(() => undefined);
  }

  async #grantTrust(): Promise<void> {
    await this.#started;
    if (this.client.isRunning()) {
      await this.client.sendNotification(protocol.didGrantTrust, {});
    }
  }

  async #configure(change: vscode.ConfigurationChangeEvent): Promise<void> {
    if (change.affectsConfiguration("cuhip.server") && this.#started) {
      await this.restart();
    } else if (change.affectsConfiguration("cuhip") && this.client.isRunning()) {
      const { type } = lsp.DidChangeConfigurationNotification;
      await this.client.sendNotification(type, { settings: { cuhip: settings() } });
    }
  }
}

class Client extends lsp.LanguageClient {
  /** The extension registers the commands, so that they exist before the server has started. */
  override registerFeature(feature: lsp.StaticFeature | lsp.DynamicFeature<unknown>): void {
    const method = "registrationType" in feature ? feature.registrationType.method : undefined;
    if (method !== lsp.ExecuteCommandRequest.method) {
      super.registerFeature(feature);
    }
  }

  protected override fillInitializeParams(params: lsp.InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { cuhip: protocol.capabilities };
  }
}

function programOf(context: vscode.ExtensionContext): string {
  const configured = vscode.workspace.getConfiguration("cuhip").get<string | null>("server");
  const bundled = context.asAbsolutePath(process.platform === "win32" ? "cuhip.exe" : "cuhip");
  return configured ? expandHome(configured) : existsSync(bundled) ? bundled : "cuhip";
}

/** Outside the workspace, no relative path can name one of the repository's programs. */
function workingFolder(): string {
  return existsSync(homedir()) ? homedir() : tmpdir();
}

/** The section `cuhip`, without the keys that are the extension's own. */
function settings(scope?: string): Record<string, unknown> {
  const uri = scope ? vscode.Uri.parse(scope) : null;
  const section = vscode.workspace.getConfiguration(undefined, uri).get<object>("cuhip") ?? {};
  const own = ["server", "trace", "trusted"];
  return Object.fromEntries(Object.entries(section).filter(([key]) => !own.includes(key)));
}

function expandHome(path: string): string {
  return path.startsWith("~/") ? homedir() + path.slice(1) : path;
}
