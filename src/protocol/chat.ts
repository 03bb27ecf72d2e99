import type { QueuedMessage } from "../agent/agent.ts";
import type { Approval, Verdict } from "../agent/calls/approval.ts";
import type { SilenceUpdate, WaitUpdate } from "../agent/model/model.ts";
import type { Fix } from "../conversation/fix.ts";
import type { GrantScope, RightsCommand, RightsView } from "./rights.ts";
import type { ReviewChoice, ReviewPart } from "../changes/review.ts";
import type { SwitchCost } from "../agent/request/preview.ts";
import type { BlockState } from "../context/index.ts";
import type { Image } from "../conversation/content.ts";
import type { ChecklistItem, Failure, FoldEvent, ForUser, ReplyEvent, StopReason } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import type { Activity, ConversationSummary } from "../usage/conversation-list.ts";

export type PanelTab = "chat" | "tokens" | "history";

/** What the page is given before its script runs. */
export interface PageBootData {
  language: string;
  bundle: Record<string, string>;
  imageBytes: number;
  /** The page is a saved report, with no editor behind it. */
  isReport?: boolean;
}

/** How a message will be sent in the next request: whole, trimmed, folded, pinned or excluded. */
export interface SendState {
  id: EventId;
  state: BlockState;
  canExclude: boolean;
  /** Its size in the next request, and its size in full. */
  tokens: number;
  fullTokens: number;
}

/** The start of a text, and whether there is more. */
export interface TextPreview {
  text: string;
  cut: boolean;
}

export interface CallLabel {
  tool: string;
  /** The path, pattern or command. */
  subject: string;
  /** How many files, or parts of files, the subject names. */
  places: number;
}

export interface AgentLine {
  /** Its conversation's id. */
  id: string;
  task: string;
  status: string;
  /** The question that the sub-agent needs answered. */
  question?: string;
  /** Why it is not done. */
  cause?: string;
  calls?: number;
  /** It is absent until the sub-agent's first reply. */
  tokens?: number;
  /** The cost in each currency. It is empty where prices are unknown. */
  cost: Record<string, number>;
}

interface Message {
  id: EventId;
  sending: SendState;
  /** If this row starts a user message and the agent has changed files since, this is that message's id. */
  restorePoint?: EventId;
}

export type Row =
  | SingleRow
  /**
   * Reads and searches, or edits, that follow one another, with the reasoning between them. Its id is the first one's.
   */
  | { kind: "group"; id: EventId; rows: SingleRow[] };

export type SingleRow =
  | (Message & { kind: "user"; body: TextPreview })
  | (Message & { kind: "reply"; body: TextPreview; hasReasoning: boolean; finish: ReplyEvent["finish"] })
  | (Message & { kind: "context"; origin: "mention" | "image" | "file" | "note"; label: string })
  | (Message &
      CallLabel & {
        kind: "tool";
        /** The reply that made the call. */
        call?: SendState;
        failure?: Failure;
        forUser?: ForUser;
        exitCode?: number;
        /** The file that it read, where that is just one, and the lines if it asked for some. */
        read?: { path: string; lines?: string };
        /** The files that it changed. */
        edited: string[];
        lines?: { added: number; removed: number };
        agents: AgentLine[];
      })
  | ({ kind: "fold"; id: EventId; undone: boolean; summary?: string; editable: boolean } & Pick<
      FoldEvent,
      "reason" | "depth" | "before" | "after"
    >)
  | { kind: "restore"; id: EventId; files: string[]; deleted: string[]; isUndo: boolean; canUndo: boolean }
  /** Marks where a retry, a resend or a restore abandoned later messages. */
  | { kind: "branch"; id: EventId }
  | { kind: "notice"; id: EventId; text: string; warning?: boolean; isAnswer?: boolean }
  | {
      kind: "stop";
      id: EventId;
      reason: StopReason;
      text: string;
      changedFiles: boolean;
      isLatest: boolean;
      followsPlan: boolean;
      /** The button that helps to fix the cause, such as entering an API key. */
      mend?: { fix: Fix; label: string };
    };

export type RowByKind<Kind extends Row["kind"]> = Extract<Row, { kind: Kind }>;

/** What a row shows once it is opened. */
export interface RowDetail {
  id: EventId;
  body: TextPreview;
  arguments?: TextPreview;
  changes?: { path: string; diff: TextPreview }[];
  image?: Image;
}

export type { ReviewChoice, ReviewPart };

export interface FileCard {
  path: string;
  state: "new" | "edited" | "deleted";
  /** It changed while a command ran, so the change may be the user's own. */
  isUncertain?: boolean;
  /** The last command that changed it. */
  during?: string;
  hunks: { line: number; added: number; removed: number; diff: TextPreview; choice: ReviewChoice }[];
}

export interface ReviewCard {
  id: string;
  /** The files hold the change already. */
  isApplied: boolean;
  files: FileCard[];
}

/** An approval as the panel shows it. The files of an edit come as a review. */
export type ApprovalCard = { id: number; scopes: GrantScope[] } & (
  | Exclude<Approval, { kind: "edit" }>
  | (Omit<Extract<Approval, { kind: "edit" }>, "files"> & { review: ReviewCard })
);

/** Who receives the user's code. */
export interface Recipient {
  model: string;
  host: string;
}

