// Runs git on Tokenfold's own behalf. Nobody approved these commands, so they must not start a repository's programs.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "./find-program.ts";
import { resolveSymlinks } from "./real-path.ts";
import { LIMITS, MB } from "../limits.ts";

const ANSWER_BYTES = 256 * MB;
const READ_ONLY = { GIT_OPTIONAL_LOCKS: "0", GIT_ALLOW_PROTOCOL: "none", NOTHING: "" };
const DEEPEST_SUBMODULE = 4;
/** Git runs the values of these settings, even for `status`, `diff` or `log`. */
const PROGRAM_SETTING =
  /^(core\.(fsmonitor|alternaterefscommand)|diff\.(external|.*\.(command|textconv))|filter\..*\.(clean|smudge|process)|gpg\.(.*\.)?program|merge\..*\.driver|hook\..*)$/s;
/** A partial clone fetches what it lacks while it reads, which runs these too. */
const TRANSPORT_SETTING =
  /^(core\.(sshcommand|gitproxy|askpass)|credential\.(.*\.)?helper|remote\..*\.(uploadpack|vcs)|protocol\..*allow)$/s;
const PARTIAL_CLONE_SETTING = /^(remote\..*\.(promisor|partialclonefilter)|extensions\.partialclone)$/s;
const HARMLESS_VALUE = /^(true|false|git-lfs (clean -- %f|smudge -- %f|filter-process))?$/;

/** Returns the nearest folder, from this one upwards, that holds `.git`. */
export function findRepository(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : findRepository(dirname(folder));
}

/** Starting git blocks the host for milliseconds, which is wasted where git would find no work tree. */
export function mayBeInWorkTree(folder: string): boolean {
  return process.env.GIT_DIR !== undefined || findRepository(resolveSymlinks(folder)) !== undefined;
}

export class Git {
  readonly #roots: string[];
  readonly #signal?: AbortSignal;

  /** A command can write to a folder of the PATH inside `roots`, such as .venv/bin, so git is never taken from there. */
  constructor(roots: string[], signal?: AbortSignal) {
    this.#roots = roots;
    this.#signal = signal;
  }

  /** Runs a command that only reads, and returns what it prints. Undefined where git fails, is missing or is slow. */
  async ask(cwd: string, args: string[], input = "", encoding: BufferEncoding = "utf8"): Promise<string | undefined> {
    // The option `timeout` can end in success with the output lost, which would read as an empty answer.
    const signal = this.#signal ?? AbortSignal.timeout(LIMITS.gitMs);
    return (await this.run(cwd, args, { input, signal, variables: READ_ONLY }).catch(() => undefined))?.toString(
      encoding,
    );
  }

  /** Runs any command, and throws where it fails. */
  async run(
    cwd: string,
    args: string[],
    { input, signal, variables }: { input?: string; signal?: AbortSignal; variables?: Record<string, string> } = {},
  ): Promise<Buffer> {
    const git = findProgram("git", { outside: this.#roots });
    if (git === undefined) throw new Error("git was not found.");
    const options = { cwd, signal, env: { ...process.env, ...variables }, maxBuffer: ANSWER_BYTES, windowsHide: true };
    const running = promisify(execFile)(git, ["-c", "core.fsmonitor=", ...args], { ...options, encoding: "buffer" });
    running.child.stdin?.on("error", () => undefined).end(input);
    return (await running).stdout;
  }

  /** Like `ask`, for a command such as `status` that would otherwise run the filters which the settings name. */
  async askWithoutFilters(cwd: string, args: string[]): Promise<string | undefined> {
    const names = (await this.ask(cwd, ["config", "--list", "--name-only", "-z"]))?.split("\0");
    // Unlike -c, this option takes a name that holds "=".
    const blanks = names?.flatMap((name) => (name.startsWith("filter.") ? `--config-env=${name}=NOTHING` : []));
    return blanks && this.ask(cwd, [...blanks, ...args]);
  }

  /** Names a setting or hook that would make a read-only git command run a program, here or in a submodule. */
  async findRepositoryProgram(folder: string, depth = 0): Promise<string | undefined> {
    const [listed, places] = await Promise.all([
      this.ask(folder, ["config", "--list", "--show-scope", "-z"]),
      this.ask(folder, ["rev-parse", "--git-path", "hooks/post-index-change", "--show-cdup"]),
    ]);
    if (listed === undefined || depth > DEEPEST_SUBMODULE) return ".git/config";
    // The user's own settings, global and system, are trusted as their shell is.
    const own = [...listed.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)]
      .filter(([, scope]) => scope === "local" || scope === "worktree")
      .map(([, , name = "", value = ""]) => ({ name, value }));
    const isPartial = own.some(({ name }) => PARTIAL_CLONE_SETTING.test(name));
    const setting = own.find(
      ({ name, value }) =>
        (PROGRAM_SETTING.test(name) || (isPartial && TRANSPORT_SETTING.test(name))) && !HARMLESS_VALUE.test(value),
    );
    if (setting || places === undefined) return setting?.name;

    const [hook = "", up = ""] = places.split("\n");
    // `git diff` refreshes the index, which runs this hook.
    if (existsSync(resolve(folder, hook))) return hook;
    const top = resolve(folder, up);
    const index = await this.ask(top, ["ls-files", "--stage", "-z"]);
    if (index === undefined) return ".git/index";
    for (const [, path = ""] of index.matchAll(/(?:^|\0)160000 \w+ \d\t([^\0]+)/g)) {
      const found =
        existsSync(join(top, path, ".git")) && (await this.findRepositoryProgram(join(top, path), depth + 1));
      if (found) return `${path}: ${found}`;
    }
    return undefined;
  }
}
