// What a logged command did, for choosing how to trim and fold its output. The log does not say which shell ran it,
// so this is a best guess, and the rules that allow and deny commands do not use it.
import { findDialect, parseScript } from "./parse.ts";
import { hasFlag } from "./programs.ts";
import { onlyReads } from "./readers.ts";
import { nameSet, programName, type ShellScript, type ShellWord, type SimpleCommand } from "./script.ts";

export type CommandKind = "file" | "diff" | "search" | "test" | "other";

export interface CommandAnalysis {
  /** For a compound command, this is the kind of the part whose output would lose most by trimming. */
  kind: CommandKind;
  /** The kinds of all its parts. */
  kinds: ReadonlySet<CommandKind>;
  /** The names of the programs that it runs, such as `sed`, without their wrappers. */
  programs: ReadonlySet<string>;
  /** All that may be a path: its programs, arguments, redirects and assigned values, without their quotes. */
  words: string[];
  /** The paths, as written, to which it redirects output. */
  outputs: string[];
  /** The paths, as written, of the files whose text it prints. */
  printedFiles: string[];
  /** What its first search looks for, so that a hit in a long line can be found. */
  searchPattern?: string;
  /** It prints a line's number before each line, as `cat -n` does. */
  numbersLines: boolean;
  /** It may fetch a web page, with a program such as `curl` or from a script. */
  fetches: boolean;
  /** It edits a file in a way that models use in place of the edit tool, such as `sed -i` or `cat > a <<EOF`. */
  writesFiles: boolean;
  /** It plainly changes no file. */
  onlyReads: boolean;
  /** It may delete or move a git repository. */
  removesRepository: boolean;
  /** It runs tests, builds or linters and nothing else. */
  onlyChecks: boolean;
}

/** A program and its arguments, without the wrappers before it. */
type Invocation = string[];

