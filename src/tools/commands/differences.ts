import { diffArrays } from "diff";
import { hasOutline } from "../../context/index.ts";
import { LIMITS } from "../../limits.ts";

/** An edit moves the lines below it, so a message that differs only in its line and column is the same message. */
const POSITION = /(\.[a-z]{1,4})(?::\d+(?::\d+)?|\(\d+,\d+\)|", line \d+)/g;

/** A word keeps the space after it. A change is never marked inside a word, where it would cut through a value. */
const WORDS = /\S+\s*|\s+/g;
const HEADING_SEARCH_LINES = 50;

/**
 * Diffs two outputs of a command, and returns nothing if they match. To save tokens, a line that changed in place is
 * listed once, as in `~total: «3 → 4»`.
 */
export function listDifferences(before: string[], after: string[], includeUnchanged: boolean): string[] {
  // Numbers are ignored only after a source file's name. In `example.com:8080` they are part of the result.
  const withoutPositions = (lines: string[]): string[] =>
    lines.map((line) => line.replace(POSITION, (all, suffix: string) => (hasOutline(`a${suffix}`) ? suffix : all)));
  const hunks = diffArrays(withoutPositions(before), withoutPositions(after), { maxEditLength: LIMITS.mergedLines });
  if (!hunks) return ["Too many lines differ to list."];
  if (!hunks.some(({ added, removed }) => added || removed)) return [];
  const listed: string[] = [];
  let [oldAt, newAt] = [0, 0];
  for (const [index, { added, removed, count }] of hunks.entries()) {
    if (added && hunks[index - 1]?.removed) continue;
    const next = hunks[index + 1];
    const newCount = !removed ? count : next?.added ? next.count : 0;
    const oldLines = before.slice(oldAt, (oldAt += added ? 0 : count));
    const newLines = after.slice(newAt, (newAt += newCount));
    if (!added && !removed) {
      if (includeUnchanged) listed.push(...newLines.map((line) => ` ${line}`));
      continue;
    }
    // An indented line makes sense only under its heading.
    const isIndented = !includeUnchanged && /^\s/.test(newLines[0] ?? oldLines[0] ?? "");
    const heading = isIndented
      ? after
          .slice(Math.max(0, newAt - newCount - HEADING_SEARCH_LINES), newAt - newCount)
          .findLast((line) => /^\S/.test(line))
      : undefined;
    if (heading !== undefined) listed.push(` ${heading}`);
    if (oldLines.length === newLines.length)
      listed.push(...oldLines.map((line, at) => showChange(line, newLines[at] ?? "")));
    else listed.push(...oldLines.map((line) => `-${line}`), ...newLines.map((line) => `+${line}`));
  }
  return listed;
}

function showChange(old: string, now: string): string {
  const [oldWords, newWords] = [old.match(WORDS) ?? [], now.match(WORDS) ?? []];
  const most = Math.min(oldWords.length, newWords.length);
  let [head, tail] = [0, 0];
  while (head < most && oldWords[head] === newWords[head]) head++;
  while (head + tail < most && oldWords.at(-1 - tail) === newWords.at(-1 - tail)) tail++;
  if (head + tail === 0) return `-${old}\n+${now}`;
  const middle = (words: string[]): string => words.slice(head, words.length - tail).join("");
  return `~${newWords.slice(0, head).join("")}«${middle(oldWords)} → ${middle(newWords)}»${newWords.slice(newWords.length - tail).join("")}`;
}
