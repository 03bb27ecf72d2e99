// Finds the text that an edit quotes, also where it differs from the file in ways that a model cannot see.
import { ToolError } from "../../agent/calls/tool.ts";
import { findLineStart, findLineNumber, splitAfterBreaks, withLineFeeds } from "../../text.ts";
import { LIMITS } from "../../limits.ts";
import type { Edit, Placement, Splice } from "./edit.ts";
import { findLineEnding, readIndent } from "./layout.ts";
import { findMatches } from "./matches.ts";
import { showNearestText } from "./nearest.ts";

/** Matches trailing whitespace, zero-width characters, non-ASCII spaces, and a letter with combining accents. */
const INVISIBLE =
  /(?<![ \t])[ \t]+(?=\n)|[\u00AD\u200B-\u200F\u2060\uFEFF]|[\u00A0\u2000-\u200A\u202F\u3000]|\P{M}\p{M}+/gu;
const ODD_SPACE = /^[\u00A0\u2000-\u200A\u202F\u3000]$/;
const LISTED_MATCHES = 5;

type Range = Pick<Splice, "from" | "to">;

/** What formatters add, remove and exchange without changing the code. */
const LAYOUT = String.raw`[\s;,]*`;
const QUOTE = `['"]`;
const LONGEST_QUOTE = 5000;

/**
 * Places `new_string` where `old_string` stands, in one of `scopes` if they are given. A line feed stands for either
 * line ending, and new lines end as their neighbours do. A quote that itself has a carriage return is taken literally.
 */
export function placeQuoted(text: string, edit: Edit, scopes: Range[] = [{ from: 0, to: text.length }]): Placement {
  const { old_string: quoted = "", new_string: given, replace_all: everywhere } = edit;
  const most = (everywhere ? LIMITS.searchHits : LISTED_MATCHES) + 1;
  const search = (find: (part: string) => Range[]): Range[] => {
    // A scope may lie inside another one.
    const outermost = scopes.filter(({ from }, index) => !scopes.slice(0, index).some(({ to }) => from < to));
    return outermost.flatMap(({ from, to }) =>
      find(text.slice(from, to)).map((match) => ({ from: from + match.from, to: from + match.to })),
    );
  };
  const literal = quoted.includes("\r") ? search((part) => findRanges(part, quoted, most)) : [];
  const needle = withLineFeeds(quoted);
  const exact =
    literal.length > 0 ? literal : search((part) => withRealEndings(part, (plain) => findRanges(plain, needle, most)));
  const matches =
    exact.length > 0 ? exact : search((part) => withRealEndings(part, (plain) => findLookalike(plain, needle)));

  if (matches.length === 0) {
    const [from, to] = [scopes[0]?.from ?? 0, Math.max(...scopes.map((scope) => scope.to))];
    throw noMatchError(withLineFeeds(text.slice(from, to)), needle, findLineNumber(text, from));
  }
  if (!everywhere && matches.length > 1) throw ambiguousMatchError(text, matches);
  if (matches.length > LIMITS.searchHits) throw new ToolError(`old_string matches over ${LIMITS.searchHits} times.`);

  let remark = exact.length > 0 ? undefined : "old_string matched but for invisible characters";
  const splices: Splice[] = [];
  let end = 0;
  for (const match of matches) {
    // Of matches that overlap, the first counts.
    if (match.from < end) continue;
    end = match.to;
    const newText = literal.length > 0 ? given : restoreMissingIndent(text, match.from, needle, withLineFeeds(given));
    if (literal.length === 0 && newText !== withLineFeeds(given)) remark = "indented the new lines like the quoted one";
    splices.push(literal.length > 0 ? { ...match, text: given } : spliceChangedLines(text, match, newText));
  }
  return { splices, remark };
}

function findRanges(text: string, needle: string, most: number): Range[] {
  return findMatches(text, needle, most).map((from) => ({ from, to: from + needle.length }));
}

/** Lets `find` search a text with line feeds only, and gives its ranges in the real text. */
function withRealEndings(text: string, find: (plain: string) => Range[]): Range[] {
  const ranges = find(withLineFeeds(text));
  if (!text.includes("\r\n")) return ranges;
  const startWalk = (): ((index: number) => number) => {
    let [real, plain] = [0, 0];
    return (index) => {
      for (; plain < index; plain++) real += text.startsWith("\r\n", real) ? 2 : 1;
      return real;
    };
  };
  const [walkToStart, walkToEnd] = [startWalk(), startWalk()];
  return ranges.map(({ from, to }) => ({ from: walkToStart(from), to: walkToEnd(to) }));
}

/** A line quoted with too little indentation still matches. The new lines then lack the same amount, so it is added. */
function restoreMissingIndent(text: string, from: number, quoted: string, given: string): string {
  const indent = readIndent(quoted);
  if (indent === "" || quoted.trimEnd().includes("\n") || quoted.trim() === "") return given;
  const missing = text.slice(findLineStart(text, from), from);
  const [first = "", ...rest] = given.split("\n");
  const code = rest.filter((line) => line.trim() !== "");
  const lacksIndent = code.every((line) => line.startsWith(indent)) && code.some((line) => readIndent(line) === indent);
  if (missing.trim() !== "" || !lacksIndent) return given;
  return [first, ...rest.map((line) => (line.trim() === "" ? line : missing + line))].join("\n");
}

