import * as l10n from "@vscode/l10n";
import type { Conversation } from "../../conversation/conversation.ts";
import type { Draft, FoldEvent, FoldReason, Stub } from "../../conversation/events.ts";
import { hasContent, MESSAGE_TOKENS } from "../view/block.ts";
import type { Entry, Unit } from "../view/history.ts";
import type { Policy } from "../policy.ts";
import type { Shaper } from "../trim/arrival.ts";
import type { View } from "../view/view.ts";
import { LEAST_ROOM, sizeOf } from "./space.ts";
import type { Staleness } from "./staleness.ts";
import type { Candidate, Stubber } from "./stubber.ts";
import { askForSummary, type Summariser, summaryRequest, withFacts, withHeading, withoutFacts } from "./summary.ts";

/** How far back a summary's lists of files look, so that a fold's work does not grow with the log. */
const LISTED_UNITS = 400;

/** Makes and logs a fold of each depth. When to fold, and what, is the folder's business. */
export class Folds {
  readonly #conversation: Conversation;
  readonly #view: View;
  readonly #shaper: Shaper;
  readonly #stubber: Stubber;

  constructor(conversation: Conversation, view: View, shaper: Shaper, stubber: Stubber) {
    this.#conversation = conversation;
    this.#view = view;
    this.#shaper = shaper;
    this.#stubber = stubber;
  }

  async stub(reason: FoldReason, chosen: Candidate[]): Promise<FoldEvent | undefined> {
    if (chosen.length === 0) return undefined;
    return this.#log({ reason, depth: "stubs", stubs: await this.#stubber.write(chosen), removed: [] });
  }

  /** Undefined, with a notice, where the summary failed. Its request takes at most `limit`, and itself `most`. */
  async summarise(
    reason: FoldReason,
    units: Unit[],
    summarise: Summariser,
    { limit, most }: { limit: number; most: number },
  ): Promise<FoldEvent | undefined> {
    // A model that cannot be reached fails again below, where the user is told.
    const room = await summarise.room?.().catch(() => undefined);
    const { request, tokens, seen } = summaryRequest(this.#view, Math.min(limit, room ?? limit));
    // What the summary's author could not see must not vanish behind it.
    const covered = units.filter((unit) => unit.entries.every(({ event }) => seen.has(event.id)));
    if (covered.length === 0) return undefined;
    const written = await askForSummary(summarise, request, tokens, this.#earlierSummary());
    const summary = written.flaw ? undefined : await this.#withFacts(withHeading(written.text), covered, most);
    if (summary && summary.tokens <= most) return this.#remove(reason, "summary", covered, summary);
    const flaw = written.flaw ?? l10n.t("it was too long");
    const text = l10n.t("The summary was not used: {0}. It replaced nothing.", flaw);
    this.#conversation.append({ type: "notice", kind: "summary-failed", text });
    return undefined;
  }

  /** Drops turns with no summary of them. The earlier summary stays if it takes at most `most`. */
  async slide(reason: FoldReason, units: Unit[], most: number): Promise<FoldEvent> {
    let summary = await this.#withFacts(this.#earlierSummary(), units, most);
    if (summary.tokens > most) summary = await this.#withFacts("", units, most);
    return this.#remove(reason, "window", units, summary);
  }

  /** Cuts results that the model has yet to see, so that together they take at most `tokens`. */
  async squeeze(reason: FoldReason, entries: Entry[], tokens: number, policy: Policy): Promise<void> {
    const stubs: Stub[] = [];
    let left = tokens;
    const bySize = entries.toSorted((a, b) => sizeOf([a], this.#view) - sizeOf([b], this.#view));
    for (const [at, entry] of bySize.entries()) {
      const { event } = entry;
      const room = Math.max(LEAST_ROOM, Math.floor(left / (bySize.length - at)) - MESSAGE_TOKENS);
      const size = sizeOf([entry], this.#view);
      const canCut = hasContent(event) && size > room + MESSAGE_TOKENS;
      const { trim } = canCut ? await this.#shaper.shape({ ...event, policy, room }) : {};
      if (trim) stubs.push({ target: event.id, text: trim.text, tokens: trim.tokens });
      left -= trim ? trim.tokens + MESSAGE_TOKENS : size;
    }
    if (stubs.length > 0) this.#log({ reason, depth: "stubs", stubs, removed: [] });
  }

  #earlierSummary(): string {
    return withoutFacts(this.#view.history.summary?.text ?? "");
  }

  async #withFacts(body: string, units: Unit[], most: number): Promise<{ text: string; tokens: number }> {
    const { blocks, history } = this.#view;
    const going = new Set(units.flatMap((unit) => unit.entries.map(({ event }) => event.id)));
    const leaves = (block: (typeof blocks)[number]): boolean => going.has(block.id) || block.part === "summary";
    const shown = this.#stubber.namesOf(blocks.filter((block) => !leaves(block)));
    const names = [...this.#stubber.namesOf(blocks.filter(leaves).reverse())].filter((name) => !shown.has(name));
    const removed = [...history.units.slice(-LISTED_UNITS).filter((unit) => unit.removedBy), ...units];
    const texts = [withFacts(body, removed, names), withFacts(body, removed, []), withFacts(body, [], [])];
    const sized = (await this.#shaper.count(texts)).map((tokens, at) => ({ text: texts[at] ?? "", tokens }));
    return sized.reduce((longer, shorter) => (longer.tokens <= most ? longer : shorter));
  }

  async #remove(
    reason: FoldReason,
    depth: FoldEvent["depth"],
    units: Unit[],
    summary: FoldEvent["summary"],
  ): Promise<FoldEvent> {
    // A pinned result keeps its call in the request, but not the call's bulk.
    const heads = units.flatMap(({ entries: [head] }) => head ?? []);
    const staying = heads.filter((head) => head.unit.entries.some((entry) => entry.pinned));
    const candidates = await this.#stubber.candidates(staying.map((head): [Entry, Staleness] => [head, "stale"]));
    const stubs = await this.#stubber.write(candidates);
    return this.#log({ reason, depth, stubs, removed: heads.map(({ event }) => event.id), summary });
  }

  #log(fold: Omit<Draft<FoldEvent>, "type" | "before" | "after">): FoldEvent {
    const { history, layout } = this.#view;
    const before = this.#view.measure().tokens;
    const gone = fold.removed.flatMap((id) => history.entries.get(id)?.unit.entries ?? []).filter((e) => !e.pinned);
    let after = before - sizeOf(gone, this.#view);
    for (const { target, tokens } of fold.stubs) {
      const isGone = fold.removed.includes(target);
      after += tokens + MESSAGE_TOKENS - (isGone ? 0 : (layout.byId.get(target)?.tokens ?? 0));
    }
    if (fold.summary) after += fold.summary.tokens - (history.summary?.tokens ?? -MESSAGE_TOKENS);
    return this.#conversation.append({ type: "fold", ...fold, before, after });
  }
}
