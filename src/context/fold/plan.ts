// Decides whether to fold before the next request, and what. It reads the view and changes nothing; apply.ts carries
// out the plan, and run.ts asks again until there is none.
//
// 1. Split what may be folded into passages (passages.ts), and let the rules say how stale each is (staleness.ts).
// 2. If the request is over the fold threshold, make room at any price (room.ts). File text that the model may be about
//    to edit or copy from (the "working set") is folded last.
// 3. Otherwise write a stub for each passage that is stale enough to fold just to save money ("dead", stubs.ts), and
//    find where in the history a fold would lower the bill most (payback.ts).
// 4. Weigh two deeper folds against that one: a summary of old turns, and a fold that gets below a "price step", the
//    request size above which the provider charges more for every token.
import type { EventId } from "../../conversation/measures.ts";
import { sumBy } from "../../sum.ts";
import { findPriceStep } from "../cache/rates.ts";
import { PAYBACK, SUMMARY } from "../tuning.ts";
import type { View } from "../view/view.ts";
import { listPassages } from "./passages.ts";
import { findBestFoldPoint, type FoldPoint, priceSummary } from "./payback.ts";
import { type FoldConditions, type FoldPlan, maySummarise, planStubs, planSummary } from "./depths.ts";
import { planRoom, takeStalest } from "./room.ts";
import { type JudgedPassage, judgePassages } from "./staleness.ts";
import { listFoldableUnits, measureEntries, measureFloor } from "./space.ts";
import { planShortenings, sumSavings } from "./stubs.ts";
import { readHeadId } from "../view/history.ts";

type FoldOption = { plan: FoldPlan | undefined; point: FoldPoint } | undefined;

export function planFold(view: View, conditions: FoldConditions): FoldPlan | undefined {
  const { policy, limit } = conditions;
  const isAutomatic = view.folding === "auto" && (policy.strategies.has("stubs") || policy.strategies.has("summary"));
  const window = view.setup?.model.contextWindow ?? Infinity;
  const threshold = isAutomatic ? Math.min(limit, view.calibration.counted(window * policy.foldThreshold)) : limit;
  if (view.measure().tokens > threshold) return planRoom(view, conditions, threshold);
  if (!isAutomatic) return undefined;

  const passages = judgePassages(view, policy);
  const dead = passages.filter(({ isDead }) => isDead);
  const options = [
    weighStubs(dead, view, conditions),
    weighPriceStep(passages, view, conditions),
    weighSummary(passages, view, conditions),
  ];
  return options.flatMap((option) => (option?.plan ? option : [])).sort((a, b) => b.point.gain - a.point.gain)[0]?.plan;
}

/** Plans the fold that the user asks for: all but the newest turn, or up to and including `upTo`. */
export function planManualFold(view: View, conditions: FoldConditions, upTo: EventId): FoldPlan | undefined {
  const { policy, limit, canSummarise } = conditions;
  const units = listFoldableUnits(view).filter((unit) => readHeadId(unit) <= upTo);
  return canSummarise && (policy.preset === "off" || policy.strategies.has("summary"))
    ? planSummary("manual", units, limit - measureFloor(view), view, conditions)
    : planStubs("manual", planShortenings(listPassages(units, view), view), view);
}

function nameReason(view: View, { now }: FoldConditions): "cold" | "pays" {
  return view.model?.cache && !view.isCacheWarm(now) ? "cold" : "pays";
}

function weighStubs(passages: JudgedPassage[], view: View, conditions: FoldConditions): FoldOption {
  if (!conditions.policy.strategies.has("stubs")) return undefined;
  const shortenings = planShortenings(passages, view);
  const point = findBestFoldPoint(view, shortenings, conditions.now);
  const chosen = shortenings.filter(({ from }) => point && from >= point.from);
  return point && { point, plan: planStubs(nameReason(view, conditions), chosen, view) };
}

/** Past a price step every token costs more, so text that is not yet dead may be worth folding too. */
function weighPriceStep(passages: JudgedPassage[], view: View, conditions: FoldConditions): FoldOption {
  const { tokens, estimate } = view.measure();
  const step = findPriceStep(view.model, estimate);
  if (!step) return undefined;
  const excess = tokens - view.calibration.counted(step.above * PAYBACK.belowStep);
  const spare = passages.filter(({ isWorking, entry }) => !isWorking && !entry.restored);
  return weighStubs(takeStalest(excess, spare), view, conditions);
}

/** Weighs a summary of old turns that are large even as stubs. Dead passages after them are left to the next plan. */
function weighSummary(passages: JudgedPassage[], view: View, conditions: FoldConditions): FoldOption {
  if (!maySummarise(view, conditions)) return undefined;
  const live = new Set(passages.filter(({ isDead }) => !isDead).map(({ entry }) => entry.unit));
  const old = listFoldableUnits(view).filter(
    (unit) => view.history.turns - unit.turn > SUMMARY.turnsOld && !live.has(unit),
  );
  const sizes = old.map((unit) => ({ from: readHeadId(unit), saving: measureEntries(unit.entries, view) }));
  const total = sumBy(sizes, ({ saving }) => saving);
  if (total < SUMMARY.leastReplacedTokens) return undefined;
  const summarised = new Set(old);
  const dead = passages.filter(({ isDead }) => isDead);
  const stubs = conditions.policy.strategies.has("stubs") ? planShortenings(dead, view) : [];
  const sizeWithStubs = total - sumSavings(stubs.filter(({ entry }) => summarised.has(entry.unit)));
  if (sizeWithStubs < SUMMARY.leastReplacedTokens) return undefined;
  const others = stubs.filter(({ entry }) => !summarised.has(entry.unit));
  const point = findBestFoldPoint(
    view,
    [...sizes, ...others],
    conditions.now,
    priceSummary(view, conditions.now, conditions.summaryModel),
  );
  if (!point || point.from > readHeadId(old[0])) return undefined;
  // A summary is accepted only if it is at most half the size that these turns would have with stubs alone.
  const maxSummaryTokens = sizeWithStubs / 2;
  return { point, plan: planSummary(nameReason(view, conditions), old, maxSummaryTokens, view, conditions) };
}
