import { dirname, resolve } from "node:path";
import { explainWriteError } from "../../conversation/store/errors.ts";
import { getErrorCode } from "../../errors.ts";
import { diskFiles, removeDrafts } from "../../files/disk.ts";
import type { Files, UserWrite } from "../../files/files.ts";
import { Git } from "../../files/git.ts";
import { findPathWithin } from "../../files/real-path.ts";
import { LIMITS } from "../../limits.ts";
import { analyseCommand } from "../../shell/analysis.ts";
import { mergeFile } from "../merge.ts";
import type { Span } from "../spans.ts";
import { CheckpointArchive } from "./archive.ts";
import { findDifferences, findOlderFiles } from "./differences.ts";
import { RootScanner } from "./scanner.ts";
import { watchUncopied } from "./uncopied.ts";
import { type FileMove, formatVersion, LEFT_OUT, type Move, parseVersion } from "./versions.ts";
import { WorkspaceFiles } from "./workspace-files.ts";

export interface CheckpointOptions {
  roots: string[];
  storeDir: string;
  assets: string;
  /** It defaults to the files on disk. */
  files?: Files;
}

/** Two snapshots of only the files that changed, and the names of what changed without a copy. */
export interface ProgramChanges {
  base?: string;
  snapshot?: string;
  uncovered: string[];
}

/** When a program started, and what the user and other runs wrote while it ran. */
interface ProgramActivity {
  startedAt: number;
  byUser: readonly UserWrite[];
  readJournal(): Promise<FileMove[]>;
}

type Versions = Map<string, string | undefined>;

/** Copies of the workspace's files, in snapshots that are known by an id. Errors carry a message for the user. */
export class Checkpoints {
  readonly files: WorkspaceFiles;
  readonly #archive: CheckpointArchive;
  readonly #scanners: RootScanner[];
  readonly #buffers: Files["buffers"];

