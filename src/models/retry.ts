import * as l10n from "@vscode/l10n";
import { setTimeout as sleep } from "node:timers/promises";
import { type Attempt, type CallOptions, type Model, ModelError, type ModelErrorKind } from "../agent/model/model.ts";

/** The delay doubles at each attempt. */
const DEFAULT_BACKOFF = { attempts: 5, firstDelayMs: 500 };
/** Other kinds of error would only happen again. */
const RETRYABLE_KINDS: ModelErrorKind[] = ["rate-limit", "server", "cut"];
/** For a rate limit or an overload of unknown length, the waits add up to more than a minute. */
const BUSY_BACKOFF = { attempts: 6, firstDelayMs: 2000 };
const LONGEST_WAIT_MS = 15 * 60_000;

export function withBackoff(model: Model): Model {
  return {
    info: model.info,
    async complete(request, options) {
      for (let attempt = 1; ; attempt++) {
        try {
          return await model.complete(request, options);
        } catch (error) {
          if (!(error instanceof ModelError) || options.isSingleAttempt) throw error;
          const { delay, attempts } = planRetry(error, attempt);
          options.onProgress({ type: "attempt-failed", error });
          const reason = error.kind === "rate-limit" ? "rate-limit" : "retry";
          await waitUntil(Date.now() + delay, reason, options, { number: attempt + 1, of: attempts });
        }
      }
    },
  };
}

/** Shows a countdown, and ends early with an `aborted` error. */
export async function waitUntil(
  until: number,
  reason: "rate-limit" | "retry",
  options: CallOptions,
  attempt?: Attempt,
): Promise<void> {
  options.onProgress({ type: "wait", until, reason, attempt });
  await sleep(Math.max(0, until - Date.now()), undefined, { signal: options.signal }).catch(() => {
    throw new ModelError("aborted", l10n.t("Stopped."));
  });
  await options.afterWait?.();
}

/** Throws where there is to be no further attempt. */
function planRetry(error: ModelError, attempt: number): { delay: number; attempts: number } {
  const { retryAfterMs, isBusy = error.kind === "rate-limit" } = error.details;
  const { attempts, firstDelayMs } = isBusy && retryAfterMs === undefined ? BUSY_BACKOFF : DEFAULT_BACKOFF;
  if (!RETRYABLE_KINDS.includes(error.kind) || attempt >= attempts) throw error;
  if (retryAfterMs !== undefined && retryAfterMs > LONGEST_WAIT_MS) {
    const message = l10n.t("{0} It asks for a wait of {1} minutes.", error.message, Math.ceil(retryAfterMs / 60_000));
    throw new ModelError(error.kind, message, error.details);
  }
  // The jitter keeps parallel runs from returning together.
  return { delay: Math.ceil(retryAfterMs ?? firstDelayMs * 2 ** (attempt - 1) * (1 + Math.random() / 4)), attempts };
}
