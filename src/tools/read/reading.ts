import { type ToolContext, ToolError } from "../../agent/calls/tool.ts";
import {
  type Definition,
  findLanguageFamily,
  formatRange,
  fullName,
  isWebAddress,
  listDefinitions,
} from "../../context/index.ts";
import { describeError } from "../../errors.ts";
import { countLines, withLineFeeds } from "../../text.ts";
import type { SeenVersions } from "../../changes/versions.ts";
import type { Workspace } from "../files/workspace.ts";
import { isNotebook, renderForReading } from "../notebook/cells.ts";
import type { Dependents, LocatedDefinition } from "../symbols/dependents.ts";
import type { DefiningFile, DefinitionLookup } from "../symbols/lookup.ts";
import { explainNotDefined, findDefinitions, formatPlaces } from "../symbols/names.ts";
import type { Outlines } from "../symbols/outlines.ts";
import type { WebPages } from "../web/pages.ts";
import { cutExcerpt, type FileExcerpt } from "./excerpt.ts";
import { parseRange, parseTarget, type ReadTarget } from "./targets.ts";

const CHARS_PER_TOKEN = 4;
const OUTLINE_CHARS = 6000;
/** For a class that is too large to send, up to this many lines before its first member are shown. */
const HEAD_LINES = 25;
/** Where more files than this define a name, only their places are listed. */
const MOST_DEFINERS = 3;
const LISTED_DEFINERS = 12;

const NOT_LOOKED_IN = "Ignored files and languages without outlines were not looked in; use search.";

export interface ReadDependencies {
  workspace: Workspace;
  versions: SeenVersions;
  outlines: Outlines;
  lookup: DefinitionLookup;
  dependents: Dependents;
  pages: WebPages;
}

interface OpenedFile {
  name: string;
  /** Absent for a web page. */
  absolutePath?: string;
  text: string;
  outline(): Promise<Definition[]>;
  /** For a web page: the heading that an anchor stands for. */
  resolve?(name: string): string;
}

/** Gathers what one call asked for. */
export class ReadCollector {
  readonly excerpts: FileExcerpt[] = [];
  /** Outlines of files, and where a name is defined. */
  readonly remarks: string[] = [];
  /** The text of each file that is shown in whole or in part, by its name. */
  readonly #opened = new Map<string, string>();
  readonly failures: ToolError[] = [];
  readonly #excerptDefinitions = new Map<FileExcerpt, LocatedDefinition>();
  readonly #dependencies: ReadDependencies;
  readonly #context: ToolContext;
  /** A file or class with more characters than this comes as an outline. */
  readonly #maxWholeChars: number;

  constructor(dependencies: ReadDependencies, context: ToolContext) {
    this.#dependencies = dependencies;
    this.#context = context;
    const { strategies, skimTokens } = context.policy;
    this.#maxWholeChars = strategies.has("economy") ? skimTokens * CHARS_PER_TOKEN : Infinity;
  }

