import type { ReplyPart } from "../../conversation/content.ts";
import type { AttachmentEvent, ReplyEvent, ResultEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { cutMarker } from "../marker.ts";
import { shorten, sliceWhole } from "../trim/lines.ts";
import { isError } from "../trim/signals.ts";
import { K } from "./k.ts";
import { namesIn } from "./names.ts";
import type { Staleness } from "./staleness.ts";
import { fileNamesIn, mapStrings, type Subject } from "./subject.ts";

const REPLACED_TEXT = /^old_?(string|str|text)$/i;
const LINE_CHARS = 160;

/** Names that the request already shows. A stub lists only the others, and adds them here. */
export type Shown = Set<string>;

/** A result as a line or a few: how it ended, and an index of the names in it. */
export function resultStub(event: ResultEvent | AttachmentEvent, subject: Subject, shown: Shown): string {
  const text = event.trim?.text ?? event.text;
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  const [first = ""] = lines;
  const outcome =
    subject.kind === "output" || subject.kind === "document"
      ? [first, lines.find((line) => isError(line)), lines.at(-1)]
      : [];
  const kept = [...new Set(outcome)].flatMap((line) => (line === undefined ? [] : [shorten(line, LINE_CHARS)]));
  const hits = subject.kind === "search" ? [...new Set(fileNamesIn(text))].filter((f) => /\.[a-z]{1,4}$/.test(f)).slice(0, K.hits) : [];
  const files = hits.length > 0 ? ` Files: ${hits.join(" ")}` : "";
  const what = event.type === "attachment" ? `${shorten(event.label, LINE_CHARS)} folded` : "folded";
  return [...kept, cutMarker(what, event.id) + files + index(text, kept.join("\n"), shown)].join("\n");
}

/** A reply with its bulky arguments and long narration cut. Reasoning stays, since providers check it. */
export function replyStub({ id, parts }: ReplyEvent, staleness: Staleness, shown: Shown): ReplyPart[] {
  const isNarration = parts.some((part) => part.type === "call");
  return parts.map((part) => {
    if (part.type === "call") {
      const shorten = (text: string, key: string): string => {
        if (REPLACED_TEXT.test(key)) return text.length > 40 ? cutMarker("replaced", id) : text;
        return staleness === "stale" ? shortened(text, K.arg, 0, id, shown) : text;
      };
      return { ...part, arguments: mapStrings(part, shorten) };
    }
    if (part.type === "reasoning" || staleness === "spent") return part;
    // What the agent told the user weighs more than what it said on the way.
    const chars = isNarration ? K.prose : K.prose * 4;
    return { ...part, text: shortened(part.text, chars / 2, chars / 2, id, shown) };
  });
}

function shortened(text: string, head: number, tail: number, id: EventId, shown: Shown): string {
  if (text.length <= (head + tail) * 1.5) return text;
  const start = wholeWords(sliceWhole(text, 0, head), "start");
  const end = wholeWords(sliceWhole(text, text.length - tail), "end");
  const marker = cutMarker("folded", id) + index(text, `${start}\n${end}`, shown);
  return end === "" ? `${start} ${marker}` : `${start} ${marker}\n${end}`;
}

function index(text: string, kept: string, shown: Shown): string {
  for (const name of namesIn(kept)) shown.add(name);
  const most = Math.min(K.nameMax, K.nameMin + (text.length / 12) * K.nameShare);
  const names = namesIn(text)
    .filter((name) => !shown.has(name))
    .slice(0, most);
  for (const name of names) shown.add(name);
  return names.length > 0 ? ` Names: ${names.join(" ")}` : "";
}

function wholeWords(text: string, keep: "start" | "end"): string {
  return keep === "start" ? text.replace(/\s\S{0,30}$/, "") : text.replace(/^\S{0,30}\s/, "");
}
