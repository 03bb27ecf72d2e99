// Chooses the rule that "Always" offers for a command: wide enough for the next test file, but never for arbitrary
// code.
import { HAVE_SUBCOMMANDS } from "./programs.ts";
import { EVALUATORS, SHELLS, WRAPPERS } from "./reach.ts";
import { nameSet, programName } from "./script.ts";

const INTERPRETER =
  /^(python|pypy|py|ipython|node|nodejs|deno|bun|tsx|ts-node|ruby|irb|perl|php|lua|luajit|r|rscript|julia|java|jshell|groovy|scala|swift|elixir|tclsh|osascript|[gmn]?awk|sed|sqlite|psql|mysql)[\d.]*$/;
/** With other arguments, these destroy work, send files away or run any code. */
const NEVER_WIDENED = nameSet(
  "rm rmdir unlink shred truncate dd mv cp ln install tee chmod chown kill pkill killall patch tar unzip rsync",
  "curl wget ssh scp sftp nc vi vim nvim ed ex emacs gdb open xdg-open export set unset trap sort uniq rg printf test [ file tree jq",
  "del erase rd ri move ren copy xcopy robocopy reg iwr irm sc saps taskkill",
);
const RISKY_CMDLET = /^(remove|set|add|clear|move|copy|rename|new|out|invoke|start|stop)-/;
const RISKY_SUBCOMMAND =
  /^(git (reset|clean|checkout|restore|rm|push|config|rebase|stash|branch|tag|remote|worktree|submodule|bisect|gc|reflog|update-ref|filter-branch|difftool|grep)|gh (api|auth|alias|extension)|go run|(docker|podman|kubectl)( compose)? (run|exec))$|^\S+ (\S+ )?(rm|rmi|remove|delete|destroy|prune|publish|eval|exec|x|dlx|shell)$/;
/** These programs take a file or a test's name as their first operand, not a subcommand. */
const TAKE_FILES = nameSet(
  "pytest unittest jest vitest mocha tsc eslint oxlint prettier mypy pyright pylint flake8 black isort rspec phpunit",
  "gofmt rustfmt ctest tox mkdir touch",
);
/** These commands run the program that follows, from the project's environment. */
const RUNNER = /^((npx|bunx|uvx)|(uv|poetry|pipenv|pdm|hatch) run|(pnpm|npm|yarn|bundle) exec|(python[\d.]*|py) -m)$/;
/** The word after these is still part of what is run, as in `npm run lint` and `gh pr view`. */
const TWO_LEVELS = /^(\S+ (run|run-script|task|compose|mod|tool|workspace)|(gh|glab|aws|az|gcloud) \S+)$/;
const SUBCOMMAND = /^[a-z][a-z\d:_-]*$/;

/**
 * How many leading words an "Always" rule keeps before its `*`, such as 2 for `git commit *`. Undefined means that the
 * rule must match the exact command.
 */
export function measurePrefix(words: string[]): number | undefined {
  const [first = "", second = "", third = ""] = words;
  const program = programName(first);
  const pair = `${program} ${second}`;
  const skipped = /^\w+=/.test(first) || RUNNER.test(program) ? 1 : RUNNER.test(pair) ? 2 : 0;
  if (skipped > 0) {
    // A module of Python may be an interpreter itself, as `code` and `timeit` are.
    if (second === "-m" && !TAKE_FILES.has(third) && !/^(ruff|pip|django|sphinx)$/.test(third)) return undefined;
    const inner = measurePrefix(words.slice(skipped));
    return inner === undefined ? undefined : skipped + inner;
  }
  if (/^(-|$)/.test(first)) return undefined;
  if (INTERPRETER.test(program) && !/^(bun|deno) (test|run|install|lint|fmt|check|task)$/.test(pair)) {
    // The arguments of a script are its own, as in `python manage.py test shop`.
    return /^[\w./\\-]+\.(py|[cm]?[jt]s|rb|php)$/.test(second) && !second.startsWith("-") && words.length > 2
      ? 2
      : undefined;
  }
  // `bin/test` is the project's own script, not the shell's `test`.
  const isListed = NEVER_WIDENED.has(program) && !first.endsWith("/test");
  if (runsItsArguments(program) || isListed || RISKY_CMDLET.test(program)) return undefined;
  if (TAKE_FILES.has(program)) return 1;
  if (!SUBCOMMAND.test(second)) {
    if (HAVE_SUBCOMMANDS.has(program) || words.length === 1) return undefined;
    // After `mise --version`, a rule for all of `mise` would allow `mise exec` too.
    return second.startsWith("-") ? 2 : 1;
  }
  if (RISKY_SUBCOMMAND.test(pair)) return undefined;
  // A program that we do not know may be a wrapper, as in `rtk git status` or `brew ruby`.
  if (
    HAVE_SUBCOMMANDS.has(second) ||
    INTERPRETER.test(second) ||
    SHELLS.has(second) ||
    /^(rm|env|sudo)$/.test(second)
  ) {
    const inner = measurePrefix(words.slice(1));
    return inner === undefined ? undefined : inner + 1;
  }
  if (!TWO_LEVELS.test(pair) || /^(cargo|golangci-lint) run$/.test(pair)) return 2;
  const isRisky = RISKY_SUBCOMMAND.test(`${pair} ${third}`) || (program !== "gh" && runsCode(third));
  return SUBCOMMAND.test(third) && !isRisky ? 3 : undefined;
}

/** Whether a program may run what it is given, as arguments or as input. */
export function runsCode(path: string): boolean {
  const program = programName(path);
  return INTERPRETER.test(program) || runsItsArguments(program);
}

function runsItsArguments(program: string): boolean {
  return WRAPPERS.has(program) || SHELLS.has(program) || EVALUATORS.has(program);
}
