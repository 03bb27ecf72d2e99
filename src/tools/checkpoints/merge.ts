import { diffArrays } from "diff";
import { LIMITS } from "../../limits.ts";

/** Replaces the lines from `start` up to `end` of the common text. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

export interface Merged {
  text: string;
  /** False where both changed the same lines. */
  isClean: boolean;
}

/**
 * Makes the change from `base` to `wanted` in `current`, which somebody else has changed from `base` too.
 * Where both changed the same lines, theirs make way, unless it `yields`.
 */
export function merge(base: string, wanted: string, current: string, yields = false): Merged {
  const ending = current.includes("\r\n") ? "\r\n" : "\n";
  const otherEnding = ending === "\n" ? /\r\n/g : /(?<!\r)\n/g;
  // An editor evens out line endings, which is no change to the lines.
  const wasEvened = current.search(otherEnding) < 0 && base.search(otherEnding) >= 0;
  // With an ending on the last line, adding a line after it leaves it as it is.
  const linesOf = (text: string): string[] =>
    ((wasEvened ? text.replace(otherEnding, ending) : text) + ending).split(/(?<=\n)/);

  const common = linesOf(base);
  const [ours, theirs] = [hunksOf(common, linesOf(wanted)), hunksOf(common, linesOf(current))];
  const [first, second] = yields ? [theirs, ours] : [ours, theirs];
  const others = second.filter((hunk) => !first.some((own) => isSame(own, hunk)));
  const kept = others.filter((hunk) => !first.some((own) => overlap(own, hunk)));
  const made = yields ? [...kept, ...first] : [...first, ...kept];

  let text = "";
  let at = 0;
  for (const { start, end, lines } of made.sort((a, b) => a.start - b.start || a.end - b.end)) {
    text += common.slice(at, start).join("") + lines.join("");
    at = end;
  }
  return { text: (text + common.slice(at).join("")).replace(/\r?\n$/, ""), isClean: kept.length === others.length };
}

function hunksOf(before: string[], after: string[]): Hunk[] {
  const changes = diffArrays(before, after, { maxEditLength: LIMITS.mergedLines });
  if (!changes) return [{ start: 0, end: before.length, lines: after }];
  const hunks: Hunk[] = [];
  let at = 0;
  let open: Hunk | undefined;
  for (const { value, added, removed } of changes) {
    if (!added && !removed) open = undefined;
    else if (!open) hunks.push((open = { start: at, end: at, lines: [] }));
    if (!added) at += value.length;
    if (open && added) open.lines.push(...value);
    if (open) open.end = at;
  }
  return hunks;
}

function isSame(a: Hunk, b: Hunk): boolean {
  return a.start === b.start && a.end === b.end && a.lines.join("") === b.lines.join("");
}

/** Neighbours do not overlap, unless both bring the same line, which would then stand twice. */
function overlap(a: Hunk, b: Hunk): boolean {
  if (a.start < b.end && b.start < a.end) return true;
  const touch = a.start === b.end || b.start === a.end;
  return touch && a.lines.some((line) => line.trim() !== "" && b.lines.includes(line));
}
