import { listCurrentBranch } from "../../conversation/conversation.ts";
import type { Event, FoldingEvent, ReplyEvent, SetupEvent } from "../../conversation/events.ts";
import type { EventId, ModelInfo, RequestMeasure } from "../../conversation/measures.ts";
import { sumBy } from "../../sum.ts";
import type { Block, BlockState, Message, Request } from "./block.ts";
import type { Breakpoints } from "../cache/breakpoints.ts";
import type { Calibration } from "../tokens/calibration.ts";
import type { History } from "./history.ts";
import type { Layout } from "./layout.ts";
import { isSameModel, isSamePrefix, ViewState } from "./state.ts";

/** The next request, as a pure function of the log. It follows the log as that grows. */
export class View {
  readonly #events: readonly Event[];
  #applied = 0;
  #state = new ViewState();

  /** To see a past request, pass the events before its `request` event. */
  constructor(events: readonly Event[]) {
    this.#events = events;
  }

  get history(): History {
    return this.#catchUp().history;
  }

  get layout(): Layout {
    return this.#catchUp().layout;
  }

  get blocks(): readonly Block[] {
    return this.layout.blocks;
  }

  get setup(): SetupEvent | undefined {
    return this.#catchUp().setup;
  }

  /** The model in use, without its cache if the reported usage shows that it has none. */
  get model(): ModelInfo | undefined {
    return this.#catchUp().model;
  }

  get calibration(): Calibration {
    return this.#catchUp().calibration;
  }

  get breakpoints(): Breakpoints {
    return this.#catchUp().breakpoints;
  }

  get intact(): number {
    return this.#catchUp().intact;
  }

  /** What a fold may spend on rewriting the cache, in plain input tokens. */
  get allowance(): number {
    return this.#catchUp().allowance.amount;
  }

  /** The replies whose reasoning is still sent, and which any change to earlier text would void. */
  get signedReplies(): ReplyEvent[] {
    const { setup, layout, rewrittenAt } = this.#catchUp();
    if (!setup?.model.signsHistory) return [];
    return layout.units
      .flatMap(({ entries: [head] }) => (head?.event.type === "reply" ? head.event : []))
      .filter(({ request, parts }) => request >= rewrittenAt && parts.some(({ type }) => type === "reasoning"));
  }

  get turnsSinceFailedSummary(): number {
    return this.history.turns - this.#catchUp().summaryFailedAt;
  }

  /** Just under the size at which this model last refused a request. */
  get ceiling(): number {
    return this.#catchUp().ceiling;
  }

  get folding(): FoldingEvent["mode"] {
    const { folding, postponedUntil, history } = this.#catchUp();
    return folding === "auto" && history.turns < postponedUntil ? "postponed" : folding;
  }

  /** Says how a message is sent. A rewound message or an unpinned file has no state. */
  findState(id: EventId): BlockState | undefined {
    const block = this.layout.byId.get(id);
    const entry = this.history.entries.get(id);
    if (block || !entry || entry.event.type === "file") return block?.state;
    return entry.unit.removedBy && !entry.excluded ? "folded" : "excluded";
  }

  /** When the provider is known to have dropped the start of the last request. Never, where its lifetime is unknown. */
  get cacheExpiresAt(): number {
    return this.#keepsPrefix() ? this.#catchUp().expiresAt : -Infinity;
  }

  isCacheWarm(now: number): boolean {
    return now < this.cacheExpiresAt;
  }

  request(): Request {
    const state = this.#catchUp();
    const { setup, history, layout, rewrittenAt } = state;
    const messages = layout.blocks.map(({ id, message }): Message => {
      const event = history.entries.get(id)?.event;
      const isVoid = message.role === "assistant" && event?.type === "reply" && event.request < rewrittenAt;
      return isVoid ? { ...message, predatesRewrite: true } : message;
    });
    const { system = "", tools = [] } = setup ?? {};
    return { system, tools, messages, boundaries: state.listBoundaries() };
  }

  measure(): RequestMeasure {
    const { setup, layout, intact, calibration } = this.#catchUp();
    const { system = 0, tools = 0 } = setup?.tokens ?? {};
    const tokens = system + tools + layout.countTokens();
    return {
      parts: { ...layout.tokensByPart, system, tools },
      tokens,
      reused: this.#keepsPrefix() ? system + tools + layout.countTokens(intact) : 0,
      estimate: calibration.estimate(tokens),
    };
  }

  #keepsPrefix(): boolean {
    const { sent, setup } = this.#catchUp();
    return sent !== undefined && isSameModel(sent.setup, setup) && isSamePrefix(sent.setup, setup);
  }

  #catchUp(): ViewState {
    if (this.#applied === this.#events.length) return this.#state;
    let fresh = this.#events.slice(this.#applied);
    this.#applied = this.#events.length;
    if (fresh.some((event) => event.type === "rewind" || this.#findUndoneFold(event) !== undefined)) {
      const undone = new Set(this.#events.map((event) => this.#findUndoneFold(event)));
      this.#state = new ViewState(undone);
      fresh = listCurrentBranch(this.#events);
    }
    for (const event of fresh) this.#state.apply(event);
    return this.#state;
  }

  #findUndoneFold(event: Event): EventId | undefined {
    return event.type === "mark" && this.#events[event.target]?.type === "fold" ? event.target : undefined;
  }
}

export function sumTokens(blocks: readonly Block[]): number {
  return sumBy(blocks, (block) => block.tokens);
}
