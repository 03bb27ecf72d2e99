// Places edits that name a definition or a line instead of quoting what they replace. A definition's "preamble" is the
// comment, attributes and decorators above it.
import { ToolError } from "../../agent/calls/tool.ts";
import type { Definition } from "../../context/index.ts";
import { findLineStart, findLineNumber, skipLines, withLineFeeds } from "../../text.ts";
import { findDefinitions, formatPlaces } from "../symbols/names.ts";
import type { Edit, Placement } from "./edit.ts";
import {
  endsInsidePreamble,
  countBlanks,
  indentLike,
  isBlock,
  isPreamble,
  readIndent,
  shiftLines,
  spliceLines,
  splitLines,
  splitOffComments,
  startsWithDecorator,
  trimBlankLines,
} from "./layout.ts";
import { findMatches } from "./matches.ts";
import { showNearestText } from "./nearest.ts";

const END_OF_FILE = "$";
const LISTED_MATCHES = 5;
const LISTED_DEFINITIONS = 8;
/** Of insertions at one point, those after something come first, then those before something, then the file's end. */
const RANK = { after: -1000, before: 1000, end: 2000 };

interface Insertion {
  text: string;
  lines: string[];
  outline: Definition[];
  side: "before" | "after";
  given: string;
}

/** Replaces a definition, or deletes it if the text is empty. Its preamble stays unless the new text has its own. */
export function placeDefinition(text: string, named: Definition[], given: string): Placement {
  const { start, line, end, kind } = pickOnly(named);
  const lines = splitLines(text);
  const unquoted = lines.slice(start - 1, end).join("\n");
  if (given.trim() === "") return { splices: [{ ...spliceLines(text, start, end, []), closesGap: true }], unquoted };

  const [written, indent] = [trimBlankLines(given), readIndent(lines[line - 1])];
  const own = readIndent(written[0]);
  const newLines = own === "" || kind === "section" ? indentLike(written, indent) : shiftLines(written, own, indent);
  const { whole, decorator } =
    kind === "section"
      ? { whole: [...keepHeading(lines, line, newLines), ...newLines], decorator: undefined }
      : keepPreamble(lines.slice(start - 1, line - 1), newLines);
  const kept = whole.length - newLines.length;
  const remark =
    kept > 0 ? `kept the ${kept} lines above the new text${decorator ? `, with ${decorator}` : ""}` : undefined;
  return { splices: [spliceLines(text, start, end, whole)], unquoted, remark };
}

export function placeBeside(text: string, outline: Definition[], edit: Edit): Placement {
  const anchor = withLineFeeds(edit.before || edit.after || "");
  const lines = splitLines(text);
  const insertion: Insertion = { text, lines, outline, side: edit.before ? "before" : "after", given: edit.new_string };
  if (anchor === END_OF_FILE) return placeAtEnd(insertion);
  const isLine = /^#+ /.test(anchor) ? !/^\s*#/.test(edit.new_string) : isPlainLine(anchor, lines, outline);
  const named = isLine ? [] : findDefinitions(outline, anchor);
  if (named.length === 0) return placeBesideLine(insertion, anchor);
  const outermost = insertion.side === "before" ? named.slice(0, 1) : named.slice(-1);
  return placeBesideDefinition(insertion, pickOnly(areOverloads(named, outline) ? outermost : named));
}

/** If an edit only adds code in front of a definition, puts that code above the comment and decorators too. */
export async function keepPreambleInPlace(
  text: string,
  placed: Placement,
  readOutline: () => Promise<Definition[]>,
): Promise<Placement> {
  const [splice, ...others] = placed.splices;
  if (!splice || others.length > 0) return placed;
  const old = text.slice(splice.from, splice.to);
  const added = splice.text.endsWith(old) ? splice.text.slice(0, splice.text.length - old.length) : "";
  const indent = text.slice(findLineStart(text, splice.from), splice.from);
  if (indent.trim() !== "" || !added.endsWith(`\n${indent}`) || !isCode(trimBlankLines(added))) return placed;

  const line = findLineNumber(text, splice.from);
  const start = findPreambleStart(splitLines(text), await readOutline(), line);
  if (start === line) return placed;
  const at = skipLines(text, 0, start - 1);
  const moved = indent + added.slice(0, added.length - indent.length);
  const remark = `put the new text above the comment or decorator of line ${line}`;
  return { splices: [{ from: at, to: at, text: moved, rank: RANK.before }], remark };
}

