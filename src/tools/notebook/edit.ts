import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { createHash } from "node:crypto";
import { ToolError } from "../../agent/calls/tool.ts";
import type { Edit, Edited } from "../edit/edit.ts";
import { replaceQuoted } from "../edit/quoted.ts";
import { type Cell, cellsOf } from "./cells.ts";

/** As a read shows it. New text may start with one, to give the cell's type. */
const HEADING = /^\[cell(?: \d+)?: (code|markdown|raw)\]\n/;

/**
 * Undefined for a damaged notebook. Outputs and all other cells keep their bytes.
 * `stored` is the notebook before the other edits of the same change.
 */
export function editCells(json: string, edit: Edit, stored = json): Edited | undefined {
  const cells = cellsOf(json);
  if (!cells) return undefined;
  const { old_string: quoted, symbol, before, after, new_string: given } = edit;
  const source = given.replace(HEADING, "");
  if (before || after) {
    const anchor = before || after || "";
    const index = anchor === "$" ? cells.length : indexOf(cells, anchor) + (before ? 0 : 1);
    return { text: set(json, ["cells", index], newCell(cells, HEADING.exec(given)?.[1] ?? "code", source), true) };
  }
  if (symbol && !quoted) {
    const index = indexOf(cells, symbol);
    const earlier = cellsOf(stored) ?? cells;
    if (earlier.length !== cells.length && earlier[index]?.source !== cells[index]?.source) {
      throw new ToolError(`An earlier edit renumbered the cells, so ${symbol} is unclear. Edit from the last cell up.`);
    }
    const text = given === "" ? set(json, ["cells", index], undefined) : withSource(json, index, source);
    return { text, unquoted: cells[index]?.source };
  }

  const holders = cells.flatMap((cell, index) => (cell.source.includes(quoted ?? "") ? [index] : []));
  const targets = symbol ? [indexOf(cells, symbol)] : holders;
  if (targets.length === 0) {
    if (json.includes(quoted ?? "")) return editJson(json, edit);
    throw new ToolError(
      "old_string is in no one cell's source. An edit cannot span cells or change outputs.",
      "no-match",
    );
  }
  if (targets.length > 1 && !edit.replace_all) {
    throw new ToolError(
      `old_string is in cells ${targets.map((index) => index + 1).join(", ")}. Name one with symbol.`,
    );
  }
  return targets.reduce<Edited>(
    ({ text }, index) => {
      const edited = replaceQuoted(cells[index]?.source ?? "", edit);
      return { ...edited, text: withSource(text, index, edited.text) };
    },
    { text: json },
  );
}

/** Such as its metadata. */
function editJson(json: string, edit: Edit): Edited {
  const edited = replaceQuoted(json, edit);
  if (cellsOf(edited.text)) return edited;
  throw new ToolError("old_string is in the notebook's JSON, not in a cell's source, and this edit would break it.");
}

function indexOf(cells: Cell[], name: string): number {
  const index = Number(/^\[?(?:cell )?(\d+)/i.exec(name)?.[1]) - 1;
  if (cells[index]) return index;
  throw new ToolError(`Name a cell, from "cell 1" to "cell ${cells.length}".`, "no-match");
}

function newCell(cells: Cell[], type: string, source: string): object {
  // From the content, so that planning the edit again gives the same file.
  const id = createHash("sha256")
    .update(JSON.stringify([cells.map((cell) => cell.id), source]))
    .digest("hex")
    .slice(0, 8);
  return {
    cell_type: type,
    ...(type === "code" && { execution_count: null, outputs: [] }),
    ...(cells.every((cell) => cell.id) && { id }),
    metadata: {},
    source: linesOf(source),
  };
}

function withSource(json: string, index: number, source: string): string {
  return set(json, ["cells", index, "source"], linesOf(source));
}

function linesOf(source: string): string[] {
  return source.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function set(json: string, path: JSONPath, value: unknown, isArrayInsertion = false): string {
  const indent = /^[ \t]+/m.exec(json)?.[0];
  const formattingOptions = indent ? { insertSpaces: indent[0] === " ", tabSize: indent.length } : undefined;
  return applyEdits(json, modify(json, path, value, { formattingOptions, isArrayInsertion }));
}
