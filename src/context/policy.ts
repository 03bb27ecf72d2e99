import { STRATEGIES, type Strategy } from "../conversation/measures.ts";

export const PRESETS = ["off", "balanced", "lean"] as const;
export type Preset = (typeof PRESETS)[number];

export interface Policy {
  preset: Preset;
  strategies: ReadonlySet<Strategy>;
  /** A command's output, a search or any other result that is not file text loses only its noise up to this size. */
  resultTokens: number;
  /** A whole file above this becomes its outline. */
  fileTokens: number;
  /** It replaces `fileTokens` for a model that was told to expect outlines and can read definitions by name. */
  skimTokens: number;
  /** The most that a range which the model asked for may take. */
  rangeTokens: number;
  /** How many turns a file may lie idle before its text goes stale. */
  idleTurns: number;
  /** The share of the window at which history is folded whatever it costs. */
  foldThreshold: number;
}

export interface PolicyOverrides extends Partial<Omit<Policy, "preset" | "strategies" | "idleTurns" | "skimTokens">> {
  /** Switches single strategies on or off. */
  strategies?: Partial<Record<Strategy, boolean>>;
}

const BALANCED = {
  resultTokens: 4000,
  fileTokens: 16_000,
  skimTokens: 2500,
  rangeTokens: 16_000,
  idleTurns: 5,
  foldThreshold: 0.8,
};
const BUDGETS: Record<Preset, typeof BALANCED> = {
  off: BALANCED,
  balanced: BALANCED,
  lean: { ...BALANCED, resultTokens: 2000, fileTokens: 4000, skimTokens: 2000, rangeTokens: 6000, idleTurns: 4 },
};

export function createPolicy(preset: Preset, overrides: PolicyOverrides = {}): Policy {
  // `off` is the baseline, so it keeps the same prompt and tools. No preset enables `stages`, because changing the tool
  // list invalidates the cache.
  const byDefault = (strategy: Strategy): boolean =>
    preset === "off" ? strategy === "prefix" || strategy === "recall" : strategy !== "stages";
  const budgets = BUDGETS[preset];
  return {
    preset,
    strategies: new Set(STRATEGIES.filter((strategy) => overrides.strategies?.[strategy] ?? byDefault(strategy))),
    resultTokens: overrides.resultTokens ?? budgets.resultTokens,
    fileTokens: overrides.fileTokens ?? budgets.fileTokens,
    skimTokens: overrides.fileTokens ?? budgets.skimTokens,
    rangeTokens: overrides.rangeTokens ?? budgets.rangeTokens,
    idleTurns: budgets.idleTurns,
    foldThreshold: overrides.foldThreshold ?? budgets.foldThreshold,
  };
}
