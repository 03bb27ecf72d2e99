import * as l10n from "@vscode/l10n";
import type { JoinBatch } from "../../changes/batch.ts";
import { Pipeline } from "../../context/index.ts";
import { joinText, listCalls } from "../../conversation/content.ts";
import type { Event } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { Ledger } from "../../usage/ledger.ts";
import { Mutex } from "../../waiting.ts";
import type { Agent, AgentRun } from "../agent.ts";
import { refuseIfStopped, type Tool, type ToolContext, type ToolOutput } from "../calls/tool.ts";
import { runLoop } from "../loop.ts";
import { setUp } from "../request/set-up.ts";
import { type Stop, stops } from "../stops.ts";
import {
  BRIEFING,
  describeUnfinished,
  NO_REPORT,
  parseSelfReport,
  reportFailure,
  type SelfReport,
  type SubAgentReport,
  writeRepairNote,
} from "./report.ts";

export interface SharedFile extends ToolOutput {
  path: string;
}

/** Runs one task in a conversation of its own, under the parent's permissions and caps. It cannot delegate further. */
export class SubAgent {
  readonly id: string;
  /** Resolves once the model starts to answer the first request, or the sub-agent has ended. */
  readonly hasResponded: Promise<void>;
  readonly #parent: Agent;
  readonly #agent: Agent;
  readonly #task: string;
  readonly #changed = new Set<string>();
  #markResponded!: () => void;

