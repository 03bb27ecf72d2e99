import type { Content, FileChange, Image, ReplyPart, ToolSpec } from "./content.ts";
import type { Fix } from "./fix.ts";
import type { Charge, ComparedMeasure, EventId, ModelInfo, RequestMeasure, Stage } from "./measures.ts";

export const FORMAT_VERSION = 3;

/** The first record of a log. */
export interface Header {
  format: "tokenfold";
  version: number;
  id: string;
  createdAt: number;
  /** The workspace's first folder. */
  project: string;
  /** For a sub-agent: the conversation that delegated to it. */
  parent?: string;
  /** For a fork: the original conversation (even for a fork of a fork), and how many events were copied. */
  fork?: { of: string; events: number };
  /** Where it works in a git worktree of its own. `folder` is the project's place in that worktree. */
  worktree?: { top: string; folder: string };
}

interface Stamp {
  id: EventId;
  /** Milliseconds since 1970. */
  at: number;
}

/**
 * Comes before the first event that is added to a log of an earlier version. The release that began the log does not
 * know this type, and so refuses the log instead of misreading what follows.
 */
interface FormatEvent extends Stamp {
  type: "format";
  version: number;
}

/** The model and the start of every request from here on. Written only when something in it changes. */
export interface SetupEvent extends Stamp {
  type: "setup";
  model: ModelInfo;
  preset: string;
  system: string;
  tools: ToolSpec[];
  /** `rules` is the share of `system` that came from rules files. */
  tokens: { system: number; rules: number; tools: number };
  /** The rules files in `system`, each with its size. */
  ruleFiles?: { name: string; tokens: number }[];
}

export interface UserEvent extends Stamp {
  type: "user";
  text: string;
  /** What the user typed, where `text` is the saved prompt or the review that this stands for. */
  typed?: string;
  /** Until the next message, the agent may only read. */
  readOnly?: boolean;
  tokens: number;
}

/** A message from Tokenfold itself to the model, for example that the mode has changed. */
interface NoteEvent extends Stamp {
  type: "note";
  text: string;
  tokens: number;
  /** The note ends a prefix that other conversations share, and so it is never folded. */
  shared?: boolean;
  /** Names the rules file, skill or MCP server that the text came from, if any. */
  guidance?: Omit<Guidance, "text">;
}

/** A subfolder's rules, a skill or an MCP server's instructions, by the name of its file, skill or server. */
export interface Guidance {
  kind: "rules" | "skill" | "mcp";
  name: string;
  /** The first line must be unique, since it is used to tell whether this guidance was already sent. */
  text: string;
}

/** A mention or an image. It comes just before its user message. */
export interface AttachmentEvent extends Stamp, Content {
  type: "attachment";
  label: string;
  image?: Image;
  /** The message that follows names it with `@`. */
  inText?: boolean;
}

/** A pinned file: first as it was pinned, then once per change. */
export interface FileEvent extends Stamp {
  type: "file";
  path: string;
  text: string;
  tokens: number;
  update?: { of: EventId; diff: string; tokens: number };
}

/** Written when a request is sent. The request can be rebuilt exactly from the events before this one. */
export interface RequestEvent extends Stamp {
  type: "request";
  measure: RequestMeasure;
}

export interface ReplyEvent extends Stamp {
  type: "reply";
  request: EventId;
  origin: { provider: string; model: string };
  parts: ReplyPart[];
  /** Only `complete` is a finished reply. */
  finish: "complete" | "length" | "refused" | "interrupted";
  stage: Stage;
  tokens: number;
  charge: Charge;
}

export type Failure = "error" | "unknown-tool" | "bad-arguments" | "no-match" | "denied" | "timeout" | "interrupted";

/** Why a call did not go through, for the user and in their language. Never sent. */
export interface ForUser {
  /** The user said no. `text` is then their own words, if they gave any. */
  rejected?: boolean;
  text?: string;
}

export interface ResultEvent extends Stamp, Content {
  type: "result";
  callId: string;
  tool: string;
  failure?: Failure;
  forUser?: ForUser;
  changes?: FileChange[];
  /** Tokenfold's own line after the text, on how much room is left. It is sent until the result is folded or pinned. */
  afterword?: { text: string; tokens: number };
  /** For a read: the whole size of each file that it shows a part of. */
  opened?: { path: string; tokens: number }[];
}

/** A model call that left no reply in this conversation. */
export interface SpendEvent extends Stamp {
  type: "spend";
  /** A `refresh` repeated the last request during a long wait, to keep the provider's cache. */
  source: "summary" | "failed" | "cancelled" | "subagent" | "refresh";
  charge: Charge;
  /** For a sub-agent: its conversation's id, and its request where the call was one. */
  agent?: string;
  measure?: ComparedMeasure;
  /** For a sub-agent's call that left it no reply: the `source` that it has in the sub-agent's own log. */
  purpose?: SpendEvent["source"];
  /** For a sub-agent's reply: its stage and the tools that it called. */
  stage?: Stage;
  tools?: string[];
}

/** The short form of a result or attachment (`text`) or of a reply (`parts`). */
export type Stub = { target: EventId; tokens: number } & ({ text: string } | { parts: ReplyPart[] });

/**
 * `pays`: the fold lowers the bill. `cold`: it does, and the cache has expired anyway. `window`: the context window is
 * filling up. `overflow`: the provider refused a request as too long. `recorded`: in a replay, the other agent
 * compacted its own history.
 */
