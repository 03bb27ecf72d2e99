// The model's list of steps for longer work. The log holds each version, and the latest one counts.
import * as z from "zod";
import type { Pipeline } from "../context/index.ts";
import { listCurrentBranch } from "../conversation/conversation.ts";
import type { ChecklistEvent, ChecklistItem, Event } from "../conversation/events.ts";
import { TOOL } from "../conversation/tool-names.ts";
import { LIMITS } from "../limits.ts";
import type { Tool } from "./calls/tool.ts";

export const CHECKLIST_HEADING = "[Your checklist]";
const CHECKBOX = /^\s*(?:[-*]\s*)?\[([ x✓]?)\]\s*/i;

const schema = z.object({
  steps: z.array(z.string().max(LIMITS.checklistStepChars)).max(LIMITS.checklistSteps).describe("The whole list."),
});

export const checklistTool: Tool<z.output<typeof schema>> = {
  name: TOOL.checklist,
  description: "For long work, beside other calls. [x] marks done",
  schema,
  shown: schema.partial(),
  readOnly: true,
  async run({ steps }, { conversation }) {
    const items = steps.map(parseStep).filter(({ text }) => text !== "");
    conversation.append({ type: "checklist", items });
    const count = items.filter(({ done }) => done).length;
    const hint = count < items.length ? " Your final answer closes the list, so do not tick the last step." : "";
    return { text: `${count} of ${items.length} done.${hint}`, source: { kind: "other" } };
  },
};

/** A run that ends as done closes its checklist, even if some steps are not ticked. */
export function closesChecklist(event: Event): boolean {
  return event.type === "stop" && event.reason === "done";
}

function findChecklist(events: readonly Event[]): ChecklistEvent | undefined {
  const latest = listCurrentBranch(events).findLast((event) => event.type === "checklist" || closesChecklist(event));
  return latest?.type === "checklist" ? latest : undefined;
}

/** Sends an unfinished checklist again if a fold has removed the message that held it. */
export async function restateChecklist(pipeline: Pipeline): Promise<void> {
  const { events } = pipeline.conversation;
  const latest = events.findLast(({ type }) => type === "fold" || type === "request");
  const checklist = latest?.type === "fold" ? findChecklist(events) : undefined;
  if (!checklist || checklist.items.every(({ done }) => done)) return;

  const lines = checklist.items.map(({ text, done }) => `[${done ? "x" : " "}] ${text}`);
  const note = [CHECKLIST_HEADING, ...lines].join("\n");
  const call = events.findLast(({ type, id }) => type === "reply" && id < checklist.id);
  const isInRequest = pipeline.view.blocks.some(
    ({ id, complete, message }) => complete && (id === call?.id || (message.role === "user" && message.text === note)),
  );
  if (!isInRequest) await pipeline.addNote(note);
}

function parseStep(step: string): ChecklistItem {
  const mark = CHECKBOX.exec(step)?.[1]?.trim();
  return { text: step.replace(CHECKBOX, "").replaceAll(/\s+/g, " ").trim(), done: Boolean(mark) };
}
