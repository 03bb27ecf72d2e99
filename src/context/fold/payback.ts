import { type Content, joinText, type Source } from "../../conversation/content.ts";
import type { EventId, ModelInfo } from "../../conversation/measures.ts";
import { sum, sumBy } from "../../sum.ts";
import { findExchangeRate, findPriceStep, findRates, priceInputTokens } from "../cache/rates.ts";
import { OUTLOOK, PAYBACK, SUMMARY } from "../tuning.ts";
import { hasContent } from "../view/block.ts";
import { type HistoryUnit, readHeadId } from "../view/history.ts";
import type { View } from "../view/view.ts";
import { CHARS_PER_TOKEN, isContent } from "./passages.ts";
import { classifyContent } from "./subject.ts";

/** Where a fold starts and what it gains, priced in uncached input tokens. */
export interface FoldPoint {
  /** Messages before this one are left alone, so that the cache still serves them. */
  from: EventId;
  /** The saving over the requests still to come, less the price of rewriting the cache and a safety margin. */
  gain: number;
}

/** What a fold costs beyond rewriting the cache, and the tokens that it adds, as a summary does. */
interface FoldOverhead {
  cost: number;
  tokens: number;
}

/** The turns over which a model's habit of batching its calls is measured. */
const RECENT_TURNS = 6;
/** The price of the requests to come is averaged over the middle of each quarter of them. */
const QUARTER_MIDPOINTS = [0.125, 0.375, 0.625, 0.875];

/** How many requests are still to come after the next. */
interface RequestForecast {
  likely: number;
  /** A cautious estimate: at least this many follow in 95% of cases. */
  least: number;
}

/**
 * Where to start folding so that the bill falls most, given the tokens that a change from each message on would save.
 * A fold makes the provider write all that follows it to the cache again, so the oldest savings are not always worth
 * taking. Undefined where no fold is likely to pay, or each could lose more than `view.allowance` if the run ended
 * early. That allowance is what earlier folds have saved, plus a small share of the bill.
 */
export function findBestFoldPoint(
  view: View,
  savings: readonly { from: EventId; saving: number }[],
  now: number,
  extra: FoldOverhead = { cost: 0, tokens: 0 },
): FoldPoint | undefined {
  const { model, blocks, calibration } = view;
  const { tokens, reused } = view.measure();
  const isWarm = view.isCacheWarm(now);
  const { likely, least } = forecastRequests(view);
  const factorAt = (size: number): number => findPriceStep(model, calibration.estimate(size))?.factor ?? 1;
  const growth = tokens / Math.max(1, view.history.turns);
  /** Prices `size` cached tokens over the next `requests`, which grow and so may reach a higher price step. */
  const priceCarrying = (size: number, requests: number): number => {
    const factors = QUARTER_MIDPOINTS.map((share) => factorAt(size + growth * requests * share));
    return (size * findRates(model).read * requests * sum(factors)) / factors.length;
  };
  const unfolded = priceInputTokens(model, tokens, isWarm ? reused : 0) * factorAt(tokens);
  const { leastTokens } = PAYBACK;
  const leastSaving = Math.max(
    isWarm ? (view.history.turns < PAYBACK.earlyTurns ? leastTokens.early : leastTokens.warm) : leastTokens.cold,
    tokens * PAYBACK.leastShare,
  );
  const byMessage = new Map<EventId, number>();
  for (const { from, saving } of savings) byMessage.set(from, (byMessage.get(from) ?? 0) + saving);

  const prefix = tokens - view.layout.countTokens();
  const voided = priceVoidedReasoning(view);

  let best: FoldPoint | undefined;
  let after = tokens + extra.tokens;
  let fileText = 0;
  for (const [at, { id }] of [...blocks.entries()].reverse()) {
    after -= byMessage.get(id) ?? 0;
    if (isFileText(view, id)) fileText += byMessage.get(id) ?? 0;
    if (!byMessage.has(id) || tokens - after < leastSaving) continue;
    const changed = Math.min(at, voided.from);
    const served = model?.cache?.atBreakpoints ? view.breakpoints.countServed(changed) : changed;
    const cached = isWarm ? Math.min(reused, prefix + view.layout.countTokens(served)) : 0;
    const refetch = priceInputTokens(model, fileText, 0) * PAYBACK.refetchedShare;
    const price =
      priceInputTokens(model, after, cached) * factorAt(after) - unfolded + extra.cost + refetch + voided.cost;
    const savedOver = (requests: number): number => priceCarrying(tokens, requests) - priceCarrying(after, requests);
    const gain = savedOver(likely) - price * PAYBACK.margin;
    const isAffordable = price - savedOver(least) <= view.allowance;
    if (isAffordable && gain > (best?.gain ?? 0)) best = { from: id, gain };
  }
  return best;
}

