import { diffArrays } from "diff";
import { LIMITS } from "../limits.ts";
import { sumBy } from "../sum.ts";
import { measureCommonPrefix, measureCommonSuffix, splitAfterBreaks } from "../text.ts";

/** Lines `from` up to `to` of the old text, counted from 0, become `lines`. Each line keeps its own ending. */
export interface Hunk {
  from: number;
  to: number;
  lines: string[];
  /** As in a unified diff: each line behind a `+`, a `-` or a space. */
  marked: string[];
}

/**
 * Changes with at most `gap` lines between them are one hunk. Where more than `LIMITS.mergedLines` differ, all from the
 * first changed line to the last is one hunk.
 */
export function findHunks(before: string[], after: string[], gap = 0): Hunk[] {
  const parts = diffArrays(before, after, { maxEditLength: LIMITS.mergedLines }) ?? diffAsOnePart(before, after);
  const hunks: Hunk[] = [];
  let open: Hunk | undefined;
  let line = 0;
  for (const [index, { added, removed, value }] of parts.entries()) {
    if (added || removed) {
      if (!open) hunks.push((open = { from: line, to: line, lines: [], marked: [] }));
    } else if (value.length > gap || index === parts.length - 1) open = undefined;
    if (!added) line += value.length;
    if (!open) continue;
    open.to = line;
    for (const text of value) {
      if (!removed) open.lines.push(text);
      open.marked.push((added ? "+" : removed ? "-" : " ") + text);
    }
  }
  return hunks;
}

/** Maps a range of lines in `before`, counted from 1, to its range in `after`. Undefined if the lines were deleted. */
export function followLines(
  before: string,
  after: string,
  { first, last }: { first: number; last: number },
): { first: number; last: number } | undefined {
  const hunks = findHunks(before.split(/\r?\n/), after.split(/\r?\n/));
  const follow = (line: number, isLast: boolean): number => {
    const inside = hunks.find(({ from, to }) => from < line && line <= to);
    const earlier = hunks.filter(({ to }) => to < line);
    const place = inside ? inside.from + (isLast ? inside.lines.length : 1) : line;
    return place + sumBy(earlier, ({ from, to, lines }) => lines.length - (to - from));
  };
  const range = { first: follow(first, false), last: follow(last, true) };
  return range.first <= range.last ? range : undefined;
}

export function applyHunks(before: string[], hunks: Hunk[]): string {
  const pieces = hunks.map(
    ({ from, lines }, at) => before.slice(hunks[at - 1]?.to ?? 0, from).join("") + lines.join(""),
  );
  return pieces.join("") + before.slice(hunks.at(-1)?.to ?? 0).join("");
}

/**
 * A three-way merge that applies the change from `base` to `wanted` to `current`. If both changed the same lines, the
 * result is not clean, and `wanted` wins unless `prefersCurrent` is set.
 */
export function merge(
  base: string,
  wanted: string,
  current: string,
  prefersCurrent = false,
): { text: string; isClean: boolean } {
  const ending = current.includes("\r\n") ? "\r\n" : "\n";
  const otherEnding = ending === "\n" ? /\r\n/g : /(?<!\r)\n/g;
  // An editor normalizes mixed line endings, which must not count as a change to those lines.
  const wasNormalized = current.search(otherEnding) < 0 && base.search(otherEnding) >= 0;
  // A line ending is appended, so that adding a line after the last one does not count as changing that one.
  const split = (text: string): string[] =>
    splitAfterBreaks((wasNormalized ? text.replace(otherEnding, ending) : text) + ending);

  const common = split(base);
  const [ours, theirs] = [findHunks(common, split(wanted)), findHunks(common, split(current))];
  const [winners, others] = prefersCurrent ? [theirs, ours] : [ours, theirs];
  const distinct = others.filter((hunk) => !winners.some((winner) => isSame(winner, hunk)));
  const kept = distinct.filter((hunk) => !winners.some((winner) => overlap(winner, hunk)));
  const made = prefersCurrent ? [...kept, ...winners] : [...winners, ...kept];
  made.sort((a, b) => a.from - b.from || a.to - b.to);
  return { text: applyHunks(common, made).replace(/\r?\n$/, ""), isClean: kept.length === distinct.length };
}

/** Like `merge`, for whole files in any encoding. Undefined means no file. Binary files are never merged by line. */
export function mergeFile(
  base: Uint8Array | undefined,
  wanted: Uint8Array | undefined,
  current: Uint8Array | undefined,
  prefersCurrent = false,
): { content?: Uint8Array; isClean: boolean } {
  // With one character for each byte, the text comes out in the encoding in which it went in.
  const [from, to, now] = [base, wanted, current].map((bytes) => bytes && Buffer.from(bytes).toString("latin1"));
  if (now === from) return { content: wanted, isClean: true };
  if (to === from || to === now) return { content: current, isClean: true };
  if (!isText(from) || !isText(to) || !isText(now))
    return { content: prefersCurrent ? current : wanted, isClean: false };
  const { text, isClean } = merge(from, to, now, prefersCurrent);
  return { content: Buffer.from(text, "latin1"), isClean };
}

function isText(content: string | undefined): content is string {
  return content?.includes("\0") === false;
}

function diffAsOnePart(before: string[], after: string[]): { added?: boolean; removed?: boolean; value: string[] }[] {
  const head = measureCommonPrefix(before, after);
  const tail = measureCommonSuffix(before, after, head);
  return [
    { value: before.slice(0, head) },
    { removed: true, value: before.slice(head, before.length - tail) },
    { added: true, value: after.slice(head, after.length - tail) },
  ];
}

function isSame(a: Hunk, b: Hunk): boolean {
  return a.from === b.from && a.to === b.to && a.lines.join("") === b.lines.join("");
}

/** Adjacent hunks do not overlap, unless both add the same line, which would then appear twice. */
function overlap(a: Hunk, b: Hunk): boolean {
  if (a.from < b.to && b.from < a.to) return true;
  const touch = a.from === b.to || b.from === a.to;
  return touch && a.lines.some((line) => line.trim() !== "" && b.lines.includes(line));
}
