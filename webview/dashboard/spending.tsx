import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Gains, type Spend, type SpendingReport, sumUsedTokens } from "../../src/protocol.ts";
import { Dropdown, LinkButton } from "../controls.tsx";
import { post, useUpdate } from "../host.ts";
import { RunComparison } from "./comparison.tsx";
import { showDashboard } from "./data.ts";
import { Compression, FetchingLess, Measured } from "./gains.tsx";
import { usePersisted } from "./persisted.ts";
import { PagedTable } from "./table.tsx";
import { formatCost, formatSpentTokens } from "./wording.ts";

type Grouping = "byDay" | "byProject" | "byModel";

/** Shows the spending of all stored conversations. It reloads when `calls`, the open one's request count, changes. */
export function SpendingSection({ calls }: { calls: number }): VNode {
  const [spending, setSpending] = useState<SpendingReport>();
  const [gains, setGains] = useState<Gains>();
  const [grouping, setGrouping] = usePersisted<Grouping>("grouping", "byDay");
  useUpdate("dashboard/spending", (update) => setSpending(update.spending));
  useUpdate("dashboard/all-gains", (update) => setGains(update.gains));
  useEffect(() => post({ type: "dashboard/load-spending" }), [calls]);
  if (!spending) return <p class="dash-note">{l10n.t("Loading…")}</p>;

  const groups = spending[grouping];
  const largest = groups.reduce((most, [, spend]) => Math.max(most, sumUsedTokens(spend.usage)), 1);
  const options = [
    { value: "byDay", label: l10n.t("By day"), column: l10n.t("Day") },
    { value: "byProject", label: l10n.t("By project"), column: l10n.t("Project") },
    { value: "byModel", label: l10n.t("By model"), column: l10n.t("Model") },
  ] as const;
  const row = ([name, spend]: [string, Spend]): (VNode | string)[] => [
    <span class="dash-share" title={name}>
      <span>
        {grouping === "byProject"
          ? (name.split(/[\\/]/).findLast(Boolean) ?? l10n.t("Deleted conversations and checks"))
          : name}
      </span>
      <span class="dash-fill whole" style={{ width: `${(100 * sumUsedTokens(spend.usage)) / largest}%` }} />
    </span>,
    formatSpentTokens(spend),
    formatCost(spend),
  ];
  return (
    <div class="dash-split reversed">
      <section>
        <div class="dash-bar">
          <h3>{l10n.t("Spend")}</h3>
          <Dropdown<Grouping> label={l10n.t("Group spend")} value={grouping} options={options} onChange={setGrouping} />
        </div>
        <PagedTable
          caption={l10n.t("Spend")}
          columns={[options.find(({ value }) => value === grouping)?.column ?? "", l10n.t("Tokens"), l10n.t("Cost")]}
          count={groups.length}
          rowAt={(index) => (groups[index] ? row(groups[index]) : [])}
        />
        {groups.length === 0 && <p class="dash-note">{l10n.t("Nothing has been spent yet.")}</p>}
        {spending.unreadable > 0 && (
          <p class="dash-note">{l10n.t("Conversations that could not be read in full: {0}.", spending.unreadable)}</p>
        )}
        {gains && gains.calls > 0 && (
          <>
            <Compression gains={gains} />
            <FetchingLess gains={gains} />
            <Measured>
              <LinkButton onClick={() => showDashboard("compare")}>{l10n.t("Compare on a task")}</LinkButton>
            </Measured>
          </>
        )}
      </section>
      <RunComparison runs={spending.runs} />
    </div>
  );
}
