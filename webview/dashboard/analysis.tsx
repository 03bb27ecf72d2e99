import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { type AnalyzedLogFacts, type Figures, type Spend, sumInputTokens } from "../../src/protocol.ts";
import { formatCount, formatTokens } from "../format.ts";
import { Disclosure } from "./disclosure.tsx";
import { Table } from "./table.tsx";
import { orUnknown } from "./wording.ts";

/** What another agent's log says that it used, beside our replay of it. */
export function AnalysisCard({ analysis, figures }: { analysis: AnalyzedLogFacts; figures: Figures }): VNode {
  const { recorded, skipped, formatTokens: wrapping } = analysis;
  const row = (name: string, getCount: (usage: Spend["usage"]) => number): string[] => [
    name,
    orUnknown(recorded && getCount(recorded), formatCount),
    `~${formatCount(getCount(figures.usage))}`,
  ];
  const left = Object.entries(skipped);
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
        {wrapping > 0 &&
          l10n.t(
            "Its line numbers and wrappers add {0} tokens, which are not counted as saved.",
            formatTokens(wrapping),
          )}
      </p>
      {left.length > 0 && (
        <Disclosure name="skipped" title={l10n.t("Records that hold no message")} startsClosed>
          <Table
            caption={l10n.t("Records that hold no message")}
            rows={left.map(([kind, count]) => [kind, formatCount(count)])}
          />
        </Disclosure>
      )}
    </section>
  );
}
