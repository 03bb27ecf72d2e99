import type { Chart } from "chart.js";
import type { Stage } from "../../../src/protocol.ts";
import { nameStage } from "../wording.ts";
import type { Column, Plot } from "./plot.ts";
import { readColour, readFontFamily } from "./theme.ts";

export const FOLD_MARK_PX = 7;
export const STAGE_BAND_PX = 20;
const STAGE_DASHES: Record<Stage, number[]> = { explore: [1, 2], edit: [], test: [5, 2] };

function findEdges({ scales: { x } }: Chart, column: number): [left: number, right: number] {
  return [x?.getPixelForValue(column - 0.5) ?? 0, x?.getPixelForValue(column + 0.5) ?? 0];
}

export function drawSelection(chart: Chart, column: number): void {
  const [left, right] = findEdges(chart, column);
  chart.ctx.fillStyle = readColour("selection");
  chart.ctx.fillRect(left, chart.chartArea.top, right - left, chart.chartArea.height);
}

/** A triangle above the gap that a fold fell into. */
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
