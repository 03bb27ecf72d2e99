import type { Node } from "@vscode/tree-sitter-wasm";
import { LIMITS } from "../../../limits.ts";
import { loadParser } from "../grammar.ts";
import type { Definition } from "./definition.ts";
import { isMarkdown, isRestructuredText, findLanguage } from "./languages.ts";
import { listMarkdownSections, listRestructuredSections } from "./sections.ts";
import { collectDefinitions } from "./syntax.ts";
import type { EventId } from "../../../conversation/measures.ts";
import { writeCutMarker } from "../../marker.ts";
import { listDefinitions } from "./listing.ts";

/** A low guess, since names and numbers take more tokens than prose. */
const CHARS_PER_TOKEN = 2.5;
/** An outline with fewer definitions says too little to replace a large file. */
const LEAST_DEFINITIONS = 4;

/** Lists a file's definitions, or none for a language that has no grammar here. */
export async function outlineFile(path: string, text: string, assets: string): Promise<Definition[]> {
  if (text.length > LIMITS.outlinedChars) return [];
  const lines = text.split(/\r?\n/);
  if (isMarkdown(path)) return listMarkdownSections(lines);
  if (isRestructuredText(path)) return listRestructuredSections(lines);
  const language = findLanguage(path);
  if (!language) return [];
  const read = (root: Node): Definition[] => collectDefinitions(root, language, lines);
  return (await withSyntaxTree(assets, language.grammar, lines.join("\n"), read)) ?? [];
}

/** Parses a text for `read`, or returns undefined if that takes too long. The tree is freed when `read` returns. */
export async function withSyntaxTree<T>(
  assets: string,
  grammar: string,
  text: string,
  read: (root: Node) => T,
): Promise<T | undefined> {
  const parser = await loadParser(assets, grammar);
  const deadline = performance.now() + LIMITS.outlineMs;
  const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
  try {
    return tree ? read(tree.rootNode) : undefined;
  } finally {
    tree?.delete();
    parser.reset();
  }
}

/**
 * Writes the outline that replaces a large file, or returns undefined if it would be too short to help. `recallId` is
 * the event that holds the file's whole text.
 */
export async function writeFileOutline(
  file: { path: string; text: string },
  recallId: EventId,
  maxTokens: number,
  assets: string,
): Promise<string | undefined> {
  const definitions = await outlineFile(file.path, file.text, assets);
  const listing = listDefinitions(definitions, maxTokens * CHARS_PER_TOKEN);
  if (listing.split("\n").length < LEAST_DEFINITIONS) return undefined;
  return `${writeCutMarker("its text; read the names or ranges that you need", recallId)}\n${listing}`;
}
