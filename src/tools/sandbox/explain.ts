import { basename } from "node:path";
import { STDERR_HEADING } from "../../conversation/content.ts";
import type { Bounds } from "./bounds.ts";
import { BLANK } from "./masks.ts";

const LOOKED_AT_CHARS = 200_000;
const NAMED_HOSTS = 5;

/** The system only fails a call, so what stopped a command is told from how programs word that failure. */
const WRITE = /read-only file system|EROFS|resource busy|EBUSY|只读文件系统|设备或资源忙/i;
const READ = /permission denied|operation not permitted|EACCES|EPERM|权限不够|不允许的操作/i;
const NETWORK =
  /network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|could not resolve host|name resolution|UnknownHost|网络不可达/i;
const MISSING = /no such file|ENOENT|cannot find|not found|没有那个文件/i;

export interface Outcome {
  output: string;
  hasFailed: boolean;
  refusedHosts: string[];
  /** Guarded paths whose change was undone. */
  undone: string[];
}

/** One line for the model where the sandbox stopped, or may have stopped, a part of a command. */
export function explain({ output, hasFailed, refusedHosts, undone }: Outcome, bounds: Bounds): string | undefined {
  const text = output.slice(-LOOKED_AT_CHARS);
  // A command that went well may print such words as data, but hardly as its last lines or as errors.
  const errors = hasFailed ? text : text.split("\n").slice(-3).join("\n") + (text.split(STDERR_HEADING)[1] ?? "");
  const missing = errors
    .split("\n")
    .filter((line) => MISSING.test(line))
    .join("\n");
  const missesHidden = bounds.hidden.some(({ path, isFolder }) => isFolder && missing.includes(`${basename(path)}/`));
  const causes = [
    // A check for updates fails quietly.
    refusedHosts.length > 0 &&
      (hasFailed || /403|proxy|sandbox/i.test(text)) &&
      `it refused the network to ${refusedHosts.slice(0, NAMED_HOSTS).join(", ")}`,
    refusedHosts.length === 0 && NETWORK.test(errors) && "it has no network but localhost",
    undone.length > 0 && `it undid the change to ${undone.join(", ")}`,
    WRITE.test(errors) && "only the workspace and $SCRATCH are writable, without git's config and hooks",
    (READ.test(errors) || missesHidden || text.includes(BLANK.trim())) &&
      "secret and ignored files are hidden, and rights are limited",
    process.platform === "linux" &&
      /(^|\s|['"])\/tmp\/[^/\n]+$/m.test(missing) &&
      "/tmp is emptied after each command, unlike $SCRATCH",
    /^(bwrap|sandbox-exec): /m.test(errors) && "it could not be set up",
  ].filter((cause) => cause !== false);
  if (causes.length === 0) return undefined;
  return `[The sandbox may have stopped this: ${causes.join("; ")}. If the task needs it, repeat with unsandboxed: true, which asks the user.]`;
}
