import * as z from "zod";
import { normalizeCall, readList } from "../../conversation/calls.ts";
import type { ToolCall } from "../../conversation/content.ts";
import { isRecord, parseJson } from "../../json.ts";
import { formatSignature } from "./tool-specs.ts";
import { type Tool, ToolError } from "./tool.ts";

const REPORTED_ISSUES = 5;
const SHOWN_NAME_CHARS = 40;

/** Checks a call's normal form against its tool's schema. Throws a `ToolError` that says what to send instead. */
export function checkArguments<Args>(tool: Tool<Args>, call: ToolCall): Args {
  const normal = normalizeCall(call);
  const problems = [...normal.problems];
  if (problems.length === 0) {
    const parsed = tool.schema.safeParse(fitToSchema("arguments", normal.args, tool.schema, problems));
    if (parsed.success && problems.length === 0) return parsed.data;
    for (const { path, message } of parsed.error?.issues ?? [])
      problems.push(`${path.join(".") || "arguments"}: ${message}`);
  }
  const causes = [...new Set(problems)].slice(0, REPORTED_ISSUES).join("; ");
  throw new ToolError(`Not run: ${causes}. Send one JSON object: ${formatSignature(tool)}.`, "bad-arguments");
}

/** Gives each value the type that the schema declares, where it came as text. Unknown fields go to `problems`. */
function fitToSchema(name: string, value: unknown, declared: z.core.$ZodType, problems: string[]): unknown {
  const schema = unwrap(declared);
  if (schema instanceof z.ZodArray) {
    return readList(name, value, problems).map((item) => fitToSchema(name, item, schema.element, problems));
  }
  const isQuoted =
    typeof value === "string" && [z.ZodNumber, z.ZodBoolean, z.ZodObject].some((type) => schema instanceof type);
  const meant = isQuoted ? (parseJson(value) ?? value) : value;
  if (!(schema instanceof z.ZodObject) || !isRecord(meant)) return meant;

  const shape = new Map(Object.entries<z.core.$ZodType>(schema.shape));
  const fields: Record<string, unknown> = {};
  for (const [field, given] of Object.entries(meant)) {
    const type = shape.get(field);
    // Models send null or false for a field that they mean to leave out.
    if (given === null || (type && given === false && !(unwrap(type) instanceof z.ZodBoolean))) continue;
    if (type) fields[field] = fitToSchema(field, given, type, problems);
    else problems.push(`there is no argument "${field.slice(0, SHOWN_NAME_CHARS)}"`);
  }
  return fields;
}

function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault ? unwrap(schema.unwrap()) : schema;
}
