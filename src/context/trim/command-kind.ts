// A rough reading of a shell command, good for choosing how to trim its output. Rights never depend on it.

export type CommandKind = "file" | "diff" | "search" | "test" | "other";

/** A command's words, without variable assignments and redirections. */
type Words = string[];

const HEREDOC = /<<-?[ \t]*(['"]?)(\w+)\1([^\n]*)\n[^]*?(?:\n[ \t]*\2(?=\s|$)|$)/g;
const TOKEN = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\\[^]|[^\s"'\\;&|<>()])+|\d?>&\d|&?>>?|&&|\|\||[;&|\n<]/g;
const SEPARATORS = new Set([";", "&", "&&", "||", "\n"]);
const PREAMBLE = /^(\w+=.*|do|then|else|if|\{|time|timeout|env|sudo|nice|xargs|npx|bunx|\d+[sm]?|-.*)$/s;
const SHELLS = /^(ba|z|da)?sh$/;
const PRINTERS = new Set(["cat", "sed", "nl", "head", "tail", "bat", "less", "more", "type", "get-content", "gc"]);
const SEARCHERS = new Set(["grep", "egrep", "fgrep", "rg", "ag", "ack", "findstr", "select-string"]);
const CHECKERS = /^(vitest|jest|mocha|pytest|tox|tsc|eslint|oxlint|ruff|mypy|mvnw?|gradlew?|ctest|rspec|phpunit)$/;
const RUNNERS = /^(npm|pnpm|yarn|bun|deno|node|go|cargo|make|just|dotnet|python[\d.]*|uv|poetry)$/;
const CHECK_TASK = /^(--test|(test|lint|build|check|typecheck)([:-].*)?|vet|clippy|nextest|unittest)$/;
/** For a compound command, the first of these that any part has: the one whose output least bears cutting. */
const PRECEDENCE = ["file", "diff", "test", "search"] as const;
const WRITES =
  /\b(sed|perl) -\w*i|\b(cat|tee) +>* *(?!\/tmp\/)[\w./-]+ +<<|\.write(_text)?\(|\bwriteFile(Sync)?\(|\bgit apply\b/;
const READ_CHARS = 20_000;

export function commandKind(command: string): CommandKind {
  const kinds = kindsIn(command);
  return PRECEDENCE.find((kind) => kinds.has(kind)) ?? "other";
}

/** The kinds of all parts of a compound command. */
export function kindsIn(command: string): Set<CommandKind> {
  return new Set(pipelinesOf(command).map(pipelineKind));
}

/** Whether it edits in one of the ways that models use in place of an edit tool. */
export function writesFiles(command: string): boolean {
  return WRITES.test(command.slice(0, READ_CHARS));
}

/** The paths, as written, of the files whose text the command prints. */
export function filesPrintedBy(command: string): string[] {
  const printing = pipelinesOf(command).filter((pipeline) => pipelineKind(pipeline) === "file");
  return [...new Set(printing.flatMap(([words = []]) => printedFiles(words)))];
}

/** What the command's first search looks for, so that a hit in a long line can be found. */
export function patternSearchedBy(command: string): string | undefined {
  const search = pipelinesOf(command)
    .flat()
    .find((words) => kindOf(words) === "search");
  return search
    ?.slice(1)
    .find((word) => !/^(-|\d+$|grep$)/.test(word))
    ?.replaceAll("\\|", "|");
}

function pipelineKind([first = [], ...filters]: Words[]): CommandKind {
  const kind = kindOf(first);
  const isFiltered = filters.some((words) => SEARCHERS.has(programOf(words)));
  return isFiltered && kind !== "test" ? "search" : kind;
}

function kindOf(words: Words): CommandKind {
  const program = programOf(words);
  if (printedFiles(words).length > 0) return "file";
  if (SEARCHERS.has(program) || (program === "git" && words.includes("grep"))) return "search";
  if (program === "diff" || (/^(git|gh)$/.test(program) && words.some((word) => /^(diff|show)$/.test(word)))) {
    return "diff";
  }
  const isTask =
    RUNNERS.test(program) && words.slice(1, 5).some((word) => CHECK_TASK.test(word) || CHECKERS.test(word));
  return isTask || CHECKERS.test(program) ? "test" : "other";
}

function printedFiles(words: Words): string[] {
  const program = programOf(words);
  const operands = words.slice(1).filter((word) => !/^([-+]|\d+$)/.test(word));
  if (program === "git" && operands[0] === "show")
    return operands.flatMap((word) => /^[^:]*:(.+)/.exec(word)?.[1] ?? []);
  if (!PRINTERS.has(program)) return [];
  if (program !== "sed") return operands;
  return words.some((word) => /^(-\w*i|--in-place)/.test(word)) ? [] : operands.slice(1);
}

function programOf([name = ""]: Words): string {
  const base = name.slice(Math.max(name.lastIndexOf("/"), name.lastIndexOf("\\")) + 1);
  return base.toLowerCase().replace(/\.(exe|cmd)$/, "");
}

/** The pipelines that print to the terminal. */
function pipelinesOf(command: string): Words[][] {
  const tokens = command.slice(0, READ_CHARS).replace(HEREDOC, "$3").replaceAll("\\\n", " ").match(TOKEN) ?? [];
  return splitAt(tokens, (token) => SEPARATORS.has(token)).flatMap((part) => {
    const pipeline = splitAt(part, (token) => token === "|").map(wordsOf);
    const [first = []] = pipeline;
    if (SHELLS.test(programOf(first)) && /^-\w*c$/.test(first[1] ?? "")) return pipelinesOf(first[2] ?? "");
    const writesFile = part.some((token, at) => token.startsWith(">") && !token.includes("&") && part[at - 1] !== "2");
    return first.length === 0 || (writesFile && kindOf(first) !== "test") ? [] : [pipeline];
  });
}

function wordsOf(tokens: string[]): Words {
  const isRedirection = (token = ""): boolean => /^(&?>|<)/.test(token);
  const words = tokens
    .filter((token, at) => !isRedirection(token) && !/^&?>>?$/.test(tokens[at - 1] ?? ""))
    .map((word) => word.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'/g, "$1$2"));
  const start = words.findIndex((word) => !PREAMBLE.test(word));
  return start < 0 ? [] : words.slice(start);
}

function splitAt(tokens: string[], isBreak: (token: string) => boolean): string[][] {
  const parts: string[][] = [[]];
  for (const token of tokens) {
    if (isBreak(token)) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}
