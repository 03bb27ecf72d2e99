import * as l10n from "@vscode/l10n";
import { randomBytes } from "node:crypto";
import { type CallOptions, type Completion, ModelError } from "../../agent/model/model.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import type { Request } from "../../context/index.ts";
import type { Opaque, ReplyPart, ToolCall } from "../../conversation/content.ts";
import type { ModelInfo, Usage } from "../../conversation/measures.ts";
import { LIMITS } from "../../limits.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";
import type { SilenceWatch } from "../endpoint/timeout.ts";
import type { CallTuning, Features } from "./features.ts";

export interface ModelConnection {
  endpoint: Endpoint;
  settings: ModelSettings;
  info: ModelInfo;
}

export interface WireCall extends CallTuning, Pick<CallOptions, "signal" | "cacheKey" | "isRefresh"> {
  features: Features;
}

/** A wire speaks one provider protocol: it sends a request and streams the answer into `reply`. */
export type Wire = (request: Request, reply: ReplyDraft, call: WireCall) => Promise<void>;

/** A part of a reply that is text or reasoning. */
type Passage = Exclude<ReplyPart, ToolCall>;

/** `place` is the number of passages ahead of the call. Without it, the call comes last. */
export type PlacedCall = Omit<ToolCall, "type"> & { place?: number };

/** Providers allow four cache breakpoints, and the system prompt takes one. */
const MAX_BREAKPOINTS = 3;

/** A reply as it streams in. */
export class ReplyDraft {
  readonly parts: ReplyPart[] = [];
  /** The provider has begun to answer, and so may bill. */
  hasStarted = false;
  usage?: Usage;
  reasoning?: number;
  billed?: number;
  /** The provider says that it served the reply in its flex tier. */
  isFlex = false;
  /** Unset until the provider says that the reply has ended. */
  finish?: Completion["finish"];
  readonly silence: SilenceWatch;
  readonly #passages = new Map<string, Passage>();
  readonly #onProgress: CallOptions["onProgress"];
  #size = 0;

  constructor(onProgress: CallOptions["onProgress"], silence: SilenceWatch) {
    this.silence = silence;
    this.#onProgress = onProgress;
  }

  /** The number of characters received so far, including those of calls. */
  get size(): number {
    return this.#size;
  }

  /** Adds to the passage that `id` names, which begins where it is first written to. */
  write(type: Passage["type"], id: string, delta: string, opaque?: Opaque): void {
    let passage = this.#passages.get(type + id);
    if (!passage) {
      passage = { type, text: "" };
      this.#passages.set(type + id, passage);
      this.parts.push(passage);
    }
    passage.text += delta;
    for (const [provider, fields] of Object.entries(opaque ?? {})) {
      const given = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
      const merged = { ...passage.opaque?.[provider], ...Object.fromEntries(given) };
      if (given.length > 0) passage.opaque = { ...passage.opaque, [provider]: merged };
    }
    this.countReceived(delta);
    if (delta) this.#onProgress({ type, delta });
  }

  /** Adds a call, with a new id if the server gave none or repeated one. */
  call(call: Omit<ToolCall, "type">, at = this.parts.length): void {
    const isDuplicateId = this.parts.some((part) => part.type === "call" && part.id === call.id);
    this.parts.splice(at, 0, { type: "call", ...call, id: call.id && !isDuplicateId ? call.id : createCallId() });
  }

  /** Inserts calls between the passages, because signed reasoning must be sent back in its original order. */
  placeCalls(calls: PlacedCall[]): void {
    let at = 0;
    for (const [earlierCalls, { place = Infinity, ...call }] of calls.entries()) {
      at = Math.max(at, place + earlierCalls);
      this.call(call, at++);
    }
  }

  notify(text: string): void {
    this.#onProgress({ type: "notice", kind: "other", text });
  }

  /** Counts received characters, and throws once the stream is too long to be a real reply. */
  countReceived(delta: string): void {
    if (delta) this.silence.noteContent();
    this.#size += delta.length;
    if (this.#size > LIMITS.outputBytes) throw createEndlessReplyError();
  }
}

export function createEndlessReplyError(): ModelError {
  return new ModelError("request", l10n.t("The model's reply does not end. Set a limit on its output."));
}

/** The id has nine letters and digits, which is what the strictest provider requires. */
export function createCallId(): string {
  return `c${randomBytes(4).toString("hex")}`;
}

/** The indexes of the messages to mark as ends of a cached prefix. */
export function chooseBreakpoints({ messages, boundaries }: Request): Set<number> {
  // Not every provider lets a reply carry a mark, so the message before it is marked instead.
  const ends = boundaries.map((count) => (messages[count - 1]?.role === "assistant" ? count - 2 : count - 1));
  const indexes = [...new Set(ends)].filter((at) => at >= 0);
  // Early breakpoints survive folds, so they are kept. The provider finds the previous request's end by looking back.
  return new Set(
    indexes.length > MAX_BREAKPOINTS ? [...indexes.slice(0, MAX_BREAKPOINTS - 1), ...indexes.slice(-1)] : indexes,
  );
}
