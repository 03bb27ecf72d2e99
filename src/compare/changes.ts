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

/** No run waits for this diff, so it may take longer than one that is made for the model. */
const DIFF_TIMEOUT_MS = 1000;

/** A changed file's path as the model writes it. In any workspace folder but the first, the folder's name leads. */
export function nameChange({ folder, path }: Pick<TrialChange, "folder" | "path">, roots: string[]): string {
  return folder === 0 ? path : `${basename(roots[folder] ?? "")}/${path}`;
}

/** What differs between the start and a run's copy, among the files that `listPaths` names for each folder. */
export async function findChanges(
  start: WorkspaceCopy,
  copy: WorkspaceCopy,
  listPaths: (root: string) => Promise<Iterable<string>>,
): Promise<Pick<Trial, "changes" | "unapplied">> {
  const unapplied = await findUnapplied(start, copy);
  const changes: TrialChange[] = [];
  for (const [folder, root] of copy.roots.entries()) {
    const startRoot = start.roots[folder] ?? "";
    for (const path of [...new Set([...(await listPaths(startRoot)), ...(await listPaths(root))])].sort()) {
      const name = nameChange({ folder, path }, copy.roots);
      const change = await describeChange(join(startRoot, path), join(root, path), name);
      if (change && !copy.differsBetweenCopies({ folder, path }) && !unapplied.includes(name))
        changes.push({ folder, path, ...change });
    }
  }
  return { changes, ...(unapplied.length > 0 && { unapplied }) };
}

/** The links that a run made, changed or removed, and what it changed behind a link to outside the workspace. */
async function findUnapplied(start: WorkspaceCopy, copy: WorkspaceCopy): Promise<string[]> {
  const readStates = async ({ folders, roots, survey }: WorkspaceCopy): Promise<Map<string, string>> => {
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
      if (folder >= roots.length && stats.isFile() && !copy.differsBetweenCopies(entry))
        states.set(name(entry), `${stats.size} ${stats.mtimeMs}`);
    }
    return states;
  };
  return listDiffering(await readStates(start), await readStates(copy));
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
  const isExecutable = now && hasExecuteBit(now) !== hasExecuteBit(old) ? hasExecuteBit(now) : undefined;
  const facts = { isDeleted: now ? undefined : true, isExecutable, added: 0, removed: 0 };
  if (Math.max(old?.size ?? 0, now?.size ?? 0) > LIMITS.checkpointFileBytes) return facts;

  const [before, after] = [old && (await readFile(from)), now && (await readFile(to))];
  if (before && after?.equals(before) && isExecutable === undefined) return undefined;
  const change = { ...facts, before: before && hashContent(before) };
  const isText = [before, after].every((bytes) => !bytes || (isUtf8(bytes) && !bytes.includes(0)));
  const names = [before ? `a/${name}` : "/dev/null", after ? `b/${name}` : "/dev/null"] as const;
  const texts = [before?.toString() ?? "", after?.toString() ?? ""] as const;
  const patch =
    isText && structuredPatch(...names, ...texts, undefined, undefined, { context: 3, timeout: DIFF_TIMEOUT_MS });
  if (!patch) return { ...change, base64: after?.toString("base64") ?? "" };
  const diff = formatPatch(patch, FILE_HEADERS_ONLY);
  return { ...change, base: before?.toString(), diff, ...countChangedLines([diff]) };
}

async function statFile(path: string): Promise<Stats | undefined> {
  const stats = await lstat(path).catch(() => undefined);
  return stats?.isFile() ? stats : undefined;
}

function hasExecuteBit(stats: Stats | undefined): boolean {
  return ((stats?.mode ?? 0) & 0o100) !== 0;
}

/** One run's changes as a patch. A binary or large file is only named. */
export function formatChanges(changes: TrialChange[], roots: string[]): string {
  return changes.map((change) => change.diff ?? `Binary or large file ${nameChange(change, roots)} differs\n`).join("");
}
