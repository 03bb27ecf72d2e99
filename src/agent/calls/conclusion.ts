// A reply may bring its final answer along with its check, which spares the request that would only say "done".
// The model wrote it before it saw any result, so it counts only where no result held anything that it must see.
import { commandKind, writesFiles } from "../../context/index.ts";
import type { Event, ReplyEvent } from "../../conversation/events.ts";
import type { Agent } from "../agent.ts";
import { NOTES } from "../request/prompt.ts";
import { refresh } from "../request/refresh.ts";
import type { Closing } from "./tool.ts";

/** Whether the run is over. The model is told of an answer that does not count. */
export async function conclude(agent: Agent, reply: ReplyEvent, closings: Closing[]): Promise<boolean> {
  const text = closings.findLast(({ answer }) => answer?.trim())?.answer;
  if (text === undefined) return false;
  const { conversation, view } = agent.pipeline;
  const hasWorked = conversation.events
    .slice(view.history.latestUser)
    .some((event) => isWork(event, conversation.events));
  // The check says nothing of what came after it.
  const isLast = closings.at(-1)?.answer === text;
  if (hasWorked && isLast && closings.every(({ isRoutine }) => isRoutine) && !(await hasNews(agent))) {
    conversation.append({ type: "answer", reply: reply.id, text });
    return true;
  }
  await agent.pipeline.addNote(NOTES.unanswered);
  return false;
}

/** A script in the scratch folder is how a question is looked into, and what tests leave behind is no work either. */
function isWork(event: Event, events: readonly Event[]): boolean {
  if (event.type === "result") return event.changes?.some(({ path }) => !path.startsWith("$SCRATCH/")) ?? false;
  if (event.type !== "change" || event.snapshot === undefined) return false;
  const start = events[event.start];
  const command = (start?.type === "start" && start.cause === "program" && start.subject) || "";
  return commandKind(command) !== "test" || writesFiles(command);
}

/** Such as a message that the user sent meanwhile, or the rules of a folder that was just edited. */
async function hasNews(agent: Agent): Promise<boolean> {
  const { conversation } = agent.pipeline;
  const { nextId } = conversation;
  await refresh(agent);
  return conversation.events.slice(nextId).some(({ type }) => type === "user" || type === "note");
}
