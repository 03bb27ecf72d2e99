import { merge } from "./merge.ts";
import type { Objects } from "./objects.ts";
import { partsOf, versionOf } from "./trees.ts";

/** From one version of a file to another. Absent: no file. */
export interface Move {
  before?: string;
  after?: string;
}

export interface Outcome {
  version?: string;
  /** Somebody else's work had to make way. */
  hasOverlap: boolean;
  /** Somebody else's work is in the result. */
  keepsOthers: boolean;
}

export function reversed<T extends Move>(moves: readonly T[]): T[] {
  return moves.map((move) => ({ ...move, before: move.after, after: move.before })).reverse();
}

/** Makes the moves, in their order, on a version that others may have changed too. See `merge` for `yields`. */
export async function replay(
  objects: Objects,
  moves: readonly Move[],
  start: string | undefined,
  yields = false,
): Promise<Outcome> {
  let version = start;
  let hasOverlap = false;
  for (const { before, after } of moves) {
    if (version === after) continue;
    const next =
      version === before ? { version: after, isClean: true } : await merged(objects, before, after, version, yields);
    version = next.version;
    hasOverlap ||= !next.isClean;
  }
  return { version, hasOverlap, keepsOthers: moves.length > 0 && version !== moves.at(-1)?.after };
}

async function merged(
  objects: Objects,
  base: string | undefined,
  wanted: string | undefined,
  current: string | undefined,
  yields: boolean,
): Promise<{ version?: string; isClean: boolean }> {
  const whole = { version: yields ? current : wanted, isClean: false };
  if (base === undefined || wanted === undefined || current === undefined) return whole;
  const [from, to, now] = [partsOf(base), partsOf(wanted), partsOf(current)];
  const mode = from.mode === to.mode ? now.mode : to.mode;
  if (from.hash === now.hash) return { version: versionOf(to.hash, mode), isClean: true };
  if (from.hash === to.hash) return { version: versionOf(now.hash, mode), isClean: true };

  // One character for each byte, so that text in any encoding comes out as it went in.
  const textOf = async ({ hash }: { hash: string }): Promise<string> => (await objects.get(hash)).toString("latin1");
  const texts = await Promise.all([textOf(from), textOf(to), textOf(now)]);
  if (texts.some((text) => text.includes("\0"))) return whole;
  const { text, isClean } = merge(...texts, yields);
  return { version: versionOf(await objects.put(Buffer.from(text, "latin1")), mode), isClean };
}
