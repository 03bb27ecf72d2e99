import * as l10n from "@vscode/l10n";
import { stops } from "../agent/stops.ts";
import { formatMoney } from "../usage/cost.ts";
import type { Figures } from "../usage/figures.ts";
import { type Comparison, labelSide, nameTrial, type Side, SIDES, type Trial } from "./comparison.ts";

const LISTED_NAMES = 5;

/** A comparison in words, the same for the panel, the terminal and Markdown. */
export interface ComparisonReport {
  /** The results, followed by their caveats. */
  findings: string[];
  /** A name, then A's value and B's. */
  rows: string[][];
}

/** What the user is told before anything is spent. */
export function describeCost(comparison: Comparison, language = "en"): string {
  const { repeat, caps } = comparison;
  const runs = 2 * repeat;
  const formatCaps = (times: number): string =>
    [
      caps.runCost !== undefined &&
        l10n.t("{0} in the currency of your prices", Number((times * caps.runCost).toPrecision(9))),
      caps.runTokens !== undefined && l10n.t("{0} tokens", (times * caps.runTokens).toLocaleString(language)),
    ]
      .filter(Boolean)
      .join(" / ");
  return [
    l10n.t("This runs the task {0} times, and you pay for each run.", runs),
    describeSides(comparison),
    formatCaps(1)
      ? l10n.t("A run stops at its cap of {0}, so all together at {1}.", formatCaps(1), formatCaps(runs))
      : l10n.t("No cap is set."),
    l10n.t("Each run works in a scratch copy, and your files are not touched."),
    ...describeWaysBack(comparison),
    ...(comparison.openLinks?.length
      ? [
          l10n.t(
            "What these links lead to is not copied, so a command can change it: {0}.",
            listFirst(comparison.openLinks),
          ),
        ]
      : []),
  ].join(" ");
}

/** What Apply leaves out of a run's changes. Empty where that is nothing. */
export function describeUnapplied(trial: Trial, comparison: Comparison): string[] {
  if (!trial.unapplied?.length) return [];
  const [run, names] = [nameTrial(trial, comparison), listFirst(trial.unapplied)];
  return [l10n.t("Run {0} also changed links, or files behind links, which Apply leaves out: {1}.", run, names)];
}

function describeWaysBack({ waysBack = [] }: Comparison): string[] {
  if (waysBack.length === 0) return [];
  return [
    l10n.t(
      "The check may test your own files instead of the copy, through {0}, so it gives no verdict.",
      listFirst(waysBack),
    ),
  ];
}

function describeTouched({ touched = [] }: Comparison): string[] {
  if (touched.length === 0) return [];
  return [
    l10n.t(
      "These files of your workspace changed meanwhile. If you did not change them, a run did: {0}.",
      listFirst(touched),
    ),
  ];
}

function listFirst(names: string[]): string {
  const shown = names.slice(0, LISTED_NAMES).join(", ");
  return names.length > LISTED_NAMES ? l10n.t("{0} and {1} more", shown, names.length - LISTED_NAMES) : shown;
}

export function reportComparison(comparison: Comparison, language = "en"): ComparisonReport {
  const count = (value: number): string => Math.round(value).toLocaleString(language);
  const short = (value: number): string =>
    value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  const row = (name: string, formatCell: (trials: Trial[], side: Side) => string): string[] => [
    name,
    ...SIDES.map((side) => formatCell(listTrials(comparison, side), side)),
  ];
  const counts = (name: string, pick: (figures: Figures) => number | undefined): string[] =>
    row(name, (trials) => formatSpread(trials, pick, count, short));
  const formatCost = (trials: Trial[]): string => {
    const currency = findCurrency(trials);
    if (currency === undefined) return trials.some(({ figures }) => figures.calls > 0) ? l10n.t("unknown") : "–";
    return formatSpread(
      trials,
      ({ cost }) => cost[currency],
      (amount) => formatMoney({ amount, currency }, language),
    );
  };
  const rows = [
    row(l10n.t("Preset"), (_, side) => comparison.arms[side].preset),
    row(l10n.t("Model"), (_, side) => comparison.arms[side].model),
    row(l10n.t("Ended"), (trials) => tally(trials.map(({ status }) => nameStatus(status)))),
    ...(comparison.check === undefined
      ? []
      : [row(l10n.t("Check"), (trials) => tally(trials.map((trial) => nameCheck(trial, comparison))))]),
    counts(l10n.t("Tokens"), (figures) => figures.totalTokens),
    row(l10n.t("Cost"), formatCost),
    counts(l10n.t("Requests"), (figures) => figures.calls),
    counts(l10n.t("Tool calls"), (figures) => figures.toolCalls),
    counts(l10n.t("Mean input, first 10 calls"), (figures) => figures.meanInputFirst10),
    counts(l10n.t("Mean input, last 5 calls"), (figures) => figures.meanInputLast5),
  ];
  const isOver = comparison.status === "done" || comparison.status === "stopped";
  if (!isOver) return { findings: [], rows };
  const unapplied = comparison.trials.flatMap((trial) => describeUnapplied(trial, comparison));
  return { findings: [...describeTouched(comparison), ...listFindings(comparison, language), ...unapplied], rows };
}

