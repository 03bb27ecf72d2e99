// Takes off what other agents' tools put around a result.

import { win32 } from "node:path";
import type { Source } from "../../conversation/content.ts";
import { analyseCommand } from "../../shell/analysis.ts";

const ECHO_HEADING = / Here's the result of running `cat -n` on .*/;

const OPENING =
  /^(Script completed|Wall time:? [\d.]+ seconds|Chunk ID: \w+|Original token count: \d+|Output:|OBSERVATION:|<output>|<content>|<type>\w+<\/type>|<path>.*<\/path>|Here's the result of running `cat -n` on .*|Total output lines: \d+|)$/;
const CLOSING = /^(<\/output>|<\/content>|\(End of file - total \d+ lines\)|\[Python interpreter: .*\]|)$/;
const EXIT_CODE = /^(?:Process exited with code |<returncode>)(-?\d+)(?:<\/returncode>)?$/;
const STATUS = /^(Process running |Script |Warning: truncated output|<exception>|<warning>)/;
/** A tool's JSON around a process's output. It is matched, not parsed, since it is often cut short. */
const ENVELOPE = /^\{((?:"\w+":(?:"\w*"|[-\w.]+),){1,8})"(?:output|stdout)":"/;
const ENVELOPE_FACT = /"(exit_?code|session_?id)":"?([-\w]+)/gi;
const ENVELOPE_KEY = /exit_?code|session_?id|wall_time/i;
const ESCAPE = /\\(?:["\\/nrt]|u[\da-fA-F]{4})/g;
const LONGEST_UNESCAPED = 1_000_000;

/** Matches a line number written as `  12→`, `12<tab>`, `00012| `, `12: ` or `12. `. */
const GUTTER = /^ {0,8}(\d{1,8})(?:→|\t|\| ?|[:.](?: |$)|$)/;
const SHORTEST_RUN = 3;

interface FileLine {
  text: string;
  /** The line's number in the file, where the tool printed one. */
  number?: number;
}

/** Converts another agent's result to Tokenfold's form, without wrapper lines, echoed edits or line numbers. */
export function convertToOwnResult(recorded: string, source: Source): { text: string; source: Source } {
  const lines = unwrap(recorded.split(/\r?\n/));
  if (source.kind === "read") return convertRead(lines, source);
  if (source.kind === "edit") return { text: removeEcho(lines, source.paths).join("\n"), source };
  const analysis = source.kind === "command" ? analyseCommand(source.command) : undefined;
  const isNumbered = analysis?.kind === "file" && analysis.numbersLines;
  return { text: (isNumbered ? numberRunStarts(readGutter(lines)) : lines).join("\n"), source };
}

function convertRead(lines: string[], source: Extract<Source, { kind: "read" }>): { text: string; source: Source } {
  const read = readGutter(lines);
  const firstLine = read[0]?.number ?? source.firstLine;
  const header = `${win32.basename(source.path)} (lines ${firstLine}-${firstLine + read.length - 1})`;
  const body = numberRunStarts(read).slice(read[0]?.number === undefined ? 0 : 1);
  return { text: [header, ...body].join("\n"), source: { ...source, firstLine } };
}

/** Some agents answer an edit with what the model has just sent: the file's full path, and its numbered lines. */
function removeEcho([status = "", ...rest]: string[], [path = ""]: string[]): string[] {
  const named = win32.isAbsolute(path) ? status.replaceAll(path, () => win32.basename(path)) : status;
  if (!ECHO_HEADING.test(named)) return [named, ...rest];
  const others = readGutter(rest).filter(({ number }) => number === undefined);
  return [named.replace(ECHO_HEADING, ""), ...others.map(({ text }) => text)];
}

function unwrap(lines: string[]): string[] {
  return removeFrame(removeReminders(lines)).flatMap(openEnvelope);
}

function removeFrame(lines: string[]): string[] {
  const isFrame = (text: string): boolean => OPENING.test(text) || EXIT_CODE.test(text) || STATUS.test(text);
  const firstContent = lines.findIndex((line) => !isFrame(line));
  const start = firstContent < 0 ? lines.length : firstContent;
  const opening = lines.slice(0, start);
  if (opening.every((text) => text === "")) return lines;
  const status = opening.filter((text) => !OPENING.test(text)).map((text) => text.replace(EXIT_CODE, "Exit code $1"));
  const end = lines.findLastIndex((text) => !CLOSING.test(text)) + 1;
  const unframed = [...status, ...lines.slice(start, end)];
  return unframed.length > 0 ? unframed : lines.slice(0, 1);
}

/** Removes a `<system-reminder>` only at the end, where agents append it. Anywhere else the tag is real content. */
function removeReminders(lines: string[]): string[] {
  if (lines.findLast((text) => text !== "") !== "</system-reminder>") return lines;
  const start = lines.lastIndexOf("<system-reminder>");
  return start > 0 ? lines.slice(0, start) : lines;
}

function openEnvelope(line: string): string[] {
  const [opening, fields = ""] = ENVELOPE.exec(line) ?? [];
  if (!opening || !ENVELOPE_KEY.test(fields)) return [line];
  const facts = [...fields.matchAll(ENVELOPE_FACT)].map(([, key, value]) => `${key} ${value}`);
  const output = line.slice(opening.length).replace(/(\\n)?"\}$/, "");
  return [...(facts.length > 0 ? [facts.join(", ")] : []), ...unescapeLines(output)];
}

function unescapeLines(json: string): string[] {
  if (json.length > LONGEST_UNESCAPED) return [json];
  // A `\u` escape may stand for half a character.
  return json
    .replace(ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string)
    .toWellFormed()
    .split(/\r?\n/);
}

/** Takes the numbers off runs of consecutively numbered lines. */
function readGutter(lines: string[]): FileLine[] {
  const gutters = lines.map((text) => GUTTER.exec(text));
  const numberAt = (index: number): number => Number(gutters[index]?.[1]);
  const result: FileLine[] = lines.map((text) => ({ text }));
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    while (numberAt(end) === numberAt(end - 1) + 1) end++;
    if (end - start < SHORTEST_RUN) continue;
    for (const [step, text] of lines.slice(start, end).entries()) {
      const index = start + step;
      result[index] = { text: text.slice(gutters[index]?.[0].length), number: numberAt(index) };
    }
  }
  return result;
}

/** Numbers only the start of each run, as the header of one of Tokenfold's reads does. */
function numberRunStarts(lines: FileLine[]): string[] {
  return lines.flatMap(({ text, number }, index) =>
    number === undefined || number - 1 === lines[index - 1]?.number ? [text] : [`[line ${number}]`, text],
  );
}
