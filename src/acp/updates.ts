import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as l10n from "@vscode/l10n";
import { closesChecklist } from "../agent/checklist.ts";
import type { LiveUpdate } from "../agent/agent.ts";
import type { Session } from "../agent/session/session.ts";
import { listCalls, joinText } from "../conversation/content.ts";
import { listCurrentBranch } from "../conversation/conversation.ts";
import type { Event, ReplyEvent } from "../conversation/events.ts";
import { clip } from "../text.ts";
import { Ledger } from "../usage/ledger.ts";
import { describeOutput, describeToolCall, describeToolResult } from "./tool-calls.ts";

/** The client's end of one session. */
export interface AcpPeer {
  client: acp.AgentContext;
  capabilities: acp.ClientCapabilities;
  sessionId: string;
}

const CHUNKS = { text: "agent_message_chunk", reasoning: "agent_thought_chunk" } as const;
const TITLE_CHARS = 80;
/** An update replaces all of a call's content, so a running command's output is sent only this often. */
const OUTPUT_INTERVAL_MS = 250;

/** Tells the client what happens in a session: live as it runs, and from the log when it is loaded. */
export class UpdateSender {
  /** The calls that have started and not ended, oldest first, each with the end of its output. */
  readonly running = new Map<string, { output: string; timer?: NodeJS.Timeout }>();
  readonly #peer: AcpPeer;
  readonly #session: Session;
  readonly #roots: string[];
  /** What has been streamed of the reply that is on its way. */
  readonly #streamed = new Set<keyof typeof CHUNKS>();
  /** Clients join neighbouring chunks, so our own words need a blank line after the model's. */
  #isMidText = false;
  #hasPlan = false;

