// Chooses how each kind of result is trimmed.
import type { Strategy } from "../../conversation/measures.ts";
import type { Arrival } from "./arrival.ts";
import { commandKind, filesPrintedBy, kindsIn, patternSearchedBy } from "./command-kind.ts";
import { trimDiff, withShortHeaders } from "./diff.ts";
import { withoutEcho } from "./echo.ts";
import { fitsIn } from "./excerpt.ts";
import { isMinified, sketchFile, trimRange } from "./file.ts";
import { joinLines, type Line } from "./lines.ts";
import { readLog } from "./log.ts";
import { type FileLine, readGutter, withSignposts } from "./numbering.ts";
import { trimOutput } from "./output.ts";
import { groupPaths } from "./paths.ts";
import { looksLikeHits, trimHits } from "./search.ts";
import { splitLines } from "./split.ts";
import { asDisplayed, unescapeJson, unwrap } from "./unwrap.ts";

export interface Job extends Arrival {
  /** The size of the text as it came. */
  tokens: number;
  assets: string;
}

/** Undefined: the baseline stands. */
type Trimmed = { strategy: Strategy; text: string } | undefined;

/** Up to this size a result loses only its wrapping. */
const SMALL_TOKENS = 200;
const SKETCH_TOKENS = 2900;
const SKETCH_LINES = 1500;
/** Multiples of `policy.resultTokens`. */
const SCALE = { log: 0.6, errors: 1.5, failures: 2, search: 1.5, prose: 2, diff: 3 };
const NUMBERS_LINES = /\b(nl|NR)\b|\bcat -\w*n/;
const PRINTS_RANGE = /\b(sed|head|tail)\b/;
const LOG_FILE = /\.(log|out|output)$/i;
const PLAIN_FILE = /\.txt$|^[^.]*$/i;

export async function trimByKind(job: Job): Promise<Trimmed> {
  const { source, policy } = job;
  switch (source.kind) {
    case "read":
      return using("files", job, () => trimRead(job, source.path, source.ranged, source.totalLines === undefined));
    case "edit":
      return using("files", job, () => trimEdit(job, source.paths));
    case "excerpts":
      return using("files", job, () => trimRead(job, "", true, false));
    case "search":
      if (source.grouped) return undefined;
      return using("search", job, () => trimSearch(job, displayed(job), source.pattern));
    case "list":
      return using("search", job, () => trimPlain(job, displayed(job), policy.resultTokens));
    case "command":
      return trimCommand(job, source.command);
    case "other":
      return using("commands", job, () => trimPlain(job, displayed(job), policy.resultTokens * SCALE.prose));
    case "report":
      return using("commands", job, () => trimPlain(job, displayed(job), policy.fileTokens));
    case "recall":
      // It comes in pages, and is what the model asked for.
      return undefined;
  }
}

async function using(strategy: Strategy, job: Job, trim: () => string | Promise<string>): Promise<Trimmed> {
  return job.policy.strategies.has(strategy) ? { strategy, text: await trim() } : undefined;
}

function displayed(job: Job): Line[] {
  return unwrap(splitLines(job)).map(asDisplayed);
}

/** Only another agent's read is unwrapped: ours is the file's exact text, whatever that looks like. */
function trimRead(job: Job, path: string, ranged: boolean, isRecorded: boolean): Promise<string> | string {
  if (isRecorded) {
    const lines = unwrap(splitLines(job).map((line) => ({ ...line, number: line.number + 1 })));
    const read = readGutter(lines).map((line) => ({ ...line, number: line.fileLine ?? line.number }));
    return trimFile(job, { path, lines: read, preamble: 0 }, ranged);
  }
  const isShort =
    job.tokens <= Math.min(job.room, ranged ? job.policy.rangeTokens : SKETCH_TOKENS, job.policy.fileTokens);
  return isShort ? job.text : trimFile(job, { path, lines: splitLines(job), preamble: 1 }, ranged, job.text);
}

