import { isDeepStrictEqual } from "node:util";
import type { EventId } from "../../conversation/measures.ts";
import { type Block, blockOf, summaryBlock } from "./block.ts";
import { type Entry, type History, isSent, type Summary, type Unit } from "./history.ts";

/** A history as a list of blocks. Its work grows with the request, not with the log. */
export class Layout {
  blocks: Block[] = [];
  byId = new Map<EventId, Block>();
  /** The units that are sent. */
  units: Unit[] = [];
  readonly #history: History;

  constructor(history: History) {
    this.#history = history;
  }

  /** Returns the index of the first block that changed. */
  add(entry: Entry): number {
    const { unit } = entry;
    const isNew = unit.entries.length === 1;
    if (isNew && isSent(unit)) this.units.push(unit);
    // A result goes beside its call even if something came in between.
    if (this.units.at(-1) !== unit || (!isNew && this.blocks.at(-1)?.part === "summary")) return this.redraw("all");
    this.#draw(entry);
    return this.blocks.length - 1;
  }

  /** Lays out again the units that were `sent`, or `all` where one may have come back. Returns as `add` does. */
  redraw(which: "sent" | "all"): number {
    const before = this.blocks;
    const units = which === "all" ? this.#history.units : this.units;
    this.units = units.filter(isSent);
    this.blocks = [];
    this.byId = new Map();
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
    this.#push(blockOf(entry, this.#history));
  }

  #drawSummary(summary: Summary): undefined {
    this.#push(summaryBlock(summary));
  }

  #push(block: Block): void {
    this.blocks.push(block);
    this.byId.set(block.id, block);
  }
}

/** Where there were earlier requests, the current one follows the summary, so that it is plainly the last. */
function comesAfter({ entries: [head] }: Unit, { through, current }: Summary, { firstUser }: History): boolean {
  const id = head?.event.id ?? -1;
  return id > through || (id >= current && current !== firstUser);
}
