import type { ToolCall } from "../conversation/content.ts";
import { messageOf } from "./stops.ts";
import { signatureOf } from "./tool-specs.ts";
import { type Tool, ToolError } from "./tool.ts";

const REPORTED_ISSUES = 5;

/** Throws a `ToolError` that tells the model what was wrong and what to send. */
export function argumentsFor<Args>(tool: Tool<Args>, call: ToolCall): Args {
  const refusal = (cause: string): ToolError =>
    new ToolError(`Not run: ${cause}. Send one JSON object: ${signatureOf(tool)}.`, "bad-arguments");
  let json: unknown;
  try {
    json = parse(call);
  } catch (error) {
    throw refusal(`the arguments are not valid JSON (${messageOf(error)})`);
  }
  const parsed = tool.schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.slice(0, REPORTED_ISSUES);
  throw refusal(issues.map(({ path, message }) => `${path.join(".") || "arguments"}: ${message}`).join("; "));
}

/** Undefined where the field is no string, or the arguments are malformed. */
export function stringArgument(call: ToolCall, field: string): string | undefined {
  try {
    const value = (parse(call) as Record<string, unknown>)[field];
    return typeof value === "string" ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Models send nothing for no arguments, and null for a field that they mean to leave out. */
function parse(call: ToolCall): unknown {
  const json: unknown = JSON.parse(call.arguments.trim() || "{}");
  if (typeof json !== "object" || json === null || Array.isArray(json)) return json;
  return Object.fromEntries(Object.entries(json).filter(([, value]) => value !== null));
}
