// Decides whether to fold before the next request, and what. It reads the view and changes nothing; apply.ts carries
// out the plan, and run.ts asks again until there is none.
//
// 1. Split what may be folded into passages (passages.ts), and let the rules say how stale each is (staleness.ts).
// 2. If the request is over the fold threshold, make room at any price, the working set last (room.ts).
// 3. Otherwise write the short form of each dead passage (stubs.ts), and find where in the history a fold would lower
//    the bill most (payback.ts).
// 4. Weigh two deeper folds against that one: one that gets below a price step, and a summary of old turns.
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

type FoldOption = { plan: FoldPlan | undefined; cut: FoldPoint } | undefined;

export function planFold(view: View, given: FoldConditions): FoldPlan | undefined {
  const { policy, limit } = given;
  const isAutomatic = view.folding === "auto" && (policy.strategies.has("stubs") || policy.strategies.has("summary"));
  const window = view.setup?.model.contextWindow ?? Infinity;
  const threshold = isAutomatic ? Math.min(limit, view.calibration.counted(window * policy.foldThreshold)) : limit;
  if (view.measure().tokens > threshold) return planRoom(view, given, threshold);
  if (!isAutomatic) return undefined;

  const passages = judgePassages(view, policy);
  const dead = passages.filter(({ isDead }) => isDead);
  const options = [
    weighStubs(dead, view, given),
    weighPriceStep(passages, view, given),
    weighSummary(passages, view, given),
  ];
  return options.flatMap((option) => (option?.plan ? option : [])).sort((a, b) => b.cut.gain - a.cut.gain)[0]?.plan;
}

/** Plans the fold that the user asks for: all but the newest turn, or up to and including `upTo`. */
export function planManualFold(view: View, given: FoldConditions, upTo: EventId): FoldPlan | undefined {
  const { policy, limit, canSummarise } = given;
  const units = listFoldableUnits(view).filter((unit) => readHeadId(unit) <= upTo);
  return canSummarise && (policy.preset === "off" || policy.strategies.has("summary"))
    ? planSummary("manual", units, limit - measureFloor(view), view, given)
    : planStubs("manual", planShortenings(listPassages(units, view), view), view);
}

function nameReason(view: View, { now }: FoldConditions): "cold" | "pays" {
  return view.model?.cache && !view.isCacheWarm(now) ? "cold" : "pays";
}

function weighStubs(passages: JudgedPassage[], view: View, given: FoldConditions): FoldOption {
  if (!given.policy.strategies.has("stubs")) return undefined;
  const shortenings = planShortenings(passages, view);
  const cut = findBestFoldPoint(view, shortenings, given.now);
  const chosen = shortenings.filter(({ from }) => cut && from >= cut.from);
  return cut && { cut, plan: planStubs(nameReason(view, given), chosen, view) };
}

/** Past a price step every token costs more, so text that is not yet dead may be worth folding too. */
function weighPriceStep(passages: JudgedPassage[], view: View, given: FoldConditions): FoldOption {
  const { tokens, estimate } = view.measure();
  const step = findPriceStep(view.model, estimate);
  if (!step) return undefined;
  const excess = tokens - view.calibration.counted(step.above * PAYBACK.belowStep);
  const spare = passages.filter(({ isWorking, entry }) => !isWorking && !entry.restored);
  return weighStubs(takeStalest(excess, spare), view, given);
}

/** Weighs a summary of old turns that are large even as stubs. Dead passages after them are left to the next plan. */
function weighSummary(passages: JudgedPassage[], view: View, given: FoldConditions): FoldOption {
  if (!maySummarise(view, given)) return undefined;
  const live = new Set(passages.filter(({ isDead }) => !isDead).map(({ entry }) => entry.unit));
  const old = listFoldableUnits(view).filter(
    (unit) => view.history.turns - unit.turn > SUMMARY.turnsOld && !live.has(unit),
  );
  const sizes = old.map((unit) => ({ from: readHeadId(unit), saving: measureEntries(unit.entries, view) }));
  const total = sumBy(sizes, ({ saving }) => saving);
  if (total < SUMMARY.leastBulk) return undefined;
  const going = new Set(old);
  const dead = passages.filter(({ isDead }) => isDead);
  const stubs = given.policy.strategies.has("stubs") ? planShortenings(dead, view) : [];
  const beyondStubs = total - sumSavings(stubs.filter(({ entry }) => going.has(entry.unit)));
  if (beyondStubs < SUMMARY.leastBulk) return undefined;
  const others = stubs.filter(({ entry }) => !going.has(entry.unit));
  const cut = findBestFoldPoint(
    view,
    [...sizes, ...others],
    given.now,
    priceSummary(view, given.now, given.summaryModel),
  );
  if (!cut || cut.from > readHeadId(old[0])) return undefined;
  return { cut, plan: planSummary(nameReason(view, given), old, beyondStubs / 2, view, given) };
}
