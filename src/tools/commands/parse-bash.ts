import type { Node, Parser } from "@vscode/tree-sitter-wasm";
import { LIMITS } from "../../limits.ts";
import type { Command, Script, Word } from "./command.ts";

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
const QUOTED = new Set(["string", "heredoc_body", "heredoc_redirect", "expansion"]);

/** Wherever the grammar is known to read a command otherwise than bash does, the script counts as not understood. */
export function parseBash(parser: Parser, text: string): Script {
  const script: Script = { commands: [], isPlain: true, isUnderstood: true };
  const deadline = performance.now() + PARSE_TIMEOUT_MS;
  const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
  if (!tree) {
    parser.reset();
    return { commands: [], isPlain: false, isUnderstood: false };
  }

  const visit = (node: Node, depth: number, isInsideCommand: boolean): void => {
    if (depth > LIMITS.nesting || isMisread(node, text)) script.isUnderstood = false;
    if (depth > LIMITS.nesting) return;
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
  if (rootNode.hasError || margins.some((margin) => !BETWEEN_TOKENS.test(margin))) script.isUnderstood = false;
  visit(rootNode, 0, false);
  tree.delete();
  return { ...script, isPlain: script.isPlain && script.isUnderstood };
}

function commandOf(node: Node): Command {
  const words = [node.childForFieldName("name"), ...node.childrenForFieldName("argument")];
  return words.flatMap((word) => (word ? wordOf(word.text) : []));
}

function wordOf(source: string): Word {
  let [text, bare, length] = ["", "", 0];
  for (const [piece, single, double, escaped, unquoted] of source.matchAll(PIECE)) {
    text += single ?? escaped ?? unquoted ?? double?.replace(/\\(?:\n|([$`"\\]))/g, "$1");
    bare += unquoted ?? "_";
    length += piece.length;
  }
  const hasBraces = bare.includes("{") && /,|\.\./.test(bare);
  if (length < source.length || hasBraces) return { text: source, kind: "computed" };
  return { text, kind: /[*?[]|(^|[=:])~/.test(bare) ? "pattern" : "literal" };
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
    case "heredoc_redirect":
      return node.childForFieldName("argument") !== null || hasLiveBackticks(node);
    default:
      return !QUOTED.has(node.type) && hasOddGap(node, text);
  }
}

function hasLiveBackticks(heredoc: Node): boolean {
  const delimiter = childrenOf(heredoc).find((child) => child.type === "heredoc_start");
  return !/['"\\]/.test(delimiter?.text ?? "") && heredoc.text.includes("`");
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
