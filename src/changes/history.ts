import * as l10n from "@vscode/l10n";
import { findFirstAttempt, type Pipeline, findTurnStart } from "../context/index.ts";
import { listCurrentBranch } from "../conversation/conversation.ts";
import type { Event, RestoreEvent } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import { applyIncoming } from "./apply.ts";
import type {
  ChangedFile,
  EarlierState,
  FileState,
  IncomingFile,
  RestorePlan,
  RestoreStep,
  WorkedFile,
} from "./change-set.ts";
import type { Recorder } from "./recorder.ts";
import { describeLeftovers, describeRestore } from "./restore-note.ts";
import { listRunSpans, listSpans, listUndoableRestores } from "./spans.ts";
import type { Checkpoints } from "./store/checkpoints.ts";
import { LEFT_OUT } from "./store/versions.ts";
import type { WorkspaceFiles } from "./store/workspace-files.ts";
import { isTakenBack, listChanges, planMoves, planRestore, readTimelines, reverseMoves } from "./timeline.ts";
import { withFileLocks } from "./transaction.ts";

export interface RestoreResult {
  /** The logged restore. It is absent if nothing was done. */
  event?: RestoreEvent;
  /** Files left as they are, because somebody changed the same lines or they could not be written. */
  skipped: string[];
  /** Files that were restored in the editor only, which could not save them. */
  unsaved: string[];
}

export interface TurnRestorePlan extends RestorePlan {
  ranPrograms: boolean;
}

export interface HistoryHost {
  pipeline: Pipeline;
  checkpoints: Checkpoints;
  recorder: Recorder;
  isRunning(): boolean;
  /** Stops the run, and lets no other start during the job. */
  whenIdle<T>(job: () => Promise<T>): Promise<T>;
}

/** Lists, restores and redoes a conversation's file changes. Every restore is logged. */
export class ChangeHistory {
  readonly checkpoints: Checkpoints;
  readonly #host: HistoryHost;

  constructor(host: HistoryHost) {
    this.#host = host;
    this.checkpoints = host.checkpoints;
  }

