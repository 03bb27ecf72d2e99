import type { Checkpoints, Rewrite } from "../../agent/checkpoints/checkpoints.ts";
import { type Span, spansOf } from "../../agent/checkpoints/spans.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { EventId } from "../../conversation/measures.ts";

/** The workspace's state, which outlasts a window reload. */
export interface Memory {
  get(key: string): unknown;
  update(key: string, value: unknown): PromiseLike<void>;
}

interface State {
  /** Of the spans that nobody was asked about, and of the restores after them. */
  starts: EventId[];
  /** Once the user has decided a part, `spans` stand for what is left of those before event `until`. */
  rest?: { until: EventId; spans: Span[] };
}

/** The work in one conversation that the user has neither kept nor undone. */
export class Undecided {
  readonly #conversation: Conversation;
  readonly #memory: Memory;
  readonly #key: string;
  #state: State;

  constructor(conversation: Conversation, memory: Memory) {
    this.#conversation = conversation;
    this.#memory = memory;
    this.#key = `tokenfold.undecided.${conversation.header.id}`;
    this.#state = (memory.get(this.#key) as State | undefined) ?? { starts: [] };
  }

  get starts(): readonly EventId[] {
    return this.#state.starts;
  }

  get spans(): Span[] {
    const { starts, rest = { until: 0, spans: [] } } = this.#state;
    const later = new Set(starts.filter((id) => id >= rest.until));
    return [...rest.spans, ...spansOf(this.#conversation.events).filter(({ id }) => later.has(id))];
  }

  add(start: EventId): void {
    this.#save({ ...this.#state, starts: [...this.starts, start] });
  }

  keepBefore(until: EventId): void {
    this.#save({ starts: this.starts.filter((id) => id >= until) });
  }

  /** Of the work before event `until`, only `open` is still undecided. */
  async narrow(checkpoints: Checkpoints, until: EventId, open: (Rewrite & { certain: boolean })[]): Promise<void> {
    const spans: Span[] = [];
    for (const certain of new Set(open.map((file) => file.certain))) {
      const files = open.filter((file) => file.certain === certain);
      const steps = (await Promise.all(files.map((file) => checkpoints.stepFor(file)))).flatMap((step) => step ?? []);
      const from = await checkpoints.snapshotSteps(steps, "before");
      const to = await checkpoints.snapshotSteps(steps, "after");
      spans.push({ id: this.starts[0] ?? 0, from, to, certain, uncovered: [] });
    }
    this.#save({ ...this.#state, rest: { until, spans } });
  }

  #save(state: State): void {
    this.#state = state;
    void this.#memory.update(this.#key, state.starts.length > 0 ? state : undefined);
  }
}
