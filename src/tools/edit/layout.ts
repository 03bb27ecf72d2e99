// Lines, indentation and blank lines: how new text is fitted to the text around it.
import { countLines, findLineStart, findLineNumber, skipLines, withLineFeeds } from "../../text.ts";
import type { Splice } from "./edit.ts";

/** Whole lines of comment. `#[test]` and `#size()` are code. */
const COMMENTS = /^([ \t]*(\/\*[^]*?\*\/[ \t]*|=begin[^]*?\n=end.*|\/\/.*|#(?!\[|[\w$]+ *[(=]).*)\n)*/;
const LONG_STRING = /("""|'''|`)[^]*?\1/g;
const STRING_OR_COMMENT = /("""|''')[^]*?\1|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|#(?!\[).*/g;
/** A whole decorator, attribute or annotation, once what is in its brackets is taken out. */
const DECORATOR = /^\s*((@[\w.]+(\(\))?|#?\[\])\s*)+(\/\/.*)?$/;

export function splitLines(text: string): string[] {
  return withLineFeeds(text).split("\n", countLines(text));
}

export function readIndent(line = ""): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

/** The ending of the line that holds `index`, or of the one before if that has none. */
export function findLineEnding(text: string, index: number): string {
  const next = text.indexOf("\n", index);
  return text[(next >= 0 ? next : text.lastIndexOf("\n")) - 1] === "\r" ? "\r\n" : "\n";
}

/** Puts `newLines` in place of lines `first` to `last`, with the line endings that the file has there. */
export function spliceLines(text: string, first: number, last: number, newLines: string[]): Splice {
  const [from, to] = [skipLines(text, 0, first - 1), skipLines(text, 0, last)];
  const ending = findLineEnding(text, from);
  return { from, to, text: newLines.map((line) => line + ending).join("") };
}

export function countBlanks(lines: string[], index: number, step: 1 | -1): number {
  let count = 0;
  while (lines[index + count * step]?.trim() === "") count++;
  return count;
}

/** After the text `deleted` was removed at `index`, removes the blank lines either above or below that point. */
export function closeGap(text: string, index: number, deleted: string): Splice {
  const lines = splitLines(text);
  const row = findLineNumber(text, index) - 1;
  const [above, below] = [countBlanks(lines, row - 1, -1), countBlanks(lines, row, 1)];
  const isOuter = (line: string | undefined): boolean => line === undefined || readIndent(line) < readIndent(deleted);
  const isLast = isOuter(lines[row + below]);
  const isFirst = isOuter(lines[row - above - 1]);
  return isLast || (!isFirst && above < below)
    ? spliceLines(text, row - above + 1, row, [])
    : spliceLines(text, row + 1, row + below, []);
}

export function trimBlankLines(given: string): string[] {
  return withLineFeeds(given)
    .replace(/^([ \t]*\n)+/, "")
    .trimEnd()
    .split("\n");
}

export function splitOffComments(lines: string[]): [comments: string[], rest: string[]] {
  const count = countLines(COMMENTS.exec(`${lines.join("\n")}\n`)?.[0] ?? "");
  return [lines.slice(0, count), lines.slice(count)];
}

/** One line for each statement, without strings, `#` comments and whatever is in round or square brackets. */
function listStatements(lines: string[]): string[] {
  let depth = 0;
  const bare = lines.join("\n").replace(STRING_OR_COMMENT, (found) => (found.startsWith("#") ? "" : '""'));
  const outer = bare.replace(/[([]|[)\]]|[^()[\]]+/g, (piece) => {
    if (piece === ")" || piece === "]") depth = Math.max(0, depth - 1);
    const kept = depth === 0 ? piece : "";
    if (piece === "(" || piece === "[") depth++;
    return kept;
  });
  return outer.split("\n").filter((line) => line.trim() !== "");
}

/** Whether the lines are only comments and decorators, which belong to whatever follows them. */
export function isPreamble(lines: string[]): boolean {
  const statements = listStatements(splitOffComments(lines)[1]);
  return statements.every((line) => DECORATOR.test(line) || line.trimStart().startsWith("//"));
}

/** Whether the next line would still be inside a comment or a decorator's arguments that these lines open. */
export function endsInsidePreamble(lines: string[]): boolean {
  const text = lines.join("\n");
  const next = "next";
  return (
    (text.lastIndexOf("/*") > text.lastIndexOf("*/") && /^\s*\/\*/m.test(text)) ||
    listStatements([...splitOffComments(lines)[1], next]).at(-1) !== next
  );
}

export function startsWithDecorator(line = ""): boolean {
  return /^\s*(@|#\[|\[[A-Z])/.test(line);
}

/** Whether the lines open a block and go on, as a function or a class does. */
export function isBlock(lines: string[]): boolean {
  const statements = listStatements(splitOffComments(lines)[1]);
  return statements.slice(0, -1).some((line) => /[:{]\s*$/.test(line)) || /^\s*end\b/.test(statements.at(-1) ?? "");
}

/** Models often leave out the indentation of a member, or only that of its first line. */
export function indentLike(lines: string[], indent: string): string[] {
  const [first = "", ...rest] = lines;
  if (indent === "" || readIndent(first) !== "") return lines;
  const literal = findLinesInStrings(lines);
  const [head = "", body = ""] = listStatements(lines);
  const isRestIndented =
    rest.every((line, index) => line.trim() === "" || literal.has(index + 1) || line.startsWith(indent)) &&
    (!/:\s*$/.test(head) || readIndent(body) > indent);
  return isRestIndented ? [indent + first, ...rest] : shiftLines(lines, "", indent);
}

/** Replaces the indentation `from` by `to` in each line that has it. */
export function shiftLines(lines: string[], from: string, to: string): string[] {
  const literal = findLinesInStrings(lines);
  return lines.map((line, index) =>
    line.trim() === "" || literal.has(index) || !line.startsWith(from) ? line : to + line.slice(from.length),
  );
}

/** The indexes of lines that start inside a string, whose value indenting would change. A docstring moves with its code. */
function findLinesInStrings(lines: string[]): Set<number> {
  const text = lines.join("\n");
  const inside = new Set<number>();
  for (const { 0: literal, index } of text.matchAll(LONG_STRING)) {
    if (!literal.includes("\n") || text.slice(findLineStart(text, index), index).trim() === "") continue;
    const first = findLineNumber(text, index);
    for (let row = first; row < first + countLines(literal) - 1; row++) inside.add(row);
  }
  return inside;
}
