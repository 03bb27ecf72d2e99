import * as l10n from "@vscode/l10n";
import {
  type Figures,
  type Part,
  type TimelinePoint,
  type BillingKind,
  nameTool,
  sumInputTokens,
  sumUsedTokens,
} from "../../src/protocol.ts";
import { formatCurrency, formatTokens } from "../format.ts";
import type { ChartColour, Plot, Series } from "./chart/plot.ts";
import { nameAgent, nameFold, nameBillingKind, nameRole, nameStage } from "./wording.ts";

export const VIEWS = ["parts", "cumulative", "cache", "cost", "rate"] as const;
export type TimelineView = (typeof VIEWS)[number];

type SeriesSpec = [
  label: string,
  colour: ChartColour,
  shape: Series["shape"],
  getValue: (point: TimelinePoint) => number | undefined,
];

export function nameView(view: TimelineView): string {
  return {
    parts: l10n.t("Tokens per request"),
    cumulative: l10n.t("Running total"),
    cache: l10n.t("Cached against fresh"),
    cost: l10n.t("Cost per request"),
    rate: l10n.t("Tokens per minute"),
  }[view];
}

export function buildTimelinePlot(view: TimelineView, points: TimelinePoint[], tokensPerMinute?: number): Plot {
  // An axis shows one currency, which is that of the latest priced request.
  const currency = points.findLast((point) => point.cost)?.cost?.currency ?? "";
  const specs = {
    parts: listPartSeries,
    cumulative: listCumulativeSeries,
    cache: listCacheSeries,
    cost: () => listCostSeries(currency),
    rate: () => listRateSeries(tokensPerMinute),
  }[view]();
  const series = specs.map(([label, colour, shape, getValue]) => ({
    label,
    colour,
    shape,
    values: points.map(getValue),
  }));
  return {
    title: nameView(view),
    numbers: points.map((point) => point.number),
    series: series.filter(({ values }) => values.some((value) => value)),
    format: view === "cost" ? (amount) => formatCurrency(amount, currency) : formatTokens,
    folds: points.map((point) => point.fold !== undefined),
    stages: points.map((point) => point.stage),
  };
}

/** Several runs of one task. Side A is dashed, as the baseline is on the timeline. */
export function buildRunsPlot(runs: { name: string; side: string; inputs: number[] }[]): Plot {
  const length = Math.max(0, ...runs.map(({ inputs }) => inputs.length));
  return {
    title: l10n.t("Input tokens per request"),
    numbers: Array.from({ length }, (_, index) => index + 1),
    series: runs.map(({ name, side, inputs }) => ({
      label: l10n.t("Run {0}", name),
      values: inputs,
      ...(side === "A" ? { colour: "text", shape: "dashed" } : { colour: "blue", shape: "line" }),
    })),
    format: formatTokens,
  };
}

export function describePoint(point: TimelinePoint | undefined, figures: Figures): string {
  if (!point) return "";
  const { number, source, agent, stage, tools, fold, estimated } = point;
  const who = agent === undefined ? source !== "reply" && nameRole(source) : nameAgent(agent, figures);
  const facts = [who, stage && nameStage(stage), [...new Set(tools)].map(nameTool).join(", "), fold && nameFold(fold)];
  const caveats = [
    point.isExtra && l10n.t("an extra turn, after fetching again"),
    estimated && l10n.t("estimated"),
    point.droppedReasoning && l10n.t("earlier reasoning dropped"),
  ];
  return [`#${number}`, ...caveats, ...facts].filter(Boolean).join(" · ");
}