  constructor(parent: Agent, task: string, workspace: SharedWorkspace) {
    const { environment, conversation: root } = parent.run;
    const conversation = environment.store.create(root.header.project, root.header.id);
    const pipeline = new Pipeline(conversation, environment.shaper, parent.pipeline.policy, environment.maskSecrets);
    this.id = conversation.header.id;
    this.hasResponded = new Promise((resolve) => (this.#markResponded = resolve));
    this.#parent = parent;
    this.#task = task;
    this.#agent = {
      run: { ...parent.run, ask: (approval, withdrawn) => parent.run.ask({ ...approval, agent: task }, withdrawn) },
      pipeline,
      mutex: new Mutex(),
      callIds: new Set(),
      tools: () => environment.toolbox().tools.map((tool) => workspace.guard(tool, this.#changed)),
      catchUp: createPinCopier(parent.pipeline, pipeline),
      emit: (update) =>
        ["wait", "silent", "heard"].includes(update.type) ? parent.emit(update) : this.#markResponded(),
    };
    conversation.subscribe((event) => this.#copyToParentLog(event));
  }

  /** Never rejects: whatever goes wrong is in the report. */
  async run(shared: SharedFile[]): Promise<SubAgentReport> {
    this.#showProgress(true);
    const claim = await this.#work(shared).catch((error: unknown) => reportFailure(stops.error(error).text));
    this.#parent.run.environment.store.close(this.id);
    this.#markResponded();
    this.#showProgress(false);
    const { status, summary, need_decision } = claim;
    return { task: this.#task, status, summary, changed_files: [...this.#changed].sort(), need_decision };
  }

  async #work(shared: SharedFile[]): Promise<SelfReport> {
    const { pipeline } = this.#agent;
    // Up to the briefing, all sub-agents of one call log the same events, so their requests share a cached prefix.
    await setUp(this.#agent, this.#agent.tools());
    await this.#agent.catchUp();
    for (const { path, text, source } of shared) await pipeline.addAttachment(path, text, source);
    await pipeline.addNote(BRIEFING, true);
    await pipeline.addUser(this.#task);

    for (let isRepair = false; ; isRepair = true) {
      const stop = await this.#runToStop();
      if (stop.reason !== "done") return reportFailure(describeUnfinished(stop), this.#readLastReply());
      const parsed = parseSelfReport(this.#readLastReply());
      if ("claim" in parsed) return parsed.claim;
      const text = l10n.t("A sub-agent's report was not valid.");
      this.#parent.run.conversation.append({ type: "notice", kind: "bad-report", text });
      if (isRepair) return reportFailure(NO_REPORT, this.#readLastReply());
      await pipeline.addNote(writeRepairNote(parsed.problem));
    }
  }

  async #runToStop(): Promise<Stop> {
    return this.#agent.pipeline.conversation.append({ type: "stop", ...(await runLoop(this.#agent)) });
  }

  #readLastReply(): string {
    const reply = this.#agent.pipeline.view.history.lastReply?.entries[0]?.event;
    return reply?.type === "reply" ? joinText(reply.parts) : "";
  }

  /** Copies spending and rate-limit notices to the parent's log, so that its totals and caps need no other log. */
  #copyToParentLog(event: Event): void {
    const { conversation } = this.#parent.run;
    if (event.type === "notice" && event.kind === "rate-limit") {
      conversation.append({ type: "notice", kind: event.kind, text: event.text });
    }
    if (event.type !== "reply" && event.type !== "spend") return;
    const turn =
      event.type === "reply"
        ? { stage: event.stage, tools: listCalls(event.parts).map(({ name }) => name) }
        : { purpose: event.source };
    const { measure } = Ledger.of(this.#agent.pipeline.conversation.events).rows.at(-1) ?? {};
    conversation.append({ type: "spend", source: "subagent", charge: event.charge, agent: this.id, measure, ...turn });
    this.#showProgress(true);
  }

  #showProgress(running: boolean): void {
    const { pipeline, callIds } = this.#agent;
    const { conversation } = pipeline;
    this.#parent.emit({ type: "agent", id: this.id, conversation, task: this.#task, calls: callIds.size, running });
  }
}

/** Returns a function that copies the parent's pins into a sub-agent. Each call copies only those that are new. */
function createPinCopier(parent: Pipeline, child: Pipeline): () => Promise<void> {
  const inherited = new Set<EventId>();
  return async () => {
    for (const [id, versions] of parent.view.history.pinnedFiles) {
      const latest = versions.at(-1)?.event;
      if (latest && !inherited.has(id)) await child.pinFile(latest.path, latest.text);
      inherited.add(id);
    }
    for (const { id, state } of parent.view.blocks.slice()) {
      const event = parent.view.history.entries.get(id)?.event;
      if (state !== "pinned" || !event || event.type === "file" || inherited.has(id)) continue;
      inherited.add(id);
      const text = event.type === "reply" ? joinText(event.parts) : event.text;
      if (text === "") continue;
      if (event.type === "attachment" && event.image) child.addImage(event.label, event.image);
      else await child.addNote(`[Pinned by the user in the main conversation]\n${text}`);
      child.mark("pin", child.conversation.nextId - 1);
    }
  };
}

/**
 * Lets the sub-agents of one call change files one at a time, so that their changes do not interleave and each change
 * can be attributed to one of them.
 */
export class SharedWorkspace {
  readonly #run: AgentRun;
  readonly #mutex = new Mutex();

  constructor(run: AgentRun) {
    this.#run = run;
  }

  /** Wraps a tool for one sub-agent. The paths that it changes are added to `changed`. */
  guard(tool: Tool, changed: Set<string>): Tool {
    if (tool.readOnly) return tool;
    const { conversation, environment } = this.#run;
    const run = async (args: unknown, context: ToolContext): Promise<ToolOutput> => {
      // The watch in `context` would end only after the lock is released, and so include the next sub-agent's changes.
      const program = environment.recorder.watchProgram(context.signal);
      const runExclusively = <T>(job: () => Promise<T>): Promise<T> =>
        this.#mutex.run(async () => {
          refuseIfStopped(context.signal);
          const since = conversation.nextId;
          try {
            return await job();
          } finally {
            await program.end();
            // Only checkpoints can tell what a command changed. If they fail, the user has already had a notice.
            for (const { path } of await environment.recorder.listChangesSince(since).catch(() => []))
              changed.add(path);
          }
        });
      const { joinBatch: join } = context;
      const joinBatch: JoinBatch | undefined =
        join && ((call, commit) => join(call, (all) => runExclusively(() => commit(all))));
      const start = (): Promise<ToolOutput> => tool.run(args, { ...context, beforeProgram: program.begin, joinBatch });
      const output = await (joinBatch ? start() : runExclusively(start));
      for (const { path } of output.changes ?? []) changed.add(path);
      return output;
    };
    return { ...tool, run };
  }
}
