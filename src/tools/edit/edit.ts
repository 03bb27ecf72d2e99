import { z } from "zod";
import { ToolError } from "../../agent/calls/tool.ts";

export const editSchema = z.object({
  path: z.string().optional().describe("The file, relative to the workspace or absolute."),
  old_string: z.string().optional().describe("The exact text to replace, with enough around it to occur only once."),
  symbol: z.string().optional().describe("The definition to replace, or the one in which to find old_string."),
  before: z.string().optional().describe("Insert before this definition or line."),
  after: z.string().optional().describe("Insert after this definition or line."),
  new_string: z.string().describe("The new text."),
  replace_all: z.boolean().optional().describe("Replace every occurrence."),
});

export type Edit = z.infer<typeof editSchema> & { path: string };

/** Puts `text` in place of the characters from `from` up to `to`. */
export interface Splice {
  from: number;
  to: number;
  text: string;
  /** Orders insertions at one point, lowest first, so that each stands next to what it named. */
  rank?: number;
  /** The splice deletes a definition, so the blank lines on one side of it are removed as well. */
  closesGap?: boolean;
  /** It is one of the matches of `replace_all`. */
  isReplaceAll?: boolean;
}

export interface EditNotes {
  /** What the edit removes without quoting it. */
  unquoted?: string;
  /** Tells the model of anything that was done beyond what it asked for. */
  remark?: string;
}

/** Where an edit lands in a text. The splices are in the text's order. */
export interface Placement extends EditNotes {
  splices: Splice[];
}

/** A file with the edits that one reply has made so far. It is immutable: `apply` returns a new revision. */
export interface Revision {
  /** Undefined where there is no such file. */
  readonly text: string | undefined;
  /** Throws a `ToolError` that says how to mend the edit. */
  apply(edit: Edit): Promise<RevisionResult>;
}

export interface RevisionResult extends EditNotes {
  revision: Revision;
}

/** The edit names a line or a cell by a number that means one thing in the text that was read, and another now. */
export class RenumberedError extends ToolError {
  readonly absolutePath: string;
  /** The file's text whose numbers the message gives. */
  readonly text: string;

  constructor(message: string, absolutePath: string, text: string) {
    super(message);
    this.absolutePath = absolutePath;
    this.text = text;
  }
}

/** The splices are in the text's order, and do not overlap. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  const pieces = splices.map((splice, index) => text.slice(splices[index - 1]?.to ?? 0, splice.from) + splice.text);
  return pieces.join("") + text.slice(splices.at(-1)?.to ?? 0);
}

/** Refuses an edit that names no place, or several. */
export function assertOnePlace({ old_string: quoted, symbol, before, after, new_string: given }: Edit): void {
  const places = [quoted || symbol, before, after].filter(Boolean).length;
  const problem =
    (places === 0 && "old_string is empty. Give the text to replace.") ||
    (places > 1 && "before and after insert, so they go without old_string, symbol or each other.") ||
    (quoted && quoted === given && "old_string and new_string are the same.");
  if (problem) throw new ToolError(problem, "bad-arguments");
}
