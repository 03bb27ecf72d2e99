import { type Block, hasContent, type View } from "../../context/index.ts";
import { callsOf } from "../../conversation/content.ts";

/** How many lines of `before` a whole-file write would drop although the model cannot see them now. */
export function unseenLosses(view: View, before: string, after: string): number {
  const lost = new Map<string, number>();
  for (const line of linesOf(before)) lost.set(line, (lost.get(line) ?? 0) + 1);
  const accountFor = (line: string): boolean => {
    const count = lost.get(line);
    if (count) lost.set(line, count - 1);
    return count !== undefined;
  };
  linesOf(after).forEach(accountFor);
  for (const text of view.blocks.flatMap((block) => visibleTexts(view, block))) {
    // Pinned files and edits show new lines in diffs.
    for (const line of linesOf(text)) if (!accountFor(line) && line.startsWith("+")) accountFor(line.slice(1).trim());
  }
  return [...lost.values()].reduce((sum, count) => sum + count, 0);
}

/** Whether the conversation ever read or was given any part of the file. */
export function wasRead(view: View, name: string): boolean {
  return [...view.history.entries.values()].some(
    ({ event }) => hasContent(event) && event.source.kind === "read" && event.source.path === name,
  );
}

function visibleTexts(view: View, { id, message, complete }: Block): string[] {
  if (message.role === "assistant") return callsOf(message.parts).flatMap((call) => stringsIn(call.arguments));
  const event = view.history.entries.get(id)?.event;
  // A complete result may be sent as a pointer to text that the request already holds.
  return [complete && event && hasContent(event) ? event.text : message.text];
}

function stringsIn(json: string): string[] {
  try {
    return Object.values(JSON.parse(json) as object).filter((value) => typeof value === "string");
  } catch {
    return [];
  }
}

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "");
}
