import { type Command, programName } from "./command.ts";
import type { Parse } from "./parse.ts";
import { Reach } from "./reach.ts";

/** `possible`: the line hides what it runs, or names the rule's words where they may be run. */
export type Denial = { rule: string; certainty: "certain" | "possible" };

/** A rule names a program, and words that occur among its arguments: in order, but flags anywhere. */
export function denialOf(line: string, rules: string[], parse: Parse): Denial | undefined {
  const reach = new Reach(parse);
  reach.addScript(line, 0);
  let possible: Denial | undefined;
  for (const rule of rules) {
    const [program, ...rest] = (parse(rule).commands[0] ?? []).map(({ text }) => text);
    const words = rest.filter((word) => word !== "*");
    if (program === undefined) continue;
    const runs = reach.commands.filter(([first]) => fits(programName(program), programName(first?.text ?? "")));
    if (runs.some((command) => hasWords(command, words))) return { rule, certainty: "certain" };
    const isPossible =
      reach.isHidden ||
      runs.some((command) => command.some(({ kind }) => kind === "computed")) ||
      reach.texts.some((text) => mentions(text, [programName(program), ...words]));
    if (isPossible) possible ??= { rule, certainty: "possible" };
  }
  return possible;
}

function hasWords([, ...args]: Command, words: string[]): boolean {
  const texts = args.map(({ text }) => text);
  const letters = texts.filter(isShortFlags).join("");
  const hasFlag = (flag: string): boolean =>
    texts.some((text) => fits(flag, text) || text.startsWith(`${flag}=`)) ||
    (isShortFlags(flag) && flag.split("").every((letter) => letters.includes(letter)));
  const others = words.filter((word) => !isFlag(word));
  return words.filter(isFlag).every(hasFlag) && isSubsequence(others, texts);
}

function mentions(text: string, words: string[]): boolean {
  const tokensOf = (source: string): string[] => source.toLowerCase().match(/[\p{L}\p{N}_-]+\*?/gu) ?? [];
  const wanted = tokensOf(words.join(" "));
  // Quotes and backslashes may split a word in two or be all that parts two words.
  return [text, text.replace(/['"\\]/g, "")].some((form) => isSubsequence(wanted, tokensOf(form)));
}

function isSubsequence(wanted: string[], texts: string[]): boolean {
  let found = 0;
  for (const text of texts) if (found < wanted.length && fits(wanted[found] ?? "", text)) found++;
  return found === wanted.length;
}

/** A rule's word may end in `*`. */
function fits(word: string, text: string): boolean {
  return word.endsWith("*") ? text.startsWith(word.slice(0, -1)) : word === text;
}

function isFlag(word: string): boolean {
  return word.startsWith("-");
}

/** As in `-rf`, which is the same as `-f -r`. */
function isShortFlags(word: string): boolean {
  return /^-[a-z]+$/i.test(word);
}
