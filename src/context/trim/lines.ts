import type { Source } from "../../conversation/content.ts";

/** A line as it will be sent, with the number that `recall` finds its original by. */
export interface Line {
  number: number;
  text: string;
}

/** The number of a text's first line. A read is numbered as its file is, so its header comes one before. */
export function firstNumber(source: Source): number {
  return source.kind === "read" ? source.firstLine - 1 : 1;
}

export function span(first: number, last: number): string {
  return first === last ? `line ${first}` : `lines ${first}-${last}`;
}

/** Like `slice`, but never keeps half of a surrogate pair. */
export function sliceWhole(text: string, start: number, end = text.length): string {
  const splitsPair = (index: number): boolean => (text.codePointAt(index - 1) ?? 0) > 0xffff;
  return text.slice(splitsPair(start) ? start + 1 : start, splitsPair(end) ? end - 1 : end);
}

export function countBreaks(text: string): number {
  let breaks = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) breaks++;
  return breaks;
}

export function joinLines(lines: readonly Line[]): string {
  return lines.map((line) => line.text).join("\n");
}

/** At most `chars` characters, with an ellipsis where there were more. */
export function shorten(text: string, chars: number): string {
  return text.length > chars ? `${sliceWhole(text, 0, chars)}…` : text;
}
