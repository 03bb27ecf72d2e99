// Each file has a timeline: what each span did to it. To go back, the changes that no longer apply are reversed and
// merged, newest first, into the file as it is now. So whatever anybody else wrote in between stays.
import type { EventId } from "../conversation/measures.ts";
import type { ChangedFile, RestorePlan, RestoreStep, WorkedFile } from "./change-set.ts";
import type { Span } from "./spans.ts";
import type { Checkpoints } from "./store/checkpoints.ts";
import { LEFT_OUT, type Move } from "./store/versions.ts";

/** What one span did to one file. */
interface SpanMove extends Move {
  span: Pick<Span, "id" | "certain" | "during" | "restore">;
}

export interface Timeline extends Pick<ChangedFile, "path" | "absolutePath"> {
  moves: SpanMove[];
}

export async function readTimelines(checkpoints: Checkpoints, spans: readonly Span[]): Promise<Timeline[]> {
  const timelines = new Map<string, Timeline>();
  for (const span of spans) {
    for (const { absolutePath, before, after } of await checkpoints.compare(span)) {
      const path = checkpoints.files.name(absolutePath);
      if (path === undefined) continue;
      const timeline = timelines.get(absolutePath) ?? { path, absolutePath, moves: [] };
      timelines.set(absolutePath, timeline);
      timeline.moves.push({ before, after, span });
    }
  }
  return [...timelines.values()].sort((a, b) => (a.absolutePath < b.absolutePath ? -1 : 1));
}

/**
 * The net change of each file over the spans, without what restores reverted. The user's own edits in between are put
 * on both sides, so they do not show as changes.
 */
export async function listChanges(checkpoints: Checkpoints, spans: readonly Span[]): Promise<WorkedFile[]> {
  const files: WorkedFile[] = [];
  for (const { moves, ...names } of await readTimelines(checkpoints, spans)) {
    const after = moves.at(-1)?.after;
    const back = findMovesTo(0, { ...names, moves });
    const { version: before } = await checkpoints.replay(back, after, true);
    const certain = back.every(({ span }) => span.certain);
    if (before !== after) files.push({ ...names, before, after, certain, during: findCommand(back) });
  }
  return files;
}

/** How to bring the agent's work back to where it stood at event `point`, given all of the log's spans. */
export async function planRestore(
  checkpoints: Checkpoints,
  spans: readonly Span[],
  point: EventId,
): Promise<RestorePlan> {
  // A later restore may have reached back past the point.
  let earliest = point;
  for (const { id, restore } of spans.toReversed())
    if (restore && id >= earliest) earliest = Math.min(earliest, restore.to);
  const relevant = spans.filter(({ id }) => id >= earliest);
  const timelines = await readTimelines(checkpoints, relevant);
  const back = timelines.map((timeline) => ({ ...timeline, moves: findMovesTo(point, timeline) }));
  const plan = await planMoves(checkpoints, back);
  const copied = new Set(timelines.flatMap(({ path, moves }) => moves.map(({ span }) => `${span.id} ${path}`)));
  const uncovered = spans
    .filter(({ id }) => id >= point)
    .flatMap(({ id, uncovered: paths }) => paths.filter((path) => !copied.has(`${id} ${path}`)));
  return { steps: plan.steps, uncovered: [...new Set([...plan.uncovered, ...uncovered])].sort() };
}

/** What making each timeline's moves would do to its file as it is now. Nothing is written. */
export async function planMoves(checkpoints: Checkpoints, timelines: Timeline[]): Promise<RestorePlan> {
  const plan: RestorePlan = { steps: [], uncovered: [] };
  for (const { moves, ...names } of timelines) {
    if (moves.length === 0) continue;
    const unsaved = await checkpoints.files.storeUnsaved(names.absolutePath);
    const saved = await checkpoints.files.storeSaved(names.absolutePath);
    if (unsaved === LEFT_OUT || saved === LEFT_OUT) {
      plan.uncovered.push(names.path);
      continue;
    }
    // Unsaved text is restored first. If that changes nothing, as when a command wrote only to disk, the disk is.
    const inEditor = unsaved === undefined ? [] : await listChoices(checkpoints, moves, unsaved);
    const choices = inEditor.length > 0 ? inEditor : await listChoices(checkpoints, moves, saved);
    plan.steps.push(...choices.map((choice) => ({ ...names, ...choice, unsaved })));
  }
  return plan;
}

