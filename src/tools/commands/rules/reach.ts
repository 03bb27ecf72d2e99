import { type Command, programName, textOf, type Word } from "./command.ts";
import type { Parse } from "./parse.ts";
import { namesIn, withoutMessages } from "./programs.ts";

/** Programs that run a command given among their arguments. */
const WRAPPERS = namesIn(
  "builtin busybox bunx caffeinate call chroot chrt command coproc doas env exec find flock ionice nice nohup npx",
  "parallel setsid start stdbuf strace sudo taskset time timeout unbuffer watch wsl xargs",
);
/** They add arguments that the command line does not show. */
const FEEDERS = namesIn("find parallel xargs");
/** Programs that run a string as a script, or else a script file or their input. */
const SHELLS = namesIn("ash bash cmd csh dash fish ksh powershell pwsh sh su tcsh zsh");
/** They run their arguments as a script, now or later. */
const EVALUATORS = namesIn(". alias eval iex invoke-expression source trap watch");
/** Their arguments are only ever text. */
const INERT = namesIn("cat cd echo grep head ls mkdir printf tail tee wc");

/** Commands that run other commands may be nested this deep, and hold this many in all. */
const DEEPEST = 8;
const MOST_COMMANDS = 500;

const UNKNOWN: Word = { text: "", kind: "computed" };

/** All that a command line may run, seen through wrappers and shells. */
export class Reach {
  readonly commands: Command[] = [];
  /** Text that some program might yet take for a command, such as the code after `node -e`. */
  readonly texts: string[] = [];
  /** The first piece that runs something which the line does not show. */
  hidden: string | undefined;
  readonly #parse: Parse;
  #budget = MOST_COMMANDS;

  constructor(parse: Parse, line: string) {
    this.#parse = parse;
    this.#addScript(line, 0);
  }

  #addScript(text: string, depth: number): void {
    if (!this.#hasRoom(depth, text)) return;
    const { commands, texts, unclear } = this.#parse(text);
    this.hidden ??= unclear;
    // What `echo` prints may be piped to an interpreter, so a line is harmless text only if all of it is.
    if (!commands.every(isInert)) this.texts.push(...texts, ...commands.map(argumentsOf));
    for (const command of commands) this.#addCommand(command, depth);
  }

  #addCommand(command: Command, depth: number, isWrapped = false): void {
    const [program, ...args] = command;
    if (!program || !this.#hasRoom(depth, program.text)) return;
    this.commands.push(command);
    const name = programName(program.text);
    const isGlobbedName = program.kind === "pattern" && !isWrapped && /[*?[]/.test(program.text);
    if (program.kind === "computed" || isGlobbedName) this.hidden ??= textOf(command);
    if (SHELLS.has(name)) this.#addShell(command, args, depth + 1);
    if (EVALUATORS.has(name)) this.#addWordsAsScript(command, args, depth + 1);
    if (!WRAPPERS.has(name) || (isWrapped && !FEEDERS.has(name))) return;
    // Each wrapper has options of its own, so the command may start at any argument.
    const fed = FEEDERS.has(name) ? [UNKNOWN] : [];
    for (const [start, { text }] of args.entries()) {
      if (this.#budget < 0) return;
      // `find .` names a folder.
      if (text !== ".") this.#addCommand([...args.slice(start), ...fed], depth, true);
    }
  }

  #addShell(command: Command, args: Word[], depth: number): void {
    const flag = args.findIndex(({ text }) => /^(-[a-z]{0,4}c[a-z]{0,4}|--?command|\/[ck])$/i.test(text));
    const [first] = args;
    if (flag === -1) {
      // A script file is a program like any other. Anything else is a script from the input, or an encoded one.
      if (first?.kind !== "literal" || /^(-|\/dev\/|\/proc\/)/.test(first.text)) this.hidden ??= textOf(command);
    } else {
      this.#addWordsAsScript(command, args.slice(flag + 1), depth);
    }
  }

  #addWordsAsScript(command: Command, words: Word[], depth: number): void {
    const script = words.slice(words.findIndex(({ text }) => !text.startsWith("-")));
    const isHidden =
      script.length === 0 || script.some(({ text, kind }) => kind !== "literal" || text === "/dev/stdin");
    if (isHidden) this.hidden ??= textOf(command);
    this.#addScript(textOf(script), depth);
  }

  #hasRoom(depth: number, part: string): boolean {
    const hasRoom = depth <= DEEPEST && this.#budget-- > 0;
    if (!hasRoom) this.hidden ??= part;
    return hasRoom;
  }
}

function isInert([program]: Command): boolean {
  return INERT.has(program?.text ?? "");
}

function argumentsOf([program, ...args]: Command): string {
  return textOf(withoutMessages(programName(program?.text ?? ""), args));
}
