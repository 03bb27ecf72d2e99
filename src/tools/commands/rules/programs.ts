// What the rules know of particular programs' arguments.
import type { Word } from "./command.ts";

const RECURSIVE = ["-r", "-R", "--recursive"];
const FORCE = ["-f", "--force"];

/** The ways to write one flag. */
const SPELLINGS = new Map([
  ["rm", [RECURSIVE, FORCE]],
  ["cp", [RECURSIVE, FORCE]],
  ["mv", [FORCE]],
  ["chmod", [["-R", "--recursive"]]],
  ["chown", [["-R", "--recursive"]]],
  ["git", [FORCE, ["-d", "--delete"]]],
  ["npm", [FORCE, ["-g", "--global"]]],
]);

/** Their first operand says what they do. */
const HAVE_SUBCOMMANDS = namesIn("cargo docker gh git go helm kubectl npm pip pnpm terraform yarn");
/** git's other options before the subcommand take no separate value. */
const GIT_VALUED = namesIn("-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix");
const MESSAGE_FLAG = /^(-[a-z]*m|--message|--title|--body|--notes|--grep)(=|$)/;

const GREPS = namesIn("grep egrep fgrep zgrep");
/** They print or copy the contents of all files in a folder. */
const TREE_READERS = namesIn("7z ack ag cp diff findstr rg rgrep rsync scp tar ugrep zip");

export function spellingsOf(program: string, flag: string): string[] {
  return SPELLINGS.get(program)?.find((spellings) => spellings.includes(flag)) ?? [flag];
}

/** Undefined where the program has none, or the line does not show which word it is. */
export function subcommandOf(program: string, args: Word[]): string | undefined {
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

/** A commit's message or a pull request's title is prose, whatever it speaks of. */
export function withoutMessages(program: string, args: Word[]): Word[] {
  if (program !== "git" && program !== "gh") return args;
  const isMessage = ({ text, kind, isOneWord }: Word, index: number): boolean => {
    const follows = MESSAGE_FLAG.exec(args[index - 1]?.text ?? "")?.[2] === "" && !text.startsWith("-");
    return (kind === "literal" || isOneWord === true) && (follows || MESSAGE_FLAG.exec(text)?.[2] === "=");
  };
  return args.filter((word, index) => !isMessage(word, index));
}

/** How a command reads the files under a folder. */
export interface TreeRead {
  skipsDotted: boolean;
  mayFollowLinks: boolean;
}

/** Undefined where it reads none. */
export function treeReadBy(program: string, args: Word[]): TreeRead | undefined {
  const has = (pattern: RegExp): boolean => args.some(({ text }) => pattern.test(text));
  if (program === "rg") {
    const skipsDotted = !has(/^(-[a-zA-Z]*[u.gt]|--(hidden|unrestricted|i?glob|type))/);
    return { skipsDotted, mayFollowLinks: has(/^(-[a-zA-Z]*L|--follow)/) };
  }
  const readsAll =
    TREE_READERS.has(program) ||
    (GREPS.has(program) && has(/^(-[a-zA-Z\d]*[rRd]|--(rec|der|dir))/)) ||
    (program === "find" && has(/^-(exec|ok)/)) ||
    (program === "git" && has(/^(--no-index|--untracked|grep)$/));
  const mayFollowLinks = GREPS.has(program) ? has(/^(-[a-zA-Z\d]*[RS]|--der)/) : program !== "git";
  return readsAll ? { skipsDotted: false, mayFollowLinks } : undefined;
}

export function namesIn(...lines: string[]): Set<string> {
  return new Set(lines.join(" ").split(" "));
}
