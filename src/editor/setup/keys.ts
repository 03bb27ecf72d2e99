import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { findPlaceholders } from "../../models/endpoint/headers.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import { type ProviderAddress, resolveBaseUrl, hasEndpoint, needsKey } from "../../models/providers.ts";
import { inform } from "../report.ts";

type AddressWithHeaders = ProviderAddress & Pick<ModelSettings, "headers">;

const PREFIX = "key:";

/** API keys in secret storage. Each is filed under the origin that it was entered for, and goes nowhere else. */
export class ApiKeys {
  readonly #secrets: vscode.SecretStorage;

  constructor(secrets: vscode.SecretStorage) {
    this.#secrets = secrets;
  }

  /** Returns the API key or, given `secret`, the value of the header placeholder with that name. */
  async get(address: ProviderAddress, secret?: string): Promise<string | undefined> {
    return hasEndpoint(address) ? this.#secrets.get(this.#nameSecret(address, secret)) : undefined;
  }

  /** Asks only for what is needed and missing. False if the user declines. */
  async ensure(address: AddressWithHeaders): Promise<boolean> {
    const hasOwnHeader = Object.keys(address.headers ?? {}).some((name) =>
      /^(authorization|(x-(goog-)?)?api-key)$/i.test(name),
    );
    const needed = [...(needsKey(address) && !hasOwnHeader ? [undefined] : []), ...listSecretNames(address)];
    for (const secret of hasEndpoint(address) ? needed : []) {
      if ((await this.get(address, secret)) === undefined && !(await this.ask(address, secret))) return false;
    }
    return true;
  }

  async ask(address: ProviderAddress, secret?: string): Promise<boolean> {
    const { host, protocol } = resolveBaseUrl(address);
    const key = await vscode.window.showInputBox({
      title: secret ? l10n.t("The secret {0} for {1}", secret, host) : l10n.t("API key for {0}", host),
      prompt:
        protocol === "https:"
          ? l10n.t("It is kept in the editor's secret storage and sent to this host only.")
          : l10n.t("It is kept in the editor's secret storage and sent to this host only, without encryption (http)."),
      password: true,
      ignoreFocusOut: true,
      validateInput: (text) =>
        (secret ? /^[ -~]+$/ : /^[!-~]+$/).test(text.trim())
          ? undefined
          : l10n.t("Paste the key alone: it has no spaces and only ASCII characters."),
    });
    if (key === undefined) return false;
    await this.#secrets.store(this.#nameSecret(address, secret), key.trim());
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

  #nameSecret(address: ProviderAddress, secret?: string): string {
    return PREFIX + resolveBaseUrl(address).origin + (secret ? ` ${secret}` : "");
  }
}

/** The names in its headers' `${secret:NAME}`. */
export function listSecretNames({ headers = {} }: AddressWithHeaders): string[] {
  const placeholders = Object.values(headers).flatMap(findPlaceholders);
  return [...new Set(placeholders.flatMap(({ source, name }) => (source === "secret" ? name : [])))];
}
