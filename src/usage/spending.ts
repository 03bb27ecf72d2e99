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
  /** A sub-agent's calls are in its parent's log too. */
  parent?: string;
  rows: readonly Pick<Row, "at" | "model" | "usage" | "estimated" | "cost">[];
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

export function spendingOf(stored: readonly StoredRun[], unreadable = 0): Spending {
  const runs = stored.filter((run) => run.parent === undefined && run.rows.length > 0);
  const by = (keyOf: (run: StoredRun, row: StoredRun["rows"][number]) => string): [string, Spend][] => {
    const groups = new Map<string, Spend>();
    for (const run of runs) {
      for (const row of run.rows) {
        const key = keyOf(run, row);
        const spend = groups.get(key) ?? noSpend();
        groups.set(key, spend);
        addCall(spend, row);
      }
    }
    return [...groups].sort(([, a], [, b]) => inputTokens(b.usage) - inputTokens(a.usage));
  };
  return {
    byDay: by((_, row) => localDay(row.at)).sort(([a], [b]) => b.localeCompare(a)),
    byProject: by((run) => run.project),
    byModel: by((_, row) => row.model),
    runs: runs.map(({ id, title, updatedAt }) => ({ id, title, updatedAt })).sort((a, b) => b.updatedAt - a.updatedAt),
    unreadable,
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