  /** What the run that holds event `within` changed. */
  listRun(within: EventId): Promise<WorkedFile[]> {
    return listChanges(this.checkpoints, listRunSpans(this.#events, within));
  }

  /** The workspace as it was before the agent's changes from event `since` on. */
  readEarlierState(since: EventId): Promise<EarlierState> {
    return this.#host.recorder.readEarlierState(since);
  }

  /** Plans reverting these files of the run that holds event `within`. Files that were already reverted are skipped. */
  async planTakingBackRun(within: EventId, files: readonly WorkedFile[]): Promise<RestorePlan> {
    const since = listRunSpans(this.#events, within)[0]?.id ?? within;
    const restores = listSpans(this.#events).filter(({ id, restore }) => restore && id > since);
    const timelines = await readTimelines(this.checkpoints, restores);
    const stillApplied: WorkedFile[] = [];
    for (const file of files) {
      const moves = timelines.find(({ absolutePath }) => absolutePath === file.absolutePath)?.moves ?? [];
      if (!(await isTakenBack(this.checkpoints, file, since, moves))) stillApplied.push(file);
    }
    return this.#planRevert(stillApplied);
  }

  #planRevert(files: readonly WorkedFile[]): Promise<RestorePlan> {
    const timelines = files.map(({ path, absolutePath, before, after, ...span }) => {
      return { path, absolutePath, moves: [{ before: after, after: before, span: { id: 0, ...span } }] };
    });
    return planMoves(this.checkpoints, timelines);
  }

  /** Applies steps without going back to an earlier event. Later restores treat them as the user's own edits. */
  take(steps: readonly RestoreStep[], isRedo = false): Promise<RestoreResult> {
    return this.#host.whenIdle(() =>
      this.#applySteps(steps, undefined, { to: this.#events.length, onlyReverts: !isRedo }),
    );
  }

  /** Merges a change from elsewhere into the workspace, all or nothing, as work that awaits the user's review. */
  bringIn(title: string, incoming: readonly IncomingFile[]): Promise<string[]> {
    const paths = incoming.map(({ absolutePath }) => absolutePath);
    return this.#host.whenIdle(() =>
      this.#host.recorder.recordIncoming(title, paths, () => applyIncoming(this.checkpoints.files, incoming)),
    );
  }

  /** Plans restoring the files to just before a message's turn. It does not stop a run that is under way. */
  async plan(message: EventId): Promise<TurnRestorePlan> {
    return this.#host.isRunning() ? this.#plan(message) : this.#host.whenIdle(() => this.#plan(message));
  }

  /**
   * Applies the steps that the user chose and, if `rewinds`, rewinds the conversation too. Pass the plan that they saw
   * as `shown` if the agent may have worked on since. Its newer changes are then reverted too, except in unticked
   * files.
   */
  restore(
    message: EventId,
    chosen: readonly RestoreStep[],
    rewinds: boolean,
    shown?: RestorePlan,
  ): Promise<RestoreResult> {
    return this.#host.whenIdle(async () => {
      const point = this.#findTurnStart(message);
      const to = findFirstAttempt(this.#events, point);
      const steps = shown ? updateChoice(chosen, shown, await this.#plan(message)) : chosen;
      const restored = await this.#applySteps(steps, rewinds ? point : undefined, { to });
      if (restored.event) await this.noteLeftovers(to, restored.unsaved);
      return restored;
    });
  }

  /** After a rewind to event `since`, tells the model which files still hold changes from the removed messages. */
  async noteLeftovers(since: EventId, unsaved: string[] = []): Promise<void> {
    // Planning fails if old checkpoints have expired, and then those files cannot be named.
    const plan = await this.#planFrom(since).catch(() => undefined);
    const names = [...(plan?.steps.map(({ path }) => path) ?? []), ...(plan?.uncovered ?? []), ...unsaved];
    if (names.length > 0) await this.#host.pipeline.addNote(describeLeftovers(names));
  }

  /** Merges a choice from a review, such as undoing one hunk, into the files as they are now. */
  async rewrite(wanted: readonly ChangedFile<FileState>[], isRedo = false): Promise<RestoreResult> {
    const files: WorkedFile[] = [];
    const tooLarge: string[] = [];
    for (const file of wanted) {
      const { absolutePath, before, after } = await this.checkpoints.files.storeSides(file);
      if (before === LEFT_OUT || after === LEFT_OUT) tooLarge.push(file.path);
      else files.push({ path: file.path, absolutePath, before: after, after: before, certain: true });
    }
    const { safe, left } = splitPlan(await this.#planRevert(files));
    const restored = await this.take(safe, isRedo);
    return { ...restored, skipped: [...tooLarge, ...left, ...restored.skipped] };
  }

  async planUndo(restore: EventId): Promise<RestorePlan> {
    const event = this.#findUndoable(restore);
    const spans = listSpans(this.#events).filter((span) => span.restore === event);
    const timelines = await readTimelines(this.checkpoints, spans);
    const back = timelines.map((timeline) => ({ ...timeline, moves: reverseMoves(timeline.moves) }));
    return planMoves(this.checkpoints, back);
  }

  /** Undoes a restore. Rewound messages come back too, unless the conversation has gone on since. */
  undo(restore: EventId, steps: readonly RestoreStep[]): Promise<RestoreResult> {
    return this.#host.whenIdle(() => {
      const { id, to, rewind } = this.#findUndoable(restore);
      const hasNewerMessages = listCurrentBranch(this.#events).some(
        (event) => event.id > id && (event.type === "user" || event.type === "reply"),
      );
      return this.#applySteps(steps, hasNewerMessages ? undefined : rewind, { to, undoes: id });
    });
  }

  get #events(): readonly Event[] {
    return this.#host.pipeline.conversation.events;
  }

