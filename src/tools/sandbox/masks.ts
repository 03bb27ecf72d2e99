import { execFile } from "node:child_process";
import { stat, truncate, utimes, writeFile, chmod } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Bounds, type Hidden, isInside } from "./bounds.ts";

/** A comment in most formats that hold secrets, so that a program which loads one in passing goes on. */
export const BLANK = "# Hidden by the sandbox.\n";
const GIT = { timeout: 20_000, maxBuffer: 256 * 1024 * 1024 };

/** What bubblewrap mounts over a hidden path. */
export interface Mask {
  path: string;
  isFolder: boolean;
  args: string[];
}

/**
 * A mask is blank only where git would not record it so. Any other cannot be opened, and has its file's size and time.
 * `readOnly` starts a program that can change nothing.
 */
export async function masksFor(bounds: Bounds, folder: string, readOnly: string[]): Promise<Mask[]> {
  const { writable } = bounds;
  const hiddenFolders = bounds.hidden.filter(({ isFolder }) => isFolder).map(({ path }) => path);
  // What lies in a hidden folder is gone already, unless a writable folder is brought back in between.
  const isCovered = ({ path }: Hidden): boolean =>
    hiddenFolders.some(
      (outer) =>
        outer !== path &&
        isInside([outer], path) &&
        !writable.some((each) => isInside([outer], each) && isInside([each], path)),
    );
  const hidden = bounds.hidden.filter((each) => !isCovered(each));
  const recorded = await recordedByGit(
    hidden.filter(({ mayBeBlank }) => mayBeBlank),
    bounds.workTrees,
    readOnly,
  );
  const blank = join(folder, "blank");
  await writeFile(blank, BLANK, { mode: 0o444 });

  return Promise.all(
    hidden.map(async ({ path, isFolder, mayBeBlank }, index) => {
      const isBlank = mayBeBlank && !recorded.has(path);
      if (isFolder) {
        const leadsOn = writable.some((inner) => isInside([path], inner));
        return { path, isFolder, args: ["--perms", isBlank ? "0555" : leadsOn ? "0111" : "0000", "--tmpfs", path] };
      }
      const source = isBlank ? blank : await lookAlike(path, join(folder, `${index}`));
      return { path, isFolder, args: ["--ro-bind", source, path] };
    }),
  );
}

async function lookAlike(original: string, path: string): Promise<string> {
  const { size, mode, atime, mtimeMs } = await stat(original);
  await writeFile(path, "");
  await truncate(path, size);
  await utimes(path, atime, Math.floor(mtimeMs / 1000));
  await chmod(path, mode & 0o100);
  return path;
}

/** The files that git tracks or would add, and the folders in which it tracks any. */
async function recordedByGit(
  hidden: Hidden[],
  workTrees: string[],
  [program = "", ...args]: string[],
): Promise<Set<string>> {
  const innermostFirst = workTrees.toSorted((one, other) => other.length - one.length);
  const recorded = new Set<string>();
  for (const workTree of workTrees) {
    const own = hidden.filter(({ path }) => innermostFirst.find((each) => isInside([each], path)) === workTree);
    if (own.length === 0) continue;
    // An earlier command may have made this repository and its settings.
    const git = ["git", "-C", workTree, "-c", "core.fsmonitor=", "--literal-pathspecs", "ls-files", "-z", "--cached"];
    for (const isFolder of [true, false]) {
      const paths = own.filter((each) => each.isFolder === isFolder).map(({ path }) => path);
      if (paths.length === 0) continue;
      const others = isFolder ? [] : ["--others", "--exclude-standard"];
      const listed = await promisify(execFile)(program, [...args, ...git, ...others, "--", ...paths], GIT).then(
        ({ stdout }) => stdout.split("\0").map((name) => `${join(workTree, name)}/`),
        () => undefined,
      );
      for (const path of paths) if (listed?.some((name) => name.startsWith(`${path}/`)) ?? true) recorded.add(path);
    }
  }
  return recorded;
}
