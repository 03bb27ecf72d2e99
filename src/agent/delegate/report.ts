import * as l10n from "@vscode/l10n";
import * as z from "zod";
import { parseJson } from "../../json.ts";
import type { Stop } from "../stops.ts";

const SUMMARY_CHARS = 4000;
const FORMAT =
  '{"status":"done|partial|failed","summary":"what you found or did, brief but complete","need_decision":null or "a question"}';

/** Tells a sub-agent its role. It is the last message that all sub-agents of one call have in common. */
export const BRIEFING = `[You are a sub-agent. Others work beside you, so touch only what your task needs. You cannot ask the user. End with a reply of only this JSON: ${FORMAT}]`;

export const NO_REPORT = "It gave no valid report, so its work is unconfirmed.";

/** All that the parent receives of a sub-agent's work. */
export interface SubAgentReport extends SelfReport {
  task: string;
  /** This list comes from the recorded changes, never from what the sub-agent says. */
  changed_files: string[];
}

const STATUS_WORDS = new Map([
  ["completed", "done"],
  ["complete", "done"],
  ["success", "done"],
  ["ok", "done"],
  ["blocked", "partial"],
  ["error", "failed"],
]);

const selfReportSchema = z.object({
  status: z
    .string()
    .trim()
    .toLowerCase()
    .transform((word) => STATUS_WORDS.get(word) ?? word)
    .pipe(z.enum(["done", "partial", "failed"])),
  summary: z.string().trim().min(1).max(SUMMARY_CHARS),
  // A model may answer `true` instead of writing the question here.
  need_decision: z
    .union([z.string().trim().max(SUMMARY_CHARS), z.boolean(), z.null()])
    .transform((question) => (question === true ? "See the summary." : question || null)),
});

/** What a sub-agent says of its own work. */
export type SelfReport = z.output<typeof selfReportSchema>;

/** Parses the report's JSON object, ignoring any prose or code fence around it. */
export function parseSelfReport(reply: string): { claim: SelfReport } | { problem: string } {
  const starts = [reply.indexOf("{"), reply.lastIndexOf("\n{") + 1];
  const json = starts.map((start) => parseJson(reply.slice(start, reply.lastIndexOf("}") + 1))).find(Boolean);
  if (!json) return { problem: "it holds no valid JSON object" };
  const { data, error } = selfReportSchema.safeParse(json);
  if (data) return { claim: data };
  return { problem: error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; ") };
}

export function writeRepairNote(problem: string): string {
  return `[Your report is not valid: ${problem}. Reply with only this JSON: ${FORMAT}]`;
}

export function describeUnfinished({ reason, text }: Stop): string {
  return `It did not finish (${reason}): ${text}`;
}

/** A summary as the user reads it: without the words around it that are meant for the model. */
export function extractCause(summary: string): string {
  if (summary.startsWith(NO_REPORT)) return l10n.t("It gave no valid report, so its work is unconfirmed.");
  return summary.replace(/^It did not finish \([\w-]+\): | Its last words: .*/gs, "");
}

export function reportFailure(cause: string, lastWords = ""): SelfReport {
  const summary = lastWords ? `${cause} Its last words: ${lastWords}` : cause;
  return { status: "failed", summary: summary.slice(0, SUMMARY_CHARS), need_decision: null };
}
