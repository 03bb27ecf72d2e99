// Decides when each rules file reaches the model: in the system prompt, or once work reaches the files that it is for.
import { basename, dirname } from "node:path";
import picomatch from "picomatch";
import type { StartingGuidance, Warn } from "../../agent/guidance/guide.ts";
import type { Guidance } from "../../conversation/events.ts";
import { findPathWithin } from "../../files/real-path.ts";
import { type GuidanceFolder, listFoldersBelow, type GuidancePlaces } from "./places.ts";
import { findRuleFiles } from "./rule-files.ts";

/** Rules in these folders were written for somebody else's project. */
const THIRD_PARTY = /(^|\/)(node_modules|site-packages|vendor|\.git)(\/|$)/;

/** The user's rules, then the repository's from its top down to the workspace, so that the nearest come last. */
export async function readStartingRules(places: GuidancePlaces, warn: Warn): Promise<Omit<StartingGuidance, "tools">> {
  const folders = [places.home, ...places.projectFolders()];
  const ruleFiles = (await Promise.all(folders.map((folder) => findRuleFiles(places, folder, warn))))
    .flat()
    .filter(({ globs }) => !globs)
    .filter((file, index, all) => all.findLastIndex(({ text }) => text === file.text) === index);
  const needsNames = ruleFiles.length > 1 || places.workspace.roots.length > 1;
  const rules = ruleFiles.map(({ name, text }) => (needsNames ? `${name}:\n${text}` : text)).join("\n\n");
  return { rules, ruleFiles };
}

/** The rules of the subfolders on the way to these paths, and every rule whose `paths` or `applyTo` matches one. */
export async function findRulesAlong(places: GuidancePlaces, paths: string[], warn: Warn): Promise<Guidance[]> {
  const { workspace } = places;
  const subfolders = new Map<string, GuidanceFolder>();
  const reached: string[] = [];
  for (const path of new Set(paths)) {
    const place = await workspace.locate(path).catch(() => undefined);
    const top = place && workspace.roots.find((root) => findPathWithin(root, place.absolutePath) !== undefined);
    if (!place || !top) continue;
    if (!THIRD_PARTY.test(findPathWithin(top, place.absolutePath) ?? "")) reached.push(place.absolutePath);
    for (const inner of listFoldersBelow(
      top,
      place.kind === "folder" ? place.absolutePath : dirname(place.absolutePath),
    )) {
      // The CLAUDE.md in .claude belongs to the folder above.
      const isOwn = !THIRD_PARTY.test(findPathWithin(top, inner) ?? "") && basename(inner) !== ".claude";
      if (isOwn && !workspace.roots.includes(inner)) subfolders.set(inner, { path: inner, top });
    }
  }
  const outer = reached.length > 0 ? [places.home, ...places.projectFolders()] : [];
  const applicable: Guidance[] = [];
  for (const folder of [...outer, ...subfolders.values()]) {
    const files = await findRuleFiles(places, folder, warn);
    const always = outer.includes(folder) ? [] : files.filter(({ globs }) => !globs);
    if (always.length > 0) {
      const heading = `[Project rules for ${places.describePath(folder.path, folder)}/]`;
      const name = always.map((file) => file.name).join(", ");
      applicable.push({ kind: "rules", name, text: `${heading}\n${always.map(({ text }) => text).join("\n\n")}` });
    }
    const base = folder.top === undefined ? workspace.firstRoot : folder.path;
    const inner = reached.map((path) => findPathWithin(base, path) ?? "");
    for (const { name, text, globs } of files) {
      if (!globs || !inner.some((path) => picomatch.isMatch(path, globs, { dot: true }))) continue;
      applicable.push({ kind: "rules", name, text: `[Rules in ${name}, for ${globs.join(", ")}]\n${text}` });
    }
  }
  return applicable;
}
