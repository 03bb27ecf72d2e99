import { expect, it } from "vitest";
import { findClipping, type Plot } from "../../webview/dashboard/chart/plot.ts";

const against = (baseline: number[]): Plot => ({
  title: "Tokens",
  numbers: [1, 2],
  format: String,
  series: [
    { label: "Cached", colour: "grey", shape: "hatched", values: [undefined, 600] },
    { label: "New", colour: "blue", shape: "bar", values: [500, 400] },
    { label: "Baseline", colour: "text", shape: "dashed", values: baseline },
  ],
});

it("scales the chart to its bars where the baseline would flatten them", () => {
  expect(findClipping(against([500, 1500]))).toBeUndefined();
  expect(findClipping(against([500, 40_000]))).toEqual({ top: 1600, peak: 40_000 });
});
