import { type Block, hasContent, MESSAGE_TOKENS, type View } from "../../context/index.ts";
import type { ComparedMeasure, EventId, Saving } from "../../conversation/measures.ts";

/** Follows the requests of one view, at a cost that grows with what each of them changes. */
export class RequestChanges {
  #blocks: readonly Block[] = [];
  #length = 0;

  /**
   * `shared` is the size of the start that the next request has in common with the last. `changed` holds the messages
   * that came, went or differ.
   */
  next({ layout }: View): { shared: number; changed: EventId[] } {
    const [before, length, { blocks }] = [this.#blocks, this.#length, layout];
    [this.#blocks, this.#length] = [blocks, blocks.length];
    let same = blocks === before ? length : 0;
    while (same < length && isSame(before[same], blocks[same])) same++;
    // Most of what follows the first change has only moved.
    const old = before.slice(same, length);
    const moved = new Set(old.filter((block) => isSame(block, layout.byId.get(block.id))).map(({ id }) => id));
    const changed = [...old, ...blocks.slice(same)].map(({ id }) => id).filter((id) => !moved.has(id));
    return { shared: layout.countTokens(same), changed };
  }
}

function isSame(a: Block | undefined, b: Block | undefined): boolean {
  if (a === b || !a || !b) return a === b;
  return a.id === b.id && a.tokens === b.tokens && (a.state === b.state || (a.complete && b.complete));
}

/** By how much, and why, each message is smaller in the real request than in the baseline's. */
export class BaselineDifferences {
  readonly #real: View;
  readonly #baseline: View;
  readonly #refetchCauses: ReadonlyMap<EventId, Saving>;
  readonly #byMessage = new Map<EventId, [Saving, number][]>();
  readonly #totals = new Map<Saving, number>();

  /** `refetchCauses` holds what was fetched again, with the saving that caused it. */
  constructor(real: View, baseline: View, refetchCauses: ReadonlyMap<EventId, Saving>) {
    this.#real = real;
    this.#baseline = baseline;
    this.#refetchCauses = refetchCauses;
  }

  get saved(): ComparedMeasure["saved"] {
    return Object.fromEntries([...this.#totals].filter(([, tokens]) => tokens !== 0));
  }

  update(changed: EventId[]): void {
    for (const id of new Set(changed)) {
      const causes = this.#explain(id);
      for (const [saving, tokens] of this.#byMessage.get(id) ?? []) this.#add(saving, -tokens);
      for (const [saving, tokens] of causes) this.#add(saving, tokens);
      this.#byMessage.set(id, causes);
    }
  }

  #add(saving: Saving, tokens: number): void {
    this.#totals.set(saving, (this.#totals.get(saving) ?? 0) + tokens);
  }

  #explain(id: EventId): [Saving, number][] {
    const [ours, theirs] = [this.#real.layout.byId.get(id), this.#baseline.layout.byId.get(id)];
    const difference = (theirs?.tokens ?? 0) - (ours?.tokens ?? 0);
    const cause = this.#refetchCauses.get(id);
    if (difference === 0 || cause) return cause ? [[cause, difference]] : [];
    const { entries, summary } = this.#real.history;
    // Apart from a summary, what only we hold is a message that the baseline had to drop and we had room to keep.
    if (!theirs)
      return [[id === summary?.fold.id && summary.fold.depth === "summary" ? "summary" : "window", difference]];
    const event = entries.get(id)?.event;
    const trim = event && hasContent(event) ? event.trim : undefined;
    const fold = findFoldKind(id, this.#real);
    // The line on how much room is left is our own, so folding it away saves nothing.
    const isFolded = !ours || ours.state === "folded";
    const afterwordTokens = isFolded && event?.type === "result" ? (event.afterword?.tokens ?? 0) : 0;
    if (!trim) return [[fold, difference - afterwordTokens]];
    const trimmed = isFolded ? Math.max(0, theirs.tokens - afterwordTokens - MESSAGE_TOKENS - trim.tokens) : difference;
    return [
      [trim.strategy, trimmed],
      [fold, difference - afterwordTokens - trimmed],
    ];
  }
}

/** The kind of fold that changed a message. */
export function findFoldKind(id: EventId, { history }: View): Saving {
  const entry = history.entries.get(id);
  if (!entry) return "window";
  // A fold also merges a pinned file with its changes.
  if (entry.event.type === "file") return "pins";
  return (
    entry.unit.removedBy ?? (entry.stub ? "stubs" : history.summary?.fold.depth === "summary" ? "summary" : "window")
  );
}
