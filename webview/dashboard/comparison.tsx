import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type RunReport, type SpendingReport, sumBy } from "../../src/protocol.ts";
import { Dropdown } from "../controls.tsx";
import { formatCount, formatPercent, formatShortTime } from "../format.ts";
import { post, useUpdate } from "../host.ts";
import { Figure } from "./chart/figure.tsx";
import { PagedTable, Table } from "./table.tsx";
import { buildRunsPlot } from "./timeline-plots.ts";
import { formatCost, formatSpentTokens, formatOrUnknown } from "./wording.ts";

const SIDES = ["A", "B"] as const;
const RUNS_OFFERED = 100;

/** Shows two stored conversations side by side. Unlike the Compare section, it runs nothing. */
export function RunComparison({ runs }: { runs: SpendingReport["runs"] }): VNode {
  const [chosen, setChosen] = useState<Partial<Record<(typeof SIDES)[number], string>>>({});
  const [reports, setReports] = useState<RunReport[]>();
  const ids = { A: runs[1]?.id, B: runs[0]?.id, ...chosen };
  useUpdate("dashboard/comparison", (update) => setReports(update.runs));
  useEffect(() => {
    if (ids.A && ids.B) post({ type: "dashboard/compare", conversations: [ids.A, ids.B] });
  }, [ids.A, ids.B, runs]);

  const options = runs.slice(0, RUNS_OFFERED).map(({ id, title, updatedAt, preset }) => ({
    value: id,
    label: [formatShortTime(updatedAt), preset, title || l10n.t("Untitled")].filter(Boolean).join(" · "),
  }));
  return (
    <section>
      <h3>{l10n.t("Compare two runs")}</h3>
      {runs.length < 2 ? (
        <p class="dash-note">{l10n.t("Run a task twice, with two presets for example, to compare the runs here.")}</p>
      ) : (
        SIDES.map((side) => (
          <div key={side} class="dash-bar dash-pick">
            <strong>{side}</strong>
            <Dropdown
              label={l10n.t("Run {0}", side)}
              value={ids[side] ?? ""}
              options={options}
              onChange={(id) => setChosen({ ...chosen, [side]: id })}
            />
          </div>
        ))
      )}
      {reports && <Reports reports={reports} runs={runs} />}
    </section>
  );
}

function Reports({ reports, runs }: { reports: RunReport[]; runs: SpendingReport["runs"] }): VNode {
  const plot = useMemo(
    () => buildRunsPlot(reports.map(({ inputs }, at) => ({ inputs, name: SIDES[at] ?? "", side: SIDES[at] ?? "" }))),
    [reports],
  );
  const row = (name: string, getCell: (report: RunReport) => string): string[] => [name, ...reports.map(getCell)];
  const paths = [...new Set(reports.flatMap(({ edits }) => edits.map((edit) => edit.path)))];
  const editsAt = (index: number): string[] =>
    row(paths[index] ?? "", ({ edits }) => {
      const edit = edits.find(({ path }) => path === paths[index]);
      return edit ? `+${edit.added} −${edit.removed}` : "–";
    });
  return (
    <>
      <Figure
        name="runs"
        plot={plot}
        heading={<span class="muted">{plot.title}</span>}
        describe={(index) => `#${index + 1}`}
      />
      <div class="dash-sides">
        <Table
          caption={l10n.t("Two runs compared")}
          columns={[l10n.t("Run"), ...SIDES]}
          rows={[
            row(l10n.t("Task"), ({ id }) => runs.find((run) => run.id === id)?.title ?? ""),
            row(l10n.t("Model"), ({ models }) => models.join(", ")),
            row(l10n.t("Preset"), ({ presets }) => presets.join(", ")),
            row(l10n.t("Tokens"), ({ figures }) => formatSpentTokens(figures)),
            row(l10n.t("Cost"), ({ figures }) => formatCost(figures)),
            row(l10n.t("Cache hit rate"), ({ figures }) => formatOrUnknown(figures.cacheHitRate, formatPercent)),
            row(l10n.t("Tool calls"), ({ figures }) => formatCount(figures.toolCalls)),
            row(l10n.t("Failed calls"), ({ figures: { failedToolCalls, toolCalls } }) =>
              toolCalls > 0 ? `${failedToolCalls} (${formatPercent(failedToolCalls / toolCalls)})` : "–",
            ),
            row(l10n.t("Edits"), ({ edits }) => formatCount(sumBy(edits, (edit) => edit.count))),
          ]}
        />
      </div>
      {paths.length > 0 && (
        <PagedTable
          caption={l10n.t("Edits")}
          columns={[l10n.t("Lines edited"), ...SIDES]}
          count={paths.length}
          rowAt={editsAt}
        />
      )}
    </>
  );
}
