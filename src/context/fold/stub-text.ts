// What stands in a request for a result that was folded: what it was, how it ended, and for a file what it defines.
import type { AttachmentEvent, ResultEvent } from "../../conversation/events.ts";
import { cutMarker, markersIn } from "../marker.ts";
import { nameDefinedBy } from "../trim/definitions.ts";
import { gapMarker, shorten } from "../trim/lines.ts";
import { LOG_FORMATS } from "../trim/log-formats.ts";
import { isError } from "../trim/signals.ts";
import { memo } from "./memo.ts";
import type { Section } from "./passages.ts";
import { subjectOf } from "./subject.ts";

type Folded = ResultEvent | AttachmentEvent;

const LINE_CHARS = 160;
const LISTED = { files: 6, totals: 2, definitions: 40, inMarker: 8 };
const PATH_AT_START = /^[^\s:(]+\.[A-Za-z]\w{0,7}(?=:\d|:?$| \()/gm;
const FAILED = /^\W*(FAIL|not ok|BUILD FAILURE)|\b[1-9]\d* (failed|errors?)\b|\bfail [1-9]/;

export const wholeStub = memo((event: Folded): string => {
  const { kind, verdict } = subjectOf(event);
  const label = event.type === "attachment" ? `${shorten(event.label, LINE_CHARS)} ` : "";
  const marker = (what = ""): string => cutMarker(`${label}folded${what}`, event.id);
  const text = event.trim?.text ?? event.text;
  if (verdict) return [...outcomeOf(text, false), marker()].join("\n");
  if (kind === "search") return marker(listed("; it named", text.match(PATH_AT_START) ?? [], LISTED.files));
  if (kind === "diff") return marker(listed("; it changed", subjectOf(event).files, LISTED.files));
  if (kind === "outline") return marker(": an outline");
  if (kind !== "file") return [...outcomeOf(text, kind === "edit"), marker()].join("\n");
  const names = event.text.split("\n").flatMap((line) => nameDefinedBy(line) ?? []);
  return marker() + listed(" It defines", names, LISTED.definitions);
});

/** File text with a marker for each run of the sections that are `gone`. The first line says what the text is. */
export function partialStub(event: Folded, sections: Section[], gone: ReadonlySet<Section>): string {
  const lines: string[] = [];
  let run: Section[] = [];
  const closeRun = (): void => {
    const [first, last] = [run[0], run.at(-1)];
    if (!first || !last) return;
    const head = first === sections[0] ? first.lines.slice(0, 1) : [];
    const names = listed(":", run.flatMap(namesIn), LISTED.inMarker);
    lines.push(...head, gapMarker(event, Math.min(last.last, first.first + head.length), last.last, `folded${names}`));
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

function namesIn({ name }: Section): string[] {
  return name === undefined ? [] : [shorten(name, LINE_CHARS / 4)];
}

/** The status line, the first error, and a run's totals or else its last line. A failed run never ends on a pass. */
function outcomeOf(text: string, isEdit: boolean): string[] {
  const lines = text.split("\n").filter((line) => line.trim() !== "" && markersIn(line)[0] !== line);
  const error = lines.find(isError);
  const totals = lines.filter((line) => LOG_FORMATS.some((format) => format.totals?.test(line)));
  const failing = totals.filter((line) => FAILED.test(line));
  const passing = error === undefined ? totals : [];
  const end = (failing.length > 0 ? failing : totals.length > 0 ? passing : lines.slice(-1)).slice(-LISTED.totals);
  const telling = new Set([lines[0], error, ...(isEdit ? [] : end)]);
  return [...telling].flatMap((line) => (line === undefined ? [] : shorten(line, LINE_CHARS)));
}

function listed(label: string, all: string[], most: number): string {
  const items = [...new Set(all)];
  const more = items.length > most ? ` and ${items.length - most} more` : "";
  return items.length > 0 ? `${label} ${items.slice(0, most).join(", ")}${more}` : "";
}
