// What every importer shares: its interface, and readers for the fields of a record.
import type { Usage } from "../../conversation/measures.ts";
import { asFields, isRecord } from "../../json.ts";
import type { RecordedRun } from "../recorded.ts";

/** Counts a record, or a part of one, that is left out. */
export type CountSkipped = (reason: string) => void;

/** A record of another program's log. Nothing in it can be relied on, so every field is read through these. */
export type LogRecord = { readonly [key: string]: unknown };

export interface LogReader {
  add(record: LogRecord): void;
  finish(): Omit<RecordedRun, "skipped">;
}

export interface ImportFormat {
  /** The first record that some format recognises decides how the whole log is read. */
  recognises(record: LogRecord): boolean;
  createReader(skip: CountSkipped): LogReader;
  /** Further files that belong to the log at `path`. */
  listCompanions?(path: string): Promise<string[]>;
}

export function readRecordList(value: unknown): LogRecord[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

export function readString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function readCount(value: unknown): number {
  const count = typeof value === "string" ? Number(value) : value;
  return Number.isSafeInteger(count) ? Math.max(0, count as number) : 0;
}

export function readTime(value: unknown): number | undefined {
  return Date.parse(readString(value) ?? "") || undefined;
}

/** Arguments as they were written, or as JSON where the log holds them parsed. */
export function readArgumentText(value: unknown): string {
  return readString(value) ?? JSON.stringify(value ?? {});
}

/** Content is a string or a list of parts in every format. A part that is not text, such as an image, is named. */
export function readContentText(content: unknown, skip: CountSkipped): string {
  if (!Array.isArray(content)) return isRecord(content) ? JSON.stringify(content) : (readString(content) ?? "");
  return content
    .map((part) => {
      const fields = asFields(part);
      const text = readString(part) ?? readString(fields.text) ?? readString(fields.refusal);
      if (text !== undefined) return text;
      skip(`content/${readType(fields)}`);
      return `[${readType(fields)}]`;
    })
    .join("\n");
}

export function readType(record: LogRecord): string {
  return readString(record.type) ?? "untyped";
}

/** Puts the usage of Anthropic, OpenAI, DeepSeek and Codex into buckets that do not overlap. */
export function readUsage(value: unknown): Usage | undefined {
  const usage = asFields(value);
  const output = readCount(usage.output_tokens ?? usage.completion_tokens ?? usage.output);
  const input = readCount(usage.prompt_tokens ?? usage.input_tokens ?? usage.input_total);
  const details = asFields(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const cacheRead = readCount(
    details.cached_tokens ??
      usage.cached_input_tokens ??
      usage.prompt_cache_hit_tokens ??
      usage.cache_read_input_tokens ??
      usage.cache_read,
  );
  const cacheWrite = readCount(
    details.cache_write_tokens ??
      usage.cache_write_input_tokens ??
      usage.cache_creation_input_tokens ??
      usage.cache_write,
  );
  if (input + cacheRead + cacheWrite + output === 0) return undefined;
  // Only Anthropic counts cached tokens apart from the input.
  const isApart =
    !("prompt_tokens" in usage) && ("cache_read_input_tokens" in usage || "cache_creation_input_tokens" in usage);
  return { input: isApart ? input : Math.max(0, input - cacheRead - cacheWrite), cacheRead, cacheWrite, output };
}
