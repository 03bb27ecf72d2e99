// A git worktree for one conversation. It starts as the project is now, with what is uncommitted, and its work comes
// back as incoming files. The user's index, branches and files are never touched.
import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import { cp, mkdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Header } from "../conversation/events.ts";
import { FOLDER_MODE } from "../conversation/store/private-files.ts";
import { Git } from "../files/git.ts";
import { unlessMissing } from "../files/real-path.ts";
import { IGNORE_FILE, isSecret } from "../files/special-files.ts";
import { LIMITS } from "../limits.ts";
import type { IncomingFile } from "./change-set.ts";
import { listEntries } from "./copy/survey.ts";
import { copyPart } from "./copy/workspace-copy.ts";

export type Worktree = NonNullable<Header["worktree"]>;

const ABSENT = "000000";
const EXECUTABLE = "100755";
const PLAIN_MODES = [ABSENT, "100644", EXECUTABLE];
const PACKAGE_FOLDERS = ["node_modules", ".venv", "venv", "vendor"];
const RULE_FILES = ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", IGNORE_FILE, ".gitignore"];
const RULE_FOLDERS = [".agents", ".claude", ".cline", ".clinerules", ".github"];
/** Git often ignores these, but without them the agent could not run the tests, and would not know its rules. */
const CARRIED_OVER = new Set([...PACKAGE_FOLDERS, ...RULE_FILES, ...RULE_FOLDERS]);
/** Claude Code keeps whole checkouts here. */
const OTHER_WORKTREES = ".claude/worktrees";

/** The worktree goes beside the store, which commands may not access. `leftOut` lists what could not be copied. */
export async function createWorktree(
  project: string,
  storeDir: string,
): Promise<{ worktree: Worktree; leftOut: string[] }> {
  const places = await askGit(project, "rev-parse", "--show-toplevel", "--show-prefix", "--verify", "HEAD").catch(
    () => "",
  );
  const [repository, prefix = ""] = places.split(/\r?\n/);
  if (!repository) throw new Error(l10n.t("A worktree needs a git repository with at least one commit."));
  const top = join(`${storeDir}-worktrees`, `${basename(repository)}-${randomUUID().slice(0, 8)}`);
  const worktree = { top, folder: resolve(top, prefix) };
  await mkdir(dirname(top), { recursive: true, mode: FOLDER_MODE });
  const tree = await snapshot(repository);
  await askGit(repository, "worktree", "add", "--detach", "--no-checkout", top, "HEAD");
  try {
    await askGit(top, "update-ref", nameRef(worktree, "start"), tree);
    await askGit(top, "read-tree", "--reset", "-u", tree);
    await askGit(top, "reset", "--quiet");
    return { worktree, leftOut: await copyIgnoredFiles(resolve(repository), top) };
  } catch (error) {
    await removeWorktree(project, worktree);
    throw error;
  }
}

/** Copies rather than links, so that an install in the worktree leaves the project's packages alone. */
async function copyIgnoredFiles(repository: string, top: string): Promise<string[]> {
  const listing = await askGit(
    repository,
    "ls-files",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
    "-z",
  );
  const wanted = listing
    .split("\0")
    .filter((name) => name.split("/").some((part) => CARRIED_OVER.has(part)) && !name.startsWith(OTHER_WORKTREES));
  const limits = { files: LIMITS.compareFiles, bytes: LIMITS.compareBytes, leftOut: join(repository, OTHER_WORKTREES) };
  const leftOut: string[] = [];
  let folder: string | undefined;
  for (const name of wanted) {
    // Git may list a folder and then what it holds.
    if (folder && name.startsWith(folder)) continue;
    if (name.endsWith("/")) folder = name;
    const found = await listEntries([resolve(repository, name)], limits).catch(() => undefined);
    const entries = found?.map((entry) => ({ ...entry, path: join(name, entry.path) }));
    await mkdir(dirname(join(top, name)), { recursive: true });
    if (!entries) leftOut.push(name);
    else await copyPart(entries, repository, top).catch(() => leftOut.push(name));
  }
  return leftOut;
}

/**
 * Passes all of the worktree's changes to `bringIn`, which merges them or throws. If it throws and there was an earlier
 * merge, only the changes since that merge are tried. `leftOut` lists what cannot be merged, such as links.
 */
