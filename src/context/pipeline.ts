import * as l10n from "@vscode/l10n";
import { createTwoFilesPatch, OMIT_HEADERS } from "diff";
import { isDeepStrictEqual } from "node:util";
import {
  type Content,
  type Image,
  joinBilledText,
  type ReplyPart,
  type Source,
  type ToolSpec,
} from "../conversation/content.ts";
import { Conversation } from "../conversation/conversation.ts";
import type {
  EventDraft,
  FoldEvent,
  Guidance,
  MarkEvent,
  ReplyEvent,
  RequestEvent,
  ResultEvent,
  UserEvent,
} from "../conversation/events.ts";
import type { EventId, ModelInfo } from "../conversation/measures.ts";
import { LIMITS } from "../limits.ts";
import { analyseCommand } from "../shell/analysis.ts";
import { MESSAGE_TOKENS, type Request } from "./view/block.ts";
import type { FoldDependencies } from "./fold/apply.ts";
import { foldIfDue, foldOnDemand } from "./fold/run.ts";
import { describeRoomLeft, measureRoom } from "./fold/space.ts";
import type { Summariser } from "./fold/summary.ts";
import type { Policy } from "./policy.ts";
import { removeRepeats } from "./fold/repeats.ts";
import type { ShapedResult, Shaper } from "./trim/arrival.ts";
import { View } from "./view/view.ts";

/** Providers scale an image down to about this many tokens. */
const IMAGE_TOKENS = 1200;
/** A longer file's token count is extrapolated from this many characters, since it is only used for statistics. */
const COUNTED_CHARS = 100_000;

export interface RequestPrefix {
  model: ModelInfo;
  /** The system prompt, which includes the rules. */
  system: string;
  rules?: string;
  ruleFiles?: { name: string; text: string }[];
  tools: ToolSpec[];
}

type ToolOutput = Omit<EventDraft<ResultEvent>, "type" | "opened" | keyof ShapedResult> & {
  opened?: { path: string; text: string }[];
};

/** Masks secrets. `followsProgram` means that a program just ran and may have created new secret files. */
export type MaskSecrets = (text: string, followsProgram?: boolean) => Promise<string>;

export type PreparedRequest = { fits: true } | { fits: false; problem: string };

/** Adds every message to a conversation and builds every request from it, for live runs, sub-agents and replay. */
export class Pipeline {
  readonly conversation: Conversation;
  readonly view: View;
  policy: Policy;
  readonly #shaper: Shaper;
  readonly #fileSizes = new Map<string, number>();
  /** All text from files, programs and servers passes through it, so that no secret is stored or sent. */
  readonly #mask: MaskSecrets;

  constructor(conversation: Conversation, shaper: Shaper, policy: Policy, mask: MaskSecrets = async (text) => text) {
    this.conversation = conversation;
    this.view = new View(conversation.events);
    this.policy = policy;
    this.#shaper = shaper;
    this.#mask = mask;
  }

