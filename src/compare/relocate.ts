// A Python environment and pnpm's launchers name their project by its absolute path. Left so, a check in a copy would
// test the user's own code.
import { basename, dirname, sep } from "node:path";

const PACKAGE_FILE = /(^|\/)(node_modules\/\.bin\/[^/]+|site-packages\/([^/]+\.(pth|egg-link)|__editable__[^/]*\.py))$/;
/** Larger files in these places are programs. */
const SCRIPT_BYTES = 200_000;

/** Of these files, the ones in which a package manager writes absolute paths. */
export function namingTheirPlace<File extends { path: string; stats: { size: number } }>(files: File[]): Set<File> {
  const environments = new Set(files.flatMap(({ path }) => (basename(path) === "pyvenv.cfg" ? dirname(path) : [])));
  const isLauncher = (path: string): boolean =>
    ["bin", "Scripts"].includes(basename(dirname(path))) && environments.has(dirname(dirname(path)));
  return new Set(
    files.filter(
      ({ path, stats }) =>
        stats.size <= SCRIPT_BYTES && (isLauncher(path) || PACKAGE_FILE.test(path.replaceAll(sep, "/"))),
    ),
  );
}

/** The text with each path in one of the folders `from` leading to the same place in `to`. */
export function relocated(text: string, from: string[], to: string[]): string {
  const folders = from
    .toSorted((a, b) => b.length - a.length)
    .map((root) => root.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const pattern = new RegExp(`(?<![\\w./-])(${folders.join("|")})(?=$|[\\s/\\\\:;"'])`, "g");
  return text.replace(pattern, (root) => to[from.indexOf(root)] ?? root);
}

/** The variables that lead into the workspace, such as the PATH of an active environment, as a copy needs them. */
export function relocatedVariables(env: NodeJS.ProcessEnv, from: string[], to: string[]): Record<string, string> {
  const moved = Object.entries(env).map(([name, value = ""]) => [name, relocated(value, from, to)] as const);
  return Object.fromEntries(moved.filter(([name, value]) => value !== env[name]));
}
