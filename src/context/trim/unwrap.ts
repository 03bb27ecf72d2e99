// Takes off what terminals and other agents' tools put around a result. No readable text is left out here.
import stripAnsi from "strip-ansi";
import type { Line } from "./lines.ts";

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
/** One NUL may separate names. Text has no run of them, nor one beside bytes that did not decode. */
const BINARY = ["\0\0", "\0\uFFFD", "\uFFFD\0"];
const LONGEST_UNESCAPED = 1_000_000;

export function unwrap(lines: Line[]): Line[] {
  return withoutFrame(withoutReminders(lines)).flatMap(openEnvelope);
}

/** What a terminal would show: no colour codes, and only the last drawing of a progress line. Binary data is named. */
export function asDisplayed({ number, text }: Line): Line {
  if (BINARY.some((sign) => text.includes(sign))) return { number, text: "[binary data]" };
  const plain = text.includes("\x1b") ? stripAnsi(text.replaceAll("\x1b[G", "\r").replaceAll("\x1b[1G", "\r")) : text;
  return { number, text: plain.split("\r").findLast((drawing) => drawing.trim() !== "") ?? plain.replaceAll("\r", "") };
}

/** Gives the text in a line of JSON its own lines back, so that it can be read and trimmed like any other. */
export function unescapeJson(line: Line): Line[] {
  return /^ {0,40}[[{]{0,9}"/.test(line.text) && line.text.includes("\\n") ? unescaped(line.number, line.text) : [line];
}

function withoutFrame(lines: Line[]): Line[] {
  const isFrame = ({ text }: Line): boolean => OPENING.test(text) || EXIT_CODE.test(text) || STATUS.test(text);
  const firstContent = lines.findIndex((line) => !isFrame(line));
  const start = firstContent < 0 ? lines.length : firstContent;
  const opening = lines.slice(0, start);
  if (opening.every(({ text }) => text === "")) return lines;
  const status = opening
    .filter(({ text }) => !OPENING.test(text))
    .map(({ number, text }) => ({ number, text: text.replace(EXIT_CODE, "Exit code $1") }));
  const end = lines.findLastIndex(({ text }) => !CLOSING.test(text)) + 1;
  const unframed = [...status, ...lines.slice(start, end)];
  return unframed.length > 0 ? unframed : lines.slice(0, 1);
}

/** Only at the end, where agents append them: anywhere else the tag is somebody's text. */
function withoutReminders(lines: Line[]): Line[] {
  const last = lines.findLastIndex(({ text }) => text !== "");
  if (lines[last]?.text !== "</system-reminder>") return lines;
  const start = lines.findLastIndex(({ text }) => text === "<system-reminder>");
  return start > 0 ? lines.slice(0, start) : lines;
}

function openEnvelope(line: Line): Line[] {
  const [opening, fields = ""] = ENVELOPE.exec(line.text) ?? [];
  if (!opening || !ENVELOPE_KEY.test(fields)) return [line];
  const facts = [...fields.matchAll(ENVELOPE_FACT)].map(([, key, value]) => `${key} ${value}`);
  const output = line.text.slice(opening.length).replace(/(\\n)?"\}$/, "");
  const status = facts.length > 0 ? [{ number: line.number, text: facts.join(", ") }] : [];
  return [...status, ...unescaped(line.number, output)];
}

function unescaped(number: number, json: string): Line[] {
  if (json.length > LONGEST_UNESCAPED) return [{ number, text: json }];
  const text = json.replace(ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string);
  // A `\u` escape may stand for half a character.
  return Buffer.from(text)
    .toString()
    .split(/\r?\n/)
    .map((part) => ({ number, text: part }));
}
