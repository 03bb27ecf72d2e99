import { countPartLines, listCalls, type Source, type ToolCall } from "../../conversation/content.ts";
import type { AttachmentEvent, ResultEvent } from "../../conversation/events.ts";
import { normalizeSlashes } from "../../text.ts";
import { findDefinedName } from "../trim/definitions.ts";
import { findFirstLineNumber } from "../trim/lines.ts";
import { type Block, hasContent } from "../view/block.ts";
import type { HistoryEntry, HistoryUnit } from "../view/history.ts";
import type { View } from "../view/view.ts";
import { shortenArguments } from "./calls.ts";
import { memoize } from "./memo.ts";
import { classifyContent, type ContentSubject } from "./subject.ts";

export type ContentEntry = HistoryEntry<ResultEvent | AttachmentEvent>;

/** The smallest piece that a fold can shorten: a result, one definition in it, or some of its call's arguments. */
export interface Passage {
  entry: ContentEntry;
  /** `replaced` and `written` are the two sides of an edit, in its call. */
  kind: Exclude<ContentSubject["kind"], "edit"> | "replaced" | "written";
  files: string[];
  /** An estimate, since a part of a message is not counted on its own. */
  tokens: number;
  /** It is from a file with open check boxes, which the work will come back to tick. */
  isChecklist?: boolean;
  /** Absent where the passage is all of a result, or in a call. */
  section?: FileSection;
}

export interface FileSection {
  name?: string;
  lines: string[];
  /** Its first and last lines, numbered as `recall` numbers them. */
  first: number;
  last: number;
}

/** Estimates the size of text that has not been counted. */
export const CHARS_PER_TOKEN = 3.6;
/** A shorter definition stays with the one before it. */
const LEAST_SECTION_LINES = 6;
const MARKED_LINES = /^\[….*lines? (?:\d+-)?(\d+)(?: unchanged, shown above)?; recall \d+\]$/;
const OPEN_BOX = /(^|\\n)\+?[ \t]{0,12}[-*] \[ \] /m;
const COMMENT_OR_DECORATOR = /^\s*(\/\/|\/\*|\*|#[ []|@)/;

const writesChecklist = memoize((call: ToolCall) => OPEN_BOX.test(shortenArguments("replaced", call)));
const passageCache = new WeakMap<HistoryEntry, { text: string; passages: Passage[] }>();

/** Lists the passages of these units that the request still holds and a fold may shorten, oldest first. */
export function listPassages(units: readonly HistoryUnit[], view: View): Passage[] {
  return units
    .flatMap(({ entries }) => entries)
    .flatMap((entry) => {
      const block = view.layout.byId.get(entry.event.id);
      if (!block || !isContent(entry) || entry.pinned || entry.excluded) return [];
      return classifyContent(entry.event).kind === "edit"
        ? listEditPassages(entry, view)
        : listTextPassages(entry, block, view);
    });
}

export function isContent(entry: HistoryEntry): entry is ContentEntry {
  return hasContent(entry.event);
}

/** Finds the call that a result answers, as the request has it now. A call that the user pinned is not returned. */
export function findCall({ event, unit }: ContentEntry, view: View): ToolCall | undefined {
  const [head] = unit.entries;
  const message = head && !head.pinned && view.layout.byId.get(head.event.id)?.message;
  if (event.type !== "result" || !message || message.role !== "assistant") return undefined;
  return listCalls(message.parts).find(({ id }) => id === event.callId);
}

function readSentText({ event }: ContentEntry, { message }: Block): string {
  const text = message.role === "assistant" ? "" : message.text;
  const afterword = event.type === "result" && event.afterword ? `\n${event.afterword.text}` : "";
  return text.endsWith(afterword) ? text.slice(0, text.length - afterword.length) : text;
}

function listEditPassages(entry: ContentEntry, view: View): Passage[] {
  const { files } = classifyContent(entry.event);
  const call = findCall(entry, view);
  const [whole = 0, unreplaced = 0, bare = 0] = call
    ? [call.arguments, shortenArguments("replaced", call), shortenArguments("all", call)].map(({ length }) => length)
    : [];
  const isChecklist = call !== undefined && writesChecklist(call);
  const result = view.layout.byId.get(entry.event.id)?.tokens ?? 0;
  return [
    { entry, kind: "replaced", files, tokens: (whole - unreplaced) / CHARS_PER_TOKEN },
    { entry, kind: "written", files, isChecklist, tokens: result + (unreplaced - bare) / CHARS_PER_TOKEN },
  ];
}

function listTextPassages(entry: ContentEntry, block: Block, view: View): Passage[] {
  const text = readSentText(entry, block);
  const earlier = passageCache.get(entry);
  if (earlier?.text === text) return earlier.passages;
  const { kind, files } = classifyContent(entry.event) as Pick<Passage, "kind" | "files">;
  const { source, trim } = entry.event;
  // Text that points to an earlier result is of use only as a whole.
  const sections = kind === "file" && !trim?.basis ? splitSections(text, source, files) : [];
  const callTokens = (findCall(entry, view)?.arguments.length ?? 0) / CHARS_PER_TOKEN;
  const isChecklist = kind === "file" && OPEN_BOX.test(text);
  const passages: Passage[] =
    sections.length < 2
      ? [{ entry, kind, files, isChecklist, tokens: block.tokens + callTokens }]
      : sections.map(({ files: own, ...section }) => {
          const share = section.lines.join("\n").length / text.length;
          return { entry, kind, files: own, isChecklist, tokens: block.tokens * share, section };
        });
  passageCache.set(entry, { text, passages });
  return passages;
}

/** Splits file text before each definition, with the comment above it, and before each part of an excerpt. */
function splitSections(text: string, source: Source, files: string[]): (FileSection & { files: string[] })[] {
  const parts = indexPartsByHeader(source);
  let number = findFirstLineNumber(source);
  let current: FileSection & { files: string[] } = { lines: [], first: number, last: number, files };
  const sections = [current];
  for (const line of text.split("\n")) {
    const part = parts.get(number);
    const name = part ? part.name : findDefinedName(line);
    if (part || (name !== undefined && current.lines.length >= LEAST_SECTION_LINES)) {
      const above = part
        ? []
        : current.lines.splice(current.lines.findLastIndex((it) => !COMMENT_OR_DECORATOR.test(it)) + 1);
      const first = number - above.length;
      current.last = first - 1;
      current = { name, lines: above, first, last: number, files: part?.files ?? current.files };
      sections.push(current);
    }
    current.name ??= name;
    current.lines.push(line);
    current.last = Number(MARKED_LINES.exec(line)?.[1] ?? number);
    number = current.last + 1;
  }
  return sections.filter(({ lines }) => lines.length > 0);
}

function indexPartsByHeader(source: Source): Map<number, { name?: string; files: string[] }> {
  let header = 1;
  return new Map(
    (source.kind === "excerpts" ? source.parts : []).map((part) => {
      const at = header;
      header += countPartLines(part);
      return [at, { name: part.symbol, files: [normalizeSlashes(part.path)] }];
    }),
  );
}
