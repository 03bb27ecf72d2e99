import * as l10n from "@vscode/l10n";
import { setMaxListeners } from "node:events";
import { ChangeHistory } from "../../changes/history.ts";
import {
  createPolicy,
  findResendPoint,
  findRetryPoint,
  type History,
  Pipeline,
  type RequestPreview,
} from "../../context/index.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import type { FoldEvent, StopEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { Mutex } from "../../waiting.ts";
import type { Agent, Environment, LiveUpdate, Mode } from "../agent.ts";
import { LiveOutput } from "../calls/live-output.ts";
import { isReview, type Shortcut } from "../guidance/guide.ts";
import { runLoop } from "../loop.ts";
import { createMainAgent, type SessionParts, setUpMainRequest, startOperation, startRun } from "../main-agent.ts";
import { estimateSwitch, previewRequest, type SwitchCost } from "../request/preview.ts";
import { createSummariser } from "../request/summariser.ts";
import { chooseModel } from "../settings.ts";
import { type Stop, stops } from "../stops.ts";
import { enforceCheck, type FinalCheck } from "./final-check.ts";
import { expandInput, Inbox } from "./inbox.ts";
import { checkInput, type UserInput } from "./input.ts";
import { closeCrashedRun } from "./recovery.ts";

export interface BackgroundWatch {
  refresh(): void;
  end(): void;
}

/** A conversation that the user can drive. It has at most one run at a time. */
export class Session {
  readonly conversation: Conversation;
  readonly pipeline: Pipeline;
  /** The history of file changes. It is absent if checkpoints are switched off. */
  readonly changes?: ChangeHistory;
  readonly #parts: SessionParts;
  readonly #listeners = new Set<(update: LiveUpdate) => void>();
  readonly #check?: FinalCheck;
  #mode: Mode;
  #controller = createController();
  #run?: Promise<StopEvent>;
  #stopping?: Promise<void>;

