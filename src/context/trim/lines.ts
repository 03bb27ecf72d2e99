import type { Source } from "../../conversation/content.ts";
import type { EventId } from "../../conversation/measures.ts";
import { writeCutMarker } from "../marker.ts";
import { sliceWhole } from "../../text.ts";

/** The roles that a line can have in a log, in the order in which a format's patterns are tried. */
export const ROLES = ["totals", "passed", "failure", "routine", "detail"] as const;

/** A line as it will be sent, with the number that `recall` finds its original by. */
export interface OutputLine {
  number: number;
  text: string;
  /** For a marker: the number of the last line that it stands for. */
  through?: number;
  role?: (typeof ROLES)[number];
  /** How many passing tests it reports or stands for. */
  passes?: number;
  /** The column to show if the line must be clipped. */
  focus?: number;
}

export interface LineOrigin {
  id: EventId;
  source: Source;
}

/** Writes the marker for lines that were left out. It says "output lines" unless the numbers are a file's own. */
export function writeGapMarker({ id, source }: LineOrigin, first: number, last: number, what?: string): string {
  const place = `${source.kind === "read" ? "" : "output "}${describeLineRange(first, last)}`;
  return writeCutMarker(what ? `${what}, ${place}` : place, id);
}

/** The number of a text's first line. A read is numbered as its file is, so its header comes one before. */
export function findFirstLineNumber(source: Source): number {
  return source.kind === "read" ? source.firstLine - 1 : 1;
}

export function describeLineRange(first: number, last: number): string {
  return first === last ? `line ${first}` : `lines ${first}-${last}`;
}

export function countBreaks(text: string): number {
  let breaks = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) breaks++;
  return breaks;
}

export function joinLines(lines: readonly OutputLine[]): string {
  return lines.map((line) => line.text).join("\n");
}

/** At most `chars` characters, with an ellipsis where there were more. */
export function shorten(text: string, chars: number): string {
  return text.length > chars ? `${sliceWhole(text, 0, chars)}…` : text;
}
