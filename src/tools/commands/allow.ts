import { resolve } from "node:path";
import { isSecret } from "../files/special-files.ts";
import type { Command, Word } from "./command.ts";
import type { Parse } from "./parse.ts";

/** `rules` would allow the command from now on. There are none where it can only be allowed once. */
export type Allowance = { isAllowed: true } | { isAllowed: false; rules: string[] };

/**
 * A command line is allowed where each of its commands has a rule, and it does nothing but run them.
 * A rule matches exactly, unless it ends in ` *`.
 */
export function allowanceOf(line: string, rules: string[], parse: Parse): Allowance {
  // The user may write out a whole line, redirects and all.
  if (rules.some((rule) => rule.trim() === line.trim())) return { isAllowed: true };
  const { commands, isPlain } = parse(line);
  if (!isPlain || commands.length === 0) return { isAllowed: false, rules: [] };

  const open = notAllowed(commands, rules, parse);
  if (open.length === 0) return { isAllowed: true };
  const canBeRule = open.every((command) => command.every(({ kind }) => kind === "literal"));
  if (!canBeRule) return { isAllowed: false, rules: [] };
  if (commands.length === 1) return { isAllowed: false, rules: [line.trim()] };
  const offered = [...new Set(open.map(ruleFor))];
  return { isAllowed: false, rules: notAllowed(open, offered, parse).length === 0 ? offered : [] };
}

function notAllowed(commands: Command[], rules: string[], parse: Parse): Command[] {
  const patterns = rules
    .map(parse)
    .flatMap((rule) => (rule.isPlain && rule.commands.length === 1 ? rule.commands : []));
  return commands.filter((command) => !patterns.some((pattern) => allows(pattern, command)));
}

function allows(rule: Command, command: Command): boolean {
  const last = rule.at(-1);
  const isOpenEnded = last?.kind === "pattern" && last.text === "*";
  const fixed = isOpenEnded ? rule.slice(0, -1) : rule;
  const rest = command.slice(fixed.length);
  if (!fixed.every(({ text, kind }, index) => text === command[index]?.text && kind === command[index].kind)) {
    return false;
  }
  return isOpenEnded ? !rest.some(namesSecret) : rest.length === 0;
}

/** Also as the value in `--file=.env` or `HEAD:.env`. */
function namesSecret({ text }: Word): boolean {
  return text.split(/[=:]/).some((part) => isSecret(resolve("/", part.replace(/\*+$/, ""))));
}

function ruleFor(command: Command): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  return command.map(({ text }) => (/^[\p{L}\p{N}_./:=@%+,-]+$/u.test(text) ? text : quoted(text))).join(" ");
}
