// Checks git commands before they run, since git reads files that its arguments do not name and runs configured
// programs.
import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { findPathWithin, resolveRealPath } from "../../../files/real-path.ts";
import { isSecret } from "../../../files/special-files.ts";
import { type GitCall, gitOnlyReads, gitPrintsText } from "../../../shell/git.ts";
import type { Workspace } from "../../files/workspace.ts";
import { isPlainNpmrc } from "../../sandbox/home.ts";
import { Git } from "../../../files/git.ts";
import type { ApprovalReason, CommandStep } from "./allow.ts";

/** `--name-status` makes these name the files that they would show. */
const NAMES_ITS_FILES = /^(diff|diff-tree|log|show|stash)$/;
/** Matches the status letters, such as `M` or `R100`, that `--name-status` prints between the names. */
const STATUS = /^\s*([ACDMRTUXB]{1,3}\d*)?$/;

/** Why no approval is needed. `rules` also covers commands that only read, and `all` also admits secret files. */
export type GitRights = "rules" | "sandbox" | "all";

export class GitGuard {
  readonly #workspace: Workspace;
  readonly #git: Git;
  readonly #rights: GitRights;
  readonly #programs = new Map<string, Promise<string | undefined>>();

  constructor(workspace: Workspace, rights: GitRights) {
    this.#workspace = workspace;
    this.#git = new Git(workspace.roots);
    this.#rights = rights;
  }

  /** `folder` is where git will look for the repository. */
  async findObstacle(call: GitCall, folder: string, step: CommandStep): Promise<ApprovalReason | undefined> {
    if (!existsSync(folder)) return undefined;
    const program = step.isReader ? await this.#findProgram(folder) : undefined;
    if (program !== undefined) return { kind: "program", name: program };
    const file = await this.#findShownFile(call, folder, step);
    return file === undefined ? undefined : { kind: "file", name: file };
  }

