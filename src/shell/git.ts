// Which forms of git only read, and which of them print the text of files.
import { GIT_VALUED, hasFlag } from "./programs.ts";
import { nameSet } from "./script.ts";

export interface GitCall {
  /** The values of `-C`, in order. */
  folders: string[];
  subcommand: string;
  args: string[];
  /** An option before the subcommand, such as `-c`, may change what git runs or where it looks. */
  isReconfigured: boolean;
}

const HARMLESS_OPTIONS = nameSet("--no-pager -P --no-optional-locks");

const READ_ONLY_SUBCOMMANDS = nameSet(
  "blame check-ignore cherry count-objects describe diff diff-tree grep log ls-files ls-tree merge-base name-rev",
  "rev-list rev-parse shortlog show show-ref status for-each-ref --version version",
);
/** These flags write a file, start another program, or take arguments that we cannot see. */
const UNSAFE_FLAGS =
  "--output --ext-diff --textconv --open-files-in-pager --show-signature --help --remerge-diff --stdin".split(" ");
const LISTING_FLAG =
  /^(-[arvl]+|-n\d*|--(all|remotes|verbose|list|show-current|no-color|(no-)?(contains|merged)|points-at)|--(sort|format|color|contains|merged|no-merged|points-at)=.*)$/s;
/** After one of these, an operand is a pattern or a commit. Otherwise it names a branch or tag to create. */
const TAKES_OPERAND = /^(-l|--list|--(no-)?(contains|merged)|--points-at)$/;
/** The settings that hold no credential. */
const PLAIN_SETTING = /^(user\.(name|email)|(core|branch|init|pull|push)\.[\w./-]+)$/i;

const PATCH_FLAGS =
  /^(-[a-zA-Z]*[puUcLW]|--(patch|unified|cc$|dd$|word-diff|color-words|binary|diff-merges|remerge|check|func))/;
const SUMMARY_FLAGS = /^(-s|--(stat(=.*)?|numstat|shortstat|name-only|name-status|no-patch|quiet|summary|raw))$/;

export function parseGitCall(args: string[]): GitCall {
  const call: GitCall = { folders: [], subcommand: "", args: [], isReconfigured: false };
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    if (!arg.startsWith("-") || arg === "--version") return { ...call, subcommand: arg, args: args.slice(at + 1) };
    if (arg === "-C") call.folders.push(args[at + 1] ?? "");
    else call.isReconfigured ||= !HARMLESS_OPTIONS.has(arg);
    if (GIT_VALUED.has(arg)) at++;
  }
  return call;
}

export function gitOnlyReads(all: string[]): boolean {
  const { subcommand, args, isReconfigured } = parseGitCall(all);
  // `--text` is a flag of its own, not a short form of `--textconv`.
  const flags = args.filter((arg) => arg !== "--text");
  if (isReconfigured || hasFlag(flags, UNSAFE_FLAGS) || args.some((arg) => /%G|%\(signature/.test(arg))) return false;
  const [first = "", second = ""] = args;
  switch (subcommand) {
    case "branch":
    case "tag": {
      // To `git tag`, -v checks a signature and -a makes a tag.
      const isListing = (arg: string): boolean =>
        LISTING_FLAG.test(arg) && !(subcommand === "tag" && /^-\w*[av]/.test(arg));
      const takesOperands = args.some((arg) => TAKES_OPERAND.test(arg));
      return args.every((arg) => (arg.startsWith("-") ? isListing(arg) : takesOperands));
    }
    case "remote":
      return args.length === 0 || (args.length === 1 && first === "-v") || first === "get-url";
    case "config":
      return args.length <= 2 && PLAIN_SETTING.test(first === "--get" ? second : args.length === 1 ? first : "");
    case "stash":
      return first === "list" || first === "show";
    case "worktree":
      return first === "list";
    case "reflog":
      return args.length === 0 || first === "show" || /^-(\d+|n)$/.test(first);
    case "grep":
      return !hasFlag(args, ["-O"]);
    default:
      return READ_ONLY_SUBCOMMANDS.has(subcommand);
  }
}

/** Whether it may print lines of files that its arguments do not name. */
export function gitPrintsText({ subcommand, args }: GitCall): boolean {
  const hasPatch = args.some((arg) => PATCH_FLAGS.test(arg));
  switch (subcommand) {
    case "diff":
    case "show":
      return hasPatch || !args.some((arg) => SUMMARY_FLAGS.test(arg));
    case "stash":
      return hasPatch || args[0] === "show";
    case "status":
    case "commit":
      return hasFlag(args, ["-v", "--verbose"]);
    case "add":
    case "checkout":
    case "reset":
    case "restore":
      return hasFlag(args, ["-p", "--patch"]);
    default:
      return (
        /^(grep|cat-file|archive|format-patch|range-diff|fast-export)$/.test(subcommand) ||
        (hasPatch && /^(log|reflog|whatchanged|diff-\w+)$/.test(subcommand))
      );
  }
}
