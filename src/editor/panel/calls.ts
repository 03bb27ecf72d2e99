import type { ToolCall } from "../../conversation/content.ts";
import { parseJson } from "../../conversation/lines.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import type { CallLabel } from "../../protocol.ts";
import { excerptOf } from "./excerpt.ts";

const SUBJECT_CHARS = 200;
const PATH_TOOLS: string[] = [TOOL.read, TOOL.list, TOOL.edit, TOOL.write];
/** The arguments that say most about any other call, best first. */
const SUBJECT_KEYS = ["command", "pattern", "call", "path", "file_path", "id"];

type Arguments = Record<string, unknown>;

export function labelOf(call: ToolCall): CallLabel {
  const args = fieldsOf(parseJson(call.arguments)) ?? {};
  const places = PATH_TOOLS.includes(call.name) ? placesIn(args) : [];
  // Several go by their last parts, which tell them apart in the least room.
  const named = places.length > 1 ? places.map((place) => place.replace(/^.*\/(?=.)/, "")).join(", ") : places[0];
  const subject = [named, ...SUBJECT_KEYS.map((key) => args[key]), ...Object.values(args).flat()].find(
    (value) => typeof value === "string" || typeof value === "number",
  );
  return {
    tool: excerptOf(call.name, SUBJECT_CHARS).text,
    subject: excerptOf(String(subject ?? ""), SUBJECT_CHARS).text,
    places: places.length,
  };
}

/** An argument to a line, with text as it reads rather than as JSON escapes it. */
export function describeArguments(call: ToolCall): string {
  const args = fieldsOf(parseJson(call.arguments));
  if (!args) return call.arguments;
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n");
}

/** The files, or parts of files, that a call names. */
function placesIn(args: Arguments): string[] {
  const edited = [args.edits].flat().map((edit) => fieldsOf(edit)?.path);
  const own = typeof args.path === "string" ? args.path + partIn(args) : undefined;
  return [...new Set([own, args.targets, edited].flat().filter((place) => typeof place === "string"))];
}

function partIn({ symbol, offset, limit }: Arguments): string {
  if (typeof symbol === "string" && symbol !== "") return `#${symbol}`;
  const first = typeof offset === "number" && offset > 1 ? offset : 1;
  if (typeof limit === "number" && limit > 0) return `:${first}-${first + limit - 1}`;
  return first > 1 ? `:${first}` : "";
}

function fieldsOf(value: unknown): Arguments | undefined {
  return typeof value === "object" && value !== null ? (value as Arguments) : undefined;
}
