import { appendFileSync, statSync } from "node:fs";
import { readLines } from "../../conversation/lines.ts";
import { FILE_MODE } from "../../conversation/store/private-files.ts";
import { parseJson } from "../../json.ts";
import type { FileMove } from "./versions.ts";

/**
 * Lists the edits and restores of all runs that share the store, so that none is attributed to another run's command.
 */
export class Journal {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  add({ absolutePath, before, after }: FileMove): void {
    try {
      appendFileSync(this.path, `${JSON.stringify({ absolutePath, before, after })}\n`, { mode: FILE_MODE });
    } catch {
      // The write itself is done and recorded, and must not be reported as failed.
    }
  }

  /** The function that it returns gives the writes that were made since this call. */
  watch(): () => Promise<FileMove[]> {
    const measure = (): number => statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
    const start = measure();
    return async () => {
      const moves: FileMove[] = [];
      const size = measure();
      if (size === start || size === 0) return moves;
      // Pruning may have emptied the journal meanwhile.
      for await (const { text } of readLines(this.path, { start: size < start ? 0 : start })) {
        const move = parseJson(text) as FileMove | undefined;
        if (move?.absolutePath) moves.push(move);
      }
      return moves;
    };
  }
}
