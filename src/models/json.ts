import type { Json } from "../conversation/content.ts";

export type Fields = { [key: string]: Json | Fields | undefined };

/** Undefined unless `text` is a JSON object. */
export function parseObject(text: string): Record<string, Json> | undefined {
  try {
    const value = JSON.parse(text) as Json;
    // Writing it again throws where it is nested too deeply to send.
    return JSON.stringify(value).startsWith("{") ? (value as Record<string, Json>) : undefined;
  } catch {
    return undefined;
  }
}

/** The fields of an object, and none of anything else. */
export function fieldsOf(value: unknown): Record<string, Json | undefined> {
  return isObject(value) ? (value as Record<string, Json>) : {};
}

/** The objects of an array, and none of anything else. */
export function listOf(value: unknown): Record<string, Json | undefined>[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}

export function textIn(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Objects are merged field by field. `undefined` changes nothing, and `null` removes a field. */
export function merged(base: unknown, changes: Fields): Fields {
  const result: Fields = { ...fieldsOf(base) };
  for (const [name, change] of Object.entries(changes)) {
    if (change === null) delete result[name];
    else if (change !== undefined) result[name] = isObject(change) ? merged(result[name], change) : change;
  }
  return result;
}

function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
