import type { Node } from "@vscode/tree-sitter-wasm";
import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { LIMITS } from "../../../limits.ts";
import { findLanguage } from "./languages.ts";
import { withSyntaxTree } from "./outline.ts";

const MOST_ERRORS = 200;

export interface SyntaxProblem {
  line: number;
  /** Where the parser can tell, such as `missing }`. */
  cause?: string;
  /** False where the text may be valid, in syntax that the grammar lacks. */
  isCertain: boolean;
}

/** Returns the errors in the file's order, and none for a language that has no grammar here. */
export async function findSyntaxErrors(path: string, text: string, assets: string): Promise<SyntaxProblem[]> {
  if (text.length > LIMITS.outlinedChars) return [];
  if (/\.jsonc?$/i.test(path)) return findJsonErrors(text);
  const language = findLanguage(path);
  if (!language) return [];
  // Some grammars take a last line without a line break for an error.
  const found = await withSyntaxTree(assets, language.grammar, `${text}\n`, (root) => {
    const errors = findParseErrors(root);
    return language.grammar === "python" && errors.length === 0 ? findIndentErrors(root, text.split("\n")) : errors;
  });
  const lastLine = text.trimEnd().split("\n").length;
  const byLine = new Map(found?.toReversed().map((error) => [Math.min(error.line, lastLine), error]));
  return [...byLine].map(([line, error]) => ({ ...error, line })).sort((a, b) => a.line - b.line);
}

function findParseErrors(root: Node): SyntaxProblem[] {
  const errors: Omit<SyntaxProblem, "isCertain">[] = [];
  let openBrackets = 0;
  const waiting = root.hasError ? [root] : [];
  for (let node = waiting.pop(); node && errors.length < MOST_ERRORS; node = waiting.pop()) {
    const faulty = node.children.flatMap((child) => (child?.hasError || child?.isMissing ? child : []));
    waiting.push(...faulty.toReversed());
    // What parsed is balanced in itself, so only loose and missing brackets count.
    if (node.isMissing) openBrackets -= getBracketDelta(node);
    if (node.isError) for (const child of node.children) openBrackets += getBracketDelta(child);
    if (faulty.length > 0) continue;
    // An error node may start with whole definitions that parsed. The first loose token is nearer to the fault.
    const place = node.children.find((child) => child?.childCount === 0 && !child.isExtra) ?? node;
    errors.push({ line: place.startPosition.row + 1, cause: node.isMissing ? `missing ${node.type}` : undefined });
  }
  // An unpaired bracket is an error even in syntax too new for the grammar, unless `#if` branches explain it.
  const isCertain = openBrackets !== 0 && waiting.length === 0 && !/^\s*#\s*el(se|if)/m.test(root.text);
  return errors.map((error) => ({ ...error, isCertain }));
}

function getBracketDelta(token: Node | null): number {
  return Number(/[([{]$/.test(token?.type ?? "")) - Number(/^[)\]}]/.test(token?.type ?? ""));
}

/** Python's grammar accepts an empty block and statements that are out of line, which Python itself refuses. */
function findIndentErrors(root: Node, lines: string[]): SyntaxProblem[] {
  const startsLine = ({ startPosition: { row, column } }: Node): boolean => lines[row]?.slice(0, column).trim() === "";
  return [root, ...root.descendantsOfType("block")].flatMap((block): SyntaxProblem[] => {
    const statements = block?.namedChildren.flatMap((child) => (child && !child.isExtra ? child : [])) ?? [];
    if (block?.parent && statements.length === 0) {
      return [{ line: block.parent.startPosition.row + 1, cause: "no indented block follows", isCertain: true }];
    }
    const starts = statements.filter(startsLine).map(({ startPosition }) => startPosition);
    const stray = starts.find(({ column }) => column !== (block === root ? 0 : starts[0]?.column));
    return stray ? [{ line: stray.row + 1, cause: "wrong indentation", isCertain: true }] : [];
  });
}

/** Comments and trailing commas are allowed, since many tools' JSON has them. Errors after the first follow from it. */
function findJsonErrors(text: string): SyntaxProblem[] {
  const errors: ParseError[] = [];
  parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  return errors.slice(0, 1).map(({ offset, error }) => ({
    line: text.slice(0, offset).split("\n").length,
    isCertain: true,
    cause: printParseErrorCode(error),
  }));
}
