import type { Conversation } from "../conversation/conversation.ts";
import { LIMITS } from "../limits.ts";
import { hashContent } from "./store/objects.ts";

/** Which version of each file a conversation last saw, and which conversation wrote it. */
export class SeenVersions {
  readonly #seen = new WeakMap<Conversation, Map<string, string>>();
  readonly #numbered = new WeakMap<Conversation, Map<string, string>>();
  /** The files that a formatter or a hook has rewritten after an edit. */
  readonly reformatted = new Set<string>();
  readonly #writers = new Map<string, string>();

  noteRead(reader: Conversation, path: string, text: string): void {
    this.#noteSeen(reader, path, text);
    this.noteNumbering(reader, path, text);
  }

  /** The conversation was told line or cell numbers of this text. */
  noteNumbering(reader: Conversation, path: string, text: string): void {
    const numbered = this.#numbered.get(reader) ?? new Map<string, string>();
    if (text.length <= LIMITS.outlinedChars) this.#numbered.set(reader, numbered.set(path, text));
  }

  /** The text that the conversation's line numbers may come from. Its own edits since then do not change that. */
  lastRead(reader: Conversation, path: string): string | undefined {
    return this.#numbered.get(reader)?.get(path);
  }

  #noteSeen(reader: Conversation, path: string, text: string): void {
    const seen = this.#seen.get(reader) ?? new Map<string, string>();
    this.#seen.set(reader, seen.set(path, hashText(text)));
  }

  noteWrite(writer: Conversation, path: string, before: string | undefined, after: string): void {
    // If others had changed the file, it stays stale, because an edit's result does not show their changes.
    if (before === undefined || !this.isStale(writer, path, before)) this.#noteSeen(writer, path, after);
    if (this.lastRead(writer, path) === undefined) this.noteNumbering(writer, path, before ?? after);
    this.#writers.set(path, writer.header.id);
  }

  /** Whether the file changed since the conversation saw it. An unseen one is stale if a non-parent agent wrote it. */
  isStale(conversation: Conversation, path: string, text: string): boolean {
    const seen = this.#seen.get(conversation)?.get(path);
    if (seen !== undefined) return seen !== hashText(text);
    const writer = this.#writers.get(path);
    return writer !== undefined && writer !== conversation.header.parent;
  }
}

/** Without a byte order mark, which a write may give but a read never returns. */
function hashText(text: string): string {
  return hashContent(text.replace(/^\uFEFF/, ""));
}
