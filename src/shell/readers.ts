// The programs that only read, and the arguments that would make each one write or run something.
// This judges the words alone. Which files they reach, and git's own configuration, are judged in src/tools.
import { gitOnlyReads } from "./git.ts";
import { hasFlag } from "./programs.ts";
import { type ShellDialect, nameSet, type ShellScript, type SimpleCommand, type ShellWord } from "./script.ts";

type ArgumentCheck = (args: string[], words: ShellWord[]) => boolean;

const always: ArgumentCheck = () => true;
const without =
  (...flags: string[]): ArgumentCheck =>
  (args) =>
    !hasFlag(args, flags);

/** `--files0-from` and `--check` take the names of files from a file, where we cannot see them. */
const PORTABLE: Record<string, ArgumentCheck> = {
  ...checkAll("grep egrep fgrep head tail", always),
  git: gitOnlyReads,
  rg: without("--pre", "--hostname-bin", "-z", "--search-zip"),
  wc: without("--files0-from"),
};

const POSIX: Record<string, ArgumentCheck> = {
  ...PORTABLE,
  ...checkAll("basename cat cd cmp comm cut diff dirname echo false fold id ls nl od paste pwd readlink", always),
  ...checkAll("realpath rev seq sleep stat tac tr true uname which whoami", always),
  ...checkAll("md5sum sha1sum sha256sum shasum", without("-c", "--check")),
  // With -v, these evaluate an array index, which can hold a command.
  ...checkAll("test [", without("-v", "-R")),
  // `-v` and `%n` assign to a variable, and zsh evaluates what `%d` is given.
  printf: ([format = ""]) => !/^-[^-]|%/.test(format.replace(/%%|%-?\d*s/g, "_")) && format !== "--",
  command: ([flag]) => flag === "-v",
  du: without("--files0-from"),
  file: without("-C", "--compile", "-f", "--files-from", "-z", "-Z", "--uncompress"),
  tree: without("-o", "-R", "-l"),
  sort: without("-o", "--output", "--compress-program", "-T", "--temporary-directory", "--files0-from"),
  // The second operand of `uniq` is a file that it writes.
  uniq: (args, words) => isLiteral(words) && !args.includes("--") && args.filter((arg) => !/^-./.test(arg)).length <= 1,
  find: (args) => !args.some((arg) => /^-(exec|ok|delete|fprint|fls|files0-from|L$|follow)/.test(arg)),
  sed: (_, words) => checkScript(words, /^-[nErsuz]+$|^--quiet$/, (script) => SED_SCRIPT.test(script)),
  awk: (_, words) => checkScript(words, /^-F./s, (script) => !AWK_EFFECT.test(script)),
  jq: (args) => !hasFlag(args, ["-f", "--from-file", "-L"]) && !args.some((arg) => JQ_EFFECT.test(arg)),
};

/** A bracket may hold the delimiter, on which versions of sed differ, so it must close before any slash. */
const SED_PATTERN = String.raw`(?:[^/\\\n[]|\\[^\n]|\[\^?(?:[^/\\\n[\]^]|\[:\w+:\])+\])*`;
const SED_ADDRESS = String.raw`(?:[+~]?\d+|\$|/${SED_PATTERN}/)`;
const SED_SUBSTITUTION = String.raw`s/${SED_PATTERN}/(?:[^/\\\n]|\\[^\n])*/[gpiI\d]*`;
const SED_COMMAND = `(?:${SED_ADDRESS}(?:,${SED_ADDRESS})? ?!?)?(?:[pdq=]|${SED_SUBSTITUTION})`;
const SED_SCRIPT = new RegExp(`^${SED_COMMAND}(?:; ?${SED_COMMAND})*;?$`);
/** `>` compares, except after `print`, where it writes a file. */
const AWK_EFFECT = /system|getline|ENVIRON|ARGV|SYMTAB|@|\\\n|print[^]*[>|]/;
const JQ_EFFECT = /(?<![.\w])(env|import|include)\b|\$\s*ENV/;

