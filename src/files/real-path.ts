import { realpathSync } from "node:fs";
import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { ToolError } from "../conversation/tool-error.ts";
import { LIMITS } from "../limits.ts";

/** The real path that a read or write of `path` would reach. It also works for a new file and for a dangling link. */
export async function resolveRealPath(path: string, linksFollowed = 0): Promise<string> {
  const existing = await followLinks(path).catch(unlessMissing);
  if (existing !== undefined || dirname(path) === path) return existing ?? path;
  if (linksFollowed > LIMITS.nesting) throw new ToolError(`${basename(path)} is a loop of symbolic links.`);
  const folder = await resolveRealPath(dirname(path), linksFollowed);
  const inFolder = join(folder, basename(path));
  const target = await readlink(inFolder).catch(() => undefined);
  return target === undefined ? inFolder : resolveRealPath(resolve(folder, target), linksFollowed + 1);
}

/** The native `realpath` fails on some Windows drives, such as RAM disks. Node's own `realpathSync` works there. */
function followLinks(path: string): Promise<string> {
  return realpath(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "UNKNOWN" || error.code === "EISDIR") return realpathSync(path);
    throw error;
  });
}

/**
 * Returns `path` relative to `folder`, with forward slashes. It is "" for the folder itself, and undefined outside it.
 */
export function findPathWithin(folder: string, path: string): string | undefined {
  const steps = relative(folder, path);
  const isOutside = steps === ".." || steps.startsWith(`..${sep}`) || isAbsolute(steps);
  return isOutside ? undefined : steps.replaceAll(sep, "/");
}

/** Like `ifMissing`, but a path that is too long or leads through a file also counts as missing. */
export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === "ENOENT" || error.code === "ENOTDIR" || error.code === "ENAMETOOLONG") return undefined;
  throw error;
}

/** Follows the links in a path that exists. Any other path is returned as it is. */
export function resolveSymlinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
