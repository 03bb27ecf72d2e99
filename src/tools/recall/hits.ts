import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { ToolError } from "../../agent/calls/tool.ts";
import { toRegExp } from "../../context/index.ts";
import { LIMITS } from "../../limits.ts";
import type { OriginalText } from "./original.ts";
import type { RecallRange } from "./page.ts";

const DEFAULT_HITS = 30;
const MOST_HITS = 200;
/** With few hits, the lines around each cost less than a second call would. */
const AROUND = { fewHits: 5, offsets: [-2, -1, 0, 1, 2], before: 120, chars: 360 };
const LONE_SURROGATE = /\p{Cs}/gu;

/** A hit or a line around one. `line` and `start` are indexes into the text's lines and into the line. */
interface Row {
  line: number;
  isHit: boolean;
  start: number;
  text: string;
  isClipped: boolean;
}

interface Search {
  texts: string[];
  pattern: RegExp;
  firstLine: number;
  most: number;
  around: typeof AROUND;
}

export async function searchOriginals(
  originals: OriginalText[],
  pattern: string,
  range: RecallRange,
  signal: AbortSignal,
): Promise<string> {
  const most = Math.min(MOST_HITS, Math.max(1, range.limit ?? DEFAULT_HITS));
  const firstLine = range.offset === undefined ? 0 : range.offset - (originals[0]?.firstNumber ?? 1);
  const texts = originals.map(({ text }) => text);
  const job = { texts, pattern: toRegExp(pattern, "i"), firstLine: Math.floor(firstLine), most, around: AROUND };
  const { rows, total } = await searchOffThread(job, signal);
  if (total === 0) return "No matches.";
  const groups = originals.flatMap((original, index) => {
    const lines = formatHits(original, rows[index] ?? []);
    return lines.length > 0 ? [`id ${original.id} (${original.label})`, ...lines] : [];
  });
  const rest = total > most ? [`${total - most} more lines match. Narrow the pattern, or give id and offset.`] : [];
  return [...groups, ...rest].join("\n");
}

function formatHits({ firstNumber }: OriginalText, rows: Row[]): string[] {
  return rows.map(({ line, isHit, start, text, isClipped }) => {
    const place = `${firstNumber + line}${isHit ? ":" : "-"}${start > 0 ? `(column ${start + 1})…` : ""}`;
    return place + text.replace(LONE_SURROGATE, "") + (isClipped ? "…" : "");
  });
}

/** A regular expression can take for ever, and only ending its thread stops it. */
async function searchOffThread(job: Search, signal: AbortSignal): Promise<ReturnType<typeof search>> {
  const script = `const { parentPort, workerData } = require("node:worker_threads");
    parentPort.postMessage((${search.toString()})(workerData));`;
  const worker = new Worker(script, { eval: true, workerData: job, execArgv: [] });
  let timedOut = false;
  try {
    await once(worker, "online");
    const timeout = AbortSignal.timeout(LIMITS.patternMs);
    timeout.addEventListener("abort", () => (timedOut = true));
    const [found] = await once(worker, "message", { signal: AbortSignal.any([signal, timeout]) });
    return found as ReturnType<typeof search>;
  } catch (error) {
    throw timedOut ? new ToolError("The pattern takes too long. Use a simpler one.", "timeout") : error;
  } finally {
    await worker.terminate();
  }
}

/** This function is sent to the worker as source text, so it must not use anything outside itself. */
function search({ texts, pattern, firstLine, most, around }: Search): { rows: Row[][]; total: number } {
  let total = 0;
  const found = texts.map((text) => {
    const lines = text.split(/\r?\n/);
    const columns = new Map<number, number>();
    for (let line = Math.max(0, firstLine); line < lines.length; line++) {
      const column = lines[line]?.search(pattern) ?? -1;
      if (column >= 0 && ++total <= most) columns.set(line, column);
    }
    return { lines, columns };
  });
  const offsets = total <= around.fewHits ? around.offsets : [0];
  const rows = found.map(({ lines, columns }) => {
    const shown = new Set([...columns.keys()].flatMap((line) => offsets.map((step) => line + step)));
    return [...shown].flatMap((line) => {
      const start = Math.max(0, (columns.get(line) ?? 0) - around.before);
      const end = start + around.chars;
      const text = lines[line];
      if (text === undefined) return [];
      return { line, isHit: columns.has(line), start, text: text.slice(start, end), isClipped: end < text.length };
    });
  });
  return { rows, total };
}
