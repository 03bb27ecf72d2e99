// What the rules know of particular programs' arguments.
import { nameSet, type SimpleCommand, type ShellWord } from "./script.ts";

const RECURSIVE = ["-r", "-R", "--recursive"];
const FORCE = ["-f", "--force"];

/** For each program, the groups of flags that mean the same. */
const SPELLINGS = new Map([
  ["rm", [RECURSIVE, FORCE]],
  ["cp", [RECURSIVE, FORCE]],
  ["mv", [FORCE]],
  ["chmod", [["-R", "--recursive"]]],
  ["chown", [["-R", "--recursive"]]],
  ["git", [FORCE, ["-d", "--delete"]]],
  ["npm", [FORCE, ["-g", "--global"]]],
]);

/** These programs take a subcommand as their first operand. */
export const HAVE_SUBCOMMANDS = nameSet("cargo docker gh git go helm kubectl npm pip pnpm terraform yarn");
/** These options of git, before the subcommand, take the next word as their value. */
export const GIT_VALUED = nameSet("-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix");
const MESSAGE_FLAG = /^(-[a-z]*m|--message|--title|--body|--notes|--grep)(=|$)/;

/** These variables change how a program reports, and cannot make it run other code. */
const HARMLESS_VARIABLE =
  /^((CI|NO_COLOR|FORCE_COLOR|COLUMNS|NODE_ENV|RUST_BACKTRACE|RUST_LOG|CGO_ENABLED|GOOS|GOARCH|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|LANG|LC_ALL|TZ)=[\w.-]*|(GIT_)?PAGER=cat)$/;

/** The words that permission rules match. Harmless prefixes such as `timeout 60`, `time` and `CI=1` are dropped. */
export function listEssentialWords({ assignments, words }: SimpleCommand): ShellWord[] {
  const [first, second] = words.map(({ text }) => text);
  const skipped = first === "timeout" && /^\d+[smh]?$/.test(second ?? "") ? 2 : first === "time" ? 1 : 0;
  return [...assignments.filter(({ text }) => !HARMLESS_VARIABLE.test(text)), ...words.slice(skipped)];
}

/** Whether one of the flags is given. It also finds `-o` in `-no`, and `--output` abbreviated to `--out`. */
export function hasFlag(args: string[], flags: string[]): boolean {
  return args.some((arg) => {
    const [name = ""] = arg.split("=", 1);
    if (/^--./.test(name)) return flags.some((flag) => flag.startsWith(name));
    return /^-[^-]/.test(arg) && flags.some((flag) => flag.length === 2 && arg.includes(flag.charAt(1)));
  });
}

export function listSpellings(program: string, flag: string): string[] {
  return SPELLINGS.get(program)?.find((spellings) => spellings.includes(flag)) ?? [flag];
}

/** Undefined where the program has none, or the line does not show which word it is. */
export function findSubcommand(program: string, args: ShellWord[]): string | undefined {
  if (!HAVE_SUBCOMMANDS.has(program)) return undefined;
  let isValue = false;
  for (const word of args) {
    if (word.kind !== "literal" && !(isValue && word.isOneWord)) return undefined;
    if (isValue) isValue = false;
    else if (!word.text.startsWith("-")) return word.text;
    else if (program === "git") isValue = GIT_VALUED.has(word.text);
    else if (!word.text.includes("=")) return undefined;
  }
  return undefined;
}

/** Drops commit messages and pull request titles, which are prose even where they mention a command. */
export function withoutMessages(program: string, args: ShellWord[]): ShellWord[] {
  if (program !== "git" && program !== "gh") return args;
  const isMessage = ({ text, kind, isOneWord }: ShellWord, index: number): boolean => {
    const follows = MESSAGE_FLAG.exec(args[index - 1]?.text ?? "")?.[2] === "" && !text.startsWith("-");
    return (kind === "literal" || isOneWord === true) && (follows || MESSAGE_FLAG.exec(text)?.[2] === "=");
  };
  return args.filter((word, index) => !isMessage(word, index));
}
