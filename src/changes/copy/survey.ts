import * as l10n from "@vscode/l10n";
import { existsSync, type Stats } from "node:fs";
import { lstat, readdir, readFile, readlink, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { GENERATED } from "../../files/project-files.ts";
import { findPathWithin } from "../../files/real-path.ts";
import { LIMITS, MB } from "../../limits.ts";

/** A file, folder or link. `folder` is an index into the survey's `folders`, and `path` is relative to that. */
export interface CopyEntry {
  folder: number;
  path: string;
  stats: Stats;
}

/** All that a copy of the workspace holds. That includes ignored files, since a check needs its dependencies. */
export interface WorkspaceSurvey {
  /** The workspace's folders, as the user opened them. */
  roots: string[];
  /** The real paths of `roots`, followed by the targets of links that lead outside them. */
  folders: string[];
  /** Folders come before what they hold. */
  entries: CopyEntry[];
  /** Links whose target is too large to copy, or contains the workspace. In a copy they still point to the original. */
  openLinks: string[];
}

/** Throws for a workspace that is too large. `storeDir` is left out where it lies in the workspace. */
export async function surveyWorkspace(
  roots: string[],
  storeDir: string,
  signal: AbortSignal,
): Promise<WorkspaceSurvey> {
  const folders = await Promise.all(roots.map((root) => realpath(root)));
  const leftOut = await realpath(storeDir).catch(() => storeDir);
  const entries = await listEntries(folders, {
    leftOut,
    signal,
    files: LIMITS.compareFiles,
    bytes: LIMITS.compareBytes,
  });
  if (!entries) {
    throw new Error(
      l10n.t(
        "The workspace holds more than {0} files or {1} MB, ignored ones included, which is too much to copy for each run. Compare in a smaller folder.",
        LIMITS.compareFiles.toLocaleString("en"),
        (LIMITS.compareBytes / MB).toLocaleString("en"),
      ),
    );
  }
  const openLinks: string[] = [];
  for (const { folder, path } of listOwnLinks(entries, folders)) {
    const target = await realpath(join(folders[folder] ?? "", path)).catch(() => undefined);
    if (target === undefined || findFolder(folders, target) >= 0) continue;
    const stats = await lstat(target);
    if (!stats.isDirectory() && !stats.isFile()) continue;
    const limits = { leftOut, signal, files: LIMITS.linkedFiles, bytes: LIMITS.linkedBytes };
    const isAbove = folders.some((each) => findPathWithin(target, each) !== undefined);
    const linked = isAbove ? undefined : await listEntries([target], limits).catch(() => undefined);
    if (!linked) openLinks.push(path);
    else {
      for (const entry of linked) entries.push({ ...entry, folder: folders.length });
      folders.push(target);
    }
  }
  return { roots, folders, entries, openLinks };
}

/** The index of the folder that contains the path, or -1. */
export function findFolder(folders: string[], path: string): number {
  return folders.findIndex((folder) => findPathWithin(folder, path) !== undefined);
}

/** The project's own links. Those of package managers lead to interpreters and caches, which a copy shares. */
export function listOwnLinks(entries: CopyEntry[], folders: string[]): CopyEntry[] {
  return entries.filter(
    ({ folder, path, stats }) =>
      stats.isSymbolicLink() &&
      !path.split(sep).some((name) => name === ".git" || GENERATED.includes(name)) &&
      !existsSync(join(folders[folder] ?? "", path, "..", "..", "pyvenv.cfg")),
  );
}

/** Lists what is to be copied. It returns undefined if that is more than the limits allow. */
export async function listEntries(
  folders: string[],
  limits: { files: number; bytes: number; leftOut?: string; signal?: AbortSignal },
): Promise<CopyEntry[] | undefined> {
  const entries = await Promise.all(
    folders.map(async (top, folder) => ({ folder, path: "", stats: await lstat(top) })),
  );
  let bytes = 0;
  for (const { folder, path: parent, stats: own } of entries) {
    if (own.isFile()) bytes += own.size;
    if (entries.length > limits.files || bytes > limits.bytes) return undefined;
    if (!own.isDirectory()) continue;
    limits.signal?.throwIfAborted();
    const top = folders[folder] ?? "";
    const inside = (await readdir(join(top, parent))).map(async (name) => {
      const path = join(parent, name);
      const stats = await lstat(join(top, path)).catch(() => undefined);
      if (!stats || join(top, path) === limits.leftOut || (await leadsToUsersGit(join(top, path), stats, folders)))
        return [];
      return { folder, path, stats };
    });
    for (const entry of (await Promise.all(inside)).flat()) entries.push(entry);
  }
  return entries;
}

/** Whether a copy could change the user's repository through this path, as through a worktree's `.git` file. */
async function leadsToUsersGit(path: string, stats: Stats, folders: string[]): Promise<boolean> {
  if (path.endsWith(join(sep, ".git", "worktrees"))) return true;
  if (basename(path) !== ".git" || stats.isDirectory()) return false;
  const target = stats.isFile() ? (await readFile(path, "utf8")).replace("gitdir:", "").trim() : await readlink(path);
  return isAbsolute(target) || findFolder(folders, resolve(dirname(path), target)) < 0;
}