function placeAtEnd(insertion: Insertion): Placement {
  const { text, lines, outline, given } = insertion;
  const last = outline.findLast(({ depth }) => depth === 0);
  const isAtEnd = last && last.kind !== "section" && lines.slice(last.end).join("").trim() === "";
  const newLines = isAtEnd ? trimBlankLines(given) : splitLines(given || "\n");
  const gap = isAtEnd ? chooseGap(lines, last, newLines) : [];
  const row = isAtEnd ? last.end : lines.length;
  return { splices: [{ ...spliceLines(text, row + 1, row, [...gap, ...newLines]), rank: RANK.end }] };
}

/** The new text is indented and set off by blank lines as the definition is. */
function placeBesideDefinition(insertion: Insertion, definition: Definition): Placement {
  const { lines, side, given } = insertion;
  const { start, line, end, kind } = definition;
  const newLines = indentLike(trimBlankLines(given), readIndent(lines[line - 1]));
  if (side === "after") {
    const continuesList = kind === "section" && !newLines[0]?.startsWith("#") && /^\s*[-*] /.test(lines[end - 1] ?? "");
    return insertAfterLine(insertion, end, [
      ...(continuesList ? [] : chooseGap(lines, definition, newLines)),
      ...newLines,
    ]);
  }
  if (kind === "section" || !isPreamble(newLines) || given.endsWith("\n\n")) {
    return insertAfterLine(insertion, start - 1, [...newLines, ...chooseGap(lines, definition, newLines)]);
  }
  // A new decorator goes under the definition's comment, and a new comment over it.
  const [comments] = startsWithDecorator(newLines[0]) ? splitOffComments(lines.slice(start - 1, line - 1)) : [[]];
  return insertAfterLine(insertion, start - 1 + comments.length, newLines, RANK.end);
}

function placeBesideLine(insertion: Insertion, anchor: string): Placement {
  const { text, lines, outline, side, given } = insertion;
  const plain = withLineFeeds(text);
  const index = findAnchor(plain, anchor);
  const [first, last] = [findLineNumber(plain, index), findLineNumber(plain, index + anchor.length - 1)];
  const written = splitLines(given || "\n");
  const code = trimBlankLines(given);

  const peer = outline.find(
    (each) =>
      (side === "before" ? each.start <= first && first <= each.line : each.end === last) &&
      each.kind !== "section" &&
      !each.sharesLines &&
      isBlock(code) &&
      (readIndent(code[0]) === readIndent(lines[each.line - 1]) || (side === "before" && readIndent(code[0]) === "")),
  );
  if (peer) return placeBesideDefinition(insertion, peer);

  const row = side === "before" ? first - 1 : last;
  const preambleStart = isCode(code) ? findPreambleStart(lines, outline, row + 1) : row + 1;
  if (side === "after" && preambleStart <= row) {
    throw new ToolError(`That would part line ${row + 1} from the comment or decorator above it. Use before instead.`);
  }
  // This is the part of the line that comes before the anchor.
  const skipped = plain.slice(findLineStart(plain, index), index);
  const omitsIndent = skipped !== "" && skipped.trim() === "";
  const isInFunction = outline.some((each) => each.kind === "function" && each.line <= first && first <= each.end);
  const mayLackIndent = omitsIndent
    ? isInFunction || readIndent(anchor) !== "" || side === "before"
    : isInFunction && skipped !== "";
  const newLines = mayLackIndent
    ? fitIndent(insertion, written, row, omitsIndent ? skipped : readIndent(skipped))
    : written;
  const remark = newLines === written ? undefined : `indented the new text like line ${first}`;
  const isPreambleOnly = side === "before" && !isCode(code) && isPreamble(code);
  return { ...insertAfterLine(insertion, preambleStart - 1, newLines, isPreambleOnly ? RANK.end : undefined), remark };
}

/** Indents text that goes in after line `row`, beside an anchor that was quoted without the indentation `missing`. */
function fitIndent({ lines, side }: Insertion, written: string[], row: number, missing: string): string[] {
  const above = readIndent(lines.slice(0, row).findLast((line) => line.trim() !== ""));
  const below = readIndent(lines.slice(row).find((line) => line.trim() !== ""));
  const own = readIndent(written.find((line) => line.trim() !== ""));
  // Under a line that opens a block and over one that closes it, the block's inside is meant.
  const expected = above > below && (side === "after" || /^\s*([)\]}]|end\b)/.test(lines[row] ?? "")) ? above : below;
  if (own >= expected || written.every((line) => /^(#(if|el|endif|pragma|define|include)|\s*$)/.test(line)))
    return written;
  if (side === "after" && own === below && !/^\s*([)\]}]|end\b)/.test(lines[row] ?? "")) {
    if (isBlock(written)) return written;
    throw unclearIndentError(row);
  }
  if (own === "") return indentLike(written, expected);
  if (missing + own === expected) return shiftLines(written, "", missing);
  throw unclearIndentError(row);
}

