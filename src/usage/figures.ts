import type { Event } from "../conversation/events.ts";
import { sumInputTokens } from "../conversation/measures.ts";
import { sum } from "../sum.ts";
import { Ledger, type LedgerRow, type Totals } from "./ledger.ts";
import { sumUsedTokens } from "./cost.ts";

/** A conversation in numbers. What is absent is unknown. */
export interface Figures extends Totals {
  /** All input, whether the cache served it or not. */
  inputTokens: number;
  totalTokens: number;
  /** `totalTokens` without compression. */
  baselineTokens: number;
  /** These two means cover only the main agent's requests. */
  meanInputFirst10?: number;
  meanInputLast5?: number;
  /** Sub-agents' tokens count toward the `delegate` call that started them. */
  tokensPerToolCall?: number;
  /** The share of input that the provider's cache served. */
  cacheHitRate?: number;
}

export function computeFigures(events: readonly Event[]): Figures {
  const { rows, totals } = Ledger.of(events);
  const { usage, saved, toolCalls, calls, estimatedCalls } = totals;
  const knowsCache = estimatedCalls < calls || usage.cacheRead > 0;
  const copy = structuredClone(totals);
  for (const tally of Object.values(copy.byTopic)) tally.tokens = Math.round(tally.tokens);
  return {
    ...copy,
    inputTokens: sumInputTokens(usage),
    totalTokens: sumUsedTokens(usage),
    baselineTokens: sumUsedTokens(usage) + saved.tokens,
    meanInputFirst10: averageInput(rows, 10, 1),
    meanInputLast5: averageInput(rows, 5, -1),
    tokensPerToolCall: toolCalls > 0 ? Math.round(sumUsedTokens(usage) / toolCalls) : undefined,
    cacheHitRate: knowsCache && sumInputTokens(usage) > 0 ? usage.cacheRead / sumInputTokens(usage) : undefined,
  };
}

/** The mean input of the main agent's first or last `count` requests. It reads no further than it must. */
function averageInput(rows: readonly LedgerRow[], count: number, direction: 1 | -1): number | undefined {
  const inputs: number[] = [];
  for (let at = direction > 0 ? 0 : rows.length - 1; rows[at] && inputs.length < count; at += direction) {
    const row = rows[at];
    if (row?.source === "reply") inputs.push(sumInputTokens(row.usage));
  }
  return inputs.length > 0 ? Math.round(sum(inputs) / inputs.length) : undefined;
}
