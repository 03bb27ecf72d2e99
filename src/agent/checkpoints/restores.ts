import * as l10n from "@vscode/l10n";
import type { Pipeline } from "../../context/index.ts";
import { currentBranch } from "../../conversation/conversation.ts";
import type { Event, RestoreEvent } from "../../conversation/events.ts";
import type { EventId } from "../../conversation/measures.ts";
import { firstAttemptAt, pointBefore } from "../session/rewinds.ts";
import type { Checkpoints, RestorePlan, RestoreStep, Rewrite } from "./checkpoints.ts";
import { restoreNote } from "./restore-note.ts";
import { spansOf } from "./spans.ts";

export interface Restored {
  /** Absent where nothing was done. */
  event?: RestoreEvent;
  /** Files left as they are, because they changed after the plan was made or could not be written. */
  skipped: string[];
}

/** The restores that can be undone, newest first. An undo is a restore too. */
export function undoableRestores(events: readonly Event[]): RestoreEvent[] {
  const restores = events.filter((event) => event.type === "restore");
  const undone = new Set(restores.map(({ undoes }) => undoes));
  return restores.filter(({ id }) => !undone.has(id)).reverse();
}

/** Takes a conversation's files and messages back, and forth again. All that it does is in the log. */
export class Restores {
  readonly #pipeline: Pipeline;
  readonly #checkpoints: Checkpoints;
  readonly #whenIdle: <T>(job: () => Promise<T>) => Promise<T>;

  /** `whenIdle` stops the run, and lets no other start during the job. */
  constructor(pipeline: Pipeline, checkpoints: Checkpoints, whenIdle: <T>(job: () => Promise<T>) => Promise<T>) {
    this.#pipeline = pipeline;
    this.#checkpoints = checkpoints;
    this.#whenIdle = whenIdle;
  }

  /** What going back to just before a message's turn could do to files. */
  plan(message: EventId): Promise<RestorePlan & { ranPrograms: boolean }> {
    return this.#whenIdle(async () => {
      const spans = spansOf(this.#events);
      const point = firstAttemptAt(this.#events, pointBefore(this.#pipeline.view.history, message));
      const programs = spans.filter(({ id, during }) => id >= point && during !== undefined);
      const missed = programs.flatMap(({ from, to, during = "" }) => (from && to ? [] : during));
      const { steps, uncovered } = await this.#checkpoints.planRestore(spans, point);
      uncovered.push(...new Set(missed.map((program) => l10n.t("what was changed by {0}", program))));
      return { steps, uncovered, ranPrograms: programs.length > 0 };
    });
  }

  /** Takes the steps that the user chose from the plan and, with `rewinds`, the conversation back. */
  restore(message: EventId, steps: readonly RestoreStep[], rewinds: boolean): Promise<Restored> {
    return this.#whenIdle(() => {
      const point = pointBefore(this.#pipeline.view.history, message);
      return this.#carryOut(steps, rewinds ? point : undefined, { to: firstAttemptAt(this.#events, point) });
    });
  }

  /** Writes what the user made of the agent's changes, such as one hunk undone, where a file still holds `before`. */
  rewrite(rewrites: readonly Rewrite[], isRedo = false): Promise<Restored> {
    return this.#whenIdle(async () => {
      const steps: RestoreStep[] = [];
      const uncopied: string[] = [];
      for (const rewrite of rewrites) {
        const step = await this.#checkpoints.stepFor(rewrite);
        if (step) steps.push(step);
        else uncopied.push(this.#checkpoints.nameOf(rewrite.absolutePath) ?? rewrite.absolutePath);
      }
      // It goes back to no earlier point, so later restores see it as the user's own change.
      const { event, skipped } = await this.#carryOut(steps, undefined, { to: this.#events.length }, isRedo);
      return { event, skipped: [...uncopied, ...skipped] };
    });
  }

  planUndo(restore: EventId): Promise<RestorePlan> {
    return this.#whenIdle(async () => {
      const event = this.#undoable(restore);
      const span = spansOf(this.#events).find((each) => each.restore === event);
      return span ? this.#checkpoints.planUndo(span) : { steps: [], uncovered: [] };
    });
  }

  /** The messages return with the files, unless that would take back newer ones. */
  undo(restore: EventId, steps: readonly RestoreStep[]): Promise<Restored> {
    return this.#whenIdle(() => {
      const { id, to, rewind } = this.#undoable(restore);
      const hasGoneOn = currentBranch(this.#events).some(
        (event) => event.id > id && (event.type === "user" || event.type === "reply"),
      );
      return this.#carryOut(steps, hasGoneOn ? undefined : rewind, { to, undoes: id });
    });
  }

  get #events(): readonly Event[] {
    return this.#pipeline.conversation.events;
  }

  #undoable(id: EventId): RestoreEvent {
    const event = undoableRestores(this.#events).find((restore) => restore.id === id);
    if (!event) throw new Error(l10n.t("That restore has already been undone."));
    return event;
  }

  async #carryOut(
    chosen: readonly RestoreStep[],
    rewindTo: EventId | undefined,
    aim: Pick<RestoreEvent, "to" | "undoes">,
    isRedo = aim.undoes !== undefined,
  ): Promise<Restored> {
    const { conversation } = this.#pipeline;
    // A file's whole step includes its partial one.
    const whole = new Set(chosen.filter(({ isPartial }) => !isPartial).map(({ absolutePath }) => absolutePath));
    const steps = chosen.filter(({ isPartial, absolutePath }) => !isPartial || !whole.has(absolutePath));
    const { taken, ...span } = await this.#write(steps);
    const skipped = steps.filter((step) => !taken.has(step)).map(({ path }) => path);
    if (span.start === undefined && rewindTo === undefined) return { skipped };

    const done = steps.filter((step) => taken.has(step));
    const files = done.map(({ path }) => path).sort();
    const deleted = done
      .filter(({ after }) => after === undefined)
      .map(({ path }) => path)
      .sort();
    const partly = done.filter(({ isPartial }) => isPartial).map(({ absolutePath }) => absolutePath);
    const rewind = rewindTo === undefined ? undefined : conversation.append({ type: "rewind", to: rewindTo }).id;
    const event = conversation.append({ type: "restore", ...aim, ...span, rewind, files, deleted, partly });
    if (rewind === undefined && files.length > 0) {
      await this.#pipeline.addNote(await restoreNote(this.#checkpoints, spansOf(this.#events), done, isRedo));
    }
    return { event, skipped };
  }

  /** What is about to be replaced is in the store and the log before the first file is written. */
  async #write(steps: RestoreStep[]): Promise<{ taken: Set<RestoreStep>; start?: EventId; snapshot?: string }> {
    if (steps.length === 0) return { taken: new Set() };
    const snapshot = await this.#checkpoints.snapshotSteps(steps, "before");
    const start = this.#pipeline.conversation.append({ type: "start", cause: "restore", snapshot }).id;
    const taken = await this.#checkpoints.apply(steps);
    return { taken: new Set(taken), start, snapshot: await this.#checkpoints.snapshotSteps(taken, "after") };
  }
}

/** The files that a restore wrote, apart from those that it deleted. */
export function writtenBy({ files, deleted }: RestoreEvent): string[] {
  const gone = new Set(deleted);
  return files.filter((path) => !gone.has(path));
}
