import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import { Signal } from "../signal.ts";
import { splitAfterBreaks } from "../text.ts";
import { Mutex } from "../waiting.ts";
import type { ChangedFile } from "./change-set.ts";
import { applyHunks, findHunks, type Hunk } from "./merge.ts";

/** Changes with no more lines than this between them are one hunk: a blank line or a brace divides nothing. */
const JOINED_GAP = 2;

export type ReviewChoice = "open" | "kept" | "dropped";

/** Selects a file of a review, or a hunk of that file, by index. With neither, it selects the whole review. */
export interface ReviewPart {
  file?: number;
  hunk?: number;
}

/** Each side is the file's text. */
export interface TextChange extends ChangedFile {
  /** Some of it may be the user's, so dropping the whole review leaves it alone. */
  isUncertain?: boolean;
  /** The last command that changed it. */
  during?: string;
}

/** One file's change, and the user's choice on each of its hunks. */
export class ReviewedFile {
  readonly change: TextChange;
  readonly lines: string[];
  readonly hunks: Hunk[];
  choices: ReviewChoice[];

  constructor(change: TextChange) {
    this.change = change;
    this.lines = splitAfterBreaks(change.before ?? "");
    const hunks = findHunks(this.lines, splitAfterBreaks(change.after ?? ""), JOINED_GAP);
    // Creating or deleting an empty file is a change too, so it gets one empty hunk.
    this.hunks = hunks.length > 0 ? hunks : [{ from: 0, to: 0, lines: [], marked: [] }];
    this.choices = this.hunks.map(() => "open");
  }

  /** The file's text with every hunk that was not dropped. It is undefined if there would be no file. */
  outcome(choices = this.choices): string | undefined {
    return this.#textWith(this.hunks.filter((_, at) => choices[at] !== "dropped"));
  }

  /** The file's text with only the kept hunks. It differs from the outcome by the hunks that are still open. */
  settled(): string | undefined {
    return this.#textWith(this.hunks.filter((_, at) => this.choices[at] === "kept"));
  }

  /** The open hunks, and the lines that each takes in the outcome, counted from 0. */
  openHunks(): { hunk: number; from: number; to: number }[] {
    let shift = 0;
    return this.hunks.flatMap(({ from, to, lines }, hunk) => {
      const start = from + shift;
      if (this.choices[hunk] !== "dropped") shift += lines.length - (to - from);
      return this.choices[hunk] === "open" ? { hunk, from: start, to: start + lines.length } : [];
    });
  }

  #textWith(hunks: Hunk[]): string | undefined {
    if (hunks.length === 0) return this.change.before;
    return hunks.length === this.hunks.length ? this.change.after : applyHunks(this.lines, hunks);
  }
}

/** Makes each change in the workspace. Returns the files that it left as they are, and those that it could not save. */
export type WriteChoices = (
  changes: TextChange[],
  isRedo: boolean,
) => Promise<{ skipped: string[]; unsaved: string[] }>;

/** A change to many files, which the user keeps or drops as a whole, by file or by hunk. */
export class Review {
  /** The id is random, so that a tab left from before a window reload is not taken for a later review's. */
  readonly id = randomUUID();
  readonly files: ReviewedFile[];
  /** Counts the choices made. */
  version = 0;
  /** The user's words on why they dropped it. */
  reason?: string;
  readonly #rewrite?: WriteChoices;
  readonly #changed = new Signal();
  readonly onDidChange = this.#changed.on;
  readonly #mutex = new Mutex();

  /** With `rewrite`, the files hold the change already, and each choice is carried out at once. */
  constructor(changes: readonly TextChange[], rewrite?: WriteChoices) {
    this.files = changes.map((change) => new ReviewedFile(change));
    this.#rewrite = rewrite;
  }

  get isApplied(): boolean {
    return this.#rewrite !== undefined;
  }

  has(choice: ReviewChoice): boolean {
    return this.files.some(({ choices }) => choices.includes(choice));
  }

  /** Keeping or dropping affects only the hunks that are still open. Choosing "open" resets decided ones. */
  choose(part: ReviewPart, choice: ReviewChoice): Promise<void> {
    return this.#mutex.run(() => this.#choose(part, choice));
  }

  async #choose(part: ReviewPart, choice: ReviewChoice): Promise<void> {
    const isAffected = (old: ReviewChoice, at: number): boolean =>
      (part.hunk ?? at) === at && (old === "open" || choice === "open");
    const steps = this.files
      .filter(({ change }, at) =>
        part.file === undefined ? choice !== "dropped" || !change.isUncertain : part.file === at,
      )
      .map((file) => ({ file, choices: file.choices.map((old, at) => (isAffected(old, at) ? choice : old)) }));
    const changes = steps
      .map(({ file, choices }) => ({ ...file.change, before: file.outcome(), after: file.outcome(choices) }))
      .filter(({ before, after }) => before !== after);
    const written = changes.length > 0 ? await this.#rewrite?.(changes, choice === "open") : undefined;
    const { skipped: left = [], unsaved = [] } = written ?? {};
    for (const { file, choices } of steps) if (!left.includes(file.change.path)) file.choices = choices;
    this.version++;
    this.#changed.fire();
    if (left.length > 0) {
      throw new Error(l10n.t("Left as it is, since the same lines have changed again: {0}", left.join(", ")));
    }
    if (unsaved.length > 0) throw new Error(describeUnsaved(unsaved.join(", ")));
  }
}

export function describeUnsaved(names: string): string {
  return l10n.t("Restored only in the editor. These could not be saved, and the disk still has the change: {0}", names);
}
