import { join } from "node:path";
import { z } from "zod";
import type { Model } from "../../agent/model/model.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import { readCacheFile, writeCacheFile } from "../../conversation/store/private-files.ts";
import { type CacheTerms, describeUsualCache, findLongCache, type LongCache } from "./caching.ts";

/** The tally decays by this factor at each request, so that it reflects about the last 300. */
const DECAY = 0.997;
/** The long cache lifetime is chosen only after this many pauses that outlasted the short one, counted with decay. */
const MIN_PAUSES = 2.5;
/** A cache write with the short lifetime costs this multiple of the input price, on all models with a long one. */
const SHORT_WRITE_FACTOR = 1.25;

/** `written` counts new tokens. `rescued` counts those that only the long lifetime would have kept over a pause. */
const tallySchema = z.object({ written: z.number(), rescued: z.number(), pauses: z.number() });
type Tally = z.infer<typeof tallySchema>;

/** Records how the user pauses between requests, to decide whether a longer cache lifetime is worth its price. */
export class PauseHistory {
  readonly #file: string;
  readonly #short: CacheTerms;
  readonly #long: LongCache;

  /** Undefined where the model has no longer lifetime, or the user has chosen one. */
  static open(settings: ModelSettings, storeDir: string): PauseHistory | undefined {
    const long = findLongCache(settings);
    return long && (settings.cacheLifetime ?? "auto") === "auto"
      ? new PauseHistory(describeUsualCache(settings), long, storeDir)
      : undefined;
  }

  private constructor(short: CacheTerms, long: LongCache, storeDir: string) {
    this.#file = join(storeDir, "pauses", `${long.promisedMs / 60_000}-minutes.json`);
    this.#short = short;
    this.#long = long;
  }

  async favourLongCache(): Promise<boolean> {
    const { written, rescued, pauses } = await this.#read();
    const saved = rescued * (SHORT_WRITE_FACTOR - this.#short.read);
    return pauses >= MIN_PAUSES && saved > written * (this.#long.write - SHORT_WRITE_FACTOR);
  }

  /** Wraps the model so that each answered request is added to the tally. */
  watch(model: Model): Model {
    return {
      ...model,
      complete: async (request, options) => {
        const completion = await model.complete(request, options);
        if (options.pause) await this.#add(options.estimate, options.pause);
        return completion;
      },
    };
  }

  async #add(tokens: number, { ms, reusedTokens }: { ms: number; reusedTokens: number }): Promise<void> {
    const reused = ms < this.#long.promisedMs ? reusedTokens : 0;
    const rescued = ms >= (this.#short.promisedMs ?? Infinity) ? reused : 0;
    const before = await this.#read();
    const tally: Tally = {
      written: before.written * DECAY + Math.max(0, tokens - reused),
      rescued: before.rescued * DECAY + rescued,
      pauses: before.pauses * DECAY + Math.sign(rescued),
    };
    writeCacheFile(this.#file, tally);
  }

  async #read(): Promise<Tally> {
    return (await readCacheFile(this.#file, tallySchema)) ?? { written: 0, rescued: 0, pauses: 0 };
  }
}
