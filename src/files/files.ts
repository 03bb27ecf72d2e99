import type { Definition } from "../context/index.ts";

/** Text files by absolute path: the disk on the command line, and the editor's buffers in the editor. */
export interface Files {
  /** Undefined where there is no such file. Throws a `ToolError` for one that is binary or too large. */
  read(path: string): Promise<string | undefined>;
  /**
   * Replaces `before` by `after` (undefined: no file), changing no other byte. Returns false and writes nothing
   * if the file no longer holds `before`. Throws a `ToolError` where writing would damage the file.
   */
  replace(path: string, before: string | undefined, after: string | undefined): Promise<boolean>;
  /** Formats a file that holds `text` as the user's own save would, and returns what it then holds. Undefined: it is left alone. */
  format?: (path: string, text: string) => Promise<string | undefined>;
  /** Problems that appeared in the file with the last `replace`, a line each. */
  newProblems?(path: string): Promise<string[]>;
  /** Lists definitions in a language that we have no grammar for. Empty unless the file holds `text`. */
  symbols?: (path: string, text: string) => Promise<Definition[]>;
  /** Where the language server says that a definition is used or implemented. Empty if none answers in time. */
  references?: (path: string, definition: Definition) => Promise<{ path: string; line: number }[]>;
  /** What the language server would change to rename a definition, by absolute path. Throws with its reason. */
  planRename?: (path: string, definition: Definition, newName: string) => Promise<Map<string, RenameEdit[]>>;
  /** Absent outside an editor, where files are UTF-8 and all their text is on disk. */
  buffers?: Buffers;
}

/** Lines and characters count from 0, as in the Language Server Protocol. */
export interface RenameEdit {
  start: { line: number; character: number };
  end: { line: number; character: number };
  newText: string;
}

/** Gives checkpoints, which store bytes, access to the editor's unsaved text and encodings. */
export interface Buffers {
  /** Undefined where the user has typed nothing since the file was saved. */
  unsavedText(path: string): string | undefined;
  /** Saves a notebook's unsaved cells so that they can be read as text. True if there were any. Throws on failure. */
  saveCells(path: string): Promise<boolean>;
  /** Encodes the text in the encoding that the editor uses for this file. */
  encode(path: string, text: string): Promise<Uint8Array>;
  decode(path: string, bytes: Uint8Array): Promise<string>;
  /** Reports what the user writes to the disk through the editor, until the returned function is called. */
  watchUser(listener: (write: UserWrite) => void): () => void;
}

/** A save, with the file's bytes on disk around it. Without `after`, the user created, moved or deleted the file or folder. */
export interface UserWrite {
  path: string;
  before?: Uint8Array;
  after?: Uint8Array;
}
