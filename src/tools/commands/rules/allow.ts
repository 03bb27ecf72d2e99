import type { Command, Word } from "./command.ts";
import type { Parse } from "./parse.ts";

export type Allowance =
  | { isAllowed: true }
  /** `rules` would allow the command from now on. There are none where it can only be allowed once. */
  | { isAllowed: false; rules: string[]; offLimits?: string };

/** Names a file that `words`, which a rule's `*` stands for, must not reach. */
type Judge = (command: Command, words: Word[]) => Promise<string | undefined>;

/**
 * A command line is allowed where each of its commands has a rule, and it does nothing but run them.
 * A rule matches exactly, unless it ends in ` *`.
 */
export async function allowanceOf(line: string, rules: string[], parse: Parse, judge: Judge): Promise<Allowance> {
  // The user may write out a whole line, redirects and all.
  if (rules.some((rule) => rule.trim() === line.trim())) return { isAllowed: true };
  const { commands, isPlain } = parse(line);
  if (!isPlain || commands.length === 0) return { isAllowed: false, rules: [] };

  const patterns = patternsOf(rules, parse);
  const open: Command[] = [];
  let offLimits: string | undefined;
  for (const command of commands) {
    const words = wildWords(command, patterns);
    const file = await judge(command, words ?? []);
    if (!words || file !== undefined) open.push(command);
    offLimits ??= file;
  }
  if (open.length === 0) return { isAllowed: true };
  return { isAllowed: false, rules: offerFor(open, commands.length === 1 ? line : undefined, parse), offLimits };
}

function offerFor(open: Command[], wholeLine: string | undefined, parse: Parse): string[] {
  if (!open.every((command) => command.every(({ kind }) => kind === "literal"))) return [];
  if (wholeLine !== undefined) return [wholeLine.trim()];
  const offered = [...new Set(open.map(ruleFor))];
  const patterns = patternsOf(offered, parse);
  return open.every((command) => wildWords(command, patterns)) ? offered : [];
}

function patternsOf(rules: string[], parse: Parse): Command[] {
  return rules.map(parse).flatMap((rule) => (rule.isPlain && rule.commands.length === 1 ? rule.commands : []));
}

/** The words that the closest rule leaves to its `*`. Undefined where no rule matches. */
function wildWords(command: Command, patterns: Command[]): Word[] | undefined {
  const rests = patterns.flatMap((rule) => {
    const last = rule.at(-1);
    const isOpenEnded = last?.kind === "pattern" && last.text === "*";
    const fixed = isOpenEnded ? rule.slice(0, -1) : rule;
    const starts = fixed.every(
      ({ text, kind }, index) => text === command[index]?.text && kind === command[index].kind,
    );
    return starts && (isOpenEnded || command.length === fixed.length) ? [command.slice(fixed.length)] : [];
  });
  return rests.sort((one, other) => one.length - other.length)[0];
}

function ruleFor(command: Command): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  return command.map(({ text }) => (/^[\p{L}\p{N}_./:=@%+,-]+$/u.test(text) ? text : quoted(text))).join(" ");
}
