// Finds skills, by the Agent Skills specification, and saved prompts.
import * as l10n from "@vscode/l10n";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Shortcut, Warn } from "../../agent/guidance/guide.ts";
import { LIMITS } from "../../limits.ts";
import { parseDocument } from "./front-matter.ts";
import { findFile, type GuidanceFolder, listFolder, type GuidancePlaces } from "./places.ts";

const FOLDERS = {
  skill: {
    project: [".agents/skills", ".claude/skills", ".github/skills", ".cline/skills"],
    user: [".tokenfold/skills", ".agents/skills", ".claude/skills", ".cline/skills"],
  },
  prompt: {
    project: [".agents/prompts", ".claude/commands", ".github/prompts", ".clinerules/workflows"],
    user: [".tokenfold/prompts", ".agents/prompts", ".claude/commands"],
  },
};
export const PROMPT_FILE = /(\.prompt)?\.md$/i;
/** Names may use more kinds of character than the specification allows, as real skills do. The lengths follow it. */
const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.:-]{0,63}$/u;
const DESCRIPTION_CHARS = 1024;

export interface GuidanceItem extends Shortcut {
  body: string;
  /** `directory` holds the item's file. `origin` is the project or home folder in which it was found. */
  directory: string;
  origin: GuidanceFolder;
  /** Whether the model may load it by itself, and whether `/` lists it. */
  forModel: boolean;
  forUser: boolean;
}

/** Lists skills or prompts. If names clash, the workspace's wins over the repository's, and that over the user's. */
export async function findItems(
  places: GuidancePlaces,
  kind: GuidanceItem["kind"],
  warn: Warn,
): Promise<GuidanceItem[]> {
  const items = new Map<string, GuidanceItem>();
  for (const origin of [...places.projectFolders().reverse(), places.home]) {
    for (const collection of FOLDERS[kind][origin.top === undefined ? "user" : "project"]) {
      const folder = join(origin.path, collection);
      for (const path of await listFiles(folder, kind)) {
        const text = await places.read(path, origin, warn);
        if (text === undefined) continue;
        const item = await parseItem(kind, folder, path, origin, text);
        if (!item)
          warn(
            l10n.t(
              "{0} is left out: it needs a name without spaces and a description.",
              places.describePath(path, origin),
            ),
          );
        else if (!items.has(item.name)) items.set(item.name, item);
        if (items.size < LIMITS.skills) continue;
        warn(l10n.t("Only the first {0} skills and saved prompts are used.", LIMITS.skills));
        return [...items.values()];
      }
    }
  }
  return [...items.values()];
}

async function listFiles(collection: string, kind: GuidanceItem["kind"]): Promise<string[]> {
  const paths = await listFolder(collection);
  if (kind === "prompt") {
    const grouped = await Promise.all(paths.map(listFolder));
    return [...paths, ...grouped.flat()].filter((path) => PROMPT_FILE.test(path));
  }
  return (await Promise.all(paths.map((path) => findFile(path, "SKILL.md")))).filter((path) => path !== undefined);
}

async function parseItem(
  kind: GuidanceItem["kind"],
  collection: string,
  path: string,
  origin: GuidanceFolder,
  text: string,
): Promise<GuidanceItem | undefined> {
  // `allowed-tools` and `hooks` are never looked at: a skill grants no right.
  const fields = await parseDocument(text);
  const { body } = fields;
  const directory = dirname(path);
  const names =
    kind === "skill"
      ? [fields.text("name"), basename(directory)]
      : [relative(collection, path).replace(PROMPT_FILE, "").replaceAll(sep, ":").replaceAll(" ", "-")];
  const name = names.find((each) => each !== undefined && NAME.test(each))?.toLowerCase();
  const about = fields.text("description") || (kind === "prompt" ? body.split("\n", 1)[0] : undefined);
  if (!name || !about) return undefined;
  const description = about.replace(/\s+/g, " ").trim().slice(0, DESCRIPTION_CHARS).toWellFormed();
  const forModel = fields.text("disable-model-invocation")?.toLowerCase() !== "true";
  const forUser = fields.text("user-invocable")?.toLowerCase() !== "false";
  return { kind, name, description, body, directory, origin, forModel, forUser };
}
