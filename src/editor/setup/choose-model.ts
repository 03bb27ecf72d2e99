import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { ModelError } from "../../agent/model/model.ts";
import { type Provider, PROVIDER_FACTS, PROVIDERS } from "../../agent/model/providers.ts";
import { readSetting, readUserValue } from "../settings.ts";
import { type ModelChoice, formatOverrideKey } from "../../settings/read.ts";
import type { ModelOverride } from "../../settings/table.ts";
import { type ProviderAddress, resolveBaseUrl, hasEndpoint } from "../../models/providers.ts";
import { describeHost, listOfferedModels, type OfferedModel } from "./endpoints.ts";
import type { ApiKeys } from "./keys.ts";

const LIST_TIMEOUT_SECONDS = 20;

interface PickerItem extends vscode.QuickPickItem {
  /** Carries out the step. Returns undefined if the user backs out. */
  run(): Promise<ModelChoice | undefined>;
}

/** The questions that lead to a model: provider, endpoint, key, name. Of the answers, it saves only the key. */
export class ModelChooser {
  readonly #keys: ApiKeys;

  constructor(keys: ApiKeys) {
    this.#keys = keys;
  }

  /** With `current`, it starts at that endpoint's list of models. */
  async choose(current?: ProviderAddress): Promise<ModelChoice | undefined> {
    const address = current ?? (await this.#askAddress());
    if (!address || !(await this.#keys.ensure(address))) return undefined;
    const picked = await vscode.window.showQuickPick(this.#listItems(address), {
      title: l10n.t("Choose a model. Your code will be sent to {0}.", describeHost(address)),
      ignoreFocusOut: true,
    });
    return picked?.run();
  }

  async #askAddress(): Promise<ProviderAddress | undefined> {
    const items = PROVIDERS.filter((provider) => provider !== "demo").map((provider) => ({
      provider,
      label: PROVIDER_FACTS[provider].label,
      description: this.#describe(provider),
    }));
    const title = l10n.t("Who serves the model?");
    const { provider } = (await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true })) ?? {};
    if (!provider) return undefined;
    if (!hasEndpoint({ provider })) return { provider };

    const { baseUrl: defaultUrl, exampleUrl = "http://127.0.0.1:8080/v1", regions } = PROVIDER_FACTS[provider];
    const saved = provider === readUserValue("provider") ? readUserValue("baseUrl") : undefined;
    const suggested = regions ? await askRegion(regions, saved) : (typeof saved === "string" && saved) || defaultUrl;
    if (regions && !suggested) return undefined;
    const answer = await vscode.window.showInputBox({
      title: l10n.t("Endpoint"),
      prompt: l10n.t("This address will receive your code."),
      value: suggested,
      placeHolder: exampleUrl,
      ignoreFocusOut: true,
      validateInput: (baseUrl) => this.#findProblem({ provider, baseUrl }),
    });
    const baseUrl = answer?.trim();
    if (baseUrl === undefined) return undefined;
    return baseUrl === "" || baseUrl === defaultUrl ? { provider } : { provider, baseUrl };
  }

  #describe(provider: Provider): string {
    if (provider === "vscode-lm") return l10n.t("The editor's own models, such as Copilot's. No key.");
    const { exampleUrl, baseUrl = exampleUrl, selfHosted } = PROVIDER_FACTS[provider];
    if (selfHosted) return l10n.t("On your own machine. No key.");
    return baseUrl ? new URL(baseUrl).host : l10n.t("Any other endpoint");
  }

  #findProblem(address: ProviderAddress): string | undefined {
    try {
      resolveBaseUrl(address);
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  }

  async #listItems({ provider, baseUrl }: ProviderAddress): Promise<PickerItem[]> {
    const address = { provider, baseUrl };
    const elsewhere = { label: l10n.t("Another provider or endpoint…"), alwaysShow: true, run: () => this.choose() };
    const byName = { label: l10n.t("Type a model's name…"), alwaysShow: true, run: () => askName(address) };
    const again = { label: l10n.t("Try again"), run: () => this.choose(address) };
    try {
      const settings = { ...address, model: "", timeoutSeconds: LIST_TIMEOUT_SECONDS };
      const models = await listOfferedModels(settings, await this.#keys.get(address));
      if (models.length === 0) {
        return [
          { ...again, detail: l10n.t("It lists no models. Load one there, or sign in to its provider.") },
          byName,
          elsewhere,
        ];
      }
      const overrides = readSetting("modelOverrides");
      const modelItems = models.map((model) => ({
        label: model.name ?? model.id,
        description: describeModel(model, overrides[formatOverrideKey({ provider, model: model.id })]),
        run: async () => ({ ...address, model: model.id }),
      }));
      return [...modelItems, byName, elsewhere];
    } catch (error) {
      const detail = (error as Error).message;
      const isRefused = error instanceof ModelError && error.kind === "auth";
      const withKey = {
        label: l10n.t("Enter an API key…"),
        run: async () => ((await this.#keys.ask(address)) ? this.choose(address) : undefined),
      };
      return [{ ...(isRefused ? withKey : again), detail }, byName, elsewhere];
    }
  }
}

/** The address in use is offered too, where it is none of the regions'. */
async function askRegion(regions: Record<string, string>, saved: unknown): Promise<string | undefined> {
  const names: Record<string, string> = {
    Beijing: l10n.t("Beijing"),
    Singapore: l10n.t("Singapore"),
    Virginia: l10n.t("Virginia"),
    China: l10n.t("China"),
    International: l10n.t("International"),
  };
  const items = Object.entries(regions).map(([name, description]) => ({ label: names[name] ?? name, description }));
  if (typeof saved === "string" && saved !== "" && !Object.values(regions).includes(saved)) {
    items.unshift({ label: l10n.t("In use"), description: saved });
  }
  const title = l10n.t("In which region did you get your key?");
  return (await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true }))?.description;
}

async function askName(address: ProviderAddress): Promise<ModelChoice | undefined> {
  const name = await vscode.window.showInputBox({ title: l10n.t("The model's name"), ignoreFocusOut: true });
  return name?.trim() ? { ...address, model: name.trim() } : undefined;
}

/** The user's own window and prices come first. */
function describeModel(listed: OfferedModel, own: ModelOverride = {}): string {
  const contextWindow = own.contextWindow ?? listed.contextWindow;
  const window = contextWindow
    ? l10n.t("{0}-token window", contextWindow.toLocaleString(vscode.env.language))
    : l10n.t("window unknown");
  const { input, output, currency = "USD" } = own.prices ?? listed.prices ?? {};
  if (input === undefined || output === undefined) return `${window} · ${l10n.t("prices unknown")}`;
  const short = (price: number): string => String(Number(price.toPrecision(3)));
  return `${window} · ${l10n.t("{0} in, {1} out ({2} per million)", short(input), short(output), currency)}`;
}
