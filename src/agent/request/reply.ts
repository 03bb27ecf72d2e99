import * as l10n from "@vscode/l10n";
import { LEAST_CREDIBLE_SHARE, type Request } from "../../context/index.ts";
import { listCalls, type ReplyPart, joinText } from "../../conversation/content.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { ReplyEvent, RequestEvent } from "../../conversation/events.ts";
import { sumInputTokens } from "../../conversation/measures.ts";
import type { Agent } from "../agent.ts";
import { callModel, buildCharge, isSameChoice, logFailure, logSpend, type ModelCall } from "./attempts.ts";
import { learnLifetime } from "./cache-lifetime.ts";
import { type Completion, ModelError, type ModelOutput } from "../model/model.ts";
import { chooseModel } from "../settings.ts";
import type { StepSetup } from "./set-up.ts";
import { findCurrentStage, chooseNextStage } from "./stages.ts";

/** A smaller request says nothing about truncation, since the provider's own framing dominates its count. */
const MIN_TOKENS_TO_JUDGE = 2000;

export type RequestOutcome =
  | { type: "reply"; reply: ReplyEvent; request: Request }
  /** The reply held neither text nor a call. It stays out of the history, where providers would refuse it. */
  | { type: "empty"; finish: Completion["finish"] }
  | { type: "error"; error: ModelError };

/** Sends the prepared request and logs whatever comes of it. */
export async function requestReply(agent: Agent, { model, offered, settings }: StepSetup): Promise<RequestOutcome> {
  const { pipeline } = agent;
  const { request, event } = pipeline.send();
  const call: ModelCall = {
    model,
    request,
    estimate: event.measure.estimate,
    show: (update) => agent.emit(update),
    isStillChosen: () =>
      isSameChoice(agent, settings, (each) => chooseModel(each, agent.run.mode(), pipeline.conversation.header)),
  };

  const addReply = async (output: ModelOutput, finish: ReplyEvent["finish"]): Promise<RequestOutcome> => {
    const parts = assignUniqueIds(output.parts, agent.callIds, event);
    const reply = await pipeline.addReply({
      request: event.id,
      origin: { provider: model.info.provider, model: model.info.id },
      parts,
      finish,
      stage: chooseNextStage(findCurrentStage(pipeline.view), listCalls(parts), offered),
      charge: await buildCharge(agent, call, output),
    });
    if (finish !== "interrupted") warnOfTruncation(pipeline.conversation, event, reply);
    await learnLifetime(pipeline.conversation.events, reply, model.info, agent.run.environment.store.dir);
    return { type: "reply", reply, request };
  };

  const result = await callModel(agent, call);
  if (result instanceof ModelError) {
    const { partial } = result.details;
    const text = joinText(partial?.parts ?? []);
    // Only the text is kept. A partial call cannot run, and partial reasoning lacks the provider's signature.
    if (result.kind === "aborted" && text.trim()) {
      return addReply({ ...partial, parts: [{ type: "text", text }] }, "interrupted");
    }
    agent.emit({ type: "discard" });
    await logFailure(agent, call, result);
    return { type: "error", error: result };
  }
  if (joinText(result.parts).trim() || listCalls(result.parts).length > 0) return addReply(result, result.finish);
  agent.emit({ type: "discard" });
  await logSpend(agent, call, "failed", result);
  return { type: "empty", finish: result.finish };
}

/** Some servers send no call ids, or the same ones in every reply; results could then not be paired. */
function assignUniqueIds(parts: ReplyPart[], usedIds: Set<string>, request: RequestEvent): ReplyPart[] {
  return parts.map((part, index) => {
    if (part.type !== "call") return part;
    const id = part.id && !usedIds.has(part.id) ? part.id : `call_${request.id}_${index}`;
    usedIds.add(id);
    return { ...part, id };
  });
}

function warnOfTruncation(conversation: Conversation, { measure }: RequestEvent, { charge }: ReplyEvent): void {
  const reported = sumInputTokens(charge.usage);
  if (measure.tokens < MIN_TOKENS_TO_JUDGE || reported >= measure.tokens * LEAST_CREDIBLE_SHARE) return;
  const last = conversation.events.findLast(
    (event) => event.type === "user" || (event.type === "notice" && event.kind === "input-truncated"),
  );
  if (last?.type === "notice") return;
  const text = l10n.t(
    "The server reports {0} input tokens for a request of about {1}. It may be cutting the prompt, pins included. Set the context window to the size that it really loaded.",
    reported,
    measure.tokens,
  );
  conversation.append({ type: "notice", kind: "input-truncated", text });
}
