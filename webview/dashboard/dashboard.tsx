import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { DashboardOverview } from "../../src/protocol.ts";
import { comparisonApprovals } from "../chat/state.ts";
import { InEditor, LinkButton } from "../controls.tsx";
import { post } from "../host.ts";
import { useObservable } from "../observable.ts";
import { AdviceCards } from "./advice.tsx";
import { AnalysisCard, Headline } from "./headline.tsx";
import { Breakdowns } from "./breakdowns.tsx";
import { postCompareAction } from "./data.ts";
import { Compare } from "./compare/compare.tsx";
import { CostByTopic } from "./cost-split.tsx";
import * as data from "./data.ts";
import { Compression, FetchingLess, Measured } from "./gains.tsx";
import { useFocusRecovery } from "./persisted.ts";
import { NextRequestSection } from "./next-request.tsx";
import { SpendingSection } from "./spending.tsx";
import { TimelineChart } from "./timeline.tsx";
import "./dashboard.css";
import "./table.css";
import "./chart/chart.css";
import "./next-request.css";
import "./compare/compare.css";

export { showDashboard } from "./data.ts";
export { TimelineStrip } from "./timeline.tsx";

/** How far each section was scrolled when the user left it. */
const scrollPositions: Partial<Record<data.DashboardSection, number>> = {};

export function Dashboard(): VNode {
  const overview = useObservable(data.overview);
  const section = useObservable(data.section);
  const isComparisonWaiting = useObservable(comparisonApprovals).length > 0;
  const root = useRef<HTMLDivElement>(null);
  useFocusRecovery(root);
  useEffect(() => {
    post({ type: "dashboard/watch", details: true });
    return () => post({ type: "dashboard/watch", details: false });
  }, []);
  useLayoutEffect(() => {
    const page = root.current?.parentElement;
    const saveScroll = (): void => void (scrollPositions[section] = page?.scrollTop);
    page?.scrollTo({ top: scrollPositions[section] ?? 0 });
    page?.addEventListener("scroll", saveScroll);
    return () => page?.removeEventListener("scroll", saveScroll);
  }, [section]);

  const sections: [data.DashboardSection, string][] = [
    ["timeline", l10n.t("Timeline")],
    ["next", l10n.t("Next request")],
    ["spending", l10n.t("All runs")],
    ["compare", l10n.t("Compare")],
  ];
  return (
    <div class="dash" ref={root}>
      <nav class="dash-sections" aria-label={l10n.t("Dashboard")}>
        {sections.map(([name, title]) => (
          <button key={name} type="button" aria-current={name === section} onClick={() => data.showDashboard(name)}>
            {title}
            {name === "compare" && isComparisonWaiting && (
              <span class="dot urgent" title={l10n.t("Waiting for your approval")} aria-hidden="true" />
            )}
          </button>
        ))}
      </nav>
      {overview && section === "timeline" && <ThisRun overview={overview} />}
      {overview && section === "next" && <NextRequestSection overview={overview} />}
      {overview && section === "spending" && <SpendingSection calls={overview.figures.calls} />}
      {overview && section === "compare" && <Compare overview={overview} />}
    </div>
  );
}

export function ThisRun({ overview }: { overview: DashboardOverview }): VNode {
  const { figures, analysis, readOnly } = overview;
  if (figures.calls === 0) {
    return (
      <p class="dash-note">{l10n.t("Run a task, and each request shows up here with its tokens and its cost.")}</p>
    );
  }
  return (
    <>
      {analysis && <h3>{l10n.t("What Tokenfold would have sent, estimated")}</h3>}
      <Headline overview={overview} />
      {analysis && <AnalysisCard analysis={analysis} figures={figures} />}
      <AdviceCards readOnly={readOnly} />
      <div class="dash-split dash-group">
        <CostByTopic figures={figures} />
        <div>
          <Compression gains={figures} />
          {!analysis && <FetchingLess gains={figures} />}
          {!analysis && (
            <Measured conversation={overview.id}>
              <LinkButton onClick={() => postCompareAction({ do: "prefill" })}>
                {l10n.t("Compare on this task")}
              </LinkButton>
            </Measured>
          )}
        </div>
      </div>
      <TimelineChart overview={overview} />
      <Breakdowns figures={figures} />
      <InEditor>
        <p class="dash-note">
          <LinkButton onClick={() => post({ type: "dashboard/export" })}>{l10n.t("Export token usage")}</LinkButton>
        </p>
      </InEditor>
    </>
  );
}
