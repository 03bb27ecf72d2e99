import * as l10n from "@vscode/l10n";
import type { Checkpoints, Rewrite, WorkedFile } from "../../agent/checkpoints/checkpoints.ts";
import { spansOfRun } from "../../agent/checkpoints/spans.ts";
import type { Session } from "../../agent/session/session.ts";
import type { Event } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { LIMITS } from "../../limits.ts";
import type { Services } from "../services.ts";
import { carryOver } from "./hunks.ts";
import { Review, type TextChange } from "./review.ts";

const SHOWN_VERSION_CHARS = 8;

interface StoredChange extends TextChange {
  /** The checkpoint's version of each side, by its text. Restoring that also restores the file's mode and encoding. */
  versions: Map<string | undefined, { version: string }>;
  /** Each side is then one line that stands for it. */
  isBinary: boolean;
}

/** The review of what a finished run changed. */
export class AfterRun {
  review?: Review;
  readonly #services: Pick<Services, "texts" | "reviews">;
  readonly #onChange: () => void;
  /** Where the reviewed run's first change is in the log. */
  #first?: EventId;
  #isRewriting = false;
  /** Counts the reviews that have ended, so that one which took long to load can tell that it is too late. */
  #ended = 0;

  constructor(services: Pick<Services, "texts" | "reviews">, onChange: () => void) {
    this.#services = services;
    this.#onChange = onChange;
  }

  /** Of the run that holds the event. Undefined where it changed nothing or too much, or a run is under way. */
  async begin(session: Session, within: EventId): Promise<Review | undefined> {
    const { checkpoints, conversation } = session;
    const spans = spansOfRun(conversation.events, within);
    if (this.review && this.#first === spans[0]?.id) return this.review;
    if (!checkpoints || session.running || spans.length === 0) return undefined;
    this.end();
    const ended = this.#ended;
    const files = await checkpoints.changes(spans);
    if (files.length === 0 || files.length > LIMITS.reviewedFiles) return undefined;
    const changes: StoredChange[] = [];
    let chars = 0;
    for (const file of files) {
      const change = await this.#load(checkpoints, file);
      changes.push(change);
      chars += (change.before?.length ?? 0) + (change.after?.length ?? 0);
      if (chars > LIMITS.reviewedChars || ended !== this.#ended) return undefined;
    }
    this.#first = spans[0]?.id;
    this.review = new Review(changes, (wanted, isRedo) => this.#rewrite(session, changes, wanted, isRedo));
    this.review.onDidChange(() =>
      this.review?.has("open") || this.review?.has("dropped") ? this.#onChange() : this.end(),
    );
    this.#onChange();
    return this.review;
  }

  /** What was not undone stays. */
  end(): void {
    this.#ended++;
    if (this.review) void this.#services.reviews.close(this.review);
    this.review = undefined;
    this.#onChange();
  }

  /** A restore from elsewhere leaves the review behind. */
  logged({ type }: Event): void {
    if (type === "restore" && !this.#isRewriting) this.end();
  }

  async #load(checkpoints: Checkpoints, file: WorkedFile): Promise<StoredChange> {
    const { path, absolutePath, certain } = file;
    const change: StoredChange = { path, absolutePath, isUncertain: !certain, versions: new Map(), isBinary: false };
    for (const side of ["before", "after"] as const) {
      const version = file[side];
      if (version === undefined) continue;
      const bytes = await checkpoints.content(version);
      const text = await this.#services.texts.decode(absolutePath, bytes).catch(() => undefined);
      change.isBinary ||= text === undefined;
      change[side] =
        text ?? `${l10n.t("A binary file of {0} bytes.", bytes.length)} (${version.slice(0, SHOWN_VERSION_CHARS)})`;
      change.versions.set(change[side], { version });
    }
    return change;
  }

  async #rewrite(
    { restores }: Session,
    stored: StoredChange[],
    wanted: TextChange[],
    isRedo: boolean,
  ): Promise<string[]> {
    const left: string[] = [];
    const rewrites: Rewrite[] = [];
    for (const { path, absolutePath, before, after } of wanted) {
      const { versions, isBinary } = stored.find((change) => change.path === path) as StoredChange;
      const now = isBinary ? before : await this.#services.texts.read(absolutePath);
      if (now === after) continue;
      if (now === before) {
        rewrites.push({
          absolutePath,
          before: isBinary ? versions.get(before) : before,
          after: versions.get(after) ?? after,
        });
        continue;
      }
      // The user has gone on working in the file.
      const merged =
        before !== undefined && after !== undefined && now !== undefined ? carryOver(before, after, now) : undefined;
      if (merged === undefined) left.push(path);
      else if (merged !== now) rewrites.push({ absolutePath, before: now, after: merged });
    }
    this.#isRewriting = true;
    try {
      return [...left, ...((await restores?.rewrite(rewrites, isRedo))?.skipped ?? [])];
    } finally {
      this.#isRewriting = false;
    }
  }
}
