// Which files a program reads beyond those that its arguments name.
import picomatch from "picomatch";
import { nameSet, programName, type ShellWord } from "./script.ts";

const GREPS = nameSet("grep egrep fgrep zgrep");
/** These programs print or copy the contents of all files in a folder. */
const TREE_READERS = nameSet("7z ack ag cp diff findstr rgrep rsync scp tar ugrep zip");
/** These programs show a file's name and size, never its text. */
const LISTERS = nameSet("dir du find gci get-childitem get-item gi ls readlink realpath stat test test-path tree [");
/** These programs take text as arguments, though the shell may expand a pattern among them to file names. */
const TEXT_ONLY = nameSet("basename command dirname echo printf seq sleep tr which write-host write-output");
/** A flag after which the next word is a value. A long flag without `=` may be one too. */
const TAKES_VALUE = { grep: /^-(\w*[A-Ddefm]|-[^=]+)$/, rg: /^-(\w*[A-CEdefgjMmrTt]|-[^=]+)$/ };
const LONG_SWITCHES = nameSet("--recursive --line-number --ignore-case --fixed-strings --hidden --no-heading --count");

/** How a command reads the files under a folder. */
export interface TreeRead {
  mayFollowLinks: boolean;
  /** Whether it surely passes over this file or folder. The path is relative to the folder that is read. */
  skips(path: string, isFolder: boolean): boolean;
  /** The words that are surely paths. Where none is, it reads the folder that it runs in. */
  paths: ShellWord[];
}

/** What a read-only program learns from the paths it gets: nothing (`echo`), names (`ls`) or text (`cat`). */
export function describeReading([program, ...args]: ShellWord[]): "nothing" | "names" | "text" {
  const name = programName(program?.text);
  if (TEXT_ONLY.has(name)) return "nothing";
  return LISTERS.has(name) || (name === "rg" && args[0]?.text === "--files") ? "names" : "text";
}

/** Describes a recursive read such as `grep -r`, or returns undefined. `next` holds the pipeline's later commands. */
export function describeTreeRead([first, ...words]: ShellWord[], next: ShellWord[][]): TreeRead | undefined {
  const program = programName(first?.text);
  const args = words.map(({ text }) => text);
  const has = (pattern: RegExp): boolean => args.some((arg) => pattern.test(arg));
  const everything = { mayFollowLinks: program !== "git", skips: () => false, paths: listOperands(words, "grep") };
  if (program === "rg") {
    if (args[0] === "--files") return undefined;
    const paths = listOperands(words, "rg").slice(1);
    return { mayFollowLinks: has(/^(-[a-zA-Z]*L|--follow)/), skips: createRipgrepFilter(args), paths };
  }
  if (GREPS.has(program)) {
    if (!has(/^(-[a-zA-Z\d]*[rRd]|--(rec|der|dir))/)) return undefined;
    const paths = listOperands(words, "grep").slice(1);
    return { mayFollowLinks: has(/^(-[a-zA-Z\d]*[RS]|--der)/), skips: createGrepFilter(args), paths };
  }
  // PowerShell pipes the files themselves, not their names.
  if (LISTERS.has(program) && next.some(([name]) => /^(select-string|sls)$/i.test(name?.text ?? ""))) {
    const filter = args[args.findIndex((arg) => /^-filter$/i.test(arg)) + 1];
    const wanted = has(/^-filter$/i) && filter !== undefined ? [`${filter}*`] : ["*"];
    const paths = words.filter(
      (_, at) => (at === 0 && !args[0]?.startsWith("-")) || /^-path$/i.test(args[at - 1] ?? ""),
    );
    return { ...everything, skips: (path, isFolder) => !isFolder && !matchesName(path, wanted, true), paths };
  }
  // With /s, a name or a pattern is looked for in every folder below.
  if (program === "findstr") return has(/^[/-][a-z]*s/i) ? { ...everything, paths: [] } : undefined;
  const readsAll =
    TREE_READERS.has(program) ||
    (program === "find" && has(/^-(exec|ok)/)) ||
    (program === "git" && has(/^--(no-index|untracked|no-exclude)/));
  return readsAll ? { ...everything, paths: everything.paths.slice(1) } : undefined;
}

function listOperands(words: ShellWord[], program: keyof typeof TAKES_VALUE): ShellWord[] {
  return words.filter(({ text }, at) => {
    const before = words[at - 1]?.text ?? "";
    return !text.startsWith("-") && (!TAKES_VALUE[program].test(before) || LONG_SWITCHES.has(before));
  });
}

function createGrepFilter(args: string[]): TreeRead["skips"] {
  const filters = args.filter((arg) => /^--(inc|exc)/.test(arg));
  const values = (flag: string): string[] =>
    filters.flatMap((arg) => (arg.startsWith(flag) ? arg.slice(flag.length) : []));
  const [included, excluded, folders] = [values("--include="), values("--exclude="), values("--exclude-dir=")];
  // If a filter is spelt in another way, or may be another flag's value, we assume that nothing is skipped.
  const isValue = (arg: string, at: number): boolean =>
    filters.includes(arg) && /^(-\w*[ef]|--[^=]*)$/.test(args[at - 1] ?? "");
  if (included.length + excluded.length + folders.length < filters.length || args.some(isValue) || args.includes("--"))
    return () => false;
  return (path, isFolder) => {
    const parents = path.split("/").slice(0, isFolder ? undefined : -1);
    if (parents.some((name) => matchesName(name, folders))) return true;
    if (isFolder) return false;
    if (included.length === 0) return matchesName(path, excluded);
    return excluded.length === 0 && included.every(isSimple) && !matchesName(path, included);
  };
}

/** Ripgrep skips names that start with a dot, unless a flag or a glob lets them in. */
function createRipgrepFilter(args: string[]): TreeRead["skips"] {
  const isGlobFlag = (arg = ""): boolean => arg === "-g" || arg === "--glob";
  const globs = args.flatMap((arg, at) => (isGlobFlag(args[at - 1]) ? arg : (/^--glob=(.*)/s.exec(arg)?.[1] ?? [])));
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const isOtherFilter = (arg: string, at: number): boolean =>
    isGlobFlag(arg)
      ? TAKES_VALUE.rg.test(args[at - 1] ?? "") && !LONG_SWITCHES.has(args[at - 1] ?? "")
      : /^(-[a-zA-Z]*[gt]|--(iglob|glob-|type|ignore-file|$))/.test(arg);
  if (args.some(isOtherFilter) || !wanted.every(isSimple)) return () => false;
  const readsDotted = args.some((arg) => /^(-[a-zA-Z]*[u.]|--(hidden|unrestricted))/.test(arg));
  return (path, isFolder) => {
    if (wanted.length > 0 && !isFolder) return !matchesName(path, wanted);
    return !readsDotted && path.split("/").some((name) => name.startsWith(".") && !matchesName(name, wanted));
  };
}

/** Whether the glob is simple enough to mean the same to every program. */
function isSimple(glob: string): boolean {
  return /^[\w.*?-]+$/.test(glob);
}

function matchesName(path: string, globs: string[], nocase = false): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return globs.some((glob) => (isSimple(glob) ? picomatch.isMatch(name, glob, { dot: true, nocase }) : nocase));
}
