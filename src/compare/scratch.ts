import * as l10n from "@vscode/l10n";
import { isUtf8 } from "node:buffer";
import { constants, existsSync, type Stats } from "node:fs";
import {
  copyFile,
  lstat,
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
import { basename, dirname, isAbsolute, join, normalize, relative, resolve, sep } from "node:path";
import { ifMissing } from "../conversation/store/errors.ts";
import { LIMITS, MB } from "../limits.ts";
import { namingTheirPlace, relocated } from "./relocate.ts";

const FILES_AT_ONCE = 32;
const MODULES = "node_modules";

interface Entry {
  folder: number;
  path: string;
  stats: Stats;
}

export function isWithin(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest.split(sep)[0] !== ".." && !isAbsolute(rest);
}

/**
 * Copies of a workspace as it was at one moment. They hold ignored files too, since a check needs its dependencies, and
 * nothing in them leads back into the workspace.
 */
export class Scratch {
  /** The workspace at that moment. No run works in it. */
  readonly start: string[];
  readonly #dir: string;
  readonly #roots: string[];
  readonly #entries: Entry[];
  readonly #toRelocate: Set<Entry>;

  /** `storeDir` is left out where it lies in the workspace. */
  static async of(given: string[], storeDir: string, signal: AbortSignal): Promise<Scratch> {
    const roots = await Promise.all(given.map((root) => realpath(root)));
    const entries = await entriesOf(roots, await realpath(storeDir).catch(() => storeDir), signal);
    const scratch = new Scratch(await realpath(await mkdtemp(join(tmpdir(), "tokenfold-compare-"))), roots, entries);
    try {
      await copy(entries, roots, scratch.start, signal);
      return scratch;
    } catch (error) {
      await scratch.remove();
      throw error;
    }
  }

  private constructor(dir: string, roots: string[], entries: Entry[]) {
    this.#dir = dir;
    this.#roots = roots;
    this.#entries = entries;
    this.#toRelocate = namingTheirPlace(entries.filter(({ stats }) => stats.isFile()));
    this.start = this.#placesFor("start", roots);
  }

  /** Returns the copy's folders, which keep their names. */
  async copy(name: string, signal: AbortSignal): Promise<string[]> {
    const roots = this.#placesFor(name, this.start);
    await copy(this.#entries, this.start, roots, signal);
    for (const { folder, path } of this.#toRelocate) {
      const file = join(roots[folder] ?? "", path);
      const bytes = await readFile(file).catch(ifMissing);
      const text = bytes && isUtf8(bytes) ? bytes.toString() : "";
      const moved = relocated(text, this.#roots, roots);
      if (moved !== text) await writeFile(file, moved);
    }
    const hoisted = modulesAbove(this.#roots[0] ?? "");
    if (hoisted && !existsSync(join(this.#dir, name, MODULES)))
      await symlink(hoisted, join(this.#dir, name, MODULES), "junction");
    return roots;
  }

  /** Whether it is the copying that makes this file differ from the start. */
  isRelocated(change: Pick<Entry, "folder" | "path">): boolean {
    return [...this.#toRelocate].some(
      ({ folder, path }) => folder === change.folder && path === normalize(change.path),
    );
  }

  /** Removes one copy, or all. What a run has made read-only is left to the system's own clean-up. */
  async remove(name = ""): Promise<void> {
    await rm(join(this.#dir, name), { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined);
  }

  #placesFor(name: string, roots: string[]): string[] {
    const names = roots.map((root) => basename(root));
    return names.map((own, at) => join(this.#dir, name, names.indexOf(own) === at ? "" : String(at), own));
  }
}

/** A package of a monorepo has its dependencies above it. */
function modulesAbove(folder: string): string | undefined {
  const parent = dirname(folder);
  if (parent === folder) return undefined;
  return existsSync(join(parent, MODULES)) ? join(parent, MODULES) : modulesAbove(parent);
}

/** Folders come before what they hold. */
async function entriesOf(roots: string[], storeDir: string, signal: AbortSignal): Promise<Entry[]> {
  const entries = await Promise.all(
    roots.map(async (root, folder) => ({ folder, path: "", stats: await lstat(root) })),
  );
  let bytes = 0;
  for (const { folder, path: parent, stats: own } of entries) {
    if (!own.isDirectory()) continue;
    signal.throwIfAborted();
    const root = roots[folder] ?? "";
    const inside = (await readdir(join(root, parent))).map(async (name) => {
      const path = join(parent, name);
      const stats = await lstat(join(root, path)).catch(() => undefined);
      if (!stats || join(root, path) === storeDir || (await leadsToUsersGit(join(root, path), stats, roots))) return [];
      bytes += stats.isFile() ? stats.size : 0;
      return { folder, path, stats };
    });
    for (const entry of (await Promise.all(inside)).flat()) entries.push(entry);
    if (entries.length > LIMITS.compareFiles || bytes > LIMITS.compareBytes) {
      throw new Error(
        l10n.t(
          "The workspace holds more than {0} files or {1} MB, ignored ones included, which is too much to copy for each run. Compare in a smaller folder.",
          LIMITS.compareFiles.toLocaleString("en"),
          (LIMITS.compareBytes / MB).toLocaleString("en"),
        ),
      );
    }
  }
  return entries;
}

/** Through a linked work tree's records, git in a copy would change the user's own repository. */
async function leadsToUsersGit(path: string, stats: Stats, roots: string[]): Promise<boolean> {
  if (path.endsWith(join(sep, ".git", "worktrees"))) return true;
  if (basename(path) !== ".git" || stats.isDirectory()) return false;
  const target = stats.isFile() ? (await readFile(path, "utf8")).replace("gitdir:", "").trim() : await readlink(path);
  return isAbsolute(target) || !roots.some((root) => isWithin(root, resolve(dirname(path), target)));
}

async function copy(entries: Entry[], from: string[], to: string[], signal: AbortSignal): Promise<void> {
  const places = ({ folder, path }: Entry): [string, string] => [
    join(from[folder] ?? "", path),
    join(to[folder] ?? "", path),
  ];
  const copyOne = async (entry: Entry): Promise<void> => {
    const [source, target] = places(entry);
    if (entry.stats.isSymbolicLink()) return symlink(await linkFor(source, target, from, to), target);
    await copyFile(source, target, constants.COPYFILE_FICLONE);
    // Build tools go by these times, and so does the search for what a run has changed.
    await utimes(target, entry.stats.atime, entry.stats.mtime);
  };
  for (const entry of entries) if (entry.stats.isDirectory()) await mkdir(places(entry)[1], { recursive: true });
  const files = entries.filter(({ stats }) => stats.isFile() || stats.isSymbolicLink());
  for (let at = 0; at < files.length; at += FILES_AT_ONCE) {
    signal.throwIfAborted();
    for (const outcome of await Promise.allSettled(files.slice(at, at + FILES_AT_ONCE).map(copyOne))) {
      const error = outcome.status === "rejected" && (outcome.reason as NodeJS.ErrnoException);
      // A watcher or a build may have removed a file since it was listed.
      if (error && error.code !== "ENOENT")
        throw new Error(l10n.t("The workspace could not be copied: {0}", error.message));
    }
  }
}

/** A link into the workspace leads into the copy, and any other to where it led. */
async function linkFor(source: string, target: string, from: string[], to: string[]): Promise<string> {
  const written = resolve(dirname(source), await readlink(source));
  const isInside = (path: string): boolean => from.some((root) => isWithin(root, path));
  const real = isInside(written) ? written : await realpath(written).catch(() => written);
  const folder = from.findIndex((root) => isWithin(root, real));
  if (folder < 0) return written;
  return relative(dirname(target), join(to[folder] ?? "", relative(from[folder] ?? "", real))) || ".";
}
