import type { Node, Parser, Tree } from "@vscode/tree-sitter-wasm";
import { LIMITS } from "../../../limits.ts";
import type { Command, Script, Word } from "./command.ts";
import { liftHeredocs } from "./heredocs.ts";

const PARSE_TIMEOUT_MS = 2000;

/** The syntax that only strings commands together. */
const JOINERS = new Set(["program", "list", "pipeline", "redirected_statement", "&&", "||", ";", "|"]);
const HARMLESS_REDIRECT = /^([12]?>&[12]|[12]?>>? ?\/dev\/null)$/;

/** Single quotes, double quotes without expansions, an escape, or bare characters. */
const PIECE = /'([^']*)'|"((?:[^"\\$`]|\\[^])*)"|\\([^\n])|([^\s'"\\$`;&|<>()]+)/gy;

/** What the shell skips between two tokens. The grammar skips more, such as a line break inside a word. */
const BETWEEN_WORDS = /^[ \t]+(\\\n[ \t]*)*$/;
const BETWEEN_TOKENS = /^([ \t\n]+(\\\n[ \t]*)?)?$/;
/** Their insides are text rather than tokens. */
const QUOTED = new Set(["string", "expansion"]);
const CARRIERS = new Set(["variable_assignment", "herestring_redirect", "for_statement"]);

/** Wherever the grammar is known to read a command otherwise than bash does, the script counts as not understood. */
export function parseBash(parser: Parser, line: string): Script {
  const deadline = performance.now() + PARSE_TIMEOUT_MS;
  const parse = (source: string): Tree | null => {
    parser.reset();
    return parser.parse(source, null, { progressCallback: () => performance.now() > deadline });
  };
  const { rest: text, bodies, unclear } = liftHeredocs(line, parse);
  const script: Script = { commands: [], isPlain: bodies.length === 0, texts: bodies, unclear };
  const tree = parse(text);
  if (!tree) {
    parser.reset();
    return { ...script, isPlain: false, unclear: line };
  }

  const visit = (node: Node, depth: number, isInsideCommand: boolean): void => {
    if (depth > LIMITS.nesting || node.isError || isMisread(node, text)) script.unclear ??= node.text;
    if (depth > LIMITS.nesting) return;
    if (CARRIERS.has(node.type)) script.texts.push(...carriedBy(node));
    const isRedirect = node.type === "file_redirect" && HARMLESS_REDIRECT.test(node.text);
    if (node.type === "command") {
      const command = commandOf(node);
      if (command.length > 0) script.commands.push(command);
      if (command.length !== node.childCount || command.some(({ kind }) => kind === "computed")) script.isPlain = false;
    } else if (!isInsideCommand && !isRedirect && !JOINERS.has(node.type)) {
      script.isPlain = false;
    }
    const isInside = isInsideCommand || isRedirect || node.type === "command";
    for (const child of childrenOf(node)) visit(child, depth + 1, isInside);
  };

  const { rootNode } = tree;
  const margins = [text.slice(0, rootNode.startIndex), text.slice(rootNode.endIndex)];
  visit(rootNode, 0, false);
  if (rootNode.hasError || margins.some((margin) => !BETWEEN_TOKENS.test(margin))) script.unclear ??= line;
  tree.delete();
  return { ...script, isPlain: script.isPlain && script.unclear === undefined };
}

/** What is inside a substitution is among the commands already. */
function carriedBy(node: Node): string[] {
  const values = node.type === "herestring_redirect" ? [node] : node.childrenForFieldName("value");
  return values.flatMap((value) => (value && value.type !== "command_substitution" ? value.text : []));
}

function commandOf(node: Node): Command {
  const words = [node.childForFieldName("name"), ...node.childrenForFieldName("argument")];
  return words.flatMap((word) => (word ? wordOf(word) : []));
}

function wordOf(node: Node): Word {
  const source = node.text;
  let [text, glob, bare, length] = ["", "", "", 0];
  for (const [piece, single, double, escaped, unquoted] of source.matchAll(PIECE)) {
    const quoted = single ?? escaped ?? double?.replace(/\\(?:\n|([$`"\\]))/g, "$1") ?? "";
    text += unquoted ?? quoted;
    glob += unquoted ?? quoted.replace(/[\\*?[\]!^-]/g, "\\$&");
    bare += unquoted ?? "_";
    length += piece.length;
  }
  const hasBraces = bare.includes("{") && /,|\.\./.test(bare);
  if (length < source.length || hasBraces) return { text: source, kind: "computed", isOneWord: staysOneWord(node) };
  return /[*?[]|(^|[=:])~/.test(bare) ? { text, kind: "pattern", glob } : { text, kind: "literal" };
}

function staysOneWord(node: Node): boolean {
  if (node.type === "concatenation") return childrenOf(node).every(staysOneWord);
  if (node.type === "word") return /^[\w./=-]+$/.test(node.text);
  // "$@" and "${list[@]}" are several.
  return (
    node.type === "string" &&
    !childrenOf(node).some(({ type, text }) => type.endsWith("expansion") && /[@!]/.test(text))
  );
}

function isMisread(node: Node, text: string): boolean {
  switch (node.type) {
    case "word":
      return /[\s`]|\$\(|^#/.test(node.text.replace(/\\[^\n]/g, "_"));
    case "comment":
      return !/^[ \t\n]?$/.test(text.charAt(node.startIndex - 1));
    // Arguments after a redirect are taken for a part of it.
    case "file_redirect":
      return node.childrenForFieldName("destination").length > 1 || node.text.includes("\n");
    default:
      return !QUOTED.has(node.type) && hasOddGap(node, text);
  }
}

function hasOddGap(node: Node, text: string): boolean {
  const children = childrenOf(node);
  if (children.length === 0) return false;
  const starts = [...children.map((child) => child.startIndex), node.endIndex];
  const ends = [node.startIndex, ...children.map((child) => child.endIndex)];
  return starts.some((start, index) => {
    const gap = text.slice(ends[index], start);
    if (node.type === "concatenation") return gap !== "";
    const isBetweenWords = node.type === "command" && index > 0 && index < children.length;
    return !(isBetweenWords ? BETWEEN_WORDS : BETWEEN_TOKENS).test(gap);
  });
}

function childrenOf(node: Node): Node[] {
  return node.children.filter((child) => child !== null);
}
