import type { Event } from "../conversation/events.ts";
import { inputTokens } from "../conversation/measures.ts";
import { type Figures, figuresOf } from "./figures.ts";
import { Ledger, type Row } from "./ledger.ts";
import { addCall, noSpend, type Spend } from "./spend.ts";

export interface StoredRun {
  id: string;
  title: string;
  project: string;
  updatedAt: number;
  calls: readonly Pick<Row, "at" | "model" | "usage" | "estimated" | "cost">[];
}

export interface Spending {
  /** Newest first, in local time. */
  byDay: [string, Spend][];
  byProject: [string, Spend][];
  byModel: [string, Spend][];
  /** Those that called a model, newest first. */
  runs: Pick<StoredRun, "id" | "title" | "updatedAt">[];
  /** Conversations that could not be read, and so are not counted. */
  unreadable: number;
}

/** One side of a comparison. */
export interface RunReport {
  id: string;
  presets: string[];
  models: string[];
  figures: Figures;
  /** Of each of the main agent's requests. */
  inputs: number[];
  edits: { path: string; count: number; added: number; removed: number }[];
}

/** Leave sub-agents out: their calls are in their parent's log too. */
export function spendingOf(stored: readonly StoredRun[]): Omit<Spending, "unreadable"> {
  const runs = stored.filter((run) => run.calls.length > 0);
  const by = (keyOf: (run: StoredRun, call: StoredRun["calls"][number]) => string): [string, Spend][] => {
    const groups = new Map<string, Spend>();
    for (const run of runs) {
      for (const call of run.calls) {
        const key = keyOf(run, call);
        const spend = groups.get(key) ?? noSpend();
        groups.set(key, spend);
        addCall(spend, call);
      }
    }
    return [...groups].sort(([, a], [, b]) => inputTokens(b.usage) - inputTokens(a.usage));
  };
  return {
    byDay: by((_, call) => localDay(call.at)).sort(([a], [b]) => b.localeCompare(a)),
    byProject: by((run) => run.project),
    byModel: by((_, call) => call.model),
    runs: runs.map(({ id, title, updatedAt }) => ({ id, title, updatedAt })).sort((a, b) => b.updatedAt - a.updatedAt),
  };
}

export function reportOf(id: string, events: readonly Event[]): RunReport {
  const ledger = new Ledger(events);
  const setups = events.filter((event) => event.type === "setup");
  return {
    id,
    presets: [...new Set(setups.map((setup) => setup.preset))],
    models: [...new Set(setups.map((setup) => setup.model.id))],
    figures: figuresOf(ledger),
    inputs: ledger.rows.filter((row) => row.source === "reply").map((row) => inputTokens(row.usage)),
    edits: editsOf(events),
  };
}

function editsOf(events: readonly Event[]): RunReport["edits"] {
  const edits = new Map<string, RunReport["edits"][number]>();
  for (const { path, diff } of events.flatMap((event) => (event.type === "result" && event.changes) || [])) {
    const edit = edits.get(path) ?? { path, count: 0, added: 0, removed: 0 };
    const hunks = diff.slice(Math.max(0, diff.search(/^@@/m)));
    edits.set(path, edit);
    edit.count += 1;
    edit.added += hunks.match(/^\+/gm)?.length ?? 0;
    edit.removed += hunks.match(/^-/gm)?.length ?? 0;
  }
  return [...edits.values()];
}

function localDay(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