/** Leaves out the lines that are quoted only as context, so that two edits may share them and their endings stay. */
function spliceChangedLines(text: string, { from, to }: Range, given: string): Splice {
  const [old, newText] = [splitAfterBreaks(text.slice(from, to)), splitAfterBreaks(given)];
  const isKept = (index: number): boolean => withLineFeeds(old.at(index) ?? "") === newText.at(index);
  const shared = Math.min(old.length, newText.length);
  let [head, tail] = [0, 0];
  while (head < shared && isKept(head)) head++;
  while (head + tail < shared && isKept(-1 - tail)) tail++;
  const start = from + old.slice(0, head).join("").length;
  const replaced = old.slice(head, old.length - tail);
  const lines = newText
    .slice(head, newText.length - tail)
    .map((line, index) =>
      line.replace(/\n$/, () => /\r?\n$/.exec(replaced[index] ?? "")?.[0] ?? findLineEnding(text, start)),
    );
  return { from: start, to: start + replaced.join("").length, text: lines.join("") };
}

function ambiguousMatchError(text: string, matches: Range[]): ToolError {
  const lines = matches.slice(0, LISTED_MATCHES).map(({ from }) => findLineNumber(text, from));
  return new ToolError(
    `old_string matches more than once, at lines ${lines.join(", ")}${matches.length > lines.length ? ", …" : ""}. ` +
      "Add surrounding text to make it unique, or set replace_all.",
  );
}

/** The one passage of `text` that looks the same as `quoted`. */
function findLookalike(text: string, quoted: string): Range[] {
  const needle = quoted.replace(INVISIBLE, normaliseInvisible);
  if (needle === "" || text.length > LIMITS.outlinedChars) return [];
  const starts = findMatches(text.replace(INVISIBLE, normaliseInvisible), needle, 2);
  if (starts[0] === undefined || starts.length > 1) return [];
  return [{ from: toRealIndex(text, starts[0]), to: toRealIndex(text, starts[0] + needle.length) }];
}

function normaliseInvisible(invisible: string): string {
  if (ODD_SPACE.test(invisible)) return " ";
  return /\p{M}/u.test(invisible) ? invisible.normalize() : "";
}

/** Converts an index in the normalised text to an index in `text`. */
function toRealIndex(text: string, normalisedIndex: number): number {
  let index = normalisedIndex;
  for (const { 0: invisible, index: at } of text.matchAll(INVISIBLE)) {
    if (at >= index) break;
    index += invisible.length - normaliseInvisible(invisible).length;
  }
  return index;
}

function noMatchError(text: string, quoted: string, firstLine: number): ToolError {
  const matchesIgnoring = (pattern: RegExp, replacement: string): boolean => {
    const needle = quoted.replace(pattern, replacement);
    return needle.trim() !== "" && findMatches(text.replace(pattern, replacement), needle, 1).length > 0;
  };
  const indentation = /^\t/m.test(text) ? "tabs" : "spaces";
  const causes = [
    matchesIgnoring(/^[ \t]+/gm, "") && `It differs only in indentation: the file has ${indentation}.`,
    matchesIgnoring(/\s+/g, "") && "It differs only in spacing or line breaks, as after a formatter.",
    matchesIgnoring(/['"‘’“”\-–—]/g, "'") && "It differs only in the kind of quotes or dashes.",
  ];
  const parts = ["old_string not found.", causes.find(Boolean), showNearestText(text, quoted, firstLine)];
  return new ToolError(parts.filter(Boolean).join(" "), "no-match");
}

/**
 * Rewrites `old_string` to match the file after a formatter ran, since the model still quotes what it wrote. Returns
 * undefined unless exactly one passage differs from it only in whitespace, commas, semicolons and kind of quotes.
 */
export function requoteFormatted(edit: Edit, text: string): Edit | undefined {
  const { old_string: quoted = "", new_string: given } = edit;
  const core = quoted.trim().replace(/[;,]$/, "");
  if (core === "" || quoted.length > LONGEST_QUOTE) return undefined;
  const [prefix, suffix] = [quoted.slice(0, quoted.indexOf(core)), quoted.slice(quoted.indexOf(core) + core.length)];
  // Whitespace and punctuation at either end are matched only if the edit changes them.
  const keepsPrefix = given.startsWith(prefix);
  const rest = keepsPrefix ? given.slice(prefix.length) : given;
  const keepsSuffix = rest.endsWith(suffix);

  const tokens = core.match(/\w+|[^\s;,]/gu) ?? [];
  const parts = tokens.map((token) =>
    /['"]/.test(token) ? QUOTE : /\w/.test(token) ? `\\b${token}\\b` : `\\u{${token.codePointAt(0)?.toString(16)}}`,
  );
  const before = keepsPrefix ? "" : prefix.replace(/[^\n]+/g, "[ \\t]*");
  const after = keepsSuffix ? "" : `[;,]?${suffix.replace(/^[;,]/, "").replace(/[^\n]+/g, "[ \\t]*")}`;
  const pattern = new RegExp(before + parts.join(LAYOUT) + after, "gu");
  const [match, other] = parts.length > 0 ? withLineFeeds(text).matchAll(pattern) : [];
  if (!match || other) return undefined;
  return { ...edit, old_string: match[0], new_string: keepsSuffix ? rest.slice(0, rest.length - suffix.length) : rest };
}
