import * as l10n from "@vscode/l10n";
import { lstatSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { listProjectFiles } from "../../files/project-files.ts";
import { findPathWithin } from "../../files/real-path.ts";
import { LIMITS, MB } from "../../limits.ts";

const SLICE_MS = 15;

/** Keeping a whole `Stats`, with its four dates, for every file would make garbage collection the largest cost. */
export type FileFacts = Pick<Stats, "size" | "mode" | "mtimeMs" | "ctimeMs" | "ino">;

export interface ListingOptions {
  assets: string;
  /** This folder is left out if it lies in the workspace. */
  storeDir: string;
}

/** The regular files under a root that no ignore file covers, by their relative path with forward slashes. */
export async function listFiles(
  root: string,
  options: ListingOptions,
  signal: AbortSignal,
): Promise<Map<string, FileFacts>> {
  const { paths, finished } = await listProjectFiles(root, {
    assets: options.assets,
    most: LIMITS.checkpointFiles,
    signal,
  });
  if (!finished) throw createTooLargeError(root);

  const files = new Map<string, FileFacts>();
  const store = findPathWithin(root, options.storeDir);
  let bytes = 0;
  await visitInSlices(paths, signal, (path) => {
    const stats = store && path.startsWith(`${store}/`) ? undefined : readStats(root + sep + path);
    if (!stats?.isFile()) return;
    const { size, mode, mtimeMs, ctimeMs, ino } = stats;
    files.set(path, { size, mode, mtimeMs, ctimeMs, ino });
    if (size <= LIMITS.checkpointFileBytes) bytes += size;
  });
  if (bytes > LIMITS.checkpointBytes) throw createTooLargeError(root);
  return files;
}

/**
 * Visits each item, yielding to the event loop every `SLICE_MS`. This lets `visit` use synchronous file calls, which
 * are several times as fast for many small files.
 */
export async function visitInSlices<T>(
  items: Iterable<T>,
  signal: AbortSignal,
  visit: (item: T) => void | Promise<void>,
): Promise<void> {
  let sliceStart = performance.now();
  for (const item of items) {
    const pending = visit(item);
    if (pending) await pending;
    if (performance.now() - sliceStart < SLICE_MS) continue;
    await nextTurn(undefined, { signal });
    sliceStart = performance.now();
  }
}

/** A fingerprint of a file's metadata, which changes whenever the file is written. */
export function formatStamp({ size, mtimeMs, ctimeMs, ino }: FileFacts): string {
  return `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
}

/** Undefined where nothing can be seen at the path. */
export function readStats(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function createTooLargeError(root: string): Error {
  return new Error(
    l10n.t(
      "{0} holds more than {1} files or {2} MB. Name its data and build folders in .gitignore, or open a smaller folder.",
      root,
      LIMITS.checkpointFiles,
      LIMITS.checkpointBytes / MB,
    ),
  );
}
