import { wireText } from "../../conversation/content.ts";
import type { MessageEvent, Stub } from "../../conversation/events.ts";
import { type Block, hasContent, MESSAGE_TOKENS } from "../view/block.ts";
import type { Entry } from "../view/history.ts";
import type { Message } from "../view/request.ts";
import type { Shaper } from "../trim/arrival.ts";
import type { View } from "../view/view.ts";
import { namesIn } from "./names.ts";
import type { Staleness } from "./staleness.ts";
import { replyStub, resultStub, type Shown } from "./stub.ts";
import { cached, stringsOf, subjectOf } from "./subject.ts";

/** Below this a stub is not worth what it hides. */
const LEAST_SAVING = 16;

export interface Candidate {
  entry: Entry;
  staleness: Staleness;
  /** At least: the final stub leaves out the names that other messages show. */
  saving: number;
}

/** Sizes up and writes stubs, counting each message's only once until it is folded. */
export class Stubber {
  readonly #view: View;
  readonly #shaper: Shaper;
  readonly #sizes = { stale: new WeakMap<MessageEvent, number>(), spent: new WeakMap<MessageEvent, number>() };
  readonly #names = new WeakMap<Message, string[]>();

  constructor(view: View, shaper: Shaper) {
    this.#view = view;
    this.#shaper = shaper;
  }

  /** Those of the entries that a stub would make smaller, oldest first. */
  async candidates(entries: Iterable<[Entry, Staleness]>): Promise<Candidate[]> {
    const all = [...entries]
      .filter(([{ event, pinned, excluded }]) => !pinned && !excluded && (event.type === "reply" || hasContent(event)))
      .map(([entry, staleness]) => ({ entry, staleness }));
    const unsized = all.filter(({ entry, staleness }) => !this.#sizes[staleness].has(entry.event));
    const stubs = await this.#write(unsized, () => new Set());
    unsized.forEach(({ entry, staleness }, at) => this.#sizes[staleness].set(entry.event, stubs[at]?.tokens ?? 0));
    const { byId } = this.#view.layout;
    return all
      .map(({ entry, staleness }) => {
        const size = MESSAGE_TOKENS + (this.#sizes[staleness].get(entry.event) ?? 0);
        return { entry, staleness, saving: (byId.get(entry.event.id)?.tokens ?? 0) - size };
      })
      .filter(({ saving }) => saving >= LEAST_SAVING)
      .sort((a, b) => a.entry.event.id - b.entry.event.id);
  }

  write(chosen: Candidate[]): Promise<Stub[]> {
    const going = new Set(chosen.map(({ entry }) => entry.event.id));
    const shown = this.namesOf(this.#view.blocks.filter((block) => !going.has(block.id)));
    return this.#write(chosen, () => shown);
  }

  namesOf(blocks: readonly Block[]): Shown {
    return new Set(blocks.flatMap(({ message }) => cached(this.#names, message, () => namesIn(readable(message)))));
  }

  async #write(items: Omit<Candidate, "saving">[], shown: () => Shown): Promise<Stub[]> {
    const bodies = items.map(({ entry, staleness }) => {
      const { event } = entry;
      if (event.type === "reply") return { target: event.id, parts: replyStub(event, staleness, shown()) };
      return { target: event.id, text: hasContent(event) ? resultStub(event, subjectOf(entry), shown()) : event.text };
    });
    if (bodies.length === 0) return [];
    const counts = await this.#shaper.count(bodies.map((body) => (body.parts ? wireText(body.parts) : body.text)));
    return bodies.map((body, at) => ({ ...body, tokens: counts[at] ?? 0 }) as Stub);
  }
}

function readable(message: Message): string {
  if (message.role !== "assistant") return message.text;
  return message.parts.flatMap((part) => (part.type === "call" ? stringsOf(part) : [part.text])).join("\n");
}
