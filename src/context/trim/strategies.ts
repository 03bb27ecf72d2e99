// Chooses how each kind of result is trimmed. A cut that is fetched again costs a whole request, so a result within
// its budget loses only noise, and a result over it is cut far enough to be worth that risk.
import type { Source } from "../../conversation/content.ts";
import type { Saving, Strategy } from "../../conversation/measures.ts";
import { TRIM } from "../tuning.ts";
import type { IncomingResult } from "./arrival.ts";
import { analyseCommand } from "../../shell/analysis.ts";
import { looksLikeSource } from "./definitions.ts";
import { measureGeneratedShare, trimDiff } from "./diff.ts";
import { fitsBudget } from "./excerpt.ts";
import { trimFetchedPage } from "./fetched-page.ts";
import { isMinified, trimParts, trimRange } from "./file.ts";
import { joinLines, type OutputLine } from "./lines.ts";
import { condenseLog } from "./log.ts";
import { withoutDots, withoutNoise, withoutUnchanged } from "./noise.ts";
import { writeFileOutline } from "./outline/outline.ts";
import { trimOutput } from "./output.ts";
import { looksLikeHits, trimHits } from "./search.ts";
import { splitResultLines, renderLikeTerminal } from "./split.ts";

export interface TrimJob extends IncomingResult {
  /** The size of the text as it came. */
  tokens: number;
  assets: string;
}

/** It is undefined where no strategy applies, which leaves only the baseline's cap. */
type Trimmed = { strategy: Saving; text: string } | undefined;

const RANGE_PRINTERS = ["sed", "head", "tail"];
const LOG_FILE = /\.(log|out|output)$/i;
const PLAIN_FILE = /\.txt$|^[^.]*$/i;

export async function trimByKind(job: TrimJob): Promise<Trimmed> {
  const { source, policy } = job;
  switch (source.kind) {
    case "read":
      return applyStrategy("files", job, () => trimRead(job, source));
    case "excerpts":
      return applyStrategy("files", job, () => trimRequestedRange(job));
    case "edit":
      return applyStrategy("files", job, () => trimText(job, splitResultLines(job), policy.resultTokens));
    case "search":
      return applyStrategy("search", job, () => trimSearch(job, source.pattern, source.grouped ? Infinity : undefined));
    case "list":
      return applyStrategy("search", job, () => trimText(job, splitResultLines(job), policy.resultTokens));
    case "command":
      if (source.compared)
        return applyStrategy("commands", job, () =>
          trimText(job, withoutUnchanged(splitAsDisplayed(job), job), policy.resultTokens),
        );
      return (await trimFetchedPage(job, source.command)) ?? trimCommand(job, source.command);
    case "other": {
      const budget = Math.max(policy.resultTokens, source.isFromUser ? policy.rangeTokens : 0);
      return applyStrategy("commands", job, () => trimText(job, splitAsDisplayed(job), budget));
    }
    case "report":
      return applyStrategy("commands", job, () => trimText(job, splitAsDisplayed(job), policy.fileTokens));
    case "recall":
      // A recall is not trimmed: it already comes in pages, and the model asked for just this text.
      return undefined;
  }
}

async function applyStrategy(
  strategy: Strategy & Saving,
  job: TrimJob,
  trim: () => string | Promise<string>,
): Promise<Trimmed> {
  return job.policy.strategies.has(strategy) ? { strategy, text: await trim() } : undefined;
}

function splitAsDisplayed(job: TrimJob): OutputLine[] {
  return splitResultLines(job).map((line) => renderLikeTerminal(line, job));
}

/** The lines as one text if that is within the budget. Where none has changed, it is the result byte for byte. */
function joinIfWithin(job: TrimJob, lines: OutputLine[], budget: number): string | undefined {
  const text = joinLines(lines);
  const most = Math.min(budget, job.room);
  if (text === job.text.replaceAll("\r\n", "\n").replace(/\n$/, "")) return job.tokens <= most ? job.text : undefined;
  return fitsBudget(text, most) ? text : undefined;
}

function chooseCutSize(job: TrimJob, budget: number, share: number = TRIM.cutShare): number {
  return Math.min(job.room, budget, Math.max(TRIM.leastCutTokens, budget * share));
}

function trimText(job: TrimJob, lines: OutputLine[], budget: number): string {
  const isFlood = job.tokens > budget * TRIM.floodMultiple;
  const sizes = { tokens: chooseCutSize(job, budget), withErrors: chooseCutSize(job, budget, TRIM.errorShare) };
  return joinIfWithin(job, lines, budget) ?? trimOutput(lines, job, { ...sizes, isFlood });
}

