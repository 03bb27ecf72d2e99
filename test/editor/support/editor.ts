import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ensureInstallation, type Installation, type TestExtension } from "./installation.ts";
import { eventually, Workbench } from "./workbench.ts";

export interface LaunchOptions {
  /** A folder or a .code-workspace file. Absent: an empty window. */
  folder?: string;
  /** User settings. */
  settings?: Record<string, unknown>;
  extensions?: TestExtension[];
  /** Leaves workspace trust on, so that the folder opens in Restricted Mode. */
  untrusted?: boolean;
  /** The display language, such as "zh-cn". Its language pack is empty, so the editor's own text stays English. */
  language?: string;
  /** The text of a certificate that the extension host trusts. */
  authority?: string;
  viewport?: { width: number; height: number };
}

const VIEWPORT = { width: 1400, height: 900 };

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.tips.enabled": false,
  // A tooltip under the resting pointer would cover what is clicked next.
  "workbench.hover.delay": 3_600_000,
  "chat.disableAIFeatures": true,
  "security.workspace.trust.startupPrompt": "never",
  "files.autoSave": "off",
  "workbench.reduceMotion": "on",
  "editor.cursorBlinking": "solid",
  "editor.quickSuggestions": false,
  "editor.occurrencesHighlight": "off",
  "editor.stickyScroll.enabled": false,
  "breadcrumbs.enabled": false,
  "workbench.iconTheme": null,
  "editor.minimap.enabled": false,
  "telemetry.telemetryLevel": "off",
  // Or each script that a test opens would start TypeScript's server.
  "files.associations": { "*.js": "plaintext", "*.cjs": "plaintext" },
  "typescript.disableAutomaticTypeAcquisition": true,
  "remote.autoForwardPorts": false,
};

/** A new temporary folder holding these files. */
export function scratchFolder(files: Record<string, string | Uint8Array> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tokenfold-")));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** One window of the packaged extension, with no settings, secrets or conversations from the window before it. */
export class Editor extends Workbench {
  readonly #options: LaunchOptions;
  readonly #settings: Record<string, unknown>;
  #installation!: Installation;

  constructor(options: LaunchOptions) {
    super();
    this.#options = options;
    const trust = { "security.workspace.trust.enabled": options.untrusted ?? false };
    this.#settings = { ...QUIET_SETTINGS, ...trust, ...options.settings };
  }

  /** The extension host's home folder. */
  get home() {
    return this.#installation.home;
  }

  /** The extension host's temporary folder. */
  get temporary() {
    return this.#installation.temporary;
  }

  get storeDir() {
    return join(this.home, ".tokenfold");
  }

  get settingsFile() {
    return join(this.home, "data/User/settings.json");
  }

  /** A process has one window at a time, so close the last one first. */
  async launch() {
    this.#installation = await ensureInstallation();
    const { browser, server, remote, authorityFile, setExtensions } = this.#installation;
    for (const path of [this.storeDir, this.temporary]) rmSync(path, { recursive: true, force: true, maxRetries: 5 });
    for (const path of [dirname(this.settingsFile), this.temporary]) mkdirSync(path, { recursive: true });
    writeFileSync(this.settingsFile, JSON.stringify(this.#settings));
    writeFileSync(authorityFile, this.#options.authority ?? "");
    setLanguage(join(this.home, "data"), this.#options.language);
    setExtensions(this.#options.extensions ?? []);

    this.remote = remote;
    this.page = await browser.newPage();
    await this.page.setViewportSize(this.#options.viewport ?? VIEWPORT);
    const devTools = await browser.newCDPSession(this.page);
    const { origin } = new URL(server.url);
    await devTools.send("Storage.clearDataForOrigin", { origin, storageTypes: "indexeddb,local_storage" });
    await this.open(this.#options.folder);
  }

  /** Loads the window anew, on this folder or on none. */
  async open(folder?: string) {
    const { url, key } = this.#installation.server;
    const kind = folder?.endsWith(".code-workspace") ? "workspace" : "folder";
    const query = new URLSearchParams(folder ? { [kind]: folder } : { ew: "true" }).toString();
    await this.waitForLoad(() => this.page.goto(`${url}?${query}&key=${key}`));
  }

  async close() {
    if (!this.page || this.page.isClosed()) return;
    // Leaving the page ends the extension host and its commands. Closing it would leave them waiting for its return.
    await this.page.goto("about:blank");
    await this.remote.waitForEnd();
    await this.page.close();
  }

  readSettings() {
    return JSON.parse(readFileSync(this.settingsFile, "utf8"));
  }

  /** `undefined` removes a setting. */
  async updateSettings(changes: Record<string, unknown>, target: "Global" | "Workspace" = "Global") {
    for (const [name, value] of Object.entries(changes))
      await this.remote.execute("test.updateSetting", name, value, target);
  }

  /** Takes back what the last test left in the window, and shows a new conversation. Files stay as they are. */
  async reset() {
    await this.remote.execute("tokenfold.stop");
    await this.closeEditors();
    await this.remote.execute("notifications.clearAll");
    await this.page.setViewportSize(this.#options.viewport ?? VIEWPORT);
    const present = await eventually(() => this.readSettings());
    const names = Object.keys({ ...present, ...this.#settings });
    const changed = names.filter((name) => !isDeepStrictEqual(present[name], this.#settings[name]));
    await this.updateSettings(Object.fromEntries(changed.map((name) => [name, this.#settings[name]])));
    await this.startConversation();
    await this.messageBox().fill("");
    // A new conversation keeps the mode of the last.
    if (await this.panel.getByRole("button", { name: "Plan", exact: true, pressed: true }).isVisible()) {
      await this.button("Act").click();
      await this.panel.getByRole("button", { name: "Act", exact: true, pressed: true }).waitFor();
    }
  }
}

export async function launchEditor(options: LaunchOptions = {}) {
  const editor = new Editor(options);
  await editor.launch();
  return editor;
}

/** Writes what installing a language pack and choosing its language would. */
function setLanguage(data: string, locale = "en") {
  const translations = { vscode: join(data, "main.i18n.json") };
  const pack = {
    hash: "empty",
    extensions: [{ extensionIdentifier: { id: "test.language-pack" }, version: "1.0.0" }],
    translations,
  };
  writeFileSync(translations.vscode, JSON.stringify({ contents: {} }));
  writeFileSync(join(data, "languagepacks.json"), JSON.stringify(locale === "en" ? {} : { [locale]: pack }));
  writeFileSync(join(data, "User/argv.json"), JSON.stringify({ locale }));
}
