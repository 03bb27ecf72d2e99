// Where rules, skills and prompts are looked for, and which of those files may be read without asking.
import * as l10n from "@vscode/l10n";
import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, join, relative, sep } from "node:path";
import { ToolError } from "../../agent/calls/tool.ts";
import { findUserHome, type Warn } from "../../agent/guidance/guide.ts";
import { assertDecodedIntact } from "../../files/disk.ts";
import { findRepository } from "../../files/git.ts";
import { findPathWithin, resolveRealPath } from "../../files/real-path.ts";
import { holdsRights, isSecret } from "../../files/special-files.ts";
import { withLineFeeds } from "../../text.ts";
import { LIMITS } from "../../limits.ts";
import type { Workspace } from "../files/workspace.ts";

export interface GuidanceFolder {
  path: string;
  /** The repository's root. Links that leave it are not followed. Absent for the user's home folder. */
  top?: string;
}

export class GuidancePlaces {
  readonly workspace: Workspace;
  readonly home: GuidanceFolder = { path: findUserHome() };

  constructor(workspace: Workspace) {
    this.workspace = workspace;
  }

  /** Lists every folder from the repository's root down to each workspace folder. */
  projectFolders(): GuidanceFolder[] {
    const folders = this.workspace.roots.flatMap((root) => {
      const top = findRepository(root) ?? root;
      return [top, ...listFoldersBelow(top, root)].map((path) => [path, { path, top }] as const);
    });
    return [...new Map(folders).values()];
  }

  /** Gives a path as the user and the model would write it. */
  describePath(path: string, { top }: GuidanceFolder): string {
    const inHome = findPathWithin(this.home.path, path);
    if (top === undefined && inHome !== undefined) return `~/${inHome}`;
    if (this.#isInWorkspace(path)) return this.workspace.createNamer()(path);
    return relative(this.workspace.firstRoot, path).replaceAll(sep, "/");
  }

  /** Returns undefined for a file that may not be read. Also warns where one is too large or unreadable. */
  async read(path: string, folder: GuidanceFolder, warn: Warn): Promise<string | undefined> {
    const stats = await stat(path).catch(() => undefined);
    if (!stats?.isFile() || !(await this.#mayRead(path, folder))) return undefined;
    const name = this.describePath(path, folder);
    if (stats.size > LIMITS.guidanceBytes) {
      warn(l10n.t("{0} is left out: it is larger than {1} KB.", name, LIMITS.guidanceBytes / 1024));
      return undefined;
    }
    try {
      const text = (await this.workspace.files.read(path)) ?? "";
      await assertDecodedIntact(path, text);
      return withLineFeeds(text).trim();
    } catch (error) {
      const { code = "" } = error as NodeJS.ErrnoException;
      warn(
        error instanceof ToolError
          ? l10n.t("{0} is left out: it is not UTF-8 text. Save it as UTF-8.", name)
          : l10n.t("{0} is left out: it cannot be read ({1}).", name, code),
      );
      return undefined;
    }
  }

  /** These files are read without approval, so a repository must not be able to link one to a secret. */
  async #mayRead(path: string, { top }: GuidanceFolder): Promise<boolean> {
    const real = await resolveRealPath(path);
    if ([path, real].some((alias) => isSecret(alias) || holdsRights(alias))) return false;
    const isReachable = (await this.workspace.locate(path).catch(() => undefined)) !== undefined;
    if (isReachable || this.#isInWorkspace(path) || this.#isInWorkspace(real)) return isReachable;
    if (top === undefined) return true;
    // Above the workspace, only guidance files may be read.
    return /\.md$|\.clinerules$|(^|\/)skills\//i.test(findPathWithin(await resolveRealPath(top), real) ?? "");
  }

  #isInWorkspace(path: string): boolean {
    return this.workspace.roots.some((root) => findPathWithin(root, path) !== undefined);
  }
}

/** Lists the folders on the way from `top` to `path`, without `top` and with `path`. */
export function listFoldersBelow(top: string, path: string): string[] {
  const names = findPathWithin(top, path)?.split("/").filter(Boolean) ?? [];
  return names.map((_name, index) => join(top, ...names.slice(0, index + 1)));
}

/** Lists full paths in order. A missing folder gives none. */
export async function listFolder(folder: string): Promise<string[]> {
  const names = existsSync(folder) ? await readdir(folder).catch(() => []) : [];
  return names.sort().map((name) => join(folder, name));
}

/** The file of that name in any letter case. */
export async function findFile(folder: string, name: string): Promise<string | undefined> {
  return (await listFolder(folder)).find((path) => basename(path).toLowerCase() === name.toLowerCase());
}
