import { isDeepStrictEqual } from "node:util";
import { View } from "../../src/context/view/view.ts";
import type { Source, Trim } from "../../src/conversation/content.ts";
import { Conversation, createHeader } from "../../src/conversation/conversation.ts";
import type { EventDraft, FoldEvent, NoticeEvent, ReplyEvent, ResultEvent } from "../../src/conversation/events.ts";
import type { Charge, ModelInfo, Prices } from "../../src/conversation/measures.ts";

export const PRICES: Prices = { currency: "USD", input: 1, cacheRead: 0.1, cacheWrite: 1.25, output: 5 };
export const MODEL: ModelInfo = {
  provider: "openai-compatible",
  id: "model",
  host: "127.0.0.1",
  contextWindow: 200_000,
  maxOutput: 4000,
  prices: PRICES,
  cache: { read: 0.1, write: 1.25, lifetimeMs: 300_000 },
};
export const TASK = "Fix the rounding of invoice totals in the billing module";

export interface Turn extends Partial<
  Pick<ResultEvent, "tool" | "text" | "tokens" | "failure" | "changes" | "opened">
> {
  source?: Source;
  path?: string;
  trim?: Partial<Trim>;
  charge?: Partial<Charge>;
  finish?: ReplyEvent["finish"];
  /** Logged between the request and its reply. */
  notice?: NoticeEvent["kind"];
}

const isSame = (a: object, b: object) => a === b || isDeepStrictEqual(a, b);

/** An amount in dollars, as a charge. */
export function dollars(amount: number): Charge {
  const usage = { input: amount * 1e6, cacheRead: 0, cacheWrite: 0, output: 0 };
  return { model: MODEL.id, usage, estimated: false, prices: PRICES };
}

export function read(path: string, firstLine = 1): Turn {
  return { tool: "read_file", path, source: { kind: "read", path, firstLine, ranged: false } };
}

/** Writes a log with chosen token counts. Requests are measured by the real view and billed by a prefix cache. */
export class Run {
  now = Date.UTC(2026, 0, 15, 12);
  readonly conversation: Conversation;
  readonly events;
  readonly view: View;
  #cached = { blocks: [] as object[], at: -Infinity };

  constructor(model: Partial<ModelInfo> = {}, conversation?: Conversation) {
    this.conversation = conversation ?? new Conversation(createHeader("/project"), [], { now: () => this.now });
    this.events = this.conversation.events;
    this.view = new View(this.events);
    this.setUp(model);
    this.add({ type: "user", text: TASK, tokens: 12 });
  }

  add<D extends EventDraft>(draft: D) {
    return this.conversation.append(draft);
  }

  setUp(model: Partial<ModelInfo> = {}, names = ["read_file", "edit_file"]) {
    const tools = names.map((name) => ({ name, description: name, parameters: {} }));
    const tokens = { system: 400, rules: 100, tools: 600 };
    const prefix = { system: "System.", tools, tokens, ruleFiles: [{ name: "AGENTS.md", tokens: tokens.rules }] };
    this.add({ type: "setup", model: { ...MODEL, ...model }, preset: "balanced", ...prefix });
  }

  /** A request, a reply that calls one tool, and its result. */
  turn({ tool = "run_command", tokens = 1000, path, trim, charge, finish = "complete", notice, ...rest }: Turn = {}) {
    this.now += 5000;
    const callId = `call-${this.events.length}`;
    const billed = { ...this.#bill(), ...charge };
    const request = this.add({ type: "request", measure: this.view.measure() });
    if (notice) this.add({ type: "notice", kind: notice, text: notice });
    const reply = this.add({
      type: "reply",
      request: request.id,
      origin: { provider: MODEL.provider, model: billed.model },
      parts: [
        {
          type: "call",
          id: callId,
          name: tool,
          arguments: JSON.stringify(tool === "edit_file" ? { edits: [{ file_path: path }] } : { path }),
        },
      ],
      finish,
      stage: "explore",
      tokens: 20,
      charge: billed,
    });
    const result = this.add({
      type: "result",
      callId,
      tool,
      text: `Output of ${callId}`,
      source: { kind: "other" },
      tokens,
      baselineTokens: tokens,
      trim: trim && { text: `Short form of ${callId}`, tokens: 100, strategy: "commands", partial: true, ...trim },
      ...rest,
    });
    return { request, reply, result };
  }

  turns(count: number, turn: Turn = {}) {
    return Array.from({ length: count }, () => this.turn(turn));
  }

  stub(...targets: number[]) {
    return this.#fold({ depth: "stubs", stubs: targets.map((target) => ({ target, text: "Stub", tokens: 10 })) });
  }

  /** Replaces all replies so far, at the given charge. */
  summarise(text: string, charge = dollars(0.001)) {
    this.add({ type: "spend", source: "summary", charge });
    const removed = this.view.blocks.filter(({ part }) => part === "assistant").map(({ id }) => id);
    return this.#fold({ depth: "summary", removed, summary: { text, tokens: 200 } });
  }

  #fold(fold: Partial<FoldEvent> & Pick<FoldEvent, "depth">) {
    return this.add({ type: "fold", reason: "pays", stubs: [], removed: [], before: 2, after: 1, ...fold });
  }

  #bill(): Charge {
    const { blocks, setup } = this.view;
    const { model, tools } = setup!;
    const sizes = [1000, ...blocks.map(({ tokens }) => tokens)];
    const sent = [tools, ...blocks.map(({ message }) => message)];
    const isWarm = this.now - this.#cached.at < (model.cache?.lifetimeMs ?? 0);
    const differsAt = isWarm ? sent.findIndex((block, at) => !isSame(block, this.#cached.blocks[at])) : 0;
    const sum = (some: number[]) => some.reduce((total, size) => total + size, 0);
    const cacheRead = sum(differsAt < 0 ? sizes : sizes.slice(0, differsAt));
    const fresh = { [model.cache ? "cacheWrite" : "input"]: sum(sizes) - cacheRead };
    this.#cached = { blocks: sent, at: this.now };
    const usage = { input: 0, cacheWrite: 0, cacheRead, output: 20, ...fresh };
    return { model: model.id, usage, estimated: false, prices: model.prices };
  }
}
