import { existsSync } from "node:fs";
import { readdir, readFile, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { analyseCommand } from "../../shell/analysis.ts";
import { createRelocator, EDITABLE_FILE } from "./relocate.ts";
import { findFolder, type WorkspaceSurvey } from "./survey.ts";

/** Where Poetry, Pipenv and virtualenvwrapper keep their environments, relative to the home folder. */
const ENVIRONMENT_FOLDERS = [
  ".cache/pypoetry/virtualenvs",
  "Library/Caches/pypoetry/virtualenvs",
  "AppData/Local/pypoetry/Cache/virtualenvs",
  ".local/share/virtualenvs",
  ".virtualenvs",
];
/** Matches an environment's folder of programs, or a path in it. */
const IN_ENVIRONMENT = /^(.+)[\\/](bin|Scripts)([\\/]|$)/;

/**
 * Finds the files through which `command`, run in a copy, might import the original code instead: an editable install
 * in an outside Python environment, or a monorepo's link to this package. They do no harm if the copy is mounted over
 * the original.
 */
export async function findWaysBack({ roots, folders }: WorkspaceSurvey, command: string): Promise<string[]> {
  const own = folders.slice(0, roots.length);
  const found: string[] = [];
  for (const modules of own.flatMap(listModulesAbove)) {
    for (const top of await listPaths(modules)) {
      for (const path of top.startsWith(join(modules, "@")) ? await listPaths(top) : [top]) {
        if (findFolder(own, await realpath(path).catch(() => path)) >= 0) found.push(path);
      }
    }
  }
  const names = [...own, ...roots];
  const stripWorkspacePaths = createRelocator(
    names,
    names.map(() => ""),
  );
  for (const environment of await listPythonEnvironments(own[0] ?? "", command)) {
    if (findFolder(names, environment) >= 0) continue;
    for (const version of [
      join(environment, "Lib"),
      ...(await listPaths(join(environment, "lib"), /^(python|pypy)/)),
    ]) {
      for (const folder of ["site-packages", "dist-packages"]) {
        for (const path of await listPaths(join(version, folder), EDITABLE_FILE)) {
          const text = (await readFile(path, "utf8").catch(() => "")).replaceAll("\\\\", "\\");
          if (stripWorkspacePaths(text) !== text) found.push(path);
        }
      }
    }
  }
  return [...new Set(found)];
}

/** The `node_modules` folders above a folder, the nearest first. */
export function listModulesAbove(folder: string): string[] {
  const parent = dirname(folder);
  if (parent === folder) return [];
  return [join(parent, "node_modules")].filter(existsSync).concat(listModulesAbove(parent));
}

async function listPythonEnvironments(cwd: string, command: string): Promise<Set<string>> {
  const { VIRTUAL_ENV, CONDA_PREFIX, PATH = "" } = process.env;
  const named = analyseCommand(command)
    .words.flatMap((word) => word.split(delimiter))
    .flatMap((path) => IN_ENVIRONMENT.exec(path)?.[1] ?? []);
  const managed = await Promise.all(ENVIRONMENT_FOLDERS.map((folder) => listPaths(join(homedir(), folder))));
  const all = [
    VIRTUAL_ENV,
    CONDA_PREFIX,
    "~/.local",
    ...PATH.split(delimiter).map(dirname),
    ...named,
    ...managed.flat(),
  ];
  return new Set(all.flatMap((path) => (path ? resolve(cwd, path.replace(/^~/, homedir())) : [])));
}

async function listPaths(folder: string, wanted = /./): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.filter((name) => wanted.test(name)).map((name) => join(folder, name));
}
