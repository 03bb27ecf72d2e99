import * as l10n from "@vscode/l10n";
import { isMessage, type Message, View } from "../../context/index.ts";
import type { ReplyPart } from "../../conversation/content.ts";
import type { Event } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";

/** The request that follows these events: every text unchanged, under a line that says whose it is. */
export function formatRequest(events: readonly Event[]): string {
  return formatView(new View(events));
}

export function formatView(view: View): string {
  const { system, tools, messages } = view.request();
  return [
    formatSection("system", system),
    formatSection("tools", tools.map((tool) => JSON.stringify(tool)).join("\n")),
    ...messages.map((message, index) => {
      const { id, state, tokens } = view.blocks[index] ?? {};
      return formatSection(`${message.role} · #${id} · ${state} · ${tokens} tokens`, formatMessageBody(message));
    }),
  ].join("\n");
}

export function formatOriginal(events: readonly Event[], id: EventId): string {
  const event = events[id];
  if (!event || !isMessage(event)) return "";
  return event.type === "reply" ? formatParts(event.parts) : event.text;
}

/** Returns a message's trimmed or folded text. If it is now sent whole or not at all, it returns the earlier one. */
export function formatShortForm(events: readonly Event[], id: EventId): string {
  const view = new View(events);
  const block = view.layout.byId.get(id);
  if (block?.state === "trimmed" || block?.state === "folded") return formatMessageBody(block.message);
  const event = events[id];
  if (event && "trim" in event && event.trim) return event.trim.text;
  const stubs = events.flatMap((each) => (each.type === "fold" ? each.stubs : []));
  const stub = stubs.findLast(({ target }) => target === id);
  if (stub) return "text" in stub ? stub.text : formatParts(stub.parts);
  return block ? formatMessageBody(block.message) : l10n.t("This message is no longer sent.");
}

function formatMessageBody(message: Message): string {
  return message.role === "assistant" ? formatParts(message.parts) : message.text;
}

function formatParts(parts: readonly ReplyPart[]): string {
  const formatPart = (part: ReplyPart): string => {
    if (part.type === "call") return `──── call ${part.name}\n${part.arguments}`;
    return part.type === "reasoning" ? `──── reasoning\n${part.text}\n────` : part.text;
  };
  return parts.map(formatPart).join("\n");
}

function formatSection(heading: string, text: string): string {
  return `════ ${heading}\n${text}\n`;
}
