import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { createHash } from "node:crypto";
import { ToolError } from "../../agent/calls/tool.ts";
import { splitAfterBreaks } from "../../text.ts";
import {
  applySplices,
  assertOnePlace,
  type Edit,
  RenumberedError,
  type RevisionResult,
  type Revision,
} from "../edit/edit.ts";
import { placeQuoted } from "../edit/quoted.ts";
import { type EditedFile, TextRevision } from "../edit/revision.ts";
import { type NotebookCell, parseCells } from "./cells.ts";

/** Matches a cell's heading as a read shows it. New text may start with one, to give the cell's type. */
const HEADING = /^\[cell(?: \d+)?: (code|markdown|raw)\]\n/;

/** A cell while a reply edits it. One that the reply has inserted has no number. */
interface EditedCell {
  /** Its number before the reply. */
  number?: number;
  source: Revision;
  /** The reply has given it a whole new source. */
  isRewritten?: boolean;
}

/** The notebook before the reply. */
interface OriginalNotebook {
  file: EditedFile;
  json: string;
  cells: NotebookCell[];
}

/** A notebook while a reply edits it. Outputs and all other cells keep their bytes. */
export class NotebookRevision implements Revision {
  readonly text: string;
  readonly #original: OriginalNotebook;
  readonly #cells: EditedCell[];

  private constructor(original: OriginalNotebook, json: string, cells: EditedCell[]) {
    this.#original = original;
    this.text = json;
    this.#cells = cells;
  }

  /** Undefined for a damaged notebook, which is edited as the text that it is. */
  static open(file: EditedFile, json: string): NotebookRevision | undefined {
    const cells = parseCells(json);
    if (!cells) return undefined;
    const edited = cells.map(({ source }, index) => ({ number: index + 1, source: openSource(file, source) }));
    return new NotebookRevision({ file, json, cells }, json, edited);
  }

