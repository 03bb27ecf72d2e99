// Plans a fold when the context window is filling up. It takes the first of these steps that helps:
//
// 1. If the text that cannot be folded is too large by itself, cut the newest turn.
// 2. Shorten what is outside the working set, the stalest first, to well below the threshold.
// 3. Summarise the turns outside the working set, if they are large even as stubs or stubs would lose findings.
// 4. Only where the request still does not fit: fold definitions of the working set, and no more than it takes.
// 5. Summarise the oldest turns, whatever they hold.
// 6. Drop the oldest turns, and the user's own words last of all.
import { joinBilledText } from "../../conversation/content.ts";
import type { FoldReason } from "../../conversation/events.ts";
import { sumBy } from "../../sum.ts";
import { writeCutMarker } from "../marker.ts";
import { ROOM, SUMMARY } from "../tuning.ts";
import { type HistoryEntry, type HistoryUnit, listUnitEntries } from "../view/history.ts";
import type { View } from "../view/view.ts";
import { shortenArguments } from "./calls.ts";
import { type FoldConditions, type FoldPlan, maySummarise, planStubs, planSummary } from "./depths.ts";
import { isContent, listPassages } from "./passages.ts";
import { type JudgedPassage, judgePassages } from "./staleness.ts";
import {
  isProtected,
  LEAST_ROOM,
  listExpendableUnits,
  measureEntries,
  measureFloor,
  measureLimit,
  takeOldest,
} from "./space.ts";
import { planShortenings, sumSavings } from "./stubs.ts";
import { sliceWhole } from "../../text.ts";

/** If the newest reply does not fit, the model's own text in it is cut to this length. */
const REPLY_TEXT_CHARS = 600;
/** Squeezed results get this share of the free space, and folding a passage is expected to save this share of it. */
const NET_SHARE = 0.8;

export function planRoom(view: View, conditions: FoldConditions, threshold: number): FoldPlan | undefined {
  const { policy, limit } = conditions;
  const reason = conditions.overflowed ? "overflow" : "window";
  const { tokens } = view.measure();
  const floor = measureFloor(view);
  const squeeze = floor > limit ? planSqueeze(reason, limit, view) : undefined;
  if (squeeze || floor > measureLimit(view)) return squeeze;

  const fits = tokens <= limit;
  const excess = measureExcess(view, threshold);
  const units = listExpendableUnits(view);
  const mayStub = policy.strategies.has("stubs");
  const passages = mayStub ? judgePassages(view, policy) : [];
  const spare = passages.filter(({ isWorking }) => !isWorking);
  const stalest = takeStalest(excess, spare);
  const stubs = planShortenings(stalest, view);
  const saving = sumSavings(stubs);
  const summarise = (some: HistoryUnit[], excessTokens: number): FoldPlan | undefined => {
    const oldest = takeOldest(excessTokens + SUMMARY.tokens, some, (unit) => measureEntries(unit.entries, view));
    const isWorthIt = !fits || measureEntries(listUnitEntries(oldest), view) >= SUMMARY.tokens * 2;
    const most = (limit - floor) / 2;
    if (!isWorthIt || most < SUMMARY.tokens || !maySummarise(view, conditions)) return undefined;
    return planSummary(reason, oldest, most, view, conditions);
  };

  const working = new Set(passages.filter(({ isWorking }) => isWorking).map(({ entry }) => entry.unit));
  const finished = units.filter((unit) => !working.has(unit));
  const beyondStubs = measureEntries(listUnitEntries(finished), view) - saving;
  const isBulky = saving < excess && beyondStubs >= Math.max(SUMMARY.tokens * 2, threshold * ROOM.bulkyShare);
  const summary = isBulky || wouldLoseFindings(stalest, passages, view) ? summarise(finished, excess) : undefined;
  if (summary) return summary;
  // A request that fits is not worth a rewrite of the cache for a few tokens.
  if (tokens - saving <= limit && (!fits || saving >= tokens * ROOM.leastShare)) return planStubs(reason, stubs, view);
  if (fits) return undefined;

  const needed = tokens - limit + (limit - floor) * ROOM.headroom;
  const least = takeStalest(needed, passages);
  const all = planShortenings(least, view);
  return (
    (wouldLoseFindings(least, passages, view) ? summarise(units, excess) : undefined) ??
    (tokens - sumSavings(all) <= limit ? planStubs(reason, all, view) : undefined) ??
    summarise(units, excess) ??
    planStubs(reason, planShortenings(passages, view), view) ??
    planSlide(reason, excess, limit, view) ??
    // The line that stands for the dropped turns takes room too.
    (tokens > measureLimit(view) ? planSqueeze(reason, limit - tokens + floor, view) : undefined)
  );
}

