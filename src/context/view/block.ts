import type { Content, Image, ReplyPart, ToolSpec } from "../../conversation/content.ts";
import type { AttachmentEvent, FileEvent, MessageEvent, ReplyEvent, ResultEvent } from "../../conversation/events.ts";
import type { EventId, Part } from "../../conversation/measures.ts";
import { writeCutMarker } from "../marker.ts";
import { type History, type HistoryEntry, type HistorySummary, isSent } from "./history.ts";

/** What a provider's framing adds to each message. */
export const MESSAGE_TOKENS = 4;
/** An upper bound for a label or marker that is added without counting it. */
const LABEL_TOKENS = 10;
const EARLIER_LABEL = { text: "[Earlier message; the current request is the last one]\n", tokens: 13 };

export type BlockState = "whole" | "trimmed" | "folded" | "pinned" | "excluded";

/** One message as the next request holds it. */
export interface Block {
  /** The message's event, or the fold's for a summary. */
  id: EventId;
  part: Part;
  state: BlockState;
  tokens: number;
  message: Message;
  /** Whether the model can see all of the message's content. */
  complete: boolean;
}

interface Form<Body> {
  body: Body;
  tokens: number;
  state: BlockState;
  complete: boolean;
}

export type Message =
  | { role: "user"; text: string; image?: Image }
  | {
      role: "assistant";
      parts: ReplyPart[];
      origin: ReplyEvent["origin"];
      /** Earlier text changed after this was written, so reasoning that is signed over the prefix is void. */
      predatesRewrite: boolean;
    }
  | { role: "tool"; callId: string; tool: string; text: string; failed: boolean };

/** A request in no provider's format. Every call is followed by its result; user messages may be adjacent. */
export interface Request {
  system: string;
  tools: ToolSpec[];
  messages: Message[];
  /** Message counts, ascending, that a later request is likely to share: places for cache breakpoints. */
  boundaries: number[];
}

export function buildBlock(entry: HistoryEntry, history: History): Block {
  const { event } = entry;
  if (event.type === "reply") {
    const form = chooseReplyForm(entry, event);
    return createBlock(entry, "assistant", form, {
      role: "assistant",
      parts: form.body,
      origin: event.origin,
      predatesRewrite: false,
    });
  }
  const form = chooseTextForm(entry, event, history);
  if (event.type === "result") {
    const { callId, tool, failure } = event;
    const afterword = form.state === "whole" || form.state === "trimmed" ? event.afterword : undefined;
    const text = afterword ? `${form.body}\n${afterword.text}` : form.body;
    form.tokens += afterword?.tokens ?? 0;
    return createBlock(entry, "results", form, { role: "tool", callId, tool, text, failed: failure !== undefined });
  }
  const text = form.body;
  const image = event.type === "attachment" && form.complete ? event.image : undefined;
  return createBlock(entry, "user", form, image ? { role: "user", text, image } : { role: "user", text });
}

export function buildSummaryBlock({ fold, text, tokens }: HistorySummary): Block {
  const message: Message = { role: "user", text };
  return { id: fold.id, part: "summary", state: "folded", tokens: tokens + MESSAGE_TOKENS, message, complete: false };
}

function createBlock(
  entry: HistoryEntry,
  part: Part,
  { state, tokens, complete }: Form<unknown>,
  message: Message,
): Block {
  const { id } = entry.event;
  return { id, part: entry.pinned ? "pinned" : part, state, tokens: tokens + MESSAGE_TOKENS, message, complete };
}

function createWholeForm<Body>(entry: HistoryEntry, body: Body, tokens: number): Form<Body> {
  return { body, tokens, state: entry.pinned ? "pinned" : "whole", complete: true };
}

function chooseReplyForm(entry: HistoryEntry, event: ReplyEvent): Form<ReplyEvent["parts"]> {
  const { stub } = entry;
  if (entry.pinned || !stub || !("parts" in stub)) return createWholeForm(entry, event.parts, event.tokens);
  return { body: stub.parts, tokens: stub.tokens, state: "folded", complete: false };
}

function chooseTextForm(entry: HistoryEntry, event: Exclude<MessageEvent, ReplyEvent>, history: History): Form<string> {
  if (event.type === "file") return chooseFileForm(entry, entry.merged ?? event);
  const leftOut = (state: BlockState, body: string): Form<string> => ({
    body,
    tokens: LABEL_TOKENS,
    state,
    complete: false,
  });
  if (entry.excluded) return leftOut("excluded", "[The user took this out.]");
  if (event.type === "user" && isEarlier(event.id, history)) {
    return createWholeForm(entry, EARLIER_LABEL.text + event.text, event.tokens + EARLIER_LABEL.tokens);
  }
  if (entry.pinned || event.type === "user" || event.type === "note")
    return createWholeForm(entry, event.text, event.tokens);
  if (isSentOnlyForItsUnit(entry)) return leftOut("folded", writeCutMarker("folded", event.id));
  if (entry.stub && "text" in entry.stub) {
    return { body: entry.stub.text, tokens: entry.stub.tokens, state: "folded", complete: false };
  }
  return chooseResultForm(entry, event, history);
}

function chooseResultForm(entry: HistoryEntry, { text, tokens, trim }: Content, history: History): Form<string> {
  const isBasisStillSent = (trim?.basis ?? []).every((id) => isAsFirstSent(history.entries.get(id)));
  const sent = isBasisStillSent ? trim : trim?.standalone;
  if (!sent) return createWholeForm(entry, text, tokens);
  return { body: sent.text, tokens: sent.tokens, state: "trimmed", complete: !sent.partial };
}

function chooseFileForm(entry: HistoryEntry, { path, text, tokens, update }: FileEvent): Form<string> {
  return update && !entry.merged
    ? createWholeForm(entry, `[Pinned file ${path} changed]\n${update.diff}`, update.tokens + estimateFileLabel(path))
    : createWholeForm(entry, `[Pinned file ${path}]\n${text}`, tokens + estimateFileLabel(path));
}

/** This is an upper bound, since a token of a path takes more than two bytes. */
function estimateFileLabel(path: string): number {
  return LABEL_TOKENS + Math.ceil(Buffer.byteLength(path) / 2);
}

/**
 * Whether a summary replaced the turns around this user message. It is then labelled, so that the model does not take
 * it for the current request.
 */
function isEarlier(id: EventId, { summary }: History): boolean {
  return summary !== undefined && id <= summary.through && id < summary.current;
}

/** A removed message that is sent only because another of its unit was brought back. */
function isSentOnlyForItsUnit(entry: HistoryEntry): boolean {
  return entry.unit.removedBy !== undefined && !entry.restored && !entry.pinned;
}

function isAsFirstSent(entry: HistoryEntry | undefined): boolean {
  if (!entry || !isSent(entry.unit)) return false;
  return entry.pinned || !(entry.excluded || entry.stub || isSentOnlyForItsUnit(entry));
}

export function hasContent(event: MessageEvent): event is ResultEvent | AttachmentEvent {
  return event.type === "result" || event.type === "attachment";
}
