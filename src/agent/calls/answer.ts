import * as l10n from "@vscode/l10n";
import { EditBatch, type JoinBatch } from "../../changes/batch.ts";
import type { ProgramWatch } from "../../changes/recorder.ts";
import { listCalls, type ToolCall } from "../../conversation/content.ts";
import type { ReplyEvent } from "../../conversation/events.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import { describeError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import type { Agent, AgentRun } from "../agent.ts";
import type { Approval, Verdict } from "./approval.ts";
import { LiveOutput } from "./live-output.ts";
import { checkArguments } from "./schemas.ts";
import {
  createPlanModeError,
  refuseIfStopped,
  type Tool,
  type ToolContext,
  ToolError,
  type ToolOutput,
} from "./tool.ts";

const SHOWN_NAME_CHARS = 80;

interface PendingCall {
  call: ToolCall;
  tool?: Tool;
  /** Set if the call must not run whatever its tool is, for example because the reply was cut off. */
  refusal?: ToolError;
  joinBatch?: JoinBatch;
}

/**
 * Runs a reply's calls and logs their results in order. Consecutive read-only calls run in parallel, and consecutive
 * edits are written as one batch.
 */
export async function answerCalls(agent: Agent, reply: ReplyEvent, tools: readonly Tool[]): Promise<void> {
  const jobs = listCalls(reply.parts).map((call, index): PendingCall => ({
    call,
    tool: tools.find((tool) => tool.name === call.name),
    refusal: findRefusal(reply, index),
  }));
  for (const group of groupJobs(jobs)) {
    const batch = new EditBatch();
    const reserved = group.map((job) => ({ job, slot: isEdit(job.call) ? batch.reserve() : undefined }));
    const started = reserved.map(({ job, slot }) => {
      return {
        call: job.call,
        output: runCall(agent, { ...job, joinBatch: slot?.join }, tools).finally(slot?.leave),
      };
    });
    for (const { call, output } of started) {
      await agent.pipeline.addResult({ callId: call.id, tool: call.name, ...(await output) });
    }
  }
}

/** Runs a call that the user gave, and logs no result. A command needs approval only if it would leave the sandbox. */
export function runUserCall(agent: Agent, name: string, args: object): Promise<ToolOutput> {
  const { run } = agent;
  const ask: AgentRun["ask"] = async (approval, withdrawn) =>
    approval.kind === "command" && approval.sandbox !== "left" ? { allow: true } : run.ask(approval, withdrawn);
  const tools = agent.tools();
  const call: ToolCall = { type: "call", id: "", name, arguments: JSON.stringify(args) };
  const job = { call, tool: tools.find((tool) => tool.name === name) };
  return runCall({ ...agent, run: { ...run, ask }, emit: () => {} }, job, tools);
}

function createToolContext(agent: Agent, job: PendingCall, program: ProgramWatch, live: LiveOutput): ToolContext {
  const { run, pipeline } = agent;
  return {
    signal: run.signal,
    conversation: pipeline.conversation,
    view: pipeline.view,
    policy: pipeline.policy,
    ask: mayChangeFiles(job) ? (approval) => askUnlessPlanning(run, approval) : run.ask,
    async beforeProgram(subject, alsoCover) {
      const checkpoint = await program.begin(subject, alsoCover);
      // The user may have switched to plan mode while a large workspace was being copied.
      refuseIfReadOnly(run);
      return checkpoint;
    },
    isPlanning: () => run.isReadOnly(),
    refuseIfReadOnly: () => refuseIfReadOnly(run),
    joinBatch: job.joinBatch,
    readEarlierState: () => run.environment.recorder.readEarlierState(),
    onOutput: (output) => live.update(output),
  };
}

/** If the user switches to plan mode while the question is open, the question is withdrawn and the call fails. */
async function askUnlessPlanning(run: AgentRun, approval: Approval): Promise<Verdict> {
  refuseIfReadOnly(run);
  const planning = new AbortController();
  const unsubscribe = run.conversation.subscribe((event) => {
    if (event.type === "mode" && event.mode === "plan") planning.abort();
  });
  const verdict = await run.ask(approval, planning.signal).finally(unsubscribe);
  refuseIfStopped(run.signal);
  if (planning.signal.aborted) throw createPlanModeError();
  return verdict;
}

