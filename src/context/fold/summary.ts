import * as l10n from "@vscode/l10n";
import type { EventId, ModelInfo } from "../../conversation/measures.ts";
import { hasContent, type Request } from "../view/block.ts";
import type { HistoryUnit } from "../view/history.ts";
import type { View } from "../view/view.ts";
import { classifyContent } from "./subject.ts";

export interface Summariser {
  /**
   * Sends a summary request of about `tokens` and logs its spend. `complete` is false for a reply that was cut or
   * refused. A rejection leaves the history as it is; an `AbortError` ends the fold altogether.
   */
  (request: Request, tokens: number): Promise<{ text: string; complete: boolean; calledTools?: boolean }>;
  /** The model that writes summaries, where that is not the conversation's own. */
  model?: () => Promise<ModelInfo>;
}

export interface SummaryRequest {
  request: Request;
  /** Its size in the provider's counts. */
  tokens: number;
  /** The messages that it holds. */
  seen: Set<EventId>;
  /** Whether it holds every message, so that the summary can describe the present state. */
  isWhole: boolean;
}

/** The start of every request for a summary. */
export const SUMMARY_INSTRUCTION = `Pause the work and call no tool. Write a summary of this conversation to replace its older turns. Use under 400 words, in the user's language, under these headings:
Goal: the current request; mark earlier ones as done or dropped.
Done so far
Findings: what each file read and each check showed, with exact names, lines and error text.
Files changed`;
const SCOPES = {
  whole: {
    closing: "State\nNext step",
    heading: "[Summary of the work so far. Its older turns are folded; the latest follow.]",
  },
  start: {
    closing: "Later turns are not shown to you and will be kept, so give no state and no next step.",
    heading: "[Summary of the older turns only. The turns that follow are newer than it.]",
  },
};
const INSTRUCTION_TOKENS = 110;

const FOOTER = "[Older turns are left out; recall with a pattern searches them.]";
const LEAST_CHARS = 12;
/** A summary under `chars` is rejected if it is chat ("Sure, let me…") or under `ofEarlier` of the previous summary. */
const BRIEF = { chars: 200, ofEarlier: 0.25 };
const LISTED_FILES = 30;
const REFUSAL =
  /^\W*(?:(?:i['’]?m |i am )?sorry|i apologi[sz]e|unfortunately|as an ai|i (?:can['’]?t|cannot|can not|won['’]?t|will not|refuse|must decline)|(?:i['’]m|i am) (?:unable|not able|afraid)|很?抱歉|对不起|我(?:无法|不能))/i;
const SMALL_TALK = /^\W*(?:(?:sure|ok|okay|let me|let['’]s|i will|i['’]ll)\b|好的|让我|我[将会来])[^:：\n]*$/i;

/** Asks with the request as it stands, which the cache already holds, or with as much of its start as fits. */
export function buildSummaryRequest(view: View, limit: number): SummaryRequest {
  const { blocks } = view;
  const request = view.request();
  let tokens = view.measure().tokens + INSTRUCTION_TOKENS;
  let count = blocks.length;
  while (count > 0 && (tokens > limit || request.messages[count]?.role === "tool")) {
    count -= 1;
    tokens -= blocks[count]?.tokens ?? 0;
  }
  const isWhole = count === blocks.length;
  const text = `${SUMMARY_INSTRUCTION}\n${SCOPES[isWhole ? "whole" : "start"].closing}`;
  request.messages = [...request.messages.slice(0, count), { role: "user", text }];
  request.boundaries = request.boundaries.filter((boundary) => boundary <= Math.min(count, view.intact));
  const seen = new Set(blocks.slice(0, count).map((block) => block.id));
  return { request, tokens: view.calibration.estimate(tokens), seen, isWhole };
}

/** Asks the model for a summary and checks it. `flaw` says why one must not be used. */
export async function askForSummary(
  summarise: Summariser,
  { request, tokens, isWhole }: SummaryRequest,
  earlier: string,
): Promise<{ text: string; flaw?: string; error?: Error }> {
  try {
    const { text, complete, calledTools } = await summarise(request, tokens);
    if (!complete) return { text, flaw: l10n.t("it was cut off or refused") };
    const chars = text.trim().length;
    if (calledTools || (chars < BRIEF.chars && SMALL_TALK.test(text.trim()))) {
      return { text, flaw: l10n.t("the model went on with the task instead") };
    }
    if (chars < LEAST_CHARS) return { text, flaw: l10n.t("it was empty") };
    if (REFUSAL.test(text.slice(0, 200))) return { text, flaw: l10n.t("the model declined to write it") };
    if (chars < Math.min(BRIEF.chars, earlier.length * BRIEF.ofEarlier)) {
      return { text, flaw: l10n.t("it left out most of the earlier summary") };
    }
    return { text: `${SCOPES[isWhole ? "whole" : "start"].heading}\n${text.trim()}` };
  } catch (error) {
    if (!(error instanceof Error) || error.name === "AbortError") throw error;
    return { text: "", flaw: error.message.replace(/[.。]$/, ""), error };
  }
}

/** A summary without what `appendFileLists` added. */
export function stripFileLists(text: string): string {
  return text.split(FOOTER)[0]?.trimEnd() ?? "";
}

/** Appends the files that were read and changed, which the log records more reliably than a model would. */
export function appendFileLists(summary: string, removed: HistoryUnit[]): string {
  const read = new Set<string>();
  const changed = new Set<string>();
  for (const { event } of removed.flatMap((unit) => unit.entries).reverse()) {
    if (!hasContent(event) || (event.type === "result" && event.failure && !event.changes)) continue;
    const { kind, files } = classifyContent(event);
    if (kind !== "diff") for (const path of files) (kind === "edit" ? changed : read).add(path);
  }
  const list = (label: string, paths: string[]): string =>
    paths.length > 0 ? `${label}: ${paths.slice(0, LISTED_FILES).join(" ")}` : "";
  const onlyRead = [...read].filter((path) => !changed.has(path));
  return [summary, FOOTER, list("Changed", [...changed]), list("Read", onlyRead)].filter(Boolean).join("\n");
}