/** Whether the file's later `restores` left a change, which began at event `since`, wholly taken back. */
export async function isTakenBack(
  checkpoints: Checkpoints,
  change: Move,
  since: EventId,
  restores: readonly SpanMove[],
): Promise<boolean> {
  const undone = new Set<EventId>();
  for (const { before, after, span } of restores.toReversed()) {
    if (!span.restore || undone.has(span.restore.id)) continue;
    const { to, undoes, partly, onlyReverts } = span.restore;
    if (undoes !== undefined) undone.add(undoes);
    else if (to <= since && partly.length === 0) return true;
    else if ((await checkpoints.replay(reverseMoves([change]), before)).version === after) return true;
    // Any other restore may have brought a hunk of the change back, so what came before it proves nothing.
    else if (!onlyReverts) return false;
  }
  return false;
}

export function reverseMoves<T extends Move>(moves: readonly T[]): T[] {
  return moves.map((move) => ({ ...move, before: move.after, after: move.before })).reverse();
}

/**
 * Lists the ways to restore a file. The safe one applies only changes that are certainly the agent's, and merges
 * cleanly. If it is impossible or incomplete, another applies everything and is marked with a `doubt`.
 */
async function listChoices(
  checkpoints: Checkpoints,
  moves: SpanMove[],
  before: string | undefined,
): Promise<Omit<RestoreStep, "path" | "absolutePath">[]> {
  const known = moves.filter(({ span }) => span.certain);
  const whole = await checkpoints.replay(moves, before);
  const safe = known.length === moves.length ? whole : await checkpoints.replay(known, before);
  const isPartial = safe.version !== whole.version;
  const describe = (made: SpanMove[], after: string | undefined): Omit<RestoreStep, "path" | "absolutePath"> => {
    return { before, after, isPartial: false, keepsOthers: after !== made.at(-1)?.after, during: findCommand(made) };
  };

  const choices = safe.isClean ? [{ ...describe(known, safe.version), isPartial }] : [];
  if (!safe.isClean || isPartial)
    choices.push({ ...describe(moves, whole.version), doubt: whole.isClean ? "author" : "overlap" });
  return choices.filter(({ after }) => after !== before);
}

function findCommand(moves: SpanMove[]): string | undefined {
  return moves.find(({ span }) => span.during !== undefined)?.span.during;
}

/**
 * The moves that bring a file back to event `point`. A restore is not reversed like an edit: it only updates which of
 * the agent's changes are in force. So a change is never reverted twice, which could overwrite the user's newer lines.
 */
function findMovesTo(point: EventId, { absolutePath, moves }: Timeline): SpanMove[] {
  const states: { since: EventId; inForce: ReadonlySet<SpanMove> }[] = [];
  const inForceAt = (id: EventId): ReadonlySet<SpanMove> =>
    states.findLast(({ since }) => since < id)?.inForce ?? new Set();
  const work = moves.filter(({ span }) => !span.restore);

  for (const move of moves) {
    const { id, restore } = move.span;
    const now = inForceAt(Infinity);
    const undone = moves.find(({ span }) => span.restore && span.restore.id === restore?.undoes)?.span.id;
    const stays = (each: SpanMove): boolean => {
      if (!restore) return each === move || now.has(each);
      if (undone !== undefined) {
        return (inForceAt(undone).has(each) === inForceAt(undone + 1).has(each) ? now : inForceAt(undone)).has(each);
      }
      // It undoes a restore from before this timeline.
      if (restore.undoes !== undefined) return now.has(each);
      const isLeft = !each.span.certain && restore.partly.includes(absolutePath);
      return (isLeft ? now : inForceAt(restore.to)).has(each);
    };
    states.push({ since: id, inForce: new Set(work.filter(stays)) });
  }

  const [now, then] = [inForceAt(Infinity), inForceAt(point)];
  const toTakeBack = work.filter((move) => now.has(move) && !then.has(move));
  const toBringBack = work.filter((move) => then.has(move) && !now.has(move));
  return [...reverseMoves(toTakeBack), ...toBringBack];
}
