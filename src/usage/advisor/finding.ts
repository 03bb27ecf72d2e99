import type { Event } from "../../conversation/events.ts";
import type { EventId, Strategy } from "../../conversation/measures.ts";
import type { Ledger } from "../ledger.ts";

export type Fix =
  | { kind: "edit-summary"; fold: EventId; text: string }
  | { kind: "pin-file"; path: string; tokens: number }
  /** Words for the model, sent with the next request. */
  | { kind: "note"; text: string }
  | { kind: "fold" }
  | { kind: "switch-off"; strategy: Strategy }
  | { kind: "preset"; preset: "balanced" | "lean" }
  | { kind: "limit"; name: "resultTokens" | "fileTokens" | "maxOutput" | "tokensPerMinute"; tokens: number };

export interface Advice {
  title: string;
  /** What the log shows, with its numbers. */
  evidence: string;
  /** The message that shows it best. */
  message?: EventId;
  fix: Fix;
}

export interface Finding extends Advice {
  rule:
    | "goal-missing"
    | "failures-after-trimming"
    | "costly-summaries"
    | "token-limit"
    | "rate-limit"
    | "bad-report"
    | "edit-on-cut-text"
    | "wrong-tool"
    | "cache-misses"
    | "reread-loop";
  fixLabel: string;
}

/** The settings in force, so that no rule advises what is already so. */
export interface Choices {
  preset: string;
  strategies: ReadonlySet<Strategy>;
  resultTokens: number;
  fileTokens: number;
  maxOutput?: number;
  tokensPerMinute?: number;
}

export interface Facts {
  /** Without what was rewound, and without folds that were undone. */
  events: readonly Event[];
  ledger: Ledger;
  choices: Choices;
  pinnedPaths: ReadonlySet<string>;
}

export type Rule = (facts: Facts) => Advice | undefined;
