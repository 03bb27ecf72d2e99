// Expands `/review` into a diff and a request to find its faults without changing anything.
import * as l10n from "@vscode/l10n";
import type { Expansion } from "../../agent/guidance/guide.ts";
import { isSecret } from "../../files/special-files.ts";
import { LIMITS } from "../../limits.ts";
import { Git } from "../../files/git.ts";
import type { Workspace } from "../files/workspace.ts";

const DIFF = ["-c", "core.quotePath=false", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--relative"];
const USUAL_BASES = ["origin/HEAD", "main", "master"];
const REQUEST = `Read the changed code in its context, and what calls it. Look for wrong behaviour, regressions, unhandled cases, security holes and missing tests; skip matters of taste.
Report each finding, worst first, starting with its place as \`path:line\`, then what goes wrong, for which input, and the fix. If you find nothing, say so and what you checked.`;

interface Range {
  /** Describes the range to the model. */
  about: string;
  /** One commit, which is compared with the files as they are, or two. */
  commits: string[];
}

type AskGit = (...args: string[]) => Promise<string | undefined>;

/** `given` may start with a branch or a range. The rest says what to look at. Throws where there is nothing to review. */
export async function prepareReview(workspace: Workspace, given: string): Promise<Expansion> {
  const git: AskGit = async (...args) =>
    (await new Git(workspace.roots).ask(workspace.firstRoot, args))?.replace(/\n$/, "");
  if ((await git("rev-parse", "--verify", "HEAD")) === undefined) {
    throw new Error(l10n.t("A review needs a git repository with at least one commit."));
  }
  const [word = ""] = given.split(/\s/, 1);
  const named = word === "" || word.startsWith("-") ? undefined : await findRange(git, word);
  if (!named && word === given && /^[\w./~^@-]+$/.test(word) && (await workspace.locate(word)).kind === "missing") {
    throw new Error(l10n.t("There is no branch or commit {0}.", word));
  }
  const { about, commits } = named ?? { about: "the uncommitted changes", commits: ["HEAD"] };
  const { text, leftOut } = await readDiff(workspace, git, commits);
  if (text === "")
    throw new Error(l10n.t("There are no changes to review. To review a branch, name its base: /review main"));

  const notes = leftOut.length > 0 && `Left out as secret, ignored, binary or too large: ${leftOut.join(", ")}`;
  const focus = given.slice(named ? word.length : 0).trim();
  const commands = workspace.rights().sandbox
    ? "Commands can write only under $SCRATCH."
    : "Only commands that read, such as git log, can run: no tests or scripts.";
  const command = `git diff ${commits.join(" ")}`;
  return {
    text: [`Review ${about}, shown in the diff above. Change nothing. ${commands}`, REQUEST, notes, focus]
      .filter(Boolean)
      .join("\n"),
    readOnly: true,
    mentions: [{ kind: "text", label: "git diff", text, source: { kind: "command", command }, inText: true }],
  };
}

/**
 * Resolves the argument of `/review`. Usually it is the base to compare with, as in `/review main`. If it names the
 * current branch, or one that is strictly ahead of it, that branch is the one reviewed.
 */
async function findRange(git: AskGit, word: string): Promise<Range | undefined> {
  const resolve = (name: string): Promise<string | undefined> =>
    git("rev-parse", "--verify", "--quiet", `${name}^{commit}`);
  const [from = "", to] = word.split(/\.{2,3}/);
  const [start, end, head] = await Promise.all([from || "HEAD", to || "HEAD", "HEAD"].map(resolve));
  const base = start && end && (await git("merge-base", start, end));
  if (!start || !end || !base) return undefined;
  if (to === undefined && word === (await git("branch", "--show-current")) && !USUAL_BASES.includes(word)) {
    for (const usual of USUAL_BASES) if (await resolve(usual)) return findRange(git, usual);
  }
  const tip = to === undefined && base === head && start !== head ? start : end;
  if (tip === head) return { about: `what this branch changes against ${from}`, commits: [base] };
  return { about: `${word}, which is not checked out (the files show other code)`, commits: [base, tip] };
}

async function readDiff(
  workspace: Workspace,
  git: AskGit,
  commits: string[],
): Promise<{ text: string; leftOut: string[] }> {
  const list = async (...args: string[]): Promise<string[]> => (await git(...args))?.split("\0").filter(Boolean) ?? [];
  const findShown = async (name: string): Promise<string | undefined> => {
    const place = await workspace.locate(`./${name}`).catch(() => undefined);
    return place && !place.aliases.some(isSecret) ? place.absolutePath : undefined;
  };
  const leftOut: string[] = [];
  for (const name of await list(...DIFF, "--name-only", "--no-renames", "-z", ...commits, "--")) {
    if (!(await findShown(name))) leftOut.push(name);
  }
  const tracked = await git(...DIFF, ...commits, "--", ".", ...leftOut.map((name) => `:(exclude,literal)${name}`));
  if (tracked === undefined) throw new Error(l10n.t("git diff failed, or took too long."));

  const diffs = [tracked];
  const untracked = commits.length === 1 ? await list("ls-files", "--others", "--exclude-standard", "-z") : [];
  if (untracked.length > LIMITS.reviewedFiles) {
    throw new Error(l10n.t("{0} files are new. Add those that are not yours to .gitignore first.", untracked.length));
  }
  for (const name of untracked) {
    const path = await findShown(name);
    const text = path && (await workspace.files.read(path).catch(() => undefined));
    if (text === undefined || text.length > LIMITS.guidanceBytes) leftOut.push(name);
    else diffs.push(formatNewFile(name, text));
  }
  return { text: diffs.filter(Boolean).join("\n"), leftOut };
}

function formatNewFile(name: string, text: string): string {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const head = [`diff --git a/${name} b/${name}`, "--- /dev/null", `+++ b/${name}`, `@@ -0,0 +1,${lines.length} @@`];
  return [...head, ...lines.map((line) => `+${line}`)].join("\n");
}
