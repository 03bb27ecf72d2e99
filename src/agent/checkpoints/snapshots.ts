import type { Event, ResultEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";

/** A stretch of the agent's work between two snapshots. */
export interface Span {
  from: string;
  /** Absent: until now. */
  to?: string;
  /** No snapshot was taken as the work ended, so some of the changes may be the user's. */
  uncertain?: boolean;
}

export interface ChangedFile {
  /** As the user knows it: relative to the workspace. */
  path: string;
  absolutePath: string;
  /** For `Checkpoints.content`. `before` is absent for a new file, and `after` for a deleted one. */
  before?: string;
  after?: string;
}

/** What a restore would do to a file: `before` is the file now, and `after` what it would become. */
export interface RestoreStep extends ChangedFile {
  /** The step would discard a change that the agent did not make. */
  conflict: boolean;
}

export interface Restored {
  /** Plan and restore this span to take the restore back. */
  undo: Span;
  /** Files left as they are, because they changed after the plan was made or could not be written. */
  skipped: string[];
}

/** Snapshots of the workspace's files on disk. Errors carry a message for the user. */
export interface Checkpoints {
  /** Returns an id, which is the same for the same files until more are included. Calls may overlap. */
  snapshot(signal?: AbortSignal): Promise<string>;
  /** Later snapshots hold these files even if an ignore file covers them. */
  include(absolutePaths: readonly string[]): void;
  /** What the spans changed, taken together. */
  changes(spans: readonly Span[]): Promise<ChangedFile[]>;
  content(version: string): Promise<Uint8Array>;
  /** How to take back the spans' changes. Files that only the user changed are left out. Writes nothing. */
  planRestore(spans: readonly Span[]): Promise<RestoreStep[]>;
  /** Carries out the steps that the caller chose from a plan. */
  restore(steps: readonly RestoreStep[]): Promise<Restored>;
}

const READING = new Set(["read", "search", "list", "recall"]);

export function mayHaveChangedFiles({ source }: ResultEvent): boolean {
  return !READING.has(source.kind);
}

/** The files that tools edited from event `since` on, and of which the checkpoints hold no copy. */
export async function unsavedEdits(
  checkpoints: Checkpoints,
  events: readonly Event[],
  since: EventId,
): Promise<string[]> {
  const results = events.filter((event) => event.type === "result").filter(({ id }) => id >= since);
  const edited = new Set(results.flatMap(({ changes = [] }) => changes.map(({ path }) => path)));
  for (const span of spansOfWork(events, since)) {
    for (const { path } of await checkpoints.changes([span])) edited.delete(path);
  }
  return [...edited];
}

/** The spans in which tools may have changed files, from event `since` up to event `until`. */
export function spansOfWork(events: readonly Event[], since: EventId, until: EventId = Infinity): Span[] {
  const spans: Span[] = [];
  let snapshot: string | undefined;
  let open: Span | undefined;
  for (const event of events) {
    if (event.type === "checkpoint") {
      if (open) open.to = event.snapshot;
      open = undefined;
      snapshot = event.snapshot;
    } else if (event.type === "result" && mayHaveChangedFiles(event)) {
      if (!open && snapshot !== undefined && event.id >= since && event.id < until) {
        open = { from: snapshot };
        spans.push(open);
      }
    } else if (open && (event.type === "user" || (event.type === "stop" && event.reason === "interrupted"))) {
      open.uncertain = true;
    }
  }
  if (open) open.uncertain = true;
  return spans;
}
