import { createReadStream } from "node:fs";

export interface FileLine {
  /** The line without its break or a byte order mark. It is undefined for a line over `maxBytes`. */
  text: string | undefined;
  /** The offset just past the line and its break. */
  end: number;
  /** False for a last line that has no break. */
  terminated: boolean;
}

export interface LineOptions {
  start?: number;
  maxBytes?: number;
  signal?: AbortSignal;
}

const LINE_FEED = 0x0a;

/** The lines of a file that are not blank. Unlike `readline`, it gives their offsets and bounds their size. */
export async function* readLines(path: string, options: LineOptions = {}): AsyncGenerator<FileLine> {
  const { start = 0, maxBytes = Infinity, signal } = options;
  let pieces: Buffer[] = [];
  let lineStart = start;
  let end = start;
  const takeLine = (terminated: boolean): FileLine => {
    const text = end - lineStart > maxBytes ? undefined : Buffer.concat(pieces).toString().trim();
    pieces = [];
    lineStart = end;
    return { text, end, terminated };
  };
  for await (const chunk of createReadStream(path, { start, signal, highWaterMark: 256 * 1024 })) {
    for (let rest = chunk as Buffer; rest.length > 0;) {
      const breakAt = rest.indexOf(LINE_FEED);
      const length = breakAt < 0 ? rest.length : breakAt + 1;
      end += length;
      if (end - lineStart <= maxBytes) pieces.push(rest.subarray(0, length));
      rest = rest.subarray(length);
      if (breakAt < 0) break;
      const line = takeLine(true);
      if (line.text !== "") yield line;
    }
  }
  const last = takeLine(false);
  if (last.text !== "") yield last;
}
