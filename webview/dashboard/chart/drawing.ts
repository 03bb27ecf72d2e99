// Turns a plot into Chart.js's data and options in the editor's colours, and draws what Chart.js has no option for.
import type { Chart, ChartData, ChartDataset, ChartOptions } from "chart.js";
import { type ChartColour, type Column, findClipping, isBar, type Plot, type Series } from "./plot.ts";
import { Observable } from "../../observable.ts";
import type { Stage } from "../../../src/protocol.ts";
import { nameStage } from "../wording.ts";

export type ChartKind = "bar" | "line";

/** The axis has room for at least this many bars, so that the first few are not stretched across the chart. */
const MIN_COLUMNS = 12;
const MIN_POINTS = 5;

const HATCH_PX = 5;

/** Counts changes of the editor's theme. A canvas does not follow them by itself. */
export const themeVersion = new Observable(0);
new MutationObserver(() => (themeVersion.value += 1)).observe(document.documentElement, { attributeFilter: ["style"] });

export const FOLD_MARK_PX = 7;
export const STAGE_BAND_PX = 20;
const STAGE_DASHES: Record<Stage, number[]> = { explore: [1, 2], edit: [], test: [5, 2] };

export function buildData(plot: Plot, columns: Column[]): ChartData<ChartKind, (number | null)[], string> {
  const minimum = plot.series.some(isBar) ? MIN_COLUMNS : MIN_POINTS;
  const labels = Array.from({ length: Math.max(minimum, columns.length) }, (_, column) =>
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
    borderColor: readColour(series.colour),
    backgroundColor: readColour(series.colour),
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

export function readColour(colour: ChartColour | "muted" | "grid" | "selection"): string {
  return getComputedStyle(document.body).getPropertyValue(`--ink-${colour}`).trim();
}

export function readFontFamily(): string {
  return getComputedStyle(document.body).fontFamily;
}

export function createFill({ colour, shape }: Series): string | CanvasPattern {
  const cssColour = readColour(colour);
  const tile = shape === "hatched" ? new OffscreenCanvas(HATCH_PX, HATCH_PX).getContext("2d") : null;
  if (!tile) return cssColour;
  tile.fillStyle = cssColour;
  tile.globalAlpha = 0.35;
  tile.fillRect(0, 0, HATCH_PX, HATCH_PX);
  tile.globalAlpha = 1;
  for (let x = 0; x < HATCH_PX; x += 1) tile.fillRect(x, HATCH_PX - 1 - x, 1, 1);
  return tile.createPattern(tile.canvas, "repeat") ?? cssColour;
}

function findEdges({ scales: { x } }: Chart, column: number): [left: number, right: number] {
  return [x?.getPixelForValue(column - 0.5) ?? 0, x?.getPixelForValue(column + 0.5) ?? 0];
}

export function drawSelection(chart: Chart, column: number): void {
  const [left, right] = findEdges(chart, column);
  chart.ctx.fillStyle = readColour("selection");
  chart.ctx.fillRect(left, chart.chartArea.top, right - left, chart.chartArea.height);
}

/** Marks each fold with a vertical line and a triangle, before the column that follows it. */
export function drawFolds(chart: Chart, { folds = [] }: Plot, columns: Column[]): void {
  const { ctx, chartArea } = chart;
  ctx.fillStyle = readColour("text");
  ctx.strokeStyle = readColour("grid");
  for (const [column, { from, to }] of columns.entries()) {
    if (!folds.slice(from, to).includes(true)) continue;
    const [x] = findEdges(chart, column);
    const top = chartArea.top - FOLD_MARK_PX;
    ctx.stroke(new Path2D(`M${x} ${chartArea.top}V${chartArea.bottom}`));
    ctx.fill(new Path2D(`M${x - 3.5} ${top}h7l-3.5 6z`));
  }
}

/** Under the axis: a line for each run of one stage, with its name where that fits. */
export function drawStages(chart: Chart, { stages = [] }: Plot, columns: Column[]): void {
  const { ctx } = chart;
  const y = chart.height - STAGE_BAND_PX + 3;
  const drawn = columns.map(({ index }) => stages[index]);
  ctx.fillStyle = ctx.strokeStyle = readColour("muted");
  Object.assign(ctx, { font: `10px ${readFontFamily()}`, textAlign: "center", textBaseline: "top", lineWidth: 2 });
  let start = 0;
  for (const [column, stage] of drawn.entries()) {
    if (stage === drawn[column + 1]) continue;
    const [[left], [, right]] = [findEdges(chart, start), findEdges(chart, column)];
    start = column + 1;
    if (!stage) continue;
    ctx.setLineDash(STAGE_DASHES[stage]);
    ctx.stroke(new Path2D(`M${left + 1} ${y}H${right - 1}`));
    const name = nameStage(stage);
    if (ctx.measureText(name).width + 2 < right - left) ctx.fillText(name, (left + right) / 2, y + 5);
  }
}
