import type { RecordedRun } from "../recorded.ts";
import type { CountSkipped, LogRecord } from "./fields.ts";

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
