import type { ToolCall } from "../../conversation/content.ts";
import { parseJson } from "../../conversation/lines.ts";
import type { CallLabel } from "../../protocol.ts";
import { excerptOf } from "./excerpt.ts";

const SUBJECT_CHARS = 200;
/** The arguments that say most about a call, best first. */
const SUBJECT_KEYS = ["command", "pattern", "path", "file_path", "id"];

export function labelOf(call: ToolCall): CallLabel {
  const args = argumentsOf(call) ?? {};
  const subject = [...SUBJECT_KEYS.map((key) => args[key]), ...Object.values(args).flat()].find(
    (value) => typeof value === "string" || typeof value === "number",
  );
  return {
    tool: excerptOf(call.name, SUBJECT_CHARS).text,
    subject: excerptOf(String(subject ?? ""), SUBJECT_CHARS).text,
  };
}

/** An argument to a line, with text as it reads rather than as JSON escapes it. */
export function describeArguments(call: ToolCall): string {
  const args = argumentsOf(call);
  if (!args) return call.arguments;
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n");
}

function argumentsOf(call: ToolCall): Record<string, unknown> | undefined {
  const parsed = parseJson(call.arguments);
  return typeof parsed === "object" && parsed !== null ? (parsed as Record<string, unknown>) : undefined;
}
