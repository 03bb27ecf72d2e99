// Finds the rules files of one folder, as Claude Code, Codex, Copilot and Cline lay them out, and follows their imports.
import * as l10n from "@vscode/l10n";
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Warn } from "../../agent/guidance/guide.ts";
import { listMentionedNames, removeCode } from "../../agent/session/mentions.ts";
import { LIMITS } from "../../limits.ts";
import { parseDocument } from "./front-matter.ts";
import { findFile, type GuidanceFolder, listFolder, type GuidancePlaces } from "./places.ts";

/**
 * Only the first `main` entry that exists is used, since the others usually repeat it for another agent. Every
 * `additional` entry is used. A folder stands for the Markdown files in it.
 */
const PROJECT_FILES = {
  main: [
    "AGENTS.override.md",
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
    ".clinerules",
    ".cline/rules",
  ],
  additional: [".claude/rules", ".github/instructions", "CLAUDE.local.md"],
};
const USER_FILES = {
  main: [".tokenfold/AGENTS.md", ".agents/AGENTS.md", ".claude/CLAUDE.md"],
  additional: [".claude/rules"],
};
const EVERY_FILE = /^\*\*(\/\*)?$/;

export interface RuleFile {
  name: string;
  text: string;
  /** The files that it applies to, relative to its folder. Without globs, it always applies. */
  globs?: string[];
}

export async function findRuleFiles(places: GuidancePlaces, folder: GuidanceFolder, warn: Warn): Promise<RuleFile[]> {
  const { main, additional } = folder.top === undefined ? USER_FILES : PROJECT_FILES;
  const reader = new RuleReader(places, folder, warn);
  const files: RuleFile[] = [];
  for (const candidate of main) {
    if (files.length === 0) files.push(...(await reader.readAll(candidate)));
    else if (folder.top !== undefined && candidate !== "AGENTS.md") await reader.warnIfSkipped(candidate, files);
  }
  for (const candidate of additional) files.push(...(await reader.readAll(candidate)));
  return files;
}

class RuleReader {
  readonly #places: GuidancePlaces;
  readonly #folder: GuidanceFolder;
  readonly #warn: Warn;

  constructor(places: GuidancePlaces, folder: GuidanceFolder, warn: Warn) {
    this.#places = places;
    this.#folder = folder;
    this.#warn = warn;
  }

  async readAll(candidate: string): Promise<RuleFile[]> {
    const found = await findFile(join(this.#folder.path, dirname(candidate)), basename(candidate));
    if (!found) return [];
    // Cline keeps its workflows and hooks in subfolders of its rules.
    const inside = await listMarkdown(found, candidate === ".clinerules" ? 1 : LIMITS.ruleDepth);
    if (inside.length > LIMITS.ruleFiles) {
      this.#warn(l10n.t("Only the first {0} files in {1} are used.", LIMITS.ruleFiles, this.#name(found)));
    }
    const files: RuleFile[] = [];
    for (const path of [found, ...inside.slice(0, LIMITS.ruleFiles)]) {
      const text = await this.#places.read(path, this.#folder, this.#warn);
      const document = await parseDocument(text ?? "");
      const named = [...document.list("paths"), ...document.list("applyTo")];
      if (text && named.length === 0 && candidate === ".github/instructions") {
        this.#warn(l10n.t("{0} is left out: it has no applyTo.", this.#name(path)));
        continue;
      }
      const globs = named.length === 0 || named.some((glob) => EVERY_FILE.test(glob)) ? undefined : named;
      const all = await this.#withImports(path, document.body, new Set([path]), 1);
      files.push(...all.filter((file) => file.text !== "").map((file) => ({ ...file, globs })));
    }
    return files;
  }

  /** Warns that a rules file is not used, unless it only repeats or imports another file. */
  async warnIfSkipped(candidate: string, used: RuleFile[]): Promise<void> {
    const skipped = await new RuleReader(this.#places, this.#folder, () => {}).readAll(candidate);
    const lost = skipped.find(({ text }) => !/^@\S+$/.test(text) && used.every((file) => file.text !== text));
    if (lost && used[0]) {
      this.#warn(
        l10n.t("{0} is left out, since {1} comes first. Import it there with @ to use both.", lost.name, used[0].name),
      );
    }
  }

  async #withImports(path: string, text: string, seen: Set<string>, depth: number): Promise<RuleFile[]> {
    const files: RuleFile[] = [{ name: this.#name(path), text }];
    for (const candidates of listMentionedNames(removeCode(text))) {
      // An `@name` that matches no file is ordinary text, such as an npm scope or a user name.
      const target = candidates.map((name) => this.#resolveImport(path, name)).find((each) => existsSync(each));
      if (target === undefined || seen.has(target) || (await listFolder(target)).length > 0) continue;
      const isWithinLimits = depth <= LIMITS.ruleDepth && seen.size <= LIMITS.ruleFiles;
      seen.add(target);
      const imported = isWithinLimits ? await this.#places.read(target, this.#folder, this.#warn) : undefined;
      if (imported !== undefined) files.push(...(await this.#withImports(target, imported, seen, depth + 1)));
      else if (isWithinLimits) {
        this.#warn(
          l10n.t("{0} imports {1}, which is left out: it may not be read.", this.#name(path), this.#name(target)),
        );
      } else this.#warn(l10n.t("{0} is left out: the imports go too deep or are too many.", this.#name(target)));
    }
    return files;
  }

  #resolveImport(from: string, name: string): string {
    return name.startsWith("~/") ? join(this.#places.home.path, name.slice(2)) : resolve(dirname(from), name);
  }

  #name(path: string): string {
    return this.#places.describePath(path, this.#folder);
  }
}

async function listMarkdown(folder: string, depth: number): Promise<string[]> {
  if (depth === 0) return [];
  const lists = (await listFolder(folder)).map(async (path) =>
    /\.md$/i.test(path) ? [path] : listMarkdown(path, depth - 1),
  );
  return (await Promise.all(lists)).flat();
}
