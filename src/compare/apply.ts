import * as l10n from "@vscode/l10n";
import { applyPatch } from "diff";
import { isUtf8 } from "node:buffer";
import { chmod, lstat, mkdir, readFile, realpath, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hashOf, pathOf } from "./changes.ts";
import type { Change } from "./comparison.ts";
import { isWithin } from "./scratch.ts";

export type WriteFile = (path: string, bytes: Uint8Array) => Promise<void>;

/** Makes a run's changes in the workspace, around the user's edits since. If one does not fit, none is made. */
export async function applyChanges(changes: Change[], roots: string[], write: WriteFile): Promise<void> {
  const steps: { change: Change; path: string; bytes: Uint8Array | undefined }[] = [];
  for (const change of changes) {
    const root = roots[change.folder] ?? "";
    const path = join(root, change.path);
    steps.push({ change, path, bytes: (await staysWithin(root, path)) ? await outcomeOf(change, path) : undefined });
  }
  const misfits = steps.filter(({ bytes }) => !bytes).map(({ change }) => pathOf(change, roots));
  if (misfits.length > 0) {
    throw new Error(
      l10n.t(
        "Nothing was applied. These files have changed since the comparison, or are too large to keep: {0}",
        misfits.join(", "),
      ),
    );
  }
  // Removals go first, since a file may have to make way for a folder.
  for (const { change, path } of steps) if (change.isDeleted) await rm(path, { force: true });
  for (const { change, path, bytes } of steps) {
    if (change.isDeleted || !bytes) continue;
    await mkdir(dirname(path), { recursive: true });
    await write(path, bytes);
    if (change.isExecutable === undefined) continue;
    const { mode } = await stat(path);
    await chmod(path, change.isExecutable ? mode | 0o111 : mode & ~0o111);
  }
}

/** What the file will hold. Undefined where the change does not fit what is there. */
async function outcomeOf({ before, diff, base64, isDeleted }: Change, path: string): Promise<Uint8Array | undefined> {
  const stats = await lstat(path).catch(() => undefined);
  if ((stats && !stats.isFile()) || (diff === undefined && base64 === undefined)) return undefined;
  const current = stats && (await readFile(path));
  const isUntouched = (current && hashOf(current)) === before;
  if (isDeleted) return isUntouched || !current ? new Uint8Array() : undefined;
  if (diff === undefined) return isUntouched ? Buffer.from(base64 ?? "", "base64") : undefined;
  if (!isUntouched && !(before && current && isUtf8(current))) return undefined;
  const text = applyPatch(current?.toString() ?? "", diff, { autoConvertLineEndings: false });
  return text === false ? undefined : Buffer.from(text);
}

/** A folder on the way may have become a link since. */
async function staysWithin(root: string, path: string): Promise<boolean> {
  const real = await realpath(dirname(path)).catch(() => undefined);
  if (real !== undefined) return isWithin(await realpath(root), real);
  return isWithin(root, dirname(path)) && staysWithin(root, dirname(path));
}
