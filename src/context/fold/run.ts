// Runs folds, either automatically before a request or when the user asks.
import type { FoldEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { ROOM } from "../tuning.ts";
import { applyPlan, type FoldDependencies } from "./apply.ts";
import type { FoldConditions, FoldPlan } from "./depths.ts";
import { planFold, planManualFold } from "./plan.ts";
import { describeExcess, measureLimit } from "./space.ts";

/** Each fold before one request goes deeper than the last, and the planner has fewer depths than this. */
const MOST_FOLDS = 10;

/** Makes the folds that are due before a request. If it still does not fit, returns an explanation for the user. */
export async function foldIfDue(dependencies: FoldDependencies, overflowed: boolean): Promise<string | undefined> {
  const { view, conversation } = dependencies;
  const refused = overflowed ? view.measure().tokens : Infinity;
  const limit = Math.min(measureLimit(view), Math.floor(refused * ROOM.overflowShare));
  for (let folds = 0, logged = -1; folds < MOST_FOLDS && logged < conversation.nextId; folds++) {
    logged = conversation.nextId;
    const plan = await planWith((conditions) => planFold(view, conditions), dependencies, limit, overflowed);
    if (plan) await applyPlan(plan, dependencies);
  }
  const { tokens } = view.measure();
  const fits = tokens <= limit || (tokens < refused && tokens <= measureLimit(view));
  return fits ? undefined : describeExcess(view, limit);
}

export async function foldOnDemand(dependencies: FoldDependencies, upTo: EventId): Promise<FoldEvent | undefined> {
  const plan = await planWith(
    (conditions) => planManualFold(dependencies.view, conditions, upTo),
    dependencies,
    measureLimit(dependencies.view),
    false,
  );
  const rethrow = (error: Error): never => {
    throw error;
  };
  return plan && applyPlan(plan, dependencies, rethrow);
}

/** Looks up a separate summary model only if a summary is planned. A failed lookup is reported by the summary. */
async function planWith(
  planner: (conditions: FoldConditions) => FoldPlan | undefined,
  { policy, conversation, summarise }: FoldDependencies,
  limit: number,
  overflowed: boolean,
): Promise<FoldPlan | undefined> {
  const conditions = { policy, now: conversation.now(), limit, overflowed, canSummarise: summarise !== undefined };
  const plan = planner(conditions);
  if (plan?.action !== "summarise" || !summarise?.model) return plan;
  return planner({ ...conditions, summaryModel: await summarise.model().catch(() => undefined) });
}
