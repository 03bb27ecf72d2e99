import * as l10n from "@vscode/l10n";
import {
  type CallOptions,
  type CallProgress,
  type Model,
  ModelError,
  type ModelErrorDetails,
} from "../../agent/model/model.ts";
import type { ModelSettings } from "../../agent/settings.ts";

/** A local model on a CPU may read a long prompt for minutes before its first byte. */
const DEFAULT_SECONDS = 600;
/** The cheaper flex service tier queues requests, so it gets longer. */
const FLEX_SECONDS = 900;
/** The timeout is this many times longer while a service sends only keep-alives, as some do during reasoning. */
const KEEP_ALIVE_FACTOR = 6;
/** The user is told of a silence once it has lasted this long. */
const NOTICE_MS = 10_000;
/** Node fires a timer at once if it is set for longer than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** How many seconds a model may stay silent. */
export function chooseTimeout({ timeoutSeconds, flex }: Pick<ModelSettings, "timeoutSeconds" | "flex">): number {
  return timeoutSeconds || (flex ? FLEX_SECONDS : DEFAULT_SECONDS);
}

export function abortAfter(seconds: number, controller: AbortController): NodeJS.Timeout {
  return setTimeout(() => controller.abort(), Math.min(seconds * 1000, LONGEST_TIMER_MS));
}

export function explainSilence(route: string, seconds: number, details?: ModelErrorDetails): ModelError {
  const message = l10n.t("{0} was silent for {1} seconds. If it is only slow, raise the timeout.", route, seconds);
  return new ModelError("timeout", message, { ...details, fix: "timeout" });
}

/** Tells the user when a call brings no content, and finally aborts it even if keep-alive bytes still arrive. */
export class SilenceWatch {
  /** The call's own signal, also aborted at the limit. */
  readonly signal: AbortSignal;
  readonly #host: string;
  readonly #seconds: number;
  readonly #options: CallOptions;
  readonly #limit = new AbortController();
  readonly #limitTimer: NodeJS.Timeout;
  readonly #noticeTimer: NodeJS.Timeout;
  #since = Date.now();
  #isKeptAlive = false;
  #isReported = false;

  /** `seconds` is the timeout of a connection that sends nothing at all. */
  constructor(host: string, seconds: number, options: CallOptions) {
    this.#host = host;
    this.#seconds = seconds;
    this.#options = options;
    this.signal = AbortSignal.any([options.signal, this.#limit.signal]);
    this.#limitTimer = abortAfter(seconds * KEEP_ALIVE_FACTOR, this.#limit);
    this.#noticeTimer = setTimeout(() => this.#report(), Math.min(NOTICE_MS, seconds * 500));
  }

  /** Present once the limit has ended the call. */
  get error(): ModelError | undefined {
    if (!this.#limit.signal.aborted) return undefined;
    const message = l10n.t(
      "{0} kept the connection open for {1} seconds without a reply. If it is only slow, raise the timeout.",
      this.#host,
      Math.round(this.#seconds * KEEP_ALIVE_FACTOR),
    );
    return new ModelError("timeout", message, { fix: "timeout" });
  }

  /** Records that bytes arrived, which may be only a comment or a ping. */
  noteBytes(): void {
    if (this.#isKeptAlive) return;
    this.#isKeptAlive = true;
    if (this.#isReported) this.#report();
  }

  /** Records that the reply has grown, which restarts the timers. */
  noteContent(): void {
    this.#withdrawReport();
    this.#since = Date.now();
    this.#isKeptAlive = false;
    this.#limitTimer.refresh();
    this.#noticeTimer.refresh();
  }

  end(): void {
    this.#withdrawReport();
    clearTimeout(this.#limitTimer);
    clearTimeout(this.#noticeTimer);
  }

  #report(): void {
    this.#isReported = true;
    const [since, keptAlive] = [this.#since, this.#isKeptAlive];
    const until = since + this.#seconds * 1000 * (keptAlive ? KEEP_ALIVE_FACTOR : 1);
    this.#options.onProgress({ type: "silent", host: this.#host, since, until, keptAlive });
  }

  #withdrawReport(): void {
    if (this.#isReported) this.#options.onProgress({ type: "heard" });
    this.#isReported = false;
  }
}

/** Adds a timeout to a model that has no `Endpoint`, by watching its progress events. */
export function withTimeout(model: Model, seconds: number): Model {
  return {
    info: model.info,
    async complete(request, options) {
      const silence = new AbortController();
      const timer = abortAfter(seconds, silence);
      const watch = new SilenceWatch(model.info.host, seconds, options);
      const signal = AbortSignal.any([silence.signal, options.signal]);
      const onProgress = (progress: CallProgress): void => {
        timer.refresh();
        watch.noteContent();
        options.onProgress(progress);
      };
      try {
        return await model.complete(request, { ...options, signal, onProgress });
      } catch (error) {
        const isSilent = error instanceof ModelError && silence.signal.aborted && !options.signal.aborted;
        throw isSilent ? explainSilence(model.info.host, seconds, error.details) : error;
      } finally {
        clearTimeout(timer);
        watch.end();
      }
    },
  };
}
