import * as l10n from "@vscode/l10n";
import { lstat, readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { findPathWithin, unlessMissing } from "../files/real-path.ts";
import type { IncomingFile } from "./change-set.ts";
import { mergeFile } from "./merge.ts";
import type { WorkspaceFiles } from "./store/workspace-files.ts";
import { withFileLocks } from "./transaction.ts";

const EXECUTE_BITS = 0o111;

/**
 * Merges changes from a copy or a worktree into the workspace, keeping the user's edits. If any file conflicts, it
 * throws and writes none. Returns the files that it changed, which are none if the changes were already applied.
 */
export function applyIncoming(workspace: WorkspaceFiles, incoming: readonly IncomingFile[]): Promise<string[]> {
  return withFileLocks(incoming, async () => {
    const writes: { file: IncomingFile; content?: Uint8Array; mode?: number }[] = [];
    const conflicts: string[] = [];
    const removed = incoming.flatMap(({ absolutePath, after }) => (after ? [] : absolutePath));
    for (const file of incoming) {
      const { absolutePath: path, isExecutable } = file;
      const stats = await lstat(path).catch(unlessMissing);
      const isWritable = file.after ? await hasRoom(path, removed) : !stats || stats.isFile();
      const isReachable = workspace.reaches(path) && isWritable;
      const current = isReachable && stats?.isFile() ? await readFile(path) : undefined;
      const { content, isClean } = mergeOnce(file, current);
      const oldMode = stats?.isFile() ? stats.mode : 0o644;
      const mode =
        isExecutable === undefined ? oldMode : isExecutable ? oldMode | EXECUTE_BITS : oldMode & ~EXECUTE_BITS;
      if (!isReachable || !isClean || workspace.hasUnsavedText(path)) conflicts.push(file.path);
      else if (!isSameContent(content, current) || mode !== oldMode)
        writes.push({ file, content, mode: mode === oldMode ? undefined : mode });
    }
    if (conflicts.length > 0) {
      throw new Error(
        l10n.t(
          "Nothing was applied. These files have unsaved text, or have changed in the same lines since: {0}",
          conflicts.join(", "),
        ),
      );
    }
    // Removals go first, since a file may have to make way for a folder, or a folder for a file.
    writes.sort((a, b) => Number(a.content !== undefined) - Number(b.content !== undefined));
    for (const { file, content, mode } of writes) await workspace.write(file.absolutePath, content, mode);
    return writes.map(({ file }) => file.path);
  });
}

/** Whether a file can be written at the path once the `removed` files, and the folders that they empty, are gone. */
async function hasRoom(path: string, removed: string[]): Promise<boolean> {
  const goes = (entry: string): boolean => removed.some((file) => findPathWithin(entry, file) !== undefined);
  for (let place = path; ; place = dirname(place)) {
    const stats = await lstat(place).catch(unlessMissing);
    if (!stats) continue;
    if (place !== path) return stats.isDirectory() || removed.includes(place);
    if (!stats.isDirectory()) return stats.isFile();
    return goes(path) && (await readdir(path, { recursive: true })).every((name) => goes(join(path, name)));
  }
}

/** Merges a change unless the file already has it, which is so if reverting and reapplying it gives the same file. */
function mergeOnce({ before, after }: IncomingFile, current: Uint8Array | undefined): ReturnType<typeof mergeFile> {
  const reverted = mergeFile(after, before, current);
  const isAlreadyApplied =
    reverted.isClean && isSameContent(mergeFile(before, after, reverted.content).content, current);
  return isAlreadyApplied ? { content: current, isClean: true } : mergeFile(before, after, current);
}

function isSameContent(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a && b ? Buffer.compare(a, b) === 0 : a === b;
}
