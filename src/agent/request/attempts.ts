import type { Request } from "../../context/index.ts";
import { joinText } from "../../conversation/content.ts";
import type { Event, Header, SpendEvent } from "../../conversation/events.ts";
import type { Charge } from "../../conversation/measures.ts";
import type { LiveUpdate, Requester } from "../agent.ts";
import {
  type CallOptions,
  type CallProgress,
  type Completion,
  type Model,
  ModelError,
  type ModelOutput,
} from "../model/model.ts";
import type { ModelSettings, Settings } from "../settings.ts";
import { findLastCacheUse } from "./cache-lifetime.ts";

/** During a wait, we check this often whether the user has chosen another model. */
const CHOICE_CHECK_MS = 250;

export interface ModelCall {
  model: Model;
  request: Request;
  estimate: number;
  isSummary?: boolean;
  isStillChosen?(): boolean;
  /** Where the streamed text and the waits are shown. */
  show(update: LiveUpdate): void;
}

/**
 * Calls the model and logs the attempts that failed and were retried. The caller logs the last one. Before each retry
 * the caps are checked again, and the call ends if the user has switched to another model.
 */
export async function callModel(requester: Requester, call: ModelCall): Promise<Completion | ModelError> {
  const { signal, budget, conversation: root } = requester.run;
  const { conversation } = requester.pipeline;
  const failed: ModelOutput[] = [];
  const logFailed = async (): Promise<Charge | undefined> => {
    let last: Charge | undefined;
    for (const output of failed.splice(0)) last = await logSpend(requester, call, "failed", output);
    return last;
  };
  const superseded = new AbortController();
  const stopIfSuperseded = (): void => {
    if (call.isStillChosen?.() === false) superseded.abort();
  };
  let watch: NodeJS.Timeout | undefined;
  const onProgress = (progress: CallProgress): void => {
    if (progress.type === "wait") watch ??= setInterval(stopIfSuperseded, CHOICE_CHECK_MS);
    if (progress.type === "notice") conversation.append(progress);
    else if (progress.type !== "attempt-failed") call.show(progress);
    else {
      const { kind, message, details } = progress.error;
      if (details.partial) failed.push(details.partial);
      conversation.append({ type: "notice", kind: kind === "rate-limit" ? kind : "retry", text: message });
      call.show({ type: "discard" });
    }
  };
  const afterWait = async (): Promise<void> => {
    clearInterval(watch);
    watch = undefined;
    const isAdmitted = await budget.admitAgain(call.model.info, await logFailed());
    stopIfSuperseded();
    if (!isAdmitted || superseded.signal.aborted) throw new ModelError("aborted", budget.refusal?.text ?? "");
  };
  try {
    stopIfSuperseded();
    superseded.signal.throwIfAborted();
    const options = {
      signal: AbortSignal.any([signal, superseded.signal]),
      cacheKey: chooseCacheKey(root.header),
      estimate: call.estimate,
      onProgress,
      afterWait,
      ...readCacheFacts(conversation.events, call),
    };
    return await call.model.complete(call.request, options);
  } catch (error) {
    if (superseded.signal.aborted) return new ModelError("aborted", "", { isSuperseded: true });
    if (error instanceof ModelError) return error;
    throw error;
  } finally {
    clearInterval(watch);
    await logFailed();
  }
}

/** Whether `choose` still picks the endpoint and the model that it picked from `before`. */
export function isSameChoice(
  { run }: Requester,
  before: Settings,
  choose: (settings: Settings) => ModelSettings,
): boolean {
  try {
    const [old, now] = [choose(before), choose(run.environment.settings())];
    return old.provider === now.provider && old.baseUrl === now.baseUrl && old.model === now.model;
  } catch {
    // The next step says what is wrong with the settings.
    return false;
  }
}

/** Works out from the log what the provider's cache should hold. For a reply, this request is already logged. */
function readCacheFacts(
  events: readonly Event[],
  { model, estimate, isSummary }: ModelCall,
): Pick<CallOptions, "summary" | "pause"> {
  const reply = events.findLast((event) => event.type === "reply");
  const previous =
    reply?.origin.model === model.info.id ? events.findLast(({ id }) => id === reply.request) : undefined;
  const ms = Date.now() - (previous ? (findLastCacheUse(events, events.length)?.startedAt ?? 0) : 0);
  if (isSummary) return { summary: { cachedTokens: ms < (model.info.cache?.promisedMs ?? 0) ? estimate : 0 } };
  const measure = events.findLast((event) => event.type === "request")?.measure;
  return {
    pause: { ms, reusedTokens: measure && previous ? Math.round((estimate * measure.reused) / measure.tokens) : 0 },
  };
}

/** Logs what a call that ended in an error may be billed for. */
export async function logFailure(requester: Requester, call: ModelCall, { kind, details }: ModelError): Promise<void> {
  if (details.partial) await logSpend(requester, call, kind === "aborted" ? "cancelled" : "failed", details.partial);
}

export async function logSpend(
  requester: Requester,
  call: ModelCall,
  source: SpendEvent["source"],
  output: ModelOutput,
): Promise<Charge> {
  const charge = await buildCharge(requester, call, output);
  requester.pipeline.conversation.append({ type: "spend", source, charge });
  return charge;
}

export async function buildCharge(
  { pipeline }: Requester,
  { model, estimate }: ModelCall,
  output: ModelOutput,
): Promise<Charge> {
  const { parts, billed } = output;
  const usage = output.usage ?? {
    input: estimate,
    cacheRead: 0,
    cacheWrite: 0,
    output: await pipeline.countParts(parts),
  };
  const thoughts = joinText(parts, "reasoning");
  // Gateways report a count of zero for reasoning that they pass on uncounted.
  const reasoningEstimated = !output.reasoning && thoughts !== "";
  const reasoning = reasoningEstimated
    ? await pipeline.countParts([{ type: "text", text: thoughts }])
    : output.reasoning;
  return {
    model: model.info.id,
    usage,
    estimated: !output.usage,
    reasoning: reasoning && Math.min(reasoning, usage.output),
    reasoningEstimated: reasoningEstimated || undefined,
    prices: output.prices ?? model.info.prices,
    billed,
  };
}

/** A fork keeps the key of the conversation that it came from, so that the provider's cache still serves it. */
export function chooseCacheKey({ id, fork }: Header): string {
  return fork?.of ?? id;
}
