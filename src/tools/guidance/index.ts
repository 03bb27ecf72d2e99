import * as l10n from "@vscode/l10n";
import { type Guide, isReview } from "../../agent/guidance/guide.ts";
import { findMentionedPath, findMentions } from "../../agent/session/mentions.ts";
import type { Shaper } from "../../context/index.ts";
import type { Workspace } from "../files/workspace.ts";
import { fillArguments } from "./arguments.ts";
import { findItems, type GuidanceItem, PROMPT_FILE } from "./library.ts";
import { GuidancePlaces } from "./places.ts";
import { prepareReview } from "./review.ts";
import { findRulesAlong, readStartingRules } from "./rules.ts";
import { toGuidance, skillTool } from "./skill-tool.ts";

const SHORTCUT = /^\s*\/(\S+)\s*/;

/** Reads the files anew at each call, so that a change to them needs no restart. */
export function createGuide(workspace: Workspace, shaper: Shaper): Guide {
  const places = new GuidancePlaces(workspace);

  /** Warnings are dropped here, because they are shown at the start of a run. */
  async function shortcuts(): Promise<GuidanceItem[]> {
    const found = await Promise.all((["skill", "prompt"] as const).map((kind) => findItems(places, kind, () => {})));
    const items = found.flat().filter(({ forUser }) => forUser);
    return items.filter((item) => items.find(({ name }) => name === item.name) === item);
  }

  async function findNamedItem(message: string): Promise<GuidanceItem | undefined> {
    // Cline's users type the file's name.
    const name = SHORTCUT.exec(message)?.[1]?.toLowerCase().replace(PROMPT_FILE, "");
    if (name === undefined) return undefined;
    const items = await shortcuts();
    const inFolders = items.filter((item) => item.name.endsWith(`:${name}`));
    return items.find((item) => item.name === name) ?? (inFolders.length === 1 ? inFolders[0] : undefined);
  }

  return {
    async readStartingGuidance(warn) {
      const rules = await readStartingRules(places, warn);
      const skills = (await findItems(places, "skill", warn)).filter(({ forModel }) => forModel);
      await findItems(places, "prompt", warn);
      return { ...rules, tools: skills.length > 0 ? [await skillTool(places, skills, shaper)] : [] };
    },
    findRulesAlong: (paths, warn) => findRulesAlong(places, paths, warn),
    async findSkill(message) {
      const item = await findNamedItem(message);
      return item?.kind === "skill" ? toGuidance(item) : undefined;
    },
    async expand(message) {
      const item = await findNamedItem(message);
      const given = message.replace(SHORTCUT, "").trim();
      if (!item && isReview(message)) return prepareReview(workspace, given);
      const text = item?.kind === "prompt" && fillArguments(item.body, given);
      if (!text) return undefined;
      const { mentions } = await findMentions(text, (name) => findMentionedPath(workspace.roots, name));
      return { text, mentions };
    },
    async shortcuts() {
      const own = (await shortcuts()).map(({ kind, name, description }) => ({ kind, name, description }));
      const name = own.some((each) => each.name === "review") ? "tokenfold:review" : "review";
      return [{ kind: "prompt", name, description: l10n.t("Review uncommitted changes, or a branch") }, ...own];
    },
  };
}
