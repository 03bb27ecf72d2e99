// Writes stubs. A stub replaces a folded result, and says what it was, how it ended or what a file defines.
import { type ReplyPart, STDERR_HEADING, type ToolCall } from "../../conversation/content.ts";
import type { AttachmentEvent, ResultEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { sumBy } from "../../sum.ts";
import { listNames } from "../../text.ts";
import { findMarkers, writeCutMarker } from "../marker.ts";
import { findDefinedName } from "../trim/definitions.ts";
import { shorten, writeGapMarker } from "../trim/lines.ts";
import { LOG_FORMATS } from "../trim/log-formats.ts";
import { isError } from "../trim/signals.ts";
import { STALE } from "../tuning.ts";
import { MESSAGE_TOKENS } from "../view/block.ts";
import type { View } from "../view/view.ts";
import { shortenArguments } from "./calls.ts";
import { memoize } from "./memo.ts";
import {
  CHARS_PER_TOKEN,
  type ContentEntry,
  type FileSection,
  findCall,
  isContent,
  listPassages,
  type Passage,
} from "./passages.ts";
import { classifyContent } from "./subject.ts";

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

type Folded = ResultEvent | AttachmentEvent;

const LINE_CHARS = 160;
const LISTED = { files: 6, totals: 2, definitions: 40, inMarker: 8 };
const PATH_AT_START = /^[^\s:(]+\.[A-Za-z]\w{0,7}(?=:\d|:?$| \()/gm;
const TRACEBACK = /^\s*Traceback /;
/** The totals of a test runner whose format is not known. */
const GENERIC_TOTALS = /^.{0,40}\b\d+ (tests? |checks? )?(pass(ed|ing)?|fail(ed|ing)?)\b/;
const FAILED = /^\W*(FAIL|not ok|BUILD FAILURE)|\b[1-9]\d* (tests? |checks? )?(fail(ed|ing)?|errors?)\b|\bfail [1-9]/;

export const writeWholeStub = memoize((event: Folded): string => {
  const { kind, verdict } = classifyContent(event);
  const label = event.type === "attachment" ? `${shorten(event.label, LINE_CHARS)} ` : "";
  const marker = (what = ""): string => writeCutMarker(`${label}folded${what}`, event.id);
  const text = event.trim?.text ?? event.text;
  if (verdict) return [...describeOutcome(text, false), marker()].join("\n");
  if (kind === "search") return marker(formatList("; it named", text.match(PATH_AT_START) ?? [], LISTED.files));
  if (kind === "diff") return marker(formatList("; it changed", classifyContent(event).files, LISTED.files));
  if (kind === "outline") return marker(": an outline");
  if (kind !== "file") return [...describeOutcome(text, kind === "edit"), marker()].join("\n");
  const names = event.text.split("\n").flatMap((line) => findDefinedName(line) ?? []);
  return marker() + formatList(" It defines", names, LISTED.definitions);
});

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
    const folded = pointedTo.has(entry.event.id) ? undefined : byEntry.get(entry);
    const shortening = folded && shortenEntry(entry, folded, view);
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

function shortenEntry(entry: ContentEntry, folded: Passage[], view: View): Shortening {
  const { event, unit } = entry;
  const size = (view.layout.byId.get(event.id)?.tokens ?? 0) - MESSAGE_TOKENS;
  const sections = folded[0]?.section ? listPassages([{ ...unit, entries: [entry] }], view).flatMap(pickSection) : [];
  if (folded.length < sections.length) {
    const text = writePartialStub(event, sections, new Set(folded.flatMap(pickSection)));
    const chars = sumBy(sections, ({ lines }) => lines.join("\n").length + 1);
    return { entry, text, from: event.id, saving: size * (1 - text.length / chars) };
  }
  const call = findCall(entry, view);
  const short = call && shortenArguments(folded.every(({ kind }) => kind === "replaced") ? "replaced" : "all", call);
  const cut = call && short !== undefined ? (call.arguments.length - short.length) / CHARS_PER_TOKEN : 0;
  const reply = unit.entries[0]?.event.id ?? event.id;
  // The marker for shortened arguments goes in the result, because the model would imitate one in its own call.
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

/** File text with a marker for each run of the sections that are `folded`. The first line says what the text is. */
function writePartialStub(event: Folded, sections: FileSection[], folded: ReadonlySet<FileSection>): string {
  const lines: string[] = [];
  let run: FileSection[] = [];
  const closeRun = (): void => {
    const [first, last] = [run[0], run.at(-1)];
    if (!first || !last) return;
    const head = first === sections[0] ? first.lines.slice(0, 1) : [];
    const names = formatList(":", run.flatMap(pickName), LISTED.inMarker);
    lines.push(
      ...head,
      writeGapMarker(event, Math.min(last.last, first.first + head.length), last.last, `folded${names}`),
    );
    run = [];
  };
  for (const section of sections) {
    if (folded.has(section)) run.push(section);
    else {
      closeRun();
      lines.push(section.lines.join("\n"));
    }
  }
  closeRun();
  return lines.join("\n");
}

function pickName({ name }: FileSection): string[] {
  return name === undefined ? [] : [shorten(name, LINE_CHARS / 4)];
}

/**
 * Picks the lines that show how a command ended: the status line, the first error, the test totals, and the last line
 * of stdout and of stderr. Short output stays whole.
 */
function describeOutcome(text: string, isEdit: boolean): string[] {
  const lines = text.split("\n").filter((line) => line.trim() !== "" && findMarkers(line)[0] !== line);
  const places = [...lines.keys()];
  const find = (test: (line: string) => boolean): number[] => places.filter((at) => test(lines[at] ?? ""));
  const errors = find((line) => isError(line) && !TRACEBACK.test(line));
  const totals = find((line) => GENERIC_TOTALS.test(line) || LOG_FORMATS.some((format) => format.totals?.test(line)));
  const failing = totals.filter((at) => FAILED.test(lines[at] ?? ""));
  const kept = new Set([0, errors[0], ...(failing.length > 0 ? failing : totals).slice(-LISTED.totals)]);
  if (!isEdit) {
    const isSmall = text.length <= STALE.wholeOutputChars;
    const heading = lines.indexOf(STDERR_HEADING);
    const ends = [...(totals.length === 0 && heading > 0 ? [heading - 1] : []), lines.length - 1];
    // The totals of a run that passed say more than the line that happens to be its last.
    const hasEnded = totals.length > 0 && (failing.length > 0 || errors.length === 0);
    for (const at of isSmall ? places : hasEnded ? [] : ends) kept.add(at);
  }
  return lines.filter((_, at) => kept.has(at)).map((line) => shorten(line, LINE_CHARS));
}

function formatList(label: string, all: string[], most: number): string {
  const items = [...new Set(all)];
  return items.length > 0 ? `${label} ${listNames(items, most)}` : "";
}
