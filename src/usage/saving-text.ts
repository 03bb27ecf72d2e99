import * as l10n from "@vscode/l10n";
import { formatAmounts, lossOf } from "./cost.ts";
import type { Figures } from "./figures.ts";
import { savingOf } from "./headline.ts";

/** The headline as a sentence, for where there is no tile. */
export function savingText(figures: Figures, language = "en"): string {
  const { tokens, money } = figures.saved;
  const count = Math.round(Math.abs(tokens)).toLocaleString(language);
  const loss = formatAmounts(lossOf(money), language);
  if (tokens >= 0) {
    return loss
      ? l10n.t("Compression saved about {0} tokens, but cost {1} more.", count, loss)
      : l10n.t("Compression saved about {0} tokens.", count);
  }
  if (savingOf(figures).isOverhead) {
    return l10n.t("Teaching the model to fetch less took about {0} tokens more than compression saved.", count);
  }
  return loss
    ? l10n.t("Compression lost about {0} tokens and {1}.", count, loss)
    : l10n.t("Compression lost about {0} tokens.", count);
}
