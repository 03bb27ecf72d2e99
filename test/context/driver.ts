import type { Summariser } from "../../src/context/fold/summary.ts";
import { Pipeline } from "../../src/context/pipeline.ts";
import { type Policy, createPolicy } from "../../src/context/policy.ts";
import type { Message, Request } from "../../src/context/view/block.ts";
import { type ReplyPart, type Source, joinBilledText } from "../../src/conversation/content.ts";
import { Conversation, createHeader } from "../../src/conversation/conversation.ts";
import type { Event, EventOf } from "../../src/conversation/events.ts";
import type { ModelInfo } from "../../src/conversation/measures.ts";
import { lines, shaper, word } from "../trim/support.ts";

export const CACHE = { read: 0.1, write: 1.25, lifetimeMs: 300_000 };
export const SUMMARY = "Goal: fix the rounding. Done so far: read the sources. Next step: edit money.ts.";

export interface Call {
  name: string;
  args: object;
  text: string;
  source: Source;
}

/** Source code that no other `name` shares a line with. */
export const code = (name: string, count: number) =>
  lines(count, (n) => `export const ${name}_${word(n)} = compute(${n}, "${word(n + count)}");`);

export function read(path: string, body: string, firstLine = 1): Call {
  const totalLines = firstLine - 1 + body.split("\n").length;
  const source = { kind: "read", path, firstLine, totalLines, ranged: firstLine > 1 } as const;
  return { name: "read_file", args: { path }, text: `${path} (${totalLines} lines)\n${body}`, source };
}

export const readOf = (name: string, count = 60) => read(`src/${name}.ts`, code(name, count));

export function command(line: string, output: string, exitCode = 0): Call {
  const source = { kind: "command", command: line, exitCode } as const;
  return { name: "run_command", args: { command: line }, text: `Exit code ${exitCode}\n${output}`, source };
}

/** A command whose output, of some 350 tokens, trimming leaves alone. */
export const chore = (n: number) =>
  command(
    `node job-${n}`,
    lines(20, (line) => [1, 2, 3, 4].map((k) => word(n * 100 + line * 4 + k)).join(" ")),
  );

export function edit(path: string, old_string: string, new_string: string): Call {
  const source: Source = { kind: "edit", paths: [path] };
  return { name: "edit_file", args: { path, old_string, new_string }, text: `Edited ${path}`, source };
}

export const textOf = (message: Message) =>
  message.role === "assistant" ? joinBilledText(message.parts) : message.text;
export const allText = (request: Request) => request.messages.map(textOf).join("\n");
export const occurrences = (request: Request, text: string) => allText(request).split(text).length - 1;

/** Throws what a strict provider would answer. */
export function assertValid({ messages }: Request): void {
  if (messages[0]?.role !== "user") throw new Error("The first message is not the user's");
  let open: string[] = [];
  for (const message of messages) {
    if (message.role === "tool") {
      if (open.shift() !== message.callId) throw new Error(`Result ${message.callId} has no call`);
    } else if (open.length > 0) {
      throw new Error(`Call ${open[0]} has no result`);
    } else if (message.role === "assistant") {
      if (message.parts.every((part) => part.type === "reasoning")) throw new Error("A reply holds only reasoning");
      open = message.parts.flatMap((part) => (part.type === "call" ? part.id : []));
    }
    if (textOf(message) === "" || !textOf(message).isWellFormed()) throw new Error("A text is empty or malformed");
  }
  if (open.length > 0) throw new Error(`Call ${open[0]} has no result`);
}

/** Drives the real pipeline with scripted replies and results, where the loop would. */
export class Driver {
  pipeline: Pipeline;
  now = 0;
  /** How long each reply takes. */
  replyMs = 0;
  model: ModelInfo;
  system = "You are a coding agent.";
  /** The provider's count of a request, where it reports one. */
  report?: (counted: number) => number;
  /** The share of that count which it reports as read from its cache. */
  cachedShare = 0;
  readonly requests: Request[] = [];
  readonly summaryRequests: Request[] = [];
  summary: () => ReturnType<Summariser> | Awaited<ReturnType<Summariser>> = () => ({ text: SUMMARY, complete: true });

