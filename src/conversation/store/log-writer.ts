import * as l10n from "@vscode/l10n";
import { appendFileSync, createReadStream, statSync, truncateSync, writeFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import type { Event, Header } from "../events.ts";
import { explainWriteError, StoreError } from "./errors.ts";
import { Lock } from "./lock.ts";
import { FILE_MODE, writeWhole } from "./private-files.ts";
import { isEvent } from "./schema.ts";

export interface LogPaths {
  log: string;
  lock: string;
}

export class LogWriter {
  readonly #paths: LogPaths;
  readonly #header: Header;
  #lock?: Lock;
  #bytes: number;
  #closed = false;

  /** Without `existing`, the file is created at the first event, so that an unused conversation leaves none. */
  constructor(paths: LogPaths, header: Header, existing?: { lock: Lock; bytes: number }) {
    this.#paths = paths;
    this.#header = header;
    this.#lock = existing?.lock;
    this.#bytes = existing?.bytes ?? 0;
  }

  /** False once it is closed, or another process has taken the log over. */
  get isCurrent(): boolean {
    if (this.#closed) return false;
    const size = statSync(this.#paths.log, { throwIfNoEntry: false })?.size ?? 0;
    return size === this.#bytes && this.#lock?.isHeld !== false;
  }

  /** Writes all of the events or none. */
  appendAll(events: readonly Event[]): void {
    if (events.length === 0) return;
    // A reader would stop at a malformed event, and lose sight of all that follows it.
    const malformed = events.find((event): boolean => !isEvent(event));
    if (malformed) throw new TypeError(`Refused to store a malformed ${malformed.type} event.`);
    try {
      if (!this.isCurrent) {
        throw new StoreError(
          "locked",
          l10n.t("This conversation was closed, or changed by another window or program. Open it again to continue."),
        );
      }
      this.#lock ??= new Lock(this.#paths.lock);
      const line = events.map((event) => `${JSON.stringify(event)}\n`).join("");
      if (this.#bytes === 0) this.#start(`${JSON.stringify(this.#header)}\n${line}`);
      // Flushing after each event would stall the editor, so the log is flushed to disk only when a run stops.
      else this.#extend(line, events.at(-1)?.type === "stop");
    } catch (error) {
      throw explainWriteError(error, this.#paths.log);
    }
  }

  close(): void {
    this.#closed = true;
    this.#lock?.release();
  }

  #start(text: string): void {
    writeWhole(this.#paths.log, text);
    this.#bytes = Buffer.byteLength(text);
  }

  #extend(line: string, flush: boolean): void {
    try {
      appendFileSync(this.#paths.log, line, { flush });
    } catch (error) {
      // On a full disk only part of the line may be written. It is removed, or it would corrupt the next record.
      if (statSync(this.#paths.log).size > this.#bytes) truncateSync(this.#paths.log, this.#bytes);
      throw error;
    }
    this.#bytes += Buffer.byteLength(line);
  }
}

/**
 * Makes a log end, with a line break, after its last good record. What follows that record is first copied to a file
 * beside the log, at `keptAt`.
 */
export async function repairEnd(path: string, goodBytes: number): Promise<{ size: number; keptAt?: string }> {
  const end = await buffer(createReadStream(path, { start: goodBytes - 1 }));
  const tail = end.subarray(1);
  const keptAt = tail.toString().trim() === "" ? undefined : `${path}.${Date.now()}.damaged`;
  if (keptAt) writeFileSync(keptAt, tail, { flag: "wx", mode: FILE_MODE, flush: true });
  if (tail.length > 0) truncateSync(path, goodBytes);
  if (end.toString("utf8", 0, 1) !== "\n") appendFileSync(path, "\n");
  return { size: statSync(path).size, keptAt };
}
