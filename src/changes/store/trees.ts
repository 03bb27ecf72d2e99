import { join } from "node:path";
import type { ObjectStore } from "./objects.ts";
import { type FileMove, LEFT_OUT, parseGitVersion, parseVersion } from "./versions.ts";

/**
 * Entries by path. A folder's entry is `tree:HASH`, a file's is its version, and a snapshot is the tree whose names are
 * the workspace's roots. A name that starts with a slash is no folder, but one of the parts into which a root is split.
 */
type Tree = Map<string, string>;

const TREE = "tree:";
/**
 * A tree for each folder would take seconds to write in a large workspace, and a single tree megabytes for each
 * command.
 */
const PARTS = 32;

/** Snapshots share the parts that did not change, so a new one stores, and a comparison reads, only the rest. */
export class TreeStore {
  readonly #objects: ObjectStore;

  constructor(objects: ObjectStore) {
    this.#objects = objects;
  }

  /** Stores a root's versions, by their relative paths. */
  async write(files: Tree): Promise<string> {
    const parts = new Map<number, Tree>();
    files.forEach((version, path) => {
      const number = choosePart(path);
      parts.set(number, (parts.get(number) ?? new Map<string, string>()).set(path, version));
    });
    const tree: Tree = new Map();
    for (const [number, part] of parts) tree.set(`/${number}`, TREE + (await this.#objects.put(serialise(part))));
    return this.#objects.put(serialise(tree));
  }

  /** Each of `files` is a root of its own, so that a snapshot which does not know it says nothing about it. */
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
    // A tree that was lost holds on to nothing.
    for (const entry of (await this.#read(hash).catch((): Tree => new Map())).values()) {
      if (entry.startsWith(TREE)) await this.reach(entry.slice(TREE.length), reached, onNew);
      else if (entry !== LEFT_OUT && !parseGitVersion(entry)) add(parseVersion(entry).hash);
    }
  }

  async #compareEntries({ absolutePath, before, after }: FileMove, differences: FileMove[]): Promise<void> {
    if (before === after) return;
    const [fileBefore, fileAfter] = [before, after].map((entry) => (entry?.startsWith(TREE) ? undefined : entry));
    if (fileBefore !== fileAfter) differences.push({ absolutePath, before: fileBefore, after: fileAfter });
    const [old, current] = [await this.#folder(before), await this.#folder(after)];
    for (const name of new Set([...old.keys(), ...current.keys()])) {
      if (old.get(name) === current.get(name)) continue;
      const path = name.startsWith("/") ? absolutePath : join(absolutePath, name);
      await this.#compareEntries({ absolutePath: path, before: old.get(name), after: current.get(name) }, differences);
    }
  }

  async #folder(entry?: string): Promise<Tree> {
    return entry?.startsWith(TREE) ? this.#read(entry.slice(TREE.length)) : new Map();
  }

  async #read(hash: string): Promise<Tree> {
    return new Map(JSON.parse((await this.#objects.get(hash)).toString()) as [string, string][]);
  }
}

function serialise(tree: Tree): string {
  return JSON.stringify([...tree.keys()].sort().map((name) => [name, tree.get(name)]));
}

/** The files of one folder tend to change together, so they share a part. */
function choosePart(path: string): number {
  let sum = 0;
  for (let at = path.lastIndexOf("/"); at > 0; at--) sum = (sum * 31 + path.charCodeAt(at - 1)) % 65_521;
  return sum % PARTS;
}
