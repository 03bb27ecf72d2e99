import { findFirstLineNumber, isMessage } from "../../context/index.ts";
import { normalizeCall } from "../../conversation/calls.ts";
import type { ReplyPart } from "../../conversation/content.ts";
import type { Event, MessageEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { TOOL } from "../../conversation/tool-names.ts";

export type ReadAgent = (id: string) => Promise<readonly Event[]>;

/** A message's untrimmed text. Its lines are numbered from `firstNumber`, as in the markers that trimming leaves. */
export interface OriginalText {
  id: EventId;
  label: string;
  text: string;
  firstNumber: number;
}

export async function loadOriginal(event: MessageEvent, readAgent: ReadAgent): Promise<OriginalText> {
  const source = "source" in event ? event.source : undefined;
  const agents = source?.kind === "report" ? source.agents : [];
  const transcripts = await Promise.all(agents.map((agent) => loadTranscript(agent, readAgent)));
  const text = [formatMessage(event), ...transcripts].join("\n");
  return { id: event.id, label: labelMessage(event), text, firstNumber: source ? findFirstLineNumber(source) : 1 };
}

async function loadTranscript(agent: string, readAgent: ReadAgent): Promise<string> {
  const heading = `--- sub-agent ${agent} ---`;
  try {
    const messages = (await readAgent(agent)).filter(isMessage);
    return [heading, ...messages.map((message) => `[${labelMessage(message)}]\n${formatMessage(message)}`)].join("\n");
  } catch (error) {
    return `${heading}\nIts transcript cannot be read: ${String(error)}`;
  }
}

function labelMessage(event: MessageEvent): string {
  if (event.type === "file") return event.path;
  if (event.type === "attachment") return event.label;
  if (event.type !== "result") return event.type;
  return event.source.kind === "read" ? event.source.path : event.tool;
}

function formatMessage(event: MessageEvent): string {
  return event.type === "reply" ? event.parts.flatMap(formatPart).join("\n") : event.text;
}

function formatPart(part: ReplyPart): string[] {
  if (part.type !== "call") return [part.text];
  // A search would otherwise find the very call that asks for it.
  if (part.name === TOOL.recall) return [];
  // Strings are unescaped, so that a written file has its own lines and can be quoted in an edit.
  const { written } = normalizeCall(part);
  return [part.name, ...(written ? flattenFields(written, "") : [part.arguments])];
}

/** The items of a list, such as a batch of edits, go under the list's key. */
function flattenFields(value: unknown, key: string): string[] {
  if (typeof value !== "object" || value === null) return [`${key}: ${String(value)}`];
  return Object.entries(value).flatMap(([name, inner]) => flattenFields(inner, Array.isArray(value) ? key : name));
}
