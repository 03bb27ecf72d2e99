import { setImmediate } from "node:timers/promises";
import { Pipeline, type Policy, type Request, type Shaper, type Summariser } from "../context/index.ts";
import { type ReplyPart, type Source } from "../conversation/content.ts";
import { Conversation, createHeader } from "../conversation/conversation.ts";
import type { Charge, ModelInfo, Prices, Stage } from "../conversation/measures.ts";
import { Ledger } from "../usage/ledger.ts";
import { convertToOwnResult } from "./import/unwrap.ts";
import type { RecordedMessage, RecordedRun } from "./recorded.ts";
import { classifyCall, inferStage } from "./tool-kinds.ts";

/** A replay calls no model, so each summary is replaced by filler text of this many tokens. */
export const STAND_IN_TOKENS = 500;
const STAND_IN = "A model would write its summary here. ".repeat(STAND_IN_TOKENS / 8 + 1);
/** Replay assumes the most common prices and lifetime of a prompt cache. */
const CACHE = { read: 0.1, write: 1.25, lifetimeMs: 5 * 60_000 };

export interface ReplayOptions {
  shaper: Shaper;
  policy: Policy;
  /** The default is so large that no fold is forced. */
  contextWindow?: number;
  prices?: Prices;
  signal?: AbortSignal;
  onProgress?: (share: number) => void;
  /** Receives each request of the main agent, as it would have been sent. */
  onRequest?: (request: Request, isSummary: boolean) => void;
  /** For each request: what the other agent's line numbers and wrappers would have added to it. */
  onWrapping?: (tokens: number) => void;
}

/** Runs a recorded run through the pipeline, and returns the conversation that Tokenfold would have had. */
export async function replay(run: RecordedRun, options: ReplayOptions): Promise<Conversation> {
  const total = run.sidechains.reduce((count, messages) => count + messages.length, run.messages.length);
  let done = 0;
  const play = async (messages: RecordedMessage[], onRequest?: ReplayOptions["onRequest"]): Promise<Conversation> => {
    const player = new Player(run.model ?? "recorded", messages[0]?.at, { ...options, onRequest });
    await player.start();
    for (const message of messages) {
      options.signal?.throwIfAborted();
      await player.play(message);
      options.onProgress?.((done += 1) / total);
      await setImmediate();
    }
    return player.conversation;
  };

  const main = await play(run.messages, (request, isSummary) => options.onRequest?.(request, isSummary));
  for (const messages of run.sidechains) {
    const { events, header } = await play(messages);
    for (const { id, measure } of new Ledger(events).rows) {
      const event = events[id];
      if (event?.type !== "reply" && event?.type !== "spend") continue;
      const purpose = event.type === "spend" ? event.source : undefined;
      main.append({ type: "spend", source: "subagent", purpose, agent: header.id, charge: event.charge, measure });
    }
  }
  return main;
}

/** Plays the agent loop's part, with the recording in place of the model and the tools. */
class Player {
  readonly conversation: Conversation;
  readonly #pipeline: Pipeline;
  readonly #model: ModelInfo;
  readonly #options: ReplayOptions;
  #now: number;
  #stage: Stage = "explore";
  #lastCommand?: Source;
  #wrapping = 0;

  constructor(model: string, start: number | undefined, options: ReplayOptions) {
    const { shaper, policy, prices, contextWindow = 1_000_000 } = options;
    this.#now = start ?? Date.now();
    this.conversation = new Conversation({ ...createHeader(""), createdAt: this.#now }, [], { now: () => this.#now });
    this.#pipeline = new Pipeline(this.conversation, shaper, policy);
    const cache = prices?.input
      ? { ...CACHE, read: prices.cacheRead / prices.input, write: prices.cacheWrite / prices.input }
      : CACHE;
    this.#model = { provider: "replay", id: model, host: "", contextWindow, maxOutput: 0, prices, cache };
    this.#options = options;
  }

  start(): Promise<void> {
    return this.#pipeline.setUp({ model: this.#model, system: "", tools: [] });
  }

  async play(message: RecordedMessage): Promise<void> {
    // A reply's time is when it ended; its request left when the message before it came.
    if (message.role === "assistant") return this.#reply(message);
    this.#now = Math.max(this.#now, message.at ?? 0);
    if (message.role === "user") return this.#pipeline.addUser(message.text);
    if (message.role === "note") return this.#pipeline.addNote(message.text);
    if (message.role === "compaction") return this.#restart(message.text);
    const call = this.#pipeline.view.history.listOpenCalls().find(({ id }) => id === message.callId);
    if (!call) return;
    const { text, source } = message.source
      ? { text: message.text, source: message.source }
      : convertToOwnResult(message.text, classifyCall(call, this.#lastCommand));
    if (source.kind === "command") this.#lastCommand = source;
    const failure = message.failed ? "error" : undefined;
    const own = await this.#pipeline.addResult({ callId: call.id, tool: call.name, text, source, failure });
    if (text === message.text || !this.#options.onWrapping) return;
    const [recorded = 0] = await this.#options.shaper.count([message.text]);
    this.#wrapping += Math.round(((recorded - own.tokens) * own.baselineTokens) / Math.max(1, own.tokens));
  }

  async #reply({ text, calls, at }: Extract<RecordedMessage, { role: "assistant" }>): Promise<void> {
    const pipeline = this.#pipeline;
    const prepared = await pipeline.prepare(this.#summarise);
    if (!prepared.fits) throw new Error(prepared.problem);
    const parts: ReplyPart[] = calls.map((call) => ({ type: "call", ...call }));
    if (text !== "") parts.unshift({ type: "text", text });
    const charge = this.#charge(pipeline.view.measure().tokens, await pipeline.countParts(parts));
    const { request, event } = pipeline.send();
    this.#options.onRequest?.(request, false);
    this.#options.onWrapping?.(this.#wrapping);
    this.#now = Math.max(this.#now, at ?? 0);
    const origin = { provider: this.#model.provider, model: this.#model.id };
    const stage = (this.#stage = inferStage(calls.map((call) => classifyCall(call, this.#lastCommand))) ?? this.#stage);
    await pipeline.addReply({ request: event.id, origin, parts, finish: "complete", stage, charge });
  }

  readonly #summarise: Summariser = (request, tokens) => {
    this.#options.onRequest?.(request, true);
    this.conversation.append({ type: "spend", source: "summary", charge: this.#charge(tokens, STAND_IN_TOKENS) });
    return Promise.resolve({ text: STAND_IN, complete: true });
  };

  /** The recorded agent compacted its history here. The baseline does too, so this is not counted as our saving. */
  async #restart(summary: string): Promise<void> {
    const { view } = this.#pipeline;
    const removed = view.history.units.flatMap(({ entries: [head] }) => head?.event.id ?? []);
    const before = view.measure().tokens;
    this.conversation.append({
      type: "fold",
      reason: "recorded",
      depth: "summary",
      stubs: [],
      removed,
      before,
      after: 0,
    });
    this.#wrapping = 0;
    if (summary !== "") await this.#pipeline.addNote(summary);
  }

  #charge(tokens: number, output: number): Charge {
    const { view } = this.#pipeline;
    const cacheRead = view.isCacheWarm(this.#now) ? Math.min(tokens, view.measure().reused) : 0;
    const usage = { input: 0, cacheRead, cacheWrite: tokens - cacheRead, output };
    return { model: this.#model.id, usage, estimated: true, prices: this.#model.prices };
  }
}
