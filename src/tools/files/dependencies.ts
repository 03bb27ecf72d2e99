// Recognises dependency sources outside the workspace, such as Go's module cache. They may be read, never written.
import { readdir, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, sep } from "node:path";
import { findPathWithin } from "../../files/real-path.ts";

interface Ecosystem {
  /** A file that shows that the project uses it. */
  manifest: RegExp;
  contains: (realPath: string, root: string) => Promise<boolean> | boolean;
}

const ECOSYSTEMS: Ecosystem[] = [
  { manifest: /^go\.(mod|work)$/, contains: async (path) => isInAny(path, await listGoFolders()) },
  { manifest: /^Cargo\.toml$/, contains: (path) => isInAny(path, listRustFolders()) },
  { manifest: /^package\.json$/, contains: async (path, root) => isInAny(path, await listNodeFolders(root)) },
  {
    // Which interpreter the project uses cannot be known without running something, so any one's library counts.
    manifest: /^(pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Pipfile)$/,
    contains: (path) => /\/lib(64)?\/(python\d[\d.]*|site-packages)(\/|$)/i.test(path.replaceAll(sep, "/")),
  },
  { manifest: /^Gemfile$/, contains: (path) => /\/\d[\d.]*\/gems(\/|$)/.test(path.replaceAll(sep, "/")) },
];

export async function isDependencySource(realPath: string, roots: string[]): Promise<boolean> {
  for (const root of roots) {
    for (const { manifest, contains } of ECOSYSTEMS) {
      if ((await contains(realPath, root)) && (await listNearbyNames(root)).some((name) => manifest.test(name)))
        return true;
    }
  }
  return false;
}

/** Lists names in the root and two levels above and below it, which covers a monorepo and any package of one. */
async function listNearbyNames(root: string): Promise<string[]> {
  const above = [dirname(root), dirname(dirname(root))];
  return (await Promise.all([listNames(root, 2), ...above.map((folder) => listNames(folder, 0))])).flat();
}

async function listNames(folder: string, depth: number): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  // A dependency's own manifest says nothing of the project.
  const inner = depth > 0 ? entries.filter((entry) => entry.isDirectory() && entry.name !== "node_modules") : [];
  const below = await Promise.all(inner.map(({ name }) => listNames(join(folder, name), depth - 1)));
  return [...entries.map(({ name }) => name), ...below.flat()];
}

async function isInAny(path: string, folders: string[]): Promise<boolean> {
  return (await resolveExisting(folders)).some((folder) => findPathWithin(folder, path) !== undefined);
}

async function resolveExisting(paths: string[]): Promise<string[]> {
  return (await Promise.all(paths.map((path) => realpath(path).catch(() => [])))).flat();
}

async function listGoFolders(): Promise<string[]> {
  const { GOMODCACHE, GOPATH, GOROOT, PATH = "" } = process.env;
  const program = process.platform === "win32" ? "go.exe" : "go";
  const [go] = await resolveExisting(PATH.split(delimiter).map((folder) => join(folder, program)));
  const home = GOROOT || (go && dirname(dirname(go)));
  const modules = GOMODCACHE || join(GOPATH?.split(delimiter)[0] || join(homedir(), "go"), "pkg", "mod");
  const hasLibrary = home && (await resolveExisting([join(home, "src", "runtime")])).length > 0;
  return hasLibrary ? [modules, join(home, "src")] : [modules];
}

function listRustFolders(): string[] {
  const cargo = process.env.CARGO_HOME || join(homedir(), ".cargo");
  const rustup = process.env.RUSTUP_HOME || join(homedir(), ".rustup");
  return [join(cargo, "registry", "src"), join(cargo, "git", "checkouts"), join(rustup, "toolchains")];
}

/** Lists the node_modules folders that Node would search. A link counts only if its target has that name too. */
async function listNodeFolders(root: string): Promise<string[]> {
  const folders = [root];
  for (let folder = root; dirname(folder) !== folder; folder = dirname(folder)) folders.push(dirname(folder));
  const real = await resolveExisting(folders.map((folder) => join(folder, "node_modules")));
  return real.filter((folder) => basename(folder) === "node_modules");
}
