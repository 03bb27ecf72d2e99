import { lstatSync, readlinkSync } from "node:fs";
import { rename, symlink } from "node:fs/promises";

/** A guarded path that is a link, or missing. Nothing can be mounted over it, so a change there is undone afterwards. */
export interface Unmountable {
  path: string;
  /** Where it leads. Absent: it does not exist. */
  link?: string;
}

export function unmountableOf(paths: string[]): Unmountable[] {
  return paths.flatMap((path): Unmountable[] => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return [{ path }];
    return stats.isSymbolicLink() ? [{ path, link: readlinkSync(path) }] : [];
  });
}

/** Gives the paths that had changed. What is found there may be the user's, so it is only renamed, with `suffix`. */
export async function undoChanges(before: Unmountable[], suffix: string): Promise<string[]> {
  const changed = before.filter(({ path, link }) => {
    const [now] = unmountableOf([path]);
    return now === undefined || now.link !== link;
  });
  for (const { path, link } of changed) {
    await rename(path, `${path}.${suffix}`).catch(() => undefined);
    if (link !== undefined) await symlink(link, path).catch(() => undefined);
  }
  return changed.map(({ path }) => path);
}
