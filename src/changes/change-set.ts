/** A file on both sides of a change. `before` is absent for a new file, and `after` for a deleted one. */
export interface ChangedFile<Content = string> {
  /** The name that the user knows, relative to the workspace. */
  path: string;
  absolutePath: string;
  /** By default each side is a version id, whose bytes `Checkpoints.readBytes` gives. */
  before?: Content;
  after?: Content;
}

/** A file that the agent changed. */
export interface WorkedFile extends ChangedFile {
  /** False where some of the change may be the user's, as when Tokenfold was closed while a command ran. */
  certain: boolean;
  /** The last command or MCP tool that changed it. */
  during?: string;
}

/** What a restore could do to a file: `before` is the file now, and `after` what it would become. */
export interface RestoreStep extends ChangedFile, Pick<WorkedFile, "during"> {
  /**
   * Why the step may discard the user's work: they changed the same lines (`overlap`), or the change may be their own
   * (`author`). Such a step runs only if they choose it.
   */
  doubt?: "overlap" | "author";
  /** It takes back only what is known to be the agent's. The file's next step takes back the rest too. */
  isPartial: boolean;
  /** The result keeps what somebody else changed in the file. */
  keepsOthers: boolean;
  /** The version of the editor's unsaved text. If it equals `before`, the step changes the editor's buffer. */
  unsaved?: string;
}

export interface RestorePlan {
  steps: RestoreStep[];
  /** Changed files and folders that cannot be restored, since there is no copy. */
  uncovered: string[];
}

/** A text, a stored version, or no file. */
export type FileState = string | { version: string } | undefined;

/** A change that was made elsewhere, in a comparison's copy or a git worktree, and is to be made in the workspace. */
export interface IncomingFile extends ChangedFile<Uint8Array> {
  /** Present if the change sets or clears the file's executable bit. */
  isExecutable?: boolean;
}

/** How the workspace differed at some earlier time. */
export interface EarlierState {
  /** The files that have changed since, with the bytes that they had `before`. */
  files: IncomingFile[];
  /** When the first of them changed. Ignored files that were written since then are no part of the state. */
  endedAt: number;
  /** If true, folders such as `node_modules` are kept even if they were written after `endedAt`. */
  keepsDependencies?: boolean;
}
