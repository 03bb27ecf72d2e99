import type { Event } from "../conversation/events.ts";
import { sumInputTokens } from "../conversation/measures.ts";
import type { Listing } from "../conversation/store.ts";
import { countChangedLines } from "../files/diff.ts";
import { addCall, createEmptySpend, priceCharge, type Spend, sumUsedTokens } from "./cost.ts";
import { computeFigures, type Figures } from "./figures.ts";
import { Ledger } from "./ledger.ts";

export interface SpendingReport {
  /** Newest first, in local time. */
  byDay: [string, Spend][];
  /** Deleted conversations are listed under an empty project name. */
  byProject: [string, Spend][];
  byModel: [string, Spend][];
  /** The conversations that called a model, newest first. */
  runs: Pick<Listing, "id" | "title" | "updatedAt" | "preset">[];
  /** Conversations that could not be read in full. */
  unreadable: number;
}

/** One side of a comparison. */
export interface RunReport {
  id: string;
  presets: string[];
  models: string[];
  figures: Figures;
  /** The input tokens of each of the main agent's requests. */
  inputs: number[];
  edits: { path: string; count: number; added: number; removed: number }[];
}

/** Each call counts once, because a sub-agent has its own listing and is left out of its parent's. */
export function groupSpending(listings: readonly Listing[], deleted: Listing["spend"] = []): SpendingReport {
  const by = (
    getKey: (listing: Pick<Listing, "project">, daily: Listing["spend"][number]) => string,
  ): [string, Spend][] => {
    const groups = new Map<string, Spend>();
    for (const listing of [...listings, { project: "", spend: deleted }]) {
      for (const daily of listing.spend) {
        const key = getKey(listing, daily);
        const spend = groups.get(key) ?? createEmptySpend();
        groups.set(key, spend);
        addCall(spend, { ...daily.charge, cost: priceCharge(daily.charge) });
      }
    }
    return [...groups].sort(([, a], [, b]) => sumUsedTokens(b.usage) - sumUsedTokens(a.usage));
  };
  const runs = listings.filter(({ parent, spend, problem }) => !parent && !problem && spend.length > 0);
  return {
    byDay: by((_, { day }) => day).sort(([a], [b]) => b.localeCompare(a)),
    byProject: by(({ project }) => project),
    byModel: by((_, { charge }) => charge.model),
    runs: runs.map(({ id, title, updatedAt, preset }) => ({ id, title, updatedAt, preset })),
    unreadable: listings.filter(({ problem }) => problem).length,
  };
}

export function describeRun(id: string, events: readonly Event[]): RunReport {
  const setups = events.filter((event) => event.type === "setup");
  return {
    id,
    presets: [...new Set(setups.map((setup) => setup.preset))],
    models: [...new Set(setups.map((setup) => setup.model.id))],
    figures: computeFigures(events),
    inputs: listInputs(events),
    edits: listEdits(events),
  };
}

export function listInputs(events: readonly Event[]): number[] {
  const { rows } = Ledger.of(events);
  return rows.filter((row) => row.source === "reply").map((row) => sumInputTokens(row.usage));
}

function listEdits(events: readonly Event[]): RunReport["edits"] {
  const edits = new Map<string, RunReport["edits"][number]>();
  for (const { path, diff } of events.flatMap((event) => (event.type === "result" && event.changes) || [])) {
    const edit = edits.get(path) ?? { path, count: 0, added: 0, removed: 0 };
    const { added, removed } = countChangedLines([diff]);
    edits.set(path, { path, count: edit.count + 1, added: edit.added + added, removed: edit.removed + removed });
  }
  return [...edits.values()];
}
