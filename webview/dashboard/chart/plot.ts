import { type Stage, sumBy } from "../../../src/protocol.ts";

/** Each colour is a variable in chart.css. */
export type ChartColour = "grey" | "blue" | "green" | "purple" | "yellow" | "red" | "cyan" | "text";

export interface Series {
  label: string;
  colour: ChartColour;
  /** Bars are stacked. Neighbouring series differ in shape as well as in colour. */
  shape: "bar" | "hatched" | "line" | "dashed";
  /** A value is undefined where it is unknown or does not belong to this series. */
  values: (number | undefined)[];
}

/** What a chart and its table both show. */
export interface Plot {
  title: string;
  /** The request number that labels each column. */
  numbers: number[];
  series: Series[];
  format(this: void, value: number): string;
  folds?: boolean[];
  stages?: (Stage | undefined)[];
}

export function isBar({ shape }: Series): boolean {
  return shape === "bar" || shape === "hatched";
}

/** A drawn column. In a long plot it covers the values from `from` up to `to`, and shows the tallest, at `index`. */
export interface Column {
  index: number;
  from: number;
  to: number;
}

export function buildColumns({ numbers, series }: Plot, most: number): Column[] {
  const span = Math.max(1, Math.ceil(numbers.length / most));
  const drawn = series.some(isBar) ? series.filter(isBar) : series;
  const heightAt = (index: number): number => sumBy(drawn, ({ values }) => values[index] ?? 0);
  return Array.from({ length: Math.ceil(numbers.length / span) }, (_, column) => {
    const from = column * span;
    const to = Math.min(numbers.length, from + span);
    let index = from;
    for (let other = from + 1; other < to; other += 1) if (heightAt(other) >= heightAt(index)) index = other;
    return { index, from, to };
  });
}

/** A line may rise this far above the tallest bar before it leaves the chart. */
const HEADROOM = 1.6;

/** If a line is so high that it would flatten the bars, returns where to cut the axis, and the line's peak. */
export function findClipping({ numbers, series }: Plot): { top: number; peak: number } | undefined {
  const bars = series.filter(isBar);
  const highest = (values: (number | undefined)[]): number =>
    values.reduce((most: number, value = 0) => Math.max(most, value), 0);
  const top = HEADROOM * highest(numbers.map((_, at) => sumBy(bars, ({ values }) => values[at] ?? 0)));
  const peak = highest(series.filter((each) => !isBar(each)).map(({ values }) => highest(values)));
  return top > 0 && peak > top ? { top, peak } : undefined;
}
