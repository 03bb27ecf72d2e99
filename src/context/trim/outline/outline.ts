import { LIMITS } from "../../../limits.ts";
import { parserFor } from "../grammar.ts";
import type { Definition } from "./definition.ts";
import { isMarkdown, isRestructuredText, languageOf } from "./languages.ts";
import { markdownSections, restructuredSections } from "./sections.ts";
import { definitionsIn } from "./syntax.ts";

/** Empty for a language that has no grammar here. */
export async function outlineOf(path: string, text: string, assets: string): Promise<Definition[]> {
  if (text.length > LIMITS.outlinedChars) return [];
  const lines = text.split(/\r?\n/);
  if (isMarkdown(path)) return markdownSections(lines);
  if (isRestructuredText(path)) return restructuredSections(lines);
  const language = languageOf(path);
  if (!language) return [];
  const parser = await parserFor(assets, language.grammar);
  const deadline = performance.now() + LIMITS.outlineMs;
  const tree = parser.parse(lines.join("\n"), null, { progressCallback: () => performance.now() > deadline });
  try {
    return tree ? definitionsIn(tree.rootNode, language, lines) : [];
  } finally {
    tree?.delete();
    parser.reset();
  }
}
