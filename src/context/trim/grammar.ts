import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import { join } from "node:path";

let runtime: Promise<typeof TreeSitter> | undefined;
const parsers = new Map<string, Promise<TreeSitter.Parser>>();

/** Load every grammar through this. Starting tree-sitter twice at once would break the parsers of the first start. */
export function loadParser(assets: string, grammar: string): Promise<TreeSitter.Parser> {
  const parser = parsers.get(grammar) ?? load(join(assets, "grammars"), grammar);
  parsers.set(grammar, parser);
  return parser;
}

async function load(folder: string, grammar: string): Promise<TreeSitter.Parser> {
  const { Language, Parser } = await (runtime ??= start(folder));
  return new Parser().setLanguage(await Language.load(join(folder, `tree-sitter-${grammar}.wasm`)));
}

async function start(folder: string): Promise<typeof TreeSitter> {
  const { default: treeSitter } = await import("@vscode/tree-sitter-wasm");
  await treeSitter.Parser.init({ locateFile: (name: string) => join(folder, name) });
  return treeSitter;
}
