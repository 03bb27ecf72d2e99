// Rewrites absolute paths for a copy of the workspace. Python environments, pnpm's launchers and pasted tracebacks hold
// the project's absolute path, which would otherwise lead from the copy back to the user's own code.
import { homedir } from "node:os";
import { basename, dirname, sep } from "node:path";
import type { CopyEntry } from "./survey.ts";

/** The files in `site-packages` by which an editable install names its project. */
export const EDITABLE_FILE = /^(.+\.(pth|egg-link)|__editable__.*\.py)$/;
/** A larger file is taken to be a binary rather than a script, and is not rewritten. */
const SCRIPT_BYTES = 200_000;
const BEFORE_PATH = String.raw`(?:(?<![\w./-])|(?<=file://))`;
/** A full stop may end the sentence, and Chinese text needs no space after a path. */
const AFTER_PATH = String.raw`(?=$|[\s/\\:;,"'\x60)\]>&|，。；：）]|\.(?:\s|$))`;

/** The files in which a package manager writes absolute paths. */
export function listSelfNamingFiles(entries: CopyEntry[]): CopyEntry[] {
  const environments = new Set(entries.flatMap(({ path }) => (basename(path) === "pyvenv.cfg" ? dirname(path) : [])));
  return entries.filter(({ path, stats }) => {
    if (!stats.isFile() || stats.size > SCRIPT_BYTES) return false;
    const [folder, above] = [basename(dirname(path)), dirname(dirname(path))];
    if (folder === "site-packages") return EDITABLE_FILE.test(basename(path));
    if (folder === ".bin") return basename(above) === "node_modules";
    return ["bin", "Scripts"].includes(folder) && environments.has(above);
  });
}

/** Returns a function that rewrites each path under `from[i]` in a text to the same path under `to[i]`. */
export function createRelocator(from: string[], to: string[]): (text: string) => string {
  const targets = new Map<string, string>();
  const isWindows = sep === "\\";
  const normalise = (path: string): string => (isWindows ? path.toLowerCase() : path);
  for (const [at, folder] of from.entries()) {
    const target = to[at] ?? folder;
    targets.set(normalise(folder), target);
    if (isWindows) targets.set(normalise(folder.replaceAll(sep, "/")), target.replaceAll(sep, "/"));
    else if (folder.startsWith(homedir() + sep)) targets.set(folder.replace(homedir(), "~"), target);
  }
  const choices = [...targets.keys()]
    .sort((a, b) => b.length - a.length)
    .map((path) => path.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const pattern = new RegExp(`${BEFORE_PATH}(?:${choices.join("|")})${AFTER_PATH}`, isWindows ? "gi" : "g");
  return (text) => text.replace(pattern, (path) => targets.get(normalise(path)) ?? path);
}
