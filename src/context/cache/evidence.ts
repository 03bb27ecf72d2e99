import { SURELY_CACHED_TOKENS, type Usage } from "../../conversation/measures.ts";

/** Caches are best effort, so a few misses prove nothing. */
const TELLING_MISSES = 4;

/** Whether an endpoint really gives the cache discount that it is assumed to. Without one, a fold costs nothing. */
export class CacheEvidence {
  #misses = 0;
  #wasUsed = false;

  get isAbsent(): boolean {
    return !this.#wasUsed && this.#misses >= TELLING_MISSES;
  }

  /** `reusable`: the tokens that a cache could have served. */
  record(usage: Usage, reusable: number): void {
    if (usage.cacheRead + usage.cacheWrite > 0) this.#wasUsed = true;
    else if (reusable >= SURELY_CACHED_TOKENS) this.#misses += 1;
  }
}
