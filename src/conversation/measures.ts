/** An event's position in its log. It is also the id that `recall` takes. */
export type EventId = number;

/** Tokens in four buckets that do not overlap. Reasoning counts as output. */
export interface Usage {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

/** Money per million tokens. */
export interface Prices extends Usage {
  currency: string;
}

/** What one model call used. */
export interface Charge {
  model: string;
  usage: Usage;
  /** The provider reported nothing, so `usage` is our own count. */
  estimated: boolean;
  /** The share of `usage.output` that was reasoning. Absent where the provider neither counted nor showed any. */
  reasoning?: number;
  /** The provider showed its reasoning but did not count it, so `reasoning` is our own count. */
  reasoningEstimated?: boolean;
  /** The prices at the time of the call, if they are known. */
  prices?: Prices;
  /** The amount that the provider says it charged, in the currency of `prices` (else USD). */
  billed?: number;
}

export interface ModelInfo {
  provider: string;
  id: string;
  /** Where requests go, as shown to the user. */
  host: string;
  contextWindow: number;
  /** Tokens kept free for the reply. */
  maxOutput: number;
  prices?: Prices;
  /** The prompt cache, if the model has one. `read` and `write` are multiples of the price of plain input. */
  cache?: {
    read: number;
    write: number;
    /** The provider's documentation says that it keeps a request for at least this long after each use. */
    promisedMs?: number;
    /** The pause after which the cache is known to be empty. Where that is unknown, it is taken to stay warm. */
    lifetimeMs?: number;
    /** The provider documents that each cache read restarts `promisedMs`, and that entries expire soon after it. */
    isRenewable?: boolean;
    /** The cache holds only the prefixes that a request marked with a breakpoint. */
    atBreakpoints?: boolean;
  };
  /** The provider signs reasoning together with all earlier text, so changing that text invalidates the reasoning. */
  signsHistory?: boolean;
  /** In rising order: a request of more than `above` tokens pays `factor` times `prices` for all its input. */
  priceSteps?: { above: number; factor: number }[];
}

/** Providers do not cache a short prefix, so a cache miss on fewer tokens than this proves nothing. */
export const SURELY_CACHED_TOKENS = 2048;

export const STRATEGIES = [
  "prefix",
  "economy",
  "stages",
  "commands",
  "logs",
  "files",
  "search",
  "rereads",
  "stubs",
  "summary",
  "recall",
] as const;
export type Strategy = (typeof STRATEGIES)[number];

/** Whatever makes a request differ from the baseline's. `pins` and `recall` make it larger. */
export type Saving = Exclude<Strategy, "prefix" | "economy" | "stages"> | "cap" | "window" | "pins" | "excluded";

export const PARTS = ["system", "tools", "user", "assistant", "results", "summary", "pinned"] as const;
export type Part = (typeof PARTS)[number];

export type Stage = "explore" | "edit" | "test";

/** The size of one request. All but `estimate` is counted with our own tokenizer (o200k_base). */
export interface RequestMeasure {
  /** The size of each part of the request. The parts add up to `tokens`. */
  parts: Record<Part, number>;
  tokens: number;
  /** The length of the prefix that is the same as in the previous request, which a warm cache can serve. */
  reused: number;
  /** `tokens` in the provider's counts, anchored on the usage that it last reported. */
  estimate: number;
}

/** A request compared with the baseline's. The baseline is the same conversation without trimming and folding. */
export interface ComparedMeasure extends RequestMeasure {
  /** The size of the baseline's request, or 0 where the baseline would have made none. */
  baseline: number;
  baselineReused: number;
  /** The tokens that each cause saved. They add up to `baseline - tokens`. */
  saved: Partial<Record<Saving, number>>;
}

export function sumInputTokens(usage: Usage): number {
  return usage.input + usage.cacheRead + usage.cacheWrite;
}
