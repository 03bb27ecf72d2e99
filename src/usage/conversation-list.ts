import { basename } from "node:path";
import type { Listing } from "../conversation/store.ts";
import { sumCharges, sumUsedTokens } from "./cost.ts";

/** `ended`: its run ended while the user looked elsewhere. */
export type Activity = "waiting" | "running" | "ended";
const ORDER: (Activity | undefined)[] = ["waiting", "running", "ended", undefined];

export interface ConversationSummary extends Pick<Listing, "id" | "title" | "project" | "updatedAt" | "problem"> {
  activity?: Activity;
  isFork: boolean;
  hasWorktree: boolean;
  /** It includes the tokens of its sub-agents. */
  tokens: number;
  /** The cost in each currency. It is empty where any price is unknown. */
  cost: Record<string, number>;
}

/** Describes the top-level conversations in `listings`, those waiting for the user first. `all` includes sub-agents. */
export function describeConversations(
  listings: readonly Listing[],
  all: readonly Listing[],
  activity: ReadonlyMap<string, Activity>,
): ConversationSummary[] {
  const charges = new Map<string, Listing["spend"]>();
  for (const { id, parent = id, spend } of all) charges.set(parent, [...(charges.get(parent) ?? []), ...spend]);
  return listings
    .filter(({ parent }) => parent === undefined)
    .map(({ id, title, project, updatedAt, problem, fork, worktree }) => {
      const spend = sumCharges((charges.get(id) ?? []).map(({ charge }) => charge));
      return {
        id,
        title,
        project: basename(project),
        updatedAt,
        problem,
        activity: activity.get(id),
        isFork: fork !== undefined,
        hasWorktree: worktree !== undefined,
        tokens: sumUsedTokens(spend.usage),
        cost: spend.unpricedCalls > 0 ? {} : spend.cost,
      };
    })
    .sort((a, b) => ORDER.indexOf(a.activity) - ORDER.indexOf(b.activity));
}
