import { execFile } from "node:child_process";
import { promisify } from "node:util";

const NAMED_CHANGES = 5;
/** A repository's own settings could name a monitor to run. */
const STATUS = [
  "--no-optional-locks",
  "-c",
  "core.fsmonitor=false",
  "status",
  "--porcelain",
  "--branch",
  "-z",
  "--no-renames",
  ".",
];

/** The branch and what is uncommitted. Empty outside a repository, without git, or where git is too slow. */
export async function gitState(cwd: string, isShown: (path: string) => boolean, signal: AbortSignal): Promise<string> {
  const result = await promisify(execFile)("git", STATUS, { cwd, signal, windowsHide: true }).catch(() => undefined);
  if (!result) return "";
  const [head = "", ...changes] = result.stdout.split("\0").filter(Boolean);
  const branch = head.replace(/^## (No commits yet on )?|\.\.\..*/g, "");
  const paths = changes.map((change) => change.slice(3)).filter(isShown);
  const more = paths.length > NAMED_CHANGES ? ` and ${paths.length - NAMED_CHANGES} more` : "";
  return `Git: ${branch}, ${paths.length === 0 ? "clean" : `uncommitted: ${paths.slice(0, NAMED_CHANGES).join(" ")}${more}`}`;
}
