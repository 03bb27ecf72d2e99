import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, sep } from "node:path";
import { writeWhole } from "../../conversation/store/private-files.ts";
import type { Git } from "../../files/git.ts";
import { createSecretTest } from "../../files/special-files.ts";
import { parseJson } from "../../json.ts";
import { LIMITS } from "../../limits.ts";
import type { CheckpointArchive } from "./archive.ts";
import { fetchFiles, GitIndex, isBlob } from "./git-index.ts";
import { type FileFacts, formatStamp, listFiles, type ListingOptions, visitInSlices } from "./listing.ts";
import { hashContent } from "./objects.ts";
import { type FileMove, formatGitVersion, formatVersion, LEFT_OUT, parseGitVersion } from "./versions.ts";

/** Some file systems' timestamps are this coarse, so a newer file could change again and keep the same stamp. */
const SETTLED_MS = 2000;

interface Scan {
  tree: string;
  /** The versions of the files that had to be read, each with the stamp under which it still holds. */
  read: [path: string, [stamp: string, version: string]][];
}

/** Stores one root's files. It reads only those that changed since it, another process or git last looked. */
export class RootScanner {
  readonly root: string;
  readonly #archive: CheckpointArchive;
  readonly #options: ListingOptions & { git: Git };
  readonly #savedAt: string;
  #last?: Scan;
  #versions = new Map<string, string>();
  #index: Promise<GitIndex | undefined> = Promise.resolve(undefined);

  constructor(root: string, archive: CheckpointArchive, options: ListingOptions & { git: Git }) {
    this.root = root;
    this.#archive = archive;
    this.#options = options;
    this.#savedAt = join(archive.scansDir, `${hashContent(root)}.json`);
  }

  /** Reads git's index. It waits for any earlier read, and reuses its result if the index has not changed. */
  readIndex(signal: AbortSignal): Promise<GitIndex | undefined> {
    const source = { ...this.#options, root: this.root, signal };
    return (this.#index = this.#index.catch(() => undefined).then((last) => GitIndex.read(source, last)));
  }

  /** Returns the hash of the root's tree. Unless it `reliesOnGit`, tracked files are copied too. */
  async scan(signal: AbortSignal, reliesOnGit = true): Promise<string> {
    let last = this.#last ?? (parseJson(await readFile(this.#savedAt, "utf8").catch(() => "")) as Scan | undefined);
    // The last scan can be reused only if its tree has not been pruned.
    if (last && !this.#archive.renew(last.tree)) last = undefined;
    const known = new Map(last?.read);
    const settledBefore = Date.now() - SETTLED_MS;
    const [files, index] = await Promise.all([
      listFiles(this.root, this.#options, signal),
      reliesOnGit ? this.readIndex(signal) : undefined,
    ]);
    const versions = new Map<string, string>();
    const read: Scan["read"] = [];
    const isSecretHere = createSecretTest(this.root);
    await visitInSlices(files, signal, ([path, stats]) => {
      const blob = index?.findBlob(path);
      const [stamp, version] = known.get(path) ?? [];
      const note = (found: string): void => {
        versions.set(path, found);
        if (stats.ctimeMs < settledBefore) read.push([path, [formatStamp(stats), found]]);
      };
      if (version && stamp === formatStamp(stats) && (parseGitVersion(version)?.blob ?? blob) === blob)
        return note(version);
      if (stats.size > LIMITS.checkpointFileBytes || isSecretHere(path)) return note(LEFT_OUT);
      if (blob && index?.isUnchanged(path, stats)) return void versions.set(path, formatGitVersion(blob, stats));
      return this.#store(path, stats, blob).then(note);
    });

    const isSame =
      versions.size === this.#versions.size &&
      [...versions].every(([path, version]) => this.#versions.get(path) === version);
    const tree = last && last === this.#last && isSame ? last.tree : await this.#archive.trees.write(versions);
    this.#archive.keep(tree);
    if (tree !== last?.tree || read.length !== last.read.length)
      writeWhole(this.#savedAt, JSON.stringify({ tree, read }));
    [this.#last, this.#versions] = [{ tree, read }, versions];
    return tree;
  }

  /** Replaces each side of these moves that refers to git by a stored copy, or by `LEFT_OUT` where git has lost it. */
  async fetchFromGit(moves: FileMove[]): Promise<void> {
    const wanted = moves.flatMap((move) =>
      (["before", "after"] as const).flatMap((side) => {
        const file = move.absolutePath.startsWith(join(this.root, sep)) && parseGitVersion(move[side]);
        return file ? { ...file, move, side } : [];
      }),
    );
    for await (const [{ move, side, blob, mode }, fetched] of fetchFiles(this.#options.git, this.root, wanted)) {
      // A command that removed the repository may have left the file as it was.
      const content = fetched ?? [readIfAllowed(move.absolutePath)].find((now) => now && isBlob(now, blob));
      move[side] = content ? formatVersion(await this.#archive.objects.put(content), mode) : LEFT_OUT;
    }
  }

  /** The relative paths of the files that can be restored from the last scan. */
  listCopied(): Set<string> {
    const paths = new Set<string>();
    for (const [path, version] of this.#versions) if (version !== LEFT_OUT) paths.add(path);
    return paths;
  }

  async #store(path: string, stats: FileFacts, blob: string | undefined): Promise<string> {
    const content = readIfAllowed(join(this.root, path));
    if (!content) return LEFT_OUT;
    if (blob && content.length === stats.size && isBlob(content, blob)) return formatGitVersion(blob, stats);
    return formatVersion(await this.#archive.objects.put(content), stats.mode);
  }
}

function readIfAllowed(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}
