import type { Tool } from "@modelcontextprotocol/sdk/types.js";

const DEFINITIONS = 3;
const LISTED = 200;
const SUMMARY_CHARS = 100;

export interface CatalogEntry {
  /** `server/tool`. */
  name: string;
  tool: Tool;
}

/** Definitions of the best matches and a line for each other match. Without a match, a line for every tool. */
export function findTools(catalog: CatalogEntry[], query: string): string {
  const exact = catalog.filter(({ name, tool }) => [name, tool.name].includes(query.trim()));
  if (exact.length > 0) return exact.map(definitionOf).join("\n\n");
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const matches = catalog
    .map((entry) => ({ entry, score: scoreOf(entry, words) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ entry }) => entry);
  const rest = matches.length > 0 ? matches.slice(DEFINITIONS) : catalog;
  const heading = matches.length > 0 ? "Also matching" : `${words.length > 0 ? "No match. " : ""}All tools`;
  const sections = matches.slice(0, DEFINITIONS).map(definitionOf);
  if (rest.length > 0) sections.push(`${heading} (find one by name for its arguments):\n${listOf(rest)}`);
  return sections.join("\n\n") || "No tools.";
}

export function definitionOf({ name, tool }: CatalogEntry): string {
  const { $schema: _dialect, ...schema } = tool.inputSchema;
  return `${name}: ${tool.description?.trim() ?? ""}\narguments: ${JSON.stringify(schema)}`;
}

function scoreOf({ name, tool }: CatalogEntry, words: string[]): number {
  const [inName, inDescription] = [name.toLowerCase(), tool.description?.toLowerCase() ?? ""];
  return words.reduce((sum, word) => sum + (inName.includes(word) ? 3 : Number(inDescription.includes(word))), 0);
}

function listOf(entries: CatalogEntry[]): string {
  const lines = entries.slice(0, LISTED).map(({ name, tool }) => {
    const [sentence = ""] = (tool.description ?? "").trim().split(/\n|\. |。/, 1);
    return `${name}: ${Array.from(sentence).slice(0, SUMMARY_CHARS).join("")}`;
  });
  if (entries.length > LISTED) lines.push(`${entries.length - LISTED} more: narrow the search.`);
  return lines.join("\n");
}
