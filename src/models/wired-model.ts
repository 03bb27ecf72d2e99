import * as l10n from "@vscode/l10n";
import { type Model, ModelError, type Output } from "../agent/model/model.ts";
import { inputTokens } from "../conversation/measures.ts";
import type { Description } from "./describe.ts";
import type { Endpoint } from "./endpoint.ts";
import { pricingOf } from "./prices.ts";
import { type Connection, ReplyDraft, type Wire } from "./wire.ts";

/** A model that makes one attempt per call, and accounts for it however it ends. */
export function wiredModel(wire: Wire, { endpoint, settings, info }: Connection, description: Description): Model {
  let mustMentionWindow = description.isWindowAssumed;

  function outputOf({ parts, usage, reasoning, billed }: ReplyDraft, estimate: number): Output {
    const { prices } = pricingOf(settings, description.listedPrices, usage ? inputTokens(usage) : estimate);
    // What a provider says it charged is in dollars, and the user's own prices come first.
    const isOverridden = settings.prices?.input !== undefined || (prices?.currency ?? "USD") !== "USD";
    return { parts, usage, reasoning, prices, billed: isOverridden ? undefined : billed };
  }

  return {
    info,
    async complete(request, options) {
      if (options.signal.aborted) throw new ModelError("aborted", l10n.t("Stopped."));
      if (mustMentionWindow) {
        mustMentionWindow = false;
        const text = l10n.t(
          "The context window of {0} is unknown, so {1} tokens are assumed. Set it if it is another.",
          info.id,
          info.contextWindow,
        );
        options.onProgress({ type: "notice", kind: "other", text });
      }
      const reply = new ReplyDraft((progress) => options.onProgress(progress));
      try {
        await wire(request, reply, options);
        if (reply.finish) return { ...outputOf(reply, options.estimate), finish: reply.finish };
        throw new ModelError("cut", l10n.t("The reply from {0} was cut off before its end. Try again.", info.host));
      } catch (error) {
        const { aborted } = options.signal;
        const { kind, message, details } = aborted
          ? new ModelError("aborted", l10n.t("Stopped."))
          : explain(error, endpoint);
        const partial = reply.begun || aborted ? outputOf(reply, options.estimate) : undefined;
        throw new ModelError(kind, message, { ...details, partial });
      }
    },
  };
}

/** The SDK wraps our errors in its own, and has more of its own for answers that it cannot read. */
function explain(error: unknown, endpoint: Endpoint): ModelError {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof ModelError) return cause;
  }
  const { message, responseBody, statusCode = 400 } = error as Error & { responseBody?: string; statusCode?: number };
  return endpoint.refused({ status: statusCode, body: responseBody ?? message });
}
