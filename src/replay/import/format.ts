import type { RecordedRun } from "../recorded.ts";
import type { Fields } from "./fields.ts";

/** Counts a record, or a part of one, that is left out. */
export type Skip = (reason: string) => void;

export interface LogReader {
  add(record: Fields): void;
  finish(): Omit<RecordedRun, "skipped">;
}

export interface LogFormat {
  /** The first record that some format recognises decides how the whole log is read. */
  recognises(record: Fields): boolean;
  createReader(skip: Skip): LogReader;
  /** Further files that belong to the log at `path`. */
  companions?(path: string): Promise<string[]>;
}
