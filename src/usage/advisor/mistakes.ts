// Advice on what the model got wrong: its tool calls, its sub-agents' reports and its summaries.
import * as l10n from "@vscode/l10n";
import type { Event } from "../../conversation/events.ts";
import type { Advice, AdvisorFacts } from "./finding.ts";
import { sliceWhole } from "../../text.ts";

const LEAST_UNKNOWN_CALLS = 2;
const REPORT_NOTE =
  "Sub-agent reports lacked fields. Check that work yourself. " +
  "Keep delegated tasks small, and end each with: report status, summary and need_decision.";

/** How much of a request is read, and quoted by the fix. */
const GOAL_CHARS = 600;
/** Fewer keywords, as in "go on", state no goal. */
const LEAST_KEYWORDS = 3;
const LEAST_SHARE_KEPT = 0.2;
const HAN = /\p{Script=Han}/u;

export function checkUnknownTools({ events, choices }: AdvisorFacts): Advice | undefined {
  const tools = events.findLast((event) => event.type === "setup")?.tools.map((tool) => tool.name) ?? [];
  const note = `The only tools are: ${tools.join(", ")}. Use these exact names.`;
  const unknown = listEventsSince(note, events)
    .filter((event) => event.type === "result")
    .filter(({ failure }) => failure === "unknown-tool");
  const lastUnknown = unknown.at(-1);
  if (!lastUnknown || unknown.length < LEAST_UNKNOWN_CALLS) return undefined;
  return {
    title: l10n.t("The model calls tools that it does not have"),
    evidence: l10n.t("{0} calls went to an unknown tool, most recently {1}.", unknown.length, lastUnknown.tool),
    message: lastUnknown.id,
    fix: choices.strategies.has("stages") ? { kind: "stable-tools" } : { kind: "note", text: note },
  };
}

export function checkAgentReports({ events }: AdvisorFacts): Advice | undefined {
  const notices = listEventsSince(REPORT_NOTE, events).filter((event) => event.type === "notice");
  const notice = notices.findLast(({ kind }) => kind === "bad-report");
  if (!notice) return undefined;
  return {
    title: l10n.t("A sub-agent's report had missing fields"),
    evidence: notice.text,
    message: notice.id,
    fix: { kind: "note", text: REPORT_NOTE },
  };
}

/** What happened after the model was last given this note. */
function listEventsSince(note: string, events: readonly Event[]): Event[] {
  return events.slice(events.findLastIndex((event) => event.type === "note" && event.text === note) + 1);
}

export function checkSummaryGoal({ events }: AdvisorFacts): Advice | undefined {
  const fold = events.findLast((event) => event.type === "fold" && event.summary);
  if (fold?.type !== "fold" || fold.depth !== "summary" || !fold.summary) return undefined;
  const edit = events.findLast((event) => event.type === "summary-edit" && event.fold === fold.id);
  const summary = edit?.type === "summary-edit" ? edit.text : fold.summary.text;
  const request = events.findLast(
    (event) => event.type === "user" && event.id < fold.id && listKeywords(event.text).length >= LEAST_KEYWORDS,
  );
  if (request?.type !== "user") return undefined;
  const goal = sliceWhole(request.text, 0, GOAL_CHARS);
  // Tokenfold adds a bracketed heading before the model's text, and a bracketed line with file lists after it.
  const [heading = ""] = /^\[.*\]\n/.exec(summary) ?? [];
  const body = summary.slice(heading.length);
  const [written = ""] = body.toLowerCase().split(/^\[.*\]$/m, 1);
  // Words cannot be matched across languages.
  if (HAN.test(goal) !== HAN.test(written)) return undefined;
  const keywords = listKeywords(goal);
  const kept = keywords.filter((word) => written.includes(word)).length;
  if (kept >= keywords.length * LEAST_SHARE_KEPT) return undefined;
  return {
    title: l10n.t("The summary misses the goal"),
    evidence: l10n.t("It has {0} of the {1} keywords in your request.", kept, keywords.length),
    message: request.id,
    fix: { kind: "edit-summary", fold: fold.id, text: `${heading}Goal, in the user's words: ${goal}\n${body}` },
  };
}

function listKeywords(text: string): string[] {
  const segments = new Intl.Segmenter(undefined, { granularity: "word" }).segment(text.slice(0, GOAL_CHARS));
  const words = [...segments].filter((each) => each.isWordLike).map((each) => each.segment.toLowerCase());
  return [...new Set(words.filter((word) => word.length >= (HAN.test(word) ? 2 : 4)))];
}