/**
 * With a model that signs its reasoning, any fold invalidates all of that reasoning. The cache is then lost from block
 * `from`, the first that held reasoning, and `cost` is the price of redoing part of it.
 */
function priceVoidedReasoning(view: View): { from: number; cost: number } {
  const replies = view.signedReplies;
  const from = replies[0] ? view.blocks.findIndex(({ id }) => id === replies[0]?.id) : Infinity;
  const tokens = sumBy(
    replies.filter(({ id }) => id > (view.history.latestUser ?? -1)),
    ({ charge, parts }) => charge.reasoning ?? joinText(parts, "reasoning").length / CHARS_PER_TOKEN,
  );
  return { from, cost: tokens * PAYBACK.rethoughtShare * findRates(view.model).output };
}

function isFileText({ history }: View, id: EventId): boolean {
  const event = history.entries.get(id)?.event;
  return event !== undefined && hasContent(event) && classifyContent(event).kind === "file";
}

/** The conversation's own model reads the request from its cache. Any `other` reads it afresh, at its own prices. */
export function priceSummary(view: View, now: number, other?: ModelInfo): FoldOverhead {
  const { tokens, reused } = view.measure();
  const model = other ?? view.model;
  const cached = !other && view.isCacheWarm(now) ? reused : 0;
  const cost = priceInputTokens(model, tokens, cached) + SUMMARY.tokens * findRates(model).output;
  return { cost: cost * (other ? findExchangeRate(view.model, other) : 1), tokens: SUMMARY.tokens };
}

/** Estimates from what the last turn did. A model that batches its calls needs fewer requests for the same work. */
function forecastRequests({ history, layout }: View): RequestForecast {
  const turns = layout.units.filter(({ entries }) => entries[0]?.event.type === "reply");
  const recent = turns.slice(-RECENT_TURNS);
  const calls = sumBy(listResults(recent), ({ source }) => countCalls(source));
  const pace = Math.max(1, calls / Math.max(1, recent.length) / OUTLOOK.callsPerTurn);
  const hasNewMessage = (history.latestUser ?? -1) > readHeadId(turns.at(-1));
  const { likely, least } = OUTLOOK.after[hasNewMessage ? "ask" : classifyLastTurn(turns)];
  return { likely: likely / pace, least: hasNewMessage ? least : least / pace };
}

function classifyLastTurn(turns: HistoryUnit[]): "read" | "edit" | "command" {
  const listKinds = (some: HistoryUnit[]): string[] => listResults(some).map((result) => classifyContent(result).kind);
  const last = listKinds(turns.slice(-1));
  if (last.length === 0 || last.includes("output") || last.includes("diff")) return "command";
  if (last.includes("edit")) return "edit";
  // A long run without edits may be answering a question. It can end at any turn, so it is forecast as after a command.
  const isQuestion =
    turns.length > OUTLOOK.questionTurns && !listKinds(turns.slice(-OUTLOOK.questionTurns)).includes("edit");
  return isQuestion ? "command" : "read";
}

function listResults(turns: HistoryUnit[]): Content[] {
  return turns.flatMap(({ entries }) => entries.filter(isContent).map(({ event }) => event));
}

/** A call that reads or edits several places counts once for each. */
function countCalls(source: Source): number {
  return Math.max(
    1,
    source.kind === "excerpts" ? source.parts.length : source.kind === "edit" ? source.paths.length : 1,
  );
}
