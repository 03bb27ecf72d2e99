// Whether a command went well beyond doubt, so that the model need not see its output.
import { isError } from "../../context/index.ts";
import type { Shell } from "./shell.ts";

/** After `;`, `||`, `&` or a line break, the exit code no longer tells of what came before. */
const FORGETS_FAILURE = /[;\n]|\|\||(?<![&>])&(?![&>])/;
const QUOTED = /'[^']*'|"(?:\\.|[^"\\])*"/g;
const RUNS_QUOTED = /sh +-\w*c\b|\beval\b/;
const RAN_NOTHING = /\bno tests? (to run|ran|found)\b|^Ran 0 tests/im;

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
export function wentWell(subject: Subject, output: string): boolean {
  if (!subject.isCheck && output.trim() === "") return true;
  return !mayHideFailure(subject) && !RAN_NOTHING.test(output) && !output.split("\n").some(isError);
}

export function mayHideFailure(subject: Subject): boolean {
  const { command } = subject;
  const isNested = RUNS_QUOTED.test(command);
  const syntax = isNested ? command : command.replace(QUOTED, "");
  const pipesFail = preludeOf(subject) !== "" && !isNested;
  return FORGETS_FAILURE.test(syntax.trim()) || (!pipesFail && syntax.includes("|"));
}
