import { existsSync, lstatSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { translateGitBashPath } from "../../../files/windows-paths.ts";
import { describeReading, describeTreeRead, type TreeRead } from "../../../shell/files-read.ts";
import { expandGlob } from "../../../shell/glob.ts";
import { parseGitCall } from "../../../shell/git.ts";
import { CommandReach } from "../../../shell/reach.ts";
import { isReader } from "../../../shell/readers.ts";
import { type ShellDialect, programName, type SimpleCommand, type ShellWord } from "../../../shell/script.ts";
import { findPathWithin } from "../../../files/real-path.ts";
import { isSecret } from "../../../files/special-files.ts";
import { expandHome, type WorkspacePath, type Workspace } from "../../files/workspace.ts";
import { surveyFolder } from "../../sandbox/survey.ts";
import type { ApprovalReason, CommandStep, StepJudge } from "./allow.ts";
import { GitGuard, type GitRights } from "./git-guard.ts";

const MOST_FOLDERS = 16;
const STANDARD_STREAM = /^\/dev\/(null|stdin|stdout|stderr)$/;
const CHANGES_FOLDER = /^(cd|chdir|pushd|set-location|sl)$/;
const EXCLUSION = /^(--exclude(-dir)?=|:[!^]|:\(exclude\))/;

/** What a command may do with a path: learn its name, read it, or anything at all. */
type Access = "names" | "text" | "any";

/** Checks the paths that a command would reach without approval, because it only reads or a rule's `*` covers them. */
export class OperandJudge implements StepJudge {
  readonly #workspace: Workspace;
  readonly #dialect: ShellDialect;
  readonly #git: GitGuard;
  /** Where a relative path may start. Where it is not known whether a `cd` takes effect, both folders stay. */
  #folders: string[];
  /** The argument of the first `cd` whose destination is unknown, as in `cd -`. */
  #unknownCd?: string;

  constructor(workspace: Workspace, dialect: ShellDialect, folder: string, rights: GitRights) {
    this.#workspace = workspace;
    this.#dialect = dialect;
    this.#folders = [folder];
    this.#git = new GitGuard(workspace, rights);
  }

  /** For a line that may run anything, checks only whether git would print the text of hidden files. */
  async findGitLeak(line: string): Promise<ApprovalReason | undefined> {
    let followsOnlyReads = true;
    for (const words of new CommandReach(line, this.#dialect).commands) {
      const step = { words, open: [], isReader: false, hasInput: false, next: [], followsOnlyReads };
      const obstacle = programName(words[0]?.text) === "git" ? await this.findObstacle(step) : undefined;
      if (obstacle) return obstacle;
      followsOnlyReads &&= isReader(words, this.#dialect, false);
      await this.advance(words, false);
    }
    return undefined;
  }

  async findObstacle(step: CommandStep): Promise<ApprovalReason | undefined> {
    const [program, ...args] = step.words;
    const name = programName(program?.text);
    const shadowing = step.isReader ? this.#findShadowingProgram(program?.text ?? "") : undefined;
    if (shadowing !== undefined) return { kind: "program", name: shadowing };
    const isSpelledOut = !step.isReader && step.open.length === 0;
    if (!isSpelledOut && this.#unknownCd !== undefined) return { kind: "file", name: this.#unknownCd };
    const git = name === "git" ? parseGitCall(args.map(({ text }) => text)) : undefined;
    const entered =
      git?.folders ?? args.filter((_, at) => !step.isReader && args[at - 1]?.text === "-C").map(({ text }) => text);
    for (const start of this.#folders) {
      const folder = resolve(start, ...entered.map((path) => this.#toNative(path)));
      // `-C` names a folder from where the command starts, and other paths from that folder.
      for (const each of isSpelledOut ? [] : new Set([start, folder])) {
        const file = await this.#findOffLimits(step, each);
        if (file !== undefined) return { kind: "file", name: file };
      }
      const obstacle = git && (await this.#git.findObstacle(git, folder, step));
      if (obstacle) return obstacle;
    }
    return undefined;
  }

  async allowsRedirects({ inputs, outputs }: SimpleCommand): Promise<boolean> {
    if ([...inputs, ...outputs].some(({ kind }) => kind !== "literal" || this.#unknownCd !== undefined)) return false;
    for (const folder of this.#folders) {
      for (const { text } of inputs) {
        // Bash opens a connection for /dev/tcp/HOST/PORT, which is no file.
        if (text.startsWith("/dev/") || (await this.#checkPath(text, folder, "any")) !== undefined) return false;
      }
      for (const { text } of outputs) {
        if (isNetworkPath(text)) return false;
        const place = await this.#workspace.locate(resolve(folder, this.#toNative(text))).catch(() => undefined);
        if (!place || findPathWithin(this.#workspace.scratch, place.absolutePath) === undefined) return false;
      }
    }
    return true;
  }

  async advance([program, ...args]: ShellWord[], isCertain: boolean): Promise<void> {
    if (!CHANGES_FOLDER.test(program?.text.toLowerCase() ?? "")) return;
    const target = findCdTarget(args);
    if (!target || isNetworkPath(target.text) || this.#folders.length > MOST_FOLDERS) {
      this.#unknownCd ??= args.at(-1)?.text ?? "~";
      return;
    }
    const inner = this.#folders.map((folder) => resolve(folder, this.#toNative(target.text)));
    const places = await Promise.all(inner.map((path) => this.#workspace.locate(path).catch(() => undefined)));
    // cmd stays where it is when the folder is on another drive.
    const hasMoved = isCertain && this.#dialect !== "cmd" && places.every((place) => place?.kind === "folder");
    // After a link, `..` leads up from its target for a program, but from the link for the next `cd`.
    const real = places.flatMap((place) => place?.absolutePath ?? []);
    this.#folders = [...new Set([...(hasMoved ? [] : this.#folders), ...inner, ...real])];
  }

  async #findOffLimits(
    { words, open, isReader, hasInput, next }: CommandStep,
    folder: string,
  ): Promise<string | undefined> {
    const name = programName(words[0]?.text);
    const isCd = CHANGES_FOLDER.test(name);
    if (isCd && !findCdTarget(words.slice(1))) return words[1]?.text ?? "~";
    const tree = describeTreeRead(words, next);
    const reading = isReader && !isCd ? describeReading(words) : "any";
    // Git reads from its history too, so a file need not exist.
    const access = name === "git" ? "any" : tree && isReader ? "text" : reading === "nothing" ? "names" : reading;
    for (const word of open) {
      if (EXCLUSION.test(word.text) || (reading === "nothing" && word.kind === "literal")) continue;
      const paths = this.#listPaths(word, folder);
      if (!paths) return word.text;
      for (const path of paths) {
        const found = await this.#checkPath(path, folder, access, tree);
        if (found !== undefined) return found;
      }
    }
    const exists = ({ text, kind }: ShellWord): boolean =>
      (kind === "pattern" && this.#dialect === "posix") || existsSync(resolve(folder, this.#toNative(text)));
    const readsHere = tree && !tree.paths.some(exists) && !(name === "rg" && hasInput);
    return readsHere ? this.#checkPath(".", folder, access, tree) : undefined;
  }

  /** Lists the paths that a word may mean, as in `--file=a`, `-fa`, `@a` and `HEAD:a`. Undefined if unknown. */
  #listPaths({ text, kind, glob = "" }: ShellWord, folder: string): string[] | undefined {
    // The colon after a drive letter is not a separator.
    const values = text.split(
      this.#dialect === "cmd" ? /[=@,;]|(?<!\b[a-z]):|:(?![\\/])/i : /[=@]|(?<!\b[a-z]):|:(?![\\/])/i,
    );
    // A file may follow several short flags, as in `-nfa`. The slash of `cut -d/` is no folder.
    const afterFlags = /^-[a-z]/i.test(text) ? [2, 3, 4, 5, 6].map((at) => text.slice(at)) : [];
    const parts = [text, ...values, ...afterFlags.filter((part, at) => part !== "/" && (at === 0 || part.length > 2))];
    if (parts.some(isNetworkPath)) return undefined;
    if (kind === "literal") return [...new Set(parts)];
    const matches = expandGlob(
      this.#toNative(glob.replace(/^~(?=\/|$)/, homedir().replaceAll("\\", "/"))),
      folder,
      this.#dialect,
    );
    // A file named `--pre=sh` would become a flag.
    if (!matches || matches.some((path) => path.startsWith("-"))) return undefined;
    return [...new Set([...matches, ...parts.map((part) => part.replace(/\*+$/, ""))])];
  }

  async #checkPath(path: string, folder: string, access: Access, tree?: TreeRead): Promise<string | undefined> {
    if (path === "" || STANDARD_STREAM.test(path)) return undefined;
    const native = this.#toNative(path);
    const absolute = resolve(folder, native);
    // The system follows a link before it steps up from it, which `resolve` does not.
    if (
      /[^./][^/]*\/(\.?\/)*\.\.(\/|$)/.test(path) &&
      existsSync(native.startsWith("/") ? native : `${folder}/${native}`)
    )
      return path;
    // Git Bash has a root of its own, which Node cannot see.
    if (
      process.platform === "win32" &&
      this.#dialect === "posix" &&
      /^\/(etc|proc|tmp|usr|dev|home|mingw\d+)\b|^\/$/.test(native)
    )
      return path;
    // A search pattern such as `process.env` only looks like a secret file.
    if (access !== "any" && !isPresent(absolute)) return undefined;
    const place = await this.#workspace.locate(absolute).catch(() => undefined);
    if (!place) return mayBeFile(absolute) ? path : undefined;
    // A dependency's source may only be read, and a rule does not say whether its program writes.
    if (place.readOnly && access === "any") return path;
    if (place.kind !== "folder") return access !== "names" && place.aliases.some(isSecret) ? path : undefined;
    return tree && this.#findHidden(place, tree);
  }

  async #findHidden(place: WorkspacePath, tree: TreeRead): Promise<string | undefined> {
    const found = await surveyFolder(place).catch(() => undefined);
    if (!found || isSecret(join(place.absolutePath, "any"))) return place.name;
    const links = tree.mayFollowLinks ? found.links.map((path) => ({ path, isFolder: true })) : [];
    const read = [...found.hidden, ...links].find(
      ({ path, isFolder }) => !tree.skips(findPathWithin(place.absolutePath, path) ?? "", isFolder),
    );
    return read && this.#workspace.createNamer()(read.path);
  }

  /** Finds a program in the workspace that the shell would run in place of the system's `ls` or `git`. */
  #findShadowingProgram(name: string): string | undefined {
    const extensions = process.platform === "win32" ? ["", ".exe", ".com", ".cmd", ".bat", ".ps1"] : [""];
    const searched = [...(this.#dialect === "cmd" ? ["."] : []), ...(process.env.PATH?.split(delimiter) ?? [])];
    const found = searched
      .flatMap((entry) => this.#folders.map((folder) => resolve(folder, entry)))
      .filter((folder) => this.#workspace.roots.some((root) => findPathWithin(root, folder) !== undefined))
      .flatMap((folder) => extensions.map((extension) => join(folder, name + extension)))
      .find(isPresent);
    return found && this.#workspace.createNamer()(found);
  }

  #toNative(path: string): string {
    return expandHome(this.#dialect === "posix" ? translateGitBashPath(path) : path);
  }
}

/** The one folder that a `cd` names. Without one, or with `-`, it goes home or back. */
function findCdTarget(args: ShellWord[]): ShellWord | undefined {
  const [target, ...others] = args.filter(({ text }) => !/^(\/d|-(literal)?path)$/i.test(text));
  return target && others.length === 0 && !/^[-+]|[*?[]|^~[^/]/.test(target.text) ? target : undefined;
}

/** Merely looking at a network path would send the user's credentials to its host. */
function isNetworkPath(path: string): boolean {
  return process.platform === "win32" && /^[\\/]{2}[^\\/]+[\\/]/.test(path);
}

function isPresent(path: string): boolean {
  try {
    lstatSync(path);
    return true;
  } catch {
    return false;
  }
}

/** A pattern such as `/api/users`, or a sentence, is no path. */
function mayBeFile(path: string): boolean {
  const parent = dirname(path);
  return existsSync(path) || (path.length < 255 && parent !== dirname(parent) && existsSync(parent));
}
