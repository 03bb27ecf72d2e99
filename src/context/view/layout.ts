import { isDeepStrictEqual } from "node:util";
import { type EventId, type Part, PARTS } from "../../conversation/measures.ts";
import { type Block, buildBlock, buildSummaryBlock } from "./block.ts";
import {
  type HistoryEntry,
  type History,
  isSent,
  type HistorySummary,
  type HistoryUnit,
  readHeadId,
} from "./history.ts";

/** A history as a list of blocks. A change costs only the work of laying out what follows it. */
export class Layout {
  /** It stays the same list for as long as blocks are only appended. */
  blocks: Block[] = [];
  readonly byId = new Map<EventId, Block>();
  /** The units that are sent. */
  units: HistoryUnit[] = [];
  readonly tokensByPart = Object.fromEntries(PARTS.map((part) => [part, 0])) as Record<Part, number>;
  /** At each index, the tokens of all blocks before it. */
  readonly #offsets = [0];
  readonly #history: History;

  constructor(history: History) {
    this.#history = history;
  }

  /** The tokens of the first `count` blocks. */
  countTokens(count = this.blocks.length): number {
    return this.#offsets[Math.min(count, this.blocks.length)] ?? 0;
  }

  /** Returns the index of the first block that changed. */
  add(entry: HistoryEntry): number {
    const { unit } = entry;
    const isNew = unit.entries.length === 1;
    if (isNew && isSent(unit)) this.units.push(unit);
    // A result goes beside its call even if something came in between.
    if (this.units.at(-1) !== unit || (!isNew && this.blocks.at(-1)?.part === "summary")) {
      return this.redraw("all", entry.event.id);
    }
    this.#push(buildBlock(entry, this.#history));
    return this.blocks.length - 1;
  }

  /**
   * Lays out again the units that were `sent`, or `all` where one may have come back. Only those from the message `from`
   * on can have changed. Returns the index of the first block that changed.
   */
  redraw(which: "sent" | "all", from: EventId = -1): number {
    const history = this.#history;
    const before = this.blocks;
    const head = readHeadId(history.entries.get(from)?.unit);
    // The summary's place depends on the units around it, so a change among those lays out everything.
    const start = history.summary && head <= history.summary.fold.id ? -1 : head;
    const isBefore = (unit: HistoryUnit): boolean => readHeadId(unit) < start;
    const candidates = which === "all" ? history.units : this.units;
    const redrawn = candidates.slice(candidates.findLastIndex(isBefore) + 1).filter(isSent);
    const keptUnits = this.units.findLastIndex(isBefore) + 1;
    const dropped = this.units
      .slice(keptUnits)
      .flatMap(({ entries }) => entries.filter(({ event }) => this.byId.has(event.id)));
    const kept = start < 0 ? 0 : before.length - dropped.length;
    this.#truncate(kept);
    this.units = this.units.slice(0, keptUnits).concat(redrawn);

    let summary = start < 0 ? history.summary : undefined;
    for (const unit of redrawn) {
      if (summary && comesAfter(unit, summary, history)) {
        this.#push(buildSummaryBlock(summary));
        summary = undefined;
      }
      for (const entry of unit.entries) this.#push(buildBlock(entry, history));
    }
    if (summary) this.#push(buildSummaryBlock(summary));
    let same = kept;
    while (same < before.length && isDeepStrictEqual(before[same]?.message, this.blocks[same]?.message)) same++;
    return same;
  }

  #truncate(count: number): void {
    for (const { id, part, tokens } of this.blocks.slice(count)) {
      this.byId.delete(id);
      this.tokensByPart[part] -= tokens;
    }
    this.blocks = this.blocks.slice(0, count);
    this.#offsets.length = count + 1;
  }

  #push(block: Block): void {
    this.#offsets.push(this.countTokens() + block.tokens);
    this.blocks.push(block);
    this.byId.set(block.id, block);
    this.tokensByPart[block.part] += block.tokens;
  }
}

/** Whether the unit goes after the summary. The user's current message does, unless it is also their first. */
function comesAfter(unit: HistoryUnit, { through, current }: HistorySummary, { firstUser }: History): boolean {
  const id = readHeadId(unit);
  return id > through || (id >= current && current !== firstUser);
}
