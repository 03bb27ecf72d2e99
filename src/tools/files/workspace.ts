import * as l10n from "@vscode/l10n";
import type ignore from "ignore";
import { existsSync, type Stats } from "node:fs";
import { lstat, mkdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Files } from "../../files/files.ts";
import type { Rights } from "../../agent/settings.ts";
import { type ToolContext, ToolError } from "../../agent/calls/tool.ts";
import { refusal } from "../refusal.ts";
import { Secrets } from "../secrets/secrets.ts";
import { assertValidOnWindows, isNetworkPath, translateGitBashPath } from "../../files/windows-paths.ts";
import { isDependencySource } from "./dependencies.ts";
import { readIgnoreFile } from "../../files/project-files.ts";
import { findPathWithin, resolveRealPath, unlessMissing } from "../../files/real-path.ts";
import { IGNORE_FILE, isSecret } from "../../files/special-files.ts";

const LONGEST_PATH = 4096;
/** Matches the scratch folder's variable, as the prompt and each shell write it. */
const SCRATCH = /^(\$SCRATCH|\$\{SCRATCH\}|\$env:SCRATCH|%SCRATCH%)(?=[\\/]|$)/;

/** A path that the user's rights allow the model to reach. */
export interface WorkspacePath {
  /** The name by which the model should refer to it. */
  name: string;
  /** The path that the editor uses: the workspace folder as the user opened it, with links resolved below that. */
  absolutePath: string;
  /** The path as it was asked for, and with links resolved. A rule that covers either one applies. */
  aliases: string[];
  kind: "file" | "folder" | "missing";
  /** True for a dependency's source outside the workspace. */
  readOnly: boolean;
  /** Whether an ignore file covers something at or below this place. */
  hides(absolutePath: string, isFolder?: boolean): boolean;
}

interface Area {
  path: string;
  realPath: string;
  /** Absent without an ignore file, so that walks of the workspace can skip the test. */
  ignored?: ignore.Ignore;
}

/** Decides which files the model may reach, and what they are called. */
export class Workspace {
  readonly roots: string[];
  readonly firstRoot: string;
  /** A folder outside the project for the model's own scripts and output. It exists once `makeScratch` has run. */
  readonly scratch: string;
  readonly files: Files;
  readonly rights: () => Rights;
  readonly secrets: Secrets;
  /** In a copy of the workspace, this maps the original's paths into the copy. */
  readonly #relocate: (path: string) => string;
  readonly #grantedSecrets = new Set<string>();

  constructor(
    roots: string[],
    files: Files,
    rights: () => Rights,
    scratch: string,
    secrets = new Secrets(roots),
    relocate = (path: string): string => path,
  ) {
    this.#relocate = relocate;
    this.roots = roots.map((root) => resolve(root));
    const [firstRoot] = this.roots;
    if (firstRoot === undefined) throw new RangeError("A workspace needs a folder.");
    this.firstRoot = firstRoot;
    this.scratch = scratch;
    this.files = files;
    this.rights = rights;
    this.secrets = secrets;
  }

  /** Throws for what is outside the workspace, ignored, or neither a file nor a folder. */
  async locate(path: string): Promise<WorkspacePath> {
    if (path.length > LONGEST_PATH || path.includes("\0")) throw new ToolError("Not a valid path.", "bad-arguments");
    const asked = this.#toAbsolute(path);
    assertValidOnWindows(asked);
    const areas = await this.#loadAreas();
    const isForeignHost =
      isNetworkPath(asked) &&
      areas.every((each) => [each.path, each.realPath].every((root) => findPathWithin(root, asked) === undefined));
    const realPath = isForeignHost ? asked : await resolveRealPath(asked);
    const area = areas.find((candidate) => findPathWithin(candidate.realPath, realPath) !== undefined);
    if (!area && (isForeignHost || !(await isDependencySource(realPath, this.roots)))) {
      const text = l10n.t(
        "{0} is outside the workspace. The setting allowedDirectories, or --allow-dir, admits a folder.",
        path,
      );
      const advice =
        "Use $SCRATCH for files of your own. The user can admit a folder with allowedDirectories or --allow-dir.";
      throw new ToolError(`${path} is outside the workspace. ${advice}`, "denied", { text });
    }
    const absolutePath = area ? join(area.path, findPathWithin(area.realPath, realPath) ?? "") : realPath;
    const stats = await stat(realPath).catch(unlessMissing);
    const hides: WorkspacePath["hides"] = (inner, isFolder) => areas.some((each) => isIgnored(each, inner, isFolder));
    const aliases = [asked, realPath];
    if (aliases.some((alias) => hides(alias, stats?.isDirectory()))) {
      throw new ToolError(`${path} is excluded by ${IGNORE_FILE}.`, "denied", {
        text: l10n.t("{0} is excluded by {1}.", path, IGNORE_FILE),
      });
    }
    return {
      name: this.createNamer()(absolutePath),
      absolutePath,
      aliases,
      kind: readKind(stats, path),
      readOnly: !area,
      hides,
    };
  }

  async locateToWrite(path: string): Promise<WorkspacePath> {
    const place = await this.locate(path);
    if (place.kind === "folder") throw new ToolError(`${place.name} is a directory.`);
    if (place.readOnly) {
      const text = l10n.t("{0} belongs to a dependency outside the workspace, and can only be read.", path);
      throw new ToolError(`${path} belongs to a dependency outside the workspace, and can only be read.`, "denied", {
        text,
      });
    }
    if (findPathWithin(this.scratch, place.absolutePath) !== undefined) await this.makeScratch();
    return place;
  }

