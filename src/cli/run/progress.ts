import * as l10n from "@vscode/l10n";
import type { LiveUpdate } from "../../agent/agent.ts";
import type { Session } from "../../agent/session/session.ts";
import { describeWait } from "../../acp/updates.ts";
import { describeCall } from "../../conversation/calls.ts";
import { joinText, listCalls, type ToolCall } from "../../conversation/content.ts";
import type { Event } from "../../conversation/events.ts";
import { shortenToLine } from "../../text.ts";
import { escapeControls, printStatus, startProgress } from "../terminal.ts";

const LINE_CHARS = 160;

/** Prints a session's progress on standard error. With `streamsReplies`, all reply text is printed as it arrives. */
export function showProgress(session: Session, streamsReplies: boolean): void {
  let isMidLine = false;
  const print = (lines: string[]): void => {
    if (isMidLine) printStatus("");
    isMidLine = false;
    for (const line of lines) printStatus(line);
  };
  const tasks = new Map<string | undefined, string>();
  let watchedCall: string | undefined;
  let endProgress = (): void => {};
  const showActivity = (activity?: string): void => {
    endProgress();
    if (activity) endProgress = startProgress(`  ${activity}`);
  };
  session.conversation.subscribe((event) => {
    print(describeEvent(event, streamsReplies, tasks));
    if (event.type === "request" && !streamsReplies) showActivity(l10n.t("Waiting for the model"));
    else if (["reply", "result", "stop"].includes(event.type)) showActivity();
  });
  session.subscribe((update) => {
    // In a terminal, a call that has printed nothing may be waiting for the user's answer.
    const isWorking = update.type === "tool-output" || (update.type === "tool-start" && !process.stdin.isTTY);
    if (isWorking && update.callId !== watchedCall) {
      watchedCall = update.callId;
      showActivity(l10n.t("Still running"));
    }
    if (update.type === "hook" && !isMidLine)
      showActivity(update.command && l10n.t("Running a hook: {0}", shortenToLine(update.command, LINE_CHARS / 2)));
    if (update.type === "agent") tasks.set(update.id, update.task);
    if (update.type === "text" && streamsReplies) {
      process.stderr.write(escapeControls(update.delta));
      isMidLine = true;
    }
    const line = describeUpdate(update);
    if (line) print([line]);
  });
}

function describeEvent(event: Event, wasStreamed: boolean, tasks: Map<string | undefined, string>): string[] {
  switch (event.type) {
    case "reply": {
      const calls = listCalls(event.parts);
      const text = wasStreamed || calls.length === 0 ? "" : joinText(event.parts).trim();
      return [text, ...calls.map(formatCall)].filter(Boolean);
    }
    case "result":
      if (event.failure) return [`  ✗ ${shortenToLine(event.text, LINE_CHARS)}`];
      return event.trim ? [`  ${l10n.t("trimmed from {0} to {1} tokens", event.tokens, event.trim.tokens)}`] : [];
    case "spend": {
      const task = shortenToLine(tasks.get(event.agent) ?? "", LINE_CHARS / 4);
      const line = l10n.t('sub-agent "{0}": {1}', task, event.tools?.join(", ") ?? "");
      return event.tools?.length ? [`  → ${shortenToLine(line, LINE_CHARS)}`] : [];
    }
    case "fold":
      return [l10n.t("Folded the history from {0} to {1} tokens.", event.before, event.after)];
    case "notice":
      return [`! ${event.text}`];
    default:
      return [];
  }
}

function formatCall(call: ToolCall): string {
  return `→ ${shortenToLine(`${call.name} ${describeCall(call).subject || call.arguments}`, LINE_CHARS)}`;
}

function describeUpdate(update: LiveUpdate): string | undefined {
  if (update.type === "wait" || update.type === "silent") return describeWait(update);
  if (update.type === "summarising" && update.active) return l10n.t("Writing a summary.");
  if (update.type !== "agent" || update.running) return undefined;
  return `  ${l10n.t("A sub-agent has ended: {0}", shortenToLine(update.task, LINE_CHARS / 2))}`;
}