function trimSearch(job: TrimJob, pattern: string | undefined, budget = job.policy.resultTokens): string {
  const lines = splitAsDisplayed(job);
  if (!looksLikeHits(lines) && !isMinified(lines)) return trimText(job, lines, budget);
  return joinIfWithin(job, lines, budget) ?? trimHits(lines, pattern, job, chooseCutSize(job, budget));
}

function trimRequestedRange(job: TrimJob): string {
  const budget = Math.min(job.room, job.policy.rangeTokens);
  if (job.tokens <= budget) return job.text;
  const lines = splitResultLines(job);
  if (isMinified(lines)) return trimText(job, lines, Math.min(budget, job.policy.resultTokens));
  if (job.source.kind !== "excerpts") return trimRange(lines, job, budget);
  const text = trimParts(lines, job, job.source.parts, { part: job.policy.rangeTokens, all: job.room });
  return text === joinLines(lines) ? job.text : text;
}

async function trimRead(job: TrimJob, { path, ranged, skim }: Extract<Source, { kind: "read" }>): Promise<string> {
  return ranged ? trimRequestedRange(job) : trimWholeFile(job, path, skim);
}

/** The text is a header line followed by the file. A file over its budget becomes its outline. */
async function trimWholeFile(job: TrimJob, path: string, skim = false): Promise<string> {
  const { id, text, tokens, policy, room, assets } = job;
  if (tokens <= Math.min(room, skim ? policy.skimTokens : policy.fileTokens)) return text;
  const lines = splitResultLines(job);
  const budget = Math.min(TRIM.outlineTokens, policy.fileTokens, room);
  const start = text.indexOf("\n") + 1;
  const outline = isMinified(lines)
    ? undefined
    : await writeFileOutline({ path, text: text.slice(start) }, id, budget, assets);
  if (outline !== undefined) return text.slice(0, start) + outline;
  if (tokens <= Math.min(room, policy.fileTokens)) return text;
  return trimOutput(lines, job, { tokens: budget * TRIM.errorShare, withErrors: budget, isFlood: true });
}

function trimCommand(job: TrimJob, command: string): Promise<Trimmed> {
  const { policy } = job;
  const { kind, kinds, programs, searchPattern: pattern, printedFiles: paths } = analyseCommand(command);
  if (kinds.has("diff") && /^@@/m.test(job.text)) return applyStrategy("commands", job, () => trimChanges(job));
  const printsFile = kind === "file" && !printsLog(job, command);
  const runsTests = kinds.has("test");
  if (printsFile && !runsTests) {
    const [path = "", other] = paths;
    const isRange = other !== undefined || RANGE_PRINTERS.some((program) => programs.has(program));
    return applyStrategy("files", job, () => (isRange ? trimRequestedRange(job) : trimWholeFile(job, path)));
  }
  if (kind === "search") return applyStrategy("search", job, () => trimSearch(job, pattern));
  const lines = splitAsDisplayed(job);
  const isSource = printsFile || (kind === "other" && job.tokens <= policy.rangeTokens && looksLikeSource(job.text));
  const budget = isSource ? Math.max(policy.rangeTokens, policy.resultTokens) : policy.resultTokens;
  // What the model filtered or printed itself is what it wants to see.
  const isSelectedByModel = pattern !== undefined || (!runsTests && (isSource || kind === "file"));
  if (job.tokens <= (isSelectedByModel ? budget : TRIM.smallTokens)) {
    return applyStrategy("commands", job, () => trimText(job, withoutDots(lines, job), budget));
  }
  const log = policy.strategies.has("logs") ? condenseLog(lines, job) : undefined;
  return applyStrategy(log ? "logs" : "commands", job, () => trimText(job, withoutNoise(log ?? lines, job), budget));
}

function trimChanges(job: TrimJob): string {
  const { text, tokens, room, policy } = job;
  const budget = room * TRIM.diffShare;
  if (tokens <= budget && tokens * measureGeneratedShare(text) <= policy.resultTokens) return text;
  return trimDiff(splitAsDisplayed(job), job, Math.min(budget, policy.rangeTokens * TRIM.cutShare));
}

/** A saved log is output, unless it is short or the model asked for certain lines of it. */
function printsLog({ tokens, policy }: TrimJob, command: string): boolean {
  const { kinds, programs, printedFiles } = analyseCommand(command);
  const mayBeLog = tokens > policy.rangeTokens || kinds.has("test");
  if (programs.has("sed") || (!mayBeLog && tokens <= policy.resultTokens)) return false;
  return printedFiles.every((path) => LOG_FILE.test(path) || (mayBeLog && PLAIN_FILE.test(path)));
}
