import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { findBillingUrl } from "../../agent/model/providers.ts";
import { type ModelSettings, ROLE_MODELS, type RoleModel } from "../../agent/settings.ts";
import type { Fix } from "../../conversation/fix.ts";
import { FixableError, inform } from "../report.ts";
import { openSettings, readSetting, readUserValue, writeSetting } from "../settings.ts";
import { formatOverrideKey, type ModelChoice, readMainModel, readRoleModel } from "../../settings/read.ts";
import { hasEndpoint, resolveBaseUrl } from "../../models/providers.ts";
import { describeHost } from "./endpoints.ts";
import { runCheck } from "./check-model.ts";
import { ModelChooser } from "./choose-model.ts";
import { askEffort, askOverride, saveOverride } from "./overrides.ts";
import { type ApiKeys, listSecretNames } from "./keys.ts";

export function requireModel(): ModelSettings {
  const model = readMainModel(readSetting);
  if (model) return model;
  const message = l10n.t('No model is set. Choose one with "Tokenfold: Select Model".');
  throw new FixableError(message, l10n.t("Select Model"), "tokenfold.selectModel");
}

/** The guided first run, and the commands that change models and keys later. */
export class ModelSetup {
  readonly #keys: ApiKeys;
  readonly #storeDir: string;
  readonly #chooser: ModelChooser;

  constructor(keys: ApiKeys, storeDir: string) {
    this.#storeDir = storeDir;
    this.#keys = keys;
    this.#chooser = new ModelChooser(keys);
  }