  get opened(): { path: string; text: string }[] {
    return [...this.#opened].map(([path, text]) => ({ path, text: withLineFeeds(text) }));
  }

  /** A notebook is opened as its cells, and a web page as Markdown. `isPart`: only some of it is asked for. */
  async open(path: string, isPart: boolean): Promise<OpenedFile> {
    const { workspace, versions, outlines, pages } = this.#dependencies;
    if (isWebAddress(path)) return pages.open(path, this.#context, isPart);
    const place = await workspace.locate(path);
    const text = await workspace.read(place, (approval) => this.#context.ask(approval));
    versions.noteRead(this.#context.conversation, place.absolutePath, text);
    const view = renderForReading(place.name, text);
    this.#opened.set(place.name, view.text);
    const outline = async (): Promise<Definition[]> => view.definitions ?? outlines.read(place.absolutePath, text);
    return { name: place.name, absolutePath: place.absolutePath, text: view.text, outline };
  }

  /** Reads one target. A failure is recorded and not thrown, so that the other targets are still read. */
  async add(target: ReadTarget | string): Promise<void> {
    await this.#attempt(async () => {
      const parsed = typeof target === "string" ? await parseTarget(this.#dependencies.workspace, target) : target;
      const { path, names, offset, limit } = parsed;
      const place = path && names && !isWebAddress(path) ? await this.#dependencies.workspace.locate(path) : undefined;
      if (path === undefined || place?.kind === "folder") {
        await this.#addFromAnywhere(splitNames(names ?? ""), path);
        return;
      }
      const file = await this.open(path, (names ?? offset ?? limit) !== undefined);
      if (offset !== undefined || limit !== undefined)
        this.excerpts.push(cutExcerpt(file.name, file.text, offset, limit));
      else if (!names) await this.#addWhole(file);
      if (!names) return;
      const isOneName = names.includes(",") && findDefinitions(await file.outline(), names).length > 0;
      for (const name of isOneName ? [names] : splitNames(names)) await this.#attempt(() => this.#addNamed(file, name));
    });
  }

  /** One search serves all the definitions that were read. */
  async addDependents(): Promise<void> {
    const lines = await this.#dependencies.dependents.describe([...this.#excerptDefinitions.values()], this.#context);
    for (const [excerpt, { definition }] of this.#excerptDefinitions) excerpt.dependents = lines.get(definition);
  }

  async #attempt(work: () => Promise<void>): Promise<void> {
    await work().catch((error: unknown) => {
      this.#context.signal.throwIfAborted();
      this.failures.push(error instanceof ToolError ? error : new ToolError(describeError(error)));
    });
  }

  async #addWhole(file: OpenedFile): Promise<void> {
    const definitions = file.text.length > this.#maxWholeChars && !isNotebook(file.name) ? await file.outline() : [];
    if (definitions.length < 2) return void this.excerpts.push(cutExcerpt(file.name, file.text));
    this.remarks.push(
      `[${file.name}: outline of ${countLines(file.text)} lines]`,
      listDefinitions(definitions, OUTLINE_CHARS),
    );
  }

  async #addNamed(file: OpenedFile, name: string): Promise<void> {
    const range = parseRange(name);
    if (range) return void this.excerpts.push(cutExcerpt(file.name, file.text, range.offset, range.limit));
    const outline = await file.outline();
    const named = findDefinitions(outline, file.resolve?.(name) ?? name);
    if (named.length > 0) return this.#addDefinitions(file, named, outline);
    const missing = new ToolError(explainNotDefined(file.name, outline, name), "no-match");
    if (!file.absolutePath || !findLanguageFamily(file.name)) throw missing;
    // A wrong guess at the file would otherwise cost a turn.
    const definers = await this.#addFromAnywhere([name], undefined, missing);
    if (definers.some(({ absolutePath }) => absolutePath !== file.absolutePath)) {
      this.remarks.push(`[${name} is not in the outline of ${file.name}; it was found elsewhere]`);
    }
  }

  /** Looks the names up in the whole workspace, and returns the files that define any of them. */
  async #addFromAnywhere(names: string[], folder: string | undefined, missing?: ToolError): Promise<DefiningFile[]> {
    const { lookup, versions } = this.#dependencies;
    const found = await lookup.find(names, this.#context.signal, { folder });
    for (const [index, definers] of found.entries()) {
      if (definers.length === 0) {
        this.failures.push(
          missing ?? new ToolError(`No file or definition is called ${names[index]}. ${NOT_LOOKED_IN}`, "no-match"),
        );
      } else if (definers.length > MOST_DEFINERS) {
        this.remarks.push(
          `[${names[index]} is defined in several files]`,
          ...definers.slice(0, LISTED_DEFINERS).map(formatDefiner),
        );
      } else {
        for (const file of definers) {
          versions.noteRead(this.#context.conversation, file.absolutePath, file.text);
          this.#opened.set(file.name, file.text);
          this.#addDefinitions(file, file.definitions, file.outline);
        }
      }
    }
    return found.flat();
  }

  #addDefinitions(file: Omit<OpenedFile, "outline">, named: Definition[], outline: Definition[]): void {
    const { name, absolutePath, text } = file;
    for (const definition of named) {
      const { start, end, depth, kind } = definition;
      let excerpt: FileExcerpt = { ...cutExcerpt(name, text, start, end - start + 1), symbol: fullName(definition) };
      const members = outline.filter((each) => each.depth > depth && each.start >= start && each.end <= end);
      const firstMember = members.find((each) => each.kind !== "value");
      if (excerpt.body.length > this.#maxWholeChars && kind !== "function" && firstMember) {
        const headEnd = Math.max(start, Math.min(firstMember.start - 1, definition.line + HEAD_LINES));
        const heading = `[${fullName(definition)} ${formatRange(definition)} is long, so its outline follows; read members by name]`;
        const listing = listDefinitions(members, OUTLINE_CHARS, text.split("\n"));
        excerpt = { ...cutExcerpt(name, text, start, headEnd - start + 1), outline: `${heading}\n${listing}` };
      }
      this.excerpts.push(excerpt);
      if (absolutePath) this.#excerptDefinitions.set(excerpt, { absolutePath, definition });
    }
  }
}

function splitNames(names: string): string[] {
  return names
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
}

function formatDefiner({ name, definitions }: DefiningFile): string {
  return `${name}: ${formatPlaces(definitions)}`;
}
