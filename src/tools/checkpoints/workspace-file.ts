import { randomUUID } from "node:crypto";
import { chmod, mkdir, readFile, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LIMITS } from "../../limits.ts";
import { statsOf } from "./listing.ts";
import type { Objects } from "./objects.ts";
import { LEFT_OUT, partsOf, versionOf } from "./trees.ts";

/** Stores what is at `path` now, so that it can be brought back. `LEFT_OUT` for what cannot be, such as a link. */
export async function storeCurrent(objects: Objects, root: string, path: string): Promise<string | undefined> {
  if (foldersBetween(root, path).some((folder) => statsOf(folder)?.isSymbolicLink())) return LEFT_OUT;
  const stats = statsOf(path);
  if (!stats || stats.isDirectory()) return undefined;
  if (!stats.isFile() || stats.size > LIMITS.checkpointFileBytes) return LEFT_OUT;
  const content = await readFile(path).catch(() => undefined);
  return content ? versionOf(await objects.put(content), stats.mode) : LEFT_OUT;
}

/** Writes the whole version or nothing. */
export async function writeVersion(objects: Objects, path: string, version: string): Promise<void> {
  const { hash, mode } = partsOf(version);
  const content = await objects.get(hash);
  const draft = join(dirname(path), `.tokenfold-${randomUUID()}.tmp`);
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(draft, content, { mode });
    await chmod(draft, mode);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Removes the folders that this leaves empty too. */
export async function removeFile(root: string, path: string): Promise<void> {
  await rm(path);
  for (const folder of foldersBetween(root, path)) await rmdir(folder).catch(() => {});
}

/** The innermost first, without `root`. */
function foldersBetween(root: string, path: string): string[] {
  const folders: string[] = [];
  for (let folder = dirname(path); folder.length > root.length; folder = dirname(folder)) folders.push(folder);
  return folders;
}
