import { parseScript } from "../../../shell/parse.ts";
import { measurePrefix, runsCode } from "../../../shell/prefix.ts";
import { listEssentialWords } from "../../../shell/programs.ts";
import { isReader } from "../../../shell/readers.ts";
import type { ShellDialect, ShellScript, SimpleCommand, ShellWord } from "../../../shell/script.ts";

/** Why a command that would otherwise run unasked is put to the user. */
export interface ApprovalReason {
  /**
   * `file`: it may reach this secret, ignored or outside file. `program`: it would run this from the repository.
   * `loss`: this part of it may destroy work for good.
   */
  kind: "file" | "program" | "loss";
  name: string;
}

export type LineVerdict =
  | { isAllowed: true; onlyReads: boolean }
  /** `rules` would allow the line from now on. There are none where it can only be allowed once. */
  | { isAllowed: false; rules: string[]; obstacle?: ApprovalReason };

/** One command of a line, with what surrounds it. */
export interface CommandStep {
  words: ShellWord[];
  /** The arguments to check: those that a rule's `*` matched, or all of them for a command that only reads. */
  open: ShellWord[];
  isReader: boolean;
  /** Its input comes from a pipe, a file or a here-document. */
  hasInput: boolean;
  /** The commands that its output is piped through. */
  next: ShellWord[][];
  /** Every command before it only reads, so the files are as they are now. */
  followsOnlyReads: boolean;
}

/** Checks the files that commands would reach. It must be given a line's commands in order. */
export interface StepJudge {
  findObstacle(step: CommandStep): Promise<ApprovalReason | undefined>;
  /** Whether it reads only what the file tools may, and writes only to the scratch folder. */
  allowsRedirects(command: SimpleCommand): Promise<boolean>;
  /** Called after each command, which may have been a `cd`. */
  advance(words: ShellWord[], isCertain: boolean): Promise<void>;
}

/** Only a `cd` at the start of the line surely takes effect. A later one may be skipped, or run in a subshell. */
const STARTS_WITH_CD = /^\s*(cd|set-location) /i;

export interface ParsedLine {
  line: string;
  script: ShellScript;
  dialect: ShellDialect;
}

/**
 * A line is allowed where it does nothing but run commands, each of which only reads or has a rule.
 * A rule matches exactly, unless it ends in ` *`.
 */
export async function judgeLine(parsed: ParsedLine, rules: string[], judge: StepJudge): Promise<LineVerdict> {
  const { line, script, dialect } = parsed;
  // The user may write out a whole line, redirects and all.
  if (rules.some((rule) => rule.trim() === line.trim())) {
    return { isAllowed: true, onlyReads: false };
  }
  if (!script.isPlain || script.pipelines.length === 0) return { isAllowed: false, rules: [] };

  const patterns = parseRules(rules, dialect);
  const offers: (string | undefined)[] = [];
  let obstacle: ApprovalReason | undefined;
  let onlyReads = true;
  for (const [index, pipeline] of script.pipelines.entries()) {
    for (const [position, command] of pipeline.entries()) {
      const words = listEssentialWords(command);
      const hasInput = position > 0 || command.hasHeredoc || command.inputs.length > 0;
      const next = pipeline.slice(position + 1).map(listEssentialWords);
      const common: Omit<CommandStep, "open" | "isReader"> = {
        words,
        hasInput,
        next,
        followsOnlyReads: onlyReads && command.outputs.length === 0,
      };
      const reads = isReader(words, dialect, position > 0);
      const open = matchRules(words, patterns, dialect, hasInput);
      const readObstacle = reads
        ? await judge.findObstacle({ ...common, open: words.slice(1), isReader: true })
        : undefined;
      const needsNoRule: boolean = reads && !readObstacle;
      const ruleObstacle =
        needsNoRule || !open ? undefined : await judge.findObstacle({ ...common, open, isReader: false });
      if (!(await judge.allowsRedirects(command))) offers.push(undefined);
      else if (!needsNoRule && (!open || ruleObstacle)) {
        obstacle ??= ruleObstacle ?? readObstacle;
        offers.push(offerRule(words, dialect, hasInput, (ruleObstacle ?? readObstacle) === undefined));
      }
      onlyReads &&= needsNoRule && command.outputs.length === 0;
      await judge.advance(words, index === 0 && pipeline.length === 1 && STARTS_WITH_CD.test(line));
    }
  }
  if (offers.length === 0) return { isAllowed: true, onlyReads };
  const offered = offers.filter((rule) => rule !== undefined);
  return { isAllowed: false, rules: offered.length === offers.length ? [...new Set(offered)] : [], obstacle };
}

function parseRules(rules: string[], dialect: ShellDialect): ShellWord[][] {
  return rules.flatMap((rule) => {
    const { isPlain, pipelines } = parseScript(rule, dialect);
    const [command, ...others] = pipelines.flat();
    const isOneCommand = isPlain && command && others.length + command.inputs.length + command.outputs.length === 0;
    return isOneCommand ? [listEssentialWords(command)] : [];
  });
}

/** Returns the words that `*` matches in the most specific rule, or undefined if no rule matches. */
function matchRules(
  words: ShellWord[],
  patterns: ShellWord[][],
  dialect: ShellDialect,
  hasInput: boolean,
): ShellWord[] | undefined {
  const wildcardMatches = patterns.flatMap((rule) => {
    const last = rule.at(-1);
    const isOpenEnded = last?.kind === "pattern" && last.text === "*";
    const fixed = isOpenEnded ? rule.slice(0, -1) : rule;
    const starts = fixed.every(({ text, kind }, index) => text === words[index]?.text && kind === words[index].kind);
    const fits = isOpenEnded || (words.length === fixed.length && !(hasInput && runsInput(words)));
    return starts && fits ? [words.slice(fixed.length)] : [];
  });
  // Many programs on Windows are batch files, whose arguments cmd reads a second time.
  const isSafe = ({ text }: ShellWord): boolean => dialect === "posix" || !/[&|<>^%]/.test(text);
  return wildcardMatches.filter((rest) => rest.every(isSafe)).sort((one, other) => one.length - other.length)[0];
}

/** An exact rule for `python3 -` must not allow whatever is piped into it. */
function runsInput(words: ShellWord[]): boolean {
  return words.some(({ text }) => runsCode(text));
}

function offerRule(
  words: ShellWord[],
  dialect: ShellDialect,
  hasInput: boolean,
  mayWiden: boolean,
): string | undefined {
  const length = mayWiden ? measurePrefix(words.map(({ text }) => text)) : undefined;
  const write = (some: ShellWord[]): string => some.map(({ text }) => quote(text, dialect)).join(" ");
  const candidates = [...(length === undefined ? [] : [`${write(words.slice(0, length))} *`]), write(words)];
  // `rm *` must not become a rule for every `rm`. A rule has one line, so that a list can show it.
  const isExactOnly = length === undefined && words.some(({ kind }) => kind !== "literal");
  if (words.length === 0 || isExactOnly) return undefined;
  return candidates.find(
    (rule) => !rule.includes("\n") && matchRules(words, parseRules([rule], dialect), dialect, hasInput),
  );
}

function quote(text: string, dialect: ShellDialect): string {
  if (dialect === "posix") return /^[\p{L}\p{N}_./:=@%+,-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  if (/^[\p{L}\p{N}_./\\:=+-]+$/u.test(text)) return text;
  return dialect === "cmd" ? `"${text}"` : `'${text.replaceAll("'", "''")}'`;
}