  async makeScratch(): Promise<string> {
    await mkdir(this.scratch, { recursive: true, mode: 0o700 });
    // All users share the temporary folder, and a resumed conversation comes back to the same name.
    const stats = await lstat(this.scratch);
    if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) {
      throw new ToolError(`The scratch folder ${this.scratch} is a link or another user's. The user must remove it.`);
    }
    return this.scratch;
  }

  /** The roots and the allowed directories that exist. */
  async writablePlaces(): Promise<WorkspacePath[]> {
    const places = await Promise.all([...this.roots, ...this.#allowedDirectories()].map((path) => this.locate(path)));
    return places.filter(({ kind }) => kind === "folder");
  }

  /** Locates the path, or without one every root that is not inside another. */
  async locateOrRoots(path: string | undefined): Promise<WorkspacePath[]> {
    if (path && path !== ".") return [await this.locate(path)];
    const isNested = (root: string): boolean => this.roots.some((other) => findPathWithin(other, root));
    return Promise.all(this.roots.filter((root) => !isNested(root)).map((root) => this.locate(root)));
  }

  /**
   * Returns a function that gives a path as the model sees it, such as `src/a.ts`, `other-root/b.ts` or `$SCRATCH/c`.
   */
  createNamer(): (absolutePath: string) => string {
    const named = this.roots.filter((root) => this.#findRootByName(basename(root)) === root);
    return (absolutePath) => {
      const inFirst = findPathWithin(this.firstRoot, absolutePath);
      if (inFirst !== undefined) return inFirst || ".";
      for (const root of named) {
        const inner = findPathWithin(root, absolutePath);
        if (inner !== undefined) return inner ? `${basename(root)}/${inner}` : basename(root);
      }
      const inScratch = findPathWithin(this.scratch, absolutePath);
      return inScratch === undefined ? absolutePath : `$SCRATCH/${inScratch}`;
    };
  }

  /** Asks the user before a secret file is opened. What is opened to be read is then sent as it is, without masks. */
  async unlock(place: WorkspacePath, ask: ToolContext["ask"], purpose: "read" | "edit" = "read"): Promise<void> {
    const { name, absolutePath, aliases, kind } = place;
    if (kind !== "file" || !aliases.some(isSecret)) return;
    if (this.rights().approvals !== "all" && !this.#grantedSecrets.has(absolutePath)) {
      const verdict = await ask({ kind: "secret", path: name });
      if (!verdict.allow) throw refusal(`reading ${name}, which may hold secrets`, verdict.reason);
      if (verdict.always) this.#grantedSecrets.add(absolutePath);
    }
    if (purpose === "read") this.secrets.share((await this.files.read(absolutePath)) ?? "");
  }

  async read(place: WorkspacePath, ask: ToolContext["ask"]): Promise<string> {
    if (place.kind === "folder") throw new ToolError(`${place.name} is a directory. Use list_dir.`);
    await this.unlock(place, ask);
    const text = await this.files.read(place.absolutePath);
    if (text === undefined) throw notFound(place);
    return text;
  }

  #allowedDirectories(): string[] {
    const allowed = this.rights().allowedDirectories.filter((path) => path.trim() !== "");
    return allowed.map((path) => resolve(this.firstRoot, expandHome(path)));
  }

  #toAbsolute(path: string): string {
    const expanded = this.#relocate(expandHome(translateGitBashPath(path).replace(SCRATCH, () => this.scratch)));
    if (isAbsolute(expanded)) return resolve(expanded);
    const [first = "", ...rest] = expanded.split(/[\\/]/);
    const root = this.#findRootByName(first);
    return root ? resolve(root, ...rest) : resolve(this.firstRoot, expanded);
  }

  /** An entry of the first root wins over another root of the same name. */
  #findRootByName(name: string): string | undefined {
    if (this.roots.length === 1 || existsSync(join(this.firstRoot, name))) return undefined;
    return this.roots.find((root) => basename(root) === name);
  }

  /** Ignore files are read again each time, so that a change to them or to the settings applies at once. */
  #loadAreas(): Promise<Area[]> {
    const paths = [...this.roots, this.scratch, ...this.#allowedDirectories()];
    return Promise.all(
      paths.map(async (path) => ({
        path,
        // If the scratch folder was replaced by a symlink, its target must not become accessible.
        realPath:
          path === this.scratch
            ? join(await resolveRealPath(dirname(path)), basename(path))
            : await resolveRealPath(path),
        ignored: existsSync(join(path, IGNORE_FILE)) ? await readIgnoreFile(path) : undefined,
      })),
    );
  }
}

export function notFound({ name }: WorkspacePath): ToolError {
  return new ToolError(`${name} does not exist.`, "error", { text: l10n.t("{0} does not exist.", name) });
}

function isIgnored(area: Area, absolutePath: string, isFolder = false): boolean {
  if (!area.ignored) return false;
  const inner = findPathWithin(area.path, absolutePath) ?? findPathWithin(area.realPath, absolutePath);
  return inner !== undefined && inner !== "" && area.ignored.ignores(isFolder ? `${inner}/` : inner);
}

function readKind(stats: Stats | undefined, path: string): WorkspacePath["kind"] {
  if (!stats) return "missing";
  if (stats.isDirectory()) return "folder";
  if (stats.isFile()) return "file";
  throw new ToolError(`${path} is a pipe, socket or device, not a file.`);
}

export function expandHome(path: string): string {
  return /^~([\\/]|$)/.test(path) ? join(homedir(), path.slice(1)) : path;
}
