import { type CallArguments, describeCall, normalizeCall } from "../../conversation/calls.ts";
import type { ToolCall } from "../../conversation/content.ts";
import { isRecord, parseJson } from "../../json.ts";
import type { AgentLine, CallLabel } from "../../protocol.ts";
import { takeExcerpt } from "./excerpt.ts";
import { extractCause, type SubAgentReport } from "../../agent/delegate/report.ts";
import type { ResultEvent } from "../../conversation/events.ts";
import type { Ledger } from "../../usage/ledger.ts";
import { sumUsedTokens } from "../../usage/cost.ts";

const SUBJECT_CHARS = 200;

export function labelCall(call: ToolCall): CallLabel {
  const { subject, places } = describeCall(call);
  return {
    tool: takeExcerpt(call.name, SUBJECT_CHARS).text,
    subject: takeExcerpt(subject, SUBJECT_CHARS).text,
    places: places.length,
  };
}

/** Writes one argument on each line, without JSON's escapes. A malformed call is shown as written. */
export function describeArguments(call: ToolCall): string {
  const { args, problems } = normalizeCall(call);
  if (problems.length > 0) return call.arguments;
  const listFields = (fields: CallArguments): string[] =>
    Object.entries(fields).flatMap(([name, value]) =>
      Array.isArray(value) && value.length > 0 && value.every(isRecord)
        ? value.flatMap(listFields)
        : `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
    );
  return listFields("edits" in args ? { edits: args.edits } : args).join("\n");
}

export function describeAgent(agent: Omit<AgentLine, "tokens" | "cost">, ledger: Ledger): AgentLine {
  const spend = ledger.totals.byAgent[agent.id];
  return { ...agent, tokens: spend && sumUsedTokens(spend.usage), cost: spend?.cost ?? {} };
}

/** The sub-agents behind a `delegate` result. */
export function listReportedAgents({ source, text }: ResultEvent, ledger: Ledger): AgentLine[] {
  if (source.kind !== "report") return [];
  const reports = parseJson(text) as SubAgentReport[] | undefined;
  return source.agents.map((id, index) => {
    const { task = "", status = "failed", summary = "", need_decision } = reports?.[index] ?? {};
    const cause = status === "done" ? undefined : extractCause(summary);
    return describeAgent({ id, task, status, cause, question: need_decision ?? undefined }, ledger);
  });
}
