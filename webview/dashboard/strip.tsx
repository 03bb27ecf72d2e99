import * as l10n from "@vscode/l10n";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatPercent, formatTokens } from "../format.ts";
import { useObservable } from "../observable.ts";
import { Canvas } from "./chart/canvas.tsx";
import * as data from "./data.ts";
import { SavingBadge } from "./gains.tsx";
import { describePoint, buildTimelinePlot } from "./timeline-plots.ts";
import { openPoint } from "./timeline.tsx";
import { formatCost, isPriced, formatSpentTokens } from "./wording.ts";
import { sumUsedTokens } from "../../src/protocol.ts";

const LATEST_POINTS = 60;

/** The latest requests and the running totals, above the transcript. */
export function TimelineStrip(): VNode | null {
  const overview = useObservable(data.overview);
  const all = useObservable(data.points);
  const points = useMemo(() => all.slice(-LATEST_POINTS), [all]);
  const plot = useMemo(() => buildTimelinePlot("parts", points), [points]);
  const [pointed, select] = useState(Infinity);
  const selected = Math.min(pointed, points.length - 1);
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
