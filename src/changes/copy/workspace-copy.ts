import * as l10n from "@vscode/l10n";
import { isUtf8 } from "node:buffer";
import { constants, existsSync } from "node:fs";
import {
  copyFile,
  mkdir,
  mkdtemp,
  readdir,
  readFile,
  readlink,
  realpath,
  rm,
  symlink,
  utimes,
  writeFile,
} from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, normalize, relative, resolve } from "node:path";
import { hasProcessEnded } from "../../conversation/store/lock.ts";
import { getErrorCode, ifMissing } from "../../errors.ts";
import { resolveRealPath } from "../../files/real-path.ts";
import type { IncomingFile } from "../change-set.ts";
import { createRelocator, listSelfNamingFiles } from "./relocate.ts";
import { type CopyEntry, findFolder, type WorkspaceSurvey } from "./survey.ts";
import { listModulesAbove } from "./ways-back.ts";

const FILES_AT_ONCE = 32;
/** The process id follows, so that a later process can tell which copies were abandoned. */
const PREFIX = "tokenfold-copy-";

/** A copy of the workspace in a temporary folder. Its links, launchers and environments lead into the copy. */
export class WorkspaceCopy {
  readonly survey: WorkspaceSurvey;
  /** Where each of the survey's folders is. They keep their names. */
  readonly folders: string[];
  /** Rewrites the workspace's paths in a text to the same paths in the copy. */
  readonly relocate: (text: string) => string;
  readonly #dir: string;
  readonly #filesWithAbsolutePaths: CopyEntry[];

  /** Copies the workspace, or the earlier copy `source` if that is given. Call `remove` afterwards. */
  static async create(survey: WorkspaceSurvey, signal: AbortSignal, source?: WorkspaceCopy): Promise<WorkspaceCopy> {
    if (!source) await removeAbandonedCopies();
    const copy = new WorkspaceCopy(survey, await realpath(await mkdtemp(join(tmpdir(), `${PREFIX}${process.pid}-`))));
    try {
      await copy.#fill(source, signal);
      return copy;
    } catch (error) {
      await copy.remove();
      throw error;
    }
  }

  private constructor(survey: WorkspaceSurvey, dir: string) {
    this.survey = survey;
    this.#dir = dir;
    const names = survey.folders.map((folder) => basename(folder));
    this.folders = names.map((name, at) => join(dir, names.indexOf(name) === at ? "" : String(at), name));
    // The temporary folder may lie in the workspace, and a path into the copy must then stay as it is.
    this.relocate = createRelocator([...survey.folders, ...survey.roots, dir], [...this.folders, ...this.roots, dir]);
    this.#filesWithAbsolutePaths = listSelfNamingFiles(survey.entries);
  }

  /** The copies of the workspace's own folders. */
  get roots(): string[] {
    return this.folders.slice(0, this.survey.roots.length);
  }

  /** The environment variables that hold workspace paths, such as an active venv's PATH, rewritten for the copy. */
  get variables(): Record<string, string> {
    const moved = Object.entries(process.env).map(([name, value = ""]) => [name, this.relocate(value)] as const);
    return Object.fromEntries(moved.filter(([name, value]) => value !== process.env[name]));
  }