function trimFile(
  job: Job,
  file: { path: string; lines: FileLine[]; preamble: number },
  ranged: boolean,
  whole = joinLines(withSignposts(file.lines)),
): Promise<string> | string {
  const { id, policy, room, assets } = job;
  const sketchTokens = Math.min(SKETCH_TOKENS, policy.fileTokens, room);
  const wholeTokens = file.lines.length > SKETCH_LINES ? sketchTokens : policy.fileTokens;
  const budget = Math.min(room, ranged ? policy.rangeTokens : wholeTokens);
  if (fitsIn(whole, budget)) return whole;
  return ranged && !isMinified(file.lines)
    ? trimRange(file.lines, id, budget)
    : sketchFile(file, id, sketchTokens, assets);
}

function trimEdit(job: Job, paths: string[]): string {
  const lines = withoutEcho(unwrap(splitLines(job)), paths, job.id);
  return trimPlain(job, lines, job.policy.resultTokens);
}

function trimSearch(job: Job, lines: Line[], pattern: string | undefined): string {
  const budget = job.policy.resultTokens * SCALE.search;
  if (job.tokens <= Math.min(SMALL_TOKENS, job.room)) return joinLines(lines);
  const isHits = looksLikeHits(lines) || isMinified(lines);
  return isHits ? trimHits(lines, pattern, job.id, Math.min(budget, job.room)) : trimPlain(job, lines, budget);
}

function trimPlain(job: Job, lines: Line[], budget: number, withErrors = budget * SCALE.errors): string {
  if (job.tokens <= Math.min(SMALL_TOKENS, job.room, budget)) return joinLines(lines);
  const readable = groupPaths(withShortHeaders(lines.flatMap(unescapeJson)));
  return trimOutput(readable, job.id, {
    tokens: Math.min(budget, job.room),
    withErrors: Math.min(withErrors, job.room),
  });
}

function trimCommand(job: Job, command: string): Promise<Trimmed> {
  const { id, policy, room } = job;
  const kind = commandKind(command);
  const paths = filesPrintedBy(command);
  if (kind === "file" && !printsLog(job, command, paths)) {
    return using("files", job, () => trimPrinted(job, command, paths));
  }
  const lines = displayed(job);
  if (kind === "search") return using("search", job, () => trimSearch(job, lines, patternSearchedBy(command)));
  if (kind === "diff" && lines.some(({ text }) => text.startsWith("@@"))) {
    const budget = Math.min(room, policy.resultTokens * SCALE.diff);
    return using("files", job, () => trimDiff(job.tokens > SMALL_TOKENS ? withShortHeaders(lines) : lines, id, budget));
  }
  const log = policy.strategies.has("logs") && job.tokens > SMALL_TOKENS ? readLog(lines, id) : undefined;
  if (!log) return using("commands", job, () => trimPlain(job, lines, policy.resultTokens));
  return using("logs", job, () =>
    trimPlain(job, log, policy.resultTokens * SCALE.log, policy.resultTokens * SCALE.failures),
  );
}

/** A saved log is output, unless the model asked for certain lines of it. */
function printsLog({ tokens, policy }: Job, command: string, paths: string[]): boolean {
  const mayBeLog = tokens > policy.rangeTokens || kindsIn(command).has("test");
  return !/\bsed\b/.test(command) && paths.every((path) => LOG_FILE.test(path) || (mayBeLog && PLAIN_FILE.test(path)));
}

function trimPrinted(job: Job, command: string, [path = "", ...others]: string[]): Promise<string> | string {
  const kinds = kindsIn(command);
  const unwrapped = unwrap(splitLines(job));
  const printed = kinds.has("diff") ? withShortHeaders(unwrapped) : unwrapped;
  const lines = NUMBERS_LINES.test(command) ? readGutter(printed) : printed;
  if (!kinds.has("test") || job.tokens <= SMALL_TOKENS) {
    return trimFile(job, { path, lines, preamble: 1 }, others.length > 0 || PRINTS_RANGE.test(command));
  }
  const mixed = withSignposts(lines).map(asDisplayed);
  const log = job.policy.strategies.has("logs") ? readLog(mixed, job.id) : undefined;
  const budget = Math.min(job.room, job.policy.rangeTokens);
  return trimOutput(log ?? mixed, job.id, { tokens: budget, withErrors: budget });
}