  constructor(model: Partial<ModelInfo> = {}, policy: Policy = createPolicy("balanced")) {
    const defaults = { provider: "test", id: "scripted", host: "", contextWindow: 200_000, maxOutput: 0, cache: CACHE };
    this.model = { ...defaults, ...model };
    this.pipeline = this.#open([], policy);
  }

  get events() {
    return this.pipeline.conversation.events;
  }

  get view() {
    return this.pipeline.view;
  }

  eventsOf<Type extends Event["type"]>(type: Type) {
    return this.events.filter((event) => event.type === type) as EventOf<Type>[];
  }

  readonly summarise: Summariser = async (request, tokens) => {
    assertValid(request);
    this.summaryRequests.push(request);
    const usage = { input: 0, cacheRead: tokens, cacheWrite: 0, output: 30 };
    const charge = { model: this.model.id, usage, estimated: true };
    this.pipeline.conversation.append({ type: "spend", source: "summary", charge });
    return this.summary();
  };

  /** Starts again from what a store would hold. */
  reload(): void {
    this.pipeline = this.#open(JSON.parse(JSON.stringify(this.events)), this.pipeline.policy);
  }

  async say(text: string) {
    await this.#setUp();
    await this.pipeline.addUser(text);
    return this.events.length - 1;
  }

  async prepare(overflowed = false) {
    await this.#setUp();
    return this.pipeline.prepare(this.summarise, overflowed);
  }

  /** The next request, checked. */
  async next(overflowed = false) {
    const prepared = await this.prepare(overflowed);
    if (!prepared.fits) throw new Error(prepared.problem);
    const request = this.pipeline.view.request();
    assertValid(request);
    return request;
  }

  /** One request, its reply and the results. Returns the ids of the reply and of each result. */
  async turn(calls: Call | Call[], speech: ReplyPart[] = []) {
    await this.next();
    return this.answer([calls].flat(), speech);
  }

  async answer(calls: Call[], speech: ReplyPart[] = []) {
    const { request, event } = this.pipeline.send();
    this.requests.push(request);
    this.now += this.replyMs;
    const idOf = (at: number) => `call_${event.id}_${at}`;
    const parts = calls.map(({ name, args }, at): ReplyPart => {
      return { type: "call", id: idOf(at), name, arguments: JSON.stringify(args) };
    });
    const reported = this.report?.(event.measure.tokens) ?? 0;
    const cacheRead = Math.floor(reported * this.cachedShare);
    const usage = { input: reported - cacheRead, cacheRead, cacheWrite: 0, output: 0 };
    const reply = await this.pipeline.addReply({
      request: event.id,
      origin: { provider: "test", model: this.model.id },
      parts: [...speech, ...parts],
      finish: "complete",
      stage: "explore",
      charge: { model: this.model.id, usage, estimated: !this.report },
    });
    const results: number[] = [];
    for (const [at, { name, text, source }] of calls.entries()) {
      results.push((await this.pipeline.addResult({ callId: idOf(at), tool: name, text, source })).id);
    }
    return { reply: reply.id, results, result: results[0] };
  }

  finish(text: string) {
    return this.turn([], [{ type: "text", text }]);
  }

  async chores(count: number) {
    for (let turn = 0; turn < count; turn++) await this.turn(chore(this.events.length));
  }

  foldNow(upTo?: number) {
    return this.pipeline.foldNow(this.summarise, upTo);
  }

  #setUp() {
    return this.pipeline.setUp({ model: this.model, system: this.system, tools: [] });
  }

  #open(events: Event[], policy: Policy) {
    return new Pipeline(new Conversation(createHeader("/project"), events, { now: () => this.now }), shaper, policy);
  }
}