/** The turns that a sliding window of `limit` drops. */
export function listSlidingTurns(view: View, limit: number): HistoryUnit[] {
  return takeOldest(measureExcess(view, limit), listExpendableUnits(view), (unit) =>
    measureEntries(listUnpinned([unit]), view),
  );
}

/** A fold for room aims halfway between the threshold and what cannot be folded, so that the next is some way off. */
function measureExcess(view: View, threshold: number): number {
  const floor = measureFloor(view);
  return view.measure().tokens - floor - Math.max(0, threshold - floor) / 2;
}

/** Takes all dead passages, and then the least needed of the others until about `tokens` are saved. */
export function takeStalest(tokens: number, passages: JudgedPassage[]): JudgedPassage[] {
  const rank = (passage: JudgedPassage): number =>
    passage.isWorking ? (passage.isChecklist || passage.isTouched ? 2 : 1) : 0;
  const ordered = passages
    .filter(({ isDead }) => !isDead)
    .map((passage) => ({ passage, rank: rank(passage) }))
    .sort((a, b) => a.rank - b.rank || b.passage.staleness - a.passage.staleness)
    .map(({ passage }) => passage);
  const dead = passages.filter(({ isDead }) => isDead);
  const size = (passage: JudgedPassage): number => (isStub(passage) ? 0 : passage.tokens * NET_SHARE);
  return [...dead, ...takeOldest(tokens - sumBy(dead, (passage) => size(passage)), ordered, size)];
}

function isStub({ entry, section, tokens }: JudgedPassage): boolean {
  return entry.stub !== undefined && !section && tokens < ROOM.stubTokens;
}

/** Files that were read many turns ago, with no edit made, were read for information. Only a summary keeps that. */
function wouldLoseFindings(stalest: JudgedPassage[], all: JudgedPassage[], { history }: View): boolean {
  const isFinding = (passage: JudgedPassage): boolean =>
    passage.kind === "file" && !isStub(passage) && history.turns - passage.entry.unit.turn > ROOM.surveyTurns;
  return stalest.some(isFinding) && !all.some(({ kind }) => kind === "written");
}

function planSlide(reason: FoldReason, excess: number, limit: number, view: View): FoldPlan | undefined {
  const size = (unit: HistoryUnit): number => measureEntries(listUnpinned([unit]), view);
  const most = Math.max(0, limit - measureFloor(view)) / 2;
  const turns = takeOldest(excess, listExpendableUnits(view), size);
  if (turns.length > 0) return { reason, action: "slide", units: turns, most };
  const rest = view.layout.units.filter((unit) => !isProtected(unit, view) && !unit.removedBy && size(unit) > 0);
  const units = takeOldest(view.measure().tokens - limit + most * 1.5, rest, size);
  return units.length > 0 ? { reason, action: "slide", units, most } : undefined;
}

/** Shrinks the newest turn: first its edits, then the model's text, and last the results not yet sent. */
function planSqueeze(reason: FoldReason, limit: number, view: View): FoldPlan | undefined {
  const newest = view.layout.units.filter((unit) => isProtected(unit, view));
  const edits = listPassages(newest, view).filter(({ kind }) => kind === "replaced" || kind === "written");
  const stubs = planStubs(reason, planShortenings(edits, view), view);
  if (stubs) return stubs;
  const entries = listUnpinned(newest);
  const results = entries.filter(isContent);
  const free = limit - measureFloor(view) + measureEntries(results, view);
  const reply = entries.find(({ event }) => event.type === "reply");
  const message = reply && view.layout.byId.get(reply.event.id)?.message;
  if (reply && message?.role === "assistant" && free < measureEntries([reply], view)) {
    const target = reply.event.id;
    const parts = message.parts.map((part) => {
      if (part.type === "call") return { ...part, arguments: shortenArguments("all", part) };
      if (part.type === "reasoning" || part.text.length <= 2 * REPLY_TEXT_CHARS) return part;
      return { ...part, text: `${sliceWhole(part.text, 0, REPLY_TEXT_CHARS)}\n${writeCutMarker("folded", target)}` };
    });
    if (joinBilledText(parts).length < joinBilledText(message.parts).length / 2)
      return { reason, action: "stub", stubs: [{ target, parts }] };
  }
  const canShrink = free > 0 && results.some((entry) => measureEntries([entry], view) > 2 * LEAST_ROOM);
  return canShrink ? { reason, action: "squeeze", entries: results, tokens: free * NET_SHARE } : undefined;
}

function listUnpinned(units: HistoryUnit[]): HistoryEntry[] {
  return listUnitEntries(units).filter(({ pinned }) => !pinned);
}
