import { asFields, parseJson } from "../../json.ts";
import { LIMITS } from "../../limits.ts";

type Fields = Record<string, unknown>;

/**
 * Converts arguments to the types that the tool declares, such as "3" to 3. The model gets the schema only as a tool
 * result, so the provider does not enforce it, and a strict server's refusal would cost another request.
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
  const coerced = parsed !== undefined && findChoice(parsed) ? parsed : value;
  const choice = findChoice(coerced);
  if (Array.isArray(coerced)) return coerced.map((item) => coerceValue(item, choice?.items, depth - 1));
  return isOfType(coerced, "object") ? coerceArguments(asFields(coerced), choice, depth - 1) : coerced;
}

/** Text with a number of 16 or more digits is not parsed, because a long id would lose precision. */
function parseExactly(text: string): unknown {
  return /(^|[^"\d])\d{16}/.test(text) ? undefined : parseJson(text);
}

function isOfType(value: unknown, type: unknown): boolean {
  if (type === "integer") return Number.isInteger(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}
