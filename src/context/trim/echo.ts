import { win32 } from "node:path";
import type { EventId } from "../../conversation/measures.ts";
import { cutMarker } from "../marker.ts";
import { type Line, span } from "./lines.ts";
import { readGutter } from "./numbering.ts";

const ECHO_HEADING = / Here's the result of running `cat -n` on .*/;

/** Some agents answer an edit with what the model has just sent: the file's full path, and its numbered lines. */
export function withoutEcho([status, ...rest]: Line[], [path = ""]: string[], id: EventId): Line[] {
  if (!status) return [];
  const named = win32.isAbsolute(path) ? status.text.replaceAll(path, () => win32.basename(path)) : status.text;
  const text = named.replace(ECHO_HEADING, "");
  const lines = text === named ? [] : readGutter(rest);
  const echo = lines.filter(({ fileLine }) => fileLine !== undefined);
  const [first, last] = [echo[0], echo.at(-1)];
  if (!first || !last) return [{ ...status, text }, ...rest];
  const marker = { number: first.number, text: cutMarker(span(first.number, last.number), id) };
  return [{ ...status, text }, marker, ...lines.filter(({ fileLine }) => fileLine === undefined)];
}
