// The only place that knows how earlier releases stored a comparison. A stored file is never rewritten.
import { applyPatch, parsePatch, reversePatch, type StructuredPatch } from "diff";
import { join } from "node:path";
import { CheckpointArchive } from "../changes/store/archive.ts";
import { hashContent } from "../changes/store/objects.ts";
import { readBytes } from "../files/disk.ts";
import type { Comparison } from "./comparison.ts";

/**
 * Earlier releases stored a diff without the text that it starts from. That text is taken from the run's checkpoints, or
 * else from the workspace. Where neither has it, the change stays without one, and Apply refuses it.
 */
export async function migrateComparison(comparison: Comparison, storeDir: string): Promise<Comparison> {
  const { objects } = new CheckpointArchive(storeDir);
  for (const change of comparison.trials.flatMap(({ changes }) => changes)) {
    const { folder, path, before, base, diff } = change;
    if (base !== undefined || before === undefined || diff === undefined) continue;
    const current = await readBytes(join(comparison.roots[folder] ?? "", path)).catch(() => undefined);
    const stored =
      current && hashContent(current) === before ? current : await objects.get(before).catch(() => undefined);
    change.base = stored?.toString() ?? (current && findBase(diff, current.toString()));
  }
  return comparison;
}

/** Without its base, a patch is safe only at the very lines that it names. Elsewhere it may fit another function. */
function findBase(diff: string, text: string): string | undefined {
  const [patch] = parsePatch(diff);
  if (!patch) return undefined;
  const reversed = reversePatch(patch);
  if (fitsInPlace(reversed, text)) return applyPatch(text, reversed, { autoConvertLineEndings: false }) || undefined;
  return fitsInPlace(patch, text) ? text : undefined;
}

function fitsInPlace({ hunks }: StructuredPatch, text: string): boolean {
  const lines = text.split("\n");
  return hunks.every(({ oldStart, lines: marked }) => {
    const wanted = marked.filter((line) => /^[ -]/.test(line));
    return wanted.length > 0 && wanted.every((line, at) => lines[oldStart - 1 + at] === line.slice(1));
  });
}
