import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { inform } from "../report.ts";
import type { Address, Catalog } from "./catalog.ts";

const PREFIX = "key:";

/** API keys in secret storage. Each is filed under the origin that it was entered for, and goes nowhere else. */
export class Keys {
  readonly #secrets: vscode.SecretStorage;
  readonly #catalog: Catalog;

  constructor(secrets: vscode.SecretStorage, catalog: Catalog) {
    this.#secrets = secrets;
    this.#catalog = catalog;
  }

  async get(address: Address): Promise<string | undefined> {
    return this.#catalog.hasEndpoint(address) ? this.#secrets.get(this.#nameFor(address)) : undefined;
  }

  /** Asks only where a key is needed and missing. False if the user declines. */
  async ensure(address: Address): Promise<boolean> {
    return !this.#catalog.needsKey(address) || (await this.get(address)) !== undefined || this.ask(address);
  }

  async ask(address: Address): Promise<boolean> {
    const { host, protocol } = this.#catalog.endpointOf(address);
    const key = await vscode.window.showInputBox({
      title: l10n.t("API key for {0}", host),
      prompt:
        protocol === "https:"
          ? l10n.t("It is kept in the editor's secret storage and sent to this host only.")
          : l10n.t("It is kept in the editor's secret storage and sent to this host only, without encryption (http)."),
      password: true,
      ignoreFocusOut: true,
      validateInput: (text) =>
        /^[!-~]+$/.test(text.trim())
          ? undefined
          : l10n.t("Paste the key alone: it has no spaces and only ASCII characters."),
    });
    if (key === undefined) return false;
    await this.#secrets.store(this.#nameFor(address), key.trim());
    return true;
  }

  async askToRemove(): Promise<void> {
    const names = (await this.#secrets.keys()).filter((name) => name.startsWith(PREFIX));
    if (names.length === 0) return inform(l10n.t("No API key is stored."));
    const origins = names.map((name) => name.slice(PREFIX.length));
    const origin = await vscode.window.showQuickPick(origins, { title: l10n.t("Remove the API key for which host?") });
    if (origin === undefined) return;
    await this.#secrets.delete(PREFIX + origin);
    inform(l10n.t("Removed the API key for {0}.", origin));
  }

  #nameFor(address: Address): string {
    return PREFIX + this.#catalog.endpointOf(address).origin;
  }
}
