// Lists a definition's callers, overrides and subclasses, which is where an edit most often breaks something. One line
// that names them costs far fewer tokens than a search by the model, which might not search at all.
import type { ToolContext } from "../../agent/calls/tool.ts";
import { type Definition, fullName, findLanguageFamily } from "../../context/index.ts";
import { LIMITS } from "../../limits.ts";
import type { Workspace } from "../files/workspace.ts";
import { FILE_RANK, rankFile } from "../search/rank.ts";
import { type FileHits, type SearchHit, scan } from "../search/scan.ts";
import type { Outlines } from "./outlines.ts";

/** A name that is used in more definitions than this is probably a common word, so its list is left out. */
const MOST_NAMED = 10;
const MOST_PARSED_FILES = 12;
const MOST_DEFINITIONS = 24;
/** These are called implicitly, so a search for their names does not find their callers. */
const IMPLICIT = /^(__\w+__|constructor|initialize|main|init)$/;
const COMMENT = /^\s*(#|\/\/|\/?\*)/;

/** A definition, and the file that has or had it. */
export interface LocatedDefinition {
  absolutePath: string;
  definition: Definition;
}

/** Uses and subtypes are kept apart, so that a class's subtypes are reported once and not for each method. */
interface Facts {
  uses?: string;
  subtypes?: string;
}

/** A line that holds a name. */
interface Mention {
  file: FileHits;
  hit: SearchHit;
}

/** A mention with the innermost function or type around it. */
interface PlacedMention extends Mention {
  parent: Definition;
}

/** Finds what depends on definitions: by name, and through the editor's language server where a name is too common. */
export class Dependents {
  readonly #workspace: Workspace;
  readonly #outlines: Outlines;
  readonly #assets: string;
  /** Several definitions may be named in one file, which is then read once for each search. */
  readonly #parsed = new WeakMap<FileHits, Definition[]>();

  constructor(workspace: Workspace, outlines: Outlines, assets: string) {
    this.#workspace = workspace;
    this.#outlines = outlines;
    this.#assets = assets;
  }

  /** Returns a line for each definition with dependents that are new to the model, or none if the search fails. */
  async describe(
    all: LocatedDefinition[],
    { signal: stop, policy, view }: ToolContext,
  ): Promise<Map<Definition, string>> {
    const wanted = all.filter((each) => this.#mayHaveDependents(each)).slice(0, MOST_DEFINITIONS);
    const lines = new Map<Definition, string>();
    if (wanted.length === 0 || !policy.strategies.has("economy")) return lines;
    const signal = AbortSignal.any([stop, AbortSignal.timeout(LIMITS.dependentsMs)]);
    const files = await this.#search(wanted, signal).catch(() => []);
    const sent = view.blocks.flatMap(({ message }) => (message.role === "tool" ? message.text : []));
    for (const located of wanted) {
      const { uses, subtypes } = signal.aborted ? {} : await this.#collectFacts(located, files);
      const newFacts = [uses, subtypes].flatMap((fact) =>
        fact && !sent.some((text) => text.includes(fact)) ? fact : [],
      );
      sent.push(...newFacts);
      if (newFacts.length > 0) lines.set(located.definition, newFacts.join(" "));
    }
    return lines;
  }

  #mayHaveDependents({ absolutePath, definition }: LocatedDefinition): boolean {
    const isSource = rankFile(this.#workspace.createNamer()(absolutePath)) === FILE_RANK.source;
    return isSource && findLanguageFamily(absolutePath) !== undefined && /^[\p{L}\w$]+$/u.test(definition.name);
  }

  /** Empty unless the search came to its end, since a part of a list would pass for all of it. */
  async #search(wanted: LocatedDefinition[], signal: AbortSignal): Promise<FileHits[]> {
    const words = new Set(wanted.flatMap(({ definition }) => [definition.name, ...definition.owners.slice(-1)]));
    const patterns = [...words].filter((word) => !IMPLICIT.test(word)).map((word) => `--regexp=${word}`);
    if (patterns.length === 0) return [];
    const families = new Set(wanted.map(({ absolutePath }) => findLanguageFamily(absolutePath)));
    const job = {
      args: ["--word-regexp", "--fixed-strings", ...patterns],
      signal,
      most: LIMITS.searchHits,
      wantsFile: (path: string) => families.has(findLanguageFamily(path)),
      wantsHit: ({ text }: SearchHit) => !COMMENT.test(text),
    };
    const places = await this.#workspace.locateOrRoots(undefined);
    const scans = await Promise.all(places.map((place) => scan(this.#workspace, this.#assets, { ...job, place })));
    if (!scans.every(({ finished }) => finished)) return [];
    return scans.flatMap(({ files }) => files).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async #collectFacts(located: LocatedDefinition, files: FileHits[]): Promise<Facts> {
    const { absolutePath, definition } = located;
    const sameFamily = files.filter(
      (file) => findLanguageFamily(file.absolutePath) === findLanguageFamily(absolutePath),
    );
    const source = sameFamily.filter(({ name }) => rankFile(name) === FILE_RANK.source);
    const list = (label: string, mentions: PlacedMention[]): string[] =>
      mentions.length === 0 ? [] : [`${label} ${listPlaces(mentions, absolutePath)}`];

    const type = definition.kind === "container" ? definition.name : definition.owners.at(-1);
    const subtypes = type === undefined ? [] : await this.#findSubtypes(type, source);
    const [extension] = list(`${type} is extended by`, subtypes);
    const toFacts = (uses: string[]): Facts => ({
      uses: uses.length > 0 ? `[${fullName(definition)}: ${uses.join("; ")}]` : undefined,
      subtypes: extension && `[${extension}]`,
    });
    if (IMPLICIT.test(definition.name)) return toFacts([]);

    const isOwn = ({ file, hit }: Mention): boolean =>
      file.absolutePath === absolutePath && definition.start <= hit.line && hit.line <= definition.end;
    const named = findMentions(definition.name, source).filter((mention) => !isOwn(mention));
    const placed = await this.#placeUnlessTooMany(named).then((few) => few ?? this.#placeReferences(located, named));
    if (!placed) return toFacts([]);

    const hasSameName = ({ hit, parent }: PlacedMention): boolean =>
      parent.name === definition.name && parent.line === hit.line;
    const isUse = (each: PlacedMention): boolean => !hasSameName(each) && !subtypes.some(({ hit }) => hit === each.hit);
    const isOverload = ({ file, parent }: PlacedMention): boolean =>
      file.absolutePath === absolutePath && fullName(parent) === fullName(definition);
    const others = placed.filter((each) => !isOverload(each));
    const sameNamed = definition.kind === "function" ? others.filter(hasSameName) : [];
    return toFacts([...list("mentioned in", others.filter(isUse)), ...list("also defined as", sameNamed)]);
  }

  async #findSubtypes(type: string, files: FileHits[]): Promise<PlacedMention[]> {
    const mayExtend = ({ hit }: Mention): boolean => /\b(class|interface|struct|trait|impl)\s/.test(`${hit.prefix} `);
    const placed = await this.#place(findMentions(type, files).filter(mayExtend));
    return placed.filter(
      ({ hit, parent }) => parent.kind === "container" && parent.line === hit.line && parent.name !== type,
    );
  }

  /** Undefined where there are too many to name. */
  async #placeUnlessTooMany(mentions: Mention[]): Promise<PlacedMention[] | undefined> {
    if (new Set(mentions.map(({ file }) => file)).size > MOST_PARSED_FILES) return undefined;
    const placed = await this.#place(mentions);
    return new Set(placed.map(({ parent }) => parent)).size > MOST_NAMED ? undefined : placed;
  }

  /** A language server can tell this `get` from the others. It is asked last, as it may not have loaded every file. */
  async #placeReferences(located: LocatedDefinition, mentions: Mention[]): Promise<PlacedMention[] | undefined> {
    const references = (await this.#workspace.files.references?.(located.absolutePath, located.definition)) ?? [];
    const lines = new Set(references.map(({ path, line }) => `${line} ${path}`));
    const confirmed = mentions.filter(({ file, hit }) => lines.has(`${hit.line} ${file.absolutePath}`));
    return confirmed.length === 0 ? undefined : this.#placeUnlessTooMany(confirmed);
  }

  /** Leaves out what stands in no definition, such as an import. */
  async #place(mentions: Mention[]): Promise<PlacedMention[]> {
    const placed: PlacedMention[] = [];
    for (const file of [...new Set(mentions.map((mention) => mention.file))].slice(0, MOST_PARSED_FILES)) {
      const outline = await this.#readOutline(file);
      for (const { hit } of mentions.filter((mention) => mention.file === file)) {
        const enclosing = outline.filter(({ start, end }) => start <= hit.line && hit.line <= end);
        const parent =
          enclosing.find(({ kind }) => kind === "function") ??
          enclosing.findLast(({ kind }) => kind === "container") ??
          enclosing[0];
        if (parent) placed.push({ file, hit, parent });
      }
    }
    return placed;
  }

  async #readOutline(file: FileHits): Promise<Definition[]> {
    const known = this.#parsed.get(file);
    if (known) return known;
    const text = await this.#workspace.files.read(file.absolutePath).catch(() => undefined);
    const outline = await this.#outlines.read(file.absolutePath, text ?? "");
    this.#parsed.set(file, outline);
    return outline;
  }
}

function findMentions(name: string, files: FileHits[]): Mention[] {
  const word = new RegExp(`(?<![\\w$])${name.replace(/[^\p{L}\w]/gu, "\\$&")}(?![\\w$])`);
  return files.flatMap((file) => file.hits.filter(({ text }) => word.test(text)).map((hit) => ({ file, hit })));
}

/** Formats places as `read_file` targets, such as `a.ts#foo,bar`. Those in `ownPath` come first, without a path. */
function listPlaces(mentions: PlacedMention[], ownPath: string): string {
  const byFile = new Map<string, Set<string>>([["", new Set()]]);
  for (const { file, parent } of mentions.slice(0, MOST_NAMED * MOST_NAMED)) {
    const prefix = file.absolutePath === ownPath ? "" : `${file.name}#`;
    byFile.set(prefix, (byFile.get(prefix) ?? new Set()).add(fullName(parent)));
  }
  return [...byFile]
    .filter(([, names]) => names.size > 0)
    .map(([prefix, names]) => {
      const more = names.size > MOST_NAMED ? ` and ${names.size - MOST_NAMED} more` : "";
      return prefix + [...names].slice(0, MOST_NAMED).join(",") + more;
    })
    .join(" ");
}
