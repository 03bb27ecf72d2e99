import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import type { ModelSettings } from "../../agent/settings.ts";
import { FixableError, inform } from "../report.ts";
import { readSetting, userValue, writeSetting } from "../settings/configuration.ts";
import { mainModel, type ModelChoice, overrideKey, summaryModel } from "../../settings/read.ts";
import { type Catalog, hostOf } from "./catalog.ts";
import { ModelChooser } from "./choose-model.ts";
import type { Keys } from "./keys.ts";
import { askOverride, saveOverride } from "./overrides.ts";

export function requireModel(): ModelSettings {
  const model = mainModel(readSetting);
  if (model) return model;
  const message = l10n.t('No model is set. Choose one with "Tokenfold: Select Model".');
  throw new FixableError(message, l10n.t("Select Model"), "tokenfold.selectModel");
}

/** The guided first run, and the commands that change models and keys later. */
export class ModelSetup {
  readonly #catalog: Catalog;
  readonly #keys: Keys;
  readonly #chooser: ModelChooser;

  constructor(catalog: Catalog, keys: Keys) {
    this.#catalog = catalog;
    this.#keys = keys;
    this.#chooser = new ModelChooser(catalog, keys);
  }

  /** Asks for what is missing of model and keys. False where the user backs out or takes the demo instead. */
  async ensure(): Promise<boolean> {
    if (!mainModel(readSetting) && !(await this.#firstRun())) return false;
    for (const model of this.#modelsInUse()) {
      if (!(await this.#keys.ensure(model))) return false;
    }
    return true;
  }

  async selectModel(): Promise<boolean> {
    const previous = this.#usableModel();
    const choice = await this.#chooser.choose(previous);
    if (!choice) return false;
    if (previous) await keepWithPrevious(previous, choice);
    // The name goes first and comes back last, so that a run never sees one model's name at another's endpoint.
    if (previous?.provider !== choice.provider || previous.baseUrl !== choice.baseUrl) await writeSetting("model");
    await writeSetting("provider", choice.provider);
    await writeSetting("baseUrl", choice.baseUrl);
    await writeSetting("model", choice.model);

    const message = l10n.t(
      "Tokenfold now uses {0}. Your code goes to {1}.",
      choice.model,
      hostOf(this.#catalog, choice),
    );
    inform(message, offerOverride(choice));
    return true;
  }

  async selectSummaryModel(): Promise<void> {
    const main = requireModel();
    const same = { label: l10n.t("The main model"), description: main.model };
    const other = { label: l10n.t("Another model…"), description: l10n.t("It receives the conversation too.") };
    const item = await vscode.window.showQuickPick([same, other], {
      title: l10n.t("Which model writes the summaries?"),
    });
    if (item === same) await writeSetting("summaryModel");
    const choice = item === other ? await this.#chooser.choose(this.#usableModel()) : undefined;
    if (!choice) return;
    await writeSetting("summaryModel", choice);
    const host = hostOf(this.#catalog, choice);
    inform(l10n.t("Summaries are now written by {0} at {1}.", choice.model, host), offerOverride(choice));
  }

  async configureModel(): Promise<void> {
    const items = this.#modelsInUse().map((model) => ({
      model,
      label: model.model,
      description: hostOf(this.#catalog, model),
    }));
    const title = l10n.t("Set the window and prices of which model?");
    const item = items.length > 1 ? await vscode.window.showQuickPick(items, { title }) : items[0];
    if (item) await askOverride(item.model);
  }

  async setKey(): Promise<void> {
    const models = this.#modelsInUse().filter((model) => this.#catalog.hasEndpoint(model));
    const byHost = new Map(models.map((model) => [hostOf(this.#catalog, model), model]));
    const hosts = [...byHost.keys()];
    if (hosts.length === 0) return inform(l10n.t("This model needs no key."));
    const title = l10n.t("Set the API key for which host?");
    const host = hosts.length > 1 ? await vscode.window.showQuickPick(hosts, { title }) : hosts[0];
    const model = byHost.get(host ?? "");
    if (model && (await this.#keys.ask(model)))
      inform(l10n.t("Saved the API key for {0}.", hostOf(this.#catalog, model)));
  }

  async #firstRun(): Promise<boolean> {
    const setUp = {
      label: l10n.t("Choose a model"),
      detail: l10n.t("A hosted API, a local server, or the editor's own models."),
    };
    const demo = {
      label: l10n.t("Watch the scripted demo"),
      detail: l10n.t(
        "A script, not a real model, fixes a bug in a scratch copy of a sample project. No key, no network.",
      ),
    };
    const title = l10n.t("No model is set yet");
    const item = await vscode.window.showQuickPick([setUp, demo], { title, ignoreFocusOut: true });
    if (item === demo) void vscode.commands.executeCommand("tokenfold.runDemo");
    return item === setUp && this.selectModel();
  }

  #modelsInUse(): ModelSettings[] {
    return [requireModel(), summaryModel(readSetting)].filter((model) => model !== undefined);
  }

  /** Undefined also where its settings are broken, since the picker is how the user mends them. */
  #usableModel(): ModelSettings | undefined {
    try {
      const model = requireModel();
      hostOf(this.#catalog, model);
      return model.provider === "demo" ? undefined : model;
    } catch {
      return undefined;
    }
  }
}

function offerOverride(choice: ModelChoice): Parameters<typeof inform>[1] {
  return { label: l10n.t("Set Window and Prices"), run: () => askOverride(choice) };
}

/** Settings that were made for the previous model must not pass to the next. */
async function keepWithPrevious(previous: ModelChoice, next: ModelChoice): Promise<void> {
  const contextWindow = userValue("contextWindow");
  if (typeof contextWindow === "number" && overrideKey(previous) !== overrideKey(next)) {
    await saveOverride(previous, { contextWindow });
    await writeSetting("contextWindow");
  }
  const summary = readSetting("summaryModel");
  if (summary.model && !summary.provider) {
    await writeSetting("summaryModel", {
      ...summary,
      provider: previous.provider,
      baseUrl: summary.baseUrl ?? previous.baseUrl,
    });
  }
}
