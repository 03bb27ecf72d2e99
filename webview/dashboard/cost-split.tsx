import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import type { Figures, Share } from "../../src/protocol.ts";
import { formatPercent, formatTokens } from "../format.ts";
import { Table } from "./table.tsx";
import { amountsText, shareName } from "./wording.ts";

/** What the money went to, or without prices in one currency, the tokens. */
export function CostSplit({ figures: { split, cost } }: { figures: Figures }): VNode {
  const currencies = Object.keys(cost).filter((currency) => split.first.money[currency] !== undefined);
  const currency = currencies.length === 1 && cost[currencies[0] ?? ""] ? currencies[0] : undefined;
  const shares = Object.entries(split).filter(([, { tokens }]) => tokens > 0);
  const sizeOf = ({ tokens, money }: Figures["saved"]): number => (currency ? (money[currency] ?? 0) : tokens);
  const all = shares.reduce((sum, [, tally]) => sum + sizeOf(tally), 0) || 1;
  const title = currency ? l10n.t("Where the money went") : l10n.t("Where the tokens went");
  const rows = shares.map(([share, tally]) => [
    <span class="dash-share">
      <span class="dash-line">{shareName(share as Share)}</span>
      <span class="dash-fill whole" style={{ width: `${(100 * sizeOf(tally)) / all}%` }} />
    </span>,
    formatTokens(tally.tokens),
    ...(currencies.length > 0 ? [amountsText(tally.money)] : []),
    formatPercent(sizeOf(tally) / all),
  ]);
  return (
    <section class="dash-disclosure">
      <h3>{title}</h3>
      <Table caption={title} rows={rows} />
      <p class="dash-note">
        {l10n.t(
          "Every request repeats the earlier ones. Cache reads are what the provider remembered; rewrites were billed as new again, after a fold or a pause or for want of a cache.",
        )}
      </p>
    </section>
  );
}
