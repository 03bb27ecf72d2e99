import * as l10n from "@vscode/l10n";
import type { Conversation } from "../conversation/conversation.ts";
import type { Event } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import { LIMITS } from "../limits.ts";
import { Mutex } from "../waiting.ts";
import type { ChangedFile, FileState, WorkedFile } from "./change-set.ts";
import type { ChangeHistory } from "./history.ts";
import { Review, type TextChange } from "./review.ts";
import { listRunSpans, listSpans, listUndoableRestores, type Span } from "./spans.ts";
import { listChanges } from "./timeline.ts";

const SHOWN_VERSION_CHARS = 8;

export interface ReviewedSession {
  conversation: Conversation;
  changes?: ChangeHistory;
  running: boolean;
}

interface StoredChange extends TextChange {
  /** The stored version of each side, by its text. Restoring that also restores the file's mode and encoding. */
  versions: Map<string | undefined, FileState>;
}

/**
 * Holds the review that is shown between runs. It covers all changes that the user has neither kept nor undone, or one
 * earlier run that they asked to see. Undoing is logged as a restore, and keeping as a `keep` event.
 */
export class RunReview {
  review?: Review;
  readonly #onClose: (review: Review) => unknown;
  readonly #onChange: () => void;
  /** Keeps the loading of a review and the logging of kept hunks from overlapping. */
  readonly #mutex = new Mutex();
  #session?: ReviewedSession;
  /** If the review is of one earlier run, this is the id of that run's first change. */
  #run?: EventId;
  /** False where the review leaves out some of what is undecided. */
  #isWhole = true;
  #isRewriting = false;
  /** Rises whenever a review is closed, so that a slow load can tell that it is out of date. */
  #generation = 0;

  constructor(onClose: (review: Review) => unknown, onChange: () => void) {
    this.#onClose = onClose;
    this.#onChange = onChange;
  }

  follow(session: ReviewedSession | undefined): void {
    this.#session = session;
    this.refresh();
  }

