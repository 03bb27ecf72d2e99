import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { ToolError } from "../../agent/tool.ts";
import { sliceWhole } from "../../context/trim/lines.ts";
import { toRegExp } from "../../context/trim/match.ts";
import { LIMITS } from "../../limits.ts";
import type { Original } from "./original.ts";
import type { Range } from "./page.ts";

const DEFAULT_HITS = 30;
const MOST_HITS = 200;
/** With so few hits, the lines around each cost less than a second call would. */
const FEW_HITS = 5;
const AROUND = { lines: 2, chars: 120 };

interface Hit {
  /** Indexes into the texts, the text's lines and the line. */
  text: number;
  line: number;
  column: number;
}

interface Search {
  texts: string[];
  pattern: RegExp;
  firstLine: number;
  most: number;
}

export async function hitsIn(
  originals: Original[],
  pattern: string,
  range: Range,
  signal: AbortSignal,
): Promise<string> {
  const most = Math.min(MOST_HITS, Math.max(1, range.limit ?? DEFAULT_HITS));
  const firstLine = range.offset === undefined ? 0 : range.offset - (originals[0]?.firstNumber ?? 1);
  const texts = originals.map(({ text }) => text);
  const { hits, total } = await searchOffThread({ texts, pattern: toRegExp(pattern, "i"), firstLine, most }, signal);
  if (total === 0) return "No matches.";
  const context = total <= FEW_HITS ? AROUND.lines : 0;
  const groups = originals.flatMap((original, index) => {
    const own = hits.filter((hit) => hit.text === index);
    return own.length > 0 ? [`id ${original.id} (${original.label})`, ...hitLines(original, own, context)] : [];
  });
  const rest =
    total > hits.length ? [`${total - hits.length} more lines match. Narrow the pattern, or give id and offset.`] : [];
  return [...groups, ...rest].join("\n");
}

function hitLines({ text, firstNumber }: Original, hits: Hit[], context: number): string[] {
  const columns = new Map(hits.map(({ line, column }) => [line, column]));
  const lines = text.split("\n");
  const near = hits.flatMap(({ line }) => Array.from({ length: 2 * context + 1 }, (_, step) => line - context + step));
  return [...new Set(near)].flatMap((index) => {
    const line = lines[index];
    if (line === undefined) return [];
    const start = Math.max(0, (columns.get(index) ?? 0) - AROUND.chars);
    const end = start + 3 * AROUND.chars;
    const place = `${firstNumber + index}${columns.has(index) ? ":" : "-"}${start > 0 ? `(column ${start + 1})…` : ""}`;
    return place + sliceWhole(line, start, end) + (end < line.length ? "…" : "");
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

/** Sent to the thread as source text, so it can use nothing from around it. */
function search({ texts, pattern, firstLine, most }: Search): { hits: Hit[]; total: number } {
  const hits: Hit[] = [];
  let total = 0;
  for (const [text, content] of texts.entries()) {
    for (const [line, lineText] of content.split(/\r?\n/).entries()) {
      const column = line < firstLine ? -1 : lineText.search(pattern);
      if (column >= 0 && ++total <= most) hits.push({ text, line, column });
    }
  }
  return { hits, total };
}