/** Each cmdlet with its aliases, and its allowed parameters. These take paths, unlike most of `FILTER_CMDLETS`. */
const PATH_CMDLETS = [
  ["get-childitem gci dir ls", "path literalpath filter include exclude recurse depth force name file directory"],
  ["get-content gc cat type", "path literalpath totalcount head first tail last raw encoding"],
  ["get-item gi test-path resolve-path", "path literalpath force pathtype relative"],
  ["set-location cd get-location pwd", "path literalpath"],
];
const FILTER_CMDLETS = [
  ["select-string sls", "path literalpath pattern simplematch casesensitive context list notmatch allmatches encoding"],
  ["select-object select", "first last skip unique property expandproperty"],
  ["sort-object sort", "property descending unique"],
  ["measure-object measure", "line word character property sum"],
  ["format-table ft format-list fl out-string out-null", "property autosize wrap width"],
  ["write-output write-host echo", "nonewline"],
];

const POWERSHELL: Record<string, ArgumentCheck> = {
  ...PORTABLE,
  ...checkCmdlets([...PATH_CMDLETS, ...FILTER_CMDLETS]),
};
/** Fed by a pipe, these would open files that the line does not name. */
const OPENS_PIPED_PATHS = nameSet(...PATH_CMDLETS.map(([names = ""]) => names));

const CMD: Record<string, ArgumentCheck> = {
  ...PORTABLE,
  ...checkAll("cd dir echo type", always),
  findstr: (args) => !args.some((arg) => /^[/-]\w*[fgd]:/i.test(arg)),
};

const READERS: Record<ShellDialect, Record<string, ArgumentCheck>> = {
  posix: POSIX,
  powershell: POWERSHELL,
  cmd: CMD,
  // Another shell may have builtins of the same names, and fish's `cd` and `test` differ.
  other: { ...PORTABLE, cat: always, ls: always, pwd: always },
};

/** Whether every command of a script only reads, and nothing is redirected to a file. */
export function onlyReads({ pipelines, isPlain }: ShellScript, dialect: ShellDialect): boolean {
  const reads = (command: SimpleCommand, index: number): boolean =>
    command.outputs.length + command.assignments.length === 0 && isReader(command.words, dialect, index > 0);
  return isPlain && pipelines.every((pipeline) => pipeline.every(reads));
}

/** A program that is named by a path could be anything, so only bare names count. */
export function isReader([program, ...args]: ShellWord[], dialect: ShellDialect, isPiped: boolean): boolean {
  if (program?.kind !== "literal" || args.some(({ kind }) => kind === "computed")) return false;
  const isWindows = dialect === "powershell" || dialect === "cmd";
  const name = isWindows ? program.text.toLowerCase().replace(/^(git|rg)\.exe$/, "$1") : program.text;
  if (dialect === "powershell" && isPiped && OPENS_PIPED_PATHS.has(name)) return false;
  const check = Object.hasOwn(READERS[dialect], name) ? READERS[dialect][name] : undefined;
  const texts = args.map(({ text }) => text);
  return check?.(texts, args) ?? false;
}

function checkAll(names: string, check: ArgumentCheck): Record<string, ArgumentCheck> {
  return Object.fromEntries(names.split(" ").map((name) => [name, check]));
}

function checkCmdlets(cmdlets: string[][]): Record<string, ArgumentCheck> {
  const checks = cmdlets.map(([names = "", parameters = ""]) => {
    const known = nameSet(parameters, "erroraction ea");
    // `env:` and `HKCU:` are drives too, which hold variables and the registry.
    const isDrive = (arg: string): boolean => /^(\w{2,}:(?!\s)|[\w.\\]+::)/.test(arg);
    return checkAll(names, (args) =>
      args.every((arg) => (/^-\D/.test(arg) ? known.has(arg.slice(1).toLowerCase()) : !isDrive(arg))),
    );
  });
  return Object.assign({}, ...checks) as Record<string, ArgumentCheck>;
}

/** Checks sed and awk, whose first operand is a script. Any flag that is not listed could load a second script. */
function checkScript(words: ShellWord[], flags: RegExp, isHarmless: (script: string) => boolean): boolean {
  const script = words.find(({ text }) => !text.startsWith("-"));
  const hasOnlyListedFlags = words.every(({ text }) => !text.startsWith("-") || flags.test(text));
  return script?.kind === "literal" && hasOnlyListedFlags && isHarmless(script.text);
}

function isLiteral(words: ShellWord[]): boolean {
  return words.every(({ kind }) => kind === "literal");
}
