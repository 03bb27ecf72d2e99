// Writes a conversation in the Agent Trajectory Interchange Format, which Harbor and its benchmarks read.
import { version } from "../../package.json";
import { normalizeCall } from "../conversation/calls.ts";
import { type Content, joinText, listCalls } from "../conversation/content.ts";
import type { Event, FoldEvent, Header, ReplyEvent, ResultEvent } from "../conversation/events.ts";
import { type Charge, sumInputTokens } from "../conversation/measures.ts";
import { priceCharge } from "./cost.ts";
import { Ledger } from "./ledger.ts";

export interface StoredLog {
  header: Header;
  events: readonly Event[];
}

interface AtifStep {
  source: "system" | "user" | "agent";
  message: string;
  observation?: { results: object[] };
  extra?: object;
  [field: string]: unknown;
}

/** The ids of the sub-agents that a conversation paid for, whether or not they came to report. */
export function listSubAgents(events: readonly Event[]): string[] {
  return [...new Set(events.flatMap((event) => (event.type === "spend" && event.agent) || []))];
}

/** The totals include the sub-agents, whose own steps are in their embedded trajectories. */
export function buildTrajectory({ header, events }: StoredLog, subAgents: StoredLog[] = []): object {
  const setup = events.findLast((event) => event.type === "setup");
  const steps = buildSteps({ header, events }, new Set(subAgents.map((log) => log.header.id)));
  const { usage, cost, unpricedCalls, estimatedCalls } = Ledger.of(events).totals;
  const knownCost = unpricedCalls === 0 ? cost : {};
  return {
    schema_version: "ATIF-v1.7",
    session_id: header.parent ?? header.id,
    trajectory_id: header.id,
    agent: {
      name: "tokenfold",
      version,
      model_name: setup?.model.id,
      tool_definitions: setup?.tools.map((tool) => ({ type: "function", function: tool })),
      extra: { provider: setup?.model.provider, preset: setup?.preset },
    },
    steps: steps.map((step, index) => ({ step_id: index + 1, ...step })),
    final_metrics: {
      total_prompt_tokens: sumInputTokens(usage),
      total_completion_tokens: usage.output,
      total_cached_tokens: usage.cacheRead,
      total_cost_usd: Object.keys(knownCost).length === 1 ? knownCost.USD : undefined,
      total_steps: steps.length,
      extra: { cache_write_tokens: usage.cacheWrite, cost: knownCost, estimated: estimatedCalls > 0 },
    },
    subagent_trajectories: subAgents.length > 0 ? subAgents.map((log) => buildTrajectory(log)) : undefined,
    extra: { status: events.findLast((event) => event.type === "stop")?.reason },
  };
}

function buildSteps({ header, events }: StoredLog, embedded: Set<string>): AtifStep[] {
  const steps: AtifStep[] = [];
  const stepByCall = new Map<string, AtifStep>();
  for (const event of events) {
    if (event.type === "result") {
      stepByCall.get(event.callId)?.observation?.results.push(describeResult(event, embedded));
      continue;
    }
    const step = describeStep(event, embedded);
    if (!step) continue;
    if (event.id < (header.fork?.events ?? 0)) step.is_copied_context = true;
    steps.push({ timestamp: new Date(event.at).toISOString(), ...step, extra: { event: event.id, ...step.extra } });
    if (event.type === "reply") for (const { id } of listCalls(event.parts)) stepByCall.set(id, step);
  }
  return steps;
}

function describeStep(event: Event, embedded: Set<string>): AtifStep | undefined {
  switch (event.type) {
    case "setup":
      return { source: "system", message: event.system };
    case "note":
      return { source: "system", message: event.text };
    case "user":
      return { source: "user", message: event.text };
    case "attachment":
      return { source: "user", message: readSentContent(event), extra: { attachment: event.label } };
    case "file":
      return { source: "user", message: event.update?.diff ?? event.text, extra: { pinned_file: event.path } };
    case "reply":
      return describeReply(event);
    case "spend":
      // A summary or a failed attempt left no reply, but it was paid for.
      if (event.agent !== undefined && embedded.has(event.agent)) return undefined;
      return { source: "agent", message: "", ...describeCharge(event.charge), extra: { call: event.source } };
    case "fold":
      return describeFold(event);
    case "rewind":
      return { source: "system", message: "The user went back to an earlier point.", extra: { rewind_to: event.to } };
    default:
      return undefined;
  }
}

function describeReply({ parts, charge }: ReplyEvent): AtifStep {
  const calls = listCalls(parts).map((call) => {
    const { written } = normalizeCall(call);
    const fields = written ? { arguments: written } : { extra: { malformed: call.arguments } };
    return { tool_call_id: call.id, function_name: call.name, arguments: {}, ...fields };
  });
  return {
    source: "agent",
    message: joinText(parts),
    reasoning_content: joinText(parts, "reasoning") || undefined,
    ...(calls.length > 0 && { tool_calls: calls, observation: { results: [] } }),
    ...describeCharge(charge),
  };
}

function describeResult(result: ResultEvent, embedded: Set<string>): object {
  const { callId, source, failure, trim, tokens } = result;
  const agents = source.kind === "report" ? source.agents.filter((id) => embedded.has(id)) : undefined;
  return {
    source_call_id: callId,
    content: readSentContent(result),
    subagent_trajectory_ref: agents?.map((id) => ({ trajectory_id: id })),
    extra: { event: result.id, failure, tokens_before_trimming: trim && tokens },
  };
}

function describeFold({ summary, stubs, removed, depth, reason, before, after }: FoldEvent): AtifStep {
  const shortened = stubs.map(({ target }) => target);
  return {
    source: "system",
    message: `Folded the history from ${before} to ${after} tokens.`,
    observation: summary && { results: [{ content: summary.text }] },
    extra: {
      context_management: { type: summary ? "compaction" : "pruning", boundary: summary ? "replace" : "truncate" },
      fold: { depth, reason, before, after, shortened, removed },
    },
  };
}

function describeCharge(charge: Charge): object {
  const { model, usage, estimated, reasoning } = charge;
  const cost = priceCharge(charge);
  return {
    model_name: model,
    llm_call_count: 1,
    metrics: {
      prompt_tokens: sumInputTokens(usage),
      completion_tokens: usage.output,
      cached_tokens: usage.cacheRead,
      cost_usd: cost?.currency === "USD" ? cost.amount : undefined,
      extra: { cache_write_tokens: usage.cacheWrite, reasoning_tokens: reasoning, cost, estimated },
    },
  };
}

/** A trajectory shows what the model saw. The log keeps the whole text. */
function readSentContent({ text, trim }: Content): string {
  return trim?.text ?? text;
}
