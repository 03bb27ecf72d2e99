import { join } from "node:path";
import type { ObjectStore } from "./objects.ts";
import { type FileMove, LEFT_OUT, parseGitVersion, parseVersion } from "./versions.ts";

/**
 * Maps names to entries. A folder's entry is `tree:HASH`, and a file's is its version. A snapshot is a tree whose names
 * are the workspace's roots. A name such as `/7` is not a folder, but one shard of a root.
 */
type Tree = Map<string, string>;

const TREE = "tree:";
/**
 * Each root is split into this many shards. One tree per folder would take seconds to write in a large workspace, and a
 * single tree would add megabytes for each command.
 */
const SHARDS = 32;

/** Snapshots share unchanged shards, so storing or comparing them touches only the shards that changed. */
export class TreeStore {
  readonly #objects: ObjectStore;

  constructor(objects: ObjectStore) {
    this.#objects = objects;
  }

  /** Stores a root's versions, by their relative paths. */
  async write(files: Tree): Promise<string> {
    const shards = new Map<number, Tree>();
    files.forEach((version, path) => {
      const number = chooseShard(path);
      shards.set(number, (shards.get(number) ?? new Map<string, string>()).set(path, version));
    });
    const tree: Tree = new Map();
    for (const [number, shard] of shards) tree.set(`/${number}`, TREE + (await this.#objects.put(serialise(shard))));
    return this.#objects.put(serialise(tree));
  }

  /** Each of `files` becomes a root of its own, so that `compare` skips it if the other snapshot does not cover it. */
  async writeSnapshot(roots: Map<string, string>, files: Map<string, string | undefined>): Promise<string> {
    const tree: Tree = new Map([...roots].map(([root, hash]) => [root, TREE + hash]));
    for (const [path, version] of files) tree.set(path, version ?? TREE + (await this.write(new Map())));
    return this.#objects.put(serialise(tree));
  }

  /** The folders and single files that a snapshot covers. */
  async listRoots(snapshot: string): Promise<string[]> {
    return [...(await this.#read(snapshot)).keys()];
  }

  /** The files that differ, in the roots that both snapshots have. */
  async compare(from: string, to: string): Promise<FileMove[]> {
    const [before, after] = await Promise.all([this.#read(from), this.#read(to)]);
    const differences: FileMove[] = [];
    for (const [root, entry] of before) {
      if (after.has(root))
        await this.#compareEntries({ absolutePath: root, before: entry, after: after.get(root) }, differences);
    }
    return differences;
  }

  /** Adds to `reached` the hashes of a tree and of all under it, and reports each that is new. */
  async reach(hash: string, reached: Set<string>, onNew: (hash: string) => void = () => {}): Promise<void> {
    const add = (found: string): boolean => {
      if (reached.has(found)) return false;
      reached.add(found);
      onNew(found);
      return true;
    };
    if (!add(hash)) return;
    // A missing tree is treated as empty.
    for (const entry of (await this.#read(hash).catch((): Tree => new Map())).values()) {
      if (entry.startsWith(TREE)) await this.reach(entry.slice(TREE.length), reached, onNew);
      else if (entry !== LEFT_OUT && !parseGitVersion(entry)) add(parseVersion(entry).hash);
    }
  }

  async #compareEntries({ absolutePath, before, after }: FileMove, differences: FileMove[]): Promise<void> {
    if (before === after) return;
    const [fileBefore, fileAfter] = [before, after].map((entry) => (entry?.startsWith(TREE) ? undefined : entry));
    if (fileBefore !== fileAfter) differences.push({ absolutePath, before: fileBefore, after: fileAfter });
    const [old, current] = [await this.#readFolder(before), await this.#readFolder(after)];
    for (const name of new Set([...old.keys(), ...current.keys()])) {
      if (old.get(name) === current.get(name)) continue;
      const path = name.startsWith("/") ? absolutePath : join(absolutePath, name);
      await this.#compareEntries({ absolutePath: path, before: old.get(name), after: current.get(name) }, differences);
    }
  }

  async #readFolder(entry?: string): Promise<Tree> {
    return entry?.startsWith(TREE) ? this.#read(entry.slice(TREE.length)) : new Map();
  }

  async #read(hash: string): Promise<Tree> {
    return new Map(JSON.parse((await this.#objects.get(hash)).toString()) as [string, string][]);
  }
}

function serialise(tree: Tree): string {
  return JSON.stringify([...tree.keys()].sort().map((name) => [name, tree.get(name)]));
}

/** The files of one folder tend to change together, so they share a shard. */
function chooseShard(path: string): number {
  let sum = 0;
  for (let at = path.lastIndexOf("/"); at > 0; at--) sum = (sum * 31 + path.charCodeAt(at - 1)) % 65_521;
  return sum % SHARDS;
}