  logged({ type }: Event): void {
    // Outside a run, a change was brought in from a copy or recovered after a crash.
    if ((type === "change" && !this.#session?.running) || (type === "restore" && !this.#isRewriting)) this.refresh();
  }

  /** Closes the review and, unless a run is under way, opens a new one of the undecided changes. */
  refresh(): void {
    const generation = this.#close();
    void this.#mutex.run(() => this.#openUndecided(generation));
  }

  /** Opens a review of the run that holds the event. There is none during a run, or for no or too many changes. */
  begin(session: ReviewedSession, within: EventId): Promise<Review | undefined> {
    return this.#mutex.run(async () => {
      const { conversation, changes: history } = session;
      const spans = listRunSpans(conversation.events, within);
      const [first] = spans;
      if (!first || !history || session.running) return undefined;
      if (this.review && this.#run === first.id) return this.review;
      const undecided = new Set(listUndecidedSpans(conversation).map(({ id }) => id));
      if (spans.some(({ id }) => undecided.has(id))) {
        if (this.#run !== undefined) await this.#openUndecided(this.#close());
        if (this.review && this.#isWhole) return this.review;
      }
      const generation = this.#generation;
      const changes = await loadTexts(history, await listChanges(history.checkpoints, spans));
      if (!changes?.length || generation !== this.#generation) return undefined;
      this.#close();
      this.#run = first.id;
      return this.#open(history, changes);
    });
  }

  /** Keeps what the review shows and the user has not undone. */
  end(): void {
    if (!this.review) return;
    if (this.#run === undefined) this.#session?.conversation.append({ type: "keep" });
    this.refresh();
  }

  #close(): number {
    if (this.review) this.#onClose(this.review);
    this.review = undefined;
    this.#run = undefined;
    this.#onChange();
    return ++this.#generation;
  }

  async #openUndecided(generation: number): Promise<void> {
    const { conversation, changes: history, running } = this.#session ?? {};
    if (!conversation || !history || running || generation !== this.#generation) return;
    const spans = listUndecidedSpans(conversation);
    const since = listRunSpans(conversation.events, spans.at(-1)?.id ?? 0)[0]?.id ?? Infinity;
    let changes: StoredChange[] | undefined;
    // If all changes are too large to review or have expired, try without commands' changes, then only the last run's.
    for (const part of [spans, spans.filter(({ during }) => !during), spans.filter(({ id }) => id >= since)]) {
      this.#isWhole = part === spans;
      const files = listUndecidedFiles(history, part, conversation.events);
      changes = await files.then((found) => loadTexts(history, found)).catch(() => undefined);
      if (changes) break;
    }
    if (generation === this.#generation && changes?.length)
      this.#logKeeps(conversation, history, changes, this.#open(history, changes));
  }

  #logKeeps(conversation: Conversation, { checkpoints }: ChangeHistory, changes: StoredChange[], review: Review): void {
    let settled = review.files.map((file) => file.settled());
    review.onDidChange(() => {
      if (review !== this.review) return;
      const earlier = settled;
      settled = review.files.map((file) => file.settled());
      const kept = changes.flatMap((change, at) =>
        earlier[at] === settled[at] ? [] : toStates(change, earlier[at], settled[at]),
      );
      const log = async (): Promise<unknown> => {
        const moves = await Promise.all(kept.map((change) => checkpoints.files.storeSides(change)));
        const [base, snapshot] = [
          await checkpoints.snapshotSide(moves, "before"),
          await checkpoints.snapshotSide(moves, "after"),
        ];
        return conversation.append({ type: "keep", base, snapshot });
      };
      // If that cannot be stored, the next review only asks again.
      if (kept.length > 0) this.#mutex.run(log).catch(() => undefined);
    });
  }

  #open(history: ChangeHistory, changes: StoredChange[]): Review {
    const review = new Review(changes, async (wanted, isRedo) => {
      this.#isRewriting = true;
      const states = wanted.map((change) => toStates(change as StoredChange, change.before, change.after));
      return history.rewrite(states, isRedo).finally(() => (this.#isRewriting = false));
    });
    review.onDidChange(() => {
      if (review === this.review && !review.has("open") && !review.has("dropped")) this.end();
      else this.#onChange();
    });
    this.review = review;
    this.#onChange();
    return review;
  }
}

/** The changes made without approval since the user last kept everything, and the restores in that time. */
function listUndecidedSpans({ header, events }: Conversation): Span[] {
  const kept = events.findLast((event) => event.type === "keep" && !event.snapshot)?.id ?? 0;
  // The events that a fork inherited are reviewed in the original conversation.
  const since = Math.max(kept, header.fork?.events ?? 0);
  const spans = listSpans(events.slice(since)).filter(({ unasked, restore }) => unasked || restore);
  return spans.some(({ unasked }) => unasked) ? spans : [];
}

/** What the spans changed. The hunks that the user has kept are on both sides. */
async function listUndecidedFiles(
  { checkpoints }: ChangeHistory,
  spans: Span[],
  events: readonly Event[],
): Promise<WorkedFile[]> {
  const files = new Map((await listChanges(checkpoints, spans)).map((file) => [file.absolutePath, file]));
  const restores = listUndoableRestores(events).filter(({ undoes }) => undoes === undefined);
  for (const event of events.slice(spans[0]?.id ?? events.length)) {
    // A restore may have taken a kept hunk back.
    if (event.type !== "keep" || restores.some(({ id, to }) => to < event.id && event.id < id)) continue;
    for (const move of await checkpoints.compare({ from: event.base, to: event.snapshot })) {
      const file = files.get(move.absolutePath);
      if (file) file.before = (await checkpoints.replay([move], file.before, true)).version;
    }
  }
  return [...files.values()].filter(({ before, after }) => before !== after);
}

/** Undefined where it is too much to review. Each side of a binary file is one line that stands for it. */
async function loadTexts({ checkpoints }: ChangeHistory, files: WorkedFile[]): Promise<StoredChange[] | undefined> {
  if (files.length > LIMITS.reviewedFiles) return undefined;
  const changes: StoredChange[] = [];
  let chars = 0;
  for (const { path, absolutePath, certain, during, ...sides } of files) {
    const change: StoredChange = { path, absolutePath, isUncertain: !certain, during, versions: new Map() };
    for (const side of ["before", "after"] as const) {
      const version = sides[side];
      if (version === undefined) continue;
      const text =
        (await checkpoints.files.readText(absolutePath, version)) ??
        `${l10n.t("A binary file of {0} bytes.", (await checkpoints.readBytes(version)).length)} (${version.slice(0, SHOWN_VERSION_CHARS)})`;
      change[side] = text;
      change.versions.set(text, { version });
      chars += text.length;
    }
    changes.push(change);
    if (chars > LIMITS.reviewedChars) return undefined;
  }
  return changes;
}

function toStates(
  { path, absolutePath, versions }: StoredChange,
  before?: string,
  after?: string,
): ChangedFile<FileState> {
  return { path, absolutePath, before: versions.get(before) ?? before, after: versions.get(after) ?? after };
}
