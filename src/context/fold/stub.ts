import type { ReplyPart, Source } from "../../conversation/content.ts";
import type { AttachmentEvent, ReplyEvent, ResultEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { cutMarker, markersIn } from "../marker.ts";
import { shorten, sliceWhole } from "../trim/lines.ts";
import { LOG_FORMATS } from "../trim/log-formats.ts";
import { isError } from "../trim/signals.ts";
import { namesIn } from "./names.ts";
import type { Staleness } from "./staleness.ts";
import { fileNamesIn, mapStrings, type Subject } from "./subject.ts";

const REPLACED_TEXT = /^old_?(string|str|text)$/i;
const PATH = /(path|file)s?$/i;
const LINE_START = /^ *[^\s:(]+(?=:\d|:?$)/gm;
/** Characters kept of a line, of an argument's start, and of each end of what the agent said. */
const KEPT = { line: 160, argument: 100, narration: 80, answer: 320 };
const LISTED = { files: 8, totals: 2, leastNames: 8, mostNames: 80, charsPerName: 150 };

/** Names that the request already shows. A stub lists only the others, and adds them here. */
export type Shown = Set<string>;

/** A result as a line or a few: how it ended, and an index that tells the model when to recall it. */
export function resultStub(event: ResultEvent | AttachmentEvent, { kind }: Subject, shown: Shown): string {
  const text = event.trim?.text ?? event.text;
  const outcome = kind === "output" || kind === "document" ? outcomeOf(text, event.source) : [];
  const marker = cutMarker(
    event.type === "attachment" ? `${shorten(event.label, KEPT.line)} folded` : "folded",
    event.id,
  );
  const files = kind === "search" ? list("Files", filesListedIn(text).slice(0, LISTED.files)) : "";
  return [...outcome, marker + files + index(text, outcome.join("\n"), shown)].join("\n");
}

/** A reply with its bulky arguments and long speech cut. Reasoning stays, since providers check it. */
export function replyStub({ id, parts }: ReplyEvent, staleness: Staleness, shown: Shown): ReplyPart[] {
  const chars = parts.some((part) => part.type === "call") ? KEPT.narration : KEPT.answer;
  const shortenArgument = (text: string, key: string): string => {
    if (REPLACED_TEXT.test(key)) return text.length > KEPT.argument / 2 ? cutMarker("replaced", id) : text;
    return staleness === "spent" || PATH.test(key) ? text : ends(text, KEPT.argument, 0, id, shown);
  };
  return parts.map((part) => {
    if (part.type === "call") return { ...part, arguments: mapStrings(part, shortenArgument) };
    if (part.type === "reasoning" || staleness === "spent") return part;
    return { ...part, text: ends(part.text, chars, chars, id, shown) };
  });
}

/** The status line, the first error, and a test run's totals or else the last line. An edit's diff has no verdict. */
function outcomeOf(text: string, source: Source): string[] {
  const lines = text.split("\n").filter((line) => line.trim() !== "" && markersIn(line)[0] !== line);
  const totals = lines.filter((line) => LOG_FORMATS.some((format) => format.totals?.test(line))).slice(-LISTED.totals);
  const end = source.kind === "edit" ? [] : totals.length > 0 ? totals : lines.slice(-1);
  const telling = new Set([lines[0], lines.find(isError), ...end]);
  return [...telling].flatMap((line) => (line === undefined ? [] : shorten(line, KEPT.line)));
}

/** A path starts its line, which sets it apart from `order.id` in a hit. */
function filesListedIn(text: string): string[] {
  return [...new Set(fileNamesIn(text.match(LINE_START)?.join("\n") ?? ""))];
}

function ends(text: string, head: number, tail: number, id: EventId, shown: Shown): string {
  if (text.length <= (head + tail) * 1.5) return text;
  const start = sliceWhole(text, 0, head).replace(/\s\S{0,30}$/, "");
  const end = sliceWhole(text, text.length - tail).replace(/^\S{0,30}\s/, "");
  return `${start} ${cutMarker("folded", id)}${index(text, `${start}\n${end}`, shown)}${end && `\n${end}`}`;
}

function index(text: string, kept: string, shown: Shown): string {
  for (const name of namesIn(kept)) shown.add(name);
  const most = Math.min(LISTED.mostNames, LISTED.leastNames + text.length / LISTED.charsPerName);
  const names = namesIn(text)
    .filter((name) => !shown.has(name))
    .slice(0, most);
  for (const name of names) shown.add(name);
  return list("Names", names);
}

function list(label: string, items: string[]): string {
  return items.length > 0 ? ` ${label}: ${items.join(" ")}` : "";
}
