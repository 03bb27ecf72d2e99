import type { RestoreStep } from "../../agent/checkpoints/checkpoints.ts";
import type { Change } from "./changes.ts";
import type { Objects } from "./objects.ts";
import { replay } from "./replay.ts";

type Choice = Pick<RestoreStep, "after" | "doubt" | "isPartial" | "keepsOthers">;

/**
 * What the moves could make of a file. Only a choice that rests on certain changes, and overlaps nobody's work, is
 * free of doubt. Where it leaves something out, a second choice does it all.
 */
export async function choicesFor(objects: Objects, moves: Change[], current: string | undefined): Promise<Choice[]> {
  const known = moves.filter(({ span }) => span.certain);
  const whole = await replay(objects, moves, current);
  const safe = known.length === moves.length ? whole : await replay(objects, known, current);
  const isPartial = safe.version !== whole.version;

  const choices: Choice[] = [];
  if (!safe.hasOverlap) choices.push({ after: safe.version, isPartial, keepsOthers: safe.keepsOthers });
  if (safe.hasOverlap || isPartial) {
    const during = moves.find(({ span }) => !span.certain)?.span.during;
    const doubt = whole.hasOverlap ? ({ kind: "overlap" } as const) : ({ kind: "author", during } as const);
    choices.push({ after: whole.version, doubt, isPartial: false, keepsOthers: whole.keepsOthers });
  }
  return choices.filter(({ after }) => after !== current);
}
