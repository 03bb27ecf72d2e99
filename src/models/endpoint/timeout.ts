import * as l10n from "@vscode/l10n";
import { type CallProgress, type Model, ModelError, type ModelErrorDetails } from "../../agent/model/model.ts";
import type { ModelSettings } from "../../agent/settings.ts";

/** A local model on a CPU may read a long prompt for minutes before its first byte. */
const USUAL_SECONDS = 600;
/** A flex tier queues requests. */
const FLEX_SECONDS = 900;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** How many seconds a model may stay silent. */
export function timeoutOf({ timeoutSeconds, flex }: Pick<ModelSettings, "timeoutSeconds" | "flex">): number {
  return timeoutSeconds || (flex ? FLEX_SECONDS : USUAL_SECONDS);
}

export function abortAfter(seconds: number, controller: AbortController): NodeJS.Timeout {
  return setTimeout(() => controller.abort(), Math.min(seconds * 1000, LONGEST_TIMER_MS));
}

export function silentFor(route: string, seconds: number, details?: ModelErrorDetails): ModelError {
  const message = l10n.t("{0} was silent for {1} seconds. If it is only slow, raise the timeout.", route, seconds);
  return new ModelError("timeout", message, { ...details, fix: "timeout" });
}

/** For a model that has no `Endpoint` to watch its bytes: its progress is watched instead. */
export function withTimeout(model: Model, seconds: number): Model {
  return {
    info: model.info,
    async complete(request, options) {
      const silence = new AbortController();
      const timer = abortAfter(seconds, silence);
      const signal = AbortSignal.any([silence.signal, options.signal]);
      const onProgress = (progress: CallProgress): void => {
        timer.refresh();
        options.onProgress(progress);
      };
      try {
        return await model.complete(request, { ...options, signal, onProgress });
      } catch (error) {
        const isSilent = error instanceof ModelError && silence.signal.aborted && !options.signal.aborted;
        throw isSilent ? silentFor(model.info.host, seconds, error.details) : error;
      } finally {
        clearTimeout(timer);
      }
    },
  };
}