export async function mergeWorktree(
  project: string,
  worktree: Worktree,
  bringIn: (files: IncomingFile[]) => Promise<string[]>,
): Promise<{ merged: string[]; leftOut: string[] }> {
  const now = await snapshot(worktree.top);
  const mergeSince = async (base: string): Promise<{ merged: string[]; leftOut: string[] }> => {
    const { files, leftOut } = await listWork(project, worktree, base, now);
    return { merged: files.length > 0 ? await bringIn(files) : [], leftOut };
  };
  const outcome = await mergeSince(nameRef(worktree, "start")).catch(async (error: unknown) => {
    const last = await askGit(worktree.top, "rev-parse", "--verify", nameRef(worktree, "merged")).catch(() => "");
    if (last === "") throw error;
    return mergeSince(last);
  });
  await askGit(worktree.top, "update-ref", nameRef(worktree, "merged"), now);
  return outcome;
}

/** Git removes only what it knows as a worktree of the project, whatever path a log names. */
export async function removeWorktree(project: string, worktree: Worktree): Promise<void> {
  await askGit(project, "worktree", "remove", "--force", worktree.top);
  for (const stage of ["start", "merged"] as const) await askGit(project, "update-ref", "-d", nameRef(worktree, stage));
}

async function listWork(
  project: string,
  { top, folder }: Worktree,
  base: string,
  now: string,
): Promise<{ files: IncomingFile[]; leftOut: string[] }> {
  const prefix = await askGit(folder, "rev-parse", "--show-prefix");
  const listing = await askGit(top, "diff-tree", "-r", "-z", "--no-renames", base, now);
  const files: IncomingFile[] = [];
  const leftOut: string[] = [];
  for (const [, oldMode = "", newMode = "", name = ""] of listing.matchAll(/:(\d+) (\d+) [^\0]+\0([^\0]+)/g)) {
    const path = name.slice(prefix.length);
    const isPlain = PLAIN_MODES.includes(oldMode) && PLAIN_MODES.includes(newMode);
    // Checkpoints hold no secret files, so a change to one could be neither reviewed nor undone.
    if (!name.startsWith(prefix) || !isPlain || isSecret(join(project, path))) {
      leftOut.push(name);
      continue;
    }
    files.push({
      path,
      absolutePath: join(project, path),
      // With its filters, git gives the line endings that the file had on disk.
      before: oldMode === ABSENT ? undefined : await runGit(top, ["cat-file", "--filters", `${base}:${name}`]),
      after: newMode === ABSENT ? undefined : await readFile(join(top, name)),
      isExecutable: (oldMode === EXECUTABLE) === (newMode === EXECUTABLE) ? undefined : newMode === EXECUTABLE,
    });
  }
  return { files, leftOut };
}

/** The tree of all that git does not ignore, made in a copy of the index so that nothing is staged. */
async function snapshot(top: string): Promise<string> {
  const index = join(tmpdir(), `tokenfold-${randomUUID()}.index`);
  try {
    const own = resolve(top, await askGit(top, "rev-parse", "--git-path", "index"));
    // Git goes by the index's own time to tell which entries may hide a change made in the same second.
    await cp(own, index, { preserveTimestamps: true }).catch(unlessMissing);
    await runGit(top, ["add", "--all"], { GIT_INDEX_FILE: index });
    return (await runGit(top, ["write-tree"], { GIT_INDEX_FILE: index })).toString().trim();
  } finally {
    await rm(index, { force: true });
  }
}

/** A ref keeps git from discarding the tree. */
function nameRef({ top }: Worktree, stage: "start" | "merged"): string {
  return `refs/tokenfold/${top.slice(-8)}/${stage}`;
}

async function askGit(cwd: string, ...args: string[]): Promise<string> {
  return (await runGit(cwd, args)).toString().trimEnd();
}

/** The agent may have written a hook, which must not run unasked. */
function runGit(cwd: string, args: string[], variables?: Record<string, string>): Promise<Buffer> {
  return new Git([cwd]).run(cwd, ["-c", `core.hooksPath=${join(tmpdir(), randomUUID())}`, ...args], { variables });
}
