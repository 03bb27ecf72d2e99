import { isLoss, lossOf } from "./cost.ts";
import type { Figures } from "./figures.ts";

/**
 * The share of the baseline's tokens that was saved. A loss comes first, and one of money before one of tokens. Where
 * only the advice to fetch less makes it one, its own saving is missing from the sum.
 */
export function savingOf(figures: Figures): { share: number; lost?: "money" | "tokens" | "advice" } {
  const { saved, cost, baselineTokens } = figures;
  const advice: Figures["saved"] = figures.savedBy.economy ?? { tokens: 0, money: {} };
  const share = Math.abs(saved.tokens) / Math.max(1, baselineTokens);
  const [currency = "", loss = 0] = Object.entries(lossOf(saved.money))[0] ?? [];
  const isDearerAnyway = isLoss(-loss - (advice.money[currency] ?? 0));
  if (isDearerAnyway) return { share: loss / ((cost[currency] ?? 0) - loss), lost: "money" };
  if (saved.tokens < advice.tokens) return { share, lost: "tokens" };
  return { share, lost: loss > 0 || saved.tokens < 0 ? "advice" : undefined };
}
