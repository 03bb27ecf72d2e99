import { parserFor } from "../../../context/index.ts";
import type { Script, Word } from "./command.ts";
import { parseBash } from "./parse-bash.ts";
import type { Shell } from "../shell.ts";

export type Parse = (text: string) => Script;

export async function parseFor(shell: Shell, assets: string): Promise<Parse> {
  if (!shell.isPosix) return parseBareWords;
  const parser = await parserFor(assets, "bash");
  return (text) => parseBash(parser, text);
}

/** For shells whose grammar we lack: only a line of bare words, which every shell reads alike, is understood. */
function parseBareWords(text: string): Script {
  const isPlain = /^[\p{L}\p{N} _./\\:=*-]*$/u.test(text);
  const commands = text.split(/[;&|\r\n(){}]/).map((part) => (part.match(/\S+/g) ?? []).map(wordOf));
  return {
    commands: commands.filter((words) => words.length > 0),
    isPlain,
    texts: [],
    unclear: isPlain ? undefined : text,
  };
}

function wordOf(source: string): Word {
  return { text: source.replace(/['"`^]/g, ""), kind: source.includes("*") ? "pattern" : "literal" };
}
