import { isLoss, lossOf } from "./cost.ts";
import type { Figures } from "./figures.ts";

export interface Headline {
  /** Of the baseline's tokens, or where money was lost, of its cost. */
  share: number;
  lost?: "money" | "tokens";
  /** Only the prompt and brief that teach the model to fetch less make it a loss, and what they save is not counted. */
  isOverhead?: boolean;
}

/** A loss comes first, and one of money before one of tokens. */
export function savingOf({ saved, savedBy: { economy }, cost, baselineTokens }: Figures): Headline {
  const [currency = "", loss = 0] = Object.entries(lossOf(saved.money))[0] ?? [];
  if (loss > 0) {
    const isOverhead = !isLoss(-loss - (economy?.money[currency] ?? 0));
    return { share: loss / ((cost[currency] ?? 0) - loss), lost: "money", isOverhead };
  }
  const share = Math.abs(saved.tokens) / Math.max(1, baselineTokens);
  return saved.tokens < 0 ? { share, lost: "tokens", isOverhead: saved.tokens >= (economy?.tokens ?? 0) } : { share };
}
