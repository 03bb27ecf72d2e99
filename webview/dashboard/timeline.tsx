import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type DashboardOverview, LATEST_POINTS, sumUsedTokens, type TimelinePoint } from "../../src/protocol.ts";
import { Dropdown, IconButton, InEditor } from "../controls.tsx";
import { formatPercent, formatTokens } from "../format.ts";
import { post } from "../host.ts";
import { showMessage } from "../navigation.ts";
import { useObservable } from "../observable.ts";
import { Canvas } from "./chart/canvas.tsx";
import { Figure } from "./chart/figure.tsx";
import * as data from "./data.ts";
import { SavingBadge } from "./gains.tsx";
import { usePersisted } from "./persisted.ts";
import { buildTimelinePlot, describePoint, nameView, type TimelineView, VIEWS } from "./timeline-plots.ts";
import { formatCost, formatSpentTokens, isPriced } from "./wording.ts";

export function TimelineChart({ overview: { id, figures, tokensPerMinute } }: { overview: DashboardOverview }): VNode {
  const points = useObservable(data.points);
  const [wanted, setView] = usePersisted<TimelineView>("view", "parts");
  const views = VIEWS.filter((each) => each !== "cost" || isPriced(figures));
  const view = views.includes(wanted) ? wanted : "parts";
  const plot = useMemo(() => buildTimelinePlot(view, points, tokensPerMinute), [view, points, tokensPerMinute]);
  const options = views.map((value) => ({ value, label: nameView(value) }));
  return (
    <>
      <Figure
        name="timeline"
        scope={id}
        plot={plot}
        heading={<Dropdown<TimelineView> label={l10n.t("Chart")} value={view} options={options} onChange={setView} />}
        describe={(index) => describePoint(points[index], figures)}
        actions={(index) => <PointActions point={points[index]} />}
        onOpen={(index) => openPoint(points[index])}
      />
      {view === "rate" && tokensPerMinute === undefined && (
        <p class="dash-note">{l10n.t("Set tokenfold.tokensPerMinute to see your limit here and stay under it.")}</p>
      )}
    </>
  );
}

function openPoint(point: TimelinePoint | undefined): void {
  if (point) showMessage(point.message ?? point.id);
}

function PointActions({ point }: { point?: TimelinePoint }): VNode {
  return (
    <>
      <IconButton icon="comment" label={l10n.t("Show its message")} onClick={() => openPoint(point)} />
      <InEditor>
        <IconButton
          icon="go-to-file"
          label={l10n.t("Open the request as sent")}
          disabled={point?.source !== "reply"}
          onClick={() => point && post({ type: "dashboard/open-request", id: point.id })}
        />
      </InEditor>
    </>
  );
}

/** The latest requests and the running totals, above the transcript. */
export function TimelineStrip(): VNode | null {
  const overview = useObservable(data.overview);
  const all = useObservable(data.points);
  const points = useMemo(() => all.slice(-LATEST_POINTS), [all]);
  const plot = useMemo(() => buildTimelinePlot("parts", points), [points]);
  const [hovered, select] = useState(Infinity);
  const selected = Math.min(hovered, points.length - 1);
  const point = points[selected];
  if (!overview || !point) return null;

  const { figures, window } = overview;
  const sizes = l10n.t(
    "{0} tokens, {1} uncompressed",
    formatTokens(sumUsedTokens(point.usage)),
    formatTokens(point.isExtra ? 0 : point.baseline),
  );
  const description = `${describePoint(point, figures)}: ${sizes}`;
  return (
    <section class="dash-strip" aria-label={l10n.t("Token timeline")}>
      <button type="button" title={l10n.t("Show the token dashboard")} onClick={() => data.showDashboard("timeline")}>
        <strong>{l10n.t("{0} tokens", formatSpentTokens(figures))}</strong>
        {isPriced(figures) && <strong>{formatCost(figures)}</strong>}
        <SavingBadge gains={figures} />
        {window && <span class="muted">{l10n.t("window {0}", formatPercent(window.used / window.size))}</span>}
      </button>
      <div title={description} onMouseLeave={() => select(Infinity)}>
        <Canvas
          compact
          plot={plot}
          selected={selected}
          description={description}
          onSelect={select}
          onOpen={(index) => openPoint(points[index])}
        />
      </div>
    </section>
  );
}
