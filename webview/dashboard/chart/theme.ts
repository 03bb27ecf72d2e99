import { Observable } from "../../observable.ts";
import type { ChartColour, Series } from "./plot.ts";

const HATCH_PX = 5;

/** Counts changes of the editor's theme. A canvas does not follow them by itself. */
export const themeVersion = new Observable(0);
new MutationObserver(() => (themeVersion.value += 1)).observe(document.documentElement, { attributeFilter: ["style"] });

export function readColour(ink: ChartColour | "muted" | "grid" | "selection"): string {
  return getComputedStyle(document.body).getPropertyValue(`--ink-${ink}`).trim();
}

export function readFontFamily(): string {
  return getComputedStyle(document.body).fontFamily;
}

export function createFill({ ink, shape }: Series): string | CanvasPattern {
  const colour = readColour(ink);
  const tile = shape === "hatched" ? new OffscreenCanvas(HATCH_PX, HATCH_PX).getContext("2d") : null;
  if (!tile) return colour;
  tile.fillStyle = colour;
  tile.globalAlpha = 0.35;
  tile.fillRect(0, 0, HATCH_PX, HATCH_PX);
  tile.globalAlpha = 1;
  for (let x = 0; x < HATCH_PX; x += 1) tile.fillRect(x, HATCH_PX - 1 - x, 1, 1);
  return tile.createPattern(tile.canvas, "repeat") ?? colour;
}
