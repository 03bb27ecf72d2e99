// Makes the stubs that bubblewrap mounts over hidden paths. None can be opened, so none is mistaken for the real file.
import { chmod, lstat, mkdir, readlink, realpath, symlink, truncate, utimes, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { LIMITS } from "../../limits.ts";
import { type SandboxBounds, type HiddenPath, isInside } from "./bounds.ts";
import type { TrackedFile } from "./git-view.ts";

/** A hidden folder in the workspace lists only this file, since an unlistable one would stop `pytest` or `go test`. */
export const FOLDER_MARK = "HIDDEN-BY-SANDBOX";

export interface MaskMount {
  path: string;
  isFolder: boolean;
  args: string[];
}

/** The stubs are made in `folder`. A tracked file's stub has the size and time that git expects. */
export function makeMasks(bounds: SandboxBounds, tracked: TrackedFile[], folder: string): Promise<MaskMount[]> {
  const makeArguments = async ({ path, isFolder, isInWorkspace }: HiddenPath, source: string): Promise<string[]> => {
    const files = tracked.filter((file) => isInside([path], file.path));
    if (!isFolder) {
      await makeStub(path, source, files[0]);
      return ["--ro-bind", source, path];
    }
    const containsWritable = bounds.writable.some((inner) => isInside([path], inner));
    if (!isInWorkspace || containsWritable || files.length > LIMITS.sandboxPaths) {
      return ["--perms", containsWritable ? "0111" : "0000", "--tmpfs", path];
    }
    await mkdir(source);
    await writeFile(join(source, FOLDER_MARK), "\n", { mode: 0 });
    // Making a stub fails only if the original is missing too.
    await Promise.allSettled(files.map((file) => makeStub(file.path, join(source, relative(path, file.path)), file)));
    return ["--ro-bind", source, path];
  };
  const hidden = bounds.hidden.filter(({ path }) => !isCovered(path, bounds));
  return Promise.all(
    hidden.map(async (each, index) => ({ ...each, args: await makeArguments(each, join(folder, `${index}`)) })),
  );
}

/** What lies in a hidden folder is gone already, unless a writable folder is brought back in between. */
function isCovered(path: string, { hidden, writable }: SandboxBounds): boolean {
  const holds = (outer: string, inner: string): boolean => inner.startsWith(`${outer}/`);
  return hidden.some(
    ({ path: outer }) => holds(outer, path) && !writable.some((each) => holds(outer, each) && holds(each, path)),
  );
}

async function makeStub(original: string, path: string, tracked?: TrackedFile): Promise<void> {
  // A command could put a path through a symlink in git's index. The stub would then be written through that link.
  if ((await realpath(dirname(original))) !== dirname(original)) return;
  const stats = await lstat(original);
  await mkdir(dirname(path), { recursive: true });
  if (stats.isDirectory()) return mkdir(path);
  if (stats.isSymbolicLink()) return symlink(await readlink(original), path);
  await writeFile(path, "", { flag: "wx" });
  await truncate(path, tracked?.size ?? stats.size);
  await utimes(path, stats.atime, tracked?.seconds ?? Math.floor(stats.mtimeMs / 1000));
  await chmod(path, stats.mode & 0o100);
}
