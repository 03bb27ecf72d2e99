import { readdir, rm, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { Lock } from "../../conversation/store/lock.ts";
import { writeWhole } from "../../conversation/store/private-files.ts";
import { ifMissing } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { Journal } from "./journal.ts";
import { ObjectStore, touch } from "./objects.ts";
import { TreeStore } from "./trees.ts";

const DAY_MS = 24 * 3600 * 1000;

interface StoredFile {
  path: string;
  size: number;
  age: number;
}

/** The checkpoints of all workspaces, and how long they are kept. */
export class CheckpointArchive {
  readonly dir: string;
  readonly journal: Journal;
  readonly objects: ObjectStore;
  readonly trees: TreeStore;
  readonly scansDir: string;
  /** An empty file for each tree in use, whose time is that of its last use. */
  readonly #keptDir: string;
  readonly #prunedMark: string;

  constructor(storeDir: string) {
    const dir = (this.dir = resolve(storeDir, "checkpoints"));
    this.journal = new Journal(join(dir, "journal"));
    this.objects = new ObjectStore(join(dir, "objects"));
    this.trees = new TreeStore(this.objects);
    this.scansDir = join(dir, "scans");
    this.#keptDir = join(dir, "kept");
    this.#prunedMark = join(dir, "pruned");
  }

  /** Runs `job` under a lock that all processes share, so that `keepOnly` cannot delete what a snapshot is writing. */
  async whileLocked<T>(job: () => Promise<T>): Promise<T> {
    const lock = await Lock.acquire(join(this.dir, "lock"), Infinity);
    return job().finally(() => lock.release());
  }

  keep(tree: string): void {
    if (!this.renew(tree)) writeWhole(join(this.#keptDir, tree), "");
  }

  /** Marks a tree as used just now. Returns false if it has been pruned. */
  renew(tree: string): boolean {
    return touch(join(this.#keptDir, tree));
  }

  async pruneDaily(): Promise<void> {
    const last = await stat(this.#prunedMark).catch(ifMissing);
    if (last && Date.now() - last.mtimeMs < DAY_MS) return;
    writeWhole(this.#prunedMark, "");
    if (!last) return;
    await rm(this.journal.path, { force: true });
    await this.prune();
  }

  /** Removes at once every copy that none of the snapshots holds. */
  keepOnly(listSnapshots: () => Promise<Iterable<string>>): Promise<void> {
    return this.whileLocked(async () => {
      const reached = new Set<string>();
      for (const snapshot of await listSnapshots()) await this.trees.reach(snapshot, reached);
      await rm(this.journal.path, { force: true });
      // The in-use marks are removed first, so that no scan relies on a tree that has lost files.
      for (const dir of [this.#keptDir, this.scansDir, this.objects.dir]) {
        for (const { path } of await listStored(dir)) if (!reached.has(basename(path))) await rm(path, { force: true });
      }
    });
  }

  /** Keeps the newest trees within the limits. What was used in the last day stays: a run may be relying on it. */
  async prune(maxBytes: number = LIMITS.checkpointStoreBytes): Promise<void> {
    const objects = new Map((await listStored(this.objects.dir)).map((file) => [basename(file.path), file]));
    const isOld = ({ age }: StoredFile): boolean => age > LIMITS.checkpointDays * DAY_MS;
    const reached = new Set<string>();
    let bytes = 0;
    const count = (hash: string): void => void (bytes += objects.get(hash)?.size ?? 0);
    for (const mark of (await listStored(this.#keptDir)).sort((a, b) => a.age - b.age)) {
      if (mark.age > DAY_MS && (isOld(mark) || bytes > maxBytes)) await rm(mark.path, { force: true });
      else await this.trees.reach(basename(mark.path), reached, count);
    }
    for (const [hash, { path, age }] of objects) {
      // The file's age is read again, since a new snapshot may have started to use it meanwhile.
      if (!reached.has(hash) && age > DAY_MS && ((await statStored(path))?.age ?? 0) > DAY_MS)
        await rm(path, { force: true });
    }
    for (const scan of await listStored(this.scansDir)) if (isOld(scan)) await rm(scan.path, { force: true });
  }
}

async function listStored(dir: string): Promise<StoredFile[]> {
  const files: StoredFile[] = [];
  for (const name of (await readdir(dir, { recursive: true }).catch(ifMissing)) ?? []) {
    const file = await statStored(join(dir, name));
    if (file) files.push(file);
  }
  return files;
}

async function statStored(path: string): Promise<StoredFile | undefined> {
  const stats = await stat(path).catch(ifMissing);
  return stats?.isFile() ? { path, size: stats.size, age: Date.now() - stats.mtimeMs } : undefined;
}
