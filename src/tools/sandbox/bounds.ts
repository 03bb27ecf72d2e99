// Works out which paths a sandboxed command may write, may only read, or may not see.
import * as l10n from "@vscode/l10n";
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { LIMITS } from "../../limits.ts";
import { findPathWithin } from "../../files/real-path.ts";
import { isSecret } from "../../files/special-files.ts";
import type { WorkspacePath } from "../files/workspace.ts";
import { prepareBuildCaches, listCredentials, isPlainNpmrc, listStartUpFiles } from "./home.ts";
import { listGitControlPaths, findRepository } from "./repositories.ts";
import { surveyFolder } from "./survey.ts";
import { type UnmountablePath, listUnmountable } from "./unmountable.ts";

export interface HiddenPath {
  path: string;
  isFolder: boolean;
  isInWorkspace: boolean;
  /** It is hidden by its own name, so it stays hidden when a folder above it is renamed. */
  isMovable?: boolean;
}

/** What a command may do with files. All paths are real. What is not named can be read but not written. */
export interface SandboxBounds {
  writable: string[];
  /** Exceptions to `writable`. */
  readOnly: string[];
  unmountable: UnmountablePath[];
  hidden: HiddenPath[];
  /** The work trees of the repositories in and around the writable folders. */
  workTrees: string[];
}

export interface SandboxPlaces {
  /** The workspace's folders and the allowed directories. */
  places: WorkspacePath[];
  scratch: string;
  store?: string;
  /** Only the scratch folder and the build caches may be written. */
  isReadOnly: boolean;
}

export async function findBounds({ places, scratch, store, isReadOnly }: SandboxPlaces): Promise<SandboxBounds> {
  const folders = resolveRealPaths(places.map(({ absolutePath }) => absolutePath));
  const surveys = await Promise.all(places.map(surveyFolder));
  const enclosing = folders.flatMap((folder) => findRepository(folder) ?? []);
  const gitControlPaths = [
    ...surveys.flatMap(({ repositories }) => repositories),
    ...enclosing.map(({ store }) => store),
  ].flatMap(listGitControlPaths);
  // A command could turn a cache inside the workspace into a link to anywhere.
  const caches = prepareBuildCaches().filter(
    (path) => !isInside([...folders, ...places.map((place) => place.absolutePath)], path),
  );
  const writable = resolveRealPaths([...folders, ...enclosing.map(({ store }) => store), scratch, ...caches]);

  const surveyed = surveys.flatMap(({ hidden }) => hidden.map(({ path }) => path));
  const isMovable = (path: string): boolean =>
    isSecret(join("/", basename(path))) && surveyed.includes(path) && !places.some((place) => place.hides(path));
  const hide = (paths: string[], isInWorkspace: boolean): HiddenPath[] =>
    resolveRealPaths(paths)
      // People link a history file to /dev/null.
      .filter((path) => !isInside(["/dev", "/proc"], path) || isInside(["/dev/shm"], path))
      .map((path) => ({
        path,
        isFolder: statSync(path).isDirectory(),
        isInWorkspace,
        isMovable: isInWorkspace && isMovable(path),
      }));
  const isHarmless = (path: string): boolean => isPlainNpmrc(path) && !places.some((place) => place.hides(path));
  if (surveyed.length + gitControlPaths.length > LIMITS.sandboxPaths) throw tooManyPathsError();
  const hidden = [
    ...hide([...listCredentials(), ...listStartUpFiles(), ...(store ? [store] : [])], false),
    ...hide(
      surveyed.filter((path) => !isHarmless(path)),
      true,
    ),
  ].filter(({ path }, index, all) => all.findIndex((other) => other.path === path) === index);
  const guarded = [...surveys.flatMap((each) => each.guarded), ...surveyed.filter(isHarmless), ...gitControlPaths];
  const locked = isReadOnly ? [...folders, ...enclosing.map(({ store }) => store)] : [];
  const readOnly = resolveRealPaths([...locked, ...guarded]).filter((path) => isInside(writable, path));
  const inner = surveys.flatMap(({ repositories }) => repositories.map((path) => dirname(path)));
  return {
    writable,
    readOnly,
    unmountable: listUnmountable(guarded),
    hidden,
    workTrees: resolveRealPaths([...inner, ...enclosing.map(({ workTree }) => workTree)]),
  };
}

export function tooManyPathsError(): RangeError {
  return new RangeError(l10n.t("Over {0} files would have to be hidden or guarded one by one.", LIMITS.sandboxPaths));
}

/** Lists the writable ancestors of protected paths. Renaming one would move such a path away from its rule. */
export function listUnmovableFolders({ writable, readOnly, hidden }: SandboxBounds): string[] {
  const folders = new Set<string>();
  for (const path of [...writable, ...readOnly, ...hidden.map((each) => each.path)]) {
    for (let above = dirname(path); !folders.has(above) && isInside(writable, above); above = dirname(above))
      folders.add(above);
  }
  return [...folders].sort();
}

export function isInside(folders: string[], path: string): boolean {
  return folders.some((folder) => findPathWithin(folder, path) !== undefined);
}

/** Resolves links, and drops duplicates and paths that do not exist. */
export function resolveRealPaths(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => (existsSync(path) ? realpathSync.native(path) : [])))];
}
