import * as l10n from "@vscode/l10n";
import { stat } from "node:fs/promises";
import { LIMITS } from "../../limits.ts";
import type { RecordedRun } from "../recorded.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { type CountSkipped, readType } from "./fields.ts";
import type { ImportFormat, LogReader } from "./format.ts";
import { messageList } from "./message-list.ts";
import { readRecords } from "./records.ts";
import { tokenfold } from "./tokenfold.ts";

const FORMATS: ImportFormat[] = [tokenfold, codex, messageList, claudeCode];

/** A file is refused after this many unrecognised records, so that a large file of another kind fails quickly. */
const RECORDS_TO_RECOGNISE = 1000;
const REASON_CHARS = 60;

export interface ImportOptions {
  signal?: AbortSignal;
  /** Reports progress from 0 to 1, in steps of at least a hundredth. */
  onProgress?: (share: number) => void;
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
  const total = files.reduce((sum, file) => sum + file.size, 0);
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
