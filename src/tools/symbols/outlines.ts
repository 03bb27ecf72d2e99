import type { Files } from "../../files/files.ts";
import { type Definition, hasOutline, type Shaper, type SyntaxProblem } from "../../context/index.ts";
import { withLineFeeds } from "../../text.ts";

const CACHED_FILES = 64;
const MAX_CACHED_CHARS = 400_000;

/** The definitions in a file: by our own grammars, else by the editor's symbols. Nothing is indexed ahead of use. */
export class Outlines {
  readonly #shaper: Shaper;
  readonly #files: Files;
  readonly #recent = new Map<string, { text: string; definitions: Promise<Definition[]> }>();

  constructor(shaper: Shaper, files: Files) {
    this.#shaper = shaper;
    this.#files = files;
  }

  async read(path: string, fileText: string): Promise<Definition[]> {
    const text = withLineFeeds(fileText);
    if (!hasOutline(path)) return (await this.#files.symbols?.(path, text)) ?? [];
    const known = this.#recent.get(path);
    const definitions = known?.text === text ? known.definitions : this.#shaper.outline(path, text);
    this.#recent.delete(path);
    if (text.length <= MAX_CACHED_CHARS) this.#recent.set(path, { text, definitions });
    const [oldest = ""] = this.#recent.keys();
    if (this.#recent.size > CACHED_FILES) this.#recent.delete(oldest);
    return definitions;
  }

  findSyntaxErrors(path: string, fileText: string): Promise<SyntaxProblem[]> {
    return this.#shaper.findSyntaxErrors(path, withLineFeeds(fileText));
  }
}
