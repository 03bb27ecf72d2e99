import * as l10n from "@vscode/l10n";
import { readFile } from "node:fs/promises";
import { readLines } from "../../conversation/lines.ts";
import { isRecord, parseJson } from "../../json.ts";
import { LIMITS } from "../../limits.ts";
import type { CountSkipped, LogRecord } from "./fields.ts";

export interface RecordOptions {
  size: number;
  skip: CountSkipped;
  signal?: AbortSignal;
  onRead(bytes: number): void;
}

/** The objects of a JSON Lines file, or of a file that is one JSON document. Arrays give their items. */
export async function* readRecords(path: string, options: RecordOptions): AsyncGenerator<LogRecord> {
  const { size, skip, signal } = options;
  let isFirst = true;
  for await (const { text, end, terminated } of readLines(path, { maxBytes: LIMITS.recordBytes, signal })) {
    signal?.throwIfAborted();
    const value = parseJson(text);
    if (isFirst && value === undefined && /^[[{]/.test(text ?? "{")) {
      yield* extractRecords(await readDocument(path, size, signal), skip);
      options.onRead(size);
      return;
    }
    isFirst = false;
    if (text === undefined) skip("too-large");
    else if (value === undefined) skip(terminated ? "malformed" : "cut-last-line");
    else yield* extractRecords(value, skip);
    options.onRead(end);
  }
}

async function readDocument(path: string, size: number, signal?: AbortSignal): Promise<unknown> {
  if (size > LIMITS.recordBytes) {
    const limit = LIMITS.recordBytes / 2 ** 20;
    throw new Error(
      l10n.t("{0} is one JSON document of more than {1} MB. Save it with one message per line.", path, limit),
    );
  }
  const text = new TextDecoder().decode(await readFile(path, { signal }));
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(l10n.t("{0} is neither valid JSON nor JSON Lines: {1}", path, (error as Error).message));
  }
}

function* extractRecords(value: unknown, skip: CountSkipped): Generator<LogRecord> {
  for (const record of Array.isArray(value) ? value : [value]) {
    if (!isRecord(record)) skip("malformed");
    else if (isDeeperThan(LIMITS.nesting, record)) skip("too-deep");
    else yield record;
  }
}

function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => isDeeperThan(depth - 1, inner));
}
