import type { Request } from "../../context/index.ts";
import type { ReplyPart } from "../../conversation/content.ts";
import type { NoticeEvent } from "../../conversation/events.ts";
import type { Fix } from "../../conversation/fix.ts";
import type { ModelInfo, Prices, Usage } from "../../conversation/measures.ts";
import type { ModelSettings } from "../settings.ts";

/** What a call produced, whether or not it came to an end. */
export interface ModelOutput {
  parts: ReplyPart[];
  /** Absent where the provider reported none. */
  usage?: Usage;
  /** The share of the output that the provider counted as reasoning. */
  reasoning?: number;
  /** The prices of this call, if they differ from the model's usual ones. */
  prices?: Prices;
  billed?: number;
}

export interface Completion extends ModelOutput {
  finish: "complete" | "length" | "refused";
}

/** The attempt that follows a wait, and how many there may be. */
export interface Attempt {
  number: number;
  of: number;
}

/**
 * `silent` says that the endpoint has sent no content since `since`, and that the call times out at `until` (both in
 * epoch milliseconds). `heard` says that the silence is over.
 */
export type SilenceUpdate =
  | { type: "silent"; host: string; since: number; until: number; keptAlive: boolean }
  | { type: "heard" };

/** The call is held back by our limiter or before a retry. */
export interface WaitUpdate {
  type: "wait";
  until: number;
  reason: "rate-limit" | "retry";
  attempt?: Attempt;
}

export type CallProgress =
  | SilenceUpdate
  | WaitUpdate
  | { type: "text" | "reasoning"; delta: string }
  /** An attempt failed and another follows. The text that it streamed is to be discarded. */
  | { type: "attempt-failed"; error: ModelError }
  | { type: "notice"; kind: NoticeEvent["kind"]; text: string };

export interface CallOptions {
  signal: AbortSignal;
  /** Routes related requests to the same cache. Sub-agents use their parent's. */
  cacheKey: string;
  /** Our own estimate of the request's input tokens. */
  estimate: number;
  /** Present if the call writes a summary. `cachedTokens` is how much of it the provider's cache should still hold. */
  summary?: { cachedTokens: number };
  /** A failure is reported at once instead of being tried again. */
  isSingleAttempt?: boolean;
  /** The call only renews the provider's cache, so its reply may be as short as the endpoint allows. */
  isRefresh?: boolean;
  /** The time since this conversation's last request, and the tokens that this one repeats of it. */
  pause?: { ms: number; reusedTokens: number };
  onProgress(progress: CallProgress): void;
  /** Awaited after each wait, and so before each retry. If it rejects, the retry is cancelled. */
  afterWait?(): Promise<void>;
}

export interface Model {
  readonly info: ModelInfo;
  /** Retries what is worth retrying, then rejects with a `ModelError`. */
  complete(request: Request, options: CallOptions): Promise<Completion>;
}

export type ModelErrorKind =
  | "auth"
  | "billing"
  | "rate-limit"
  | "overflow"
  | "network"
  | "timeout"
  | "cut"
  | "server"
  | "request"
  /** The model wrote a call that the server could not read. */
  | "malformed"
  | "aborted";

export interface ModelErrorDetails {
  /** Present once the provider took the request, and so may bill it. */
  partial?: ModelOutput;
  retryAfterMs?: number;
  /** The endpoint or the way to it is overloaded, which often lasts a minute. */
  isBusy?: boolean;
  /** The endpoint's own error: the field that it blames, its message, and its whole text. */
  said?: { param?: string; words: string; body: string };
  fix?: Fix;
  /** The user chose another model before the request left, so it was not sent. */
  isSuperseded?: boolean;
  /** The real window, where an overflow error names it. */
  contextWindow?: number;
}

/** Its message names the cause and the fix, and never holds a key. */
export class ModelError extends Error {
  readonly kind: ModelErrorKind;
  readonly details: ModelErrorDetails;

  constructor(kind: ModelErrorKind, message: string, details: ModelErrorDetails = {}) {
    super(message);
    this.kind = kind;
    this.details = details;
  }
}

/** Connects to models, and remembers if an endpoint's context window turned out to be smaller than expected. */
export class Connector {
  readonly #connect: (settings: ModelSettings) => Promise<Model>;
  readonly #windows = new Map<string, number>();

  constructor(connect: (settings: ModelSettings) => Promise<Model>) {
    this.#connect = connect;
  }

  get(settings: ModelSettings): Promise<Model> {
    const contextWindow = this.#windows.get(JSON.stringify(settings));
    return this.#connect(contextWindow === undefined ? settings : { ...settings, contextWindow });
  }

  /** Remembers that the endpoint's real window is smaller. That holds until the settings change. */
  narrow(settings: ModelSettings, contextWindow: number): void {
    this.#windows.set(JSON.stringify(settings), contextWindow);
  }
}