  async apply(edit: Edit): Promise<RevisionResult> {
    assertOnePlace(edit);
    const { old_string: quoted, symbol, before, after, new_string: given } = edit;
    if (quoted) return { revision: await this.#replaceQuoted(quoted, edit) };
    const cells = this.#cells;
    const text = given.replace(HEADING, "");
    const fresh = { source: openSource(this.#original.file, text), isRewritten: true };
    if (before || after) {
      const anchor = before || after || "";
      let index = anchor === "$" ? cells.length : this.#findCell(anchor) + (before ? 0 : 1);
      // Cells that are inserted after one cell keep their order.
      while (after && index < cells.length && !cells[index]?.number) index++;
      const cell = newCell(parseCells(this.text) ?? [], HEADING.exec(given)?.[1] ?? "code", text);
      return {
        revision: this.#revise(setJson(this.text, ["cells", index], cell, true), cells.toSpliced(index, 0, fresh)),
      };
    }

    const index = this.#findCell(symbol ?? "");
    const { number = 0, source } = cells[index] ?? {};
    const unquoted = source?.text;
    if (unquoted !== this.#original.cells[number - 1]?.source) {
      throw new ToolError(`An earlier edit in this reply changed ${symbol}.`);
    }
    const revision =
      given === ""
        ? this.#revise(setJson(this.text, ["cells", index], undefined), cells.toSpliced(index, 1))
        : this.#withCell(index, { ...fresh, number });
    return { revision, unquoted };
  }

  #revise(json: string, cells = this.#cells): NotebookRevision {
    return new NotebookRevision(this.#original, json, cells);
  }

  #withCell(index: number, cell: EditedCell): NotebookRevision {
    const json = setJson(this.text, ["cells", index, "source"], splitAfterBreaks(cell.source.text ?? ""));
    return this.#revise(json, this.#cells.with(index, cell));
  }

  async #replaceQuoted(quoted: string, edit: Edit): Promise<NotebookRevision> {
    const targets = edit.symbol ? [this.#findCell(edit.symbol)] : this.#findMatchingCells(quoted, edit);
    if (!targets) return this.#replaceInJson(quoted, edit);
    let revision = this.#revise(this.text);
    for (const [index, cell] of this.#cells.entries()) {
      if (!targets.includes(index)) continue;
      const { revision: source } = await cell.source.apply({ ...edit, symbol: undefined });
      revision = revision.#withCell(index, { ...cell, source });
    }
    return revision;
  }

  /** Finds the indexes of the cells that contain `quoted`. This reply's new text counts only if no original matches. */
  #findMatchingCells(quoted: string, { replace_all: everywhere }: Edit): number[] | undefined {
    const read = this.#original.cells.flatMap(({ source }, index) => (source.includes(quoted) ? index + 1 : []));
    const matching = this.#cells.filter(({ number = 0, source, isRewritten }) =>
      read.length > 0 ? read.includes(number) && !(everywhere && isRewritten) : source.text?.includes(quoted),
    );
    const names = read.length > 0 ? read : matching.map(({ number }) => number ?? "a new one");
    if (names.length === 0) return undefined;
    if (names.length > 1 && !everywhere)
      throw new ToolError(`old_string is in cells ${names.join(", ")}. Name one with symbol.`);
    if (matching.length === 0) throw new ToolError(`An earlier edit in this reply changed cell ${names.join(", ")}.`);
    return matching.map((cell) => this.#cells.indexOf(cell));
  }

  /** Edits the JSON around the cells, such as the metadata. */
  #replaceInJson(quoted: string, edit: Edit): NotebookRevision {
    if (!this.text.includes(quoted)) {
      const cause = "old_string is in no one cell's source. An edit cannot span cells or change outputs.";
      throw new ToolError(cause, "no-match");
    }
    const json = applySplices(this.text, placeQuoted(this.text, edit).splices);
    const cells = parseCells(json);
    if (cells?.length !== this.#cells.length)
      throw new ToolError(
        "old_string is in the notebook's JSON, not in a cell's source, and this edit would break it.",
      );
    // A quote of a source in its JSON form changes that cell.
    const update = (cell: EditedCell, index: number): EditedCell => {
      const text = cells[index]?.source ?? "";
      return text === cell.source.text ? cell : { ...cell, source: openSource(this.#original.file, text) };
    };
    return this.#revise(json, this.#cells.map(update));
  }

  /** The present index of the cell that had this number before the reply. */
  #findCell(name: string): number {
    const { file, json, cells } = this.#original;
    const number = Number(/^\[?(?:cell )?(\d+)/i.exec(name)?.[1]);
    const [then, now] = [(parseCells(file.lastRead ?? "") ?? cells)[number - 1], cells[number - 1]];
    if (!now) throw new ToolError(`Name a cell, from "cell 1" to "cell ${cells.length}".`, "no-match");
    const isSame = (cell: NotebookCell): boolean => (cell.id ?? cell.source) === (then?.id ?? then?.source);
    const moved = isSame(now) ? -1 : cells.findIndex(isSame);
    if (moved >= 0) {
      const message = `The cell that you read as ${number} is now cell ${moved + 1}. Use the new numbers.`;
      throw new RenumberedError(message, file.absolutePath, json);
    }
    const index = this.#cells.findIndex((cell) => cell.number === number);
    if (index < 0) throw new ToolError(`An earlier edit in this reply deleted cell ${number}.`);
    return index;
  }
}

function openSource(file: EditedFile, source: string): Revision {
  return new TextRevision({ ...file, outline: async () => [] }, source);
}

function newCell(cells: NotebookCell[], type: string, source: string): object {
  // The id is derived from the content, so that planning the edit again gives the same file.
  const id = createHash("sha256")
    .update(JSON.stringify([cells.map((cell) => cell.id), source]))
    .digest("hex")
    .slice(0, 8);
  return {
    cell_type: type,
    ...(type === "code" && { execution_count: null, outputs: [] }),
    ...(cells.every((cell) => cell.id) && { id }),
    metadata: {},
    source: splitAfterBreaks(source),
  };
}

function setJson(json: string, path: JSONPath, value: unknown, isArrayInsertion = false): string {
  const indent = /^[ \t]+/m.exec(json)?.[0];
  const formattingOptions = indent ? { insertSpaces: indent[0] === " ", tabSize: indent.length } : undefined;
  return applyEdits(json, modify(json, path, value, { formattingOptions, isArrayInsertion }));
}
