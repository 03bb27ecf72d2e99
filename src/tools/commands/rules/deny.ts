import { parseScript } from "../../../shell/parse.ts";
import { findSubcommand, listSpellings, withoutMessages } from "../../../shell/programs.ts";
import { CommandReach } from "../../../shell/reach.ts";
import { type ShellDialect, joinWords, programName, type ShellWord } from "../../../shell/script.ts";

/** In code or prose, a rule's words count only this near to each other, as in `["git", "-C", folder, "push"]`. */
const NEAR_TOKENS = 6;

export interface Denial {
  rule: string;
  /** `possible`: the line hides what it runs, or names the rule's words where they may be run. */
  certainty: "certain" | "possible";
  /** The piece of the command line that the rule matched. */
  part: string;
}

/**
 * Finds the deny rule that covers a command line. A rule such as `git push --force` names a program and some of its
 * arguments. Flags match in any position, and the other words must occur in order.
 */
export function findDenial(line: string, rules: string[], dialect: ShellDialect): Denial | undefined {
  // These are all the commands that the line may run, such as the `rm` in `sudo sh -c "rm a"`.
  const { commands, texts, hidden } = new CommandReach(line, dialect);
  let possible: Denial | undefined;
  for (const rule of rules) {
    const [first, ...rest] = (parseScript(rule, dialect).pipelines[0]?.[0]?.words ?? []).map(({ text }) => text);
    if (first === undefined) continue;
    const [program, words] = [programName(first), rest.filter((word) => word !== "*")];
    const runs = commands.filter(([name]) => matchesWord(program, programName(name?.text ?? "")));
    const denied = runs.find((command) => hasWords(command, words));
    if (denied) return { rule, certainty: "certain", part: joinWords(denied) };
    const doubtful = runs.find((command) => mayMatchAtRunTime(command, words));
    const part =
      (doubtful && joinWords(doubtful)) ??
      texts.map((text) => findMention(text, [program, ...words])).find(Boolean) ??
      hidden;
    if (part !== undefined) possible ??= { rule, certainty: "possible", part };
  }
  return possible;
}

function hasWords([name, ...args]: ShellWord[], words: string[]): boolean {
  const program = programName(name?.text ?? "");
  const texts = withoutMessages(program, args).map(({ text }) => text);
  const given = texts.flatMap((text) => (isShortFlags(text) ? [text, ...splitFlags(text)] : text));
  const hasFlag = (flag: string): boolean =>
    listSpellings(program, flag).some((spelling) => given.some((text) => matchesFlag(spelling, text))) ||
    (isShortFlags(flag) && flag.length > 2 && splitFlags(flag).every(hasFlag));
  const others = words.filter((word) => !isFlag(word));
  return words.filter(isFlag).every(hasFlag) && isSubsequence(others, texts);
}

/** Whether a value that is known only at run time could make the command match the rule. */
function mayMatchAtRunTime([name, ...all]: ShellWord[], words: string[]): boolean {
  const program = programName(name?.text ?? "");
  if (program === "git" && all.some(({ text }) => /^alias\./i.test(text))) return true;
  const args = withoutMessages(program, all);
  const [wanted, subcommand] = [words.find((word) => !isFlag(word)), findSubcommand(program, args)];
  if (wanted !== undefined && subcommand !== undefined && !matchesWord(wanted, subcommand)) return false;
  const wantsPath = words.some((word) => /[/*]/.test(word));
  // Two kinds of variable cannot hide a denied flag. `"$dir/a"` is a path. And if `$x` in `rm "$x"` turns out to be
  // `-rf`, no argument is left to delete.
  const isOperand = ({ text, isOneWord }: ShellWord): boolean =>
    isOneWord === true &&
    !wantsPath &&
    (/^"\$\{?\w+\}?"?\//.test(text) ||
      (program === "rm" && wanted === undefined && args.filter((arg) => !isFlag(arg.text)).length === 1));
  return args.some((word) => word.kind === "computed" && !isOperand(word));
}

function findMention(text: string, words: string[]): string | undefined {
  const tokenise = (source: string): RegExpExecArray[] => [...source.matchAll(/[\p{L}\p{N}_-]+\*?/gu)];
  const wanted = tokenise(words.join(" ").toLowerCase()).map(([token]) => token);
  // Quotes and backslashes may split one word or separate two, so both readings are searched.
  for (const form of [text, text.replace(/['"\\]/g, "")]) {
    const tokens = tokenise(form);
    for (const [at, start] of tokens.entries()) {
      if (!matchesWord(wanted[0] ?? "", start[0].toLowerCase())) continue;
      const near = tokens.slice(at, at + wanted.length + NEAR_TOKENS);
      const end = near.at(-1) ?? start;
      const texts = near.map(([token]) => token.toLowerCase());
      if (isSubsequence(wanted, texts)) return form.slice(start.index, end.index + end[0].length);
    }
  }
  return undefined;
}

function isSubsequence(wanted: string[], texts: string[]): boolean {
  let found = 0;
  for (const text of texts) if (found < wanted.length && matchesWord(wanted[found] ?? "", text)) found++;
  return found === wanted.length;
}

/** Also accepts a value or an abbreviation: `--force=yes` and `--forc` both match `--force`. */
function matchesFlag(flag: string, text: string): boolean {
  return matchesWord(flag, text) || text.startsWith(`${flag}=`) || (/^--./.test(text) && flag.startsWith(text));
}

/** A rule's word may end in `*`. */
function matchesWord(word: string, text: string): boolean {
  return word.endsWith("*") ? text.startsWith(word.slice(0, -1)) : word === text;
}

function isFlag(word: string): boolean {
  return word.startsWith("-");
}

/** Matches combined flags such as `-rf`, which means `-r -f`. */
function isShortFlags(word: string): boolean {
  return /^-[a-z]+$/i.test(word);
}

function splitFlags(flags: string): string[] {
  return Array.from(flags.slice(1), (letter) => `-${letter}`);
}
