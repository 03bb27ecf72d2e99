import { basename, isAbsolute } from "node:path";
import picomatch from "picomatch";
import { findPathWithin } from "../../files/real-path.ts";
import type { WorkspacePath, Workspace } from "./workspace.ts";

/**
 * Tests files against a glob, which may start at the searched folder or at the workspace. It is not given to ripgrep,
 * where it would bring back what .gitignore leaves out.
 */
export function createGlobFilter(
  workspace: Workspace,
  place: WorkspacePath,
  glob: string | undefined,
): (absolutePath: string) => boolean {
  if (!glob) return () => true;
  const toName = workspace.createNamer();
  const patterns = glob.split(/,\s*(?![^{]*\})/).filter(Boolean);
  const createMatcher = (some: string[]): picomatch.Matcher => picomatch(some.flatMap(expandPattern), { dot: true });
  const wanted = patterns.filter((each) => !each.startsWith("!"));
  const [isWanted, isUnwanted] = [
    createMatcher(wanted),
    createMatcher(patterns.filter((each) => each.startsWith("!"))),
  ];
  return (path) => {
    const names = [
      basename(path),
      findPathWithin(place.absolutePath, path) ?? "",
      toName(path),
      ...(isAbsolute(glob) ? [path] : []),
    ];
    return (wanted.length === 0 || names.some((name) => isWanted(name))) && !names.some((name) => isUnwanted(name));
  };
}

/** Brackets may be part of a name, as in `app/(shop)/[id]`, and a bare name may be a folder's. */
function expandPattern(pattern: string): string[] {
  const glob = pattern.replace(/^!?(\.\/)?/, "").replace(/\/$/, "/**");
  if (glob === "") return [];
  const spellings = [glob, glob.replace(/[()[\]]/g, "\\$&")];
  return glob.includes("*") ? spellings : spellings.flatMap((each) => [each, `${each}/**`]);
}
