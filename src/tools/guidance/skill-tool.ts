import { resolve } from "node:path";
import * as z from "zod";
import { type Tool, ToolError, type ToolOutput } from "../../agent/calls/tool.ts";
import type { Shaper } from "../../context/index.ts";
import type { Guidance } from "../../conversation/events.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import { LIMITS } from "../../limits.ts";
import { findPathWithin, resolveRealPath } from "../../files/real-path.ts";
import { rankByQuery } from "../rank-by-query.ts";
import { cutExcerpt, formatExcerpt } from "../read/excerpt.ts";
import type { GuidanceItem } from "./library.ts";
import type { GuidancePlaces } from "./places.ts";

/** Descriptions are cut to each of these lengths in turn, until the list fits. */
const DESCRIPTION_CHARS = [Infinity, 300, 200, 140, 100, 70, 40];
const MATCHES = 5;

const schema = z.object({
  name: z.string().describe("A skill's name, or words to search for."),
  file: z.string().optional().describe("A file in the skill's folder, to read instead."),
});

/** Until a skill is used, a request holds only this tool, whose description lists the skills. */
export async function skillTool(
  places: GuidancePlaces,
  skills: GuidanceItem[],
  shaper: Shaper,
): Promise<Tool<z.infer<typeof schema>>> {
  const findSkill = (name: string): GuidanceItem | undefined =>
    skills.find((skill) => skill.name === name.trim().toLowerCase());
  return {
    name: TOOL.skill,
    description: `Load a skill's instructions before a task that it fits. Other words as name search the skills.\n${await formatList(skills, shaper)}`,
    schema,
    readOnly: true,
    async run({ name, file }) {
      const skill = findSkill(name);
      if (skill && file) return readSkillFile(places, skill, file);
      return { text: skill ? "Its instructions follow." : search(skills, name), source: { kind: "other" } };
    },
    async guidance({ name, file }) {
      const skill = file ? undefined : findSkill(name);
      return skill ? [toGuidance(skill)] : [];
    },
  };
}

export function toGuidance({ name, directory, body, forModel }: GuidanceItem): Guidance {
  const reading = forModel ? "; read them with skill{name, file}" : "";
  return { kind: "skill", name, text: `[Skill ${name}]\nIts files are in ${directory}${reading}.\n${body}` };
}

/** The fullest list within the limit: with descriptions, with shorter ones, or as many names as fit. */
async function formatList(skills: GuidanceItem[], shaper: Shaper): Promise<string> {
  // The list is counted as a JSON string, which is how a request holds it.
  const fits = async (list: string): Promise<boolean> =>
    (await shaper.count([JSON.stringify(list)])).every((tokens) => tokens <= LIMITS.skillListTokens);
  for (const chars of DESCRIPTION_CHARS) {
    const list = skills.map((skill) => formatLine(skill, chars)).join("\n");
    if (await fits(list)) return list;
  }
  for (let shown = skills.length; ; shown = Math.floor(shown * 0.9)) {
    const names = skills.slice(0, shown).map(({ name }) => name);
    const list = [...names, ...(shown < skills.length ? [`(${skills.length - shown} more)`] : [])].join(" ");
    if (shown === 0 || (await fits(list))) return list;
  }
}

function formatLine({ name, description }: GuidanceItem, chars = Infinity): string {
  return `${name}: ${description.length > chars ? `${description.slice(0, chars).toWellFormed()}…` : description}`;
}

function search(skills: GuidanceItem[], query: string): string {
  const matches = rankByQuery(skills, query).slice(0, MATCHES);
  if (matches.length > 0) return `Load one by its name:\n${matches.map((skill) => formatLine(skill)).join("\n")}`;
  return `No match. All skills: ${skills.map(({ name }) => name).join(", ")}`;
}

/** The user's own skills lie outside the workspace, where `read_file` does not reach. */
async function readSkillFile(
  places: GuidancePlaces,
  { name, directory, origin }: GuidanceItem,
  file: string,
): Promise<ToolOutput> {
  const path = resolve(directory, file);
  const isInside = findPathWithin(await resolveRealPath(directory), await resolveRealPath(path)) !== undefined;
  const refuse = (text: string): never => {
    throw new ToolError(text);
  };
  const text = isInside ? await places.read(path, origin, refuse) : undefined;
  return text === undefined
    ? refuse(`The skill ${name} has no file ${file} that may be read.`)
    : formatExcerpt(cutExcerpt(path, text), { ranged: false });
}