  #findProgram(folder: string): Promise<string | undefined> {
    const program = this.#programs.get(folder) ?? this.#git.findRepositoryProgram(folder);
    this.#programs.set(folder, program);
    return program;
  }

  async #findShownFile(call: GitCall, folder: string, step: CommandStep): Promise<string | undefined> {
    // `git blame` reads from history the file that it is given.
    const isBlame = call.subcommand === "blame";
    if (!gitPrintsText(call) && !isBlame && !call.args.some((arg) => arg.includes(":"))) return undefined;
    const root = (await this.#git.ask(folder, ["rev-parse", "--show-toplevel"]))?.replace(/\n$/, "");
    if (root === undefined) return gitPrintsText(call) ? this.#findWithoutWorkTree(call, folder) : undefined;
    const [here, findHidden] = await Promise.all([resolveRealPath(folder), this.#makeHiddenFinder(step.isReader)]);
    const operands = call.args.filter((arg) => !arg.startsWith("-") || arg.startsWith("-L"));
    const named = operands.flatMap((arg) => {
      const path = /^(?!:[!^(/]).*:(.+)/s.exec(arg)?.[1];
      if (path === undefined) return isBlame ? resolve(here, arg) : [];
      return resolve(/^\.\.?\//.test(path) || arg.startsWith("-L") ? here : root, path);
    });
    const readsObjects = /^(show|diff|cat-file|blame|log|grep)$/.test(call.subcommand);
    const found = readsObjects ? findHidden(named) : undefined;
    if (found !== undefined || !gitPrintsText(call)) return found;
    const unnamed = await findUnnamedObject(this.#git, call, folder, operands);
    if (unnamed !== undefined) return unnamed;
    const shown = await this.#listShown(call, folder, root, step);
    return shown ? findHidden(shown) : this.#workspace.createNamer()(root);
  }

  /** A bare repository's files have no paths to check. Outside any repository, `git diff` compares whole folders. */
  async #findWithoutWorkTree({ args }: GitCall, folder: string): Promise<string | undefined> {
    if ((await this.#git.ask(folder, ["rev-parse", "--git-dir"])) !== undefined)
      return this.#workspace.createNamer()(folder);
    return args.find((arg) => existsSync(resolve(folder, arg)) && statSync(resolve(folder, arg)).isDirectory());
  }

  /** Lists the files whose text the call would print, erring on the side of too many. Returns undefined if unknown. */
  async #listShown(
    call: GitCall,
    folder: string,
    root: string,
    { words, followsOnlyReads }: CommandStep,
  ): Promise<string[] | undefined> {
    const { subcommand, args } = call;
    const list = async (where: string, line: string[]): Promise<string[] | undefined> =>
      (await this.#git.ask(where, line))?.split("\0").flatMap((name) => (STATUS.test(name) ? [] : resolve(root, name)));
    const listAll = (): Promise<string[] | undefined> =>
      list(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    const isKnown = words.every(({ kind }) => kind !== "computed") && !call.isReconfigured;
    if (!isKnown || !gitOnlyReads([subcommand, ...args]) || (await this.#findProgram(folder))) return listAll();
    if (subcommand === "grep") {
      const paths = args.includes("--") ? args.slice(args.indexOf("--")) : [];
      return (await list(folder, ["ls-files", "-z", "--full-name", ...paths])) ?? listAll();
    }
    if (!NAMES_ITS_FILES.test(subcommand)) return listAll();

    const end = args.includes("--") ? args.indexOf("--") : args.length;
    // Git wants its options before the first path, but after the word that says what `stash` is to do.
    const start = subcommand === "stash" ? 1 : 0;
    const kept = args
      .slice(start, end)
      .filter((arg) => !/^--(check$|relative|graph|line-prefix|exit-code|format=|pretty|oneline)/.test(arg));
    const format = subcommand === "log" || subcommand === "show" ? ["--format="] : [];
    const listWith = (...flags: string[]): Promise<string[] | undefined> =>
      list(folder, [
        subcommand,
        ...args.slice(0, start),
        "--name-status",
        "-z",
        "--no-relative",
        ...format,
        ...flags,
        ...kept,
        ...args.slice(end),
      ]);
    // In the sandbox git cannot read a hidden file, so only what the index or a commit holds can be shown.
    if (this.#rights === "sandbox" && subcommand === "diff") {
      if (!kept.some((arg) => !arg.startsWith("-") || /^--(cached|staged)/.test(arg))) return [];
      return (await listWith("--cached")) ?? (await listWith()) ?? listAll();
    }
    // A history that takes too long to list may hold files that are gone by now.
    const shown = (await listWith()) ?? (subcommand === "log" && followsOnlyReads ? undefined : await listAll());
    if (followsOnlyReads || this.#rights === "sandbox") return shown;
    // The commands before it may stage what is changed now, or change an ignored file. Secret values are masked anyway.
    const changed = await list(root, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"]);
    const all = await listAll();
    return shown && changed && all && [...shown, ...changed, ...all.filter((path) => !isSecret(path))];
  }

  /** Returns a function that names the first of some real paths whose text must not be sent unasked. */
  async #makeHiddenFinder(mustBeInside: boolean): Promise<(paths: string[]) => string | undefined> {
    const places = await this.#workspace.writablePlaces();
    const folders = await Promise.all(places.map(({ absolutePath }) => resolveRealPath(absolutePath)));
    const isHidden = (path: string): boolean =>
      (this.#rights !== "all" && isSecret(path) && !isPlainNpmrc(path)) ||
      places.some((place) => place.hides(path)) ||
      (mustBeInside && folders.every((folder) => findPathWithin(folder, path) === undefined));
    return (paths) => {
      const found = paths.find(isHidden);
      return found && this.#workspace.createNamer()(found);
    };
  }
}

/** Finds an object that is given by hash, and so has no path to check. `git grep` searches a whole commit. */
async function findUnnamedObject(
  git: Git,
  call: GitCall,
  folder: string,
  operands: string[],
): Promise<string | undefined> {
  const names = operands.filter((arg) => /^[^\s]+$/.test(arg) && (call.subcommand === "grep" || !arg.includes(":")));
  if (names.length === 0) return undefined;
  const types = (await git.ask(folder, ["cat-file", "--batch-check=%(objecttype)"], `${names.join("\n")}\n`))?.split(
    "\n",
  );
  const unnamed = call.subcommand === "grep" ? /^(blob|tree|commit|tag)$/ : /^(blob|tree)$/;
  return names.find((_, at) => unnamed.test(types?.[at] ?? "blob"));
}
