// What stands in a request for a result that was folded: what it was, how it ended, and for a file what it defines.
import { STDERR_HEADING } from "../../conversation/content.ts";
import type { AttachmentEvent, ResultEvent } from "../../conversation/events.ts";
import { writeCutMarker, findMarkers } from "../marker.ts";
import { findDefinedName } from "../trim/definitions.ts";
import { writeGapMarker, shorten } from "../trim/lines.ts";
import { LOG_FORMATS } from "../trim/log-formats.ts";
import { isError } from "../trim/signals.ts";
import { STALE } from "../tuning.ts";
import { memo } from "./memo.ts";
import type { FileSection } from "./passages.ts";
import { classifyContent } from "./subject.ts";

type Folded = ResultEvent | AttachmentEvent;

const LINE_CHARS = 160;
const LISTED = { files: 6, totals: 2, definitions: 40, inMarker: 8 };
const PATH_AT_START = /^[^\s:(]+\.[A-Za-z]\w{0,7}(?=:\d|:?$| \()/gm;
const TRACEBACK = /^\s*Traceback /;
/** The totals of a test runner whose format is not known. */
const COUNTED = /^.{0,40}\b\d+ (tests? |checks? )?(pass(ed|ing)?|fail(ed|ing)?)\b/;
const FAILED = /^\W*(FAIL|not ok|BUILD FAILURE)|\b[1-9]\d* (tests? |checks? )?(fail(ed|ing)?|errors?)\b|\bfail [1-9]/;

export const writeWholeStub = memo((event: Folded): string => {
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

/** File text with a marker for each run of the sections that are `gone`. The first line says what the text is. */
export function writePartialStub(event: Folded, sections: FileSection[], gone: ReadonlySet<FileSection>): string {
  const lines: string[] = [];
  let run: FileSection[] = [];
  const closeRun = (): void => {
    const [first, last] = [run[0], run.at(-1)];
    if (!first || !last) return;
    const head = first === sections[0] ? first.lines.slice(0, 1) : [];
    const names = formatList(":", run.flatMap(listNames), LISTED.inMarker);
    lines.push(
      ...head,
      writeGapMarker(event, Math.min(last.last, first.first + head.length), last.last, `folded${names}`),
    );
    run = [];
  };
  for (const section of sections) {
    if (gone.has(section)) run.push(section);
    else {
      closeRun();
      lines.push(section.lines.join("\n"));
    }
  }
  closeRun();
  return lines.join("\n");
}

function listNames({ name }: FileSection): string[] {
  return name === undefined ? [] : [shorten(name, LINE_CHARS / 4)];
}

/**
 * How a command ended, in its own lines and their order: the status line, the first error, the totals of its tests, and
 * the end of each of its two streams. The output of a small probe thus stays whole.
 */
function describeOutcome(text: string, isEdit: boolean): string[] {
  const lines = text.split("\n").filter((line) => line.trim() !== "" && findMarkers(line)[0] !== line);
  const places = [...lines.keys()];
  const find = (test: (line: string) => boolean): number[] => places.filter((at) => test(lines[at] ?? ""));
  const errors = find((line) => isError(line) && !TRACEBACK.test(line));
  const totals = find((line) => COUNTED.test(line) || LOG_FORMATS.some((format) => format.totals?.test(line)));
  const failing = totals.filter((at) => FAILED.test(lines[at] ?? ""));
  const kept = new Set([0, errors[0], ...(failing.length > 0 ? failing : totals).slice(-LISTED.totals)]);
  if (!isEdit) {
    const isSmall = text.length <= STALE.probeChars;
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
  const more = items.length > most ? ` and ${items.length - most} more` : "";
  return items.length > 0 ? `${label} ${items.slice(0, most).join(", ")}${more}` : "";
}
