import { basename, dirname, join } from "node:path";
import type { Standing, Warn } from "../../agent/guidance/guide.ts";
import type { Guidance } from "../../conversation/events.ts";
import { pathWithin } from "../files/real-path.ts";
import { findFile, type Folder, foldersBelow, type Places } from "./places.ts";

/** The first that a folder has counts, since the others usually say the same for another agent. */
const PROJECT_FILES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md"];
const USER_FILES = [".tokenfold/AGENTS.md", ".agents/AGENTS.md", ".claude/CLAUDE.md"];
/** What lies there was written for somebody else's project. */
const FOREIGN = /(^|\/)(node_modules|site-packages|vendor|\.git)(\/|$)/;

type RulesFile = Standing["ruleFiles"][number];

/** The user's rules, then the repository's from its top down to the workspace, so that the nearest come last. */
export async function standingRules(places: Places, warn: Warn): Promise<Omit<Standing, "tools">> {
  const found = await Promise.all([places.home, ...places.projectFolders()].map((at) => rulesOf(places, at, warn)));
  const ruleFiles = found
    .filter((file) => file !== undefined)
    .filter((file, index, all) => all.findLastIndex(({ text }) => text === file.text) === index);
  const needsNames = ruleFiles.length > 1 || places.workspace.roots.length > 1;
  const rules = ruleFiles.map(({ name, text }) => (needsNames ? `${name}:\n${text}` : text)).join("\n\n");
  return { rules, ruleFiles };
}

export async function rulesAlong(places: Places, paths: string[], warn: Warn): Promise<Guidance[]> {
  const { workspace } = places;
  const folders = new Map<string, Folder>();
  for (const path of new Set(paths)) {
    const place = await workspace.locate(path).catch(() => undefined);
    const top = place && workspace.roots.find((root) => pathWithin(root, place.absolutePath) !== undefined);
    if (!place || !top) continue;
    for (const inner of foldersBelow(top, place.kind === "folder" ? place.absolutePath : dirname(place.absolutePath))) {
      if (!workspace.roots.includes(inner) && !FOREIGN.test(pathWithin(top, inner) ?? ""))
        folders.set(inner, { path: inner, top });
    }
  }
  const due: Guidance[] = [];
  for (const folder of folders.values()) {
    // The CLAUDE.md in .claude belongs to the folder above.
    const file = basename(folder.path) === ".claude" ? undefined : await rulesOf(places, folder, warn);
    if (!file) continue;
    const heading = `[Project rules for ${places.nameOf(folder.path, folder)}/]`;
    due.push({ kind: "rules", name: file.name, text: `${heading}\n${file.text}` });
  }
  return due;
}

async function rulesOf(places: Places, folder: Folder, warn: Warn): Promise<RulesFile | undefined> {
  for (const candidate of folder.top === undefined ? USER_FILES : PROJECT_FILES) {
    const path = await findFile(join(folder.path, dirname(candidate)), basename(candidate));
    const text = path && (await places.read(path, folder, warn));
    if (text) return { name: places.nameOf(path, folder), text };
  }
  return undefined;
}
