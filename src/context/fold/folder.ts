import type { Conversation } from "../../conversation/conversation.ts";
import type { FoldEvent, FoldReason } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import type { Entry, Unit } from "../view/history.ts";
import type { Policy } from "../policy.ts";
import type { Shaper } from "../trim/arrival.ts";
import type { View } from "../view/view.ts";
import { Folds } from "./folds.ts";
import { bestCut, SUMMARY_TOKENS } from "./payback.ts";
import {
  describeExcess,
  expendableUnits,
  floorOf,
  foldableUnits,
  isProtected,
  limitOf,
  oldestUntil,
  sizeOf,
} from "./space.ts";
import { staleEntries, type Staleness } from "./staleness.ts";
import { type Candidate, Stubber } from "./stubber.ts";
import type { Summariser } from "./summary.ts";

export type { Summariser };

/** After an overflow error our count is known to be too low, by how much we cannot tell. */
const OVERFLOW_SHARE = 0.75;
/** Short of the window, a summary is considered only for so much, and so old, that stubs cannot remove. */
const SUMMARY_PAYS = { tokens: 8000, turnsOld: 12 };
/** Turns to wait before asking again for a summary that failed. */
const SUMMARY_PAUSE = 8;

/** Decides when to fold, how deep, and what. */
export class Folder {
  readonly #conversation: Conversation;
  readonly #view: View;
  readonly #stubber: Stubber;
  readonly #folds: Folds;
  #noSummaryBefore = 0;

  constructor(conversation: Conversation, view: View, shaper: Shaper) {
    this.#conversation = conversation;
    this.#view = view;
    this.#stubber = new Stubber(view, shaper);
    this.#folds = new Folds(conversation, view, shaper, this.#stubber);
  }

  /** Returns what does not fit, if anything. */
  async foldIfDue(
    policy: Policy,
    summariser: Summariser | undefined,
    overflowed: boolean,
  ): Promise<string | undefined> {
    const view = this.#view;
    const refused = overflowed ? this.#tokens() : Infinity;
    const limit = Math.min(limitOf(view), Math.floor(refused * OVERFLOW_SHARE));
    const maySummarise = policy.strategies.has("summary") && view.history.turns >= this.#noSummaryBefore;
    const summarise = maySummarise ? summariser : undefined;
    const isAutomatic = view.folding === "auto" && (policy.strategies.has("stubs") || policy.strategies.has("summary"));
    const window = view.setup?.model.contextWindow ?? Infinity;
    const threshold = isAutomatic ? Math.min(limit, view.calibration.counted(window * policy.foldThreshold)) : limit;

    if (this.#tokens() > threshold) {
      await this.#makeRoom(overflowed ? "overflow" : "window", { threshold, limit }, policy, summarise);
    } else if (isAutomatic) {
      await this.#foldIfItPays(policy, summarise);
    }
    const fits = this.#tokens() <= limit || (this.#tokens() < refused && this.#tokens() <= limitOf(view));
    return fits ? undefined : describeExcess(view, limit);
  }