  #plan(message: EventId): Promise<TurnRestorePlan> {
    return this.#planFrom(findFirstAttempt(this.#events, this.#findTurnStart(message)));
  }

  /** A turn that was resent or retried begins with the note on what its earlier attempt left in the files. */
  #findTurnStart(message: EventId): EventId {
    const { history } = this.#host.pipeline.view;
    const point = findTurnStart(history, message);
    const previous = [...history.entries.values()].findLast(({ event }) => event.id < point)?.event;
    const isLeftoverNote = previous?.type === "note" && this.#events[previous.id - 1]?.type === "rewind";
    return isLeftoverNote ? this.#findTurnStart(previous.id) : point;
  }

  async #planFrom(point: EventId): Promise<TurnRestorePlan> {
    const spans = listSpans(this.#events);
    const underWay = this.#host.isRunning() ? spans.at(-1) : undefined;
    // What a command is still changing will count as its work, once it has stopped.
    if (underWay?.from && !underWay.to) underWay.certain = true;
    const programs = spans.filter(({ id, during }) => id >= point && during !== undefined);
    const missed = programs.flatMap(({ from, to, certain, during = "" }) => (from && (to || certain) ? [] : during));
    const { steps, uncovered } = await planRestore(this.checkpoints, spans, point);
    uncovered.push(...new Set(missed.map((program) => l10n.t("what was changed by {0}", program))));
    return { steps, uncovered, ranPrograms: programs.length > 0 };
  }

  #findUndoable(id: EventId): RestoreEvent {
    const event = listUndoableRestores(this.#events).find((restore) => restore.id === id);
    if (!event) throw new Error(l10n.t("That restore has already been undone."));
    return event;
  }

  async #applySteps(
    chosen: readonly RestoreStep[],
    rewindTo: EventId | undefined,
    target: Pick<RestoreEvent, "to" | "undoes" | "onlyReverts">,
  ): Promise<RestoreResult> {
    const { pipeline } = this.#host;
    // A file's whole step includes its partial one.
    const whole = new Set(chosen.filter(({ isPartial }) => !isPartial).map(({ absolutePath }) => absolutePath));
    const steps = chosen.filter(({ isPartial, absolutePath }) => !isPartial || !whole.has(absolutePath));
    const { applied, ...span } = await this.#write(steps);
    const name = (test: (step: RestoreStep) => boolean): string[] =>
      steps.flatMap((step) => (test(step) ? step.path : [])).sort();
    const skipped = name((step) => !applied.has(step));
    const unsaved = name((step) => applied.get(step) === "unsaved");
    if (span.start === undefined && rewindTo === undefined) return { skipped, unsaved };

    const files = name((step) => applied.has(step));
    const deleted = name((step) => applied.has(step) && step.after === undefined);
    const partly = [...applied.keys()].filter(({ isPartial }) => isPartial).map(({ absolutePath }) => absolutePath);
    const rewind =
      rewindTo === undefined ? undefined : pipeline.conversation.append({ type: "rewind", to: rewindTo }).id;
    const event = pipeline.conversation.append({ type: "restore", ...target, ...span, rewind, files, deleted, partly });
    if (rewind === undefined && files.length > 0) {
      const done = steps.filter((step) => applied.has(step));
      const isRedo = target.undoes !== undefined || target.onlyReverts === false;
      await pipeline.addNote(await describeRestore(this.checkpoints, listSpans(this.#events), done, isRedo));
    }
    return { event, skipped, unsaved };
  }

  /** What is about to be replaced is in the store and the log before the first file is written. */
  async #write(
    steps: RestoreStep[],
  ): Promise<{ applied: Map<RestoreStep, "saved" | "unsaved">; start?: EventId; snapshot?: string }> {
    const applied = new Map<RestoreStep, "saved" | "unsaved">();
    if (steps.length === 0) return { applied };
    const { checkpoints } = this;
    const snapshot = await checkpoints.snapshotSide(steps, "before");
    const start = this.#host.pipeline.conversation.append({ type: "start", cause: "restore", snapshot }).id;
    // Removals go first, since a file may have to make way for a folder, or a folder for a file.
    for (const step of steps.toSorted((a, b) => Number(a.after !== undefined) - Number(b.after !== undefined))) {
      const take = (): ReturnType<WorkspaceFiles["take"]> =>
        checkpoints.announce(step, () => checkpoints.files.take(step));
      const result = await withFileLocks([step], take).catch(() => undefined);
      if (result) applied.set(step, result);
    }
    return { applied, start, snapshot: await checkpoints.snapshotSide([...applied.keys()], "after") };
  }
}

/** Splits a plan into the steps that cannot lose the user's work, and the names of the files left unrestored. */
export function splitPlan({ steps, uncovered }: RestorePlan): { safe: RestoreStep[]; left: string[] } {
  const left = [...uncovered, ...steps.flatMap(({ doubt, path }) => (doubt ? path : []))];
  return { safe: steps.filter(({ doubt }) => !doubt), left };
}

/** Carries the user's choice over from the plan that they were `shown` to the plan as it is `now`. */
function updateChoice(chosen: readonly RestoreStep[], shown: RestorePlan, now: RestorePlan): RestoreStep[] {
  const identify = ({ absolutePath, before, after }: RestoreStep): string => `${before} ${after} ${absolutePath}`;
  const ticked = new Set(chosen.map(identify));
  const declined = new Set(shown.steps.map(({ absolutePath }) => absolutePath));
  for (const { absolutePath } of chosen) declined.delete(absolutePath);
  const steps = now.steps.filter(
    (step) => ticked.has(identify(step)) || (!step.doubt && !declined.has(step.absolutePath)),
  );
  // A chosen step that no longer fits stays in the list, so that it is reported as skipped.
  const [planned, open] = [steps, now.steps].map((list) => new Set(list.map(({ absolutePath }) => absolutePath)));
  return [...steps, ...chosen.filter(({ absolutePath }) => open?.has(absolutePath) && !planned?.has(absolutePath))];
}
