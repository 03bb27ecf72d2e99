import * as l10n from "@vscode/l10n";
import type { EventId } from "../../conversation/measures.ts";
import { hasContent } from "../view/block.ts";
import type { Unit } from "../view/history.ts";
import type { Request } from "../view/request.ts";
import type { View } from "../view/view.ts";

export interface Summariser {
  /**
   * Sends a summary request of about `tokens` and logs its spend. `complete` is false for a reply that was cut or
   * refused. A rejection leaves the history as it is; an `AbortError` ends the fold altogether.
   */
  (request: Request, tokens: number): Promise<{ text: string; complete: boolean; calledTools?: boolean }>;
  /** The largest request that the summary's model takes, where that is not the conversation's own. */
  room?(): Promise<number>;
}

export const SUMMARY_INSTRUCTION = `Pause the work and call no tool. Write a summary of this conversation to replace its older turns. Use under 400 words, in the user's language, under these headings:
Goal: the current request; mark earlier ones as done or dropped.
Done so far
Findings: what each file read showed, with exact names, lines and error text.
Files changed
State
Next step`;
const INSTRUCTION_TOKENS = 90;

const HEADING = "[Summary of the turns that were folded]\n";
const FOOTER = "[Older turns are left out; recall with a pattern searches them.]";
const LEAST_CHARS = 12;
/** A summary this short must be neither small talk nor a fraction of the one that it replaces. */
const BRIEF = { chars: 200, ofEarlier: 0.25 };
const LISTED = { files: 30, names: 200 };
const REFUSAL =
  /^\W*(?:(?:i['’]?m |i am )?sorry|i apologi[sz]e|unfortunately|as an ai|i (?:can['’]?t|cannot|can not|won['’]?t|will not|refuse|must decline)|(?:i['’]m|i am) (?:unable|not able|afraid)|很?抱歉|对不起|我(?:无法|不能))/i;
const SMALL_TALK = /^\W*(?:(?:sure|ok|okay|let me|let['’]s|i will|i['’]ll)\b|好的|让我|我[将会来])[^:：\n]*$/i;

/** Asks with the request as it stands, which the cache already holds, or with as much of its start as fits. */
export function summaryRequest(view: View, limit: number): { request: Request; tokens: number; seen: Set<EventId> } {
  const { blocks } = view;
  const request = view.request();
  let tokens = view.measure().tokens + INSTRUCTION_TOKENS;
  let count = blocks.length;
  while (count > 0 && (tokens > limit || request.messages[count]?.role === "tool")) {
    count -= 1;
    tokens -= blocks[count]?.tokens ?? 0;
  }
  request.messages = [...request.messages.slice(0, count), { role: "user", text: SUMMARY_INSTRUCTION }];
  request.boundaries = request.boundaries.filter((boundary) => boundary <= Math.min(count, view.intact));
  const seen = new Set(blocks.slice(0, count).map((block) => block.id));
  return { request, tokens: view.calibration.estimate(tokens), seen };
}

/** A summary, with why it must not be used if it fails its check. */
export async function askForSummary(
  summarise: Summariser,
  request: Request,
  tokens: number,
  earlier: string,
): Promise<{ text: string; flaw?: string }> {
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
    return { text };
  } catch (error) {
    if (!(error instanceof Error) || error.name === "AbortError") throw error;
    return { text: "", flaw: error.message.replace(/[.。]$/, "") };
  }
}

export function withHeading(text: string): string {
  return HEADING + text.trim();
}

/** A summary without what `withFacts` added. */
export function withoutFacts(text: string): string {
  return text.split(FOOTER)[0]?.trimEnd() ?? "";
}

/** Adds what the log knows better than any model: the files read and changed, and the names met last. */
export function withFacts(summary: string, removed: Unit[], names: string[]): string {
  const read = new Set<string>();
  const changed = new Set<string>();
  for (const { event } of removed.flatMap((unit) => unit.entries).reverse()) {
    if (!hasContent(event) || (event.type === "result" && event.failure)) continue;
    if (event.source.kind === "read") read.add(event.source.path);
    if (event.source.kind === "edit") for (const path of event.source.paths) changed.add(path);
  }
  const list = (label: string, items: string[], most: number): string =>
    items.length > 0 ? `${label}: ${items.slice(0, most).join(" ")}` : "";
  const onlyRead = [...read].filter((path) => !changed.has(path));
  return [
    summary,
    FOOTER,
    list("Changed", [...changed], LISTED.files),
    list("Read", onlyRead, LISTED.files),
    list("Names", names, LISTED.names),
  ]
    .filter((line) => line !== "")
    .join("\n");
}
