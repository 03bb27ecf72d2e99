// Reads JSON that may have any shape, such as a server's answer or another program's log.

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

export type JsonFields = { [key: string]: Json | JsonFields | undefined };

/** Returns undefined instead of throwing where the text is not JSON. */
export function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

export function isRecord(json: unknown): json is Record<string, unknown> {
  return typeof json === "object" && json !== null && !Array.isArray(json);
}

/** Undefined unless `text` is a JSON object. */
export function parseObject(text: string): Record<string, Json> | undefined {
  try {
    const value = JSON.parse(text) as Json;
    // `JSON.stringify` throws if the value is nested too deeply to be sent in a request.
    return JSON.stringify(value).startsWith("{") ? (value as Record<string, Json>) : undefined;
  } catch {
    return undefined;
  }
}

/** Returns the value if it is an object, and otherwise an empty object. */
export function asFields(value: unknown): Record<string, Json | undefined> {
  return isRecord(value) ? (value as Record<string, Json>) : {};
}

/** Applies `asFields` to each item of an array. Any other value gives an empty array. */
export function asList(value: unknown): Record<string, Json | undefined>[] {
  return Array.isArray(value) ? value.map(asFields) : [];
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Objects are merged field by field. `undefined` changes nothing, and `null` removes a field. */
export function mergeFields(base: unknown, changes: JsonFields): JsonFields {
  const result: JsonFields = { ...asFields(base) };
  for (const [name, change] of Object.entries(changes)) {
    if (change === null) delete result[name];
    else if (change !== undefined) result[name] = isRecord(change) ? mergeFields(result[name], change) : change;
  }
  return result;
}
