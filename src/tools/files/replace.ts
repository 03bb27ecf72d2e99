import { ToolError } from "../../agent/tool.ts";
import { nearestText } from "./nearest.ts";
import { commonPrefix, commonSuffix, lineAt, withLineFeeds } from "./text.ts";

const LISTED_MATCHES = 5;

/**
 * Replaces `wanted` in a file's text. A line feed stands for either line ending, and new lines end as their
 * neighbours do. An edit that itself names a carriage return is taken literally.
 */
export function replaceIn(text: string, wanted: string, given: string, everywhere = false): string {
  const isLiteral = !text.includes("\r\n") || (wanted.includes("\r") && text.includes(wanted));
  const haystack = isLiteral ? text : withLineFeeds(text);
  const needle = haystack.includes(wanted) ? wanted : withLineFeeds(wanted);
  const first = haystack.indexOf(needle);
  if (first === -1) {
    throw new ToolError(`old_string not found. ${nearestText(withLineFeeds(text), needle)}`, "no-match");
  }
  if (!everywhere && haystack.includes(needle, first + 1)) throw ambiguous(haystack, needle);
  if (isLiteral) return text.split(needle).join(needle === wanted ? given : withLineFeeds(given));
  return replaceKeepingEndings(text, haystack.split(needle), needle, given);
}

/** Walks the real text alongside `between`: the pieces around the matches, which have line feeds only. */
function replaceKeepingEndings(text: string, between: string[], needle: string, given: string): string {
  // What both strings share is left alone, and so keeps its endings even where the file mixes them.
  const prefix = commonPrefix(needle, given);
  const suffix = commonSuffix(needle, given, prefix);
  const splitsEnding = given[given.length - suffix - 1] === "\r" && given[given.length - suffix] === "\n";
  const kept = splitsEnding ? suffix - 1 : suffix;
  const inserted = given.slice(prefix, given.length - kept);

  let at = 0;
  let lineEnd = -1;
  const take = (length: number): string => {
    const start = at;
    for (let taken = 0; taken < length; taken++) at += text[at] === "\r" && text[at + 1] === "\n" ? 2 : 1;
    return text.slice(start, at);
  };
  const endingHere = (): string => {
    if (lineEnd < at) lineEnd = (text.indexOf("\n", at) + 1 || Infinity) - 1;
    return text[(lineEnd === Infinity ? lastLineEnd : lineEnd) - 1] === "\r" ? "\r\n" : "\n";
  };
  const lastLineEnd = text.lastIndexOf("\n");

  const pieces = between.map((piece, index) => {
    if (index === between.length - 1) return text.slice(at);
    const before = take(piece.length + prefix);
    const endings = take(needle.length - prefix - kept).match(/\r?\n/g) ?? [];
    let line = 0;
    return before + inserted.replace(/(?<!\r)\n/g, () => endings[line++] ?? endingHere()) + take(kept);
  });
  return pieces.join("");
}

function ambiguous(text: string, needle: string): ToolError {
  const lines: number[] = [];
  let at = text.indexOf(needle);
  for (; at !== -1 && lines.length < LISTED_MATCHES; at = text.indexOf(needle, at + 1)) lines.push(lineAt(text, at));
  return new ToolError(
    `old_string matches more than once, at lines ${lines.join(", ")}${at === -1 ? "" : " and more"}. ` +
      "Nothing changed. Add surrounding text to make it unique, or set replace_all.",
  );
}