function listFindings(comparison: Comparison, language: string): string[] {
  const [a = [], b = []] = SIDES.map((side) => listTrials(comparison, side));
  const { trials } = comparison;
  const unfinished = trials.filter(({ status }) => status !== "done");
  const failed = trials.filter(({ check }) => check?.passed === false).map((trial) => nameTrial(trial, comparison));
  if (a.length === 0) return [l10n.t("It was stopped before any run began.")];
  if (unfinished.length > 0) {
    return [
      l10n.t("Not every run finished, so these figures do not show a saving."),
      ...unfinished.map((trial) => `${nameTrial(trial, comparison)}: ${describeEnd(trial)}`),
    ];
  }
  if (comparison.check !== undefined && trials.some(({ check }) => !check)) {
    return [l10n.t("Stopped, not checked. A saving counts only if the task is solved.")];
  }
  if (comparison.waysBack?.length) return describeWaysBack(comparison);
  const share = (pick: (figures: Figures) => number | undefined): string => {
    const [ofA = 0, ofB = 0] = [a, b].map((some) => average(some.map(({ figures }) => pick(figures) ?? 0)));
    return (ofB / ofA).toLocaleString(language, { style: "percent" });
  };
  const currency = findCurrency(trials);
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
    describeSides(comparison),
    comparison.check === undefined && l10n.t("No check was run, so read both diffs."),
    a.length === 1
      ? l10n.t("This is one sample. Runs of the same task can differ by a third or more.")
      : l10n.t("These are means of {0} runs each, with the least and the most in brackets.", a.length),
    trials.some(({ figures }) => figures.estimatedCalls > 0) &&
      l10n.t("~ marks our own count, where the provider reported no usage."),
  ].filter((finding) => finding !== false);
}

function describeSides(comparison: Comparison): string {
  return l10n.t("A is {0}, and B is {1}.", labelSide("A", comparison), labelSide("B", comparison));
}

/** Says why a run ended, without the usual advice to resume, since a comparison cannot be resumed. */
function describeEnd({ status, message = "" }: Trial): string {
  if (status === "cap") return message.replace(stops.cap("").text, "");
  return status === "error" || status === "does-not-fit" ? message : nameStatus(status);
}

function listTrials({ trials }: Comparison, side: Side): Trial[] {
  return trials.filter((trial) => trial.side === side);
}

/** Undefined unless every call has a price, in one currency. */
function findCurrency(trials: Trial[]): string | undefined {
  const currencies = new Set(trials.flatMap(({ figures }) => Object.keys(figures.cost)));
  return currencies.size === 1 && trials.every(({ figures }) => figures.unpricedCalls === 0)
    ? [...currencies][0]
    : undefined;
}

function formatSpread(
  trials: Trial[],
  pick: (figures: Figures) => number | undefined,
  format: (value: number) => string,
  formatBound = format,
): string {
  const values = trials.flatMap(({ figures }) => pick(figures) ?? []);
  if (values.length === 0) return "–";
  const mean = (trials.some(({ figures }) => figures.estimatedCalls > 0) ? "~" : "") + format(average(values));
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return least === most ? mean : `${mean} (${formatBound(least)}–${formatBound(most)})`;
}

function average(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function tally(names: string[]): string {
  if (names.length <= 1) return names[0] ?? "–";
  return [...new Set(names)].map((name) => `${names.filter((each) => each === name).length} × ${name}`).join(", ");
}

function nameCheck({ check }: Trial, { waysBack }: Comparison): string {
  if (!check) return l10n.t("not run");
  if (waysBack?.length) return l10n.t("no verdict");
  return check.passed ? l10n.t("passed") : l10n.t("failed");
}

function nameStatus(status: Trial["status"]): string {
  if (status === "running") return l10n.t("running");
  if (status === "checking") return l10n.t("checking");
  if (status === "done") return l10n.t("done");
  if (status === "cap") return l10n.t("at the cap");
  if (status === "stopped" || status === "interrupted") return l10n.t("stopped");
  return status === "error" ? l10n.t("failed") : l10n.t("at a limit");
}
