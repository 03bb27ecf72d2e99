import { formatPatch, FILE_HEADERS_ONLY, structuredPatch } from "diff";
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import { lstat, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { LIMITS } from "../limits.ts";
import type { Change } from "./comparison.ts";

/** Nobody waits for this diff to go on working, so it may take longer than one for the model. */
const DIFF_MS = 1000;

export function hashOf(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** As the model names it: relative to the first folder, or else under the name of its own. */
export function pathOf({ folder, path }: Pick<Change, "folder" | "path">, roots: string[]): string {
  return folder === 0 ? path : `${basename(roots[folder] ?? "")}/${path}`;
}

/** What differs between the start and a copy, among the files that `pathsIn` names for each folder. */
export async function changesBetween(
  start: string[],
  copy: string[],
  pathsIn: (root: string) => Promise<Iterable<string>>,
): Promise<Change[]> {
  const changes: Change[] = [];
  for (const [folder, root] of copy.entries()) {
    const first = start[folder] ?? "";
    for (const path of [...new Set([...(await pathsIn(first)), ...(await pathsIn(root))])].sort()) {
      const change = await changeOf(join(first, path), join(root, path), pathOf({ folder, path }, copy));
      if (change) changes.push({ folder, path, ...change });
    }
  }
  return changes;
}

async function changeOf(from: string, to: string, name: string): Promise<Omit<Change, "folder" | "path"> | undefined> {
  const [old, now] = await Promise.all([from, to].map(fileAt));
  if (old?.size === now?.size && old?.mtimeMs === now?.mtimeMs && old?.mode === now?.mode) return undefined;
  const isExecutable = now && canRun(now) !== canRun(old) ? canRun(now) : undefined;
  const facts = { isDeleted: now ? undefined : true, isExecutable, added: 0, removed: 0 };
  if (Math.max(old?.size ?? 0, now?.size ?? 0) > LIMITS.checkpointFileBytes) return facts;

  const [before, after] = [old && (await readFile(from)), now && (await readFile(to))];
  if (before && after?.equals(before) && isExecutable === undefined) return undefined;
  const change = { ...facts, before: before && hashOf(before) };
  const isText = [before, after].every((bytes) => !bytes || (isUtf8(bytes) && !bytes.includes(0)));
  const names = [before ? `a/${name}` : "/dev/null", after ? `b/${name}` : "/dev/null"] as const;
  const texts = [before?.toString() ?? "", after?.toString() ?? ""] as const;
  const patch = isText && structuredPatch(...names, ...texts, undefined, undefined, { context: 3, timeout: DIFF_MS });
  if (!patch) return { ...change, base64: after?.toString("base64") ?? "" };
  const lines = patch.hunks.flatMap((hunk) => hunk.lines);
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { ...change, diff: formatPatch(patch, FILE_HEADERS_ONLY), added: count("+"), removed: count("-") };
}

async function fileAt(path: string): Promise<Stats | undefined> {
  const stats = await lstat(path).catch(() => undefined);
  return stats?.isFile() ? stats : undefined;
}

function canRun(stats: Stats | undefined): boolean {
  return ((stats?.mode ?? 0) & 0o100) !== 0;
}

/** One run's changes as a patch. A file that is no text is only named. */
export function patchOf(changes: Change[], roots: string[]): string {
  return changes.map((change) => change.diff ?? `Binary or large file ${pathOf(change, roots)} differs\n`).join("");
}