  constructor(peer: AcpPeer, session: Session, roots: string[]) {
    this.#peer = peer;
    this.#session = session;
    this.#roots = roots;
    session.subscribe((live) => this.#showLive(live));
    session.conversation.subscribe((event) => {
      this.#showEvent(event);
      if (["reply", "spend", "fold"].includes(event.type)) this.sendUsage();
      if (event.type === "user" && session.conversation.events.find(({ type }) => type === "user") === event) {
        this.send({
          sessionUpdate: "session_info_update",
          title: clip(event.text.trim().split("\n")[0] ?? "", TITLE_CHARS),
        });
      }
      if (event.type === "notice") this.warn(event.text);
      if (event.type === "mode") this.send({ sessionUpdate: "current_mode_update", currentModeId: event.mode });
    });
  }

  /** A failure to send is ignored, because `serveAcp` handles a closed connection. */
  send(update: acp.SessionUpdate): void {
    const { client, sessionId } = this.#peer;
    if (update.sessionUpdate === "tool_call") this.#isMidText = false;
    client.notify("session/update", { sessionId, update }).catch(() => undefined);
  }

  /** Shows Tokenfold's own words as a paragraph. */
  say(text: string): void {
    this.#sendChunk("text", `${this.#isMidText ? "\n\n" : ""}${text}\n\n`);
    this.#isMidText = false;
  }

  warn(title: string, severity: "info" | "warning" = "warning"): void {
    if (this.#peer.capabilities.session?.notices) this.send({ sessionUpdate: "notice", severity, title });
    else this.say(title);
  }

  /** The cost is left out unless every call has a price, in one currency. */
  sendUsage(): void {
    const { pipeline, conversation } = this.#session;
    const size = pipeline.view.model?.contextWindow;
    if (size === undefined) return;
    const { cost, unpricedCalls } = Ledger.of(conversation.events).totals;
    const [first, other] = Object.entries(cost).map(([currency, amount]) => ({ currency, amount }));
    const used = Math.round(pipeline.view.measure().estimate);
    this.send({ sessionUpdate: "usage_update", used, size, cost: other || unpricedCalls > 0 ? undefined : first });
  }

  replay(): void {
    for (const event of listCurrentBranch(this.#session.conversation.events)) {
      if (event.type === "user") {
        this.send({ sessionUpdate: "user_message_chunk", content: { type: "text", text: event.text } });
      } else if (event.type === "attachment" && event.image) {
        const { mediaType: mimeType, base64: data } = event.image;
        this.send({ sessionUpdate: "user_message_chunk", content: { type: "image", mimeType, data } });
      }
      this.#showEvent(event);
    }
    this.sendUsage();
  }

  #showEvent(event: Event): void {
    switch (event.type) {
      case "user":
        this.#isMidText = false;
        return;
      case "reply":
        return this.#showReply(event);
      case "result":
        clearTimeout(this.running.get(event.callId)?.timer);
        this.running.delete(event.callId);
        return this.send({ sessionUpdate: "tool_call_update", ...describeToolResult(event, this.#roots) });
      case "fold": {
        const title = l10n.t("Folded the history from {0} to {1} tokens", event.before, event.after);
        const toolCallId = `fold-${event.id}`;
        return this.send({ sessionUpdate: "tool_call", toolCallId, title, kind: "think", status: "completed" });
      }
      case "checklist": {
        const next = event.items.find(({ done }) => !done);
        const entries = event.items.map((item): acp.PlanEntry => ({
          content: item.text,
          priority: "medium",
          status: item.done ? "completed" : item === next ? "in_progress" : "pending",
        }));
        this.#hasPlan = true;
        return this.send({ sessionUpdate: "plan", entries });
      }
      default:
        if (!this.#hasPlan || !closesChecklist(event)) return;
        this.#hasPlan = false;
        this.send({ sessionUpdate: "plan", entries: [] });
    }
  }

  #showReply({ parts }: ReplyEvent): void {
    for (const type of ["reasoning", "text"] as const) {
      if (!this.#streamed.delete(type)) this.#sendChunk(type, joinText(parts, type));
    }
    for (const call of listCalls(parts))
      this.send({ sessionUpdate: "tool_call", ...describeToolCall(call, this.#roots) });
  }

  #showLive(live: LiveUpdate): void {
    switch (live.type) {
      case "text":
      case "reasoning":
        this.#streamed.add(live.type);
        return this.#sendChunk(live.type, live.delta);
      case "discard":
      case "running":
        return this.#streamed.clear();
      case "wait":
        return this.warn(describeWait(live), "info");
      case "silent":
        // Without notices, this would be shown as a message in the middle of every slow reply.
        return this.#peer.capabilities.session?.notices ? this.warn(describeWait(live), "info") : undefined;
      case "tool-start":
        this.running.set(live.callId, { output: "" });
        return this.send({ sessionUpdate: "tool_call_update", toolCallId: live.callId, status: "in_progress" });
      case "tool-output":
        return this.#showOutput(live.callId, live.output);
      default:
    }
  }

  #showOutput(toolCallId: string, output: string): void {
    const call = this.running.get(toolCallId);
    if (!call) return;
    call.output = output;
    call.timer ??= setTimeout(() => {
      call.timer = undefined;
      this.send({ sessionUpdate: "tool_call_update", toolCallId, content: [describeOutput(call.output)] });
    }, OUTPUT_INTERVAL_MS);
  }

  #sendChunk(type: keyof typeof CHUNKS, text: string): void {
    if (text === "") return;
    if (type === "text") this.#isMidText = true;
    this.send({ sessionUpdate: CHUNKS[type], content: { type: "text", text } });
  }
}

/** Says in English what the run is waiting for. The command line prints the same words. */
export function describeWait(update: Extract<LiveUpdate, { type: "wait" | "silent" }>): string {
  const seconds = Math.max(1, Math.ceil((update.until - Date.now()) / 1000));
  if (update.type === "silent") return l10n.t("{0} is silent. Waiting up to {1} s more.", update.host, seconds);
  const { attempt, reason } = update;
  const wait =
    reason === "retry"
      ? l10n.t("Trying again in {0} s.", seconds)
      : l10n.t("Waiting {0} s for the rate limit.", seconds);
  return attempt ? `${wait} ${l10n.t("Attempt {0} of {1}.", attempt.number, attempt.of)}` : wait;
}
