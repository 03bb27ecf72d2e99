import type { Conversation } from "../conversation/conversation.ts";

import type { Attempt, SilenceUpdate } from "./model/model.ts";

/** What happens between events. It is shown as it comes and never stored. */
export type LiveUpdate =
  | { type: "running"; running: boolean }
  /** Part of the reply on its way. The `reply` event replaces all of them. */
  | { type: "text" | "reasoning"; delta: string }
  /** The attempt failed, so what it streamed is void. */
  | { type: "discard" }
  | { type: "wait"; until: number; reason: "rate-limit" | "retry"; attempt?: Attempt }
  | SilenceUpdate
  | { type: "summarising"; active: boolean }
  /** A tool call has started. It lasts until its `result` event. */
  | { type: "tool-start"; callId: string; tool: string }
  /** The end of what the call has printed so far, with its secrets masked. It replaces the previous update. */
  | { type: "tool-output"; callId: string; output: string }
  /** All the messages that wait for the next turn. */
  | { type: "queue"; messages: string[] }
  /** A sub-agent, by its conversation's id, and the tool calls that it has made so far. */
  | { type: "agent"; id: string; conversation: Conversation; task: string; calls: number; running: boolean };
