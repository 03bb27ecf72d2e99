import * as l10n from "@vscode/l10n";
import { type CallOptions, type Completion, type Model, ModelError } from "../agent/model.ts";
import type { ModelSettings } from "../agent/settings.ts";
import { LEAST_CREDIBLE_SHARE } from "../context/calibration.ts";
import type { Request } from "../context/request.ts";
import { callsOf, type ReplyPart, textOf } from "../conversation/content.ts";
import { inputTokens } from "../conversation/measures.ts";
import { acceptable, losesReasoning } from "./history.ts";
import { findTextCalls } from "./text-calls.ts";
import { newCallId } from "./wire.ts";

/** No model is loaded with a smaller window, so a shorter request was not cut. */
const SMALLEST_WINDOW = 2048;
const REFUSED_SIGNATURE = /signature|bound to a different|encrypted.content/i;

/** Sends only what the model accepts, and lets no reply pass for more than it is. */
export function withChecks(model: Model, settings: ModelSettings): Model {
  const { info } = model;
  let warnedOfTruncation = false;

  async function send(request: Request, options: CallOptions): Promise<Completion> {
    const dropped = (text: string): void => options.onProgress({ type: "notice", kind: "reasoning-dropped", text });
    if (losesReasoning(request, info)) {
      dropped(l10n.t("Earlier messages changed, so the reasoning that was signed over them is no longer sent."));
    }
    try {
      return await model.complete(acceptable(request, info), options);
    } catch (error) {
      // A signature also fails for causes that the log cannot show, such as a key of another account.
      if (!(error instanceof ModelError && error.kind === "request" && REFUSED_SIGNATURE.test(error.message)))
        throw error;
      dropped(l10n.t("{0} refused earlier signed reasoning, so the request was sent without it.", info.host));
      return model.complete(acceptable(request, info, false), options);
    }
  }

  return {
    info,
    async complete(request, options) {
      const completion = await send(request, options);
      const read = completion.usage ? inputTokens(completion.usage) : options.estimate;
      if (!warnedOfTruncation && options.estimate > SMALLEST_WINDOW && read < options.estimate * LEAST_CREDIBLE_SHARE) {
        warnedOfTruncation = true;
        const text = l10n.t(
          "{0} read only {1} of about {2} tokens, so the request was probably truncated and pins may be lost. Load the model with a larger window, or set the context window to the one that is loaded.",
          info.host,
          read,
          options.estimate,
        );
        options.onProgress({ type: "notice", kind: "input-truncated", text });
      }
      return takeTextCalls(completion, request, settings);
    },
  };
}

function takeTextCalls(completion: Completion, { tools }: Request, settings: ModelSettings): Completion {
  const { parts, finish } = completion;
  if (finish !== "complete" || tools.length === 0 || callsOf(parts).length > 0) return completion;
  const { calls, rest } = findTextCalls(textOf(parts), tools);
  if (!calls[0]) return completion;
  if (!settings.parseTextCalls) {
    const message = l10n.t(
      "The model wrote a tool call ({0}) as text, so nothing was run. Turn on tool calling in the server, choose a model that has it, or let Tokenfold parse such calls (tokenfold.parseTextCalls, --parse-text-calls).",
      calls[0].name,
    );
    throw new ModelError("request", message, { partial: completion });
  }
  const said: ReplyPart[] = rest ? [{ type: "text", text: rest }] : [];
  const made = calls.map((call): ReplyPart => ({ type: "call", id: newCallId(), ...call }));
  return { ...completion, parts: [...parts.filter((part) => part.type === "reasoning"), ...said, ...made] };
}
