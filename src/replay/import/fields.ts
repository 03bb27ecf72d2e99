/** A record of another program's log. Nothing in it can be relied on, so every field is read through these. */
export type Fields = { readonly [key: string]: unknown };

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asFields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function asList(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

export function asText(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function asCount(value: unknown): number {
  const count = typeof value === "string" ? Number(value) : value;
  return Number.isSafeInteger(count) ? Math.max(0, count as number) : 0;
}

export function asTime(value: unknown): number | undefined {
  return Date.parse(asText(value) ?? "") || undefined;
}

/** Arguments as they were written, or as JSON where the log holds them parsed. */
export function asArguments(value: unknown): string {
  return asText(value) ?? JSON.stringify(value ?? {});
}
