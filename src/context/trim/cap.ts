import { LIMITS } from "../../limits.ts";
import { writeCutMarker } from "../marker.ts";
import type { IncomingResult } from "./arrival.ts";
import { countTokens } from "../tokens/count.ts";
import { countBreaks, findFirstLineNumber, describeLineRange } from "./lines.ts";
import { sliceWhole } from "../../text.ts";

/** A cut moves back to the end of a line unless that would lose more characters than this. */
const SNAP_CHARS = 2000;

/** The text as common agents send it: its first 2,000 lines or 50 KB. */
export function capLikeBaseline(arrival: IncomingResult): string {
  const length = measureBaseline(arrival);
  return length < arrival.text.length ? cutAt(arrival, length) : arrival.text;
}

/** The longest start of the baseline that fits in `budget` tokens with its marker. */
export function capTo(arrival: IncomingResult, budget: number): string {
  const { text } = arrival;
  const allowed = budget - countTokens(writeCapMarker(arrival, 0));
  let length = Math.min(measureBaseline(arrival), text.length - 1);
  for (;;) {
    const capped = cutAt(arrival, length);
    const tokens = countTokens(capped);
    if (tokens <= budget) return capped;
    if (length <= 0) return "";
    length = Math.max(0, Math.floor(length * Math.min(0.95, allowed / tokens)));
  }
}

/** A result with several excerpts gets the cap once for each, as if they were separate reads. */
function measureBaseline({ text, source }: IncomingResult): number {
  const reads = source.kind === "excerpts" ? Math.max(1, source.parts.length) : 1;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(LIMITS.baselineBytes * reads));
  const lines = text.slice(0, read).split("\n", LIMITS.baselineLines * reads);
  return Math.min(read, lines.join("\n").length + 1);
}

function cutAt(arrival: IncomingResult, length: number): string {
  const start = sliceWhole(arrival.text, 0, length);
  const lineEnd = start.lastIndexOf("\n") + 1;
  const kept = lineEnd > 0 && start.length - lineEnd <= SNAP_CHARS ? start.slice(0, lineEnd) : start;
  return kept + writeCapMarker(arrival, kept.length);
}

function writeCapMarker({ id, text, source }: IncomingResult, position: number): string {
  const kept = text.slice(0, position);
  const first = findFirstLineNumber(source) + countBreaks(kept);
  const last = first + countBreaks(text.slice(position, -1));
  const column = position - kept.lastIndexOf("\n");
  return writeCutMarker(describeLineRange(first, last) + (column > 1 ? ` from column ${column}` : ""), id);
}
