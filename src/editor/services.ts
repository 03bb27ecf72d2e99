import type { Mode } from "../agent/agent.ts";
import type { Approval, Verdict } from "../agent/calls/approval.ts";
import type { Shortcut } from "../agent/guidance/guide.ts";
import type { ActiveFile } from "../agent/session/input.ts";
import type { Session } from "../agent/session/session.ts";
import type { Settings } from "../agent/settings.ts";
import type { ComparisonDependencies } from "../compare/plan.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { Fix } from "../conversation/fix.ts";
import type { EventId } from "../conversation/measures.ts";
import type { Store } from "../conversation/store.ts";
import type { Review } from "../changes/review.ts";
import type { Recipient } from "../protocol.ts";
import type { ReplayedLog } from "../wiring/analyze.ts";

export type AskApproval = (approval: Approval, signal: AbortSignal) => Promise<Verdict>;

/** The workspace's state, which outlasts a window reload. */
export interface WorkspaceMemory {
  get(key: string): unknown;
  update(key: string, value: unknown): PromiseLike<void>;
}

export interface Destination extends Recipient {
  /** The reasoning effort as the panel shows it. It is absent where it cannot be set. */
  effort?: string;
  /** The scripted demo, which sends nothing anywhere. */
  scripted: boolean;
  /** Present where another model writes the summaries. */
  summary?: Recipient;
  subAgents?: Recipient;
  /** It is the model that is set for plan mode, not the main one. */
  isPlanModel?: boolean;
}

/** What the panel and the dashboard need from the rest of the extension. */
export interface Services {
  readonly store: Store;
  /** The workspace's folders, as absolute paths. The first is a conversation's project. */
  roots(): string[];
  /** Throws, with the cause and the fix, where a setting is invalid or no model is set. */
  settings(): Settings;
  /** Says where the user's code goes, which is undefined until a model is set. */
  destination(mode?: Mode): Destination | undefined;
  /** Reads only the settings on rights, which the panel needs at every update. It never throws. */
  rights(): Settings["rights"];
  writeRight(name: "approvals", value: "ask"): Promise<void>;
  writeRight(name: "allowCommands" | "allowMcpTools" | "webHosts", value: string[]): Promise<void>;
  /** Tries the sandbox, and says why it does not work here. */
  findSandboxProblem(): Promise<string | undefined>;
  /** Fires when `settings()` or `destination()` may have changed. */
  onDidChangeSettings(listener: () => void): { dispose(): void };
  openSession(conversation: Conversation, ask: AskApproval, onBackground: (running: string[]) => void): Session;
  /** Checks folder, trust and settings, and guides a first run. When false, the user has been told why. */
  ensureReady(): Promise<boolean>;
  /** The skills and saved prompts that `/` lists. Rejects where `settings()` throws. */
  shortcuts(): Promise<Shortcut[]>;
  /** The file in front, if it lies in the workspace or in the folder of `worktree`. */
  activeFile(worktree?: string): ActiveFile | undefined;
  /** A file's text as the user sees it, saved or not. It is undefined where there is none. */
  readFile(path: string): Promise<string | undefined>;
  /** False for a secret or ignored file of these folders, and where `settings()` throws. */
  isShareable(path: string, roots: string[]): Promise<boolean>;
  /** The files that `@` offers, relative to that folder. */
  listFiles(root: string): Promise<string[]>;
  /** Carries out the fix that was offered for a failed model call, such as asking for a key. */
  applyModelFix(fix: Fix): Promise<void>;
  /** The editor's diff views. A review goes on if the user closes its view, and may be shown again. */
  reviews: { show(review: Review): Promise<void>; close(review: Review): Promise<void> };
  /** Opens all that changed in the run which holds the event `from`, only to be read. */
  showRunChanges(conversation: Conversation, from: EventId): Promise<void>;
  /** Asks what to restore, then takes files, conversation or both back to just before the event. */
  restore(session: Session, eventId: EventId): Promise<void>;
  /** Opens what a comparison needs to run its tasks in scratch copies. */
  createComparisonDependencies(): Promise<ComparisonDependencies>;
  analyzeLog(path: string, options: { signal: AbortSignal; onProgress(share: number): void }): Promise<ReplayedLog>;
}