export type FoldReason = "pays" | "cold" | "window" | "overflow" | "manual" | "recorded";

export interface FoldEvent extends Stamp {
  type: "fold";
  reason: FoldReason;
  depth: "stubs" | "summary" | "window";
  stubs: Stub[];
  /** Messages that leave the request. A reply takes its results along. */
  removed: EventId[];
  /** What stands in for all that was removed so far. It replaces any earlier summary. */
  summary?: { text: string; tokens: number };
  /** The request's size; `after` leaves out a few tokens of labels. */
  before: number;
  after: number;
}

/** The user pinned, unpinned, excluded or restored a message or a pinned file. To `restore` a fold is to undo it. */
export interface MarkEvent extends Stamp {
  type: "mark";
  action: "pin" | "unpin" | "exclude" | "restore";
  target: EventId;
}

interface SummaryEditEvent extends Stamp {
  type: "summary-edit";
  fold: EventId;
  text: string;
  tokens: number;
}

/** Holds back automatic folds, except those that the window forces. */
export interface FoldingEvent extends Stamp {
  type: "folding";
  mode: "auto" | "postponed" | "off";
}

/** The conversation goes on as it was just before `to`, which may be an earlier rewind. What was spent stays spent. */
export interface RewindEvent extends Stamp {
  type: "rewind";
  to: EventId;
}

/** Logged before anything that may change files: an edit, a command, an MCP tool or a restore, also in a sub-agent. */
export interface StartEvent extends Stamp {
  type: "start";
  cause: "edit" | "program" | "restore";
  /** The file, the command or the tool. */
  subject?: string;
  /** The id of the snapshot of the files that may change. It is absent if no copy was made. */
  snapshot?: string;
  /** Edits were being made without asking, so its change awaits the user's review. */
  unasked?: boolean;
}

/** What changed since a `start`. */
export interface ChangeEvent extends Stamp {
  type: "change";
  start: EventId;
  /** After a program: only the files that it changed, as they were before, with what others wrote to them meanwhile. */
  base?: string;
  /**
   * The snapshot after the change, of the files in `base` or else in the start's snapshot. It is absent if none
   * changed.
   */
  snapshot?: string;
  /** False if the user's own saves were not being watched, so that any part of the change may be the user's. */
  certain: boolean;
  /** Files and folders that changed and of which there is no copy. */
  uncovered?: string[];
}

/** The user restored files or messages to an earlier point, or undid such a restore. */
export interface RestoreEvent extends Stamp {
  type: "restore";
  /** The restore reverts the agent's changes from this event on. An undo has the same value as its restore. */
  to: EventId;
  undoes?: EventId;
  /** It took back a run or a part of a review, and brought no change back. Earlier releases did not record this. */
  onlyReverts?: boolean;
  /** The rewind of the conversation that was made together with this restore. */
  rewind?: EventId;
  /** If files were to be written, `start` is the event that saved them first, and `snapshot` holds them afterwards. */
  start?: EventId;
  snapshot?: string;
  files: string[];
  /** The entries of `files` that the restore deleted. */
  deleted: string[];
  /** The absolute paths of files that were restored only in part, since their other changes may be the user's. */
  partly: string[];
}

/** In a review, the user kept the change from `base` to `snapshot`. Without these, they kept everything so far. */
interface KeepEvent extends Stamp {
  type: "keep";
  base?: string;
  snapshot?: string;
}

export interface ModeEvent extends Stamp {
  type: "mode";
  mode: "act" | "plan";
}

export interface ChecklistItem {
  text: string;
  done: boolean;
}

/** The model's whole list of steps. It replaces any earlier one. */
export interface ChecklistEvent extends Stamp {
  type: "checklist";
  items: ChecklistItem[];
}

interface TitleEvent extends Stamp {
  type: "title";
  text: string;
}

/** A message for the user. It is never sent to the model. */
export interface NoticeEvent extends Stamp {
  type: "notice";
  kind:
    | "summary-failed"
    | "rate-limit"
    | "retry"
    | "input-truncated"
    | "reasoning-dropped"
    | "bad-report"
    /** The model's own words, in Markdown. */
    | "answer"
    | "info"
    | "other";
  text: string;
}

export type StopReason =
  | "done"
  | "stopped"
  | "interrupted"
  | "step-limit"
  | "cap"
  | "output-limit"
  | "does-not-fit"
  | "no-progress"
  | "error";

export interface StopEvent extends Stamp {
  type: "stop";
  reason: StopReason;
  /** The cause and the fix, for the user. */
  text: string;
  fix?: Fix;
}

export type MessageEvent = UserEvent | NoteEvent | AttachmentEvent | FileEvent | ReplyEvent | ResultEvent;

export type Event =
  | MessageEvent
  | FormatEvent
  | SetupEvent
  | RequestEvent
  | SpendEvent
  | FoldEvent
  | MarkEvent
  | SummaryEditEvent
  | FoldingEvent
  | RewindEvent
  | StartEvent
  | ChangeEvent
  | RestoreEvent
  | KeepEvent
  | ModeEvent
  | ChecklistEvent
  | TitleEvent
  | NoticeEvent
  | StopEvent;

export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

/** An event before the log has stamped it. */
export type EventDraft<E extends Event = Event> = E extends Event ? Omit<E, keyof Stamp> : never;

/** A command that exits with an error has failed too, though its call went through. */
export function hasFailed({ failure, source }: ResultEvent): boolean {
  return failure !== undefined || (source.kind === "command" && Boolean(source.exitCode));
}
