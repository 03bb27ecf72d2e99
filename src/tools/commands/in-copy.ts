// Makes a command run against a copy of the workspace: by a bind mount where possible, or else by its environment.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { findFolder, listEntries } from "../../changes/copy/survey.ts";
import { findWaysBack } from "../../changes/copy/ways-back.ts";
import type { WorkspaceCopy } from "../../changes/copy/workspace-copy.ts";
import { findProgram } from "../../files/find-program.ts";
import { LIMITS } from "../../limits.ts";
import type { Launch } from "./launch.ts";

/** Bubblewrap is used here only to mount a copy. The whole system stays reachable. */
const WHOLE_SYSTEM = ["--dev-bind", "/", "/"];
const PROBE_TIMEOUT_MS = 10_000;
const probes = new Map<string, Promise<boolean>>();

/** Finds bubblewrap, if this system lets it mount a copy over these folders. */
export async function findMounter(folders: string[]): Promise<string | undefined> {
  // A mount over the temporary folder would hide the copy itself.
  if (process.platform !== "linux" || findFolder(folders, tmpdir()) >= 0) return undefined;
  const bwrap = findProgram("bwrap", { outside: folders });
  if (bwrap === undefined) return undefined;
  const args = [...WHOLE_SYSTEM, "--bind", tmpdir(), tmpdir(), "/bin/sh", "-c", ":"];
  const probe =
    probes.get(bwrap) ??
    promisify(execFile)(bwrap, args, { timeout: PROBE_TIMEOUT_MS }).then(
      () => true,
      () => false,
    );
  probes.set(bwrap, probe);
  return (await probe) ? bwrap : undefined;
}

/** Makes a launch see the copy at the workspace's own paths. Without bubblewrap, it is returned unchanged. */
export async function mountCopy(launch: Launch, { survey, folders }: WorkspaceCopy): Promise<Launch> {
  const bwrap = await findMounter(survey.folders);
  if (bwrap === undefined) return launch;
  const mounts = survey.folders.flatMap((original, at) => ["--bind", folders[at] ?? "", original]);
  return {
    ...launch,
    program: bwrap,
    args: [...WHOLE_SYSTEM, ...mounts, "--chdir", launch.cwd, launch.program, ...launch.args],
  };
}

/**
 * The variables that a command needs in a copy which is not mounted over the workspace. Throws where it could still
 * reach the present code, since equal outputs would then prove nothing.
 */
export async function buildCopyVariables(
  copy: WorkspaceCopy,
  command: string,
  scratch: string,
): Promise<Record<string, string>> {
  const { variables } = copy;
  const sources: string[] = [];
  for (const reference of await findWaysBack(copy.survey, command)) {
    const lines = reference.endsWith(".pth") ? (await readFile(reference, "utf8")).trim().split(/\r?\n/) : [];
    if (lines.length === 0 || !lines.every(isAbsolute)) throw new Error(`${reference} leads to the present code.`);
    sources.push(...lines.map(copy.relocate));
  }
  for (const { path, stats } of (await listEntries([scratch], { files: Infinity, bytes: Infinity })) ?? []) {
    if (!stats.isFile() || stats.size > LIMITS.commandChars || !command.includes(basename(path))) continue;
    const text = await readFile(join(scratch, path), "utf8");
    if (copy.relocate(text) !== text)
      throw new Error(`$SCRATCH/${path} names the workspace's absolute path. Use paths from the working folder.`);
  }
  const inherited = variables.PYTHONPATH ?? process.env.PYTHONPATH ?? [];
  return sources.length === 0 ? variables : { ...variables, PYTHONPATH: sources.concat(inherited).join(delimiter) };
}
