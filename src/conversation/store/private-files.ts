import { readFile } from "node:fs/promises";
import type { ZodType } from "zod";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { retryWhileLockedSync } from "../../file-locks.ts";
import { parseJson } from "../../json.ts";

/** The store holds the user's code, so only they may read it. */
export const FILE_MODE = 0o600;
export const FOLDER_MODE = 0o700;

export function makeParentFolder(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: FOLDER_MODE });
}

/** Writes a file atomically. */
export function writeWhole(path: string, data: string | Uint8Array): void {
  const draft = `${path}.${randomUUID()}.tmp`;
  makeParentFolder(path);
  try {
    writeFileSync(draft, data, { mode: FILE_MODE });
    retryWhileLockedSync(() => renameSync(draft, path));
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Returns undefined if the file is missing or damaged, since the caller can compute its data again. */
export async function readCacheFile<Data>(path: string, schema: ZodType<Data>): Promise<Data | undefined> {
  if (!existsSync(path)) return undefined;
  return schema.safeParse(parseJson(await readFile(path, "utf8").catch(() => ""))).data;
}

export function writeCacheFile(path: string, data: unknown): void {
  try {
    writeWhole(path, JSON.stringify(data));
  } catch {
    // A full or read-only store must not make the caller fail, since the data can be computed again.
  }
}
