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

/** Where lines of `before`, counted from 1, stand in `after`, or what replaced them. Undefined if they are gone. */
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
 * The one three-way merge. It makes the change from `base` to `wanted` in `current`, which somebody else has changed
 * from `base` too. Where both changed the same lines, the result is not clean, and `wanted` wins unless it `yields`.
 */
export function merge(
  base: string,
  wanted: string,
  current: string,
  yields = false,
): { text: string; isClean: boolean } {
  const ending = current.includes("\r\n") ? "\r\n" : "\n";
  const otherEnding = ending === "\n" ? /\r\n/g : /(?<!\r)\n/g;
  // An editor evens out line endings, which is no change to the lines.
  const wasEvened = current.search(otherEnding) < 0 && base.search(otherEnding) >= 0;
  // With an ending on the last line, adding a line after it leaves it as it is.
  const split = (text: string): string[] =>
    splitAfterBreaks((wasEvened ? text.replace(otherEnding, ending) : text) + ending);

  const common = split(base);
  const [ours, theirs] = [findHunks(common, split(wanted)), findHunks(common, split(current))];
  const [winners, others] = yields ? [theirs, ours] : [ours, theirs];
  const distinct = others.filter((hunk) => !winners.some((winner) => isSame(winner, hunk)));
  const kept = distinct.filter((hunk) => !winners.some((winner) => overlap(winner, hunk)));
  const made = yields ? [...kept, ...winners] : [...winners, ...kept];
  made.sort((a, b) => a.from - b.from || a.to - b.to);
  return { text: applyHunks(common, made).replace(/\r?\n$/, ""), isClean: kept.length === distinct.length };
}

/** The same for whole files, in any encoding. Undefined is no file. A binary file is never merged line by line. */
export function mergeFile(
  base: Uint8Array | undefined,
  wanted: Uint8Array | undefined,
  current: Uint8Array | undefined,
  yields = false,
): { content?: Uint8Array; isClean: boolean } {
  // With one character for each byte, the text comes out in the encoding in which it went in.
  const [from, to, now] = [base, wanted, current].map((bytes) => bytes && Buffer.from(bytes).toString("latin1"));
  if (now === from) return { content: wanted, isClean: true };
  if (to === from || to === now) return { content: current, isClean: true };
  if (!isText(from) || !isText(to) || !isText(now)) return { content: yields ? current : wanted, isClean: false };
  const { text, isClean } = merge(from, to, now, yields);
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

/** Neighbours do not overlap, unless both bring the same line, which would then stand twice. */
function overlap(a: Hunk, b: Hunk): boolean {
  if (a.from < b.to && b.from < a.to) return true;
  const touch = a.from === b.to || b.from === a.to;
  return touch && a.lines.some((line) => line.trim() !== "" && b.lines.includes(line));
}
