import { basename, dirname, join } from "node:path";
import { decodeRecord, runRipgrep, type SearchEnding } from "../../files/ripgrep.ts";
import { isSecret } from "../../files/special-files.ts";
import type { WorkspacePath, Workspace } from "../files/workspace.ts";

/** How much of a long line is shown before and from its first match. */
const BYTES_BEFORE = 100;
const BYTES_SHOWN = 400;
const FORMAT = ["--with-filename", "--line-number", "--column", "--no-heading", "--crlf", "--color=never"];

export interface SearchHit {
  /** The line's number, or 0 where a binary file matched. */
  line: number;
  text: string;
  /** The start of `text`, up to the match. */
  prefix: string;
}

export interface FileHits {
  name: string;
  absolutePath: string;
  hits: SearchHit[];
}

export interface ScanOptions {
  place: WorkspacePath;
  args: string[];
  signal: AbortSignal;
  /** The scan stops after this many hits. */
  most: number;
  wantsFile?: (absolutePath: string) => boolean;
  wantsHit?: (hit: SearchHit) => boolean;
}

/** Runs ripgrep under the user's rights. */
export async function scan(
  workspace: Workspace,
  assets: string,
  { place, args, signal, most, wantsFile, wantsHit }: ScanOptions,
): Promise<SearchEnding & { files: FileHits[] }> {
  const isFile = place.kind === "file";
  const cwd = isFile ? dirname(place.absolutePath) : place.absolutePath;
  const toName = workspace.createNamer();
  const files: FileHits[] = [];
  let count = 0;
  let current: { bytes: string; file?: FileHits } | undefined;
  const addFile = (bytes: string): FileHits | undefined => {
    const absolutePath = join(cwd, decodeRecord(bytes));
    // These files are skipped silently, because even a count of hits would give a secret away, guess by guess.
    if (!isFile && (place.hides(absolutePath) || isSecret(absolutePath) || wantsFile?.(absolutePath) === false))
      return undefined;
    const file = { name: toName(absolutePath), absolutePath, hits: [] };
    files.push(file);
    return file;
  };
  const ending = await runRipgrep({
    assets,
    cwd,
    args: [...FORMAT, ...args, isFile ? `./${basename(place.absolutePath)}` : "./"],
    separator: "\n",
    signal,
    onRecord(record) {
      const [head, bytes = "", line, column] = /^(\.[\\/][^\0]*)\0(\d+):(\d+):/.exec(record) ?? [];
      if (head === undefined) {
        if (isFile) files[0] = { ...place, hits: [{ line: 0, text: "binary file matches", prefix: "" }] };
        return true;
      }
      const hit = parseHit(Number(line), record.slice(head.length), Number(column) - 1);
      if (wantsHit?.(hit) === false) return true;
      if (current?.bytes !== bytes) current = { bytes, file: addFile(bytes) };
      if (!current.file) return true;
      current.file.hits.push(hit);
      return ++count < most;
    },
  });
  return { files, ...ending };
}

function parseHit(line: number, record: string, column: number): SearchHit {
  const bytes = record.endsWith("\r") ? record.slice(0, -1) : record;
  const start = findCharacterStart(bytes, Math.max(0, Math.min(column - BYTES_BEFORE, bytes.length - BYTES_SHOWN)));
  const end = findCharacterStart(bytes, start + BYTES_SHOWN);
  const text = `${start > 0 ? "…" : ""}${decodeRecord(bytes.slice(start, end))}${end < bytes.length ? "…" : ""}`;
  return { line, text, prefix: `${start > 0 ? "…" : ""}${decodeRecord(bytes.slice(start, column))}` };
}

/** Moves past UTF-8 continuation bytes, of which a character has at most three. */
function findCharacterStart(bytes: string, index: number): number {
  let start = index;
  while (start < index + 3 && (bytes.charCodeAt(start) & 0xc0) === 0x80) start++;
  return start;
}
