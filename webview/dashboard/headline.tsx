import * as l10n from "@vscode/l10n";
import type { ComponentChildren, VNode } from "preact";
import type { Analysis, Figures, Overview } from "../../src/protocol.ts";
import { LinkButton } from "../controls.tsx";
import { formatCount, formatPercent, formatTokens } from "../format.ts";
import { post } from "../host.ts";
import { about, amountsText, costText, inputOf, isPriced, orUnknown, savedShare, tokensText } from "./wording.ts";

/** What did it cost, what was saved, and how full is the window. */
export function Headline({ overview }: { overview: Overview }): VNode {
  const { figures, window, analysis, scripted } = overview;
  const { inputTokens, usage, saved, calls } = figures;
  const savedMoney = Object.keys(saved.money).length > 0 ? ` · ${amountsText(saved.money)}` : "";
  const toolCalls = (
    <Tile name={l10n.t("Tool calls")} value={formatCount(figures.toolCalls)}>
      {l10n.t("in {0} requests", formatCount(calls))}
    </Tile>
  );
  return (
    <>
      {analysis && <AnalysisNote analysis={analysis} />}
      <dl class="dash-headline">
        <Tile name={l10n.t("Tokens")} value={tokensText(figures)}>
          {l10n.t("{0} in · {1} out", formatTokens(inputTokens), formatTokens(usage.output))}
        </Tile>
        {scripted ? toolCalls : <CostTile overview={overview} />}
        <Tile
          name={l10n.t("Saved, estimated")}
          value={orUnknown(savedShare(figures), formatPercent)}
          good={saved.tokens > 0}
        >
          {(savedMoney ? formatTokens(saved.tokens) : l10n.t("{0} tokens", formatTokens(saved.tokens))) + savedMoney}
        </Tile>
        {window ? (
          <Tile name={l10n.t("Window in use")} value={formatPercent(window.used / window.size)}>
            {l10n.t("~{0} of {1}", formatTokens(window.used), formatTokens(window.size))}
          </Tile>
        ) : (
          toolCalls
        )}
      </dl>
      <EstimateNote overview={overview} />
      <UnpricedNote figures={figures} />
    </>
  );
}

function CostTile({ overview: { figures, analysis, hasPrices } }: { overview: Overview }): VNode {
  const { cacheHitRate } = figures;
  return (
    <Tile name={l10n.t("Cost")} value={costText(figures)}>
      {isPriced(figures) || analysis ? (
        cacheHitRate !== undefined && l10n.t("{0} of input cached", about(figures) + formatPercent(cacheHitRate))
      ) : hasPrices ? (
        l10n.t("priced from the next request")
      ) : (
        <LinkButton onClick={() => post({ type: "dashboard/set-prices" })}>{l10n.t("Set prices")}</LinkButton>
      )}
    </Tile>
  );
}

function EstimateNote({ overview: { figures, analysis, scripted } }: { overview: Overview }): VNode | null {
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
  good?: boolean;
  children: ComponentChildren;
}

function Tile({ name, value, good, children }: TileProps): VNode {
  return (
    <div>
      <dt class="muted">{name}</dt>
      <dd class={good ? "dash-value good" : "dash-value"}>{value}</dd>
      <dd class="muted">{children}</dd>
    </div>
  );
}

function UnpricedNote({ figures }: { figures: Figures }): VNode | null {
  const { unpricedCalls, calls } = figures;
  if (unpricedCalls === 0 || !isPriced(figures)) return null;
  return <p class="dash-note">{l10n.t("≥ The price of {0} of {1} requests is unknown.", unpricedCalls, calls)}</p>;
}

function AnalysisNote({ analysis: { recorded, skipped } }: { analysis: Analysis }): VNode {
  const kinds = Object.entries(skipped).map(([kind, count]) => `${kind} (${formatCount(count)})`);
  return (
    <section class="dash-card" aria-label={l10n.t("About this log")}>
      <strong>{l10n.t("What Tokenfold would have sent, estimated")}</strong>
      <p>
        {recorded
          ? l10n.t(
              "The log's own usage, with its agent's prompt and tools: {0} tokens in ({1} cached), {2} out.",
              formatCount(inputOf(recorded)),
              formatCount(recorded.cacheRead),
              formatCount(recorded.output),
            )
          : l10n.t("The log records no usage of its own.")}
      </p>
      <p class="muted">
        {kinds.length > 0 ? l10n.t("Skipped: {0}", kinds.join(", ")) : l10n.t("No record was skipped.")}
      </p>
    </section>
  );
}
