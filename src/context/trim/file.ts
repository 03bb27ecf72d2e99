import type { EventId } from "../../conversation/measures.ts";
import { cutMarker } from "../marker.ts";
import { countTokens } from "../tokens/count.ts";
import { Excerpt, fitsIn, MARKER_TOKENS, range } from "./excerpt.ts";
import { joinLines, type Line, shorten, span } from "./lines.ts";
import { type FileLine, withSignposts } from "./numbering.ts";
import { type Declaration, outlineOf } from "./outline.ts";
import { trimOutput } from "./output.ts";
import { isError } from "./signals.ts";

/** Shares of the budget. */
const SHARE = { head: 0.15, tail: 0.05, noOutline: 0.6 };
const SIGNATURE_CHARS = 140;
const ERROR_LINES = 5;
const MINIFIED_LINE_CHARS = 500;
const LONG_LINE_TOKENS = 500;

export function isMinified(lines: Line[]): boolean {
  const long = lines.filter(({ text }) => text.length > 10 * MINIFIED_LINE_CHARS);
  const chars = (some: Line[]): number => some.reduce((sum, { text }) => sum + text.length, 0);
  return chars(lines) > lines.length * MINIFIED_LINE_CHARS || chars(long) > chars(lines) / 2;
}

/** The start of a range that is too long to send, so that the model can page on from the marker. */
export function trimRange(lines: FileLine[], id: EventId, budget: number): string {
  const numbered = withSignposts(lines);
  const excerpt = new Excerpt(numbered, id, LONG_LINE_TOKENS);
  excerpt.add(numbered.keys(), budget, 1);
  return excerpt.toString();
}

/** Head, outline and tail. `lines` starts with `preamble` lines that are not the file's. */
export async function sketchFile(
  file: { path: string; lines: FileLine[]; preamble: number },
  id: EventId,
  budget: number,
  assets: string,
): Promise<string> {
  const { path, lines, preamble } = file;
  const source = lines.map(({ text }, index) => (index < preamble ? "" : text));
  const declarations = isMinified(lines) ? [] : await outlineOf(path, source, assets);
  const headEnd = linesWithin(lines, budget * SHARE.head);
  const tailStart = Math.max(headEnd, lines.length - linesWithin(lines.slice(-100).reverse(), budget * SHARE.tail));
  const byRow = new Map([...errorLines(source), ...declarations.filter((it) => !it.isMinor)].map((it) => [it.row, it]));
  const entries = [...byRow.values(), ...declarations.filter((it) => it.isMinor && !byRow.has(it.row))];
  const inside = entries.filter(({ row }) => row >= headEnd && row < tailStart).sort((a, b) => a.row - b.row);
  const [first, last] = [lines[headEnd], lines[tailStart - 1]];
  if (declarations.length === 0 || !first || !last) {
    return trimOutput(lines, id, { tokens: budget * SHARE.noOutline, withErrors: budget });
  }
  const [head, tail] = [joinLines(lines.slice(0, headEnd)), joinLines(lines.slice(tailStart))];
  const left = budget - countTokens(head + tail) - 3 * MARKER_TOKENS;
  const marker = cutMarker(`${span(first.number, last.number)}, outlined below`, id);
  return [head, marker + outlineWithin(inside, lines, left), `[line ${placeOf(last) + 1}]`, tail].join("\n");
}

function linesWithin(lines: Line[], budget: number): number {
  let tokens = 0;
  const over = lines.findIndex(({ text }) => (tokens += countTokens(`${text}\n`)) > budget);
  return over < 0 ? lines.length : over;
}

/** Gives up detail before it gives up declarations: fields go first, then signatures, then the innermost names. */
function outlineWithin(all: Declaration[], lines: FileLine[], budget: number): string {
  const major = all.filter(({ isMinor }) => !isMinor);
  const name = (it: Declaration): string => shorten(it.name.replace(/\s+/g, " "), SIGNATURE_CHARS);
  const signature = ({ row }: Declaration): string =>
    shorten((lines[row]?.text ?? "").trim().replace(/ ?[{:]$/, ""), SIGNATURE_CHARS);
  const list = (some: Declaration[], describe: typeof name): string =>
    some.map((it) => (it.isMinor ? `, ${name(it)}` : `\n${placeOf(lines[it.row])} ${describe(it)}`)).join("");

  const forms = [list(all, signature), list(major, signature), list(major, name)];
  const complete = forms.find((form) => fitsIn(form, budget));
  if (complete !== undefined) return complete;
  let count = Math.floor((major.length * budget) / countTokens(list(major, name)));
  for (; ; count = Math.floor(count * 0.9)) {
    const text = `${list(outermost(major, count), name)}\n(not all are listed)`;
    if (count <= 0 || fitsIn(text, budget)) return text;
  }
}

/** No trim hides an error line: in source text these are the messages that a failing run quotes. */
function errorLines(source: string[]): Declaration[] {
  const errors = source.flatMap((text, row) => (isError(text) ? { row, depth: 0, name: text.trim() } : []));
  return errors.slice(0, ERROR_LINES);
}

/** Whole levels from the outside in, and an even spread of the first level that does not fit. */
function outermost(declarations: Declaration[], count: number): Declaration[] {
  const depth = declarations.map((it) => it.depth).sort((a, b) => a - b)[count] ?? Infinity;
  const outer = declarations.filter((it) => it.depth < depth);
  const level = declarations.filter((it) => it.depth === depth);
  const places = Math.max(0, count - outer.length);
  const spread = range(0, places).flatMap((place) => level[Math.floor((place * level.length) / places)] ?? []);
  return [...outer, ...spread].sort((a, b) => a.row - b.row);
}

function placeOf(line: FileLine | undefined): number {
  return line?.fileLine ?? line?.number ?? 0;
}
