import type { ReplyPart, ToolCall } from "../../conversation/content.ts";
import type { EventId } from "../../conversation/measures.ts";
import { sumBy } from "../../sum.ts";
import { writeCutMarker } from "../marker.ts";
import { MESSAGE_TOKENS } from "../view/block.ts";
import type { View } from "../view/view.ts";
import { shortenArguments } from "./calls.ts";
import { CHARS_PER_TOKEN, type ContentEntry, findCall, isContent, listPassages, type Passage } from "./passages.ts";
import { writePartialStub, writeWholeStub } from "./stub-text.ts";

/** A stub that would save fewer tokens is not made. */
const LEAST_SAVING = 20;

/** A result's short form, with that of its call where the call is bulky. */
export interface Shortening {
  entry: ContentEntry;
  text: string;
  call?: ToolCall;
  /** The first message that it changes. */
  from: EventId;
  /** An estimate of the tokens that it takes out of the request. */
  saving: number;
}

export type StubDraft = { target: EventId } & ({ text: string } | { parts: ReplyPart[] });

/** Works out the short form of each result once these passages are taken out of it, oldest first. */
export function planShortenings(passages: readonly Passage[], view: View): Shortening[] {
  const byEntry = new Map<ContentEntry, Passage[]>();
  for (const passage of passages) {
    if (!byEntry.get(passage.entry)?.push(passage)) byEntry.set(passage.entry, [passage]);
  }
  const shortenings: Shortening[] = [];
  // A result that is sent as "unchanged, shown above" would grow by as much as the text above shrank.
  const pointedTo = new Set<EventId>();
  for (const entry of view.layout.units.flatMap(({ entries }) => entries.filter(isContent)).reverse()) {
    const gone = pointedTo.has(entry.event.id) ? undefined : byEntry.get(entry);
    const shortening = gone && shortenEntry(entry, gone, view);
    if (shortening && shortening.saving >= LEAST_SAVING) shortenings.push(shortening);
    else if (!entry.stub) for (const id of entry.event.trim?.basis ?? []) pointedTo.add(id);
  }
  return shortenings.reverse();
}

export function sumSavings(shortenings: readonly Shortening[]): number {
  return sumBy(shortenings, ({ saving }) => saving);
}

/** One stub for each result, and one for each reply with a shortened call. A reply's words and reasoning stay. */
export function draftStubs(shortenings: readonly Shortening[], view: View): StubDraft[] {
  const replies = new Map<EventId, ReplyPart[]>();
  for (const { call, from } of shortenings) {
    const message = view.layout.byId.get(from)?.message;
    if (!call || message?.role !== "assistant") continue;
    const parts = replies.get(from) ?? message.parts;
    const at = parts.findIndex((part) => part.type === "call" && part.id === call.id);
    replies.set(from, parts.with(at, call));
  }
  return [
    ...[...replies].map(([target, parts]) => ({ target, parts })),
    ...shortenings.map(({ entry, text }) => ({ target: entry.event.id, text })),
  ];
}

function shortenEntry(entry: ContentEntry, gone: Passage[], view: View): Shortening {
  const { event, unit } = entry;
  const size = (view.layout.byId.get(event.id)?.tokens ?? 0) - MESSAGE_TOKENS;
  const sections = gone[0]?.section ? listPassages([{ ...unit, entries: [entry] }], view).flatMap(pickSection) : [];
  if (gone.length < sections.length) {
    const text = writePartialStub(event, sections, new Set(gone.flatMap(pickSection)));
    const chars = sumBy(sections, ({ lines }) => lines.join("\n").length + 1);
    return { entry, text, from: event.id, saving: size * (1 - text.length / chars) };
  }
  const call = findCall(entry, view);
  const short = call && shortenArguments(gone.every(({ kind }) => kind === "replaced") ? "replaced" : "all", call);
  const cut = call && short !== undefined ? (call.arguments.length - short.length) / CHARS_PER_TOKEN : 0;
  const reply = unit.entries[0]?.event.id ?? event.id;
  // The marker for a call's arguments stands in its result, where it is not in the model's voice.
  const note = writeCutMarker("call shortened", reply);
  const hasNote = cut >= LEAST_SAVING || (entry.stub && "text" in entry.stub && entry.stub.text.endsWith(note));
  const stub = writeWholeStub(event);
  const body = event.text.length <= stub.length ? event.text : stub;
  const text = hasNote ? `${body}\n${note}` : body;
  // Dense text takes more tokens than its length suggests, which must not look like a saving where nothing changes.
  const isSame = entry.stub && "text" in entry.stub && entry.stub.text === text;
  const saving = isSame ? 0 : size - text.length / CHARS_PER_TOKEN;
  if (!call || short === undefined || cut < LEAST_SAVING) return { entry, text, from: event.id, saving };
  return { entry, text, call: { ...call, arguments: short }, from: reply, saving: saving + cut };
}

function pickSection({ section }: Passage): NonNullable<Passage["section"]>[] {
  return section ? [section] : [];
}