function unclearIndentError(row: number): ToolError {
  return new ToolError(
    `The new text is indented less than the code at line ${row}. Quote the line with all its indentation, and indent new_string as it should stand.`,
  );
}

function insertAfterLine({ text, side }: Insertion, row: number, newLines: string[], rank?: number): Placement {
  // Deeper text ranks first, so that a new member lands inside its class and ahead of what follows the class.
  const depth = side === "after" ? readIndent(newLines.find((line) => line.trim() !== "")).length : 0;
  return { splices: [{ ...spliceLines(text, row + 1, row, newLines), rank: rank ?? RANK[side] - depth }] };
}

function chooseGap(lines: string[], { start, end }: Definition, newLines: string[]): string[] {
  const [above, below] = [countBlanks(lines, start - 2, -1), countBlanks(lines, end, 1)];
  const isOneLiner = start === end && newLines.length === 1;
  return Array<string>(Math.min(2, isOneLiner ? Math.min(above, below) : Math.max(1, above || below))).fill("");
}

/** Whether the lines are a statement or definition of their own, rather than a part of the one that follows. */
function isCode(lines: string[]): boolean {
  return (
    !isPreamble(lines) &&
    !/^\s*(template\s*<.*>|(static|inline|extern|public|private|protected|\s)+)$/.test(lines.join(" "))
  );
}

/** Finds the first line of the preamble in or above `line`. A decorator counts even if the outline lacks it. */
function findPreambleStart(lines: string[], outline: Definition[], line: number): number {
  if (outline.some(({ kind }) => kind === "section")) return line;
  let start = outline.find((each) => each.start <= line && line <= each.line)?.start ?? line;
  // Text inserted inside a decorator, such as a row of a test's table, does not separate it from its definition.
  if (endsInsidePreamble(lines.slice(start - 1, line - 1))) return line;
  while (/^\s*(@[\w.]+(\(.*\))?|#\[.*\])\s*$/.test(lines[start - 2] ?? "")) start--;
  return start;
}

/** Whether the anchor quotes a line of code, such as the call `setup(1)`, and does not name the definition `setup`. */
function isPlainLine(anchor: string, lines: string[], outline: Definition[]): boolean {
  if (!/^\s|\(/.test(anchor)) return false;
  const heads = new Set(outline.map(({ line }) => line - 1));
  const others = lines.filter((line, index) => !heads.has(index) && line.includes(anchor.trim()));
  const isInHead = [...heads].some((index) => lines[index]?.includes(anchor.trim()));
  return others.some((line) => !isInHead || line.trim() === anchor.trim());
}

/** Whether the definitions follow one another with nothing between them, as overloads do. */
function areOverloads(named: Definition[], outline: Definition[]): boolean {
  const peers = outline.filter(({ depth }) => depth <= (named[0]?.depth ?? 0));
  const first = peers.findIndex((peer) => peer === named[0]);
  return named.every((each, index) => each === peers[first + index]);
}

function pickOnly(named: Definition[]): Definition {
  const [only] = named;
  if (!only || named.length > 1) {
    const places = formatPlaces(named.slice(0, LISTED_DEFINITIONS));
    throw new ToolError(`That names several: ${places}. Add a line, as in ${only?.name}:${only?.line}.`);
  }
  if (only.sharesLines) throw new ToolError(`${only.name} shares a line with other code. Use old_string.`);
  return only;
}

function findAnchor(text: string, anchor: string): number {
  const starts = findMatches(text, anchor, LISTED_MATCHES);
  const [start] = starts;
  if (start === undefined) {
    throw new ToolError(`No definition or text is called so. ${showNearestText(text, anchor)}`, "no-match");
  }
  if (starts.length > 1) {
    throw new ToolError(
      `That text stands at lines ${starts.map((at) => findLineNumber(text, at)).join(", ")}. Quote more.`,
    );
  }
  return start;
}

/** Keeps the old comment and the old decorators, each unless the new text has its own. */
function keepPreamble(preamble: string[], newLines: string[]): { whole: string[]; decorator?: string } {
  const [oldComment, oldRest] = splitOffComments(preamble);
  const [comment, code] = splitOffComments(newLines);
  const decorator = oldRest.find(startsWithDecorator)?.trim();
  const above = comment.length > 0 ? comment : oldComment;
  if (!decorator || code[0] === undefined || startsWithDecorator(code[0])) return { whole: [...above, ...code] };
  return { whole: [...above, ...oldRest, ...code], decorator };
}

function keepHeading(lines: string[], line: number, newLines: string[]): string[] {
  const hasHeading = newLines[0]?.startsWith("#") || /^([=\-~^])\1{2,}$/.test(newLines[1] ?? "");
  if (hasHeading) return [];
  return [...lines.slice(line - 1, lines[line - 1]?.startsWith("#") ? line : line + 1), ""];
}
