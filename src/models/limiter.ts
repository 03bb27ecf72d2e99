import * as l10n from "@vscode/l10n";
import { hash, randomUUID } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Lock } from "../conversation/store/lock.ts";
import { z } from "zod";
import { type CallOptions, type Model, ModelError, type ModelOutput } from "../agent/model/model.ts";
import { type Provider, PROVIDER_FACTS } from "../agent/model/providers.ts";
import { sumInputTokens } from "../conversation/measures.ts";
import { parseObject } from "../json.ts";
import { waitUntil } from "./retry.ts";

const MINUTE_MS = 60_000;

const recentCalls = z.record(z.string(), z.object({ at: z.number(), tokens: z.number() })).catch({});
type RecentCalls = z.infer<typeof recentCalls>;

/** Delays calls to stay under a host's tokens per minute. The limit covers all models and runs that share a store. */
export function withRateLimit(model: Model, tokensPerMinute: number, storeDir: string): Model {
  const file = join(storeDir, "rates", `${hash("sha256", model.info.host).slice(0, 16)}.json`);

  const { provider, cache } = model.info;
  const exemptsCacheReads = PROVIDER_FACTS[provider as Provider].exemptsCacheReads ?? false;

  async function reserve(call: string, options: CallOptions): Promise<void> {
    const { estimate, pause, summary } = options;
    const cached = summary?.cachedTokens ?? (pause && pause.ms < (cache?.promisedMs ?? 0) ? pause.reusedTokens : 0);
    const tokens = exemptsCacheReads ? estimate - cached : estimate;
    for (;;) {
      const until = await updateRecentCalls(file, (calls) => {
        const freeAt = findNextOpening(calls, tokens, tokensPerMinute);
        if (freeAt === undefined) calls[call] = { at: Date.now(), tokens };
        return freeAt;
      }).catch((error: Error) => {
        const message = l10n.t("The rate limit cannot be recorded. Make {0} writable. ({1})", storeDir, error.message);
        throw new ModelError("request", message);
      });
      if (until === undefined) return;
      await waitUntil(until, "rate-limit", options);
    }
  }

  /** Replaces the reserved estimate by the real usage. Errors are ignored, so that they cannot lose the reply. */
  async function settle(call: string, output: ModelOutput | undefined): Promise<void> {
    await updateRecentCalls(file, (calls) => {
      const reserved = calls[call];
      if (!output) delete calls[call];
      else if (reserved && output.usage) {
        const { usage } = output;
        reserved.tokens = sumInputTokens(usage) + usage.output - (exemptsCacheReads ? usage.cacheRead : 0);
      }
    }).catch(() => {});
  }

  return {
    info: model.info,
    async complete(request, options) {
      const call = randomUUID();
      await reserve(call, options);
      try {
        const completion = await model.complete(request, options);
        await settle(call, completion);
        return completion;
      } catch (error) {
        await settle(call, error instanceof ModelError ? error.details.partial : undefined);
        throw error;
      }
    },
  };
}

/**
 * The time at which the call fits under the limit, or undefined if it fits now. An oversized call gets a minute to
 * itself.
 */
function findNextOpening(calls: RecentCalls, tokens: number, limit: number): number | undefined {
  let total = tokens;
  const newestFirst = Object.values(calls).sort((a, b) => b.at - a.at);
  const blocking = newestFirst.find((call) => (total += call.tokens) > limit);
  return blocking && blocking.at + MINUTE_MS;
}

async function updateRecentCalls<Result>(file: string, change: (calls: RecentCalls) => Result): Promise<Result> {
  const lock = await Lock.acquire(`${file}.held`, Infinity);
  try {
    const stored = recentCalls.parse(parseObject(await readFile(file, { encoding: "utf8", flag: "a+" })));
    // An entry from the future was made before the clock was set back.
    const calls = Object.fromEntries(
      Object.entries(stored).filter(([, { at }]) => Math.abs(Date.now() - at) < MINUTE_MS),
    );
    const result = change(calls);
    await writeFile(file, JSON.stringify(calls));
    return result;
  } finally {
    lock.release();
  }
}
