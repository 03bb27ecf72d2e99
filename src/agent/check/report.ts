// The texts of Check Model, which tests whether a model's endpoint supports streaming, tool calls, caching and so on.
import * as l10n from "@vscode/l10n";
import type { Fix } from "../../conversation/fix.ts";
import { type ModelInfo, sumInputTokens } from "../../conversation/measures.ts";
import { formatAmounts, formatMoney, priceUsage, sumCharges } from "../../usage/cost.ts";
import type { ModelSettings } from "../settings.ts";
import { type CheckFinding, type CheckTopic, estimateCheckInput, type ModelCheckResult, REQUESTS } from "./check.ts";

/** What a check will send, and the most that it should cost. */
export function describeCheckCost(info: ModelInfo): string {
  const [input, output] = [estimateCheckInput(info), REQUESTS * info.maxOutput];
  const size = l10n.t(
    "The check sends {0} requests to {1}, with none of your code: about {2} tokens of input and at most {3} of output.",
    REQUESTS,
    info.host,
    input,
    output,
  );
  const { prices } = info;
  if (!prices) return `${size} ${l10n.t("The prices of this model are unknown.")}`;
  const amount = priceUsage({ input: 0, cacheRead: 0, cacheWrite: input, output }, prices);
  return `${size} ${l10n.t("That costs up to about {0}.", formatMoney({ amount, currency: prices.currency }))}`;
}

/** Markdown to paste into a bug report. Of headers and body fields it holds the names only. */
export function formatCheckReport(
  { findings, notices, charges }: ModelCheckResult,
  { info, settings, version }: { info: ModelInfo; settings: ModelSettings; version: string },
  describeFix: (fix: Fix) => string | undefined,
): string {
  const { effort, temperature, cacheLifetime, flex, parseTextCalls, headers, extraBody } = settings;
  const shownSettings = Object.entries({
    contextWindow: info.contextWindow,
    effort,
    temperature,
    cacheLifetime,
    flex,
    parseTextCalls,
    headers: Object.keys(headers ?? {}).join(" "),
    extraBody: Object.keys(extraBody ?? {}).join(" "),
  }).filter(([, value]) => value || value === 0);
  const lines = findings.map(({ subject, status, detail, fix }) => {
    const advice = fix && describeFix(fix);
    return [`- ${labelStatus(status)} **${labelTopic(subject)}**`, detail, advice && `→ ${advice}`]
      .filter(Boolean)
      .join(" ");
  });
  return [
    `# Tokenfold ${version}: ${info.provider}, ${info.id}, ${info.host}`,
    shownSettings.map(([name, value]) => `${name}: ${String(value)}`).join("; "),
    lines.join("\n"),
    ...new Set(notices),
    describeCharges(charges),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function describeCharges(charges: ModelCheckResult["charges"]): string | undefined {
  if (charges.length === 0) return undefined;
  const { usage, cost } = sumCharges(charges);
  const used = l10n.t("Used: {0} tokens of input and {1} of output.", sumInputTokens(usage), usage.output);
  const amounts = formatAmounts(cost);
  return amounts ? `${used} (${amounts})` : used;
}

function labelStatus(status: CheckFinding["status"]): string {
  return { works: l10n.t("Works:"), limited: l10n.t("Limited:"), fails: l10n.t("Fails:") }[status];
}

function labelTopic(subject: CheckTopic): string {
  return {
    answer: l10n.t("An answer"),
    streaming: l10n.t("Streaming"),
    usage: l10n.t("Usage figures"),
    prices: l10n.t("Prices"),
    call: l10n.t("A tool call"),
    parallel: l10n.t("Parallel calls"),
    result: l10n.t("A call's result"),
    cache: l10n.t("A cache hit"),
    fold: l10n.t("Reasoning after a fold"),
  }[subject];
}
