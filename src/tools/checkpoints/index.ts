import { basename, join, relative, resolve, sep } from "node:path";
import type { ChangedFile, Checkpoints, Restored, RestoreStep, Span } from "../../agent/checkpoints/snapshots.ts";
import { codeOf, explainWriteError } from "../../conversation/store/errors.ts";
import { pathWithin } from "../files/real-path.ts";
import { isSecret } from "../files/special-files.ts";
import { Archive } from "./archive.ts";
import { type FileHistory, historiesOf } from "./changes.ts";
import { RootScanner } from "./root-scanner.ts";
import { LEFT_OUT, partsOf } from "./trees.ts";
import { removeFile, storeCurrent, writeVersion } from "./workspace-file.ts";

export interface CheckpointOptions {
  roots: string[];
  storeDir: string;
  assets: string;
}

/** Keeps copies in the store and runs no git, so the user's repository is neither needed nor touched. */
export function openCheckpoints(options: CheckpointOptions): Checkpoints {
  return new WorkspaceCheckpoints(options);
}

class WorkspaceCheckpoints implements Checkpoints {
  readonly #dir: string;
  readonly #archive: Archive;
  readonly #scanners: RootScanner[];
  readonly #candidates = new Set<string>();
  /** The candidates that a scan did not list. */
  readonly #included = new Set<string>();
  #lastSnapshot: Promise<unknown> = Promise.resolve();

  constructor({ roots, storeDir, assets }: CheckpointOptions) {
    this.#dir = resolve(storeDir, "checkpoints");
    this.#archive = new Archive(this.#dir);
    const listing = { assets, storeDir: resolve(storeDir) };
    this.#scanners = roots.map((root) => new RootScanner(resolve(root), this.#archive, listing));
  }

  snapshot(signal: AbortSignal = new AbortController().signal): Promise<string> {
    const snapshot = this.#lastSnapshot.then(() => this.#scan(signal));
    this.#lastSnapshot = snapshot.catch(() => {});
    return snapshot;
  }

  include(absolutePaths: readonly string[]): void {
    for (const path of absolutePaths) if (this.#rootOf(path) && !isSecret(path)) this.#candidates.add(path);
  }

  async changes(spans: readonly Span[]): Promise<ChangedFile[]> {
    return (await this.#histories(spans))
      .filter(({ before, after }) => before !== after)
      .map(({ absolutePath, before, after }) => ({ path: this.#nameOf(absolutePath), absolutePath, before, after }));
  }

  content(version: string): Promise<Uint8Array> {
    return this.#archive.objects.get(partsOf(version).hash);
  }

  async planRestore(spans: readonly Span[]): Promise<RestoreStep[]> {
    const steps: RestoreStep[] = [];
    for (const { absolutePath, before: target, expected, isMixed } of await this.#histories(spans)) {
      const current = await this.#current(absolutePath);
      if (current === target) continue;
      steps.push({
        path: this.#nameOf(absolutePath),
        absolutePath,
        before: current === LEFT_OUT ? undefined : current,
        after: target,
        conflict: isMixed || !expected.has(current),
      });
    }
    return steps;
  }

  async restore(steps: readonly RestoreStep[]): Promise<Restored> {
    this.include(steps.map(({ absolutePath }) => absolutePath));
    const from = await this.snapshot();
    const skipped: string[] = [];
    // Removals go first, since a file may have to make way for a folder, or a folder for a file.
    for (const step of steps.toSorted((a, b) => Number(a.after !== undefined) - Number(b.after !== undefined))) {
      if (!(await this.#apply(step).catch(() => false))) skipped.push(step.path);
    }
    return { undo: { from, to: await this.snapshot() }, skipped };
  }

  async #scan(signal: AbortSignal): Promise<string> {
    try {
      const roots = new Map<string, string>();
      for (const scanner of this.#scanners) roots.set(scanner.root, await scanner.scan(signal));
      const snapshot = await this.#archive.trees.writeSnapshot(roots, await this.#includedVersions());
      this.#archive.keep(snapshot);
      // The run does not wait for it, and a failure only means that it is tried again tomorrow.
      this.#archive.pruneDaily().catch(() => {});
      return snapshot;
    } catch (error) {
      throw codeOf(error) && !signal.aborted ? explainWriteError(error, this.#dir) : error;
    }
  }

  async #includedVersions(): Promise<Map<string, string | undefined>> {
    const versions = new Map<string, string | undefined>();
    for (const path of this.#candidates) {
      const scanned = this.#scanners.map((scanner) => scanner.scanned(path)).find(Boolean);
      if (!scanned) this.#included.add(path);
      if (this.#included.has(path)) versions.set(path, scanned ?? (await this.#current(path)));
    }
    return versions;
  }

  async #histories(spans: readonly Span[]): Promise<FileHistory[]> {
    const closed = await Promise.all(spans.map(async (span) => ({ ...span, to: span.to ?? (await this.snapshot()) })));
    return (await historiesOf(this.#archive, closed)).filter(({ absolutePath }) => this.#rootOf(absolutePath));
  }

  async #apply({ absolutePath, before, after }: RestoreStep): Promise<boolean> {
    const root = this.#rootOf(absolutePath);
    if (root === undefined || (await this.#current(absolutePath)) !== before) return false;
    if (after === undefined) await removeFile(root, absolutePath);
    else await writeVersion(this.#archive.objects, absolutePath, after);
    return true;
  }

  #current(path: string): Promise<string | undefined> {
    return storeCurrent(this.#archive.objects, this.#rootOf(path) ?? path, path);
  }

  #rootOf(path: string): string | undefined {
    return this.#scanners.find(({ root }) => pathWithin(root, path) !== undefined)?.root;
  }

  /** Relative to the first root, or else under the name of its own. */
  #nameOf(path: string): string {
    const root = this.#rootOf(path) ?? "";
    return join(root === this.#scanners[0]?.root ? "" : basename(root), relative(root, path)).replaceAll(sep, "/");
  }
}
