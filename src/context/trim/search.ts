import { win32 } from "node:path";
import type { EventId } from "../../conversation/measures.ts";
import { cutMarker } from "../marker.ts";
import { countTokens } from "../tokens/count.ts";
import { charsFor, MARKER_TOKENS } from "./excerpt.ts";
import { type Line, sliceWhole, span } from "./lines.ts";
import { matchColumns } from "./match.ts";
import { earlierUses, headOf, isError } from "./signals.ts";

/** `path:12:text`, or `path-12-text` for a line around a hit. */
const HIT = /^((?:[A-Za-z]:)?[^:\s][^:\t]*?):(\d+):/;
const CONTEXT = /^((?:[A-Za-z]:)?[^:\s]+?\.\w+)-(\d+)-/;
/** From a search of one file. */
const BARE = /^()(\d+)(?::|-(?!\d\d-))/;
const UNNUMBERED = /^((?:[A-Za-z]:)?[^:\s]+\.\w+):/;
const LINE_TOKENS = 60;
/** A file's hits are taken so many at a time. */
const HITS_A_ROUND = 3;

interface Row extends Line {
  /** Empty for a line that names no file. */
  path: string;
  fileLine?: number;
  isHit: boolean;
}

/** Whether most lines are `path:line:text`. */
export function looksLikeHits(lines: Line[]): boolean {
  return lines.filter((line) => isPlaced(rowOf(line))).length > lines.length / 3;
}

/** Groups hits by file. Over the budget every file keeps its first hits, and hits outlast the lines around them. */
export function trimHits(lines: Line[], pattern: string | undefined, id: EventId, budget: number): string {
  const rows = lines.filter(({ text }) => text !== "--" && text !== "").map(rowOf);
  const chosen = choose(rows, budget - 2 * MARKER_TOKENS);
  const kept = rows.filter((row) => chosen.has(row));
  const long = kept.filter((row) => windowOf(row.text, 0) !== row.text);
  const columns = matchColumns(
    long.map(({ text }) => text),
    pattern,
  );
  const windows = new Map(long.map((row, index) => [row, windowOf(row.text, columns[index] ?? 0)]));
  const text = kept.flatMap((row, index) => rowText({ ...row, text: windows.get(row) ?? row.text }, kept[index - 1]));

  const cut = rows.filter((row) => !chosen.has(row) || windows.has(row));
  const [first, last] = [cut[0], cut.at(-1)];
  if (!first || !last) return text.join("\n");
  const hits = rows.filter((row) => row.isHit && !chosen.has(row));
  const files = new Set(hits.map(({ path }) => path)).size;
  const what = hits.length > 0 ? `${hits.length} more hits${files > 1 ? ` in ${files} files` : ""}` : "more text";
  return [...text, cutMarker(`${what}, within ${span(first.number, last.number)}`, id)].join("\n");
}

function rowOf({ number, text }: Line): Row {
  const head = headOf(text);
  const match = BARE.exec(head) ?? CONTEXT.exec(head) ?? HIT.exec(head) ?? UNNUMBERED.exec(head);
  const [prefix, path = "", digits] = match ?? [];
  if (prefix === undefined) return { number, text, path, isHit: false };
  const fileLine = digits === undefined ? undefined : Number(digits);
  return { number, text: text.slice(prefix.length), path, fileLine, isHit: prefix.endsWith(":") };
}

function isPlaced({ path, fileLine }: Row): boolean {
  return path !== "" || fileLine !== undefined;
}

/** Some tools give a file's path in full on one line and relative on the next. */
function isSameFile(a: string, b: string): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  return short === long || (win32.isAbsolute(long) && (long.endsWith(`/${short}`) || long.endsWith(`\\${short}`)));
}

function choose(rows: Row[], budget: number): Set<Row> {
  const earlier = earlierUses(rows.map(({ path }) => path));
  const earlierHits = earlierUses(rows.map(({ path, isHit }) => `${isHit}${path}`));
  const ranked = rows.map((row, index) => {
    const isNotice = !isPlaced(row) && (index === 0 || index === rows.length - 1 || isError(row.text));
    const place = (row.isHit ? earlierHits[index] : earlier[index]) ?? 0;
    return { row, round: isNotice ? -1 : Math.floor(place / HITS_A_ROUND) };
  });
  const chosen = new Set<Row>();
  const paths = new Set([""]);
  let tokens = 0;
  for (const { row } of ranked.sort((a, b) => a.round - b.round)) {
    tokens += countTokens(
      `${paths.has(row.path) ? "" : `${row.path}\n`}${row.fileLine ?? ""}:${windowOf(row.text, 0)}\n`,
    );
    if (tokens > budget) break;
    chosen.add(row);
    paths.add(row.path);
  }
  return chosen;
}

/** A line around a hit needs no number where it follows the line before. */
function rowText({ path, fileLine, isHit, text }: Row, previous: Row | undefined): string[] {
  const heading = path === "" || isSameFile(path, previous?.path ?? "") ? [] : [path];
  if (fileLine === undefined) return [...heading, path === "" ? text : `:${text}`];
  const follows = heading.length === 0 && previous?.fileLine === fileLine - 1;
  return [...heading, follows && !isHit ? text : `${fileLine}${isHit ? ":" : "-"}${text}`];
}

function windowOf(text: string, column: number): string {
  if (text.length <= LINE_TOKENS) return text;
  const chars = Math.max(1, charsFor(text.slice(column), LINE_TOKENS));
  if (text.length <= chars) return text;
  const start = Math.max(0, column - Math.floor(chars / 3));
  return (start > 0 ? "…" : "") + sliceWhole(text, start, start + chars) + (start + chars < text.length ? "…" : "");
}
