import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { GENERATED } from "../../files/project-files.ts";
import { formatStamp, readStats } from "./listing.ts";

/** Version control and caches change with nearly every command, so only their deletion is reported. */
const VOLATILE_FOLDERS = new Set([".git", ...GENERATED]);

/**
 * Watches what a checkpoint leaves out: ignored, secret and large files, links, and ignored folders (but not their
 * contents). The returned function lists those that have since changed or been deleted.
 */
export function watchUncopied(root: string, copied: () => Set<string>): () => string[] {
  const files = copied();
  const folders = listFolders(files);
  const stamps = new Map<string, string | undefined>();
  for (const folder of folders) {
    for (const name of listNames(join(root, folder))) {
      const path = folder === "." ? name : `${folder}/${name}`;
      if (!files.has(path) && !folders.has(path)) stamps.set(path, readStamp(root, path));
    }
  }
  return () => {
    const changed = [...stamps].filter(([path, stamp]) => readStamp(root, path) !== stamp).map(([path]) => path);
    // A folder that now holds a copied file was empty rather than ignored, so it is not reported.
    const filled = changed.length > 0 ? listFolders(copied()) : folders;
    return changed.filter((path) => !filled.has(path)).map((path) => join(root, path));
  };
}

function listFolders(files: Set<string>): Set<string> {
  const folders = new Set(["."]);
  for (const path of files) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  return folders;
}

function readStamp(root: string, path: string): string | undefined {
  const stats = readStats(join(root, path));
  return stats && (VOLATILE_FOLDERS.has(posix.basename(path)) ? "" : formatStamp(stats));
}

function listNames(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
