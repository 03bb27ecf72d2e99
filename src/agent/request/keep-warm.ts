// While a reply's calls wait on a command or on the user, a short-lived cache would expire, and the next request would
// pay to write it again. Sending the last request once more renews it for the price of a cache read.
import { setTimeout as sleep } from "node:timers/promises";
import type { Request } from "../../context/index.ts";
import type { ReplyEvent } from "../../conversation/events.ts";
import { SURELY_CACHED_TOKENS } from "../../conversation/measures.ts";
import { LIMITS } from "../../limits.ts";
import type { Agent } from "../agent.ts";
import { type Model, ModelError, type ModelOutput } from "../model/model.ts";
import { buildCharge, chooseCacheKey, type ModelCall } from "./attempts.ts";

/** A cache that lasts longer than this outlives nearly every wait, and is never refreshed. */
const SHORT_LIFE_MS = 600_000;
/** A refresh is sent this long before the cache expires. This is also its timeout. */
const MARGIN_MS = 30_000;
/** We poll the clock, because a single long timer would pause while the computer sleeps. */
const POLL_MS = 250;

interface Answered {
  request: Request;
  reply: ReplyEvent;
}

/** Does `work`, and meanwhile keeps the cache of the answered request warm for as long as that is likely to pay. */
export async function keepCacheWarm(
  agent: Agent,
  model: Model,
  answered: Answered,
  work: () => Promise<void>,
): Promise<void> {
  const done = new AbortController();
  const working = work().finally(() => done.abort());
  const outcomes = await Promise.allSettled([working, refreshUntil(done.signal, agent, model, answered)]);
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

async function refreshUntil(done: AbortSignal, agent: Agent, model: Model, answered: Answered): Promise<void> {
  const { view, conversation } = agent.pipeline;
  const { isRenewable, promisedMs = Infinity, read = 1, write = 1 } = view.model?.cache ?? {};
  const { usage } = answered.reply.charge;
  const cached = usage.cacheRead + usage.cacheWrite;
  if (!isRenewable || promisedMs > SHORT_LIFE_MS || cached < SURELY_CACHED_TOKENS) return;

  const sent = conversation.events[answered.reply.request];
  let usedAt = sent?.at ?? 0;
  // More refreshes than this would cost more than writing the cache again.
  const maxRefreshes = Math.min(LIMITS.cacheRefreshes, Math.floor((write - read) / read));
  const call: ModelCall = { model, request: answered.request, estimate: cached + usage.input, show: () => {} };
  for (let count = 0; count < maxRefreshes; count++) {
    while (!done.aborted && Date.now() < usedAt + promisedMs - MARGIN_MS) {
      await sleep(POLL_MS, undefined, { signal: done }).catch(() => {});
    }
    const isWorthIt = !done.aborted && Date.now() < usedAt + promisedMs;
    if (!isWorthIt || agent.run.signal.aborted) return;
    usedAt = Date.now();
    const output = await agent.run.budget.ifAffordable(model.info, call.estimate, () => sendRefresh(agent, call));
    // Refreshing ends once a refresh fails or finds the cache gone.
    if (!output || (output.usage?.cacheRead ?? cached) < cached / 2) return;
  }
}

/**
 * Asks for one token of output, without retries. A model that must reason cannot be limited like that, so the call is
 * aborted as soon as its reply begins.
 */
async function sendRefresh(agent: Agent, call: ModelCall): Promise<ModelOutput | undefined> {
  const { model, request, estimate } = call;
  const hangUp = new AbortController();
  const billed: ModelOutput[] = [];
  let hasBegun = false;
  try {
    const completion = await model.complete(request, {
      signal: AbortSignal.any([agent.run.signal, hangUp.signal, AbortSignal.timeout(MARGIN_MS)]),
      cacheKey: chooseCacheKey(agent.run.conversation.header),
      estimate,
      isRefresh: true,
      pause: { ms: 0, reusedTokens: estimate },
      onProgress(progress) {
        const failed = progress.type === "attempt-failed" && progress.error.details.partial;
        if (failed) billed.push(failed);
        hasBegun ||= progress.type === "reasoning" || progress.type === "text";
        if (hasBegun || progress.type === "attempt-failed" || progress.type === "wait") hangUp.abort();
      },
    });
    billed.push(completion);
    hasBegun = true;
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    if (error.details.partial) billed.push(error.details.partial);
  }
  for (const output of billed) {
    const charge = await buildCharge(agent, call, output);
    // An aborted call may have no reported usage. We then assume that its whole input was read from the cache.
    const usage = output.usage ?? { ...charge.usage, input: 0, cacheRead: estimate };
    agent.pipeline.conversation.append({ type: "spend", source: "refresh", charge: { ...charge, usage } });
  }
  return hasBegun ? billed.at(-1) : undefined;
}
