// A tool's schema in its two uses: to describe the tool to the model, and to check a call's arguments.
import * as z from "zod";
import type { ToolCall, ToolSpec } from "../../conversation/content.ts";
import { type Tool, type ToolDeclaration, ToolError } from "./tool.ts";
import { normalizeCall, readList } from "../../conversation/calls.ts";
import { isRecord, parseJson } from "../../json.ts";

/** A slim schema leaves out these keywords. They tell a model little, and the arguments are checked anyway. */
const OMITTED_WHEN_SLIM = [
  "description",
  "minimum",
  "exclusiveMinimum",
  "maximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "propertyNames",
];

const REPORTED_ISSUES = 5;
const SHOWN_NAME_CHARS = 40;

/** Every step lists the tools again, so each schema is converted only once for each form. */
const converted = {
  slim: new WeakMap<z.ZodType, ToolSpec["parameters"]>(),
  full: new WeakMap<z.ZodType, ToolSpec["parameters"]>(),
};

export function buildToolSpec({ name, description, schema, shown = schema }: ToolDeclaration, slim: boolean): ToolSpec {
  const cache = slim ? converted.slim : converted.full;
  const parameters = cache.get(shown) ?? convertSchema(shown, slim);
  cache.set(shown, parameters);
  return { name, description, parameters };
}

function convertSchema(schema: z.ZodType, slim: boolean): ToolSpec["parameters"] {
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(schema, {
    io: "input",
    override: ({ jsonSchema }) => {
      for (const bound of ["minimum", "maximum"] as const) {
        if (Math.abs(jsonSchema[bound] ?? 0) === Number.MAX_SAFE_INTEGER) delete jsonSchema[bound];
      }
      if (slim) for (const keyword of OMITTED_WHEN_SLIM) delete jsonSchema[keyword];
    },
  });
  return parameters as ToolSpec["parameters"];
}

/** Writes a tool's arguments briefly, as in `read_file{path, offset?, limit?}`. */
export function formatSignature(tool: ToolDeclaration): string {
  const { properties = {}, required = [] } = z.toJSONSchema(tool.shown ?? tool.schema, { io: "input" });
  const fields = Object.keys(properties).map((field) => (required.includes(field) ? field : `${field}?`));
  return `${tool.name}{${fields.join(", ")}}`;
}

/** Normalizes a call and validates its arguments. Throws a `ToolError` that tells the model what to send instead. */
export function checkArguments<Args>(tool: Tool<Args>, call: ToolCall): Args {
  const normal = normalizeCall(call);
  const problems = [...normal.problems];
  if (problems.length === 0) {
    const parsed = tool.schema.safeParse(coerceToSchema("arguments", normal.args, tool.schema, problems));
    if (parsed.success && problems.length === 0) return parsed.data;
    for (const { path, message } of parsed.error?.issues ?? [])
      problems.push(`${path.join(".") || "arguments"}: ${message}`);
  }
  const causes = [...new Set(problems)].slice(0, REPORTED_ISSUES).join("; ");
  throw new ToolError(`Not run: ${causes}. Send one JSON object: ${formatSignature(tool)}.`, "bad-arguments");
}

/** Converts quoted values to the declared type, such as `"5"` to `5`. Unknown fields are reported in `problems`. */
function coerceToSchema(name: string, value: unknown, declared: z.core.$ZodType, problems: string[]): unknown {
  const schema = unwrap(declared);
  if (schema instanceof z.ZodArray) {
    return readList(name, value, problems).map((item) => coerceToSchema(name, item, schema.element, problems));
  }
  const isQuoted =
    typeof value === "string" && [z.ZodNumber, z.ZodBoolean, z.ZodObject].some((type) => schema instanceof type);
  const coerced = isQuoted ? (parseJson(value) ?? value) : value;
  if (!(schema instanceof z.ZodObject) || !isRecord(coerced)) return coerced;

  const shape = new Map(Object.entries<z.core.$ZodType>(schema.shape));
  const fields: Record<string, unknown> = {};
  for (const [field, given] of Object.entries(coerced)) {
    const type = shape.get(field);
    // Models send null or false for a field that they mean to leave out.
    if (given === null || (type && given === false && !(unwrap(type) instanceof z.ZodBoolean))) continue;
    if (type) fields[field] = coerceToSchema(field, given, type, problems);
    else problems.push(`there is no argument "${field.slice(0, SHOWN_NAME_CHARS)}"`);
  }
  return fields;
}

function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault ? unwrap(schema.unwrap()) : schema;
}
