// Learns how long an endpoint's cache lasts from the cache reads that it reports after pauses. The documentation is the
// starting point, and the store keeps what was seen, so that later conversations know it too.
import { hash } from "node:crypto";
import { join } from "node:path";
import * as z from "zod";
import type { Event, ReplyEvent, RequestEvent } from "../../conversation/events.ts";
import { type ModelInfo, sumInputTokens, SURELY_CACHED_TOKENS } from "../../conversation/measures.ts";
import { readCacheFile, writeCacheFile } from "../../conversation/store/private-files.ts";

/** No cache ends sooner, so a shorter pause teaches nothing. */
const LEAST_PAUSE_MS = 60_000;
/** Providers change their caches, so what was seen is forgotten after a month. */
const RETENTION_MS = 30 * 24 * 3_600_000;
/** A provider may clear an entry a little after its time. */
const GRACE = 1.25;

const observationsSchema = z.object({
  since: z.number(),
  /** The longest pause that the cache survived. */
  keptMs: z.number(),
  /** The shortest pauses beyond that which it did not survive, in rising order. */
  missedMs: z.array(z.number()),
});
type Observations = z.infer<typeof observationsSchema>;

/** The model, with its cache's lifetime as far as the documentation and this endpoint's own reports establish it. */
export async function addKnownLifetime(model: ModelInfo, storeDir: string): Promise<ModelInfo> {
  if (!model.cache) return model;
  const { keptMs, missedMs } = await readObservations(model, storeDir);
  const { lifetimeMs: documented, isRenewable, ...cache } = model.cache;
  const isAsDocumented = cache.promisedMs !== undefined && keptMs <= cache.promisedMs * GRACE;
  // Caches are best effort, so a miss counts only if the documentation or a second miss agrees with it.
  const lifetimeMs = isAsDocumented ? (documented ?? missedMs[0]) : missedMs[1];
  return { ...model, cache: { ...cache, lifetimeMs, isRenewable: (isAsDocumented && isRenewable) || undefined } };
}

/** Notes whether the cache survived the pause before this reply's request. */
export async function learnLifetime(
  events: readonly Event[],
  reply: ReplyEvent,
  model: ModelInfo,
  storeDir: string,
): Promise<void> {
  const pause = model.cache && measurePause(events, reply);
  if (!pause || pause.ms < Math.max(LEAST_PAUSE_MS, model.cache?.promisedMs ?? 0)) return;
  const seen = await readObservations(model, storeDir);
  const keptMs = Math.max(seen.keptMs, pause.wasKept ? pause.ms : 0);
  const missedMs = [...seen.missedMs, ...(pause.wasKept ? [] : [pause.ms])].filter((ms) => ms > keptMs);
  const observations: Observations = { ...seen, keptMs, missedMs: missedMs.sort((a, b) => a - b).slice(0, 2) };
  writeCacheFile(locateObservations(model, storeDir), observations);
}

/**
 * A provider may count the lifetime from the start of the last call or from its end. To be safe under both, a pause
 * before a cache hit is measured from the end, and a pause before a miss from the start.
 */
function measurePause(events: readonly Event[], reply: ReplyEvent): { ms: number; wasKept: boolean } | undefined {
  const { at, measure } = events[reply.request] as RequestEvent;
  const last = findLastCacheUse(events, reply.request);
  // Other conversations may have kept the system prompt and the tools warm.
  const shared = measure.parts.system + measure.parts.tools;
  if (!last || reply.charge.estimated || measure.reused - shared < SURELY_CACHED_TOKENS) return undefined;
  const served = (measure.tokens * reply.charge.usage.cacheRead) / Math.max(1, sumInputTokens(reply.charge.usage));
  if (served > (shared + measure.reused) / 2) return { ms: at - last.endedAt, wasKept: true };
  const isConclusive = last.wasCached && measure.reused >= last.tokens;
  return isConclusive ? { ms: at - last.startedAt, wasKept: false } : undefined;
}

interface CacheUse {
  startedAt: number;
  endedAt: number;
  /** The size of the last request. */
  tokens: number;
  /** The provider reported that it read or wrote its cache. */
  wasCached: boolean;
}

/** The conversation's last answered request before event `before`, or the refresh that repeated it. */
export function findLastCacheUse(events: readonly Event[], before: number): CacheUse | undefined {
  const call = events.findLast(
    (event) => event.id < before && (event.type === "reply" || (event.type === "spend" && !event.agent)),
  );
  if (call?.type !== "reply" && call?.type !== "spend") return undefined;
  const request = events.findLast((event) => event.id < call.id && event.type === "request");
  if (request?.type !== "request") return undefined;
  const { cacheRead, cacheWrite } = call.charge.usage;
  return {
    startedAt: call.type === "spend" && call.source === "refresh" ? call.at : request.at,
    endedAt: call.at,
    tokens: request.measure.tokens,
    wasCached: cacheRead + cacheWrite > 0,
  };
}

async function readObservations(model: ModelInfo, storeDir: string): Promise<Observations> {
  const seen = await readCacheFile(locateObservations(model, storeDir), observationsSchema);
  return seen && Date.now() - seen.since < RETENTION_MS ? seen : { since: Date.now(), keptMs: 0, missedMs: [] };
}

function locateObservations({ host, id, cache }: ModelInfo, storeDir: string): string {
  const name = hash("sha256", `${host} ${id} ${cache?.promisedMs}`).slice(0, 16);
  return join(storeDir, "caches", `${name}.json`);
}
