// Commands in the sandbox run unasked, so they must not be able to destroy what neither git nor a checkpoint holds.
import { lstat, readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { LIMITS } from "../../limits.ts";
import { nameSet } from "../../shell/script.ts";
import type { Git } from "../../files/git.ts";
import { type SandboxBounds, isInside } from "./bounds.ts";

/** A build or an install recreates these folders, so they need no copy. */
const REBUILT_FOLDERS = nameSet(
  ".git node_modules bower_components site-packages vendor .venv venv env .tox .nox __pycache__ Pods DerivedData",
  "build _build builddir dist out output target bin obj coverage htmlcov tmp temp logs log test-results playwright-report",
  ".next .nuxt .output .svelte-kit .turbo .vite .angular .gradle .dart_tool .terraform .build .yarn .pnpm-store .hypothesis",
);
const REBUILT_NAME =
  /^\..*cache$|^(cmake-)?build[-_.]|\.egg-info$|^\.coverage|^\.DS_Store$|\.(o|a|so|dylib|dll|exe|obj|class|jar|pyc|log|map|tsbuildinfo|vsix|whl|test)$/;

export interface UnsavedFiles {
  /** Ignored files that the command's checkpoint must hold too. */
  toCopy: string[];
  /** Files and folders that are too large for that. The command gets them read-only. */
  toLock: string[];
}

/** `folders` are the workspace's. Hidden files need no care, since they cannot be changed. */
export async function findUnsaved(
  git: Git,
  folders: string[],
  { hidden, workTrees }: SandboxBounds,
): Promise<UnsavedFiles> {
  const unsaved: UnsavedFiles = { toCopy: [], toLock: [] };
  if (folders.length === 0) return unsaved;
  const hiddenPaths = new Set(hidden.map(({ path }) => path));
  const room = { files: LIMITS.sandboxCopiedFiles as number, bytes: LIMITS.sandboxCopiedBytes as number };

  /** Undefined where a folder holds more files than there is room for. */
  async function listFiles(path: string, most: number): Promise<{ path: string; size: number }[] | undefined> {
    const name = basename(path);
    const stats =
      hiddenPaths.has(path) || REBUILT_NAME.test(name) ? undefined : await lstat(path).catch(() => undefined);
    // A large executable without an extension is taken for a compiler's output, as in Go.
    const isProgram =
      stats?.isFile() && stats.mode & 0o100 && !name.includes(".") && stats.size > LIMITS.checkpointFileBytes;
    if (stats?.isFile() && !isProgram) return [{ path, size: stats.size }];
    if (!stats?.isDirectory() || (REBUILT_FOLDERS.has(name) && !folders.includes(path))) return [];
    const files = [];
    for (const inner of await readdir(path).catch(() => [])) {
      const found = await listFiles(join(path, inner), most - files.length);
      if (!found || files.push(...found) > most) return undefined;
    }
    return files;
  }

  async function add(path: string, isIgnored: boolean): Promise<void> {
    const files = await listFiles(path, room.files);
    const small = (files ?? []).filter(({ size }) => size <= LIMITS.checkpointFileBytes);
    const bytes = small.reduce((sum, { size }) => sum + size, 0);
    const fits = files !== undefined && files.length <= room.files && bytes <= room.bytes;
    if (isIgnored && !fits && !folders.includes(path)) return void unsaved.toLock.push(path);
    unsaved.toLock.push(
      ...(files ?? []).filter(({ size }) => size > LIMITS.checkpointFileBytes).map((file) => file.path),
    );
    if (!isIgnored || !fits) return;
    unsaved.toCopy.push(...small.map((file) => file.path));
    room.files -= small.length;
    room.bytes -= bytes;
  }

  for (const workTree of workTrees) {
    const list = async (...flags: string[]): Promise<string[]> => {
      const names = await git.ask(workTree, [
        "ls-files",
        "-z",
        "--others",
        "--exclude-standard",
        "--directory",
        ...flags,
      ]);
      const paths = (names ?? "")
        .split("\0")
        .filter(Boolean)
        .map((name) => join(workTree, name.replace(/\/$/, "")));
      // Git names a folder of ignored files, and then each of them again.
      const listed = new Set(paths);
      return paths.filter((path) => isInside(folders, path) && !listed.has(dirname(path)));
    };
    const [ignored, untracked] = await Promise.all([list("--ignored"), list()]);
    for (const path of ignored) await add(path, true);
    for (const path of untracked) await add(path, false);
  }
  // Outside a repository we cannot ask what is ignored.
  for (const folder of folders) if (!isInside(workTrees, folder)) await add(folder, true);
  return unsaved;
}
