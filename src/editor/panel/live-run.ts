import type { LiveUpdate, QueuedMessage } from "../../agent/agent.ts";
import type { Event } from "../../conversation/events.ts";
import type { RunProgress } from "../../protocol.ts";

/**
 * What a run has shown that is not in the log yet. It lives in the host, so that a reloaded panel misses none of it.
 */
export class LiveRun {
  readonly startedAt = Date.now();
  /** The reply on its way. It is replaced, not emptied, when another begins. */
  stream = { text: "", reasoning: "" };
  wait?: RunProgress["wait"];
  silence?: RunProgress["silence"];
  summarising = false;
  hook?: string;
  queued: QueuedMessage[] = [];
  /** The output of each call that has started, by the call's id. */
  readonly outputs = new Map<string, string>();
  readonly agents = new Map<string, Extract<LiveUpdate, { type: "agent" }>>();

  update(live: Exclude<LiveUpdate, { type: "running" }>): void {
    if (["text", "reasoning", "discard", "wait", "heard", "summarising"].includes(live.type)) this.silence = undefined;
    switch (live.type) {
      case "silent":
        this.silence = live;
        break;
      case "heard":
        break;
      case "text":
      case "reasoning":
        this.stream[live.type] += live.delta;
        this.wait = undefined;
        break;
      case "discard":
        this.stream = { text: "", reasoning: "" };
        break;
      case "wait":
        this.wait = live;
        break;
      case "summarising":
        this.summarising = live.active;
        break;
      case "hook":
        this.hook = live.command;
        break;
      case "tool-start":
        this.outputs.set(live.callId, "");
        break;
      case "tool-output":
        this.outputs.set(live.callId, live.output);
        break;
      case "queue":
        this.queued = live.messages;
        break;
      case "agent":
        this.agents.set(live.id, live);
    }
  }

  /** Drops the live state that a logged event replaces. */
  logged(event: Event): void {
    if (event.type === "reply") this.update({ type: "discard" });
    if (event.type !== "result") return;
    this.outputs.delete(event.callId);
    if (event.source.kind === "report") for (const id of event.source.agents) this.agents.delete(id);
  }
}
