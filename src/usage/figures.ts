import type { Event } from "../conversation/events.ts";
import { inputTokens } from "../conversation/measures.ts";
import { Ledger, type Row, type Totals } from "./ledger.ts";
import { totalTokens } from "./spend.ts";

/** A conversation in numbers. What is absent is unknown. */
export interface Figures extends Totals {
  /** Cached or not. */
  inputTokens: number;
  totalTokens: number;
  /** `totalTokens` without compression. */
  baselineTokens: number;
  /** Of the main agent's requests. */
  meanInputFirst10?: number;
  meanInputLast5?: number;
  /** Sub-agents' tokens count toward the `delegate` call that started them. */
  tokensPerToolCall?: number;
  /** The share of input that the provider's cache served. */
  cacheHitRate?: number;
}

export function figuresOf(log: readonly Event[] | Ledger): Figures {
  const { rows, totals } = log instanceof Ledger ? log : new Ledger(log);
  const { usage, saved, toolCalls, calls, estimatedCalls } = totals;
  const replies = rows.filter((row) => row.source === "reply");
  const knowsCache = estimatedCalls < calls || usage.cacheRead > 0;
  return {
    ...structuredClone(totals),
    inputTokens: inputTokens(usage),
    totalTokens: totalTokens(usage),
    baselineTokens: totalTokens(usage) + saved.tokens,
    meanInputFirst10: meanInput(replies.slice(0, 10)),
    meanInputLast5: meanInput(replies.slice(-5)),
    tokensPerToolCall: toolCalls > 0 ? Math.round(totalTokens(usage) / toolCalls) : undefined,
    cacheHitRate: knowsCache && inputTokens(usage) > 0 ? usage.cacheRead / inputTokens(usage) : undefined,
  };
}

function meanInput(rows: Row[]): number | undefined {
  if (rows.length === 0) return undefined;
  return Math.round(rows.reduce((total, row) => total + inputTokens(row.usage), 0) / rows.length);
}
