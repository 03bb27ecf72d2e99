import * as l10n from "@vscode/l10n";
import { type CallOptions, type Completion, type Model, ModelError } from "../../agent/model/model.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import type { Request } from "../../context/index.ts";
import { listCalls, type ReplyPart, joinText } from "../../conversation/content.ts";
import { refusesSignature } from "../endpoint/failures.ts";
import { makeAcceptable, losesReasoning, listSignatures } from "./history.ts";
import { repairCalls } from "./plain-calls.ts";
import { endsInCall, findTextCalls } from "./text-calls.ts";
import { createCallId } from "../wires/wire.ts";

/** Wraps a model so that requests are made acceptable to it, and tool calls in its replies are checked and repaired. */
export function withChecks(model: Model, settings: ModelSettings): Model {
  const { info } = model;
  // Signatures that the provider refused. Sending one again would fail each turn and invalidate later signed reasoning.
  const refused = new Set<string>();

  async function send(request: Request, options: CallOptions): Promise<Completion> {
    const reportDropped = (text: string): void =>
      options.onProgress({ type: "notice", kind: "reasoning-dropped", text });
    if (losesReasoning(request, info)) {
      reportDropped(l10n.t("Earlier messages changed, so the reasoning that was signed over them is no longer sent."));
    }
    try {
      return await model.complete(makeAcceptable(request, info, refused), options);
    } catch (error) {
      // Signed reasoning may also be refused for a cause that the log cannot show, such as another account's key.
      const isRefusal = error instanceof ModelError && refusesSignature(error);
      const suspects = request.messages.flatMap(listSignatures).filter((signature) => !refused.has(signature));
      if (!isRefusal || suspects.length === 0) throw error;
      for (const signature of suspects) refused.add(signature);
      reportDropped(l10n.t("{0} refused earlier signed reasoning, so the request was sent without it.", info.host));
      return model.complete(makeAcceptable(request, info, refused), options);
    }
  }

  return {
    info,
    async complete(request, options) {
      const completion = convertTextCalls(await send(request, options), request, settings);
      return { ...completion, parts: repairCalls(completion.parts, request.tools) };
    },
  };
}

/** Turns tool calls that the model wrote as text into real ones. Throws if the settings do not allow that. */
function convertTextCalls(completion: Completion, { tools }: Request, settings: ModelSettings): Completion {
  const { parts, finish } = completion;
  if (finish !== "complete" || tools.length === 0 || listCalls(parts).length > 0) return completion;
  if (joinText(parts).trim() === "" && endsInCall(joinText(parts, "reasoning"), tools)) {
    const message = l10n.t(
      "The model wrote a tool call inside its reasoning, so nothing was run. Update the server's chat template, or turn reasoning off.",
    );
    throw new ModelError("malformed", message, { partial: completion, fix: "effort" });
  }
  const { calls, rest } = findTextCalls(joinText(parts), tools);
  if (!calls[0]) return completion;
  if (!settings.parseTextCalls) {
    const message = l10n.t(
      "The model wrote a tool call ({0}) as text, so nothing was run. Turn on tool calling in the server, choose a model that has it, or let Tokenfold parse such calls (tokenfold.parseTextCalls, --parse-text-calls).",
      calls[0].name,
    );
    throw new ModelError("request", message, { partial: completion, fix: "text-calls" });
  }
  const textParts: ReplyPart[] = rest ? [{ type: "text", text: rest }] : [];
  const callParts = calls.map((call): ReplyPart => ({ type: "call", id: createCallId(), ...call }));
  return { ...completion, parts: [...parts.filter((part) => part.type === "reasoning"), ...textParts, ...callParts] };
}
