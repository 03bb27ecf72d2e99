import * as l10n from "@vscode/l10n";
import { setTimeout as sleep } from "node:timers/promises";
import { type CallOptions, type Model, ModelError, type ModelErrorKind } from "../agent/model/model.ts";

const ATTEMPTS = 5;
/** Doubled at each attempt. Other kinds of error are not retried: they would only happen again. */
const FIRST_DELAY_MS: Partial<Record<ModelErrorKind, number>> = { "rate-limit": 2000, server: 500, cut: 500 };
const LONGEST_WAIT_MS = 15 * 60_000;

export function withBackoff(model: Model): Model {
  return {
    info: model.info,
    async complete(request, options) {
      for (let attempt = 1; ; attempt++) {
        try {
          return await model.complete(request, options);
        } catch (error) {
          if (!(error instanceof ModelError)) throw error;
          const delay = delayAfter(error, attempt);
          options.onProgress({ type: "attempt-failed", error });
          await waitUntil(Date.now() + delay, error.kind === "rate-limit" ? "rate-limit" : "retry", options);
        }
      }
    },
  };
}

/** Shows a countdown, and ends early with an `aborted` error. */
export async function waitUntil(until: number, reason: "rate-limit" | "retry", options: CallOptions): Promise<void> {
  options.onProgress({ type: "wait", until, reason });
  await sleep(Math.max(0, until - Date.now()), undefined, { signal: options.signal }).catch(() => {
    throw new ModelError("aborted", l10n.t("Stopped."));
  });
}

/** Throws where there is to be no further attempt. */
function delayAfter(error: ModelError, attempt: number): number {
  const first = FIRST_DELAY_MS[error.kind];
  if (first === undefined || attempt === ATTEMPTS) throw error;
  const { retryAfterMs } = error.details;
  if (retryAfterMs !== undefined && retryAfterMs > LONGEST_WAIT_MS) {
    const message = l10n.t("{0} It asks for a wait of {1} minutes.", error.message, Math.ceil(retryAfterMs / 60_000));
    throw new ModelError(error.kind, message, error.details);
  }
  // The jitter keeps parallel runs from returning together.
  return Math.ceil(retryAfterMs ?? first * 2 ** (attempt - 1) * (1 + Math.random() / 4));
}
