// Finds git repositories, and the files in them that a sandboxed command must not change.
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** Through each of these, git can be made to run a program. `commondir` says where the others are. */
const CONTROL_PATHS = ["config", "commondir", "hooks"];

export interface Repository {
  workTree: string;
  /** The git directory, usually `.git`. For a linked work tree, it is that of the main repository. */
  store: string;
}

/** The repository that a folder belongs to, which may lie above it, or elsewhere for a linked work tree. */
export function findRepository(folder: string): Repository | undefined {
  const path = join(folder, ".git");
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return dirname(folder) === folder ? undefined : findRepository(dirname(folder));
  const store = stats.isFile() ? resolveGitFile(path) : stats.isDirectory() ? path : undefined;
  return store !== undefined && isGitDir(store) ? { workTree: folder, store } : undefined;
}

/** What must not change in a `.git`, with its submodules and linked work trees. Some of it may not exist. */
export function listGitControlPaths(path: string): string[] {
  if (!lstatSync(path).isDirectory()) return [path];
  // Git takes an empty folder of hooks as none, and only what exists can be made read-only.
  if (isGitDir(path) && !lstatSync(join(path, "hooks"), { throwIfNoEntry: false })) mkdirSync(join(path, "hooks"));
  const perWorkTree = /worktreeConfig/i.test(readText(join(path, "config"))) ? ["config.worktree"] : [];
  const within = (folder: string, names: string[]): string[] =>
    [...names, ...perWorkTree].map((name) => join(folder, name));
  return [
    ...within(path, CONTROL_PATHS),
    ...listFolders(join(path, "worktrees")).flatMap((folder) => within(folder, ["commondir", "gitdir"])),
    ...listSubmodules(join(path, "modules")).flatMap(listGitControlPaths),
  ];
}

/** Follows a `.git` file's `gitdir:` line. A command could forge that, so the target must refer back to this folder. */
function resolveGitFile(gitFile: string): string | undefined {
  const named = resolve(dirname(gitFile), readText(gitFile).replace(/^gitdir: /, ""));
  if (!existsSync(named)) return undefined;
  const target = realpathSync(named);
  if (basename(dirname(target)) === "worktrees") {
    return resolve(target, readText(join(target, "gitdir"))) === gitFile ? dirname(dirname(target)) : undefined;
  }
  const workTree = /^\s*worktree = (.+)$/m.exec(readText(join(target, "config")))?.[1];
  return workTree !== undefined && resolve(target, workTree) === dirname(gitFile) ? target : undefined;
}

function listSubmodules(folder: string): string[] {
  return listFolders(folder).flatMap((inner) => (isGitDir(inner) ? inner : listSubmodules(inner)));
}

function isGitDir(folder: string): boolean {
  return existsSync(join(folder, "HEAD")) && existsSync(join(folder, "objects"));
}

function listFolders(folder: string): string[] {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const entries = readdirSync(folder, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
}

function readText(path: string): string {
  return existsSync(path) && lstatSync(path).isFile() ? readFileSync(path, "utf8").trim() : "";
}
