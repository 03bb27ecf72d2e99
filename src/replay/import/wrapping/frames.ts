// Takes off what other agents' tools put around a result.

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

export function unwrap(lines: string[]): string[] {
  return withoutFrame(withoutReminders(lines)).flatMap(openEnvelope);
}

function withoutFrame(lines: string[]): string[] {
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

/** Only at the end, where agents append them: anywhere else the tag is somebody's text. */
function withoutReminders(lines: string[]): string[] {
  if (lines.findLast((text) => text !== "") !== "</system-reminder>") return lines;
  const start = lines.lastIndexOf("<system-reminder>");
  return start > 0 ? lines.slice(0, start) : lines;
}

function openEnvelope(line: string): string[] {
  const [opening, fields = ""] = ENVELOPE.exec(line) ?? [];
  if (!opening || !ENVELOPE_KEY.test(fields)) return [line];
  const facts = [...fields.matchAll(ENVELOPE_FACT)].map(([, key, value]) => `${key} ${value}`);
  const output = line.slice(opening.length).replace(/(\\n)?"\}$/, "");
  return [...(facts.length > 0 ? [facts.join(", ")] : []), ...unescaped(output)];
}

function unescaped(json: string): string[] {
  if (json.length > LONGEST_UNESCAPED) return [json];
  // A `\u` escape may stand for half a character.
  return json
    .replace(ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string)
    .toWellFormed()
    .split(/\r?\n/);
}
