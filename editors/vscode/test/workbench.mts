/** Real VS Code, as code-server in a headless browser, with the extension from its .vsix. */

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

import { type Browser, chromium, type Page } from "playwright-core";

/** A loaded machine can take this long over one compile. */
export const patience = Number(process.env.CUHIP_TEST_PATIENCE_MS ?? 180_000);

const storageInterval = 5000;

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) {
    throw new Error(`${name} is not set: run \`cargo xtask test vscode\``);
  }
  return value;
}

const quietSettings = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "extensions.ignoreRecommendations": true,
  "security.workspace.trust.startupPrompt": "never",
  "files.autoSave": "off",
  "git.enabled": false,
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
  "editor.quickSuggestions": { other: "off" },
};

export class Workbench {
  #home = "";
  #server: ChildProcess | undefined;
  #browser: Browser | undefined;

  /** The folder that VS Code opens. */
  get folder(): string {
    return join(this.#home, "project");
  }

  async create(): Promise<void> {
    this.#home = await mkdtemp(join(tmpdir(), "cuhip-vscode-"));
    await mkdir(this.folder);
  }

  /** Opens `file` in a folder that is not yet trusted. */
  async open(file: string, settings: object, extensions: string[]): Promise<Page> {
    const address = await this.#serve(settings, extensions);
    this.#browser = await chromium.launch({
      executablePath: variable("CUHIP_TEST_CHROMIUM"),
      args: ["--disable-gpu", "--disable-quic"],
      timeout: patience,
    });
    const page = await this.#browser.newPage({ viewport: { width: 1800, height: 900 } });
    page.setDefaultTimeout(patience);
    const payload = [["openFile", `vscode-remote://${address}${join(this.folder, file)}`]];
    const query = new URLSearchParams({ folder: this.folder, payload: JSON.stringify(payload) });
    await page.goto(`http://${address}/?${query.toString()}`);
    await page.locator(".editor-instance .view-line").first().waitFor();
    return page;
  }

  /** Loads the window again, with the tabs that it has. */
  async reload(page: Page): Promise<void> {
    const address = new URL(page.url());
    address.searchParams.delete("payload");
    // The page writes its tabs to the browser's storage every few seconds, and at no other time.
    await setTimeout(2 * storageInterval);
    await page.goto(address.toString());
  }

  async close(): Promise<void> {
    await this.#browser?.close();
    if (this.#server?.pid && this.#server.exitCode === null) {
      const ended = once(this.#server, "exit");
      // The whole group, as the extension host outlives its browser by hours.
      process.kill(-this.#server.pid, "SIGKILL");
      await ended;
    }
    await rm(this.#home, { recursive: true, force: true, maxRetries: 10 });
  }

  async #serve(settings: object, extensions: string[]): Promise<string> {
    const program = variable("CUHIP_TEST_CODE_SERVER");
    const data = join(this.#home, "data");
    await mkdir(join(data, "User"), { recursive: true });
    await writeFile(
      join(data, "User/settings.json"),
      JSON.stringify({ ...quietSettings, ...settings }),
    );
    const folders = ["--user-data-dir", data, "--extensions-dir", join(this.#home, "extensions")];
    const env = {
      ...process.env,
      // code-server runs on the Node that is installed beside it.
      PATH: dirname(program) + delimiter + variable("PATH"),
      EXTENSIONS_GALLERY: "{}",
      XDG_CONFIG_HOME: this.#home,
      XDG_DATA_HOME: this.#home,
      // Inside VS Code's terminal, this would send our arguments to the user's own window.
      VSCODE_IPC_HOOK_CLI: undefined,
    };
    for (const vsix of extensions) {
      await promisify(execFile)(program, [...folders, "--install-extension", vsix], { env });
    }

    const off = ["telemetry", "update-check", "getting-started-override", "proxy"];
    const flags = [
      "--bind-addr",
      "127.0.0.1:0",
      "--auth",
      "none",
      ...off.map((name) => `--disable-${name}`),
    ];
    const server = spawn(program, [...folders, ...flags], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.#server = server;
    // In a group of its own, the server would not get the user's Ctrl+C.
    process.once("SIGINT", () => void this.close().finally(() => process.exit(130)));
    return new Promise((resolve, reject) => {
      createInterface(server.stdout).on("line", (line) => {
        const address = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(line)?.[1];
        if (address) {
          resolve(address);
        }
      });
      server.once("error", reject).once("exit", () => {
        reject(new Error("code-server ended before it listened"));
      });
    });
  }
}
