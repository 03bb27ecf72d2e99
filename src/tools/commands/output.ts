import { LIMITS } from "../../limits.ts";
import { clip, sliceWhole } from "../../text.ts";

/** Past the output limit, the start, the error lines and the end each keep this many characters. */
const KEPT_CHARS = LIMITS.outputBytes / 32;
const LIVE_CHARS = 16_000;
const ERROR_WIDTH = 500;
const ERROR_WORD = /error|fail|fatal|panic|exception|traceback|assert|错误|失败/gi;

/** Collects stdout or stderr. Past the size limit, it keeps only the start, the error lines and the end. */
export class OutputBuffer {
  #head: string | undefined;
  readonly #errors = new Map<string, string>();
  #errorChars = 0;
  #dropped = 0;
  /** The end of the last dropped chunk, where that is not the end of a line. */
  #partialLine = "";
  readonly #chunks: string[] = [];
  #bytes = 0;

  get isEmpty(): boolean {
    return this.#chunks.length === 0;
  }

  add(chunk: string): void {
    this.#chunks.push(chunk);
    this.#bytes += Buffer.byteLength(chunk);
    if (this.#head === undefined) {
      if (this.#bytes <= LIMITS.outputBytes) return;
      this.#head = "";
    }
    while (this.#bytes > KEPT_CHARS && this.#chunks.length > 1) {
      const oldest = this.#chunks.shift() ?? "";
      const size = Buffer.byteLength(oldest);
      this.#bytes -= size;
      if (this.#head.length < KEPT_CHARS) {
        this.#head += oldest;
      } else {
        this.#dropped += size;
        this.#keepErrors(oldest);
      }
    }
  }

  toString(): string {
    const tail = this.#chunks.join("");
    if (this.#head === undefined) return tail;
    const notice = `[Output too large: ${this.#dropped} bytes were not kept, except for these error lines]`;
    return [this.#head, notice, ...this.#errors.values(), "[The output's end]", this.#partialLine + tail].join("\n");
  }

  #keepErrors(chunk: string): void {
    const text = this.#partialLine + chunk;
    const lineEnd = text.lastIndexOf("\n") + 1;
    const closed = text.length - lineEnd > ERROR_WIDTH ? text.length : lineEnd;
    this.#partialLine = sliceWhole(text, Math.max(lineEnd, text.length - ERROR_WIDTH));
    ERROR_WORD.lastIndex = 0;
    for (let match; this.#errorChars < KEPT_CHARS && (match = ERROR_WORD.exec(text)) && match.index < closed;) {
      const start = text.lastIndexOf("\n", match.index) + 1;
      const end = (text.indexOf("\n", match.index) + 1 || text.length + 1) - 1;
      ERROR_WORD.lastIndex = end;
      this.#keepError(clip(text.slice(start, end), ERROR_WIDTH, match.index - start));
    }
  }

  /** Lines that differ only in their numbers count once, so that a flood of them leaves room for a rare one. */
  #keepError(line: string): void {
    if (this.#errors.has(maskNumbers(line))) return;
    // A copy, because a slice would keep its whole chunk in memory.
    const copy = Buffer.from(line).toString();
    this.#errors.set(maskNumbers(copy), copy);
    this.#errorChars += copy.length;
  }
}

/** As much of the newest output as a panel can draw. */
export function appendLiveOutput(earlier: string, chunk: string): string {
  const text = chunk.length > LIVE_CHARS ? chunk : earlier + chunk;
  return text.length > LIVE_CHARS ? sliceWhole(text, -LIVE_CHARS) : text;
}

function maskNumbers(line: string): string {
  return line.replace(/\d+/g, "0");
}
