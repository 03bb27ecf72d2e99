import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { type Effort, EFFORT_LEVELS, labelEffort } from "../../agent/model/effort.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import type { Prices } from "../../conversation/measures.ts";
import { formatOverrideKey, type ModelChoice, readMainModel } from "../../settings/read.ts";
import { currency } from "../../settings/setting.ts";
import type { ModelOverride } from "../../settings/table.ts";
import { inform } from "../report.ts";
import { readSetting, writeSetting } from "../settings.ts";
import { parsePrice, parseTokens } from "./numbers.ts";

export async function saveOverride(choice: ModelChoice, change: ModelOverride): Promise<void> {
  const all = readSetting("modelOverrides");
  const key = formatOverrideKey(choice);
  await writeSetting("modelOverrides", { ...all, [key]: { ...all[key], ...change } });
}

/** Asks for one of a model's window, reply limit and prices, and saves it with that model. */
export async function askOverride(choice: ModelChoice): Promise<void> {
  const { contextWindow, maxOutput, prices } = readSetting("modelOverrides")[formatOverrideKey(choice)] ?? {};
  // `tokenfold.contextWindow` is the main model's alone.
  const main = readMainModel(readSetting);
  const isMain = main !== undefined && formatOverrideKey(main) === formatOverrideKey(choice);
  const window = isMain ? main.contextWindow : contextWindow;
  const automatic = l10n.t("automatic");
  const items = [
    { label: l10n.t("Context window"), description: String(window ?? automatic), field: "contextWindow", window },
    { label: l10n.t("Longest reply"), description: String(maxOutput ?? automatic), field: "maxOutput", maxOutput },
    { label: l10n.t("Prices"), description: prices?.currency ?? automatic, field: "prices" },
  ] as const;
  const item = await vscode.window.showQuickPick(items, {
    title: l10n.t("What do you want to set for {0}?", choice.model),
  });
  if (!item) return;

  if (item.field === "prices") {
    const change = await askPrices(prices ?? {});
    if (change) await saveOverride(choice, change);
    return;
  }
  const answer = await askTokens(item.label, item.field === "maxOutput" ? maxOutput : window);
  if (!answer) return;
  await saveOverride(choice, { [item.field]: answer.value });
  if (isMain && item.field === "contextWindow") await clearWindowSetting();
}

/** Removes the user's `tokenfold.contextWindow`, which would override the new value. For the workspace's, it asks. */
async function clearWindowSetting(): Promise<void> {
  await writeSetting("contextWindow");
  const workspaceWindow = readSetting("contextWindow");
  if (workspaceWindow === undefined) return;
  const configuration = vscode.workspace.getConfiguration("tokenfold");
  inform(
    l10n.t(
      "Saved, but this workspace sets tokenfold.contextWindow to {0}, and that comes first here.",
      workspaceWindow,
    ),
    {
      label: l10n.t("Remove It From the Workspace"),
      run: () => configuration.update("contextWindow", undefined, vscode.ConfigurationTarget.Workspace),
    },
  );
}

/** An answer is undefined if the user backs out, and has no value if they leave the box empty. */
type Answer<Value> = { value?: Value } | undefined;

async function ask<Value>(
  { isRequired, ...options }: { title: string; prompt: string; value?: string | number; isRequired?: boolean },
  parse: (text: string) => Value | undefined,
  problem: string,
): Promise<Answer<Value>> {
  const text = await vscode.window.showInputBox({
    ...options,
    value: options.value?.toString(),
    ignoreFocusOut: true,
    validateInput: (text) => ((text.trim() === "" && !isRequired) || parse(text) !== undefined ? undefined : problem),
  });
  return text === undefined ? undefined : { value: parse(text) };
}

function askTokens(title: string, value?: number): Promise<Answer<number>> {
  const prompt = l10n.t("In tokens. Leave it empty to have it found automatically.");
  return ask({ title, prompt, value }, parseTokens, l10n.t("Enter a whole number, such as 32768 or 128k."));
}

async function askPrices(known: Partial<Prices>): Promise<ModelOverride | undefined> {
  const code = await ask(
    {
      title: l10n.t("Currency"),
      prompt: l10n.t("The currency of your bill. Leave it empty to go back to the built-in prices."),
      value: known.currency ?? "USD",
    },
    (text) => currency.safeParse(text).data,
    l10n.t("Enter a currency code, such as USD or CNY."),
  );
  if (!code?.value) return code && { prices: undefined };

  const prices: Partial<Prices> = { currency: code.value };
  const buckets = [
    ["input", l10n.t("Price of input")],
    ["output", l10n.t("Price of output")],
    ["cacheRead", l10n.t("Price of input read from the cache")],
    ["cacheWrite", l10n.t("Price of input written to the cache")],
  ] as const;
  for (const [bucket, title] of buckets) {
    // No cost can be computed without these two prices. The cache's prices can be derived from them.
    const isRequired = bucket === "input" || bucket === "output";
    const prompt = isRequired
      ? l10n.t("In {0} per million tokens.", code.value)
      : l10n.t("In {0} per million tokens. Leave it empty if you do not know.", code.value);
    const value = known.currency === code.value ? known[bucket] : undefined;
    const price = await ask(
      { title, prompt, value, isRequired },
      parsePrice,
      l10n.t("Enter a number with a point, such as 0.28."),
    );
    if (!price) return undefined;
    prices[bucket] = price.value;
  }
  return { prices };
}

/** Asks how much the model may reason, and saves it where it takes effect. */
export async function askEffort(model: ModelSettings): Promise<void> {
  const details = {
    auto: l10n.t("The model's own default"),
    off: l10n.t("The least that the model allows: cheapest and fastest"),
    low: l10n.t("For routine edits"),
    medium: l10n.t("For most tasks"),
    high: l10n.t("For hard problems: dearest and slowest"),
  };
  const mark = (isCurrent: boolean): vscode.ThemeIcon => new vscode.ThemeIcon(isCurrent ? "check" : "blank");
  const hasBudget = typeof model.effort === "number";
  const levels = [undefined, ...EFFORT_LEVELS].map((effort) => ({
    effort,
    label: labelEffort(effort),
    description: details[effort ?? "auto"],
    iconPath: mark(effort === model.effort),
  }));
  const budget = { effort: undefined, label: l10n.t("A budget in tokens…"), iconPath: mark(hasBudget) };
  const item = await vscode.window.showQuickPick([...levels, budget], {
    title: l10n.t("How much should {0} reason?", model.model),
    placeHolder: l10n.t("Reasoning is billed as output. A change may cost the cache once."),
  });
  if (item !== budget) return item && saveEffort(model, item.effort);
  const answer = await askTokens(l10n.t("Reasoning budget"), hasBudget ? Number(model.effort) : undefined);
  if (answer) await saveEffort(model, answer.value);
}

function saveEffort(model: ModelSettings, effort: Effort | undefined): Promise<void> {
  const hasOwn = readSetting("modelOverrides")[formatOverrideKey(model)]?.effort !== undefined;
  return hasOwn ? saveOverride(model, { effort: effort ?? "auto" }) : writeSetting("effort", effort);
}
