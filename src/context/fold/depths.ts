import type { FoldReason } from "../../conversation/events.ts";
import type { ModelInfo } from "../../conversation/measures.ts";
import type { Policy } from "../policy.ts";
import { SUMMARY } from "../tuning.ts";
import type { HistoryUnit } from "../view/history.ts";
import type { View } from "../view/view.ts";
import type { ContentEntry } from "./passages.ts";
import { draftStubs, type Shortening, type StubDraft } from "./stubs.ts";
import { type SummaryRequest, buildSummaryRequest } from "./summary.ts";

/** Counts are not calibrated on a model that only writes summaries, so some of its window is left spare. */
const USABLE_SHARE = 0.9;

export interface FoldConditions {
  policy: Policy;
  now: number;
  /** The most that the request may take, in our counts. */
  limit: number;
  /** The provider refused the last request as too long. */
  overflowed: boolean;
  canSummarise: boolean;
  /** It is set only where another model than the conversation's writes the summaries. */
  summaryModel?: ModelInfo;
}

/**
 * `stub` shortens messages, `summarise` replaces `units` with a summary, and `slide` drops them without one. `most`
 * limits the tokens of the text that replaces the `units`.
 */
export type FoldPlan = { reason: FoldReason } & (
  | { action: "stub"; stubs: StubDraft[] }
  | { action: "summarise"; units: HistoryUnit[]; most: number; summaryRequest: SummaryRequest }
  | { action: "slide"; units: HistoryUnit[]; most: number }
  /** Cuts results that the model has yet to see, so that together they take at most `tokens`. */
  | { action: "squeeze"; entries: ContentEntry[]; tokens: number }
);

export function planStubs(reason: FoldReason, shortenings: Shortening[], view: View): FoldPlan | undefined {
  return shortenings.length > 0 ? { reason, action: "stub", stubs: draftStubs(shortenings, view) } : undefined;
}

/** A summary that failed is not asked for again at once. */
export function maySummarise(view: View, { policy, canSummarise }: FoldConditions): boolean {
  return canSummarise && policy.strategies.has("summary") && view.turnsSinceFailedSummary >= SUMMARY.pauseTurns;
}

export function planSummary(
  reason: FoldReason,
  wanted: HistoryUnit[],
  most: number,
  view: View,
  { limit, summaryModel }: FoldConditions,
): FoldPlan | undefined {
  const room = summaryModel ? (summaryModel.contextWindow - summaryModel.maxOutput) * USABLE_SHARE : limit;
  const summaryRequest = buildSummaryRequest(view, Math.min(limit, room));
  // A summary replaces only the turns that the model writing it could see.
  const units = wanted.filter((unit) => unit.entries.every(({ event }) => summaryRequest.seen.has(event.id)));
  return units.length > 0 ? { reason, action: "summarise", units, most, summaryRequest } : undefined;
}
