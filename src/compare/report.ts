import * as l10n from "@vscode/l10n";
import { stops } from "../agent/stops.ts";
import { formatMoney } from "../usage/cost.ts";
import type { Figures } from "../usage/figures.ts";
import { type Comparison, labelOf, nameOf, type Side, SIDES, type Trial } from "./comparison.ts";

/** A comparison in words, the same for the panel, the terminal and Markdown. */
export interface Report {
  /** What was found, then what limits it. */
  findings: string[];
  /** A name, then A's value and B's. */
  rows: string[][];
}

/** What the user is told before anything is spent. */
export function costNotice(comparison: Comparison, language = "en"): string {
  const { repeat, caps } = comparison;
  const runs = 2 * repeat;
  const capsOf = (times: number): string =>
    [
      caps.runCost !== undefined &&
        l10n.t("{0} in the currency of your prices", Number((times * caps.runCost).toPrecision(9))),
      caps.runTokens !== undefined && l10n.t("{0} tokens", (times * caps.runTokens).toLocaleString(language)),
    ]
      .filter(Boolean)
      .join(" / ");
  return [
    l10n.t("This runs the task {0} times, and you pay for each run.", runs),
    sidesOf(comparison),
    capsOf(1)
      ? l10n.t("A run stops at its cap of {0}, so all together at {1}.", capsOf(1), capsOf(runs))
      : l10n.t("No cap is set."),
    l10n.t("Each run works in a scratch copy, and your files are not touched."),
  ].join(" ");
}

export function reportOf(comparison: Comparison, language = "en"): Report {
  const count = (value: number): string => Math.round(value).toLocaleString(language);
  const short = (value: number): string =>
    value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  const row = (name: string, cellOf: (trials: Trial[], side: Side) => string): string[] => [
    name,
    ...SIDES.map((side) => cellOf(trialsOf(comparison, side), side)),
  ];
  const counts = (name: string, valueOf: (figures: Figures) => number | undefined): string[] =>
    row(name, (trials) => spreadOf(trials, valueOf, count, short));
  const costOf = (trials: Trial[]): string => {
    const currency = currencyOf(trials);
    if (currency === undefined) return trials.some(({ figures }) => figures.calls > 0) ? l10n.t("unknown") : "–";
    return spreadOf(
      trials,
      ({ cost }) => cost[currency],
      (amount) => formatMoney({ amount, currency }, language),
    );
  };
  const rows = [
    row(l10n.t("Preset"), (_, side) => comparison.arms[side].preset),
    row(l10n.t("Model"), (_, side) => comparison.arms[side].model),
    row(l10n.t("Ended"), (trials) => tally(trials.map(({ status }) => statusName(status)))),
    ...(comparison.check === undefined ? [] : [row(l10n.t("Check"), (trials) => tally(trials.map(checkName)))]),
    counts(l10n.t("Tokens"), (figures) => figures.totalTokens),
    row(l10n.t("Cost"), costOf),
    counts(l10n.t("Requests"), (figures) => figures.calls),
    counts(l10n.t("Tool calls"), (figures) => figures.toolCalls),
    counts(l10n.t("Mean input, first 10 calls"), (figures) => figures.meanInputFirst10),
    counts(l10n.t("Mean input, last 5 calls"), (figures) => figures.meanInputLast5),
  ];
  const isOver = comparison.status === "done" || comparison.status === "stopped";
  return { findings: isOver ? findingsOf(comparison, language) : [], rows };
}

function findingsOf(comparison: Comparison, language: string): string[] {
  const [a = [], b = []] = SIDES.map((side) => trialsOf(comparison, side));
  const { trials } = comparison;
  const unfinished = trials.filter(({ status }) => status !== "done");
  const failed = trials.filter(({ check }) => check?.passed === false).map((trial) => nameOf(trial, comparison));
  if (a.length === 0) return [l10n.t("It was stopped before any run began.")];
  if (unfinished.length > 0) {
    return [
      l10n.t("Not every run finished, so these figures do not show a saving."),
      ...unfinished.map((trial) => `${nameOf(trial, comparison)}: ${whyOf(trial)}`),
    ];
  }
  const share = (valueOf: (figures: Figures) => number | undefined): string => {
    const [ofA = 0, ofB = 0] = [a, b].map((some) => meanOf(some.map(({ figures }) => valueOf(figures) ?? 0)));
    return (ofB / ofA).toLocaleString(language, { style: "percent" });
  };
  const currency = currencyOf(trials);
  const tokens = share((figures) => figures.totalTokens);
  const isPriced = currency !== undefined && a.some(({ figures }) => figures.cost[currency]);
  return [
    failed.length > 0 &&
      l10n.t("The check failed for {0}. A saving counts only if the task is solved.", failed.join(", ")),
    isPriced
      ? l10n.t(
          "B used {0} of A's tokens, at {1} of its cost.",
          tokens,
          share(({ cost }) => cost[currency]),
        )
      : l10n.t("B used {0} of A's tokens.", tokens),
    sidesOf(comparison),
    comparison.check === undefined && l10n.t("No check was run, so read both diffs."),
    a.length === 1
      ? l10n.t("This is one sample. Runs of the same task can differ by a third or more.")
      : l10n.t("These are means of {0} runs each, with the least and the most in brackets.", a.length),
    trials.some(({ figures }) => figures.estimatedCalls > 0) &&
      l10n.t("~ marks our own count, where the provider reported no usage."),
  ].filter((finding) => finding !== false);
}

function sidesOf(comparison: Comparison): string {
  return l10n.t("A is {0}, and B is {1}.", labelOf("A", comparison), labelOf("B", comparison));
}

/** A run's own words for these end in advice to resume it, which a comparison cannot. */
function whyOf({ status, message = "" }: Trial): string {
  if (status === "cap") return message.replace(stops.cap("").text, "");
  return status === "error" || status === "does-not-fit" ? message : statusName(status);
}

function trialsOf({ trials }: Comparison, side: Side): Trial[] {
  return trials.filter((trial) => trial.side === side);
}

/** Undefined unless every call has a price, in one currency. */
function currencyOf(trials: Trial[]): string | undefined {
  const currencies = new Set(trials.flatMap(({ figures }) => Object.keys(figures.cost)));
  return currencies.size === 1 && trials.every(({ figures }) => figures.unpricedCalls === 0)
    ? [...currencies][0]
    : undefined;
}

function spreadOf(
  trials: Trial[],
  valueOf: (figures: Figures) => number | undefined,
  format: (value: number) => string,
  formatBound = format,
): string {
  const values = trials.flatMap(({ figures }) => valueOf(figures) ?? []);
  if (values.length === 0) return "–";
  const mean = (trials.some(({ figures }) => figures.estimatedCalls > 0) ? "~" : "") + format(meanOf(values));
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return least === most ? mean : `${mean} (${formatBound(least)}–${formatBound(most)})`;
}

function meanOf(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function tally(names: string[]): string {
  if (names.length <= 1) return names[0] ?? "–";
  return [...new Set(names)].map((name) => `${names.filter((each) => each === name).length} × ${name}`).join(", ");
}

function checkName({ check }: Trial): string {
  if (!check) return l10n.t("not run");
  return check.passed ? l10n.t("passed") : l10n.t("failed");
}

function statusName(status: Trial["status"]): string {
  if (status === "running") return l10n.t("running");
  if (status === "checking") return l10n.t("checking");
  if (status === "done") return l10n.t("done");
  if (status === "cap") return l10n.t("at the cap");
  if (status === "stopped" || status === "interrupted") return l10n.t("stopped");
  return status === "error" ? l10n.t("failed") : l10n.t("at a limit");
}
