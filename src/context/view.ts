import { isDeepStrictEqual } from "node:util";
import { currentBranch } from "../conversation/conversation.ts";
import type { Event, FoldingEvent, ReplyEvent, RequestEvent, SetupEvent } from "../conversation/events.ts";
import { type EventId, inputTokens, type Part, PARTS, type RequestMeasure } from "../conversation/measures.ts";
import type { Block, BlockState } from "./block.ts";
import { Calibration } from "./calibration.ts";
import { creditOf, ratesOf } from "./credit.ts";
import { History, isMessage } from "./history.ts";
import { Layout } from "./layout.ts";
import type { Message, Request } from "./request.ts";

const POSTPONED_TURNS = 10;

/** The next request, as a pure function of the log. It follows the log as that grows. */
export class View {
  readonly #events: readonly Event[];
  #applied = 0;
  #state = new ViewState();

  /** For a past request, pass the events before its `request` event. */
  constructor(events: readonly Event[]) {
    this.#events = events;
  }

  get history(): History {
    return this.#current().history;
  }

  get layout(): Layout {
    return this.#current().layout;
  }

  get blocks(): readonly Block[] {
    return this.layout.blocks;
  }

  get setup(): SetupEvent | undefined {
    return this.#current().setup;
  }

  get calibration(): Calibration {
    return this.#current().calibration;
  }

  /** How many blocks at the start are as the last request had them. */
  get intact(): number {
    return this.#current().intact;
  }

  /** What has been saved on the baseline's bill so far, in fresh input tokens. */
  get credit(): number {
    return this.#current().credit;
  }

  /** Just under the size at which this model last refused a request. */
  get ceiling(): number {
    return this.#current().ceiling;
  }

  get folding(): FoldingEvent["mode"] {
    const { folding, postponedUntil, history } = this.#current();
    return folding === "auto" && history.turns < postponedUntil ? "postponed" : folding;
  }

  /** Undefined for what is no message, was rewound, or is a file that is no longer pinned. */
  stateOf(id: EventId): BlockState | undefined {
    const block = this.layout.byId.get(id);
    const entry = this.history.entries.get(id);
    if (block || !entry || entry.event.type === "file") return block?.state;
    return entry.unit.removedBy && !entry.excluded ? "folded" : "excluded";
  }

  /** Whether the provider probably still holds the start of the last request. */
  isCacheWarm(now: number): boolean {
    return this.#keepsPrefix() && this.#current().isWithinLifetime(now);
  }

  request(): Request {
    const { setup, history, layout, intact, frozen, rewrittenAt } = this.#current();
    const messages = layout.blocks.map(({ id, message }): Message => {
      const event = history.entries.get(id)?.event;
      const isVoid = message.role === "assistant" && event?.type === "reply" && event.request < rewrittenAt;
      return isVoid ? { ...message, predatesRewrite: true } : message;
    });
    const shared = layout.blocks.findIndex(({ id }) => id === history.sharedUntil);
    const boundaries = new Set([shared + 1, frozen, intact, messages.length].filter((count) => count > 0));
    const { system = "", tools = [] } = setup ?? {};
    return { system, tools, messages, boundaries: [...boundaries].sort((a, b) => a - b) };
  }

  measure(): RequestMeasure {
    const { setup, layout, intact, sent, calibration } = this.#current();
    const { system = 0, tools = 0, allTools = 0 } = setup?.tokens ?? {};
    const parts = { ...Object.fromEntries(PARTS.map((part) => [part, 0])), system, tools } as Record<Part, number>;
    for (const block of layout.blocks) parts[block.part] += block.tokens;
    const tokens = system + tools + tokensOf(layout.blocks);
    const baseline = system + allTools + layout.baseline;
    const sameModel = sent && isSameModel(sent.setup, setup) && sent.setup?.system === setup?.system;
    return {
      parts,
      tokens,
      reused: this.#keepsPrefix() ? system + tools + tokensOf(layout.blocks.slice(0, intact)) : 0,
      baseline,
      baselineReused: sameModel ? Math.min(baseline, sent.request.measure.baseline) : 0,
      saved: allTools === tools ? { ...layout.saved } : { ...layout.saved, stages: allTools - tools },
      estimate: calibration.estimate(tokens),
    };
  }

