import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { addMoney, type BillingKind, type Figures, sumBy, type Topic } from "../../src/protocol.ts";
import { formatPercent, formatTokens } from "../format.ts";
import { Table } from "./table.tsx";
import { formatKnownAmounts, nameBillingKind, nameTopic } from "./wording.ts";

type Tally = Figures["saved"];

/** Topics below this share of the cost are merged into one row. */
const MIN_SHARE = 0.05;

/** Splits the cost by topic, such as tool results, most expensive first, with advice on lowering the largest. */
export function CostByTopic({ figures }: { figures: Figures }): VNode {
  const title = findCurrency(figures) ? l10n.t("Where the money went") : l10n.t("Where the tokens went");
  const topics = (Object.entries(figures.byTopic) as [Topic, Tally][]).sort(
    ([, a], [, b]) => weigh(b, figures) - weigh(a, figures),
  );
  const all = sumBy(topics, ([, tally]) => weigh(tally, figures));
  const small = topics.filter(
    ([topic, tally]) => topic !== "prompt" && tally.tokens > 0 && weigh(tally, figures) < all * MIN_SHARE,
  );
  const rest = small.length > 1 ? small : [];
  const portions = topics
    .filter((each) => !rest.includes(each))
    .map(([topic, tally]): [string, Tally] => [nameTopic(topic), tally]);
  portions.push([l10n.t("The rest"), addUp(rest.map(([, tally]) => tally))]);
  return (
    <section class="dash-disclosure">
      <h3>{title}</h3>
      <Portions title={title} figures={figures} portions={portions} />
      {topics[0] && <p class="dash-note">{suggestSaving(topics[0][0])}</p>}
    </section>
  );
}

export function CostByBilling({ figures }: { figures: Figures }): VNode {
  const kinds = Object.entries(figures.split) as [BillingKind, Tally][];
  return (
    <>
      <Portions
        title={l10n.t("How it was billed")}
        figures={figures}
        portions={kinds.map(([kind, tally]) => [nameBillingKind(kind), tally])}
      />
      <p class="dash-note">
        {l10n.t(
          "Every request repeats the earlier ones. Cache reads are what the provider remembered; rewrites were billed as new again, after a fold or a pause or for want of a cache.",
        )}
      </p>
    </>
  );
}

function Portions({
  title,
  figures,
  portions,
}: {
  title: string;
  figures: Figures;
  portions: [string, Tally][];
}): VNode {
  const shown = portions.filter(([, { tokens }]) => tokens > 0);
  const all = sumBy(shown, ([, tally]) => weigh(tally, figures)) || 1;
  const hasMoney = shown.some(([, { money }]) => Object.keys(money).length > 0);
  const rows = shown.map(([name, tally]) => [
    <span class="dash-share">
      {name}
      <span class="dash-fill whole" style={{ width: `${(100 * weigh(tally, figures)) / all}%` }} />
    </span>,
    formatTokens(tally.tokens),
    ...(hasMoney ? [formatKnownAmounts(tally.money)] : []),
    formatPercent(weigh(tally, figures) / all),
  ]);
  return <Table caption={title} rows={rows} />;
}

function addUp(tallies: Tally[]): Tally {
  const total: Tally = { tokens: 0, money: {} };
  for (const { tokens, money } of tallies) {
    total.tokens += tokens;
    for (const [currency, amount] of Object.entries(money)) addMoney(total.money, { currency, amount });
  }
  return total;
}

/** Returns the amount that shares are based on: money, or tokens if there are no prices in a single currency. */
function weigh({ tokens, money }: Tally, figures: Figures): number {
  const currency = findCurrency(figures);
  return currency ? (money[currency] ?? 0) : tokens;
}

function findCurrency({ cost, split }: Figures): string | undefined {
  const [currency = "", ...others] = Object.keys(cost).filter((each) => split.first.money[each] !== undefined);
  return others.length === 0 && cost[currency] ? currency : undefined;
}

function suggestSaving(largest: Topic): string {
  return {
    prompt: l10n.t(
      "Every request starts with the prompt and tools, so they are most of a short task. To pay less, ask for several small changes in one message.",
    ),
    rules: l10n.t("To pay less, shorten your rules, or move what seldom matters to a skill."),
    messages: l10n.t("To pay less, attach a selection instead of a whole file, and unpin what is done."),
    results: l10n.t("To pay less, name the files and functions in your message, so that the agent reads less."),
    replies: l10n.t("To pay less, start a new conversation for a new task."),
    reasoning: l10n.t("To pay less, choose a lower reasoning effort for easy tasks."),
    output: l10n.t("Writing costs several times as much as reading. To pay less, give easy tasks to a cheaper model."),
    upkeep: l10n.t("These requests brought no reply of their own. Spend by role, below, tells them apart."),
  }[largest];
}
