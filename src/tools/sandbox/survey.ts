import * as l10n from "@vscode/l10n";
import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, sep } from "node:path";
import { LIMITS } from "../../limits.ts";
import { createEntryClassifier } from "../../files/special-files.ts";

/** Dependencies are skipped, because their certificates and sample keys are not secrets and programs need them. */
const DEPENDENCIES = new Set(["node_modules", "site-packages"]);

interface SurveyedFolder {
  absolutePath: string;
  /** Whether an ignore file covers a path. */
  hides: (path: string, isFolder: boolean) => boolean;
}

export interface FolderSurvey {
  /** The secret and ignored paths. A folder stands for all that it holds. */
  hidden: { path: string; isFolder: boolean }[];
  /** Paths to keep read-only, because they grant rights or make the editor or git start a program. */
  guarded: string[];
  /** Each `.git`, be it a folder or a file that points to one. */
  repositories: string[];
  links: string[];
}

/** Walks a folder for the paths to protect from commands. It follows no links, and throws at too many files. */
export async function surveyFolder({ absolutePath, hides }: SurveyedFolder): Promise<FolderSurvey> {
  const found: FolderSurvey = { hidden: [], guarded: [], repositories: [], links: [] };
  const classify = createEntryClassifier();
  let seen = 0;
  const visit = async (folder: string): Promise<void> => {
    const entries: Dirent[] = await readdir(folder, { withFileTypes: true }).catch((error: NodeJS.ErrnoException) => {
      // An unlistable folder is hidden whole, since a program could still open a secret in it by name.
      if (error.code !== "ENOENT") found.hidden.push({ path: folder, isFolder: true });
      return [];
    });
    seen += entries.length;
    if (seen > LIMITS.surveyedFiles)
      throw new RangeError(l10n.t("{0} holds over {1} files.", absolutePath, LIMITS.surveyedFiles));
    const parent = basename(folder);
    const inner: string[] = [];
    for (const entry of entries) {
      const [path, isFolder] = [folder + sep + entry.name, entry.isDirectory()];
      const kind = classify(parent, entry.name, isFolder);
      if (entry.name === ".git") found.repositories.push(path);
      else if (kind === "secret" || hides(path, isFolder)) found.hidden.push({ path, isFolder });
      else {
        if (kind === "guarded") found.guarded.push(path);
        if (entry.isSymbolicLink()) found.links.push(path);
        if (isFolder && !DEPENDENCIES.has(entry.name)) inner.push(path);
      }
    }
    await Promise.all(inner.map(visit));
  };
  await visit(absolutePath);
  return found;
}

/** Whether a survey of a folder above would come upon this path. */
export function isSurveyed(path: string): boolean {
  return !path.split(sep).some((name) => name === ".git" || DEPENDENCIES.has(name));
}
