// What a run prints for scripts: the object of `--json` and the lines of `--json-stream`. Both are public formats, so
// they do not follow changes to the stored events.
import * as l10n from "@vscode/l10n";
import { describeSpend } from "../../agent/limits/budget.ts";
import type { Stop } from "../../agent/stops.ts";
import { describeCall, readArguments } from "../../conversation/calls.ts";
import { joinText, listCalls } from "../../conversation/content.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { Event } from "../../conversation/events.ts";
import type { Charge, EventId, Usage } from "../../conversation/measures.ts";
import { type Amounts, priceCharge, sumSpend } from "../../usage/cost.ts";
import { computeFigures } from "../../usage/figures.ts";
import { describeFileReading, describeSaving } from "../../usage/headline.ts";
import { Ledger } from "../../usage/ledger.ts";
import type { RunStatus } from "../exit-codes.ts";

/** What `--json` prints. src/manifest/reference.ts says what each field means. */
export interface RunResult {
  id: string | null;
  status: RunStatus;
  usage: Usage;
  runUsage: Usage;
  estimated: boolean;
  cost: Amounts | null;
  toolCalls: number;
  refusedCalls: { tool: string; subject: string; reason: string }[];
  changedFiles: string[];
  check: { command: string; exitCode: number | null; attempts: number } | null;
  message: string;
  answer: string;
}

/** What the command has seen of its run, beyond the log. */
interface RunRecord extends Pick<RunResult, "changedFiles" | "check"> {
  conversation: Conversation;
  /** The first event of this run. */
  start: EventId;
  /** Something needed approval, and there was no terminal to ask in. */
  lackedApproval: boolean;
}

interface StreamEvent {
  type: "start" | "reply" | "call" | "result" | "usage" | "fold" | "notice" | "check" | "end";
  [field: string]: unknown;
}

/** Builds the object that `--json` prints. `record` is absent if the run did not start. */
export function describeResult(stop: Stop, record?: RunRecord): RunResult {
  const { conversation, start = 0, changedFiles = [], check = null } = record ?? {};
  const events = conversation?.events ?? [];
  const { totals, rows } = Ledger.of(events);
  const last = events.findLast((event) => event.type === "reply");
  return {
    id: conversation && events.length > 0 ? conversation.header.id : null,
    ...decideStatus(stop, record),
    usage: totals.usage,
    runUsage: sumSpend(rows.filter(({ id }) => id >= start)).usage,
    estimated: totals.estimatedCalls > 0,
    cost: totals.unpricedCalls > 0 ? null : totals.cost,
    toolCalls: totals.toolCalls,
    refusedCalls: listRefusedCalls(events.slice(start)),
    changedFiles,
    check,
    answer: last && (last.id >= start || stop.reason === "done") ? joinText(last.parts) : "",
  };
}

function decideStatus({ reason, text }: Stop, record?: RunRecord): Pick<RunResult, "status" | "message"> {
  const { check, lackedApproval, changedFiles } = record ?? {};
  if (reason === "done" && check && check.exitCode !== 0) {
    return { status: "check-failed", message: l10n.t("The check failed: {0}", check.command) };
  }
  if (reason === "done" && !check && lackedApproval && changedFiles?.length === 0) {
    const message = l10n.t(
      "Nothing was changed, and a call that needed approval was refused. See --yes, --allow and --sandbox, or give --plan for a task that only reads.",
    );
    return { status: "refused", message };
  }
  return { status: reason, message: text };
}

function listRefusedCalls(events: Event[]): RunResult["refusedCalls"] {
  const calls = new Map(
    events.flatMap((event) => (event.type === "reply" ? listCalls(event.parts) : [])).map((call) => [call.id, call]),
  );
  return events.flatMap((event) => {
    if (event.type !== "result" || event.failure !== "denied") return [];
    const call = calls.get(event.callId);
    return { tool: event.tool, subject: call ? describeCall(call).subject : "", reason: event.text };
  });
}

export function describeTotals({ header, events }: Conversation): string {
  const figures = computeFigures(events);
  return [
    l10n.t("Conversation {0} has used {1}. Tool calls: {2}.", header.id, describeSpend(figures), figures.toolCalls),
    describeSaving(figures),
    describeFileReading(figures.reading),
  ]
    .filter(Boolean)
    .join(" ");
}

export function printEvent(event: StreamEvent): void {
  console.log(JSON.stringify(event));
}

export function streamEvents(conversation: Conversation): void {
  printEvent({ type: "start", id: conversation.header.id });
  conversation.subscribe((event) => describeEvent(event).forEach(printEvent));
}

function describeEvent(event: Event): StreamEvent[] {
  switch (event.type) {
    case "reply":
      return [
        { type: "reply", text: joinText(event.parts), reasoning: joinText(event.parts, "reasoning") },
        describeCharge("reply", event.charge),
        ...listCalls(event.parts).map((call): StreamEvent => ({
          type: "call",
          callId: call.id,
          tool: call.name,
          subject: describeCall(call).subject,
          arguments: readArguments(call),
        })),
      ];
    case "result": {
      const { callId, failure = null, trim, text, changes = [] } = event;
      return [{ type: "result", callId, failure, text: trim?.text ?? text, changes }];
    }
    case "spend":
      return [describeCharge(event.source, event.charge)];
    case "fold":
      return [{ type: "fold", before: event.before, after: event.after }];
    case "notice":
      return [{ type: "notice", text: event.text }];
    default:
      return [];
  }
}

function describeCharge(source: string, charge: Charge): StreamEvent {
  const { model, usage, estimated } = charge;
  const cost = priceCharge(charge);
  return { type: "usage", source, model, usage, estimated, cost: cost ? { [cost.currency]: cost.amount } : null };
}
