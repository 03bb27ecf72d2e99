import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** Through each of these, git can be made to run a program. `commondir` says where the others are. */
const CONTROLS = ["config", "commondir", "hooks"];

export interface Repository {
  workTree: string;
  /** The folder that a commit writes to. */
  store: string;
}

/** The repository that a folder belongs to, which may lie above it, or elsewhere for a linked work tree. */
export function repositoryOf(folder: string): Repository | undefined {
  const path = join(folder, ".git");
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
  const store = stats.isFile() ? storeNamedIn(path) : stats.isDirectory() ? path : undefined;
  return store !== undefined && isStore(store) ? { workTree: folder, store } : undefined;
}

/** What must not change in a `.git`, with its submodules and linked work trees. Some of it may not exist. */
export function controlsOf(path: string): string[] {
  if (!lstatSync(path).isDirectory()) return [path];
  // Git takes an empty folder of hooks as none, and only what exists can be made read-only.
  if (isStore(path) && !lstatSync(join(path, "hooks"), { throwIfNoEntry: false })) mkdirSync(join(path, "hooks"));
  const perWorkTree = /worktreeConfig/i.test(textOf(join(path, "config"))) ? ["config.worktree"] : [];
  const within = (folder: string, names: string[]): string[] =>
    [...names, ...perWorkTree].map((name) => join(folder, name));
  return [
    ...within(path, CONTROLS),
    ...foldersIn(join(path, "worktrees")).flatMap((folder) => within(folder, ["commondir", "gitdir"])),
    ...modulesIn(join(path, "modules")).flatMap(controlsOf),
  ];
}

/** A command may have written the pointer, so it counts only where the store points back. */
function storeNamedIn(pointer: string): string | undefined {
  const named = resolve(dirname(pointer), textOf(pointer).replace(/^gitdir: /, ""));
  if (!existsSync(named)) return undefined;
  const target = realpathSync(named);
  if (basename(dirname(target)) === "worktrees") {
    return resolve(target, textOf(join(target, "gitdir"))) === pointer ? dirname(dirname(target)) : undefined;
  }
  const workTree = /^\s*worktree = (.+)$/m.exec(textOf(join(target, "config")))?.[1];
  return workTree !== undefined && resolve(target, workTree) === dirname(pointer) ? target : undefined;
}

function modulesIn(folder: string): string[] {
  return foldersIn(folder).flatMap((inner) => (isStore(inner) ? inner : modulesIn(inner)));
}

function isStore(folder: string): boolean {
  return existsSync(join(folder, "HEAD")) && existsSync(join(folder, "objects"));
}

function foldersIn(folder: string): string[] {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const entries = readdirSync(folder, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
}

function textOf(path: string): string {
  return existsSync(path) && lstatSync(path).isFile() ? readFileSync(path, "utf8").trim() : "";
}
