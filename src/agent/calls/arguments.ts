import * as z from "zod";
import type { ToolCall } from "../../conversation/content.ts";
import { parseJson } from "../../conversation/lines.ts";
import { messageOf } from "../stops.ts";
import { fieldMeant, REMARKS } from "./aliases.ts";
import { signatureOf } from "./tool-specs.ts";
import { type Tool, ToolError } from "./tool.ts";

const REPORTED_ISSUES = 5;
const SHOWN_NAME_CHARS = 40;

/** Throws a `ToolError` that tells the model what was wrong and what to send. */
export function argumentsFor<Args>(tool: Tool<Args>, call: ToolCall): Args {
  const refusal = (cause: string): ToolError =>
    new ToolError(`Not run: ${cause}. Send one JSON object: ${signatureOf(tool)}.`, "bad-arguments");
  let json: unknown;
  try {
    // Models send nothing for no arguments.
    json = JSON.parse(call.arguments.trim() || "{}");
  } catch (error) {
    throw refusal(`the arguments are not valid JSON (${messageOf(error)})`);
  }
  const problems: string[] = [];
  const parsed = tool.schema.safeParse(tidied(json, tool.schema, problems));
  if (parsed.success && problems.length === 0) return parsed.data;
  const issues = parsed.error?.issues.map(({ path, message }) => `${path.join(".") || "arguments"}: ${message}`) ?? [];
  throw refusal([...new Set([...problems, ...issues])].slice(0, REPORTED_ISSUES).join("; "));
}

/** Undefined where the field is no string, or the arguments are malformed. */
export function stringArgument(call: ToolCall, field: string): string | undefined {
  const json = parseJson(call.arguments);
  const value = isRecord(json) ? json[field] : undefined;
  return typeof value === "string" ? value : undefined;
}

/** Mends what is plain in meaning, since asking again would cost a whole request. The rest goes to `problems`. */
function tidied(value: unknown, declared: z.core.$ZodType, problems: string[]): unknown {
  const schema = bare(declared);
  const isQuoted =
    typeof value === "string" &&
    [z.ZodNumber, z.ZodBoolean, z.ZodArray, z.ZodObject].some((type) => schema instanceof type);
  const meant = isQuoted ? (parseJson(value) ?? value) : value;
  if (schema instanceof z.ZodArray) return [meant].flat().map((item) => tidied(item, schema.element, problems));
  if (!(schema instanceof z.ZodObject) || !isRecord(meant)) return meant;

  const shape: Record<string, z.core.$ZodType> = schema.shape;
  const fields: Record<string, unknown> = {};
  for (const [argument, given] of Object.entries(meant)) {
    const field = fieldMeant(argument, Object.keys(shape));
    const type = field === undefined ? undefined : shape[field];
    // Models send null or false for a field that they mean to leave out.
    if (given === null || (type && given === false && !(bare(type) instanceof z.ZodBoolean))) continue;
    if (field === undefined || !type) {
      if (!REMARKS.includes(argument)) problems.push(`there is no argument "${argument.slice(0, SHOWN_NAME_CHARS)}"`);
    } else if (field in fields && fields[field] !== given) problems.push(`${field} is given twice`);
    else fields[field] = tidied(given, type, problems);
  }
  return fields;
}

function bare(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault ? bare(schema.unwrap()) : schema;
}

function isRecord(json: unknown): json is Record<string, unknown> {
  return typeof json === "object" && json !== null && !Array.isArray(json);
}
