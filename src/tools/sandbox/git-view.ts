// Git fails at the first file that it cannot read, so inside the sandbox it is made to skip the hidden ones. Untracked
// files are excluded, and tracked ones get the size and time that the index records.
import { lstatSync } from "node:fs";
import { readFile, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { findPathWithin } from "../../files/real-path.ts";
import type { Git } from "../../files/git.ts";
import { type SandboxBounds, isInside } from "./bounds.ts";

/** With these settings git compares only a file's size and its mtime in seconds, which a stub can imitate. */
const SETTINGS = { "core.checkStat": "minimal", "core.trustctime": "false" };
const INDEX_ENTRY = /([^\0]+)\0 +ctime: .*\n +mtime: (\d+):.*\n.*\n.*\n +size: (\d+).*\n/g;

/** A hidden file as git's index has it. */
export interface TrackedFile {
  path: string;
  size: number;
  seconds: number;
}

export async function listTracked(git: Git, { hidden, workTrees }: SandboxBounds): Promise<TrackedFile[]> {
  const innermostFirst = workTrees.toSorted((one, other) => other.length - one.length);
  const paths = hidden.filter(({ isInWorkspace }) => isInWorkspace).map(({ path }) => path);
  const lists = workTrees.map(async (workTree) => {
    const own = paths.filter((path) => innermostFirst.find((each) => isInside([each], path)) === workTree);
    const listed =
      own.length === 0
        ? ""
        : await git.ask(workTree, ["--literal-pathspecs", "ls-files", "-z", "--debug", "--", ...own]);
    const files = [...(listed ?? "").matchAll(INDEX_ENTRY)].map(([, name = "", seconds, size]) => ({
      path: join(workTree, name),
      size: Number(size),
      seconds: Number(seconds),
    }));
    if (files.length > 0) await refreshRacyIndex(git, workTree, Math.max(...files.map(({ seconds }) => seconds)));
    return files;
  });
  return (await Promise.all(lists)).flat();
}

/** The hidden files whose changes git will not see. */
export function listChanged(tracked: TrackedFile[]): string[] {
  const hasChanged = ({ path, size, seconds }: TrackedFile): boolean => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats !== undefined && (stats.size !== size || Math.floor(stats.mtimeMs / 1000) !== seconds);
  };
  return tracked.filter(hasChanged).map(({ path }) => path);
}

/** Git rereads a file that is as new as the index ("racy git"), so the index is written again a second later. */
async function refreshRacyIndex(git: Git, workTree: string, newestSeconds: number): Promise<void> {
  const index = (await git.ask(workTree, ["rev-parse", "--git-path", "index"]))?.trim();
  const stats = index === undefined ? undefined : await stat(resolve(workTree, index)).catch(() => undefined);
  const wait = (newestSeconds + 1) * 1000 - Date.now();
  if (!stats || stats.mtimeMs >= (newestSeconds + 1) * 1000 || wait > 1000) return;
  if ((await git.findRepositoryProgram(workTree)) !== undefined) return;
  // The file system's clock may lag a tick behind ours.
  await delay(Math.max(0, wait + 20));
  await git.ask(workTree, ["update-index", "-q", "--refresh", "--force-write-index"]);
}

/** Writes the list of exclusions into `folder`, and gives the variables that point git to it. */
export async function makeGitVariables(
  git: Git,
  bounds: SandboxBounds,
  { folder, cwd, env }: { folder: string; cwd: string; env: NodeJS.ProcessEnv },
): Promise<NodeJS.ProcessEnv> {
  const hidden = bounds.hidden.filter(({ isInWorkspace }) => isInWorkspace);
  if (hidden.length === 0) return {};
  // The command may make a repository of any writable folder.
  const patterns = [...new Set([...bounds.workTrees, ...bounds.writable])].flatMap((top) =>
    hidden.flatMap(
      ({ path }) =>
        findPathWithin(top, path)
          ?.replace(/[\\*?[ ]/g, "\\$&")
          .replace(/^/, "/") ?? [],
    ),
  );
  const excludes = join(folder, "excludes");
  await writeFile(excludes, [await readGlobalExcludes(git, cwd, bounds), ...patterns, ""].join("\n"));
  const settings = Object.entries({ ...SETTINGS, "core.excludesFile": excludes }).map(
    ([key, value]) => `'${key}=${value.replaceAll("'", "'\\''")}'`,
  );
  return { GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS ?? [], settings].flat().join(" ") };
}

/** Only the user's global setting counts: a repository's could name a hidden file, which would be copied into view. */
async function readGlobalExcludes(git: Git, cwd: string, { writable }: SandboxBounds): Promise<string> {
  const named = (await git.ask(cwd, ["config", "--global", "--includes", "--path", "core.excludesFile"]))?.trim();
  const path = resolve(homedir(), named || join(process.env.XDG_CONFIG_HOME ?? ".config", "git/ignore"));
  return isInside(writable, path) ? "" : readFile(path, "utf8").catch(() => "");
}