  /** Whether the copying itself may make this file differ from one copy to the next. */
  differsBetweenCopies(file: Pick<CopyEntry, "folder" | "path">): boolean {
    return this.#filesWithAbsolutePaths.some(
      ({ folder, path }) => folder === file.folder && path === normalize(file.path),
    );
  }

  /** Resets these files in the copy to their `before` content. A file without `before` is deleted. */
  async takeBack(files: readonly IncomingFile[]): Promise<void> {
    const inCopy = files
      .map((file) => ({ ...file, path: this.relocate(file.absolutePath) }))
      .filter(({ path }) => findFolder(this.folders, path) >= 0);
    // Removals go first, since a folder or a link may have taken a file's place.
    for (const { path } of inCopy) {
      const folder = await resolveRealPath(dirname(path));
      if (findFolder(this.folders, folder) < 0)
        throw new Error(l10n.t("The workspace could not be copied: {0}", folder));
      await rm(path, { force: true, recursive: true });
    }
    for (const { path, before, isExecutable } of inCopy) {
      if (before === undefined) continue;
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, before, { mode: isExecutable ? 0o777 : 0o666 });
    }
  }

  remove(): Promise<void> {
    return removeFolder(this.#dir);
  }

  async #fill(source: WorkspaceCopy | undefined, signal: AbortSignal): Promise<void> {
    const from = source?.folders ?? this.survey.folders;
    await copyEntries(this.survey.entries, from, this.folders, signal);
    const relocate = source ? createRelocator(from, this.folders) : this.relocate;
    await relocateFiles(this.#filesWithAbsolutePaths, this.folders, relocate);
    // A package of a monorepo has its dependencies above it.
    const [hoisted] = listModulesAbove(this.survey.folders[0] ?? "");
    const link = join(this.#dir, "node_modules");
    if (hoisted && !existsSync(link)) await symlink(hoisted, link, "junction");
  }
}

/** Copies hold ignored files such as `.env`, so those of a process that was killed must not stay. */
export async function removeAbandonedCopies(): Promise<void> {
  for (const name of await readdir(tmpdir()).catch(() => [])) {
    const pid = name.startsWith(PREFIX) ? Number.parseInt(name.slice(PREFIX.length)) : 0;
    if (pid > 0 && hasProcessEnded(pid)) await removeFolder(join(tmpdir(), name));
  }
}

/** Failures are ignored, so files that a run made read-only are left to the system's own clean-up. */
function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined);
}

/** Copies part of a folder into another, so that its links, launchers and environments lead into that other one. */
export async function copyPart(entries: CopyEntry[], from: string, to: string): Promise<void> {
  await copyEntries(entries, [from], [to], new AbortController().signal);
  await relocateFiles(listSelfNamingFiles(entries), [to], createRelocator([from], [to]));
}

async function relocateFiles(files: CopyEntry[], folders: string[], relocate: (text: string) => string): Promise<void> {
  for (const { folder, path } of files) {
    const file = join(folders[folder] ?? "", path);
    const bytes = await readFile(file).catch(ifMissing);
    const text = bytes && isUtf8(bytes) ? bytes.toString() : "";
    if (relocate(text) !== text) await writeFile(file, relocate(text));
  }
}

async function copyEntries(entries: CopyEntry[], from: string[], to: string[], signal: AbortSignal): Promise<void> {
  const locate = (folders: string[], { folder, path }: CopyEntry): string => join(folders[folder] ?? "", path);
  const copyOne = async (entry: CopyEntry): Promise<void> => {
    const [source, target] = [locate(from, entry), locate(to, entry)];
    if (entry.stats.isSymbolicLink()) return symlink(await relocateLink(source, target, from, to), target);
    await copyFile(source, target, constants.COPYFILE_FICLONE);
    // Build tools go by these times, and so does the search for what a run has changed.
    await utimes(target, entry.stats.atime, entry.stats.mtime);
  };
  for (const folder of to) await mkdir(dirname(folder), { recursive: true });
  for (const entry of entries) if (entry.stats.isDirectory()) await mkdir(locate(to, entry), { recursive: true });
  const files = entries.filter(({ stats }) => stats.isFile() || stats.isSymbolicLink());
  for (let at = 0; at < files.length; at += FILES_AT_ONCE) {
    signal.throwIfAborted();
    for (const outcome of await Promise.allSettled(files.slice(at, at + FILES_AT_ONCE).map(copyOne))) {
      // A watcher or a build may have removed a file since it was listed.
      if (outcome.status === "rejected" && getErrorCode(outcome.reason) !== "ENOENT")
        throw new Error(l10n.t("The workspace could not be copied: {0}", (outcome.reason as Error).message));
    }
  }
}

/** Returns the copied link's target: inside the copy if the original target was copied too, and otherwise unchanged. */
async function relocateLink(source: string, target: string, from: string[], to: string[]): Promise<string> {
  const written = resolve(dirname(source), await readlink(source));
  const real = findFolder(from, written) >= 0 ? written : await realpath(written).catch(() => written);
  const folder = findFolder(from, real);
  if (folder < 0) return written;
  return relative(dirname(target), join(to[folder] ?? "", relative(from[folder] ?? "", real))) || ".";
}
