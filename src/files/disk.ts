import * as l10n from "@vscode/l10n";
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { existsSync, type Stats } from "node:fs";
import { access, constants, mkdir, open, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Files } from "./files.ts";
import { ToolError } from "../conversation/tool-error.ts";
import { retryWhileLocked } from "../file-locks.ts";
import { LIMITS, MB } from "../limits.ts";
import { resolveRealPath, unlessMissing } from "./real-path.ts";

const BOM = "\uFEFF";
const TEMP_FILE_NAME = /^\.tokenfold-[\da-f-]{36}\.tmp$/;
/** As git does, take a NUL among this many first bytes to mean binary. */
const SNIFFED_BYTES = 8000;

/** Reads and writes UTF-8 files on disk. A byte order mark is hidden from the text and kept on writing. */
export const diskFiles: Files = {
  async read(path) {
    const bytes = await readTextBytes(path);
    return bytes && new TextDecoder().decode(bytes);
  },

  async replace(path, before, after) {
    const bytes = await readTextBytes(path);
    if ((bytes && new TextDecoder().decode(bytes)) !== before) return false;
    if (bytes) assertUtf8(path, bytes);
    await (after === undefined ? retryWhileLocked(() => rm(path)) : writeAtomically(path, encodeLike(bytes, after)));
    return true;
  },
};

/** What `diskFiles` would write for `text`. */
export async function encodeForDisk(path: string, text: string): Promise<Buffer> {
  return encodeLike(await readBytes(path), text);
}

function encodeLike(old: Buffer | undefined, text: string): Buffer {
  const keepsBom = old?.toString("utf8", 0, 3) === BOM && !text.startsWith(BOM);
  return Buffer.from(keepsBom ? BOM + text : text);
}

/** Throws where decoding put replacement characters into `text`, which saving would make permanent. */
export async function assertDecodedIntact(path: string, text: string): Promise<void> {
  const bytes = text.includes("\uFFFD") ? await readFile(path).catch(unlessMissing) : undefined;
  if (bytes) assertUtf8(path, bytes);
}

function assertUtf8(path: string, bytes: Buffer): void {
  if (isUtf8(bytes)) return;
  throw new ToolError(
    `${basename(path)} is not UTF-8, so an edit would damage it. ` +
      "The user can convert it, or use the editor with files.encoding set.",
  );
}

/** Undefined where there is no such file. Never opens a pipe or a device, which could wait forever. */
export async function readBytes(path: string): Promise<Buffer | undefined> {
  const stats = await stat(path).catch(unlessMissing);
  if (!stats) return undefined;
  const name = basename(path);
  if (!stats.isFile()) throw new ToolError(`${name} is not a regular file.`);
  if (stats.size > LIMITS.fileBytes) {
    throw new ToolError(`${name} is too large: ${stats.size} bytes, limit ${LIMITS.fileBytes}. Use search.`, "error", {
      text: l10n.t("The file is larger than {0} MB.", LIMITS.fileBytes / MB),
    });
  }
  return retryWhileLocked(() => readFile(path));
}

/** Returns undefined for anything but a regular file of at most `maxBytes` that can be read. */
export async function readSmallFile(path: string, maxBytes: number): Promise<Buffer | undefined> {
  // Most of these files are missing, which is far cheaper to learn without an error.
  const stats = existsSync(path) ? await stat(path).catch(() => undefined) : undefined;
  return stats?.isFile() && stats.size <= maxBytes ? readFile(path).catch(() => undefined) : undefined;
}

async function readTextBytes(path: string): Promise<Buffer | undefined> {
  const bytes = await readBytes(path);
  if (bytes?.subarray(0, SNIFFED_BYTES).includes(0)) {
    throw new ToolError(`${basename(path)} is a binary file (or UTF-16) of ${bytes.length} bytes, not UTF-8 text.`);
  }
  return bytes;
}

/** A crash leaves either the old file or the new one. Keeps mode, owner and links, and creates missing folders. */
export async function writeAtomically(target: string, content: string | Uint8Array): Promise<void> {
  const path = await resolveRealPath(target);
  const old = await stat(path).catch(unlessMissing);
  if (old && !(await isWritable(path, old))) throw new ToolError(`${basename(path)} is read-only.`);
  // A rename would separate the file from its other hard links.
  if (old && old.nlink > 1) return overwrite(path, Buffer.from(content), old.size);
  await mkdir(dirname(path), { recursive: true });
  const tempFile = join(dirname(path), `.tokenfold-${randomUUID()}.tmp`);
  try {
    await writeTempFile(tempFile, content, old);
    await retryWhileLocked(() => rename(tempFile, path));
  } finally {
    await retryWhileLocked(() => rm(tempFile, { force: true }));
  }
}

/** Removes the temporary files that an interrupted `writeAtomically` left in a folder. */
export async function removeDrafts(folder: string): Promise<void> {
  for (const name of (await readdir(folder).catch(unlessMissing)) ?? []) {
    if (TEMP_FILE_NAME.test(name)) await rm(join(folder, name), { force: true });
  }
}

/** Grows the file first, so that a full disk refuses the write before any old byte is lost. */
async function overwrite(path: string, content: Buffer, oldSize: number): Promise<void> {
  const file = await retryWhileLocked(() => open(path, "r+"));
  const put = async (start: number, end: number): Promise<void> => {
    for (let at = start; at < end;) at += (await file.write(content, at, end - at, at)).bytesWritten;
  };
  try {
    try {
      await put(oldSize, content.length);
      await file.sync();
    } catch (error) {
      await file.truncate(oldSize);
      throw error;
    }
    await put(0, Math.min(oldSize, content.length));
    await file.truncate(content.length);
    await file.sync();
  } finally {
    await file.close();
  }
}

async function writeTempFile(path: string, content: string | Uint8Array, old: Stats | undefined): Promise<void> {
  const file = await open(path, "wx", old?.mode);
  try {
    await file.writeFile(content);
    if (old) {
      // Only root may give a file away, and some file systems have neither owners nor modes.
      await file.chown(old.uid, old.gid).catch(() => {});
      await file.chmod(old.mode).catch(() => {});
    }
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Checks the mode as well, because the system would let root write to a read-only file. */
async function isWritable(path: string, { mode }: Stats): Promise<boolean> {
  if ((mode & 0o222) === 0) return false;
  return access(path, constants.W_OK).then(
    () => true,
    () => false,
  );
}
