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

/** What a conversation did to files, and every way to take that back or forth. All that it does is in the log. */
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

  /** What taking back these files of the run that holds event `within` would do. What was taken back once stays so. */
  async planTakingBackRun(within: EventId, files: readonly WorkedFile[]): Promise<RestorePlan> {
    const since = listRunSpans(this.#events, within)[0]?.id ?? within;
    const restores = listSpans(this.#events).filter(({ id, restore }) => restore && id > since);
    const timelines = await readTimelines(this.checkpoints, restores);
    const standing: WorkedFile[] = [];
    for (const file of files) {
      const moves = timelines.find(({ absolutePath }) => absolutePath === file.absolutePath)?.moves ?? [];
      if (!(await isTakenBack(this.checkpoints, file, since, moves))) standing.push(file);
    }
    return this.#planTakingBack(standing);
  }

  #planTakingBack(files: readonly WorkedFile[]): Promise<RestorePlan> {
    const timelines = files.map(({ path, absolutePath, before, after, ...span }) => {
      return { path, absolutePath, moves: [{ before: after, after: before, span: { id: 0, ...span } }] };
    });
    return planMoves(this.checkpoints, timelines);
  }

  /** Takes steps that go back to no earlier point, so that later restores see them as the user's own change. */
  take(steps: readonly RestoreStep[], isRedo = false): Promise<RestoreResult> {
    return this.#host.whenIdle(() => this.#carryOut(steps, undefined, { to: this.#events.length }, isRedo));
  }

  /** Merges a change from elsewhere into the workspace, all or nothing, as work that awaits the user's review. */
  bringIn(title: string, incoming: readonly IncomingFile[]): Promise<string[]> {
    const paths = incoming.map(({ absolutePath }) => absolutePath);
    return this.#host.whenIdle(() =>
      this.#host.recorder.recordIncoming(title, paths, () => applyIncoming(this.checkpoints.files, incoming)),
    );
  }

  /** What going back to just before a message's turn could do to files. A run that is under way goes on. */
  async plan(message: EventId): Promise<TurnRestorePlan> {
    return this.#host.isRunning() ? this.#plan(message) : this.#host.whenIdle(() => this.#plan(message));
  }

  /**
   * Takes the steps that the user chose and, with `rewinds`, the conversation back. Give `shown` where the agent may have
   * worked on since that plan: its newer changes then go back too, except in the files that the user unticked.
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
      const restored = await this.#carryOut(steps, rewinds ? point : undefined, { to });
      if (restored.event) await this.noteLeftovers(to, restored.unsaved);
      return restored;
    });
  }

  /** Tells the model which files still hold what it changed from event `since` on, although that was taken back. */
  async noteLeftovers(since: EventId, unsaved: string[] = []): Promise<void> {
    // Where old copies have expired, nothing can be said.
    const plan = await this.#planFrom(since).catch(() => undefined);
    const names = [...(plan?.steps.map(({ path }) => path) ?? []), ...(plan?.uncovered ?? []), ...unsaved];
    if (names.length > 0) await this.#host.pipeline.addNote(describeLeftovers(names));
  }

  /** Makes what the user chose in a review, such as one hunk undone, in the files as they are now. */
  async rewrite(wanted: readonly ChangedFile<FileState>[], isRedo = false): Promise<RestoreResult> {
    const files: WorkedFile[] = [];
    const tooLarge: string[] = [];
    for (const file of wanted) {
      const { absolutePath, before, after } = await this.checkpoints.files.storeSides(file);
      if (before === LEFT_OUT || after === LEFT_OUT) tooLarge.push(file.path);
      else files.push({ path: file.path, absolutePath, before: after, after: before, certain: true });
    }
    const { safe, left } = splitPlan(await this.#planTakingBack(files));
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

  /** The messages return with the files, unless that would take back newer ones. */
  undo(restore: EventId, steps: readonly RestoreStep[]): Promise<RestoreResult> {
    return this.#host.whenIdle(() => {
      const { id, to, rewind } = this.#findUndoable(restore);
      const hasGoneOn = listCurrentBranch(this.#events).some(
        (event) => event.id > id && (event.type === "user" || event.type === "reply"),
      );
      return this.#carryOut(steps, hasGoneOn ? undefined : rewind, { to, undoes: id });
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

  async #carryOut(
    chosen: readonly RestoreStep[],
    rewindTo: EventId | undefined,
    aim: Pick<RestoreEvent, "to" | "undoes">,
    isRedo = aim.undoes !== undefined,
  ): Promise<RestoreResult> {
    const { pipeline } = this.#host;
    // A file's whole step includes its partial one.
    const whole = new Set(chosen.filter(({ isPartial }) => !isPartial).map(({ absolutePath }) => absolutePath));
    const steps = chosen.filter(({ isPartial, absolutePath }) => !isPartial || !whole.has(absolutePath));
    const { taken, ...span } = await this.#write(steps);
    const name = (test: (step: RestoreStep) => boolean): string[] =>
      steps.flatMap((step) => (test(step) ? step.path : [])).sort();
    const skipped = name((step) => !taken.has(step));
    const unsaved = name((step) => taken.get(step) === "unsaved");
    if (span.start === undefined && rewindTo === undefined) return { skipped, unsaved };

    const files = name((step) => taken.has(step));
    const deleted = name((step) => taken.has(step) && step.after === undefined);
    const partly = [...taken.keys()].filter(({ isPartial }) => isPartial).map(({ absolutePath }) => absolutePath);
    const rewind =
      rewindTo === undefined ? undefined : pipeline.conversation.append({ type: "rewind", to: rewindTo }).id;
    const event = pipeline.conversation.append({ type: "restore", ...aim, ...span, rewind, files, deleted, partly });
    if (rewind === undefined && files.length > 0) {
      const done = steps.filter((step) => taken.has(step));
      await pipeline.addNote(await describeRestore(this.checkpoints, listSpans(this.#events), done, isRedo));
    }
    return { event, skipped, unsaved };
  }

  /** What is about to be replaced is in the store and the log before the first file is written. */
  async #write(
    steps: RestoreStep[],
  ): Promise<{ taken: Map<RestoreStep, "saved" | "unsaved">; start?: EventId; snapshot?: string }> {
    const taken = new Map<RestoreStep, "saved" | "unsaved">();
    if (steps.length === 0) return { taken };
    const { checkpoints } = this;
    const snapshot = await checkpoints.snapshotSide(steps, "before");
    const start = this.#host.pipeline.conversation.append({ type: "start", cause: "restore", snapshot }).id;
    // Removals go first, since a file may have to make way for a folder, or a folder for a file.
    for (const step of steps.toSorted((a, b) => Number(a.after !== undefined) - Number(b.after !== undefined))) {
      const take = (): ReturnType<WorkspaceFiles["take"]> =>
        checkpoints.announce(step, () => checkpoints.files.take(step));
      const result = await withFileLocks([step], take).catch(() => undefined);
      if (result) taken.set(step, result);
    }
    return { taken, start, snapshot: await checkpoints.snapshotSide([...taken.keys()], "after") };
  }
}

/** The steps that discard nobody's work, and the names of what those leave as it is. */
export function splitPlan({ steps, uncovered }: RestorePlan): { safe: RestoreStep[]; left: string[] } {
  const left = [...uncovered, ...steps.flatMap(({ doubt, path }) => (doubt ? path : []))];
  return { safe: steps.filter(({ doubt }) => !doubt), left };
}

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
