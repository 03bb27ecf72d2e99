import type { EventId } from "../../conversation/measures.ts";
import { Excerpt, fitsIn, range } from "./excerpt.ts";
import { joinLines, type Line } from "./lines.ts";
import { isError } from "./signals.ts";

const FILE_HEADER = /^diff --git a\/(.{1,500}) b\/\1$/;
const RESTATEMENT = /^(index [\da-f]+\.\.[\da-f]+( \d+)?$|--- a\/|\+\+\+ b\/)/;
const HEADER_LINES = 4;
const LONG_LINE_TOKENS = 200;

/** Git names each file four times. */
export function withShortHeaders(lines: Line[]): Line[] {
  let header = -Infinity;
  return lines.flatMap((line, index) => {
    const path = FILE_HEADER.exec(line.text)?.[1];
    if (path === undefined) return index - header <= HEADER_LINES && RESTATEMENT.test(line.text) ? [] : [line];
    header = index;
    return [{ number: line.number, text: `diff ${path}` }];
  });
}

/** Every file gets the same share, so that one huge change does not hide the others. */
export function trimDiff(lines: Line[], id: EventId, budget: number): string {
  if (fitsIn(joinLines(lines), budget)) return joinLines(lines);
  let start = 0;
  const depths = lines.map(({ text }, index) => {
    if (text.startsWith("diff ")) start = index;
    return index - start;
  });
  const indexes = range(0, lines.length);
  const excerpt = new Excerpt(lines, id, LONG_LINE_TOKENS);
  // What other parts of a compound command print comes outside the hunks, and mostly last.
  const errors = indexes.filter(
    (index) => /^[^-+ ]/.test(lines[index]?.text ?? "") && isError(lines[index]?.text ?? ""),
  );
  excerpt.add([0, ...indexes.slice(-HEADER_LINES), ...errors], budget / 4);
  excerpt.add(
    indexes.sort((a, b) => (depths[a] ?? 0) - (depths[b] ?? 0)),
    budget,
  );
  return excerpt.toString();
}
