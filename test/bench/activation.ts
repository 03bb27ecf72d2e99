import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { percent, printTable } from "./table.ts";

const STATIC_IMPORT = /^(?:import|import .* from|\} from) "(\.[^"]+)";$/gm;
const LATE = { tokenizer: "js-tiktoken", grammars: "@vscode/tree-sitter-wasm", providers: "@ai-sdk" };

/** What Node must read before `activate` runs: the entry point and all that it imports statically. */
export async function run(): Promise<void> {
  const early = new Set([join("dist", "extension.js")]);
  for (const file of early) {
    for (const [, path] of readFileSync(file, "utf8").matchAll(STATIC_IMPORT)) early.add(join(dirname(file), path));
  }
  const all = [join("dist", "extension.js"), ...readdirSync("dist/chunks").map((name) => join("dist/chunks", name))];
  const kilobytes = (files: string[]) => files.reduce((sum, file) => sum + statSync(file).size, 0) / 1000;
  const row = (name: string, files: string[]) => {
    const loaded = kilobytes(files.filter((file) => early.has(file)));
    return [name, kilobytes(files), loaded, percent(loaded / kilobytes(files))];
  };
  const holding = (name: string) => all.filter((file) => readFileSync(file, "utf8").includes(`node_modules/${name}/`));
  printTable(
    ["code", "KB", "KB at activation", "share"],
    [row("all", all), ...Object.entries(LATE).map(([label, name]) => row(label, holding(name)))],
  );
}
