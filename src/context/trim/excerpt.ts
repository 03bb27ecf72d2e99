import type { EventId } from "../../conversation/measures.ts";
import { writeCutMarker } from "../marker.ts";
import { countTokens } from "../tokens/count.ts";
import { writeGapMarker, joinLines, type OutputLine, type LineOrigin } from "./lines.ts";
import { countPasses } from "./noise.ts";
import { TROUBLE } from "./signals.ts";
import { sliceWhole } from "../../text.ts";

const MARKER_TOKENS = 14;
/** Once so many lines in a row have not fitted, the budget is as good as spent. */
const MISSES = 8;
const LONGEST_TOKEN_CHARS = 128;
const SAMPLE_CHARS = 2000;

/** Selects a text's lines in order of priority until a token budget is spent, and writes a marker for each gap. */
export class LineSelection {
  readonly #lines: readonly OutputLine[];
  readonly #origin: LineOrigin;
  readonly #lineTokens: number;
  readonly #kept = new Map<number, string>();
  #tokens = MARKER_TOKENS;

  /** A line of more than `lineTokens` is clipped. */
  constructor(lines: readonly OutputLine[], origin: LineOrigin, lineTokens: number) {
    this.#lines = lines;
    this.#origin = origin;
    this.#lineTokens = lineTokens;
  }

  get tokens(): number {
    return this.#tokens;
  }

  /** Adds the lines at these indexes, as long as the whole stays within `budget`. */
  add(indexes: Iterable<number>, budget: number, misses = MISSES): void {
    let missed = 0;
    for (const index of indexes) {
      const line = this.#lines[index];
      if (!line || this.#kept.has(index)) continue;
      const text = clip(line, this.#lineTokens, this.#origin.id);
      const newGaps = 1 - Number(this.#isKeptOrOutside(index - 1)) - Number(this.#isKeptOrOutside(index + 1));
      const tokens = this.#tokens + countTokens(`${text}\n`) + newGaps * MARKER_TOKENS;
      if (tokens <= budget) {
        this.#kept.set(index, text);
        this.#tokens = tokens;
      } else if (++missed >= misses) return;
    }
  }

  toString(): string {
    const parts: string[] = [];
    let next = 0;
    for (const [index, text] of [...this.#kept].sort(([a], [b]) => a - b)) {
      parts.push(...this.#renderGap(next, index), text);
      next = index + 1;
    }
    return [...parts, ...this.#renderGap(next, this.#lines.length)].join("\n");
  }

  #isKeptOrOutside(index: number): boolean {
    return this.#kept.has(index) || !this.#lines[index];
  }

  /** Lines that take fewer tokens than their marker would are kept. */
  #renderGap(start: number, end: number): string[] {
    const [first, last] = [this.#lines[start], this.#lines[end - 1]];
    if (start === end || !first || !last) return [];
    const text = end - start <= MARKER_TOKENS ? joinLines(this.#lines.slice(start, end)) : undefined;
    if (text !== undefined && fitsBudget(text, MARKER_TOKENS)) return [text];
    const passes = countPasses(this.#lines.slice(start, end));
    const what = passes > 0 ? `${passes} that passed and more` : undefined;
    return [writeGapMarker(this.#origin, first.number, last.through ?? last.number, what)];
  }
}

export function fitsBudget(text: string, tokens: number): boolean {
  return text.length <= tokens * LONGEST_TOKEN_CHARS && countTokens(text) <= tokens;
}

/** About how many characters of this text make so many tokens. */
function estimateChars(text: string, tokens: number): number {
  const sample = text.slice(0, SAMPLE_CHARS);
  return Math.floor((tokens * sample.length) / Math.max(1, countTokens(sample)));
}

/** Keeps a long line's start, its end, and its focus or else the first sign of trouble between them. */
function clip({ number, text, focus }: OutputLine, tokens: number, id: EventId): string {
  if (text.length <= tokens || fitsBudget(text, tokens)) return text;
  let chars = Math.min(text.length, estimateChars(text, Math.max(1, tokens - 2 * MARKER_TOKENS)));
  for (; ; chars = Math.floor(chars * 0.7)) {
    const quarter = Math.floor(chars / 4);
    const trouble = focus ? focus - 2 * quarter : text.slice(2 * quarter, text.length - quarter).search(TROUBLE);
    const head = sliceWhole(text, 0, (trouble < 0 ? 3 : 2) * quarter);
    const from = Math.max(
      head.length,
      Math.min(head.length + trouble - Math.floor(quarter / 4), text.length - 2 * quarter),
    );
    const middle = trouble < 0 ? "" : `${sliceWhole(text, from, from + quarter)}…`;
    const marker = writeCutMarker(`line ${number} from column ${head.length + 1}`, id);
    const clipped = head + marker + middle + sliceWhole(text, text.length - quarter);
    if (quarter === 0 || fitsBudget(clipped, tokens)) return clipped;
  }
}

export function range(start: number, end: number): number[] {
  return Array.from({ length: Math.max(0, end - start) }, (_, step) => start + step);
}
