import { asFields, parseJson } from "../../json.ts";
import { LIMITS } from "../../limits.ts";

type Fields = Record<string, unknown>;

/**
 * The arguments in the types that the tool declares. No provider holds a model to a schema that came as a result, so
 * numbers, lists and objects often come as text, and a strict server's refusal would cost a request.
 */
export function coerceArguments(args: Fields, schema: unknown, depth: number = LIMITS.nesting): Fields {
  const properties = asFields(asFields(schema).properties);
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => [name, coerceValue(value, properties[name], depth)]),
  );
}

function coerceValue(value: unknown, schema: unknown, depth: number): unknown {
  if (depth === 0) return value;
  const { anyOf, oneOf } = asFields(schema);
  const choices = [anyOf ?? oneOf ?? schema].flat().map(asFields);
  const findChoice = (given: unknown): Fields | undefined =>
    choices.find(({ type }) => type === undefined || [type].flat().some((name) => isOfType(given, name)));
  const parsed = typeof value === "string" && !findChoice(value) ? parseExactly(value) : undefined;
  const meant = parsed !== undefined && findChoice(parsed) ? parsed : value;
  const choice = findChoice(meant);
  if (Array.isArray(meant)) return meant.map((item) => coerceValue(item, choice?.items, depth - 1));
  return isOfType(meant, "object") ? coerceArguments(asFields(meant), choice, depth - 1) : meant;
}

/** An id too long for a number would come out as another id. */
function parseExactly(text: string): unknown {
  return /(^|[^"\d])\d{16}/.test(text) ? undefined : parseJson(text);
}

function isOfType(value: unknown, type: unknown): boolean {
  if (type === "integer") return Number.isInteger(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}
