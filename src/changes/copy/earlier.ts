// Copies of the workspace as it was before a task, or at a git commit.
import { join, sep } from "node:path";
import { Git } from "../../files/git.ts";
import { listProjectFiles } from "../../files/project-files.ts";
import { isSecret } from "../../files/special-files.ts";
import { LIMITS } from "../../limits.ts";
import type { EarlierState } from "../change-set.ts";
import { type CopyEntry, surveyWorkspace } from "./survey.ts";
import { WorkspaceCopy } from "./workspace-copy.ts";

const DEPENDENCY_FOLDERS = ["node_modules", ".venv", "venv", "site-packages"];
/** One record of `git diff --raw -z`: the old mode and the path. */
const DIFF_RECORD = /:(\d+) [^\0]*\0([^\0]+)\0/g;

/** Copies the workspace as it was in that state. Call `remove` on the copy afterwards. */
export async function copyEarlierWorkspace(
  roots: string[],
  state: EarlierState,
  { assets, storeDir, signal }: { assets: string; storeDir: string; signal: AbortSignal },
): Promise<WorkspaceCopy> {
  const survey = await surveyWorkspace(roots, storeDir, signal);
  const sources = await Promise.all(
    roots.map(async (root) => new Set((await listProjectFiles(root, { assets, most: Infinity, signal })).paths)),
  );
  // An ignored file that was written later may have been built from the newer code, and would be tested in its place.
  const kept = [".git", ...(state.keepsDependencies ? DEPENDENCY_FOLDERS : [])];
  const isNewBuild = ({ folder, path, stats }: CopyEntry): boolean =>
    stats.isFile() &&
    stats.mtimeMs >= state.endedAt &&
    sources[folder]?.has(path.replaceAll(sep, "/")) === false &&
    !path.split(sep).some((name) => kept.includes(name)) &&
    !isSecret(join(sep, path));
  const entries = survey.entries.filter((entry) => !isNewBuild(entry));
  const copy = await WorkspaceCopy.create({ ...survey, entries }, signal);
  try {
    await copy.takeBack(state.files);
    return copy;
  } catch (error) {
    await copy.remove();
    throw error;
  }
}

/**
 * The folder's state at the merge base of HEAD and a ref such as `main`. A review compares with that commit, and using
 * it means that code from someone else's fetched branch never runs. Throws if git cannot read it.
 */
export async function readStateAtRef(root: string, ref: string): Promise<EarlierState> {
  const git = new Git([root]);
  const ask = async (...args: string[]): Promise<string> => {
    const answer = await git.ask(root, args, "", args[0] === "cat-file" ? "base64" : "utf8");
    if (answer === undefined) throw new Error(`git cannot read "${ref}" in this folder.`);
    return answer;
  };
  const named = (await ask("rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`)).trim();
  const commit = (await ask("merge-base", named, "HEAD")).trim();
  const program = await git.findRepositoryProgram(root);
  if (program) throw new Error(`Reading "${ref}" would run the repository's own program in ${program}.`);

  const untracked = (await ask("ls-files", "--others", "--exclude-standard", "-z")).split("\0").filter(Boolean);
  const diff = await ask(
    "diff",
    "--raw",
    "-z",
    "--no-renames",
    "--relative",
    "--ignore-submodules=dirty",
    commit,
    "--",
  );
  const records = [...diff.matchAll(DIFF_RECORD)];
  if (records.length > LIMITS.filesAtRef) throw new Error(`More than ${LIMITS.filesAtRef} files differ from "${ref}".`);
  // An untracked file is newer work, unless it is a secret file or a repository of its own.
  const files: EarlierState["files"] = untracked
    .filter((path) => !path.endsWith("/") && !isSecret(join(sep, path)))
    .map((path) => ({ path, absolutePath: join(root, path) }));
  for (const [, mode = "", path = ""] of records) {
    if (!/^(000|100)/.test(mode)) throw new Error(`${path} is a link or a submodule that differs from "${ref}".`);
    const stored = mode === "000000" ? undefined : await ask("cat-file", "--filters", `${commit}:./${path}`);
    const before = stored === undefined ? undefined : Buffer.from(stored, "base64");
    files.push({ path, absolutePath: join(root, path), before, isExecutable: mode === "100755" });
  }
  // Nothing says when the folder last held that commit, so every build counts as newer.
  return { files, endedAt: 0, keepsDependencies: true };
}