const WRAPPER = /^(\w+=.*|time|timeout|env|sudo|nice|xargs|npx|bunx|\d+[sm]?|-.*)$/s;
const PRINTERS = nameSet("cat sed nl head tail bat less more type get-content gc");
const SEARCHERS = nameSet("grep egrep fgrep rg ag ack findstr select-string sls");
const CHECKERS = /^(vitest|jest|mocha|pytest|tox|tsc|eslint|oxlint|ruff|mypy|mvnw?|gradlew?|ctest|rspec|phpunit)$/;
const RUNNERS = /^(npm|pnpm|yarn|bun|deno|node|go|cargo|make|just|dotnet|python[\d.]*|uv|poetry)$/;
const CHECK_TASK = /^(--test|(test|lint|build|check|typecheck)([:-].*)?|vet|clippy|nextest|unittest)$/;
const REMOVERS = nameSet("rm rmdir rd mv move remove-item move-item");
/** Matches `.git`, and a pattern for hidden names that may include it. */
const REPOSITORY = /(\.git[/\\]?\*?|(^|\/)\.[*?[].*)$/i;
const PRECEDENCE = ["file", "diff", "test", "search"] as const;
/** How a script in Python or JavaScript writes a file. */
const WRITING_CALL = /\.write(_text)?\(|\bwriteFile(Sync)?\(/;
const FETCHERS = nameSet("curl wget http https iwr irm invoke-webrequest invoke-restmethod");
/** Matches a web address, and how a script in Python or JavaScript fetches one. */
const FETCHING_CALL = /\b(https?:|urlopen\b|fetch\(|requests\.)/;
/** A backslash between names is a Windows path, which bash would read as an escape. */
const WINDOWS_PATH = /^[^'"]*[\w.:]\\\w/;
/** PowerShell or cmd would see a second command or a redirect where bash sees quoted text. */
const BASH_QUOTING = /\\[;&|>'"]|'[^']*[&|>]|[#\u2018-\u201e]/;
const ANALYSED_CHARS = 20_000;
const CACHED_COMMANDS = 2000;

const cache = new Map<string, CommandAnalysis>();

export function analyseCommand(line: string): CommandAnalysis {
  const known = cache.get(line);
  if (known) return known;
  if (cache.size >= CACHED_COMMANDS) cache.clear();
  const analysis = analyse(line.slice(0, ANALYSED_CHARS), line.length <= ANALYSED_CHARS);
  cache.set(line, analysis);
  return analysis;
}

function analyse(line: string, isWhole: boolean): CommandAnalysis {
  const script = parseScript(line, "posix");
  const asWindows = WINDOWS_PATH.test(line) ? parseScript(line, "powershell") : undefined;
  const outer = asWindows?.isPlain ? asWindows : script;
  const pipelines = expandShellCalls(outer);
  const commands = pipelines.flat();
  const all = commands.map(unwrap);
  const printing = pipelines.flatMap((pipeline) => {
    const invocations = pipeline.map(unwrap);
    const [first = []] = invocations;
    const isSeen = !pipeline.some(({ isCaptured }) => isCaptured) || classify(first) === "test";
    return first.length > 0 && isSeen ? [{ invocations, first, kind: classifyPipeline(invocations) }] : [];
  });
  const kinds = new Set(printing.map(({ kind }) => kind));
  const search = printing.flatMap(({ invocations }) => invocations).find((words) => classify(words) === "search");
  return {
    kind: PRECEDENCE.find((kind) => kinds.has(kind)) ?? "other",
    kinds,
    programs: new Set(all.map(([program]) => programName(program))),
    words: [...new Set([...outer.pipelines.flat(), ...commands].flatMap(listWords))],
    outputs: commands.flatMap(({ outputs }) => outputs.map(readPath)),
    printedFiles: [...new Set(printing.flatMap(({ kind, first }) => (kind === "file" ? listPrinted(first) : [])))],
    searchPattern: search
      ?.slice(1)
      .find((word) => !/^(-|\d+$|grep$)/.test(word))
      ?.replaceAll("\\|", "|"),
    numbersLines: all.some(numbersLines),
    fetches: FETCHING_CALL.test(line) || all.flat().some((word) => FETCHERS.has(programName(word))),
    writesFiles: WRITING_CALL.test(line) || commands.some(editsFile),
    removesRepository: all.some(removesRepository),
    onlyChecks: isWhole && all.every(isCheckStep) && commands.every(({ outputs }) => outputs.length === 0),
    onlyReads: isWhole && onlyReads(script, "posix") && !(process.platform === "win32" && BASH_QUOTING.test(line)),
  };
}

/** Puts the script of `bash -c "…"` in the place of that command. */
function expandShellCalls({ pipelines }: ShellScript): SimpleCommand[][] {
  return pipelines.flatMap((pipeline) => {
    const [program, flag = "", inner = ""] = pipeline[0] ? unwrap(pipeline[0]) : [];
    const isShell = findDialect(programName(program)) === "posix" && /^-\w*c$/.test(flag);
    return isShell ? expandShellCalls(parseScript(inner.replace(/^"([^]*)"$/, "$1"), "posix")) : [pipeline];
  });
}

function unwrap({ words }: SimpleCommand): Invocation {
  const texts = words.map(({ text, kind }) => (kind === "computed" ? text.replace(/^"([^"]*)"$/, "$1") : text));
  const start = texts.findIndex((text) => !WRAPPER.test(text));
  return start < 0 ? [] : texts.slice(start);
}

/** Of `NAME=value` and `--flag=value`, only the value is listed. */
function listWords({ assignments, words, inputs, outputs }: SimpleCommand): string[] {
  return [...assignments, ...words, ...inputs, ...outputs].map((word) => readPath(word).replace(/^[\w-]+=/, ""));
}

function readPath({ text, kind }: ShellWord): string {
  return kind === "computed" ? text.replaceAll('"', "") : text;
}

function classifyPipeline([first = [], ...filters]: Invocation[]): CommandKind {
  const kind = classify(first);
  const isFiltered = filters.some(([program]) => SEARCHERS.has(programName(program)));
  return isFiltered && kind !== "test" ? "search" : kind;
}

function classify(words: Invocation): CommandKind {
  const program = programName(words[0]);
  if (listPrinted(words).length > 0) return "file";
  if (SEARCHERS.has(program) || (program === "git" && words.includes("grep"))) return "search";
  if (program === "diff" || (/^(git|gh)$/.test(program) && words.some((word) => /^(diff|show)$/.test(word)))) {
    return "diff";
  }
  const isTask =
    RUNNERS.test(program) && words.slice(1, 5).some((word) => CHECK_TASK.test(word) || CHECKERS.test(word));
  return isTask || CHECKERS.test(program) ? "test" : "other";
}

function numbersLines([program, ...args]: Invocation): boolean {
  const name = programName(program);
  if (name === "cat") return hasFlag(args, ["-n", "--number"]);
  return name === "nl" || (name.endsWith("awk") && args.some((script) => /\bNR\b/.test(script)));
}

function removesRepository([program, ...args]: Invocation): boolean {
  return REMOVERS.has(programName(program)) && args.some((word) => REPOSITORY.test(word));
}

function isCheckStep(words: Invocation): boolean {
  return classify(words) === "test" || /^(cd|head|tail|grep)$/.test(programName(words[0]));
}

function listPrinted(words: Invocation): string[] {
  const program = programName(words[0]);
  const operands = words.slice(1).filter((word) => !/^([-+]|\d+$)/.test(word));
  if (program === "git" && operands[0] === "show") {
    return operands.flatMap((word) => /^[^:]*:(.+)/.exec(word)?.[1] ?? []);
  }
  if (!PRINTERS.has(program)) return [];
  if (program !== "sed") return operands;
  return editsInPlace(words) ? [] : operands.slice(1);
}

function editsFile(command: SimpleCommand): boolean {
  const words = unwrap(command);
  const program = programName(words[0]);
  if (program === "sed" || program === "perl") return editsInPlace(words);
  if (program === "git") return words[1] === "apply";
  const targets = program === "tee" ? words.slice(1) : program === "cat" ? command.outputs.map(({ text }) => text) : [];
  return command.hasHeredoc && targets.some((path) => !/^(-|\/tmp\/|"?\$)/.test(path));
}

function editsInPlace(words: Invocation): boolean {
  return words.some((word) => /^(-\w*i|--in-place)/.test(word));
}
