import { stat } from "node:fs/promises";
import { basename, resolve, sep } from "node:path";
import { listUsedPaths } from "../../context/index.ts";
import type { Event } from "../../conversation/events.ts";

/**
 * Finds the file for each name in a transcript. A name is a path in the workspace, or the end of exactly one path that
 * the conversation read or changed. The names come from a model, so no other path is ever accessed.
 */
export function locateFiles(
  roots: string[],
  events: readonly Event[],
  names: string[],
): Promise<(string | undefined)[]> {
  const used = [...new Set(events.flatMap(listUsedPaths))];
  return Promise.all(
    names.map(async (name) => {
      const endings = used.filter((path) => `/${path}`.endsWith(`/${name}`) || path === name);
      const inside = listCandidates(roots, name).filter((path) =>
        roots.some((root) => path.startsWith(resolve(root) + sep)),
      );
      const known = endings.length === 1 ? endings.flatMap((path) => listCandidates(roots, path)) : [];
      for (const path of [...inside, ...known]) {
        if ((await stat(path).catch(() => undefined))?.isFile()) return path;
      }
      return undefined;
    }),
  );
}

/** A path may be relative to the first root, or start with the name of another root. */
function listCandidates(roots: string[], name: string): string[] {
  const [head, ...rest] = name.split("/");
  const named = roots.length > 1 ? roots.filter((root) => basename(root) === head) : [];
  return [...roots.slice(0, 1).map((root) => resolve(root, name)), ...named.map((root) => resolve(root, ...rest))];
}
