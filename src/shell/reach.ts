import { parseScript } from "./parse.ts";
import { withoutMessages } from "./programs.ts";
import { type ShellDialect, joinWords, nameSet, programName, type ShellWord } from "./script.ts";

/** Programs that run a command given among their arguments. */
export const WRAPPERS = nameSet(
  "builtin busybox bunx caffeinate call chroot chrt command coproc doas env exec find flock ionice nice nohup npx",
  "parallel setsid start stdbuf strace sudo taskset time timeout unbuffer watch wsl xargs",
);
/** These wrappers add arguments that the command line does not show. */
const ARGUMENT_ADDERS = nameSet("find parallel xargs");
/** Programs that run a string as a script, or else a script file or their input. */
export const SHELLS = nameSet("ash bash cmd csh dash fish ksh powershell pwsh sh su tcsh zsh");
/** These commands run their arguments as a script, now or later. */
export const EVALUATORS = nameSet(". alias eval iex invoke-expression source trap watch");
/** These commands never run their arguments. */
const INERT = nameSet("cat cd echo grep head ls mkdir printf tail tee wc");

/** Commands that run other commands may be nested this deep, and hold this many in all. */
const MAX_DEPTH = 8;
const MOST_COMMANDS = 500;

const UNKNOWN: ShellWord = { text: "", kind: "computed" };

/** Lists every command that a line may run, including those inside wrappers and shells, as in `sudo sh -c "rm a"`. */
export class CommandReach {
  readonly commands: ShellWord[][] = [];
  /** Text that some program might yet take for a command, such as the code after `node -e`. */
  readonly texts: string[] = [];
  /** The first piece of the line whose command cannot be known from the text, such as `$CMD` or `eval "$x"`. */
  hidden: string | undefined;
  readonly #dialect: ShellDialect;
  #budget = MOST_COMMANDS;

  constructor(line: string, dialect: ShellDialect) {
    this.#dialect = dialect;
    this.#addScript(line, 0);
  }

  #addScript(text: string, depth: number): void {
    if (!this.#hasRoom(depth, text)) return;
    const { pipelines, texts, unclear } = parseScript(text, this.#dialect);
    const commands = pipelines.flat().map(({ words }) => words);
    this.hidden ??= unclear;
    // What `echo` prints may be piped to an interpreter, so a line is harmless text only if all of it is.
    if (!commands.every(isInert)) this.texts.push(...texts, ...commands.map(joinArguments));
    for (const command of commands) this.#addCommand(command, depth);
  }

  #addCommand(command: ShellWord[], depth: number, isWrapped = false): void {
    const [program, ...args] = command;
    if (!program || !this.#hasRoom(depth, program.text)) return;
    this.commands.push(command);
    const name = programName(program.text);
    const isGlobbedName = program.kind === "pattern" && !isWrapped && /[*?[]/.test(program.text);
    if (program.kind === "computed" || isGlobbedName) this.hidden ??= joinWords(command);
    if (SHELLS.has(name)) this.#addShell(command, args, depth + 1);
    if (EVALUATORS.has(name)) this.#addWordsAsScript(command, args, depth + 1);
    if (!WRAPPERS.has(name) || (isWrapped && !ARGUMENT_ADDERS.has(name))) return;
    // Each wrapper has options of its own, so the command may start at any argument.
    const addedArguments = ARGUMENT_ADDERS.has(name) ? [UNKNOWN] : [];
    for (const [start, { text }] of args.entries()) {
      if (this.#budget < 0) return;
      // `find .` names a folder.
      if (text !== ".") this.#addCommand([...args.slice(start), ...addedArguments], depth, true);
    }
  }

  #addShell(command: ShellWord[], args: ShellWord[], depth: number): void {
    const flag = args.findIndex(({ text }) => /^(-[a-z]{0,4}c[a-z]{0,4}|--?command|\/[ck])$/i.test(text));
    const [first] = args;
    if (flag === -1) {
      // A script file is a program like any other. Anything else is a script from the input, or an encoded one.
      if (first?.kind !== "literal" || /^(-|\/dev\/|\/proc\/)/.test(first.text)) this.hidden ??= joinWords(command);
    } else {
      this.#addWordsAsScript(command, args.slice(flag + 1), depth);
    }
  }

  #addWordsAsScript(command: ShellWord[], words: ShellWord[], depth: number): void {
    const script = words.slice(words.findIndex(({ text }) => !text.startsWith("-")));
    const isHidden =
      script.length === 0 || script.some(({ text, kind }) => kind !== "literal" || text === "/dev/stdin");
    if (isHidden) this.hidden ??= joinWords(command);
    this.#addScript(joinWords(script), depth);
  }

  #hasRoom(depth: number, part: string): boolean {
    const hasRoom = depth <= MAX_DEPTH && this.#budget-- > 0;
    if (!hasRoom) this.hidden ??= part;
    return hasRoom;
  }
}

function isInert([program]: ShellWord[]): boolean {
  return INERT.has(program?.text ?? "");
}

function joinArguments([program, ...args]: ShellWord[]): string {
  return joinWords(withoutMessages(programName(program?.text ?? ""), args));
}
