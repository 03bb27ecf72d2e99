import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Overview } from "../../src/protocol.ts";
import { IconButton } from "../controls.tsx";
import { post } from "../host.ts";
import { useStore } from "../store.ts";
import { Advice } from "./advice.tsx";
import { Breakdowns } from "./breakdowns.tsx";
import * as data from "./data.ts";
import { Headline } from "./headline.tsx";
import { NextRequest } from "./next-request.tsx";
import { Spending } from "./spending.tsx";
import { Timeline } from "./timeline.tsx";
import "./dashboard.css";
import "./chart/chart.css";
import "./next-request.css";

export { showDashboard } from "./data.ts";
export { TimelineStrip } from "./strip.tsx";

export function Dashboard(): VNode | null {
  const overview = useStore(data.overview);
  const section = useStore(data.section);
  useEffect(() => {
    post({ type: "dashboard/watch", details: true });
    return () => post({ type: "dashboard/watch", details: false });
  }, []);
  if (!overview) return null;

  const { figures, readOnly } = overview;
  const sections: [data.Section, string][] = [
    ["timeline", l10n.t("Timeline")],
    ["next", l10n.t("Next request")],
    ["spending", l10n.t("All runs")],
  ];
  return (
    <div class="dash">
      {figures.calls > 0 && <Headline overview={overview} />}
      <Advice readOnly={readOnly} />
      <nav class="dash-sections" aria-label={l10n.t("Dashboard")}>
        {sections.map(([name, title]) => (
          <button key={name} type="button" aria-current={name === section} onClick={() => data.showDashboard(name)}>
            {title}
          </button>
        ))}
        <IconButton
          icon="desktop-download"
          label={l10n.t("Export token usage")}
          disabled={figures.calls === 0}
          onClick={() => post({ type: "dashboard/export" })}
        />
      </nav>
      {section === "timeline" && <ThisRun overview={overview} />}
      {section === "next" && <NextRequest readOnly={readOnly} />}
      {section === "spending" && <Spending calls={figures.calls} />}
    </div>
  );
}

function ThisRun({ overview }: { overview: Overview }): VNode {
  if (overview.figures.calls === 0) {
    return (
      <p class="dash-note">{l10n.t("Run a task, and each request shows up here with its tokens and its cost.")}</p>
    );
  }
  return (
    <>
      <Timeline overview={overview} />
      <Breakdowns figures={overview.figures} />
    </>
  );
}