  constructor(conversation: Conversation, environment: Environment, check?: FinalCheck) {
    this.conversation = conversation;
    this.pipeline = new Pipeline(conversation, environment.shaper, createPolicy("balanced"), environment.maskSecrets);
    this.#check = check;
    const { checkpoints, recorder } = environment;
    this.changes =
      checkpoints &&
      new ChangeHistory({
        pipeline: this.pipeline,
        checkpoints,
        recorder,
        isRunning: () => this.running,
        whenIdle: (job) => this.#whenIdle(job),
      });
    this.#mode = conversation.events.findLast((event) => event.type === "mode")?.mode ?? "act";
    this.#parts = {
      environment,
      pipeline: this.pipeline,
      inbox: new Inbox(() => this.#emit({ type: "queue", messages: this.#parts.inbox.messages })),
      mutex: new Mutex(),
      mode: () => this.#mode,
      emit: (update) => this.#emit(update),
    };
    const { hooks } = environment;
    hooks.onDidChangeRunning(() => this.#emit({ type: "hook", command: hooks.running[0] }));
    // If the log cannot be written, the user's next action fails in the same way and reports it.
    this.#parts.mutex.run(() => closeCrashedRun(this.pipeline, environment)).catch(() => undefined);
  }

  get running(): boolean {
    return this.#run !== undefined;
  }

  get mode(): Mode {
    return this.#mode;
  }

  /** The messages that wait for the next turn. */
  get queued(): string[] {
    return this.#parts.inbox.texts;
  }

  /** Returns the function that ends the subscription. */
  subscribe(listener: (update: LiveUpdate) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Starts a run, or joins the one under way at its next turn. Rejects only where the message is not in the log. */
  async send(input: UserInput): Promise<StopEvent> {
    checkInput(input);
    if (this.#stopping) await this.#stopping;
    const isShortcut = !this.running && input.text.trimStart().startsWith("/");
    const { inbox, environment } = this.#parts;
    // A review in the middle of a run would see half of the work, and forbid the rest.
    if (this.running && isReview(input.text)) inbox.hold(input);
    // Expanding now refuses a `/review` with no changes before it costs a request.
    else inbox.add(isShortcut ? await expandInput(environment, input) : input);
    return this.resume();
  }

  /** Takes back a message that waits for the next turn. Undefined where that is too late. */
  withdraw(text: string): UserInput | undefined {
    return this.#parts.inbox.withdraw(text);
  }

  async resume(): Promise<StopEvent> {
    if (this.#stopping) await this.#stopping;
    if (!this.#run) {
      this.#run = this.#drive(createMainAgent(this.#parts, this.#controller.signal));
      this.#emit({ type: "running", running: true });
    }
    return this.#run;
  }

  /** Resolves once the log is complete and no process is left. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#halt().finally(() => {
      this.#controller = createController();
      this.#stopping = undefined;
    }));
  }

  /** Replaces one of the user's messages and all that followed it. */
  async resend(id: EventId, input: UserInput): Promise<StopEvent> {
    checkInput(input);
    const expanded = await expandInput(this.#parts.environment, input);
    await this.#rewind((history) => findResendPoint(history, id));
    return this.send(expanded);
  }

  /** Rewinds to a message and asks the model again. If `id` is a stop event, it only resumes. */
  async retry(id: EventId): Promise<StopEvent> {
    if (this.conversation.events[id]?.type !== "stop") await this.#rewind((history) => findRetryPoint(history, id));
    return this.resume();
  }

  setMode(mode: Mode): void {
    if (mode === this.#mode) return;
    this.conversation.append({ type: "mode", mode });
    this.#mode = mode;
  }

  async pinFile(path: string): Promise<void> {
    const { environment, ask } = startOperation(this.#parts, this.#controller.signal);
    const { name, text } = await environment.toolbox().readWhole(path, ask);
    await this.pipeline.pinFile(name, text);
  }

  /** Shows what the next request would hold if `draft` were sent now. */
  preview(draft: UserInput = { text: "" }): Promise<RequestPreview> {
    return previewRequest(this.#parts, draft);
  }

  /** Logs the model's present context window and prices now, instead of at the next request. */
  async applySettings(): Promise<void> {
    const run = startOperation(this.#parts, this.#controller.signal);
    await this.#parts.mutex.run(() => setUpMainRequest({ run, pipeline: this.pipeline }));
  }

  /** The skills and saved prompts that a message can start with. */
  listShortcuts(): Promise<Shortcut[]> {
    return this.#parts.environment.toolbox().guide.shortcuts();
  }

  /** Estimates what the lost cache will cost if the settings now name another model. */
  async estimateSwitch(): Promise<SwitchCost | undefined> {
    const { models, settings } = this.#parts.environment;
    return estimateSwitch(
      this.pipeline.view,
      (await models.get(chooseModel(settings(), this.#mode, this.conversation.header))).info,
    );
  }

  /** After each `refresh`, it shows the end of what a background command has printed, with its secrets masked. */
  watchBackground(name: string, show: (output: string) => void): BackgroundWatch {
    const { backgroundOutput, maskSecrets } = this.#parts.environment;
    const live = new LiveOutput(maskSecrets, show);
    return { refresh: () => live.update(backgroundOutput(name)), end: () => live.end() };
  }

  /** Ends one background command, or every process that the conversation's commands have left running. */
  stopBackground(name?: string): Promise<void> {
    return this.#parts.environment.stopBackground(name);
  }

  /** Folds the history now, or after the present step of a run. It returns undefined if nothing was folded. */
  foldNow(upTo?: EventId): Promise<FoldEvent | undefined> {
    const { signal } = this.#controller;
    return this.#parts.mutex.run(async () => {
      const requester = { run: startRun(this.#parts, signal), pipeline: this.pipeline, emit: this.#parts.emit };
      try {
        await setUpMainRequest(requester);
        return await this.pipeline.foldNow(createSummariser(requester), upTo);
      } catch (error) {
        if (signal.aborted || requester.run.budget.refusal) return undefined;
        throw error;
      }
    });
  }

  async dispose(): Promise<void> {
    await this.stop();
    await this.#parts.environment.dispose();
    this.#listeners.clear();
  }

  async #drive(agent: Agent): Promise<StopEvent> {
    try {
      let stop = (await agent.mutex.run(() => this.#findReasonNotToRun())) ?? (await runLoop(agent));
      if (this.#check && stop.reason === "done") stop = await enforceCheck(agent, this.#check);
      const { inbox } = this.#parts;
      while (this.queued.length > 0) {
        if (stop.reason !== "done") {
          // A message that came too late for a run that failed or was stopped is kept for the next.
          await this.pipeline.closeOpenCalls();
          inbox.dropHeld(agent);
          await inbox.deliver(agent);
        } else if (await inbox.releaseFirst(agent)) stop = await runLoop(agent);
      }
      return this.conversation.append({ type: "stop", ...stop });
    } finally {
      this.#parts.inbox.clear();
      this.#run = undefined;
      this.#emit({ type: "running", running: false });
    }
  }

  #findReasonNotToRun(): Stop | undefined {
    if (this.queued.length > 0) return undefined;
    const { latestUser, lastReply } = this.pipeline.view.history;
    if (latestUser === undefined) return stops.error(l10n.t("There is nothing to resume. Give a task first."));
    const isCurrent = (lastReply?.entries[0]?.event.id ?? -1) > latestUser;
    return isCurrent && lastReply?.isAnswer ? stops.done() : undefined;
  }

  async #halt(): Promise<void> {
    this.#controller.abort();
    await Promise.allSettled([this.#run, this.#parts.mutex.run(() => undefined)]);
    await this.stopBackground();
  }

  async #rewind(point: (history: History) => EventId): Promise<void> {
    const to = point(this.pipeline.view.history);
    await this.#whenIdle(async () => {
      this.conversation.append({ type: "rewind", to });
      await this.changes?.noteLeftovers(to);
    });
  }

  async #whenIdle<T>(job: () => Promise<T>): Promise<T> {
    if (this.running) await this.stop();
    return this.#parts.mutex.run(job);
  }

  #emit(update: LiveUpdate): void {
    for (const listener of this.#listeners) listener(update);
  }
}

function createController(): AbortController {
  const controller = new AbortController();
  // Every call and sub-agent that runs side by side listens to it.
  setMaxListeners(0, controller.signal);
  return controller;
}
