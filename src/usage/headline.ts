// Words the savings and the amount of file text read, for the panel, the status bar and the terminal.
import * as l10n from "@vscode/l10n";
import { formatAmounts, pickLosses } from "./cost.ts";
import type { Figures } from "./figures.ts";

export type CompressionFigures = Pick<Figures, "saved" | "cost" | "baselineTokens">;

export interface SavingVerdict {
  /** A share of the baseline's tokens, or where money was lost, of the baseline's cost. */
  share: number;
  lost?: "money" | "tokens";
}

/** Reports a loss of money if there is one, and otherwise the tokens that were saved or lost. */
export function judgeSaving({ saved, cost, baselineTokens }: CompressionFigures): SavingVerdict {
  const [currency = "", loss = 0] = Object.entries(pickLosses(saved.money))[0] ?? [];
  if (loss > 0) return { share: loss / ((cost[currency] ?? 0) - loss), lost: "money" };
  const share = Math.abs(saved.tokens) / Math.max(1, baselineTokens);
  return saved.tokens < 0 ? { share, lost: "tokens" } : { share };
}

export function describeSaving({ saved: { tokens, money } }: CompressionFigures, language = "en"): string {
  const count = Math.round(Math.abs(tokens)).toLocaleString(language);
  const loss = formatAmounts(pickLosses(money), language);
  if (tokens === 0 && !loss) return l10n.t("Nothing needed trimming or folding.");
  if (tokens < 0) {
    return loss
      ? l10n.t("Compression lost about {0} tokens and {1}.", count, loss)
      : l10n.t("Compression lost about {0} tokens.", count);
  }
  if (loss) return l10n.t("Compression saved about {0} tokens, but cost {1} more.", count, loss);
  const gain = formatAmounts(Object.fromEntries(Object.entries(money).filter(([, amount]) => amount > 0)), language);
  return gain
    ? l10n.t("Compression saved about {0} tokens and {1}.", count, gain)
    : l10n.t("Compression saved about {0} tokens.", count);
}

/** Reports counts and claims no saving, since another agent might not have read the files whole either. */
export function describeFileReading({ files, fileTokens, readTokens }: Figures["reading"], language = "en"): string {
  const [read = "", size = "", count = ""] = [readTokens, fileTokens, files].map((each) =>
    each.toLocaleString(language),
  );
  if (files === 0) return "";
  if (readTokens > fileTokens) {
    return l10n.t(
      "The agent read {0} tokens, counting headings, line numbers and repeats, so it fetched no less than the {1} in the files that it opened.",
      read,
      size,
    );
  }
  return files === 1
    ? l10n.t("The agent read {0} of the {1} tokens in the file that it opened.", read, size)
    : l10n.t("The agent read {0} of the {1} tokens in the {2} files that it opened.", read, size, count);
}
