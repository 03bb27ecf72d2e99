import { ToolError } from "../../agent/calls/tool.ts";
import { countBreaks, writeCutMarker, describeLineRange } from "../../context/index.ts";
import { skipLines, sliceWhole } from "../../text.ts";
import type { OriginalText } from "./original.ts";

export interface RecallRange {
  offset?: number;
  limit?: number;
  column?: number;
}

const DEFAULT_LINES = 200;
/** A page is measured in bytes, which track tokens across languages far better than characters do. */
const PAGE_BYTES = 24_000;

/** A header, the exact text of the range, and a marker that says where the next page starts. */
export function formatPage({ id, label, text, firstNumber }: OriginalText, range: RecallRange): string {
  const last = firstNumber + countBreaks(text.slice(0, -1));
  const first = Math.max(firstNumber, Math.floor(range.offset ?? 1));
  if (first > last) throw new ToolError(`${id} ends at line ${last}.`, "bad-arguments");
  const limit = Math.max(1, Math.floor(range.limit ?? DEFAULT_LINES));
  const skipped = Math.max(0, Math.floor(range.column ?? 1) - 1);
  const rest = text.slice(skipLines(text, 0, first - firstNumber));
  const { length } = rest.split("\n", 1).join();
  if (skipped > length) throw new ToolError(`Line ${first} ends at column ${length}.`, "bad-arguments");

  const wanted = sliceWhole(rest, skipped, skipped + PAGE_BYTES + 2)
    .split("\n", Math.min(limit, last - first + 1))
    .join("\n");
  const page = takeFirstPage(wanted);
  const end = first + page.split("\n").length - 1;
  const header = `${label} ${describeLineRange(first, end)} of ${last}`;
  if (page.length < wanted.length && wanted[page.length] !== "\n") {
    return `${header}\n${page}${writeCutMarker(`${describeLineRange(end, last)} from column ${skipped + page.length + 1}`, id)}`;
  }
  return [header, page, ...(end < last ? [writeCutMarker(describeLineRange(end + 1, last), id)] : [])].join("\n");
}

/** Takes as many whole lines as fit, or a part of the first if that alone is too long. */
function takeFirstPage(text: string): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(PAGE_BYTES));
  const lineEnd = read < text.length ? text.lastIndexOf("\n", read) : -1;
  return text.slice(0, lineEnd < 0 ? read : lineEnd);
}