  /** Call it before each request, and before the first message. It logs only a change. */
  async setUp({ model, system, rules = "", ruleFiles = [], tools }: RequestPrefix): Promise<void> {
    // Through JSON, so that it compares equal to what a reloaded log holds.
    const next = JSON.parse(JSON.stringify({ model, preset: this.policy.preset, system, tools })) as object;
    const { setup } = this.view;
    if (setup && isDeepStrictEqual({ ...setup, ...next }, setup)) return;
    const tokens = {
      system: (await this.#count(system)) + MESSAGE_TOKENS,
      rules: await this.#count(rules),
      tools: await this.#count(JSON.stringify(tools)),
    };
    const sizes = await this.#shaper.count(ruleFiles.map(({ text }) => text));
    const files = ruleFiles.map(({ name }, index) => ({ name, tokens: sizes[index] ?? 0 }));
    this.conversation.append({
      type: "setup",
      model,
      preset: this.policy.preset,
      system,
      tools,
      tokens,
      ...(files.length > 0 && { ruleFiles: files }),
      ...next,
    });
  }

  async addUser(text: string, how?: Pick<UserEvent, "typed" | "readOnly">): Promise<void> {
    this.conversation.append({ type: "user", text, ...how, tokens: await this.#count(text) });
  }

  async addNote(given: string, shared?: boolean): Promise<void> {
    const text = await this.#mask(given);
    this.conversation.append({ type: "note", text, shared, tokens: await this.#count(text) });
  }

  async addGuidance({ text, ...guidance }: Guidance): Promise<EventId> {
    const tokens = await this.#count(text);
    return this.conversation.append({ type: "note", text, guidance, tokens }).id;
  }

  async addAttachment(label: string, text: string, source: Source, inText?: boolean): Promise<void> {
    await this.#trimAndLog(await this.#mask(text), source, (content) =>
      this.conversation.append({ type: "attachment", label, inText, ...content }),
    );
  }

  addImage(label: string, image: Image, inText?: boolean): void {
    const size = { tokens: IMAGE_TOKENS, baselineTokens: IMAGE_TOKENS };
    const text = `[Image: ${label}]`;
    this.conversation.append({ type: "attachment", label, image, inText, text, source: { kind: "other" }, ...size });
  }

  async addReply(reply: Omit<EventDraft<ReplyEvent>, "type" | "tokens">): Promise<ReplyEvent> {
    return this.conversation.append({ type: "reply", ...reply, tokens: await this.countParts(reply.parts) });
  }

  /** Await each of a reply's results before adding the next, since each is trimmed to the room that is left. */
  async addResult({ opened, ...output }: ToolOutput): Promise<ResultEvent> {
    const result = {
      ...(await this.#maskResult(output)),
      ...(opened?.[0] && { opened: await Promise.all(opened.map((file) => this.#measureFile(file))) }),
    };
    return this.#trimAndLog(result.text, result.source, (content) => {
      const afterword = describeRoomLeft(content, this.view, this.policy);
      return this.conversation.append({ type: "result", ...result, ...content, ...(afterword && { afterword }) });
    });
  }

  /** Answers the calls that a stop or a crash left open. Nothing is run again. */
  async closeOpenCalls(): Promise<void> {
    for (const call of this.view.history.listOpenCalls()) {
      const text = "Interrupted, effects unknown.";
      await this.addResult({
        callId: call.id,
        tool: call.name,
        text,
        source: { kind: "other" },
        failure: "interrupted",
      });
    }
  }

  listPinnedPaths(): string[] {
    return [...this.view.history.pinnedFiles.values()].flatMap(([first]) => first?.event.path ?? []);
  }

  /** Pins a file, or brings its pin up to date. */
  async pinFile(path: string, text: string): Promise<void> {
    const versions = [...this.view.history.pinnedFiles.values()].find(([first]) => first?.event.path === path);
    const [first, last] = [versions?.[0]?.event, versions?.at(-1)?.event];
    if (last?.text === text) return;
    const file = { type: "file", path, text, tokens: await this.#count(text) } as const;
    if (!first || !last) return void this.conversation.append(file);
    const options = { context: 2, timeout: LIMITS.diffMs, headerOptions: OMIT_HEADERS };
    const diff = createTwoFilesPatch(path, path, last.text, text, "", "", options) ?? `It now reads:\n${text}`;
    this.conversation.append({ ...file, update: { of: first.id, diff, tokens: await this.#count(diff) } });
  }

  /** Throws, with the reason, where the request would not stay valid. */
  mark(action: MarkEvent["action"], target: EventId): void {
    const { history } = this.view;
    const entry = history.entries.get(target);
    const isUndo = action === "restore" && this.conversation.events[target]?.type === "fold";
    if (!entry && !isUndo) throw new Error(l10n.t("That is not a message of this conversation."));
    if (entry?.event.type === "file" && (action === "pin" || action === "restore")) return;
    if (action === "exclude" && history.isAlwaysSent(target)) {
      throw new Error(l10n.t("Your first and latest messages are always sent. Edit the message instead."));
    }
    if (action === "exclude" && entry?.event.type === "reply" && entry.unit.entries.slice(1).some((e) => e.pinned)) {
      throw new Error(l10n.t("One of this reply's results is pinned. Unpin it first."));
    }
    this.conversation.append({ type: "mark", action, target });
  }

  async editSummary(fold: EventId, text: string): Promise<void> {
    if (text.trim() === "") throw new Error(l10n.t("A summary cannot be empty. Undo the fold instead."));
    this.conversation.append({ type: "summary-edit", fold, text, tokens: await this.#count(text) });
  }

  /**
   * Folds on demand: all but the newest turn, or up to and including `upTo`. Undefined where nothing was folded.
   * Rejects where the summary's call failed.
   */
  foldNow(summarise: Summariser | undefined, upTo = Infinity): Promise<FoldEvent | undefined> {
    return foldOnDemand(this.#gatherFoldDependencies(summarise), upTo);
  }

  /**
   * Folds if that saves money or the window requires it. With `overflowed`, the provider refused the last request as
   * too long, so the next one fits only if it is smaller.
   */
  async prepare(summarise: Summariser | undefined, overflowed = false): Promise<PreparedRequest> {
    await this.closeOpenCalls();
    const problem = await foldIfDue(this.#gatherFoldDependencies(summarise), overflowed);
    return problem === undefined ? { fits: true } : { fits: false, problem };
  }

  /** A copy in memory, on which `prepare` shows what the next request will be without changing this conversation. */
  fork(): Pipeline {
    const { header, events, now } = this.conversation;
    return new Pipeline(new Conversation(header, [...events], { now }), this.#shaper, this.policy, this.#mask);
  }

  /** Logs the request as it leaves. It includes any pin that has come in since `prepare`. */
  send(): { request: Request; event: RequestEvent } {
    const request = this.view.request();
    return { request, event: this.conversation.append({ type: "request", measure: this.view.measure() }) };
  }

  countParts(parts: readonly ReplyPart[]): Promise<number> {
    return this.#count(joinBilledText(parts));
  }

  #gatherFoldDependencies(summarise: Summariser | undefined): FoldDependencies {
    return { conversation: this.conversation, view: this.view, shaper: this.#shaper, policy: this.policy, summarise };
  }

  async #maskResult(output: Omit<ToolOutput, "opened">): Promise<Omit<ToolOutput, "opened">> {
    const { source, changes, forUser } = output;
    const text = await this.#mask(output.text, source.kind === "command" && !analyseCommand(source.command).onlyReads);
    const masked = { ...output, text };
    if (changes)
      masked.changes = await Promise.all(changes.map(async (each) => ({ ...each, diff: await this.#mask(each.diff) })));
    if (forUser?.text) masked.forUser = { ...forUser, text: await this.#mask(forUser.text) };
    return masked;
  }

  async #count(text: string): Promise<number> {
    const [tokens = 0] = await this.#shaper.count([text]);
    return tokens;
  }

  async #measureFile({ path, text }: { path: string; text: string }): Promise<{ path: string; tokens: number }> {
    const [key, start] = [`${text.length} ${path}`, text.slice(0, COUNTED_CHARS)];
    const tokens =
      this.#fileSizes.get(key) ?? Math.round(((await this.#count(start)) * text.length) / (start.length || 1));
    this.#fileSizes.set(key, tokens);
    return { path, tokens };
  }

  async #trimAndLog<Logged>(text: string, source: Source, log: (content: Content) => Logged): Promise<Logged> {
    for (;;) {
      const id = this.conversation.nextId;
      const shape = await this.#shaper.shape({ id, text, source, policy: this.policy, room: measureRoom(this.view) });
      const content = await this.#removeRepeats({ text, source, ...shape }, id);
      // The markers name the event's id, so the text is trimmed again if another event took that id meanwhile.
      if (id === this.conversation.nextId) return log(content);
    }
  }

  async #removeRepeats(content: Content, id: EventId): Promise<Content> {
    const rest = this.policy.strategies.has("rereads") ? removeRepeats(content, id, this.view) : undefined;
    if (!rest) return content;
    const { trim: standalone } = content;
    const tokens = await this.#count(rest.text);
    const partial = standalone?.partial ?? false;
    return { ...content, trim: { ...rest, tokens, strategy: "rereads", partial, standalone } };
  }
}
