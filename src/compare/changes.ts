import { formatPatch, FILE_HEADERS_ONLY, structuredPatch } from "diff";
import { isUtf8 } from "node:buffer";
import type { Stats } from "node:fs";
import { lstat, readFile, readlink } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { type CopyEntry, listEntries, listOwnLinks } from "../changes/copy/survey.ts";
import type { WorkspaceCopy } from "../changes/copy/workspace-copy.ts";
import { hashContent } from "../changes/store/objects.ts";
import { countChangedLines } from "../files/diff.ts";
import { LIMITS } from "../limits.ts";
import type { TrialChange, Trial } from "./comparison.ts";

/** Nobody waits for this diff to go on working, so it may take longer than one for the model. */
const DIFF_MS = 1000;

/** As the model names it: relative to the first folder, or else under the name of its own. */
export function nameChange({ folder, path }: Pick<TrialChange, "folder" | "path">, roots: string[]): string {
  return folder === 0 ? path : `${basename(roots[folder] ?? "")}/${path}`;
}

/** What differs between the start and a run's copy, among the files that `listPaths` names for each folder. */
export async function findChanges(
  start: WorkspaceCopy,
  copy: WorkspaceCopy,
  listPaths: (root: string) => Promise<Iterable<string>>,
): Promise<Pick<Trial, "changes" | "unapplied">> {
  const unapplied = await findUnappliable(start, copy);
  const changes: TrialChange[] = [];
  for (const [folder, root] of copy.roots.entries()) {
    const first = start.roots[folder] ?? "";
    for (const path of [...new Set([...(await listPaths(first)), ...(await listPaths(root))])].sort()) {
      const name = nameChange({ folder, path }, copy.roots);
      const change = await describeChange(join(first, path), join(root, path), name);
      if (change && !copy.isRelocated({ folder, path }) && !unapplied.includes(name))
        changes.push({ folder, path, ...change });
    }
  }
  return { changes, ...(unapplied.length > 0 && { unapplied }) };
}

/** The links that a run made, changed or removed, and what it changed behind a link to outside the workspace. */
async function findUnappliable(start: WorkspaceCopy, copy: WorkspaceCopy): Promise<string[]> {
  const describeAll = async ({ folders, roots, survey }: WorkspaceCopy): Promise<Map<string, string>> => {
    const entries = (await listEntries(folders, { files: Infinity, bytes: Infinity })) ?? [];
    const name = ({ folder, path }: CopyEntry): string =>
      folder < roots.length
        ? nameChange({ folder, path: path.replaceAll(sep, "/") }, roots)
        : join(survey.folders[folder] ?? "", path);
    const states = new Map<string, string>();
    for (const link of listOwnLinks(entries, folders))
      states.set(name(link), await readlink(join(folders[link.folder] ?? "", link.path)));
    for (const entry of entries) {
      const { folder, stats } = entry;
      if (folder >= roots.length && stats.isFile() && !copy.isRelocated(entry))
        states.set(name(entry), `${stats.size} ${stats.mtimeMs}`);
    }
    return states;
  };
  return listDiffering(await describeAll(start), await describeAll(copy));
}

/** The keys that only one map has, or whose values differ. */
export function listDiffering(before: Map<string, string>, after: Map<string, string>): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key)).sort();
}

async function describeChange(
  from: string,
  to: string,
  name: string,
): Promise<Omit<TrialChange, "folder" | "path"> | undefined> {
  const [old, now] = await Promise.all([from, to].map(statFile));
  if (old?.size === now?.size && old?.mtimeMs === now?.mtimeMs && old?.mode === now?.mode) return undefined;
  const isExecutable = now && canRun(now) !== canRun(old) ? canRun(now) : undefined;
  const facts = { isDeleted: now ? undefined : true, isExecutable, added: 0, removed: 0 };
  if (Math.max(old?.size ?? 0, now?.size ?? 0) > LIMITS.checkpointFileBytes) return facts;

  const [before, after] = [old && (await readFile(from)), now && (await readFile(to))];
  if (before && after?.equals(before) && isExecutable === undefined) return undefined;
  const change = { ...facts, before: before && hashContent(before) };
  const isText = [before, after].every((bytes) => !bytes || (isUtf8(bytes) && !bytes.includes(0)));
  const names = [before ? `a/${name}` : "/dev/null", after ? `b/${name}` : "/dev/null"] as const;
  const texts = [before?.toString() ?? "", after?.toString() ?? ""] as const;
  const patch = isText && structuredPatch(...names, ...texts, undefined, undefined, { context: 3, timeout: DIFF_MS });
  if (!patch) return { ...change, base64: after?.toString("base64") ?? "" };
  const diff = formatPatch(patch, FILE_HEADERS_ONLY);
  return { ...change, base: before?.toString(), diff, ...countChangedLines([diff]) };
}

async function statFile(path: string): Promise<Stats | undefined> {
  const stats = await lstat(path).catch(() => undefined);
  return stats?.isFile() ? stats : undefined;
}

function canRun(stats: Stats | undefined): boolean {
  return ((stats?.mode ?? 0) & 0o100) !== 0;
}

/** One run's changes as a patch. A file that is no text is only named. */
export function formatChanges(changes: TrialChange[], roots: string[]): string {
  return changes.map((change) => change.diff ?? `Binary or large file ${nameChange(change, roots)} differs\n`).join("");
}
