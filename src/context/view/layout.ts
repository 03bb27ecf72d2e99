import { isDeepStrictEqual } from "node:util";
import type { EventId, RequestMeasure, Saving } from "../../conversation/measures.ts";
import { baselineOf, type Block, blockOf, savingsOf, summaryBlock } from "./block.ts";
import { type Entry, type History, isSent, type Summary, type Unit } from "./history.ts";

type Savings = RequestMeasure["saved"];

/** A history as a list of blocks. Its work grows with the request, not with the log. */
export class Layout {
  blocks: Block[] = [];
  byId = new Map<EventId, Block>();
  /** The units that are sent. */
  units: Unit[] = [];
  baseline = 0;
  saved: Savings = {};
  /** What the units that are no longer sent have saved. */
  #settled: Savings = {};
  readonly #history: History;

  constructor(history: History) {
    this.#history = history;
  }

  /** Returns the index of the first block that changed. */
  add(entry: Entry): number {
    const { unit, event } = entry;
    this.baseline += baselineOf(event);
    const isNew = unit.entries.length === 1;
    if (isNew && isSent(unit)) this.units.push(unit);
    // A result goes beside its call even if something came in between.
    if (this.units.at(-1) !== unit || (!isNew && this.blocks.at(-1)?.part === "summary")) return this.redraw("all");
    this.#draw(entry);
    return this.blocks.length - 1;
  }

  /** Starts the baseline anew, after another agent's own compaction. */
  restart(): number {
    this.units = [];
    this.#settled = {};
    this.baseline = 0;
    return this.redraw("sent");
  }

  /** Lays out again the units that were `sent`, or `all` where one may have come back. Returns as `add` does. */
  redraw(which: "sent" | "all"): number {
    const before = this.blocks;
    if (which === "all") this.#settled = {};
    const units = which === "all" ? this.#history.units : this.units;
    this.units = units.filter(isSent);
    for (const unit of units) {
      if (!isSent(unit)) for (const entry of unit.entries) tally(this.#settled, savingsOf(entry, undefined));
    }
    this.blocks = [];
    this.byId = new Map();
    this.saved = { ...this.#settled };
    let summary = this.#history.summary;
    for (const unit of this.units) {
      if (summary && comesAfter(unit, summary, this.#history)) summary = this.#drawSummary(summary);
      for (const entry of unit.entries) this.#draw(entry);
    }
    if (summary) this.#drawSummary(summary);
    const changed = before.findIndex((block, at) => !isDeepStrictEqual(block.message, this.blocks[at]?.message));
    return changed < 0 ? before.length : changed;
  }

  #draw(entry: Entry): void {
    const block = blockOf(entry, this.#history);
    this.#push(block, savingsOf(entry, block));
  }

  #drawSummary(summary: Summary): undefined {
    const block = summaryBlock(summary);
    this.#push(block, [[summary.fold.depth === "window" ? "window" : "summary", -block.tokens]]);
  }

  #push(block: Block, savings: [Saving, number][]): void {
    this.blocks.push(block);
    this.byId.set(block.id, block);
    tally(this.saved, savings);
  }
}

/** Where there were earlier requests, the current one follows the summary, so that it is plainly the last. */
function comesAfter({ entries: [head] }: Unit, { through, current }: Summary, { firstUser }: History): boolean {
  const id = head?.event.id ?? -1;
  return id > through || (id >= current && current !== firstUser);
}

function tally(total: Savings, savings: [Saving, number][]): void {
  for (const [saving, tokens] of savings) if (tokens !== 0) total[saving] = (total[saving] ?? 0) + tokens;
}
