import * as l10n from "@vscode/l10n";
import { parseJson } from "../../json.ts";
import { joinText } from "../content.ts";
import { type Event, FORMAT_VERSION, type Header } from "../events.ts";
import { type FileLine, readLines } from "../lines.ts";
import { StoreError } from "./errors.ts";
import { migrateEvents, type StoredEvent } from "./migrate.ts";
import { isEvent, isHeader, isUnknownEvent, readFormatVersion } from "./schema.ts";

/** How far a log is known to be good. */
export interface LogPosition {
  bytes: number;
  events: number;
}

export interface Log {
  header: Header;
  events: Event[];
  /** The offset just past the last good record. */
  bytes: number;
}

/** Reads up to the last good record, and changes nothing. */
export async function readLog(path: string): Promise<Log> {
  const { header, bytes } = await readHeader(path);
  const events: StoredEvent[] = [];
  const end = await scanEvents(path, { bytes, events: 0 }, (event) => events.push(event));
  return { header, events: migrateEvents(events), bytes: end.bytes };
}

export async function readHeader(path: string): Promise<{ header: Header; bytes: number }> {
  let first: FileLine | undefined;
  for await (first of readLines(path)) break;
  const record = parseJson(first?.text);
  if ((readFormatVersion(record) ?? 0) > FORMAT_VERSION) throw createNewerVersionError(path);
  if (first && isHeader(record)) return { header: record, bytes: first.end };
  throw new StoreError(
    "damaged",
    l10n.t(
      "The first line of {0} is not a Tokenfold header. The file is unchanged: repair that line or restore a backup.",
      path,
    ),
  );
}

/** Visits the events after `from`, and stops at the first record that is cut, malformed or out of order. */
export async function scanEvents(
  path: string,
  from: LogPosition,
  visit: (event: StoredEvent) => void,
): Promise<LogPosition> {
  let { bytes, events } = from;
  for await (const line of readLines(path, { start: bytes })) {
    const record = parseJson(line.text);
    if (!isEvent(record) || record.id !== events) {
      if (isUnknownEvent(record)) throw createNewerVersionError(path);
      break;
    }
    visit(record);
    bytes = line.end;
    events += 1;
  }
  return { bytes, events };
}

function createNewerVersionError(path: string): StoreError {
  return new StoreError(
    "newer",
    l10n.t(
      "{0} was written by a newer version of Tokenfold. The file is unchanged: update Tokenfold to open it.",
      path,
    ),
  );
}

/** Whether each word of `query` is in the title or in something that the user or the model wrote, in any case. */
export async function matchesQuery(log: string, title: string, query: string): Promise<boolean> {
  let words = query.toLowerCase().split(/\s+/);
  const matchRemainingWords = (text: string): boolean => {
    const lower = text.toLowerCase();
    words = words.filter((word) => !lower.includes(word));
    return words.length === 0;
  };
  if (matchRemainingWords(title)) return true;
  for await (const { text = "" } of readLines(log)) {
    // Most of a log is tool results, which need not be parsed.
    if (/"type": ?"(result|request)"/.test(text)) continue;
    const record = parseJson(text);
    if (isEvent(record) && migrateEvents([record]).map(readSpokenText).some(matchRemainingWords)) return true;
  }
  return false;
}

function readSpokenText(event: Event): string {
  if (event.type === "reply") return joinText(event.parts);
  return event.type === "user" || (event.type === "notice" && event.kind === "answer") ? event.text : "";
}
