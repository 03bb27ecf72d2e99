import { join } from "node:path";
import { ToolError } from "../../agent/calls/tool.ts";
import { LIMITS } from "../../limits.ts";
import { createGlobFilter } from "./glob.ts";
import { decodeRecord, runRipgrep } from "../../files/ripgrep.ts";
import type { WorkspacePath, Workspace } from "./workspace.ts";

/** Lists the files under a folder, sorted, except those that git or the user's ignore file excludes. */
export async function listFiles(
  workspace: Workspace,
  assets: string,
  place: WorkspacePath,
  { signal, glob, args = [] }: { signal: AbortSignal; glob?: string; args?: string[] },
): Promise<{ names: string[]; finished: boolean }> {
  const toName = workspace.createNamer();
  const isWanted = createGlobFilter(workspace, place, glob);
  const names: string[] = [];
  const { finished, error } = await runRipgrep({
    assets,
    cwd: place.absolutePath,
    args: ["--files", ...args],
    separator: "\0",
    signal,
    onRecord(bytes) {
      const path = join(place.absolutePath, decodeRecord(bytes));
      if (isWanted(path) && !place.hides(path)) names.push(toName(path));
      return names.length < LIMITS.searchHits;
    },
  });
  if (error) throw new ToolError(error, "bad-arguments");
  return { names: names.sort(), finished };
}
