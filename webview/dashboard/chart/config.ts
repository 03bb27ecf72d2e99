import type { ChartData, ChartDataset, ChartOptions } from "chart.js";
import { FOLD_MARK_PX, STAGE_BAND_PX } from "./annotations.ts";
import { findClipping, type Column, isBar, type Plot, type Series } from "./plot.ts";
import { readColour, createFill, readFontFamily } from "./theme.ts";

export type ChartKind = "bar" | "line";

/** The first few bars keep the width that they will have later. */
const LEAST_COLUMNS = 12;
const LEAST_POINTS = 5;

export function buildData(plot: Plot, columns: Column[]): ChartData<ChartKind, (number | null)[], string> {
  const least = plot.series.some(isBar) ? LEAST_COLUMNS : LEAST_POINTS;
  const labels = Array.from({ length: Math.max(least, columns.length) }, (_, column) =>
    String(plot.numbers[columns[column]?.index ?? -1] ?? ""),
  );
  return { labels, datasets: plot.series.map((series) => buildDataset(series, columns)) };
}

function buildDataset(series: Series, columns: Column[]): ChartDataset<ChartKind, (number | null)[]> {
  const { label, shape } = series;
  const data = columns.map(({ index }) => series.values[index] ?? null);
  if (isBar(series)) {
    const width = { categoryPercentage: 1, barPercentage: columns.length > 80 ? 1 : 0.8 };
    return { type: "bar", label, data, stack: "bars", order: 1, backgroundColor: createFill(series), ...width };
  }
  return {
    type: "line",
    label,
    data,
    // A stack of its own, so that it is not added to the bars.
    stack: label,
    borderColor: readColour(series.ink),
    backgroundColor: readColour(series.ink),
    borderWidth: shape === "dashed" ? 1.25 : 2,
    borderDash: shape === "dashed" ? [4, 3] : [],
    pointRadius: columns.length === 1 ? 2 : 0,
    spanGaps: true,
  };
}

export function buildOptions(plot: Plot, compact: boolean): ChartOptions<ChartKind> {
  const ticks = { color: readColour("muted"), font: { size: 10, family: readFontFamily() } };
  const common = { display: !compact, stacked: true, border: { display: false } };
  return {
    animation: false,
    maintainAspectRatio: false,
    events: [],
    layout: { autoPadding: false, padding: { top: FOLD_MARK_PX, bottom: plot.stages && !compact ? STAGE_BAND_PX : 0 } },
    scales: {
      x: {
        ...common,
        offset: true,
        grid: { display: false },
        ticks: { ...ticks, maxRotation: 0, autoSkipPadding: 24, padding: 0 },
      },
      y: {
        ...common,
        beginAtZero: true,
        max: findClipping(plot)?.top,
        bounds: compact ? "data" : "ticks",
        grid: { color: readColour("grid"), drawTicks: false },
        ticks: {
          ...ticks,
          maxTicksLimit: 6,
          includeBounds: false,
          padding: 4,
          callback: (value) => plot.format(Number(value)),
        },
      },
    },
  };
}
