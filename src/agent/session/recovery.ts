import type { Pipeline } from "../../context/index.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { Event, StartEvent } from "../../conversation/events.ts";
import { logsEveryStart } from "../../conversation/store/migrate.ts";
import type { Environment } from "../agent.ts";
import { isEdit } from "../calls/answer.ts";
import { stops } from "../stops.ts";

const SHOWN_CHARACTERS = 200;

/** Ends the run that a crash or a reload left open, and the commands that it left behind. Nothing is run again. */
export async function closeCrashedRun(pipeline: Pipeline, environment: Environment): Promise<void> {
  const { conversation, view } = pipeline;
  const hasRunPrograms = conversation.events.some((event) => event.type === "start" && event.cause === "program");
  const haveProgramsEnded = !hasRunPrograms || (await environment.endLeftovers());
  const last = conversation.events.findLast(isPartOfRun);
  const started = listStartsSince(conversation, last);
  await environment.recorder.closeInterrupted();
  if (!last || last.type === "stop" || last.type === "rewind") return;

  const model = view.setup?.model;
  if (last.type === "request" && model && !conversation.events.slice(last.id).some(isOwnSpend)) {
    // The provider may bill a request whose answer we never saw.
    const usage = { input: last.measure.estimate, cacheRead: 0, cacheWrite: 0, output: 0 };
    const charge = { model: model.id, usage, estimated: true, prices: model.prices };
    conversation.append({ type: "spend", source: "cancelled", charge });
  }
  // Calls that can change something run one at a time, except that neighbouring edits are written together.
  const open = view.history.listOpenCalls();
  const batchStart = conversation.events.findLast((event) => event.type === "reply");
  for (const [index, call] of open.entries()) {
    const edits = open.slice(0, index + 1).every(isEdit) && listStartsSince(conversation, batchStart);
    const text = describeOpenCall(
      edits ? edits.filter(({ cause }) => cause === "edit") : index === 0 ? started : [],
      haveProgramsEnded,
    );
    const source = { kind: "other" } as const;
    await pipeline.addResult({ callId: call.id, tool: call.name, text, source, failure: "interrupted" });
  }
  const program = started?.findLast(({ cause }) => cause === "program")?.subject?.slice(0, SHOWN_CHARACTERS);
  conversation.append({ type: "stop", ...stops.interrupted(program, haveProgramsEnded) });
}

/** Lists the edits and programs that began after `last`. It returns undefined if the log cannot tell. */
function listStartsSince({ header, events }: Conversation, last?: Event): StartEvent[] | undefined {
  const id = last?.id ?? 0;
  if (!logsEveryStart(header, events, id)) return undefined;
  return events.slice(id).filter((event) => event.type === "start");
}

function describeOpenCall(started: StartEvent[] | undefined, haveProgramsEnded: boolean): string {
  if (started?.length === 0) return "Not run: Tokenfold was closed first.";
  const unknown = "Interrupted, effects unknown.";
  if (!started?.some(({ cause }) => cause === "program")) return unknown;
  return `${unknown} ${haveProgramsEnded ? "It is no longer running." : "It may still be running."}`;
}

function isPartOfRun({ type }: Event): boolean {
  return ["user", "request", "reply", "result", "stop", "rewind"].includes(type);
}

function isOwnSpend(event: Event): boolean {
  return event.type === "spend" && (event.source === "failed" || event.source === "cancelled");
}
