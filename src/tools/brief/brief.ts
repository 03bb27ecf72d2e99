// Writes the opening brief (git's state, a file map, where the task's names are defined), which saves the model a turn.
import { join } from "node:path";
import type { Shaper } from "../../context/index.ts";
import { Git, mayBeInWorkTree } from "../../files/git.ts";
import { isSecret } from "../../files/special-files.ts";
import { LIMITS } from "../../limits.ts";
import { clip, listNames } from "../../text.ts";
import { listFiles } from "../files/list-files.ts";
import type { Workspace } from "../files/workspace.ts";
import type { DefinitionLookup } from "../symbols/lookup.ts";
import { describeNamedDefinitions } from "./defined.ts";
import { drawFileMap } from "./map.ts";

const SECTION_CHARS = { git: 240, defined: 1100, map: 900 };

export interface BriefSources {
  workspace: Workspace;
  lookup: DefinitionLookup;
  shaper: Shaper;
  /** The folder of the build's own files, from which ripgrep is found. */
  assets: string;
}

const LISTED_CHANGES = 5;
const GIT_STATUS_ARGS = ["status", "--porcelain", "--branch", "-z", "--no-renames", "--ignore-submodules=dirty", "."];

/** The brief has at most `LIMITS.briefTokens`. A part that takes longer than `LIMITS.briefMs` is left out. */
export async function writeOpeningBrief(sources: BriefSources, task: string, stop: AbortSignal): Promise<string> {
  const { workspace, lookup, shaper, assets } = sources;
  const signal = AbortSignal.any([stop, AbortSignal.timeout(LIMITS.briefMs)]);
  const root = await workspace.locate(workspace.firstRoot);
  const isShown = (path: string): boolean =>
    !root.hides(join(root.absolutePath, path), path.endsWith("/")) && !isSecret(join(root.absolutePath, path));
  const [git, listing, defined] = await Promise.all([
    describeGitState(root.absolutePath, isShown, signal),
    listFiles(workspace, assets, root, { signal, args: ["--glob=!.*"] }).catch(() => undefined),
    describeNamedDefinitions(lookup, task, signal).catch(() => []),
  ]);
  const paths = listing?.names.filter((path) => !isSecret(path)) ?? [];
  const heading = listing?.finished ? "Files:" : "Some of the files:";

  // The parts are cut by characters but the limit is in tokens, so they shrink until the brief fits.
  // Swedish ("sv") writes a date as YYYY-MM-DD.
  for (let scale = 1; ; scale *= 0.8) {
    const lines = [
      `[Workspace on ${new Date().toLocaleDateString("sv")}. ${clip(git, Math.ceil(SECTION_CHARS.git * scale))}`.trimEnd(),
      ...(paths.length > 0 ? [heading, drawFileMap(paths, Math.floor(SECTION_CHARS.map * scale))] : []),
      ...(defined.length > 0 ? ["Defined:", ...keepLinesWithin(defined, SECTION_CHARS.defined * scale)] : []),
    ];
    const text = `${lines.join("\n")}]`;
    const [tokens = 0] = await shaper.count([text]);
    if (tokens <= LIMITS.briefTokens) return text;
  }
}

function keepLinesWithin(lines: string[], chars: number): string[] {
  let room = chars;
  return lines.filter((line) => line.length <= room && (room -= line.length) >= 0);
}

/** The branch and what is uncommitted. Empty outside a repository, without git, or where git is too slow. */
async function describeGitState(cwd: string, isShown: (path: string) => boolean, signal: AbortSignal): Promise<string> {
  if (!mayBeInWorkTree(cwd)) return "";
  const git = new Git([cwd], signal);
  const [status, prefix] = await Promise.all([
    git.askWithoutFilters(cwd, GIT_STATUS_ARGS),
    git.ask(cwd, ["rev-parse", "--show-prefix"]),
  ]);
  if (!status || prefix === undefined) return "";
  const [head = "", ...changes] = status.split("\0").filter(Boolean);
  const branch = head.replace(/^## (No commits yet on )?|\.\.\..*/g, "");
  // Git names files from the repository's root, of which the workspace may be one package.
  const paths = changes.map((change) => change.slice(3 + prefix.replace(/\n$/, "").length) || "./").filter(isShown);
  return `Git: ${branch}, ${paths.length === 0 ? "clean" : `uncommitted: ${listNames(paths, LISTED_CHANGES, " ")}`}`;
}
