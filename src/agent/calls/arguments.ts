import type { z } from "zod";
import type { ToolCall } from "../../conversation/content.ts";
import { parseJson } from "../../conversation/lines.ts";
import { messageOf } from "../stops.ts";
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
  let parsed = tool.schema.safeParse(json);
  if (!parsed.success) parsed = tool.schema.safeParse(unquoted(json, parsed.error));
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

/** Small models put numbers and lists in quotes. Asking again would cost a whole request. */
function unquoted(json: unknown, { issues }: z.ZodError): unknown {
  let fields = json as Record<PropertyKey, unknown>;
  for (const { code, path } of issues) {
    const [name] = path;
    if (code !== "invalid_type" || name === undefined || typeof fields[name] !== "string") continue;
    fields = { ...fields, [name]: parseJson(fields[name]) ?? fields[name] };
  }
  return fields;
}

/** Models send nothing for no arguments, and null or false for a field that they mean to leave out. */
function parse(call: ToolCall): unknown {
  const json: unknown = JSON.parse(call.arguments.trim() || "{}");
  if (typeof json !== "object" || json === null || Array.isArray(json)) return json;
  return Object.fromEntries(Object.entries(json).filter(([, value]) => value !== null && value !== false));
}
