// Recognises commands that delete work which no checkpoint could bring back, such as stashes or the repository itself.
import { parseGitCall } from "./git.ts";
import { hasFlag } from "./programs.ts";
import { CommandReach } from "./reach.ts";
import { type ShellDialect, joinWords, programName, type ShellWord } from "./script.ts";

/** Matches `.git`, or a pattern or folder that includes it. Git's lock files are exempt. */
const REPOSITORY = /(^|\/)\.git(\/(?!.*\.lock$)|$)|^(\.\/)?\.[*?[]|^("?\$\{?PWD\}?"?|\.{1,2})\/?$/;

/** Returns the first command in the line that would destroy such work. */
export function findLoss(line: string, dialect: ShellDialect): string | undefined {
  const found = new CommandReach(line, dialect).commands.find(destroysWork);
  return found && joinWords(found);
}

function destroysWork([program, ...words]: ShellWord[]): boolean {
  const texts = words.map(({ text }) => text);
  const name = programName(program?.text);
  if (name === "rm" || name === "shred") return texts.some((text) => REPOSITORY.test(text));
  // Without a test such as `-name`, `find -delete` deletes the contents of `.git` too.
  if (name === "find")
    return texts.includes("-delete") && !texts.some((text) => /^-i?(name|path|regex|empty)$/.test(text));
  if (name !== "git") return false;
  const { subcommand, args } = parseGitCall(texts);
  const [action = ""] = args;
  switch (subcommand) {
    case "clean":
      return hasFlag(args, ["-x", "-X"]) && !hasFlag(args, ["-n", "--dry-run"]);
    case "stash":
      return action === "drop" || action === "clear";
    case "reflog":
      return action === "expire" || action === "delete";
    case "branch":
      return hasFlag(args, ["-D"]) || (hasFlag(args, ["-d", "--delete"]) && hasFlag(args, ["-f", "--force"]));
    case "gc":
      return hasFlag(args, ["--prune"]);
    case "update-ref":
      return hasFlag(args, ["-d"]);
    default:
      return /^(prune|filter-branch|filter-repo)$/.test(subcommand);
  }
}