  /** Asks for what is missing of model and keys. False where the user backs out or takes the demo instead. */
  async ensure(): Promise<boolean> {
    if (!readMainModel(readSetting) && !(await this.#guideFirstRun())) return false;
    for (const model of this.#listModelsInUse()) {
      if (!(await this.#keys.ensure(model))) return false;
    }
    return true;
  }

  async selectModel(): Promise<boolean> {
    const previous = this.#findUsableModel();
    const choice = await this.#chooser.choose(previous);
    if (!choice) return false;
    if (previous) await keepWithPrevious(previous, choice);
    // The model's name is cleared first and written last, so that no window pairs it with the wrong endpoint. While it
    // is unset, a run keeps its current model.
    if (previous?.provider !== choice.provider || previous.baseUrl !== choice.baseUrl) await writeSetting("model");
    await writeSetting("provider", choice.provider);
    await writeSetting("baseUrl", choice.baseUrl);
    await writeSetting("model", choice.model);

    const message = l10n.t("Tokenfold now uses {0}. Your code goes to {1}.", choice.model, describeHost(choice));
    inform(message, offerOverride(choice));
    return true;
  }

  async selectRoleModel(role: RoleModel): Promise<void> {
    const main = requireModel();
    const same = { label: l10n.t("The main model"), description: main.model };
    const other = { label: l10n.t("Another model…"), description: l10n.t("It receives the conversation too.") };
    const item = await vscode.window.showQuickPick([same, other], {
      title: {
        planModel: l10n.t("Which model plans?"),
        subAgentModel: l10n.t("Which model do sub-agents use?"),
        summaryModel: l10n.t("Which model writes the summaries?"),
      }[role],
    });
    if (item === same) await writeSetting(role);
    const choice = item === other ? await this.#chooser.choose(this.#findUsableModel()) : undefined;
    if (!choice) return;
    await writeSetting(role, choice);
    const host = describeHost(choice);
    const message = {
      planModel: l10n.t("Plans are now made by {0} at {1}.", choice.model, host),
      subAgentModel: l10n.t("Sub-agents now use {0} at {1}.", choice.model, host),
      summaryModel: l10n.t("Summaries are now written by {0} at {1}.", choice.model, host),
    }[role];
    inform(message, offerOverride(choice));
  }

  async configureModel(): Promise<void> {
    const items = this.#listModelsInUse().map((model) => ({
      model,
      label: model.model,
      description: describeHost(model),
    }));
    const title = l10n.t("Set the window and prices of which model?");
    const item = items.length > 1 ? await vscode.window.showQuickPick(items, { title }) : items[0];
    if (item) await askOverride(item.model);
  }

  async setKey(): Promise<void> {
    const models = this.#listModelsInUse().filter((model) => hasEndpoint(model));
    const all = models.flatMap((model) =>
      [undefined, ...listSecretNames(model)].map((secret) => ({
        model,
        secret,
        label: describeHost(model),
        description: secret,
      })),
    );
    const items = [...new Map(all.map((item) => [`${item.label} ${item.secret}`, item])).values()];
    if (items.length === 0) return inform(l10n.t("This model needs no key."));
    const title = l10n.t("Set the API key for which host?");
    const item = items.length > 1 ? await vscode.window.showQuickPick(items, { title }) : items[0];
    if (item && (await this.#keys.ask(item.model, item.secret)))
      inform(l10n.t("Saved the API key for {0}.", item.label));
  }

  async selectEffort(): Promise<void> {
    const model = requireModel();
    if (hasEndpoint(model)) await askEffort(model);
    else inform(l10n.t("This model's reasoning cannot be set from here."));
  }

  async checkModel(): Promise<void> {
    if (!(await this.ensure())) return;
    await runCheck(requireModel(), this.#keys, this.#storeDir, (fix) => this.applyModelFix(fix));
  }

  /** Carries out the fix that was offered for a failed model call. */
  async applyModelFix(fix: Fix): Promise<unknown> {
    switch (fix) {
      case "key":
        return this.setKey();
      case "check":
        return this.checkModel();
      case "effort":
        return this.selectEffort();
      case "window":
      case "prices":
        return this.configureModel();
      case "rate":
        return openSettings("tokensPerMinute");
      case "timeout":
        return openSettings("requestTimeoutSeconds");
      case "proxy":
        return vscode.commands.executeCommand("workbench.action.openSettings", "http.proxy");
      case "text-calls":
        await writeSetting("parseTextCalls", true);
        return inform(l10n.t("Calls that a model writes as text now run, under the usual approvals."));
      case "billing": {
        const url = findBillingUrl(resolveBaseUrl(requireModel()));
        return url ? vscode.env.openExternal(vscode.Uri.parse(url)) : this.selectModel();
      }
      case "model":
        return this.selectModel();
    }
  }

  async #guideFirstRun(): Promise<boolean> {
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

  #listModelsInUse(): ModelSettings[] {
    return [requireModel(), ...ROLE_MODELS.flatMap((role) => readRoleModel(readSetting, role) ?? [])];
  }

  /** Returns undefined instead of throwing on broken settings, since the user fixes them in the model picker. */
  #findUsableModel(): ModelSettings | undefined {
    try {
      const model = requireModel();
      describeHost(model);
      return model.provider === "demo" ? undefined : model;
    } catch {
      return undefined;
    }
  }
}

function offerOverride(choice: ModelChoice): Parameters<typeof inform>[1] {
  return { label: l10n.t("Set Window and Prices"), run: () => askOverride(choice) };
}

/** Ties the settings that were made for the previous model to it, so that the next does not inherit them. */
async function keepWithPrevious(previous: ModelChoice, next: ModelChoice): Promise<void> {
  const contextWindow = readUserValue("contextWindow");
  if (typeof contextWindow === "number" && formatOverrideKey(previous) !== formatOverrideKey(next)) {
    await saveOverride(previous, { contextWindow });
    await writeSetting("contextWindow");
  }
  for (const role of ROLE_MODELS) {
    const own = readSetting(role);
    if (!own.model || own.provider) continue;
    await writeSetting(role, { ...own, provider: previous.provider, baseUrl: own.baseUrl ?? previous.baseUrl });
  }
}
