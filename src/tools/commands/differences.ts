import { diffArrays } from "diff";
import { hasOutline } from "../../context/index.ts";
import { LIMITS } from "../../limits.ts";

/** An edit moves the lines below it, so a message that differs only in its line and column is the same message. */
const POSITION = /(\.[a-z]{1,4})(?::\d+(?::\d+)?|\(\d+,\d+\)|", line \d+)/g;

/** A word keeps the space after it. A change is never marked inside a word, where it would cut through a value. */
const WORDS = /\S+\s*|\s+/g;
const HEADING_REACH = 50;

/**
 * Lists what differs, and with `withSame` the other lines too. It is empty where nothing differs. A line that changed
 * in place is given once, so that what its two forms share is not paid for twice.
 */
export function listDifferences(before: string[], after: string[], withSame: boolean): string[] {
  // After anything but a source file, such as a host or a method, the numbers are part of the result.
  const withoutPositions = (lines: string[]): string[] =>
    lines.map((line) => line.replace(POSITION, (all, ending: string) => (hasOutline(`a${ending}`) ? ending : all)));
  const hunks = diffArrays(withoutPositions(before), withoutPositions(after), { maxEditLength: LIMITS.mergedLines });
  if (!hunks) return ["Too many lines differ to list."];
  if (!hunks.some(({ added, removed }) => added || removed)) return [];
  const listed: string[] = [];
  let [oldAt, newAt] = [0, 0];
  for (const [index, { added, removed, count }] of hunks.entries()) {
    if (added && hunks[index - 1]?.removed) continue;
    const next = hunks[index + 1];
    const newCount = !removed ? count : next?.added ? next.count : 0;
    const gone = before.slice(oldAt, (oldAt += added ? 0 : count));
    const come = after.slice(newAt, (newAt += newCount));
    if (!added && !removed) {
      if (withSame) listed.push(...come.map((line) => ` ${line}`));
      continue;
    }
    // An indented line makes sense only under its heading.
    const isIndented = !withSame && /^\s/.test(come[0] ?? gone[0] ?? "");
    const heading = isIndented
      ? after
          .slice(Math.max(0, newAt - newCount - HEADING_REACH), newAt - newCount)
          .findLast((line) => /^\S/.test(line))
      : undefined;
    if (heading !== undefined) listed.push(` ${heading}`);
    if (gone.length === come.length) listed.push(...gone.map((line, at) => showChange(line, come[at] ?? "")));
    else listed.push(...gone.map((line) => `-${line}`), ...come.map((line) => `+${line}`));
  }
  return listed;
}

function showChange(old: string, now: string): string {
  const [was, is] = [old.match(WORDS) ?? [], now.match(WORDS) ?? []];
  const most = Math.min(was.length, is.length);
  let [head, tail] = [0, 0];
  while (head < most && was[head] === is[head]) head++;
  while (head + tail < most && was.at(-1 - tail) === is.at(-1 - tail)) tail++;
  if (head + tail === 0) return `-${old}\n+${now}`;
  const middle = (words: string[]): string => words.slice(head, words.length - tail).join("");
  return `~${is.slice(0, head).join("")}«${middle(was)} → ${middle(is)}»${is.slice(is.length - tail).join("")}`;
}
