import type { FileDraft } from "../../changes/plan.ts";
import type { Event } from "../../conversation/events.ts";
import { ToolError } from "../../conversation/tool-error.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import { withLineFeeds } from "../../text.ts";
import type { Edit, Revision, RevisionResult } from "./edit.ts";

export interface WrittenEdit extends RevisionResult {
  edit: Edit;
  draft: FileDraft;
}

/** An edit of an earlier reply, with its file's text before and after all of that reply's edits. */
interface EarlierEdit extends WrittenEdit {
  before: string;
  after: string;
}

/**
 * Remembers which edits were applied, because after a failure a model may send all of its edits again. It forgets them
 * after a reply whose edits all succeed, or at the user's next message.
 */
export class ResentEdits {
  #earlier: EarlierEdit[] = [];
  #latest: WrittenEdit[] = [];

  /** `since` holds the events from the last reply that made edits up to now. */
  startReply(since: readonly Event[]): void {
    const hasFailed = since.some(
      (event) => event.type === "result" && event.failure && (event.tool === TOOL.edit || event.tool === TOOL.write),
    );
    const mayResend = hasFailed && !since.some(({ type }) => type === "user" || type === "rewind");
    const addTexts = (written: WrittenEdit): EarlierEdit => {
      const inFile = this.#latest.filter(({ draft }) => draft.place.absolutePath === written.draft.place.absolutePath);
      return { ...written, before: inFile[0]?.draft.text ?? "", after: inFile.at(-1)?.revision.text ?? "" };
    };
    this.#earlier = mayResend ? [...this.#earlier, ...this.#latest.map(addTexts)] : [];
    this.#latest = [];
  }

  noteWritten(edits: WrittenEdit[]): void {
    this.#latest.push(...edits);
  }

  wasApplied(edit: Edit, draft: FileDraft): boolean {
    return this.#listEarlier(draft).some(
      (old) => isSamePlace(old.edit, edit) && old.edit.new_string === edit.new_string && isStillIn(old, draft),
    );
  }

  /**
   * Throws if the edit inserts where an earlier call already did, since it is unclear whether the model means to
   * replace that text or add to it. An edit that is anchored on the inserted text can only add to it, and is allowed.
   */
  async refuseRepeat(
    edit: Edit,
    draft: FileDraft,
    revised: Revision,
    open: (text?: string) => Revision,
  ): Promise<void> {
    const added = findAddedText(edit);
    if (added === undefined) return;
    for (const old of this.#listEarlier(draft)) {
      const oldAdded = findAddedText(old.edit);
      if (oldAdded === undefined) continue;
      const fitsOldText = (): Promise<boolean> =>
        open(old.draft.text)
          .apply(edit)
          .then(Boolean, () => false);
      const isRepeat =
        isSamePlace(old.edit, edit) || (areNeighbours(oldAdded, added, revised.text ?? "") && (await fitsOldText()));
      if (isRepeat && isStillIn(old, draft))
        throw new ToolError(
          "Your earlier call already added text there. Quote that text to change it or to add to it.",
        );
    }
  }

  #listEarlier({ place }: FileDraft): EarlierEdit[] {
    return this.#earlier.filter(({ draft }) => draft.place.absolutePath === place.absolutePath);
  }
}

/**
 * Whether the file still holds the edit, which a command, the user or a later edit may have reverted. Occurrences are
 * counted, because the new text may also stand elsewhere, or be a part of the text that it replaced.
 */
function isStillIn({ edit, unquoted, before, after }: EarlierEdit, { text }: FileDraft): boolean {
  if (text === undefined || text === before) return false;
  const count = (part: string, normalise: (code: string) => string): number[] => {
    const needle = normalise(part);
    return [before, after, text].map((whole) => (needle ? normalise(whole).split(needle).length - 1 : 0));
  };
  const [newBefore = 0, newAfter = 0, newNow = 0] = count(edit.new_string, stripFormatting);
  if (newAfter > newBefore) return newNow > newBefore;
  const [, oldAfter = 0, oldNow = 0] = count(unquoted ?? edit.old_string ?? "", withLineFeeds);
  return newNow >= Math.min(newAfter, 1) && oldNow <= oldAfter;
}

function isSamePlace(a: Edit, b: Edit): boolean {
  return (["old_string", "symbol", "before", "after"] as const).every((key) => (a[key] || "") === (b[key] || ""));
}

/** Undefined for an edit that also removes text. */
function findAddedText({ old_string: quoted, before, after, new_string: given }: Edit): string | undefined {
  if (before || after) return given;
  return quoted && given.includes(quoted) ? given.replace(quoted, "") : undefined;
}

function areNeighbours(one: string, other: string, text: string): boolean {
  const [a, b] = [stripFormatting(one), stripFormatting(other)];
  return a !== "" && b !== "" && [a + b, b + a].some((pair) => stripFormatting(text).includes(pair));
}

/**
 * Drops what a formatter may change, a notebook's escapes, and the heading of a new cell. Operators stay, except `-`,
 * `*` and `|`, which formatters also use for bullets and tables.
 */
function stripFormatting(code: string): string {
  return code.replace(/^\[cell.*\]\n|\\[nt]|[^\p{L}\p{N}+/%<>=!&]/gu, "");
}
