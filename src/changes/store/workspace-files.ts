import { chmod, readFile, rm, rmdir } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Files } from "../../files/files.ts";
import type { ChangedFile, FileState, RestoreStep } from "../change-set.ts";
import { retryWhileLocked } from "../../file-locks.ts";
import { LIMITS } from "../../limits.ts";
import { encodeForDisk, writeAtomically } from "../../files/disk.ts";
import { findPathWithin } from "../../files/real-path.ts";
import { isSecret } from "../../files/special-files.ts";
import { readStats } from "./listing.ts";
import type { ObjectStore } from "./objects.ts";
import { type FileMove, formatVersion, LEFT_OUT, parseVersion } from "./versions.ts";

const USUAL_MODE = 0o644;
const OWNER_WRITES = 0o200;

/**
 * Converts between workspace files and stored versions. An undefined version means that there is no file, and
 * `LEFT_OUT` that the file is never copied.
 */
export class WorkspaceFiles {
  readonly #roots: string[];
  readonly #objects: ObjectStore;
  readonly #files: Files;

  constructor(roots: string[], objects: ObjectStore, files: Files) {
    this.#roots = roots;
    this.#objects = objects;
    this.#files = files;
  }

  /** The path relative to the first root. In any other root, it starts with that root's folder name. */
  name(path: string): string | undefined {
    const root = this.#findRoot(path);
    return root && join(root === this.#roots[0] ? "" : basename(root), relative(root, path)).replaceAll(sep, "/");
  }

  async storeSaved(path: string): Promise<string | undefined> {
    if (!this.mayCopy(path)) return LEFT_OUT;
    const stats = readStats(path);
    if (!stats || stats.isDirectory()) return undefined;
    if (!stats.isFile() || stats.size > LIMITS.checkpointFileBytes) return LEFT_OUT;
    const content = await readFile(path).catch(() => undefined);
    return content ? formatVersion(await this.#objects.put(content), stats.mode) : LEFT_OUT;
  }

  /** Undefined where the editor has no unsaved text for the file. */
  async storeUnsaved(path: string): Promise<string | undefined> {
    try {
      await this.#files.buffers?.saveCells(path);
      const text = this.#files.buffers?.unsavedText(path);
      return text === undefined ? undefined : await this.store(path, text);
    } catch {
      // Cells that cannot be saved, and text that the file's encoding cannot hold, have no bytes to copy.
      return LEFT_OUT;
    }
  }

  hasUnsavedText(path: string): boolean {
    return this.#files.buffers?.unsavedText(path) !== undefined;
  }

  async store(path: string, state: FileState): Promise<string | undefined> {
    if (!this.mayCopy(path)) return LEFT_OUT;
    if (typeof state !== "string") return state?.version;
    return this.storeBytes(path, await (this.#files.buffers?.encode(path, state) ?? encodeForDisk(path, state)));
  }

  async storeSides({ absolutePath, before, after }: ChangedFile<FileState>): Promise<FileMove> {
    return {
      absolutePath,
      before: await this.store(absolutePath, before),
      after: await this.store(absolutePath, after),
    };
  }

  async storeBytes(path: string, content: Uint8Array): Promise<string> {
    if (content.length > LIMITS.checkpointFileBytes) return LEFT_OUT;
    return formatVersion(await this.#objects.put(content), readStats(path)?.mode ?? USUAL_MODE);
  }

  /** Undefined for no file, and for one that holds no text. */
  async readText(path: string, version: string | undefined): Promise<string | undefined> {
    if (version === undefined) return undefined;
    try {
      const content = await this.#objects.get(parseVersion(version).hash);
      const text = await (this.#files.buffers?.decode(path, content) ??
        new TextDecoder("utf8", { fatal: true }).decode(content));
      return text.includes("\0") ? undefined : text;
    } catch {
      return undefined;
    }
  }

  /**
   * Applies a restore step. If the file changed since it was planned, nothing is written and the result is undefined.
   */
  async take({ absolutePath: path, before, after, unsaved }: RestoreStep): Promise<"saved" | "unsaved" | undefined> {
    const { buffers } = this.#files;
    const content = after === undefined ? undefined : await this.#objects.get(parseVersion(after).hash);
    await buffers?.saveCells(path);
    const text = buffers?.unsavedText(path);
    if (text !== undefined && (await this.store(path, text)) !== unsaved) return undefined;
    const isInBuffer = text !== undefined && unsaved === before;
    if (!isInBuffer && (await this.storeSaved(path)) !== before) return undefined;
    if (isInBuffer && buffers && content) {
      const wanted = await buffers.decode(path, content);
      // A buffer that took the text counts as restored even if it could not be saved, so that Undo covers it.
      return this.#files.replace(path, text, wanted).then(
        (isDone) => (isDone ? "saved" : undefined),
        () => (buffers.unsavedText(path) === wanted ? "unsaved" : undefined),
      );
    }
    await this.write(path, content, after === undefined ? undefined : parseVersion(after).mode);
    return "saved";
  }

  /** Without content it removes the file, and the folders that this leaves empty. */
  async write(path: string, content: Uint8Array | undefined, mode?: number): Promise<void> {
    if (!content) {
      await retryWhileLocked(() => rm(path));
      for (const folder of this.#listFoldersAbove(path)) await rmdir(folder).catch(() => {});
      return;
    }
    // A command may have made the file read-only. Some file systems have no modes, and then the write decides.
    if (mode !== undefined && readStats(path)?.isFile()) await chmod(path, mode | OWNER_WRITES).catch(() => {});
    await writeAtomically(path, content);
    if (mode !== undefined) await chmod(path, mode).catch(() => {});
  }

  /** Whether the path is in the workspace, with no link on the way to it. */
  reaches(path: string): boolean {
    return (
      !!this.#findRoot(path) && !this.#listFoldersAbove(path).some((folder) => readStats(folder)?.isSymbolicLink())
    );
  }

  mayCopy(path: string): boolean {
    return !isSecret(path) && this.reaches(path);
  }

  /** Lists the folders around a path, the innermost first, without the root. */
  #listFoldersAbove(path: string): string[] {
    const root = this.#findRoot(path) ?? path;
    const folders: string[] = [];
    for (let folder = dirname(path); folder.length > root.length; folder = dirname(folder)) folders.push(folder);
    return folders;
  }

  #findRoot(path: string): string | undefined {
    return this.#roots.find((root) => findPathWithin(root, path) !== undefined);
  }
}
