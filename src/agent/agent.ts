import type { Recorder } from "../changes/recorder.ts";
import type { Checkpoints } from "../changes/store/checkpoints.ts";
import type { MaskSecrets, Pipeline, Shaper } from "../context/index.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { ModeEvent } from "../conversation/events.ts";
import type { Store } from "../conversation/store.ts";
import type { Mutex } from "../waiting.ts";
import type { Approval, Verdict } from "./calls/approval.ts";
import type { Tool } from "./calls/tool.ts";
import type { Toolbox } from "./calls/toolbox.ts";
import type { StartingGuidance } from "./guidance/guide.ts";
import type { Hooks } from "./hooks.ts";
import type { Budget } from "./limits/budget.ts";
import type { Connector, SilenceUpdate, WaitUpdate } from "./model/model.ts";
import type { Settings } from "./settings.ts";

export type Mode = ModeEvent["mode"];

/** All that a session needs from outside. */
export interface Environment {
  /** Reads the settings afresh at each step. It throws, with the cause and the fix, if they are not usable. */
  settings: () => Settings;
  store: Store;
  shaper: Shaper;
  models: Connector;
  toolbox(): Toolbox;
  maskSecrets: MaskSecrets;
  checkpoints?: Checkpoints;
  recorder: Recorder;
  hooks: Hooks;
  ask: (approval: Approval, signal: AbortSignal) => Promise<Verdict>;
  /** Unlike `toolbox()`, these two also work while the settings are invalid. */
  backgroundOutput: Toolbox["backgroundOutput"];
  stopBackground: Toolbox["stopBackground"];
  /** Ends the processes that this conversation left behind in a crash. Returns false on Windows, which cannot. */
  endLeftovers(): Promise<boolean>;
  /** Closes the connections that tools have left open. */
  dispose(): Promise<void>;
}

/** An action that the user started and can stop: a run, a manual fold, a preview or the pinning of a file. */
export interface Operation {
  environment: Environment;
  /** The main agent's conversation, even for a sub-agent. */
  conversation: Conversation;
  signal: AbortSignal;
  /** Rules and skills as they were at the start, so that editing them mid-run does not invalidate the prompt cache. */
  readStartingGuidance(): Promise<StartingGuidance>;
  mode(): Mode;
  /** It is true in plan mode and during a review. */
  isReadOnly(): boolean;
  /** Asks the user. Resolves with a refusal as soon as the run is stopped or `withdrawn` aborts. */
  ask: (approval: Approval, withdrawn?: AbortSignal) => Promise<Verdict>;
}

/** An operation that may call the model. It lasts from a user's message to the stop, and sub-agents share it. */
export interface AgentRun extends Operation {
  budget: Budget;
}

/** What it takes to put a request together. */
export interface RequestContext {
  run: Operation;
  pipeline: Pipeline;
}

/** What it takes to send a request. */
export interface Requester extends RequestContext {
  run: AgentRun;
  emit(update: LiveUpdate): void;
}

/** One context that the loop drives: the user's conversation, or a sub-agent's. */
export interface Agent extends Requester {
  /** Each step holds this lock, so that a fold which the user asks for falls between two steps. */
  mutex: Mutex;
  /** The ids of all tool calls in the log, so that new ones can be kept unique. */
  callIds: Set<string>;
  tools(): Tool[];
  /** Logs the messages that came in since the last step. */
  catchUp(): Promise<void>;
  /** Decides whether the run may end once the model has answered. Before it says no, it tells the model why. */
  mayFinish?(): Promise<boolean>;
}

/** What happens between events. It is shown as it comes and never stored. */
export type LiveUpdate =
  | { type: "running"; running: boolean }
  /** A streamed piece of the reply. The `reply` event replaces all of them. */
  | { type: "text" | "reasoning"; delta: string }
  /** The attempt failed, so the text that it streamed is to be removed. */
  | { type: "discard" }
  | WaitUpdate
  | SilenceUpdate
  | { type: "summarising"; active: boolean }
  /** The hook that the run waits for. The command is absent once none is running. */
  | { type: "hook"; command?: string }
  /** A tool call has started. It lasts until its `result` event. */
  | { type: "tool-start"; callId: string; tool: string }
  /** The end of what the call has printed so far, with its secrets masked. It replaces the previous update. */
  | { type: "tool-output"; callId: string; output: string }
  /** All the messages that wait for the next turn. */
  | { type: "queue"; messages: QueuedMessage[] }
  /** A sub-agent, by its conversation's id, and the tool calls that it has made so far. */
  | { type: "agent"; id: string; conversation: Conversation; task: string; calls: number; running: boolean };

export interface QueuedMessage {
  text: string;
  /** True if the message waits for the run to end. Otherwise it joins the run at its next turn. */
  followsRun: boolean;
}
