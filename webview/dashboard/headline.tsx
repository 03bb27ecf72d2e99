import * as l10n from "@vscode/l10n";
import type { ComponentChildren, VNode } from "preact";
import {
  type AnalyzedLogFacts,
  type DashboardOverview,
  type Figures,
  type Spend,
  sumInputTokens,
} from "../../src/protocol.ts";
import { InEditor, LinkButton } from "../controls.tsx";
import { formatCount, formatPercent, formatTokens } from "../format.ts";
import { post } from "../host.ts";
import { Disclosure } from "./disclosure.tsx";
import { Table } from "./table.tsx";
import { formatCost, formatSpentTokens, isPriced, markEstimate, formatOrUnknown } from "./wording.ts";

/** What the conversation cost, and how full its window is. */
export function Headline({ overview }: { overview: DashboardOverview }): VNode {
  const { figures, window, scripted } = overview;
  const { inputTokens, usage, calls, latestTask } = figures;
  return (
    <>
      <dl class="dash-headline">
        {!scripted && <CostTile overview={overview} />}
        <Tile name={l10n.t("Tokens")} value={formatSpentTokens(figures)}>
          {l10n.t("{0} in · {1} out", formatTokens(inputTokens), formatTokens(usage.output))}
        </Tile>
        <Tile name={l10n.t("Tool calls")} value={formatCount(figures.toolCalls)}>
          {l10n.t("in {0} requests", formatCount(calls))}
        </Tile>
        {window && (
          <Tile name={l10n.t("Window in use")} value={formatPercent(window.used / window.size)}>
            {l10n.t("~{0} of {1}", formatTokens(window.used), formatTokens(window.size))}
          </Tile>
        )}
      </dl>
      {latestTask.calls > 0 && latestTask.calls < calls && (
        <p class="dash-note">
          {l10n.t("Of that, the latest task: {0} tokens", formatSpentTokens(latestTask))}
          {isPriced(latestTask) && ` · ${formatCost(latestTask)}`}
        </p>
      )}
      <EstimateNote overview={overview} />
      <UnpricedNote figures={figures} />
    </>
  );
}

function CostTile({ overview: { figures, analysis, hasPrices } }: { overview: DashboardOverview }): VNode {
  const { cacheHitRate } = figures;
  return (
    <Tile name={l10n.t("Cost")} value={formatCost(figures)}>
      {isPriced(figures) || analysis ? (
        cacheHitRate !== undefined && l10n.t("{0} of input cached", markEstimate(figures) + formatPercent(cacheHitRate))
      ) : hasPrices ? (
        l10n.t("priced from the next request")
      ) : (
        <InEditor>
          <LinkButton onClick={() => post({ type: "dashboard/set-prices" })}>{l10n.t("Set prices")}</LinkButton>
        </InEditor>
      )}
    </Tile>
  );
}

function EstimateNote({ overview: { figures, analysis, scripted } }: { overview: DashboardOverview }): VNode | null {
  const { estimatedCalls, calls } = figures;
  if (estimatedCalls === 0 || analysis) return null;
  return (
    <p class="dash-note">
      {scripted
        ? l10n.t("~ Counted from the scripted demo's requests.")
        : l10n.t("~ Estimated: the provider reported no usage for {0} of {1} requests.", estimatedCalls, calls)}
    </p>
  );
}

interface TileProps {
  name: string;
  value: string;
  children: ComponentChildren;
}

function Tile({ name, value, children }: TileProps): VNode {
  return (
    <div>
      <dt class="muted">{name}</dt>
      <dd class="dash-value">{value}</dd>
      <dd class="muted">{children}</dd>
    </div>
  );
}

function UnpricedNote({ figures }: { figures: Figures }): VNode | null {
  const { unpricedCalls, calls } = figures;
  if (unpricedCalls === 0 || !isPriced(figures)) return null;
  return <p class="dash-note">{l10n.t("≥ The price of {0} of {1} requests is unknown.", unpricedCalls, calls)}</p>;
}

/** What another agent's log says that it used, beside our replay of it. */
export function AnalysisCard({ analysis, figures }: { analysis: AnalyzedLogFacts; figures: Figures }): VNode {
  // This `formatTokens` is a count: the tokens of the log's line numbers and wrappers.
  const { recorded, skipped, formatTokens: wrapperTokens } = analysis;
  const row = (name: string, getCount: (usage: Spend["usage"]) => number): string[] => [
    name,
    formatOrUnknown(recorded && getCount(recorded), formatCount),
    `~${formatCount(getCount(figures.usage))}`,
  ];
  const skippedCounts = Object.entries(skipped);
  return (
    <section class="dash-card dash-group" aria-label={l10n.t("About this log")}>
      <Table
        caption={l10n.t("The log beside the replay")}
        columns={[l10n.t("Tokens"), l10n.t("In the log"), "Tokenfold"]}
        rows={[
          row(l10n.t("Input"), sumInputTokens),
          row(l10n.t("From cache"), ({ cacheRead }) => cacheRead),
          row(l10n.t("Output"), ({ output }) => output),
        ]}
      />
      <p class="muted">
        {recorded
          ? l10n.t(
              "The gap is not all saving: the log also counts its agent's prompt, tools and reasoning, with another tokenizer. The saving above is like for like, on the same messages.",
            )
          : l10n.t("The log records no usage of its own.")}{" "}
        {wrapperTokens > 0 &&
          l10n.t(
            "Its line numbers and wrappers add {0} tokens, which are not counted as saved.",
            formatTokens(wrapperTokens),
          )}
      </p>
      {skippedCounts.length > 0 && (
        <Disclosure name="skipped" title={l10n.t("Records that hold no message")} startsClosed>
          <Table
            caption={l10n.t("Records that hold no message")}
            rows={skippedCounts.map(([kind, count]) => [kind, formatCount(count)])}
          />
        </Disclosure>
      )}
    </section>
  );
}
