import * as l10n from "@vscode/l10n";
import { readFile, stat } from "node:fs/promises";
import { readLines } from "../../conversation/lines.ts";
import { isRecord, parseJson } from "../../json.ts";
import { LIMITS } from "../../limits.ts";
import { sumBy } from "../../sum.ts";
import type { RecordedRun } from "../recorded.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { type CountSkipped, type ImportFormat, type LogReader, type LogRecord, readType } from "./format.ts";
import { messageList } from "./message-list.ts";
import { tokenfold } from "./tokenfold.ts";

const FORMATS: ImportFormat[] = [tokenfold, codex, messageList, claudeCode];

/** A file is refused after this many unrecognised records, so that a large file of another kind fails quickly. */
const RECORDS_TO_RECOGNISE = 1000;
const REASON_CHARS = 60;

interface ImportOptions {
  signal?: AbortSignal;
  /** Reports progress from 0 to 1, in steps of at least a hundredth. */
  onProgress?: (share: number) => void;
}

interface RecordOptions {
  size: number;
  skip: CountSkipped;
  signal?: AbortSignal;
  onRead(bytes: number): void;
}

/** Reads an agent's log, in whichever known format. Errors carry a message for the user. */
export async function importLog(path: string, { signal, onProgress }: ImportOptions = {}): Promise<RecordedRun> {
  const skipped = new Map<string, number>();
  let reader: LogReader | undefined;
  let unrecognised = 0;
  const skip: CountSkipped = (reason) => {
    const key = reason.slice(0, REASON_CHARS);
    skipped.set(key, (skipped.get(key) ?? 0) + 1);
    if (!reader && ++unrecognised > RECORDS_TO_RECOGNISE) throw createNotALogError(path);
  };

  const files = [{ path, size: await readFileSize(path) }];
  let total = sumSizesWithinLimit(path, files);
  let done = 0;
  let percent = 0;
  const onRead = (bytes: number): void => {
    const reached = Math.min(99, Math.floor((100 * (done + bytes)) / total));
    if (reached > percent) onProgress?.((percent = reached) / 100);
  };

  for (const file of files) {
    for await (const record of readRecords(file.path, { size: file.size, skip, signal, onRead })) {
      const format = reader ? undefined : FORMATS.find((candidate) => candidate.recognises(record));
      if (format) {
        reader = format.createReader(skip);
        for (const other of (await format.listCompanions?.(path)) ?? [])
          files.push({ path: other, size: await readFileSize(other) });
        total = sumSizesWithinLimit(path, files);
      }
      if (reader) reader.add(record);
      else skip(readType(record));
    }
    done += file.size;
  }

  signal?.throwIfAborted();
  const run = reader?.finish();
  if (!run) throw createNotALogError(path);
  if (run.messages.length === 0)
    throw new Error(l10n.t("{0} holds no messages. Choose the log of a run that did some work.", path));
  onProgress?.(1);
  const lastModel = run.messages
    .map((message) => (message.role === "assistant" ? message.model : undefined))
    .findLast(Boolean);
  return { ...run, model: run.model ?? lastModel, skipped: Object.fromEntries(skipped) };
}

async function readFileSize(path: string): Promise<number> {
  const file = await stat(path).catch(() => undefined);
  if (!file?.isFile()) throw new Error(l10n.t("There is no file at {0}. Give the path of one log file.", path));
  return file.size;
}

function sumSizesWithinLimit(path: string, files: { size: number }[]): number {
  const total = sumBy(files, (file) => file.size);
  if (total <= LIMITS.importBytes) return total;
  const limit = LIMITS.importBytes / 2 ** 20;
  throw new Error(l10n.t("{0} is larger than the limit of {1} MB. Split it between two lines.", path, limit));
}

function createNotALogError(path: string): Error {
  return new Error(
    l10n.t(
      "{0} is not a log that Tokenfold can read. It reads Claude Code, Codex and Tokenfold logs and OpenAI-style message lists, as JSON or JSON Lines in UTF-8.",
      path,
    ),
  );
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
