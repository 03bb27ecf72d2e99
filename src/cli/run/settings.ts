import * as l10n from "@vscode/l10n";
import { type ModelSettings, PROVIDERS, type Rights, type Settings } from "../../agent/settings.ts";
import { messageOf } from "../../agent/stops.ts";
import { type PolicyOverrides, PRESETS } from "../../context/index.ts";
import { STRATEGIES } from "../../conversation/measures.ts";
import { endpointOf, hasEndpoint } from "../../models/providers.ts";
import { UsageError } from "../exit-codes.ts";
import type { Flags } from "./flags.ts";
import { readMcpConfig } from "./mcp-config.ts";
import { badValue, folder, numberWithin, oneOf, positiveNumber, wholeNumber } from "./values.ts";

const MAX_STEPS = 100;
const COMMAND_TIMEOUT_SECONDS = 120;
const LEAST_BUDGET = 100;

/** Throws a `UsageError` that names the flag at fault. */
export function settingsFrom(flags: Flags, env: NodeJS.ProcessEnv): Settings {
  const model = checked(mainModel(flags, env));
  return {
    model,
    summaryModel: summaryModel(flags, model),
    preset: oneOf("preset", flags.preset ?? "balanced", PRESETS),
    policy: policyFrom(flags),
    rights: rightsFrom(flags),
    caps: {
      runCost: positiveNumber(flags, "max-run-cost"),
      runTokens: wholeNumber(flags, "max-run-tokens"),
      dayCost: positiveNumber(flags, "max-day-cost"),
      dayTokens: wholeNumber(flags, "max-day-tokens"),
    },
    maxSteps: wholeNumber(flags, "max-steps") ?? MAX_STEPS,
    shell: flags.shell,
    commandTimeoutSeconds: positiveNumber(flags, "command-timeout") ?? COMMAND_TIMEOUT_SECONDS,
    mcpServers: flags["mcp-config"] === undefined ? {} : readMcpConfig(flags["mcp-config"], env),
  };
}

function mainModel(flags: Flags, env: NodeJS.ProcessEnv): ModelSettings {
  const provider = oneOf("provider", flags.provider ?? (env.TOKENFOLD_PROVIDER || "openai-compatible"), PROVIDERS);
  // An endpoint and a model in the environment belong to the provider there.
  const usual = provider === (env.TOKENFOLD_PROVIDER || "openai-compatible").toLowerCase() ? env : {};
  const model = (flags.model ?? usual.TOKENFOLD_MODEL)?.trim() || (provider === "demo" ? "scripted" : undefined);
  if (!model)
    throw new UsageError(
      l10n.t("No model is set. Give --model M, with --provider P or --base-url URL. --help has examples."),
    );
  return {
    provider,
    model,
    baseUrl: flags["base-url"] ?? usual.TOKENFOLD_BASE_URL,
    contextWindow: wholeNumber(flags, "context-window"),
    maxOutput: wholeNumber(flags, "max-output"),
    prices: pricesFrom(flags),
    timeoutSeconds: positiveNumber(flags, "request-timeout"),
    tokensPerMinute: wholeNumber(flags, "tokens-per-minute"),
    parseTextCalls: flags["parse-text-calls"],
  };
}

function summaryModel(flags: Flags, main: ModelSettings): ModelSettings | undefined {
  const { "summary-model": model, "summary-provider": provider, "summary-base-url": baseUrl } = flags;
  if (!model) {
    if (provider || baseUrl) throw new UsageError(l10n.t("Name the model for summaries with --summary-model."));
    return undefined;
  }
  const common = { model, timeoutSeconds: main.timeoutSeconds };
  // A named provider never inherits the main endpoint, which may speak another API and hold another key.
  if (provider) return checked({ ...common, provider: oneOf("summary-provider", provider, PROVIDERS), baseUrl });
  if (baseUrl) return checked({ ...common, provider: main.provider, baseUrl });
  return { ...common, provider: main.provider, baseUrl: main.baseUrl, tokensPerMinute: main.tokensPerMinute };
}

function checked(model: ModelSettings): ModelSettings {
  try {
    if (hasEndpoint(model)) endpointOf(model);
    return model;
  } catch (error) {
    throw new UsageError(`${messageOf(error)} (--base-url)`);
  }
}

function pricesFrom(flags: Flags): ModelSettings["prices"] {
  const currency = flags.currency?.trim().toUpperCase();
  if (currency !== undefined && !/^[A-Z]{3}$/.test(currency)) {
    throw badValue("currency", currency, l10n.t("a code such as USD or CNY"));
  }
  const given = Object.entries({
    currency,
    input: numberWithin(flags, "price-input", 0),
    output: numberWithin(flags, "price-output", 0),
    cacheRead: numberWithin(flags, "price-cache-read", 0),
    cacheWrite: numberWithin(flags, "price-cache-write", 0),
  }).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

export function policyFrom(flags: Flags): PolicyOverrides {
  const strategies: PolicyOverrides["strategies"] = {};
  for (const flag of ["enable", "disable"] as const) {
    for (const given of flags[flag]?.flatMap((names) => names.split(",")) ?? []) {
      const strategy = oneOf(flag, given, STRATEGIES);
      if (strategies[strategy] && flag === "disable") {
        throw new UsageError(l10n.t("{0} is both enabled and disabled. Remove one of the two.", strategy));
      }
      strategies[strategy] = flag === "enable";
    }
  }
  return {
    strategies,
    resultTokens: wholeNumber(flags, "result-tokens", LEAST_BUDGET),
    fileTokens: wholeNumber(flags, "file-tokens", LEAST_BUDGET),
    rangeTokens: wholeNumber(flags, "range-tokens", LEAST_BUDGET),
    foldThreshold: numberWithin(flags, "fold-threshold", 0.1, 1),
  };
}

function rightsFrom(flags: Flags): Rights {
  const approvals = oneOf("approvals", flags.approvals ?? (flags.yes ? "all" : "ask"), ["ask", "edits", "all"]);
  if (flags.yes && approvals !== "all") throw new UsageError(l10n.t("Give --yes or --approvals, not both."));
  return {
    approvals,
    allowCommands: flags.allow ?? [],
    denyCommands: flags.deny ?? [],
    allowMcpTools: flags["allow-mcp"] ?? [],
    allowedDirectories: (flags["allow-dir"] ?? []).map((dir) => folder("allow-dir", dir)),
  };
}
