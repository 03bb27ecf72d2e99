import { isDeepStrictEqual } from "node:util";
import type { Content } from "../../conversation/content.ts";
import type { EventId } from "../../conversation/measures.ts";
import { hasContent } from "../view/block.ts";
import { isSameFile } from "./paths.ts";
import { classifyContent } from "./subject.ts";
import { writeCutMarker } from "../marker.ts";
import { describeLineRange } from "../trim/lines.ts";
import type { View } from "../view/view.ts";

/** A shorter run of repeated lines is sent again, which costs less than making the model look for it. */
const LEAST_RUN = { lines: 8, chars: 300 };
/** Blank lines and braces occur everywhere, so only this many earlier places are tried for each line. */
const MOST_PLACES = 8;

interface EarlierText {
  id: EventId;
  lines: string[];
}

/** A file's text without the passages that the request already shows, or undefined where it repeats nothing. */
export function removeRepeats(
  content: Content,
  id: EventId,
  view: View,
): { text: string; basis: EventId[] } | undefined {
  const earlier = listEarlierTexts(content, view);
  if (earlier.length === 0) return undefined;
  const places = new Map<string, [EarlierText, number][]>();
  for (const text of earlier) {
    for (const [at, line] of text.lines.entries()) {
      const known = places.get(line) ?? [];
      if (known.length < MOST_PLACES) places.set(line, [...known, [text, at]]);
    }
  }

  const all = (content.trim?.text ?? content.text).split("\n");
  const lines = [...all.entries()];
  const kept: string[] = [];
  const basis = new Set<EventId>();
  let copied = 0;
  // The first line says what the result is, so it stays.
  for (let at = 1; at < lines.length; at++) {
    const runs = (places.get(lines[at]?.[1] ?? "") ?? []).map(([text, from]) => {
      let length = 0;
      while (at + length < lines.length && lines[at + length]?.[1] === text.lines[from + length]) length++;
      return { id: text.id, length };
    });
    const run = runs.reduce((longest, next) => (next.length > longest.length ? next : longest), { id, length: 0 });
    if (run.length < LEAST_RUN.lines) continue;
    // The run's own first and last lines show where it lies.
    const [start = 0, end = 0] = [lines[at + 1]?.[0], lines[at + run.length - 1]?.[0]];
    if (all.slice(start, end).join("\n").length < LEAST_RUN.chars) continue;
    kept.push(
      ...all.slice(copied, start),
      writeCutMarker(`${describePlace(content, start, end)} unchanged, shown above`, id),
    );
    basis.add(run.id);
    copied = end;
    at += run.length - 1;
  }
  return basis.size > 0 ? { text: [...kept, ...all.slice(copied)].join("\n"), basis: [...basis] } : undefined;
}

/** The texts of the same files that the request holds uncut, or cut from the very same text. Newest first. */
function listEarlierTexts(content: Content, view: View): EarlierText[] {
  const { source, text } = content;
  const { kind, files } = classifyContent(content);
  if (kind === "edit" || files.length === 0) return [];
  const texts: EarlierText[] = [];
  for (const { id, complete, state, message } of view.blocks.toReversed()) {
    const entry = view.history.entries.get(id);
    if (!entry || !hasContent(entry.event) || message.role === "assistant") continue;
    const other = entry.event.source;
    // If the model repeats a read right after getting "unchanged, shown above", it wants the text itself.
    const isLastTurn = entry.unit.turn === view.history.turns - 2;
    if (isLastTurn && entry.event.trim?.basis && isDeepStrictEqual(other, source)) return [];
    const sharesFile = classifyContent(entry.event).files.some((path) => files.some((file) => isSameFile(file, path)));
    if (sharesFile && (complete || (state === "trimmed" && entry.event.text === text)))
      texts.push({ id, lines: message.text.split("\n") });
  }
  return texts;
}

function describePlace({ source, trim }: Content, start: number, end: number): string {
  if (source.kind !== "read" || trim) return `${end - start} lines`;
  return describeLineRange(source.firstLine + start - 1, source.firstLine + end - 2);
}