/** The window's state, apart from any run. */
export interface ChatStatus {
  /** The id of the conversation that is shown. */
  conversation?: string;
  /** What the user must fix before a task can run. */
  obstacle?: "no-folder" | "untrusted" | "no-model";
  destination?: Recipient & { scripted: boolean; effort?: string; summary?: Recipient; subAgents?: Recipient };
  /** Present where the conversation can only be read. */
  readOnly?: { title: string; canResume: boolean };
  mode: "act" | "plan";
  /** What the window's other conversations are doing. */
  others: Activity[];
  /** The folder of the conversation's git worktree. */
  worktree?: string;
  rights: RightsView;
}

/** Something that goes with the next message. */
export interface AttachmentChip {
  label: string;
  title: string;
  image?: Image;
}

export interface BackgroundCommand {
  name: string;
  /** The end of what it has printed. */
  output: string;
}

export interface RunProgress {
  startedAt: number;
  wait?: WaitUpdate;
  silence?: Extract<SilenceUpdate, { type: "silent" }>;
  summarising: boolean;
  /** The command of the hook that the run waits for. */
  hook?: string;
  /** Calls without a result yet, and the end of what each has printed. */
  calls: (CallLabel & { id: string; started: boolean; output: string })[];
  agents: AgentLine[];
  queued: QueuedMessage[];
}

export interface Suggestion {
  kind: "file" | "folder" | "selection" | "problems" | "command" | "skill" | "prompt";
  detail?: string;
  /** What follows the `@`. */
  name: string;
}

export type { Activity };

export interface HistoryItem extends ConversationSummary {
  current: boolean;
}

export type ChatUpdate =
  | { type: "status"; status: ChatStatus }
  /** `reset` discards all earlier rows. `rows` has only the changed rows within the range of `watchRows`. */
  | { type: "rows"; reset: boolean; count: number; rows: [index: number, row: Row][] }
  | { type: "run"; run?: RunProgress }
  /** Updates the streaming reply: the page keeps the first `from` characters, then appends `text`. */
  | { type: "stream"; channel: "text" | "reasoning"; from: number; text: string }
  | { type: "approvals"; approvals: ApprovalCard[] }
  | { type: "runReview"; review?: ReviewCard }
  | { type: "switchCost"; cost?: SwitchCost }
  | { type: "activeFile"; chip?: AttachmentChip }
  /** The latest first. */
  | { type: "prompts"; prompts: string[] }
  | { type: "checklist"; items: ChecklistItem[] }
  | { type: "attachments"; chips: AttachmentChip[] }
  | { type: "background"; commands: BackgroundCommand[] }
  /** Of the names that `findFiles` asked about, those that stand for a file. */
  | { type: "files"; names: string[] }
  | { type: "tokenColours"; colours: Record<string, string> }
  | { type: "detail"; detail: RowDetail }
  | { type: "suggestions"; sign: "@" | "/"; query: string; suggestions: Suggestion[] }
  | { type: "conversations"; query: string; items: HistoryItem[] }
  | { type: "showTab"; tab: PanelTab }
  | { type: "showRow"; index: number; id: EventId }
  /** A message that could not be sent, or was taken back, goes back to the composer. */
  | { type: "unsent"; text: string }
  | { type: "problem"; text: string };

/** What the transcript asks of the host's presenter. */
export type TranscriptAction =
  | { type: "watchRows"; from: number; to: number }
  | { type: "findRow"; id: EventId }
  | { type: "loadDetail"; id: EventId };

export type ChatCommand =
  | RightsCommand
  | { type: "send" | "withdraw"; text: string }
  /** The path may end in `:line` or `:first-last`. */
  | { type: "openFile"; path: string }
  | { type: "findFiles"; names: string[] }
  | { type: "loadTokenColours"; theme: string }
  | { type: "stopBackground"; name: string }
  | { type: "pickModel" | "pickEffort" | "tryDemo" | "openFolder" | "manageTrust" | "openSettings" | "openApprovals" }
  | { type: "mend"; fix: Fix }
  | {
      type:
        | "stop"
        | "mergeWorktree"
        | "carryOutPlan"
        | "endRunReview"
        | "resume"
        | "newConversation"
        | "leaveReadOnly"
        | "reopen";
    }
  | { type: "setMode"; mode: ChatStatus["mode"] }
  | { type: "resend"; id: EventId; text: string }
  | { type: "retry" | "fork" | "restoreCheckpoint" | "showChanges" | "copyMessage"; id: EventId }
  | { type: "openAgent"; id: string; task: string }
  | { type: "answer"; id: number; verdict: Verdict }
  /** Replies with the text of the message box. It answers the agent's question, or rejects an approval. */
  | { type: "answerInWords"; id: number; text: string }
  | { type: "choose"; review: string; part: ReviewPart; choice: ReviewChoice }
  | { type: "showReview"; review: string }
  | { type: "copy" | "insert"; text: string }
  | { type: "suggest"; sign: "@" | "/"; query: string }
  | { type: "attachImage"; label: string; image: Image }
  | { type: "attachFiles"; uris: string[] }
  | { type: "detach"; index: number }
  | { type: "dismissActiveFile" | "closeHistory" }
  | { type: "listConversations"; query: string }
  | { type: "openConversation" | "stopConversation" | "deleteConversation"; id: string }
  | { type: "renameConversation"; id: string; title: string };

/** `ready` says that the page has loaded, or loaded again, and holds nothing. */
export type ChatAction =
  | { type: "ready" }
  | { type: "openInEditor"; id: string }
  | { type: "focus"; isFocused: boolean }
  | TranscriptAction
  | ChatCommand;
