import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { ToolError } from "../agent/calls/tool.ts";
import { isSecret } from "./files/special-files.ts";
import { withLineFeeds } from "./files/text.ts";
import type { Workspace } from "./files/workspace.ts";

const RULES_FILE = "AGENTS.md";

/** The text of each root's AGENTS.md, under its name where there are several roots. */
export async function readRules(workspace: Workspace): Promise<string> {
  const texts = await Promise.all(workspace.roots.map((root) => rulesOf(workspace, root)));
  return texts.filter((text) => text !== "").join("\n\n");
}

async function rulesOf(workspace: Workspace, root: string): Promise<string> {
  const file = (await readdir(root)).sort().find((name) => name.toLowerCase() === RULES_FILE.toLowerCase());
  if (file === undefined) return "";
  try {
    const place = await workspace.locate(join(root, file));
    if (place.kind !== "file") return "";
    // A repository could link it to a secret, and nobody asked for this read.
    if (place.aliases.some(isSecret)) return "";
    const text = withLineFeeds((await workspace.files.read(place.absolutePath)) ?? "").trim();
    return text !== "" && workspace.roots.length > 1 ? `${place.name}:\n${text}` : text;
  } catch (error) {
    if (error instanceof ToolError && error.failure === "denied") return "";
    throw error;
  }
}
