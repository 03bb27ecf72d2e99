// Git already holds every tracked file that has not changed, so a snapshot only refers to those. When a command does
// change one, its old content is fetched from git into the store at once. Nothing here writes to the repository.
import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import { resolve } from "node:path";
import { type Git, mayBeInWorkTree } from "../../files/git.ts";
import { decodeRecord, runRipgrep } from "../../files/ripgrep.ts";
import { LIMITS, MB } from "../../limits.ts";
import { type FileFacts, formatStamp, readStats } from "./listing.ts";

const ENTRY = /100\d{3} (\w+) 0\t([^\0]+)\0 +ctime: (\d+):(\d+)\n +mtime: (\d+):(\d+)\n.*\n.*\n +size: (\d+)/g;
/** Selects the files that git filters or re-encodes on checkout. They cannot be rebuilt from their blobs alone. */
const FILTERED = ":(exclude,attr:!filter !ident !working-tree-encoding)";
const CONVERTED = ":(exclude,attr:!text !eol !crlf)";
const MIXED_ENDINGS = String.raw`(?-u)\r\n(?:[^\n]*[^\r\n])?\n|(?:\A|[^\r])\n[^\n]*\r\n`;
/** Node's times are floating-point milliseconds, which lose the last digits of git's nanoseconds. */
const TIME_SLACK_MS = 0.002;
/** Reading every file mostly waits for the disk, so it takes more threads than there are cores. */
const READERS = 16;
const FETCHED_BYTES = 64 * MB;

interface Tracked {
  blob: string;
  ctimeMs: number;
  mtimeMs: number;
  size: number;
}

interface IndexSource {
  git: Git;
  root: string;
  assets: string;
  signal: AbortSignal;
}

/** A file that git holds. Its size on disk tells whether it had the blob's line endings or CRLF. */
export interface GitFile {
  blob: string;
  size: number;
}

/** The files under one folder that can be rebuilt from git byte for byte. */
export class GitIndex {
  readonly #stamp: string;
  readonly #writtenAt: number;
  readonly #files = new Map<string, Tracked>();

  /** Undefined outside a repository, or where git fails. It gives `last` again while git's index is unchanged. */
  static async read(source: IndexSource, last?: GitIndex): Promise<GitIndex | undefined> {
    const { git, root } = source;
    const place = mayBeInWorkTree(root) ? await git.ask(root, ["rev-parse", "--git-path", "index"]) : undefined;
    const stats = place === undefined ? undefined : readStats(resolve(root, place.trimEnd()));
    if (!stats) return undefined;
    if (last && last.#stamp === formatStamp(stats)) return last;
    const [listing, filtered, mixed] = await Promise.all([
      git.ask(root, ["ls-files", "--stage", "--debug", "-z"]),
      git.ask(root, ["ls-files", "-z", "--", ".", FILTERED]),
      listMixedFiles(source),
    ]);
    if (listing === undefined || filtered === undefined || !mixed) return undefined;
    return new GitIndex(stats, listing, [...filtered.split("\0"), ...mixed]);
  }

  private constructor(stats: Stats, listing: string, inexact: string[]) {
    this.#stamp = formatStamp(stats);
    this.#writtenAt = stats.mtimeMs;
    const toMs = (seconds = "", nanos = ""): number => Number(seconds) * 1000 + Number(nanos) / 1e6;
    for (const [, blob = "", path = "", cs, cn, ms, mn, size] of listing.matchAll(ENTRY)) {
      this.#files.set(path, { blob, ctimeMs: toMs(cs, cn), mtimeMs: toMs(ms, mn), size: Number(size) });
    }
    for (const path of inexact) this.#files.delete(path);
  }

  findBlob(path: string): string | undefined {
    return this.#files.get(path)?.blob;
  }

  /** Whether the file is unchanged since git indexed it. A file as new as the index itself counts as changed. */
  isUnchanged(path: string, { size, mtimeMs, ctimeMs }: FileFacts): boolean {
    const known = this.#files.get(path);
    if (known?.size !== size || mtimeMs >= this.#writtenAt) return false;
    // On Windows, git notes the time of creation in place of that of the last change.
    const ctimeGap = process.platform === "win32" ? 0 : known.ctimeMs - ctimeMs;
    return Math.abs(known.mtimeMs - mtimeMs) < TIME_SLACK_MS && Math.abs(ctimeGap) < TIME_SLACK_MS;
  }
}

export function isBlob(content: Buffer, blob: string): boolean {
  return hashBlob(content, blob.length === 40 ? "sha1" : "sha256") === blob;
}

export function hashBlob(content: Buffer, algorithm = "sha1"): string {
  return createHash(algorithm).update(`blob ${content.length}\0`).update(content).digest("hex");
}

/** Gives each file with its bytes as they were on disk, or without where git no longer has them. */
export async function* fetchFiles<File extends GitFile>(
  git: Git,
  root: string,
  files: File[],
): AsyncGenerator<[File, Buffer | undefined]> {
  for (let end = 0; end < files.length;) {
    const start = end;
    for (let bytes = 0; end < files.length && bytes < FETCHED_BYTES;) bytes += files[end++]?.size ?? 0;
    const batch = files.slice(start, end);
    const input = batch.map(({ blob }) => `${blob}\n`).join("");
    const output = (await git.ask(root, ["--no-replace-objects", "cat-file", "--batch"], input, "latin1")) ?? "";
    const header = /\w+ (?:blob (\d+)|missing)\n/y;
    for (const file of batch) {
      const length = header.exec(output)?.[1];
      const stored =
        length === undefined ? undefined : output.slice(header.lastIndex, header.lastIndex + Number(length));
      if (stored !== undefined) header.lastIndex += stored.length + 1;
      const text = stored?.length === file.size ? stored : stored?.replaceAll(/(?<!\r)\n/g, "\r\n");
      yield [file, text?.length === file.size ? Buffer.from(text, "latin1") : undefined];
    }
  }
}

/**
 * Lists the files that mix LF and CRLF, if git converts line endings. Their blobs cannot tell which line had which.
 * Returns undefined if the search fails.
 */
async function listMixedFiles({ git, root, assets, signal }: IndexSource): Promise<string[] | undefined> {
  const [setting = "false", converted] = await Promise.all([
    git.ask(root, ["config", "core.autocrlf"]),
    git.ask(root, ["ls-files", "-z", "--", ".", CONVERTED]),
  ]);
  const paths: string[] = [];
  if (setting.trim() === "false" && converted === "") return paths;
  const options = ["--files-with-matches", "--text", "--multiline", "--encoding=none", "--path-separator=/"];
  const { finished, error } = await runRipgrep({
    assets,
    signal,
    cwd: root,
    args: [...options, `--threads=${READERS}`, `--max-filesize=${LIMITS.checkpointFileBytes}`, MIXED_ENDINGS],
    separator: "\0",
    onRecord: (bytes) => paths.push(decodeRecord(bytes)) > 0,
  });
  return finished && !error ? paths : undefined;
}
