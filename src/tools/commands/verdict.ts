// Whether a command went well beyond doubt, so that the model need not see its output.
import { stripVTControlCharacters } from "node:util";
import { commandKind, isError } from "../../context/index.ts";
import type { Shell } from "./shell.ts";

/** After `;`, `||`, `&` or a line break, the exit code no longer tells of what came before. */
const FORGETS_FAILURE = /[;\n]|\|\||(?<![&>])&(?![&>])/;
const QUOTED = /'[^']*'|"(?:\\.|[^"\\])*"/g;
const RUNS_QUOTED = /sh +-\w*c\b|\beval\b/;
const RAN_NOTHING = /\bno tests? (to run|ran|(files |were )?found)\b|^Ran 0 tests/im;
/** Runners print these for each empty part of a suite, so they count only where no test passed. */
const RAN_NONE_HERE = /\[no test files\]|\b0 (tests|passing|examples)\b|\b(tests( run:)?|pass) 0\b|\b\d+ skipped\b/i;
const PASSED = /^ok\s|\b[1-9]\d* (passed|passing)\b|\b(pass|passed:|tests run:) +[1-9]/im;
/** A script may swallow its runner's exit code. */
const COUNTS_FAILURES = /\b[1-9]\d* (failed|failing|failures?|errors?)\b|\b(fail|failed:|failures:|errors:) +[1-9]/i;
/** `gofmt -l` names the files that it finds fault with, and exits with 0. */
const UNFORMATTED = /^\S+\.go$/m;

/** `isCheck`: an answer rests on it. */
interface Subject {
  command: string;
  shell: Shell;
  isCheck: boolean;
}

/** Makes a check's pipeline fail where any part of it does, in the shells that can. */
export function preludeOf({ shell, isCheck }: Subject): string {
  return isCheck && (shell.name === "bash" || shell.name === "zsh") ? "set -o pipefail; " : "";
}

/** For a command that ended with code 0. */
export function wentWell(subject: Subject, printed: string): boolean {
  const output = stripVTControlCharacters(printed);
  if (!subject.isCheck && output.trim() === "") return true;
  // As with a read, the model asked to see this.
  if (!subject.isCheck && ["file", "diff", "search"].includes(commandKind(subject.command))) return false;
  const ranNothing = RAN_NOTHING.test(output) || (RAN_NONE_HERE.test(output) && !PASSED.test(output));
  const hasFaults =
    COUNTS_FAILURES.test(output) ||
    (subject.command.includes("gofmt -l") && UNFORMATTED.test(output)) ||
    output.split("\n").some(isError);
  return !mayHideFailure(subject) && !ranNothing && !hasFaults;
}

export function mayHideFailure(subject: Subject): boolean {
  const { command } = subject;
  const isNested = RUNS_QUOTED.test(command);
  const syntax = isNested ? command : command.replace(QUOTED, "");
  const pipesFail = preludeOf(subject) !== "" && !isNested;
  return FORGETS_FAILURE.test(syntax.trim()) || (!pipesFail && syntax.includes("|"));
}
