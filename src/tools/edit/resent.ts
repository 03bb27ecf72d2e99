import type { FileDraft } from "../../changes/plan.ts";
import type { Event } from "../../conversation/events.ts";
import { ToolError } from "../../conversation/tool-error.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import type { Edit, Revision } from "./edit.ts";

/** An edit that was written, with its file as it was before. */
interface WrittenEdit {
  edit: Edit;
  draft: FileDraft;
}

/**
 * Remembers which edits were applied, because after a failure a model may send all of its edits again. It forgets them
 * after a reply whose edits all succeed, or at the user's next message.
 */
export class ResentEdits {
  #earlier: WrittenEdit[] = [];
  #latest: WrittenEdit[] = [];

  /** `since` holds the events from the last reply that made edits up to now. */
  startReply(since: readonly Event[]): void {
    const hasFailed = since.some(
      (event) => event.type === "result" && event.failure && (event.tool === TOOL.edit || event.tool === TOOL.write),
    );
    const mayResend = hasFailed && !since.some(({ type }) => type === "user" || type === "rewind");
    this.#earlier = mayResend ? [...this.#earlier, ...this.#latest] : [];
    this.#latest = [];
  }

  noteWritten(edits: WrittenEdit[]): void {
    this.#latest.push(...edits);
  }

  wasApplied(edit: Edit, draft: FileDraft): boolean {
    return this.#listStillApplied(draft).some(
      (old) => isSamePlace(old.edit, edit) && old.edit.new_string === edit.new_string,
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
    for (const old of this.#listStillApplied(draft)) {
      const oldAdded = findAddedText(old.edit);
      if (oldAdded === undefined) continue;
      const fitsOldText = (): Promise<boolean> =>
        open(old.draft.text)
          .apply(edit)
          .then(Boolean, () => false);
      if (isSamePlace(old.edit, edit) || (areNeighbours(oldAdded, added, revised.text ?? "") && (await fitsOldText())))
        throw new ToolError(
          "Your earlier call already added text there. Quote that text to change it or to add to it.",
        );
    }
  }

  /** The edits of earlier replies that the file still holds. */
  #listStillApplied({ place, text }: FileDraft): WrittenEdit[] {
    const changed = this.#earlier.filter(
      ({ draft }) => draft.place.absolutePath === place.absolutePath && text !== undefined && draft.text !== text,
    );
    const words = changed.length > 0 ? stripFormatting(text ?? "") : "";
    return changed.filter(({ edit }) => words.includes(stripFormatting(edit.new_string)));
  }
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

/** Drops what a formatter may change, a notebook's escapes, and the heading of a new cell. */
function stripFormatting(code: string): string {
  return code.replace(/^\[cell.*\]\n|\\[nt]|[^\p{L}\p{N}]/gu, "");
}
