import { execFile } from "node:child_process";
import { chmod, lstat, mkdir, readlink, realpath, symlink, truncate, utimes, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import { LIMITS } from "../../limits.ts";
import { type Bounds, type Hidden, isInside } from "./bounds.ts";

/** A comment in most formats that hold secrets, so that a program which loads one in passing goes on. */
export const BLANK = "# Hidden by the sandbox.\n";
/** Such a command may record a file that git would leave out now. */
const ADDS_ANY_FILE = /\bgit\b.*\b(init\b|add\b.* (-\w*f|--force))/;
const GIT_MS = 20_000;
const GIT_BYTES = 256 * 1024 * 1024;

/** What bubblewrap mounts over a hidden path. */
export interface Mask {
  path: string;
  isFolder: boolean;
  args: string[];
}

export interface Masking {
  bounds: Bounds;
  /** Where the masks are made. */
  folder: string;
  command: string;
  /** Starts a program that can change nothing. */
  readOnly: string[];
}

/**
 * A mask is blank only where git would not record it so. Any other file cannot be opened, and has the original's size
 * and time. A hidden folder holds one such for each file that git tracks in it.
 */
export async function masksFor({ bounds, folder, command, readOnly }: Masking): Promise<Mask[]> {
  const hidden = bounds.hidden.filter(({ path }) => !isCovered(path, bounds));
  const recorded = await recordedByGit(
    hidden.filter(({ mayBeBlank }) => mayBeBlank),
    bounds.workTrees,
    readOnly,
  );
  const blank = join(folder, "blank");
  await writeFile(blank, BLANK, { mode: 0o444 });

  const argsFor = async ({ path, isFolder, mayBeBlank }: Hidden, source: string): Promise<string[]> => {
    const files = recorded.get(path);
    const isLeftOut = mayBeBlank && files?.length === 0;
    if (!isFolder) {
      if (isLeftOut && !(ADDS_ANY_FILE.test(command) && isInside(bounds.writable, path)))
        return ["--ro-bind", blank, path];
      await imitate(path, source);
      return ["--ro-bind", source, path];
    }
    if (!isLeftOut && files && files.length <= LIMITS.sandboxPaths) {
      await mkdir(source);
      // One that fails is missing from the original too.
      await Promise.allSettled(files.map((file) => imitate(file, join(source, relative(path, file)))));
      return ["--ro-bind", source, path];
    }
    const leadsOn = bounds.writable.some((inner) => isInside([path], inner));
    return ["--perms", isLeftOut ? "0555" : leadsOn ? "0111" : "0000", "--tmpfs", path];
  };
  return Promise.all(
    hidden.map(async (each, index) => ({ ...each, args: await argsFor(each, join(folder, `${index}`)) })),
  );
}

/** What lies in a hidden folder is gone already, unless a writable folder is brought back in between. */
function isCovered(path: string, { hidden, writable }: Bounds): boolean {
  const holds = (outer: string, inner: string): boolean => inner.startsWith(`${outer}/`);
  return hidden.some(
    ({ path: outer }) => holds(outer, path) && !writable.some((each) => holds(outer, each) && holds(each, path)),
  );
}

async function imitate(original: string, path: string): Promise<void> {
  // An index that a command wrote may name a path through a link, and the imitation would be written through it too.
  if ((await realpath(dirname(original))) !== dirname(original)) return;
  const stats = await lstat(original);
  await mkdir(dirname(path), { recursive: true });
  if (stats.isDirectory()) return mkdir(path);
  if (stats.isSymbolicLink()) return symlink(await readlink(original), path);
  await writeFile(path, "", { flag: "wx" });
  await truncate(path, stats.size);
  await utimes(path, stats.atime, Math.floor(stats.mtimeMs / 1000));
  await chmod(path, stats.mode & 0o100);
}

/** For a file, itself if git tracks or would add it. For a folder, what git tracks in it. Absent where git failed. */
async function recordedByGit(
  hidden: Hidden[],
  workTrees: string[],
  [program = "", ...args]: string[],
): Promise<Map<string, string[]>> {
  const innermostFirst = workTrees.toSorted((one, other) => other.length - one.length);
  const recorded = new Map<string, string[]>(hidden.map(({ path }) => [path, []]));
  // An earlier command may have made a repository's settings, or put a program on the PATH.
  const git = ["git", "-c", "core.fsmonitor=", "--literal-pathspecs"];
  const env = { ...process.env, PATH: `/usr/bin:/bin:${process.env.PATH}` };
  const list = async (workTree: string, flags: string[], paths: string[]): Promise<string[]> => {
    const line = [...args, ...git, "-C", workTree, "ls-files", "-z", "--cached", ...flags, "--", ...paths];
    // The option `timeout` can end in success with the output lost, which would read as nothing recorded.
    const options = { env, maxBuffer: GIT_BYTES, signal: AbortSignal.timeout(GIT_MS) };
    const { stdout } = await promisify(execFile)(program, line, options);
    return stdout.split("\0").map((name) => join(workTree, name));
  };
  for (const workTree of workTrees) {
    const own = hidden.filter(({ path }) => innermostFirst.find((each) => isInside([each], path)) === workTree);
    for (const isFolder of [true, false]) {
      const paths = own.filter((each) => each.isFolder === isFolder).map(({ path }) => path);
      if (paths.length === 0) continue;
      const flags = isFolder ? [] : ["--others", "--exclude-standard"];
      const listed = await list(workTree, flags, paths).catch(() => undefined);
      for (const path of paths) {
        const files = listed?.filter((name) => name === path || name.startsWith(`${path}/`));
        if (files) recorded.set(path, files);
        else recorded.delete(path);
      }
    }
  }
  return recorded;
}