  async foldNow(policy: Policy, summarise: Summariser | undefined, upTo = Infinity): Promise<FoldEvent | undefined> {
    const units = foldableUnits(this.#view).filter((unit) => headOf(unit) <= upTo);
    if (units.length === 0) return undefined;
    const limit = limitOf(this.#view);
    if (!summarise || (policy.preset !== "off" && !policy.strategies.has("summary"))) {
      return this.#folds.stub("manual", await this.#allStubs(units));
    }
    return this.#folds.summarise("manual", units, summarise, { limit, most: limit - floorOf(this.#view) });
  }

  async #foldIfItPays(policy: Policy, summarise: Summariser | undefined): Promise<void> {
    const view = this.#view;
    const now = this.#conversation.now();
    const reason = view.model?.cache && !view.isCacheWarm(now) ? "cold" : "pays";
    const stale = staleEntries(view, policy);
    const stubs = policy.strategies.has("stubs") ? await this.#stubber.candidates(stale) : [];
    const savings = new Map(stubs.map(({ entry, saving }) => [entry.event.id, saving]));
    let cut = bestCut(view, savings, now);

    const old = foldableUnits(view).filter(
      (unit) =>
        view.history.turns - unit.turn > SUMMARY_PAYS.turnsOld &&
        unit.entries.every((e) => stale.get(e) === "stale" || e.stub),
    );
    const entries = old.flatMap((unit) => unit.entries);
    const beyondStubs = sizeOf(entries, view) - sum(entries.map(({ event }) => savings.get(event.id) ?? 0));
    if (summarise && beyondStubs >= SUMMARY_PAYS.tokens) {
      for (const entry of entries) savings.set(entry.event.id, sizeOf([entry], view));
      const deeper = bestCut(view, savings, now, true);
      if (deeper && deeper.gain > (cut?.gain ?? 0) && deeper.from <= headOf(old[0])) {
        if (await this.#summarise(reason, old, summarise, limitOf(view), beyondStubs / 2)) cut = deeper;
      }
    }
    const from = cut?.from ?? Infinity;
    const chosen = stubs.filter(({ entry }) => entry.event.id >= from && !entry.unit.removedBy);
    await this.#folds.stub(reason, chosen);
  }

  /** Goes only as deep as it must, and then well below the threshold, so that the next fold is far off. */
  async #makeRoom(
    reason: FoldReason,
    { threshold, limit }: { threshold: number; limit: number },
    policy: Policy,
    summarise: Summariser | undefined,
  ): Promise<void> {
    const view = this.#view;
    if (floorOf(view) > limit) await this.#squeezeNewest(reason, limit, policy);
    const floor = floorOf(view);
    if (floor > limitOf(view)) return;
    const target = floor + Math.max(0, threshold - floor) / 2;
    const excess = (): number => this.#tokens() - target;
    const fits = (): boolean => this.#tokens() <= limit;
    const units = expendableUnits(view);
    const foldable = units.flatMap((unit) => unit.entries);
    if (fits() && sizeOf(foldable, view) < SUMMARY_TOKENS * 2) return;

    const mayStub = policy.strategies.has("stubs");
    const stale = mayStub ? await this.#stubber.candidates(staleEntries(view, policy)) : [];
    if (sum(stale.map(({ saving }) => saving)) >= excess()) {
      await this.#folds.stub(reason, stale);
      return;
    }

    if (summarise && units.length > 0) {
      const oldest = oldestUntil(excess() + SUMMARY_TOKENS, units, (unit) => sizeOf(unit.entries, view));
      const done = await this.#summarise(reason, oldest, summarise, limit, (limit - floor) / 2);
      if (fits() || (done && excess() <= 0)) return;
    }
    if (fits() && view.history.turns < this.#noSummaryBefore) return;
    if (mayStub) {
      const all = await this.#allStubs(expendableUnits(view));
      await this.#folds.stub(
        reason,
        oldestUntil(excess(), all, ({ saving }) => saving),
      );
    }
    if (!fits()) await this.#slide(reason, excess(), limit);
    // The line that stands for the dropped turns takes room too.
    if (this.#tokens() > limitOf(view))
      await this.#squeezeNewest(reason, limit - this.#tokens() + floorOf(view), policy);
  }

  /** The last resort. The user's own words go after everything else. */
  async #slide(reason: FoldReason, excess: number, limit: number): Promise<void> {
    const view = this.#view;
    const size = (unit: Unit): number =>
      sizeOf(
        unit.entries.filter((entry) => !entry.pinned),
        view,
      );
    const turns = oldestUntil(excess, expendableUnits(view), size);
    const spare = (): number => Math.max(0, limit - floorOf(view)) / 2;
    if (turns.length > 0) await this.#folds.slide(reason, turns, spare());
    if (this.#tokens() <= limit) return;
    const rest = view.layout.units.filter((unit) => !isProtected(unit, view) && size(unit) > 0);
    await this.#folds.slide(reason, oldestUntil(this.#tokens() - limit + spare() * 1.5, rest, size), spare());
  }

  async #squeezeNewest(reason: FoldReason, limit: number, policy: Policy): Promise<void> {
    const view = this.#view;
    const newest = view.layout.units
      .filter((unit) => isProtected(unit, view))
      .flatMap((unit) => unit.entries)
      .filter(({ event, pinned }) => !pinned && event.type !== "user" && event.type !== "note");
    const replies = newest.filter(({ event }) => event.type === "reply");
    await this.#folds.stub(reason, await this.#stubber.candidates(replies.map(asStale)));
    const results = newest.filter(({ event }) => event.type !== "reply");
    const free = limit - floorOf(view) + sizeOf(results, view);
    if (free > 0 && floorOf(view) > limit) await this.#folds.squeeze(reason, results, free * 0.8, policy);
  }

  async #summarise(
    reason: FoldReason,
    units: Unit[],
    summarise: Summariser,
    limit: number,
    most: number,
  ): Promise<boolean> {
    const fold = await this.#folds.summarise(reason, units, summarise, { limit, most });
    if (!fold) this.#noSummaryBefore = this.#view.history.turns + SUMMARY_PAUSE;
    return fold !== undefined;
  }

  #allStubs(units: Unit[]): Promise<Candidate[]> {
    return this.#stubber.candidates(units.flatMap((unit) => unit.entries).map(asStale));
  }

  #tokens(): number {
    return this.#view.measure().tokens;
  }
}

function asStale(entry: Entry): [Entry, Staleness] {
  return [entry, "stale"];
}

function headOf(unit: Unit | undefined): EventId {
  return unit?.entries[0]?.event.id ?? -1;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