  constructor({ roots, storeDir, assets, files = diskFiles }: CheckpointOptions) {
    this.#archive = new CheckpointArchive(storeDir);
    const listing = { assets, storeDir: resolve(storeDir), git: new Git(roots) };
    const folders = roots.map((root) => resolve(root));
    this.#scanners = folders.map((root) => new RootScanner(root, this.#archive, listing));
    this.files = new WorkspaceFiles(folders, this.#archive.objects, files);
    this.#buffers = files.buffers;
  }

  /** Starts the slow part of the first snapshot, which writes nothing, so that it can be done while the model thinks. */
  readAhead(signal: AbortSignal): void {
    for (const scanner of this.#scanners) scanner.readIndex(signal).catch(() => {});
  }

  /** Copies the workspace before a program runs. `finish` finds what changed, except for others' known writes. */
  async watchProgram(program: { subject?: string; alsoCover?: readonly string[]; signal?: AbortSignal } = {}): Promise<{
    snapshot: string;
    finish: () => Promise<ProgramChanges>;
    cancel: () => void;
  }> {
    const startedAt = Date.now();
    const byUser: UserWrite[] = [];
    const cancel = this.#buffers?.watchUser((write) => byUser.push(write)) ?? (() => {});
    // A snapshot normally refers to git for unchanged files. If the command may delete the repository, it copies them.
    const reliesOnGit = !analyseCommand(program.subject ?? "").removesRepository;
    const [readJournal, snapshot] = await this.#withArchive(async () => {
      const extra = await this.#storeDiskVersions(program.alsoCover ?? []);
      return [
        this.#archive.journal.watch(),
        await this.#writeSnapshot(this.#scanners, extra, program.signal, reliesOnGit),
      ] as const;
    }).catch((error: unknown) => {
      cancel();
      throw error;
    });
    const watches = this.#scanners.map((scanner) => watchUncopied(scanner.root, () => scanner.listCopied()));
    const finish = async (): Promise<ProgramChanges> => {
      const changes = await this.findChangesSince(snapshot, { startedAt, byUser, readJournal }).finally(cancel);
      const uncopied = watches
        .flatMap((findChanged) => findChanged())
        .filter((path) => !this.#archive.dir.startsWith(path) && !byUser.some((write) => write.path === path))
        .flatMap((path) => this.files.name(path) ?? []);
      return { ...changes, uncovered: [...changes.uncovered, ...uncopied].slice(0, LIMITS.uncoveredNames) };
    };
    return { snapshot, finish, cancel };
  }

  /** Compares a snapshot with the files now. Others' writes are added to the `before` side too, so they cancel out. */
  findChangesSince(snapshot: string, watched?: ProgramActivity): Promise<ProgramChanges> {
    return this.#withArchive(async () => {
      const paths = new Set(await this.#archive.trees.listRoots(snapshot));
      const scanners = this.#scanners.filter(({ root }) => paths.delete(root));
      const now = await this.#writeSnapshot(scanners, await this.#storeDiskVersions(paths));
      const uncovered: string[] = [];
      const moves = await findDifferences(this.#archive, snapshot, now, async (found) => {
        for (const scanner of scanners) await scanner.fetchFromGit(found);
        for (const { absolutePath, before } of found)
          if (before === LEFT_OUT) uncovered.push(this.files.name(absolutePath) ?? absolutePath);
      });
      if (watched) {
        const byRuns = await watched.readJournal();
        for (const move of moves) move.before = await this.#addOthersWork(move, watched.byUser, byRuns);
      }
      const older = new Set(watched ? findOlderFiles(moves, watched.startedAt) : []);
      for (const { absolutePath } of older) uncovered.push(this.files.name(absolutePath) ?? absolutePath);
      const changed = moves.filter((move) => move.before !== move.after && !older.has(move));
      if (changed.length === 0) return { uncovered };
      const write = (side: keyof Move): Promise<string> =>
        this.#writeSnapshot([], new Map(changed.map((move) => [move.absolutePath, move[side]])));
      return { base: await write("before"), snapshot: await write("after"), uncovered };
    });
  }

  /** Copies one file as it is when it holds `text`. Undefined for a file that is never copied. */
  async snapshotText(
    path: string,
    text: string | undefined,
  ): Promise<{ snapshot: string; version?: string } | undefined> {
    if (!this.files.mayCopy(path)) return undefined;
    return this.#withArchive(async () => {
      const version = await this.files.store(path, text);
      return version === LEFT_OUT
        ? undefined
        : { version, snapshot: await this.#writeSnapshot([], new Map([[path, version]])) };
    });
  }

  /** Runs a write under the archive's lock and adds it to the journal, so that no running command is blamed for it. */
  announce<T>(move: FileMove, write: () => Promise<T>, getAfter = async () => move.after): Promise<T> {
    return this.#archive.whileLocked(async () => {
      const result = await write();
      if (result) this.#archive.journal.add({ ...move, after: await getAfter() });
      return result;
    });
  }

  snapshotFiles(paths: readonly string[]): Promise<string> {
    return this.#withArchive(async () => this.#writeSnapshot([], await this.#storeDiskVersions(paths)));
  }

  /** Makes a snapshot of one side of some changes. */
  snapshotSide(moves: readonly FileMove[], side: keyof Move): Promise<string> {
    return this.#withArchive(() =>
      this.#writeSnapshot([], new Map(moves.map((move) => [move.absolutePath, move[side]]))),
    );
  }

  /** The files that differ over a span. One that has not ended is compared with the files now. */
  async compare({ from, to }: Pick<Span, "from" | "to">): Promise<FileMove[]> {
    if (from === undefined || from === to) return [];
    if (to !== undefined) return findDifferences(this.#archive, from, to);
    // A command may have made the workspace too large to copy. The user was told, and the rest can still be restored.
    const changes = await this.findChangesSince(from).catch(() => undefined);
    return this.compare({ from: changes?.base, to: changes?.snapshot });
  }

  /** Merges the changes, in order, into the version `start`. See `merge` for `prefersCurrent`. */
  async replay(
    moves: readonly Move[],
    start: string | undefined,
    prefersCurrent = false,
  ): Promise<{ version?: string; isClean: boolean }> {
    let [version, isClean] = [start, true];
    for (const { before, after } of moves) {
      if (version === before || version === after) {
        version = after;
        continue;
      }
      const versions = [before, after, version];
      const [base, wanted, current] = await Promise.all(
        versions.map(async (each) => (each ? this.readBytes(each) : undefined)),
      );
      const merged = mergeFile(base, wanted, current, prefersCurrent);
      const [from, to, now] = versions.map((each) => (each ? parseVersion(each).mode : undefined));
      const mode = (from === to || from === undefined ? (now ?? to) : (to ?? now)) ?? 0;
      version = merged.content && formatVersion(await this.#archive.objects.put(merged.content), mode);
      isClean &&= merged.isClean;
    }
    return { version, isClean };
  }

  readBytes(version: string): Promise<Uint8Array> {
    return this.#archive.objects.get(parseVersion(version).hash);
  }

  /** Removes the temporary files that a killed process left beside a snapshot's files. */
  async removeDrafts(snapshot: string): Promise<void> {
    const paths = (await this.#archive.trees.listRoots(snapshot)).filter((path) => this.files.name(path));
    for (const folder of new Set(paths.map((path) => dirname(path)))) await removeDrafts(folder);
  }

  /** The file before a program ran, with the changes that the user and other runs made while it did. */
  async #addOthersWork(move: FileMove, byUser: readonly UserWrite[], byRuns: FileMove[]): Promise<string | undefined> {
    const { absolutePath: path } = move;
    const own = byRuns.filter(({ absolutePath, after }) => absolutePath === path && after !== LEFT_OUT);
    let { version } = await this.replay(own, move.before);
    for (const write of byUser) {
      if (!write.after) {
        if (findPathWithin(write.path, path) !== undefined) return move.after;
      } else if (findPathWithin(write.path, path) === "") {
        const before = write.before ? await this.files.storeBytes(path, write.before) : version;
        const after = await this.files.storeBytes(path, write.after);
        if (before !== LEFT_OUT && after !== LEFT_OUT) ({ version } = await this.replay([{ before, after }], version));
      }
    }
    return version;
  }

  async #storeDiskVersions(paths: Iterable<string>): Promise<Versions> {
    const versions: Versions = new Map();
    for (const path of paths) versions.set(path, await this.files.storeSaved(path));
    return versions;
  }

  async #writeSnapshot(
    scanners: RootScanner[],
    files: Versions,
    signal = new AbortController().signal,
    reliesOnGit = true,
  ): Promise<string> {
    const roots = new Map<string, string>();
    for (const scanner of scanners) roots.set(scanner.root, await scanner.scan(signal, reliesOnGit));
    const snapshot = await this.#archive.trees.writeSnapshot(roots, files);
    this.#archive.keep(snapshot);
    return snapshot;
  }

  async #withArchive<T>(job: () => Promise<T>): Promise<T> {
    try {
      const result = await this.#archive.whileLocked(job);
      // The run does not wait for it, and a failure only means that it is tried again tomorrow.
      this.#archive.pruneDaily().catch(() => {});
      return result;
    } catch (error) {
      throw getErrorCode(error) ? explainWriteError(error, this.#archive.dir) : error;
    }
  }
}