  #keepsPrefix(): boolean {
    const { sent, setup } = this.#current();
    return sent !== undefined && isSameModel(sent.setup, setup) && isSamePrefix(sent.setup, setup);
  }

  #current(): ViewState {
    if (this.#applied === this.#events.length) return this.#state;
    let fresh = this.#events.slice(this.#applied);
    this.#applied = this.#events.length;
    if (fresh.some((event) => event.type === "rewind" || this.#undoneBy(event) !== undefined)) {
      const undone = new Set(this.#events.map((event) => this.#undoneBy(event)));
      this.#state = new ViewState(undone);
      fresh = currentBranch(this.#events);
    }
    for (const event of fresh) this.#state.apply(event);
    return this.#state;
  }

  #undoneBy(event: Event): EventId | undefined {
    return event.type === "mark" && this.#events[event.target]?.type === "fold" ? event.target : undefined;
  }
}

class ViewState {
  readonly history = new History();
  readonly layout = new Layout(this.history);
  calibration = new Calibration();
  setup?: SetupEvent;
  sent?: { request: RequestEvent; setup?: SetupEvent; answered: boolean };
  intact = 0;
  /** The blocks ahead of the last rewrite, which the next is likely to leave alone too. */
  frozen = 0;
  rewrittenAt: EventId = -1;
  credit = 0;
  ceiling = Infinity;
  folding: "auto" | "off" = "auto";
  postponedUntil = 0;
  readonly #undone: ReadonlySet<EventId | undefined>;

  constructor(undone: ReadonlySet<EventId | undefined> = new Set()) {
    this.#undone = undone;
  }

  apply(event: Event): void {
    const { history, layout } = this;
    const length = layout.blocks.length;
    let changed = length;
    if (isMessage(event)) {
      changed = layout.add(history.add(event));
      if (event.type === "reply") this.#answer(event);
      // The reply on its way did not see this message, yet will stand after it.
      else if (this.sent?.answered === false) this.rewrittenAt = event.id;
    } else if (event.type === "fold" && !this.#undone.has(event.id)) {
      history.fold(event);
      changed = event.reason === "recorded" ? layout.restart() : layout.redraw("sent");
      if (event.reason === "overflow" && this.sent) this.ceiling = this.sent.request.measure.tokens - 1;
    } else if (event.type === "mark" && this.#undone.has(event.target)) {
      this.postponedUntil = history.turns + POSTPONED_TURNS;
      changed = 0;
    } else if (event.type === "mark") {
      history.mark(event);
      changed = layout.redraw("all");
    } else if (event.type === "summary-edit" && history.summary?.fold.id === event.fold) {
      Object.assign(history.summary, { text: event.text, tokens: event.tokens });
      changed = layout.redraw("sent");
    } else if (event.type === "setup") {
      if (!isSameModel(this.setup, event)) this.calibration = new Calibration();
      if (!isDeepStrictEqual(this.setup?.model, event.model)) this.ceiling = Infinity;
      if (!isSamePrefix(this.setup, event)) this.rewrittenAt = event.id;
      this.setup = event;
    } else if (event.type === "request") {
      this.credit += creditOf(event.measure, this.setup?.model, this.isWithinLifetime(event.at));
      this.sent = { request: event, setup: this.setup, answered: false };
      this.intact = length;
    } else if (event.type === "spend" && event.source === "summary") {
      const { read, write, output } = ratesOf(this.setup?.model);
      const { usage } = event.charge;
      this.credit -= usage.input + usage.cacheRead * read + usage.cacheWrite * write + usage.output * output;
    } else if (this.sent && (event.type === "stop" || (event.type === "spend" && event.source !== "subagent"))) {
      this.sent.answered = true;
    } else if (event.type === "folding") {
      this.folding = event.mode === "off" ? "off" : "auto";
      this.postponedUntil = event.mode === "postponed" ? history.turns + POSTPONED_TURNS : 0;
    }
    if (changed < length) {
      this.intact = Math.min(this.intact, changed);
      this.frozen = changed;
      this.rewrittenAt = event.id;
    }
  }

  isWithinLifetime(now: number): boolean {
    return this.sent !== undefined && now - this.sent.request.at < (this.setup?.model.cache?.lifetimeMs ?? 0);
  }

  #answer({ charge }: ReplyEvent): void {
    if (!this.sent) return;
    this.sent.answered = true;
    if (!charge.estimated) this.calibration.record(this.sent.request.measure.tokens, inputTokens(charge.usage));
  }
}

export function tokensOf(blocks: readonly Block[]): number {
  return blocks.reduce((sum, block) => sum + block.tokens, 0);
}

function isSameModel(a?: SetupEvent, b?: SetupEvent): boolean {
  return a?.model.id === b?.model.id && a?.model.host === b?.model.host;
}

function isSamePrefix(a?: SetupEvent, b?: SetupEvent): boolean {
  return a?.system === b?.system && isDeepStrictEqual(a?.tools, b?.tools);
}