function refuseIfReadOnly(run: AgentRun): void {
  if (run.mode() === "plan") throw createPlanModeError();
  if (!run.isReadOnly()) return;
  const text = l10n.t("A review only reads");
  throw new ToolError("Not run: a review is read-only. Report it as a finding.", "denied", { text });
}

function findRefusal({ finish }: ReplyEvent, index: number): ToolError | undefined {
  if (finish === "length") return new ToolError("Not run: your reply was cut at the output limit. Send less at once.");
  if (finish !== "complete") return new ToolError("Not run: your reply did not finish.");
  if (index >= LIMITS.callsPerReply) return new ToolError(`Not run: at most ${LIMITS.callsPerReply} calls in a reply.`);
  return undefined;
}

function mayChangeFiles({ tool, refusal }: PendingCall): boolean {
  return tool !== undefined && !tool.readOnly && !refusal;
}

export function isEdit({ name }: ToolCall): boolean {
  return name === TOOL.edit || name === TOOL.write;
}

function groupJobs(jobs: PendingCall[]): PendingCall[][] {
  const classify = (job: PendingCall): unknown => {
    if (!mayChangeFiles(job)) return "reading";
    return isEdit(job.call) ? "editing" : job;
  };
  const groups: PendingCall[][] = [];
  for (const [index, job] of jobs.entries()) {
    const previous = jobs[index - 1];
    if (previous && classify(previous) === classify(job)) groups.at(-1)?.push(job);
    else groups.push([job]);
  }
  return groups;
}

/** Never rejects: whatever goes wrong is a result that the model can act on. */
async function runCall(agent: Agent, job: PendingCall, tools: readonly Tool[]): Promise<ToolOutput> {
  try {
    const tool = requireRunnableTool(agent, job, tools);
    const args = checkArguments(tool, job.call);
    agent.emit({ type: "tool-start", callId: job.call.id, tool: tool.name });
    const program = agent.run.environment.recorder.watchProgram(agent.run.signal);
    const live = new LiveOutput(agent.run.environment.maskSecrets, (output) =>
      agent.emit({ type: "tool-output", callId: job.call.id, output }),
    );
    return await runWithHooks(agent.run, job.call, createToolContext(agent, job, program, live), (context) =>
      tool.run(args, context).finally(() => live.end()),
    ).finally(() => program.end());
  } catch (error) {
    const source = { kind: "other" } as const;
    if (error instanceof ToolError)
      return { text: error.message, source, failure: error.failure, forUser: error.forUser };
    if (agent.run.signal.aborted) return { text: "Interrupted, effects unknown.", source, failure: "interrupted" };
    return { text: `Failed: ${describeError(error)}`, source, failure: "error" };
  }
}

async function runWithHooks(
  { environment: { hooks }, ask }: AgentRun,
  call: ToolCall,
  context: ToolContext,
  runTool: (context: ToolContext) => Promise<ToolOutput>,
): Promise<ToolOutput> {
  // Hooks get the run's own `ask`, because the one in `context` may refuse in plan mode.
  const before = await hooks.beforeTool(call, { ...context, ask });
  const checkEditHooks = (paths: string[]): Promise<string[]> => {
    const edits = paths.map((path) => ({ path }));
    return hooks.beforeTool({ ...call, name: TOOL.edit, arguments: JSON.stringify({ edits }) }, { ...context, ask });
  };
  const output = await runTool({ ...context, checkEditHooks });
  // The call has already run, so its result is kept even if the user presses Stop during a hook.
  const after = output.failure ? [] : await hooks.afterTool(call, output, { ...context, ask }).catch(() => []);
  return { ...output, text: [output.text, ...before, ...after].join("\n") };
}

function requireRunnableTool({ run }: Agent, { call, tool, refusal }: PendingCall, tools: readonly Tool[]): Tool {
  if (refusal) throw refusal;
  refuseIfStopped(run.signal);
  if (!tool) {
    const names = tools.map(({ name }) => name).join(", ");
    throw new ToolError(
      `Unknown tool "${call.name.slice(0, SHOWN_NAME_CHARS)}". Use one of: ${names}.`,
      "unknown-tool",
    );
  }
  if (!tool.readOnly && !tool.checksPlanMode) refuseIfReadOnly(run);
  return tool;
}
