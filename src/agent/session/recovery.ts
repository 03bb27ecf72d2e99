import type { Pipeline } from "../../context/index.ts";
import type { Event } from "../../conversation/events.ts";
import { stops } from "../stops.ts";

/** Ends the run that a crash or a reload left open. Nothing is run again. */
export async function closeCrashedRun(pipeline: Pipeline): Promise<void> {
  const { conversation, view } = pipeline;
  const last = conversation.events.findLast(isPartOfRun);
  if (!last || last.type === "stop" || last.type === "rewind") return;
  const model = view.setup?.model;
  if (last.type === "request" && model && !conversation.events.slice(last.id).some(isOwnSpend)) {
    // The provider may bill a request whose answer we never saw.
    const usage = { input: last.measure.estimate, cacheRead: 0, cacheWrite: 0, output: 0 };
    const charge = { model: model.id, usage, estimated: true, prices: model.prices };
    conversation.append({ type: "spend", source: "cancelled", charge });
  }
  await pipeline.closeOpenCalls();
  conversation.append({ type: "stop", ...stops.interrupted() });
}

function isPartOfRun({ type }: Event): boolean {
  return ["user", "request", "reply", "result", "stop", "rewind"].includes(type);
}

function isOwnSpend(event: Event): boolean {
  return event.type === "spend" && (event.source === "failed" || event.source === "cancelled");
}
