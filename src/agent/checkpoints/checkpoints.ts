import type { EventId } from "../../conversation/measures.ts";
import type { Span } from "./spans.ts";

export interface ChangedFile {
  /** As the user knows it: relative to the workspace. */
  path: string;
  absolutePath: string;
  /** For `Checkpoints.content`. `before` is absent for a new file, and `after` for a deleted one. */
  before?: string;
  after?: string;
}

export interface WorkedFile extends ChangedFile {
  /** False where some of the change came while a program ran, and so may be the user's. */
  certain: boolean;
}

/** What a restore could do to a file: `before` is the file now, and `after` what it would become. */
export interface RestoreStep extends ChangedFile {
  /** Why the step may discard the user's work. Such a step is taken only if they choose it. */
  doubt?: { kind: "overlap" } | { kind: "author"; during?: string };
  /** It takes back only what is known to be the agent's. The file's next step takes back the rest too. */
  isPartial: boolean;
  /** The result keeps what somebody else changed in the file. */
  keepsOthers: boolean;
  /** The editor's unsaved text for the file. Where that is `before`, the step is taken in the editor. */
  unsaved?: string;
}

/** A text, a version from a checkpoint, or no file. */
export type FileState = string | { version: string } | undefined;

export interface Rewrite {
  absolutePath: string;
  before: FileState;
  after: FileState;
}

export interface RestorePlan {
  steps: RestoreStep[];
  /** Changed files and folders that cannot be restored, since there is no copy. */
  uncovered: string[];
}

/** Copies of the workspace's files, in snapshots that are known by an id. Errors carry a message for the user. */
export interface Checkpoints {
  /** Of all files on disk. The id is the same for the same files. Calls may overlap. */
  snapshot(signal?: AbortSignal): Promise<string>;
  /** Call it after `snapshot`. The function that it returns names what that left out and has changed since. */
  watchUncopied(): () => string[];
  /** Of one file, as it is when it holds `text` (undefined: no file). Undefined for a file that is never copied. */
  snapshotText(absolutePath: string, text: string | undefined): Promise<string | undefined>;
  /** Of the files of a restore's steps, on one side. */
  snapshotSteps(steps: readonly RestoreStep[], side: "before" | "after"): Promise<string>;
  /** Of what an earlier snapshot covers, as it is now. */
  retake(snapshot: string): Promise<string>;
  /** Removes what writes to a snapshot's files left beside them when their process was killed. */
  removeDrafts(snapshot: string): Promise<void>;
  /** Undefined for a file outside the workspace's folders. */
  nameOf(absolutePath: string): string | undefined;

  /**
   * What the spans changed, less what the restores among them took back. What the user changed between them is on both
   * sides, even where it rewrote the agent's lines.
   */
  changes(spans: readonly Span[], only?: readonly ChangedFile[]): Promise<WorkedFile[]>;
  /** With few lines of context. Undefined unless both sides are text. */
  diffOf(file: ChangedFile): Promise<{ hunks: string; places: string[] } | undefined>;
  content(version: string): Promise<Uint8Array>;

  /** How to bring the agent's work back to where it stood at event `point`, given all spans. Restores nothing. */
  planRestore(spans: readonly Span[], point: EventId): Promise<RestorePlan>;
  /** How to take back one restore. */
  planUndo(restore: Span): Promise<RestorePlan>;
  /** Undefined for a file that is never copied. */
  stepFor(rewrite: Rewrite): Promise<RestoreStep | undefined>;
  /** Returns the steps that were taken. A file is left as it is if it changed after the plan, or cannot be written. */
  apply(steps: readonly RestoreStep[]): Promise<RestoreStep[]>;
}
