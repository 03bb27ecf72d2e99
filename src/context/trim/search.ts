import { LineSelection, range } from "./excerpt.ts";
import type { OutputLine, LineOrigin } from "./lines.ts";
import { matchColumns } from "./match.ts";
import { countEarlierUses, takeLineStart } from "./signals.ts";

/** `path:12:text`, or `path-12-text` for a line around a hit. */
const HIT = /^((?:[A-Za-z]:)?[^:\s]+?\.\w+)(?::|-\d+-)|^([^:\s]*[A-Za-z][^:\s]*):\d+:/;
const LINE_TOKENS = 120;
/** Hits are kept round-robin across the files, this many from each at a time. */
const HITS_PER_ROUND = 3;
const LAST_LINES = 2;

/** Whether most lines name the file that they are from. */
export function looksLikeHits(lines: OutputLine[]): boolean {
  return lines.filter((line) => parseHitPath(line) !== undefined).length > lines.length / 3;
}

/** Every file keeps its first hits, and so does every heading between searches. A long line shows its match. */
export function trimHits(lines: OutputLine[], pattern: string | undefined, origin: LineOrigin, budget: number): string {
  const long = lines.filter(({ text }) => text.length > LINE_TOKENS * 4);
  const columns = matchColumns(
    long.map(({ text }) => text),
    pattern,
  );
  const focus = new Map(long.map((line, index) => [line, columns[index]]));
  const excerpt = new LineSelection(
    lines.map((line) => ({ ...line, focus: focus.get(line) })),
    origin,
    LINE_TOKENS,
  );
  const earlier = countEarlierUses(lines.map((line) => parseHitPath(line) ?? line.text));
  const findRound = (index: number): number => Math.floor((earlier[index] ?? 0) / HITS_PER_ROUND);
  excerpt.add([0, ...range(lines.length - LAST_LINES, lines.length)], budget / 2);
  excerpt.add(
    range(0, lines.length).sort((a, b) => findRound(a) - findRound(b)),
    budget,
  );
  return excerpt.toString();
}

function parseHitPath({ text }: OutputLine): string | undefined {
  const match = HIT.exec(takeLineStart(text));
  return match?.[1] ?? match?.[2];
}
