import * as l10n from "@vscode/l10n";
import type { Event, ResultEvent } from "../../conversation/events.ts";
import { toolName } from "../tool-names.ts";
import type { Advice, Facts } from "./finding.ts";

const LEAST_UNKNOWN_CALLS = 2;
const LEAST_MALFORMED_CALLS = 3;
const REPORT_NOTE =
  "Sub-agent reports lacked fields. Check that work yourself. " +
  "Keep delegated tasks small, and end each with: report status, summary and need_decision.";

export function wrongTool({ events, choices }: Facts): Advice | undefined {
  const failed = (failure: ResultEvent["failure"], among: readonly Event[]): ResultEvent[] =>
    among.filter((event) => event.type === "result").filter((result) => result.failure === failure);
  const tools = events.findLast((event) => event.type === "setup")?.tools.map((tool) => tool.name) ?? [];
  const note = `The only tools are: ${tools.join(", ")}. Use these exact names.`;
  const unknown = failed("unknown-tool", since(note, events));
  const lastUnknown = unknown.at(-1);
  if (lastUnknown && unknown.length >= LEAST_UNKNOWN_CALLS) {
    return {
      title: l10n.t("The model calls tools that it does not have"),
      evidence: l10n.t("{0} calls went to an unknown tool, most recently {1}.", unknown.length, lastUnknown.tool),
      message: lastUnknown.id,
      fix: choices.strategies.has("stages") ? { kind: "switch-off", strategy: "stages" } : { kind: "note", text: note },
    };
  }
  const malformed = failed("bad-arguments", events);
  const lastMalformed = malformed.at(-1);
  if (!lastMalformed || malformed.length < LEAST_MALFORMED_CALLS || !choices.strategies.has("prefix")) return undefined;
  return {
    title: l10n.t("The model keeps misusing tools"),
    evidence: l10n.t(
      "{0} calls had wrong arguments, most recently to {1}.",
      malformed.length,
      toolName(lastMalformed.tool),
    ),
    message: lastMalformed.id,
    fix: { kind: "switch-off", strategy: "prefix" },
  };
}

export function badReport({ events }: Facts): Advice | undefined {
  const notices = since(REPORT_NOTE, events).filter((event) => event.type === "notice");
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
function since(note: string, events: readonly Event[]): Event[] {
  return events.slice(events.findLastIndex((event) => event.type === "note" && event.text === note) + 1);
}
