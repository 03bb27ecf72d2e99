import type { Event } from "../../conversation/events.ts";
import type { EventId, Strategy } from "../../conversation/measures.ts";
import type { LedgerRow } from "../ledger.ts";

export type AdviceFix =
  | { kind: "edit-summary"; fold: EventId; text: string }
  | { kind: "pin-file"; path: string; tokens: number }
  /** Words for the model, sent with the next request. */
  | { kind: "note"; text: string }
  | { kind: "fold" }
  | { kind: "open-rules" }
  | { kind: "longer-cache" }
  | { kind: "effort"; level: "low" | "medium" }
  | { kind: "stable-tools" }
  | { kind: "preset"; preset: "balanced" | "lean" }
  | { kind: "limit"; name: "maxOutput" | "tokensPerMinute"; tokens: number };

export interface Advice {
  title: string;
  /** What the log shows, with its numbers. */
  evidence: string;
  /** The message that shows it best. */
  message?: EventId;
  fix: AdviceFix;
}

export interface AdvisorFinding extends Advice {
  rule:
    | "goal-missing"
    | "token-limit"
    | "rate-limit"
    | "bad-report"
    | "edit-on-cut-text"
    | "wrong-tool"
    | "cache-misses"
    | "reread-loop"
    | "largest-share";
  fixLabel: string;
  /** The setting that the fix changes, for this and later conversations. */
  setting?: string;
}

/** A new value for a `tokenfold.*` setting. An object is merged into the present one. */
export type SettingChange =
  | { name: "preset" | "effort" | "tokensPerMinute"; value: string | number }
  | { name: "strategies"; value: Partial<Record<Strategy, boolean>> }
  /** These changes apply to the model in use. */
  | { name: "modelOverrides"; value: { maxOutput: number } | { cacheLifetime: "long" } };

export function findSettingChange(fix: AdviceFix): SettingChange | undefined {
  if (fix.kind === "preset") return { name: "preset", value: fix.preset };
  if (fix.kind === "effort") return { name: "effort", value: fix.level };
  if (fix.kind === "stable-tools") return { name: "strategies", value: { stages: false } };
  if (fix.kind === "longer-cache") return { name: "modelOverrides", value: { cacheLifetime: "long" } };
  if (fix.kind !== "limit") return undefined;
  const { name, tokens } = fix;
  return name === "maxOutput" ? { name: "modelOverrides", value: { maxOutput: tokens } } : { name, value: tokens };
}

/** The settings in force, so that no rule advises what is already so. */
export interface AdvisorSettings {
  preset: string;
  strategies: ReadonlySet<Strategy>;
  maxOutput?: number;
  tokensPerMinute?: number;
  effort?: string | number;
  /** The provider has a longer-lived cache, and it is not yet asked for. */
  canKeepCacheLonger?: boolean;
}

export interface AdvisorFacts {
  /** The latest events, without those that were rewound and without folds that were undone. */
  events: readonly Event[];
  rows: readonly LedgerRow[];
  choices: AdvisorSettings;
  pinnedPaths: ReadonlySet<string>;
}

export type AdvisorRule = (facts: AdvisorFacts) => Advice | undefined;
