import { Excerpt, range } from "./excerpt.ts";
import type { Line, Origin } from "./lines.ts";
import { matchColumns } from "./match.ts";
import { earlierUses, headOf } from "./signals.ts";

/** `path:12:text`, or `path-12-text` for a line around a hit. */
const HIT = /^((?:[A-Za-z]:)?[^:\s]+?\.\w+)(?::|-\d+-)|^([^:\s]*[A-Za-z][^:\s]*):\d+:/;
const LINE_TOKENS = 120;
/** A file's hits are taken so many at a time. */
const HITS_A_ROUND = 3;
const LAST_LINES = 2;

/** Whether most lines name the file that they are from. */
export function looksLikeHits(lines: Line[]): boolean {
  return lines.filter((line) => fileOf(line) !== undefined).length > lines.length / 3;
}

/** Every file keeps its first hits, and so does every heading between searches. A long line shows its match. */
export function trimHits(lines: Line[], pattern: string | undefined, origin: Origin, budget: number): string {
  const long = lines.filter(({ text }) => text.length > LINE_TOKENS * 4);
  const columns = matchColumns(
    long.map(({ text }) => text),
    pattern,
  );
  const focus = new Map(long.map((line, index) => [line, columns[index]]));
  const excerpt = new Excerpt(
    lines.map((line) => ({ ...line, focus: focus.get(line) })),
    origin,
    LINE_TOKENS,
  );
  const earlier = earlierUses(lines.map((line) => fileOf(line) ?? line.text));
  const roundOf = (index: number): number => Math.floor((earlier[index] ?? 0) / HITS_A_ROUND);
  excerpt.add([0, ...range(lines.length - LAST_LINES, lines.length)], budget / 2);
  excerpt.add(
    range(0, lines.length).sort((a, b) => roundOf(a) - roundOf(b)),
    budget,
  );
  return excerpt.toString();
}

function fileOf({ text }: Line): string | undefined {
  const match = HIT.exec(headOf(text));
  return match?.[1] ?? match?.[2];
}
