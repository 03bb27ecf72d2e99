import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import type { Figures, Saving, Spend } from "../../src/protocol.ts";
import { IconButton, InEditor, LinkButton } from "../controls.tsx";
import { formatCount, formatPercent, formatTokens } from "../format.ts";
import { post } from "../host.ts";
import { showMessage } from "../navigation.ts";
import { useObservable } from "../observable.ts";
import * as data from "./data.ts";
import { CostByBilling } from "./cost-split.tsx";
import { Disclosure } from "./disclosure.tsx";
import { Table } from "./table.tsx";
import {
  markEstimate,
  nameAgent,
  formatKnownAmounts,
  formatCost,
  formatOrUnknown,
  nameSaving,
  nameRole,
  formatSpentTokens,
} from "./wording.ts";

export function Breakdowns({ figures }: { figures: Figures }): VNode {
  return (
    <div class="dash-columns">
      <Disclosure name="billing" title={l10n.t("How it was billed")}>
        <CostByBilling figures={figures} />
      </Disclosure>
      {Object.keys(figures.savedBy).length > 0 && (
        <Disclosure name="savings" title={l10n.t("Savings by strategy")}>
          <Savings figures={figures} />
        </Disclosure>
      )}
      <Disclosure name="heaviest" title={l10n.t("Heaviest results")}>
        <Heaviest />
      </Disclosure>
      <Disclosure name="figures" title={l10n.t("All figures")}>
        <AllFigures figures={figures} />
      </Disclosure>
      {figures.byRole.length > 1 && (
        <Disclosure name="sources" title={l10n.t("Spend by role")}>
          <Sources figures={figures} />
        </Disclosure>
      )}
    </div>
  );
}

function Savings({ figures: { saved, savedBy, baselineTokens } }: { figures: Figures }): VNode {
  const width = Object.keys(saved.money).length > 0 ? 3 : 2;
  const row = (name: string, { tokens, money }: Figures["saved"]): string[] =>
    [name, formatCount(tokens), formatKnownAmounts(money)].slice(0, width);
  const strategies = Object.entries(savedBy).sort(([, a], [, b]) => b.tokens - a.tokens);
  return (
    <>
      <Table
        caption={l10n.t("Savings by strategy")}
        columns={[l10n.t("Strategy"), l10n.t("Tokens"), l10n.t("Money")].slice(0, width)}
        rows={strategies.map(([saving, savings]) => row(nameSaving(saving as Saving), savings))}
        total={row(l10n.t("Total"), saved)}
      />
      <p class="dash-note">
        {l10n.t(
          "Estimated against the {0} tokens that the same conversation would have used without compression: results whole up to 2,000 lines or 50 KB, and old turns dropped only when the window is full. Summaries, cache rewrites and fetching again what was cut count against the saving.",
          formatTokens(baselineTokens),
        )}
      </p>
    </>
  );
}

function Heaviest(): VNode {
  const results = useObservable(data.heaviest);
  if (results.length === 0) return <p class="dash-note">{l10n.t("No request has carried a result yet.")}</p>;
  return (
    <>
      <Table
        caption={l10n.t("Heaviest results")}
        columns={[l10n.t("Result"), l10n.t("Sent"), l10n.t("Tokens")]}
        rows={results.map(({ id, label, carried, requests, isCut }) => [
          <span class="dash-bar">
            <LinkButton title={label} onClick={() => showMessage(id)}>
              {label}
            </LinkButton>
            <InEditor>{isCut && <CompareButton id={id} label={label} />}</InEditor>
          </span>,
          `${formatCount(requests)}×`,
          formatTokens(carried),
        ])}
      />
      <p class="dash-note">{l10n.t("Each result's size, added up over the requests that carried it.")}</p>
    </>
  );
}

export function CompareButton({ id, label }: { id: number; label: string }): VNode {
  return (
    <IconButton
      icon="diff"
      label={l10n.t("Compare with the original: {0}", label)}
      title={l10n.t("Compare with the original")}
      onClick={() => post({ type: "dashboard/open-trim", id })}
    />
  );
}

function AllFigures({ figures }: { figures: Figures }): VNode {
  const count = (tokens?: number): string =>
    formatOrUnknown(tokens, (known) => markEstimate(figures) + formatCount(known));
  return (
    <Table
      caption={l10n.t("All figures")}
      rows={[
        [l10n.t("Input tokens"), count(figures.inputTokens)],
        [l10n.t("Output tokens"), count(figures.usage.output)],
        [
          l10n.t("Of which reasoning"),
          formatOrUnknown(figures.reasoning, ({ tokens, estimated }) => (estimated ? "~" : "") + formatCount(tokens)),
        ],
        [l10n.t("Mean input, first 10 calls"), count(figures.meanInputFirst10)],
        [l10n.t("Mean input, last 5 calls"), count(figures.meanInputLast5)],
        [l10n.t("Tokens per tool call"), figures.toolCalls > 0 ? count(figures.tokensPerToolCall) : "–"],
        [
          l10n.t("Cache hit rate"),
          formatOrUnknown(figures.cacheHitRate, (rate) => markEstimate(figures) + formatPercent(rate)),
        ],
        [l10n.t("Requests"), formatCount(figures.calls)],
        [l10n.t("Tool calls"), formatCount(figures.toolCalls)],
        [l10n.t("Cost"), formatCost(figures)],
      ]}
    />
  );
}

function Sources({ figures }: { figures: Figures }): VNode {
  const row = (name: string, spend: Spend): string[] => [name, formatSpentTokens(spend), formatCost(spend)];
  const agents = Object.entries(figures.byAgent).map(([agent, spend]) => row(nameAgent(agent, figures), spend));
  return (
    <>
      <Table
        caption={l10n.t("Spend by role")}
        columns={[l10n.t("Role"), l10n.t("Tokens"), l10n.t("Cost")]}
        rows={figures.byRole.map((spend) => row(`${nameRole(spend.role)} · ${spend.model}`, spend))}
        total={row(l10n.t("Total"), figures)}
      />
      {agents.length > 1 && <Table caption={l10n.t("Sub-agents")} rows={agents} />}
    </>
  );
}
