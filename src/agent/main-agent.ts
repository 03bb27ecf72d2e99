import type { Pipeline } from "../context/index.ts";
import { listCalls } from "../conversation/content.ts";
import type { Agent, AgentRun, Environment, LiveUpdate, Mode, Operation, RequestContext } from "./agent.ts";
import { askTool } from "./ask-tool.ts";
import type { Tool, ToolDeclaration } from "./calls/tool.ts";
import { checklistTool } from "./checklist.ts";
import { Budget } from "./limits/budget.ts";
import { createDelegateTool, delegateDeclaration } from "./delegate/tool.ts";
import { readMaskedGuidance, warnOnce } from "./guidance/deliver.ts";
import type { StartingGuidance } from "./guidance/guide.ts";
import { createStopCheck } from "./stop-check.ts";
import type { Inbox } from "./session/inbox.ts";
import { describeStoppedCommands } from "./request/prompt.ts";
import { setUp, type StepSetup } from "./request/set-up.ts";
import { type Mutex, unlessAborted } from "../waiting.ts";

export interface SessionParts {
  environment: Environment;
  pipeline: Pipeline;
  inbox: Inbox;
  mutex: Mutex;
  mode: () => Mode;
  emit: (update: LiveUpdate) => void;
}

/** The agent that the user talks to, for one run. */
export function createMainAgent(parts: SessionParts, signal: AbortSignal): Agent {
  const { environment, pipeline, inbox, mutex, emit } = parts;
  const run = startRun(parts, signal);
  const calls = pipeline.conversation.events.flatMap((event) => (event.type === "reply" ? listCalls(event.parts) : []));
  const agent: Agent = {
    run,
    pipeline,
    mutex,
    emit,
    callIds: new Set(calls.map(({ id }) => id)),
    tools: () => listMainTools(environment, createDelegateTool(agent)),
    mayFinish: createStopCheck({ run, pipeline }),
    async catchUp() {
      const stopped = environment.toolbox().takeStopped();
      if (stopped.length > 0) await pipeline.addNote(describeStoppedCommands(stopped));
      await deliverMessages(agent, inbox);
    },
  };
  return agent;
}

/** Sets up the main agent's next request, without a run that would send it. */
export function setUpMainRequest(context: RequestContext): Promise<StepSetup<ToolDeclaration>> {
  return setUp(context, listMainTools(context.run.environment, delegateDeclaration));
}

function listMainTools<T extends ToolDeclaration>(environment: Environment, delegate: T): (T | Tool)[] {
  return [...environment.toolbox().tools, delegate, askTool, checklistTool];
}

export async function deliverMessages(context: RequestContext, inbox: Inbox): Promise<void> {
  await addBriefOnce(context, inbox.texts);
  await inbox.deliver(context);
}

/** Adds the workspace overview before the first message. It is never changed or folded. */
async function addBriefOnce({ pipeline, run }: RequestContext, waiting: string[]): Promise<void> {
  if (waiting.length === 0 || !pipeline.policy.strategies.has("economy")) return;
  const entries = [...pipeline.view.history.entries.values()];
  if (entries.some(({ event }) => event.type === "user" || (event.type === "note" && event.shared))) return;
  await pipeline.addNote(await run.environment.toolbox().brief(waiting.join("\n"), run.signal), true);
}

export function startRun(parts: SessionParts, signal: AbortSignal): AgentRun {
  const operation = startOperation(parts, signal);
  return { ...operation, budget: new Budget(operation) };
}

export function startOperation(
  { environment, pipeline, mode }: Pick<SessionParts, "environment" | "pipeline" | "mode">,
  signal: AbortSignal,
): Operation {
  const ask: Operation["ask"] = async (approval, withdrawn) => {
    const stopped = { allow: false, reason: "The run was stopped." } as const;
    const ended = withdrawn ? AbortSignal.any([signal, withdrawn]) : signal;
    if (ended.aborted) return stopped;
    try {
      return await unlessAborted(environment.ask(approval, ended), ended);
    } catch (error) {
      if (ended.aborted) return stopped;
      throw error;
    }
  };
  let guidance: Promise<StartingGuidance> | undefined;
  return {
    environment,
    conversation: pipeline.conversation,
    signal,
    readStartingGuidance: () => (guidance ??= readMaskedGuidance(environment, warnOnce(pipeline.conversation))),
    mode,
    isReadOnly() {
      const { entries, latestUser = -1 } = pipeline.view.history;
      const message = entries.get(latestUser)?.event;
      return mode() === "plan" || (message?.type === "user" && message.readOnly === true);
    },
    ask,
  };
}
