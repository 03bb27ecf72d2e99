import * as l10n from "@vscode/l10n";
import { applyPatch } from "diff";
import { join } from "node:path";
import { applyIncoming } from "../changes/apply.ts";
import type { IncomingFile } from "../changes/change-set.ts";
import { CheckpointArchive } from "../changes/store/archive.ts";
import { hashContent } from "../changes/store/objects.ts";
import { WorkspaceFiles } from "../changes/store/workspace-files.ts";
import { diskFiles, readBytes } from "../files/disk.ts";
import { nameChange } from "./changes.ts";
import type { TrialChange } from "./comparison.ts";

/** Stands for a file whose earlier content is not known. Being binary, it merges with nothing. */
const UNKNOWN = Buffer.from("\0 unknown");

/**
 * Merges a run's changes into the workspace, keeping the user's edits. If any file conflicts, none is written. Returns
 * the files that it changed, which are none if the changes were already applied.
 */
export async function applyChanges(changes: TrialChange[], roots: string[], storeDir: string): Promise<string[]> {
  const tooLarge = changes.filter(({ diff, base64 }) => diff === undefined && base64 === undefined);
  if (tooLarge.length > 0) {
    const names = tooLarge.map((change) => nameChange(change, roots)).join(", ");
    throw new Error(l10n.t("Nothing was applied. These files were too large to keep: {0}", names));
  }
  const { objects } = new CheckpointArchive(storeDir);
  const incoming: IncomingFile[] = [];
  for (const change of changes) {
    const absolutePath = join(roots[change.folder] ?? "", change.path);
    const sides = recoverSides(change, await readBytes(absolutePath).catch(() => undefined));
    incoming.push({ path: nameChange(change, roots), absolutePath, isExecutable: change.isExecutable, ...sides });
  }
  return applyIncoming(new WorkspaceFiles(roots, objects, diskFiles), incoming);
}

/** For a binary file, only a hash says what it was before. */
function recoverSides(change: TrialChange, current: Buffer | undefined): Pick<IncomingFile, "before" | "after"> {
  const { before: hash, base, diff, base64 = "", isDeleted } = change;
  const isUntouched = current && hashContent(current) === hash;
  const before = base !== undefined ? Buffer.from(base) : isUntouched ? current : hash ? UNKNOWN : undefined;
  if (isDeleted) return { before };
  if (diff === undefined) return { before, after: Buffer.from(base64, "base64") };
  const text = before !== UNKNOWN && applyPatch(before?.toString() ?? "", diff, { autoConvertLineEndings: false });
  return text === false ? { before: UNKNOWN, after: Buffer.from(diff) } : { before, after: Buffer.from(text) };
}
