import ignore from "ignore";
import { basename, dirname, relative, sep } from "node:path";
import { IGNORE_FILE } from "../../files/special-files.ts";
import type { CheckpointArchive } from "./archive.ts";
import { readStats } from "./listing.ts";
import { type FileMove, LEFT_OUT, parseVersion } from "./versions.ts";

const IGNORE_FILES = new Set([".gitignore", ".ignore", ".rgignore", IGNORE_FILE]);
/** The clock of file times lags a little behind that of the process. */
const CLOCK_SLACK_MS = 50;

/**
 * The files that differ between two snapshots. It leaves out those that were not copied, and those of a folder that only
 * came into view or left it because ignore rules changed.
 */
export async function findDifferences(
  archive: CheckpointArchive,
  from: string,
  to: string,
  fetchFromGit?: (moves: FileMove[]) => Promise<void>,
): Promise<FileMove[]> {
  const files = new Map<string, FileMove>();
  // A file may be listed twice: by itself and in its folder, or in the trees of two releases.
  for (const { absolutePath, before, after } of await archive.trees.compare(from, to)) {
    const known = files.get(absolutePath);
    files.set(absolutePath, { absolutePath, before: known?.before ?? before, after: known?.after ?? after });
  }
  const differs = ({ before, after }: FileMove): boolean => before !== after && ![before, after].includes(LEFT_OUT);
  const candidates = [...files.values()].filter(differs);
  await fetchFromGit?.(candidates);
  const moves = candidates.filter(differs);
  const ignoreFiles = moves.filter(({ absolutePath }) => IGNORE_FILES.has(basename(absolutePath)));
  if (ignoreFiles.length === 0) return moves;

  const single = new Set(await archive.trees.listRoots(from));
  const wasIgnored = await readRules(archive, ignoreFiles, "before");
  const isIgnored = await readRules(archive, ignoreFiles, "after");
  return moves.filter(({ absolutePath: path, before, after }) => {
    if (single.has(path)) return true;
    return before === undefined ? !wasIgnored(path) : after !== undefined || !(isIgnored(path) && readStats(path));
  });
}

/**
 * Finds files that look new but existed before `time` without being copied, as when a command moves one out of an
 * ignored folder. A restore must not delete them, since that would lose the user's only copy.
 */
export function findOlderFiles(moves: FileMove[], time: number): FileMove[] {
  const copied = new Set(moves.flatMap(({ before }) => (before ? parseVersion(before).hash : [])));
  return moves.filter(({ absolutePath, before, after }) => {
    const stats = !before && after && !copied.has(parseVersion(after).hash) && readStats(absolutePath);
    // A file from an archive has an old mtime too, but a new birth time. Some file systems record no birth time.
    return stats && stats.birthtimeMs > 0 && Math.max(stats.birthtimeMs, stats.mtimeMs) < time - CLOCK_SLACK_MS;
  });
}

async function readRules(
  archive: CheckpointArchive,
  files: FileMove[],
  side: "before" | "after",
): Promise<(path: string) => boolean> {
  const rules: { folder: string; patterns: ignore.Ignore }[] = [];
  for (const { absolutePath, [side]: version } of files) {
    if (version === undefined) continue;
    const text = new TextDecoder().decode(await archive.objects.get(parseVersion(version).hash));
    const ignorecase = basename(absolutePath) === IGNORE_FILE;
    rules.push({ folder: dirname(absolutePath), patterns: ignore({ ignorecase }).add(text) });
  }
  return (path) =>
    rules.some(({ folder, patterns }) => {
      const inner = relative(folder, path).replaceAll(sep, "/");
      return ignore.isPathValid(inner) && patterns.ignores(inner);
    });
}