function listPartSeries(): SeriesSpec[] {
  const part = (name: Part) => (point: TimelinePoint) => point.parts?.[name];
  const isOverhead = ({ parts, source }: TimelinePoint): boolean => !parts && source !== "subagent";
  return [
    [l10n.t("System"), "grey", "bar", part("system")],
    [l10n.t("Tools"), "grey", "hatched", part("tools")],
    [l10n.t("Pinned"), "red", "bar", part("pinned")],
    [l10n.t("Summary"), "yellow", "hatched", part("summary")],
    [l10n.t("User"), "green", "bar", part("user")],
    [l10n.t("Assistant"), "purple", "hatched", part("assistant")],
    [l10n.t("Results"), "blue", "bar", part("results")],
    [
      l10n.t("Sub-agents"),
      "cyan",
      "hatched",
      ({ source, usage }) => (source === "subagent" ? sumInputTokens(usage) : undefined),
    ],
    [l10n.t("Other calls"), "red", "hatched", (point) => (isOverhead(point) ? sumInputTokens(point.usage) : undefined)],
    [l10n.t("Output"), "yellow", "bar", ({ usage }) => usage.output],
    [
      l10n.t("Uncompressed"),
      "text",
      "dashed",
      ({ parts, baseline, isExtra }) => (parts && !isExtra ? baseline : undefined),
    ],
  ];
}

function listCumulativeSeries(): SeriesSpec[] {
  const running = (getValue: (point: TimelinePoint) => number): SeriesSpec[3] => {
    let total = 0;
    return (point) => (total += getValue(point));
  };
  return [
    [l10n.t("Used"), "blue", "line", running(({ usage }) => sumUsedTokens(usage))],
    [l10n.t("Uncompressed"), "text", "dashed", running(({ baseline }) => baseline)],
  ];
}

function listCacheSeries(): SeriesSpec[] {
  const isKnown = ({ estimated, usage }: TimelinePoint): boolean =>
    !estimated || usage.cacheRead + usage.cacheWrite > 0;
  const known = (bucket: keyof TimelinePoint["usage"]) => (point: TimelinePoint) =>
    isKnown(point) ? point.usage[bucket] : undefined;
  return [
    [l10n.t("From cache"), "green", "hatched", known("cacheRead")],
    [l10n.t("Fresh"), "blue", "bar", known("input")],
    [l10n.t("Fresh, then cached"), "purple", "bar", known("cacheWrite")],
    [l10n.t("Not reported"), "grey", "hatched", (point) => (isKnown(point) ? undefined : sumInputTokens(point.usage))],
  ];
}

function listCostSeries(currency: string): SeriesSpec[] {
  const readCost = ({ cost }: TimelinePoint): number | undefined =>
    cost?.currency === currency ? cost.amount : undefined;
  const buildBaseline = (point: TimelinePoint): number | undefined =>
    (point.parts && !point.isExtra && readCost(point) && point.baselineCost) || undefined;
  const isSplit = ({ source, split }: TimelinePoint): boolean =>
    source !== "subagent" && split.first.money !== undefined;
  const share = (name: BillingKind, colour: ChartColour, shape: Series["shape"]): SeriesSpec => [
    nameBillingKind(name),
    colour,
    shape,
    (point) => (isSplit(point) && readCost(point) ? point.split[name].money : undefined),
  ];
  return [
    share("cacheReads", "green", "hatched"),
    share("first", "blue", "bar"),
    share("rewrites", "red", "hatched"),
    share("reasoning", "purple", "bar"),
    share("output", "yellow", "hatched"),
    [
      l10n.t("Cost"),
      "grey",
      "bar",
      (point) => (point.source === "subagent" || isSplit(point) ? undefined : readCost(point)),
    ],
    [l10n.t("Sub-agents"), "cyan", "hatched", (point) => (point.source === "subagent" ? readCost(point) : undefined)],
    [l10n.t("Uncompressed"), "text", "dashed", buildBaseline],
  ];
}

function listRateSeries(limit: number | undefined): SeriesSpec[] {
  return [
    [l10n.t("Last minute"), "blue", "line", (point) => point.tokensPerMinute],
    [l10n.t("Your limit"), "red", "dashed", () => limit],
  ];
}
