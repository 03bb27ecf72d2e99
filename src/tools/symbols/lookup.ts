import { basename } from "node:path";
import { type Definition, hasOutline } from "../../context/index.ts";
import { LIMITS } from "../../limits.ts";
import type { Workspace } from "../files/workspace.ts";
import { looksLikeDefinition, rankFile } from "../search/rank.ts";
import { type FileHits, type SearchHit, scan } from "../search/scan.ts";
import { findDefinitions, splitQualifiedName } from "./names.ts";
import type { Outlines } from "./outlines.ts";

/** At most this many files are parsed for one name. */
const MOST_PARSED_FILES = 24;

export interface DefiningFile {
  name: string;
  absolutePath: string;
  text: string;
  definitions: Definition[];
  /** All that the file defines. */
  outline: Definition[];
}

/** Finds where names are defined, with one pass of ripgrep, and parses only the files that it points to. */
export class DefinitionLookup {
  readonly #workspace: Workspace;
  readonly #outlines: Outlines;
  readonly #assets: string;

  constructor(workspace: Workspace, outlines: Outlines, assets: string) {
    this.#workspace = workspace;
    this.#outlines = outlines;
    this.#assets = assets;
  }

  /** For each name, the files that define it. With `quickly`, only lines that plainly define something are followed. */
  async find(
    names: string[],
    signal: AbortSignal,
    options: { folder?: string; quickly?: boolean } = {},
  ): Promise<DefiningFile[][]> {
    const words = names.map((name) => splitQualifiedName(name).at(-1) || name);
    const args = ["--word-regexp", "--fixed-strings", ...words.map((word) => `--regexp=${word}`)];
    const job = { args, signal, most: LIMITS.searchHits, wantsHit: options.quickly ? looksLikeDefinition : mayDefine };
    let files: FileHits[] = [];
    for (const place of await this.#workspace.locateOrRoots(options.folder)) {
      files = files.concat((await scan(this.#workspace, this.#assets, { ...job, place })).files);
    }
    const found: DefiningFile[][] = [];
    for (const name of names) found.push(await this.#findDefiners(name, files, signal));
    return found;
  }

  async #findDefiners(name: string, files: FileHits[], signal: AbortSignal): Promise<DefiningFile[]> {
    const segments = splitQualifiedName(name);
    const [word = name, owner = ""] = segments.toReversed();
    const candidates = files.flatMap((file) => {
      const hits = file.hits.filter(({ text }) => text.includes(word));
      // Among files of one kind, lines that plainly define come first, and then files that we parse ourselves.
      const rank = 4 * rankFile(file.name) + (hits.some(looksLikeDefinition) ? 0 : 2) + (hasOutline(file.name) ? 0 : 1);
      const isNamedAlike = basename(file.name)
        .toLowerCase()
        .includes((owner || word).toLowerCase());
      return hits.length > 0 ? [{ file, rank, isNamedAlike }] : [];
    });
    candidates.sort(
      (a, b) =>
        a.rank - b.rank || Number(b.isNamedAlike) - Number(a.isNamedAlike) || (a.file.name < b.file.name ? -1 : 1),
    );

    const definers: DefiningFile[] = [];
    let parsed = 0;
    for (const [index, { file, rank }] of candidates.entries()) {
      if (parsed === MOST_PARSED_FILES || (definers.length > 0 && rank !== candidates[index - 1]?.rank)) break;
      signal.throwIfAborted();
      const text = await this.#workspace.files.read(file.absolutePath).catch(() => undefined);
      // The owner may be a module or a package.
      const isInModule = owner !== "" && file.name.split(/[/.]/).includes(owner);
      if (text === undefined || !(isInModule || text.includes(owner))) continue;
      parsed++;
      const outline = await this.#outlines.read(file.absolutePath, text);
      const named = findDefinitions(outline, name);
      const definitions = named.length === 0 && isInModule ? findDefinitions(outline, word) : named;
      if (definitions.length > 0)
        definers.push({ name: file.name, absolutePath: file.absolutePath, text, definitions, outline });
    }
    return definers;
  }
}

/** False for what is surely a use: an argument, a value, a member of something. */
function mayDefine(hit: SearchHit): boolean {
  return (
    looksLikeDefinition(hit) ||
    !/[(=]|\.$|^\s*(import|from|return|\/\/|\*)/.test(hit.prefix) ||
    /\.[\w$]+ = /.test(hit.text)
  );
}
