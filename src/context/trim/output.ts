import { STDERR_HEADING } from "../../conversation/content.ts";
import { LineSelection, range } from "./excerpt.ts";
import type { OutputLine, LineOrigin } from "./lines.ts";
import { countEarlierUses, takeLineStart, isError, maskNumbers, TROUBLE, measureFrequencies } from "./signals.ts";

export interface OutputBudget {
  /** The budget for the whole output. */
  tokens: number;
  /** Errors, failures and the lines around them may raise the budget to this. */
  withErrors: number;
  /** Whether it is so long that lines which differ only in numbers are repeats, and not a table. */
  isFlood: boolean;
}

/** At each end, `first` lines are kept before anything else, and up to `repeats` even if they are alike. */
const END_LINES = { first: 3, repeats: 8 };
/** After this many lines of one pattern, the rest count as repeats. */
const SHOWN_ALIKE = { plain: 2, errors: 5 };
const RARE = { uses: 2, shareOfLines: 0.1 };
/** When the output names failures, only this many unusual lines are added, so that the failures stay easy to find. */
const SCATTERED_BESIDE_FAILURES = 6;
/** Fewer lines of one pattern are more likely a table than progress. */
const REPETITIVE = { lines: 60, share: 0.8 };
/** The offsets of the lines that are kept around an error, in order of priority. */
const SURROUNDINGS = { near: [1, -1, 2, -2], far: [3, -3, 4, 5, 6, 7, 8, 9, 10] };
const DETAILS = { lines: 4, within: 200 };
const CLIP = { leastTokens: 60, longChars: 320, share: 0.7 };

/** Keeps what a reader of any output looks for: its ends, errors with their surroundings, and what stands out. */
export function trimOutput(
  lines: OutputLine[],
  origin: LineOrigin,
  { tokens, withErrors, isFlood }: OutputBudget,
): string {
  const output = new Output(lines, isFlood);
  const longLines = lines.filter(({ text }) => text.length > CLIP.longChars).length;
  const excerpt = new LineSelection(
    lines,
    origin,
    Math.max(CLIP.leastTokens, (CLIP.share * tokens) / Math.max(1, longLines)),
  );
  const errors = [...output.failures, ...output.errors()];
  const around = (steps: number[]): number[] => steps.flatMap((step) => errors.map((index) => index + step));
  // No step may spend all that is left, so that a flood of one kind of line cannot hide another.
  const extendBudget = (budget: number): number => Math.min(withErrors, Math.max(budget, excerpt.tokens + tokens / 4));

  const scattered = output.failures.length > 0 ? SCATTERED_BESIDE_FAILURES : Infinity;

  excerpt.add([0], tokens);
  excerpt.add(output.where(({ role }) => role === "totals").reverse(), extendBudget(tokens / 2));
  excerpt.add(output.ends(END_LINES.first), tokens * 0.85);
  excerpt.add(errors, extendBudget(withErrors * 0.7));
  excerpt.add(output.details(), withErrors * 0.85);
  excerpt.add(output.rare().slice(0, scattered), extendBudget(tokens));
  excerpt.add(around(SURROUNDINGS.near), withErrors);
  excerpt.add(output.removeRepeats(around(SURROUNDINGS.far)), withErrors);
  excerpt.add(output.ends(END_LINES.repeats), tokens);
  excerpt.add(output.warnings(), tokens * 0.6);
  const rest = output.removeRepeats(fromBothEnds(range(0, lines.length)));
  excerpt.add(output.isRepetitive ? rest.slice(0, scattered) : rest, tokens);
  return excerpt.toString();
}

/** Classifies an output's lines. Each method returns line indexes, the most useful first. */
class Output {
  readonly isRepetitive: boolean;
  readonly failures: number[];
  readonly #lines: OutputLine[];
  readonly #patterns: string[];
  /** For each line, these count the earlier lines with the same pattern and with the same text. */
  readonly #earlierAlike: number[];
  readonly #earlierCopies: number[];
  readonly #nonBlank: number[];

  constructor(lines: OutputLine[], isFlood: boolean) {
    this.#lines = lines;
    this.#patterns = lines.map(({ text }) => maskNumbers(text));
    this.#earlierAlike = countEarlierUses(this.#patterns);
    this.#earlierCopies = countEarlierUses(lines.map(({ text }) => takeLineStart(text).trim()));
    this.#nonBlank = this.where(({ text }) => text.trim() !== "");
    const repeats = this.#nonBlank.filter((index) => this.#isRepeat(index)).length;
    this.isRepetitive = isFlood && repeats >= Math.max(REPETITIVE.lines, this.#nonBlank.length * REPETITIVE.share);
    this.failures = this.where(({ role }, index) => role === "failure" && this.#earlierCopies[index] === 0);
  }

  where(test: (line: OutputLine, index: number) => boolean): number[] {
    return this.#lines.flatMap((line, index) => (test(line, index) ? index : []));
  }

  /** The start and the end, and the end of standard output where standard error follows. */
  ends(count: number): number[] {
    const nonBlank = this.#nonBlank;
    const heading = nonBlank.findLastIndex((index) => this.#lines[index]?.text === STDERR_HEADING);
    const places = range(0, count).flatMap((step) => [step, nonBlank.length - 1 - step, heading - step]);
    return places.flatMap((place) => nonBlank[place] ?? []);
  }

  errors(): number[] {
    return fromBothEnds(this.where(({ text, role }, at) => role !== "totals" && this.#isFresh(at) && isError(text)));
  }

  warnings(): number[] {
    return this.where(({ text }, index) => this.#isFresh(index) && TROUBLE.test(takeLineStart(text)));
  }

  /** The first lines that give each failure's assertion and place. */
  details(): number[] {
    return this.failures.flatMap((failure, order) => {
      const after = range(failure + 1, Math.min(this.failures[order + 1] ?? Infinity, failure + DETAILS.within));
      return after.filter((index) => this.#lines[index]?.role === "detail").slice(0, DETAILS.lines);
    });
  }

  /** Lists lines with unusual words, then lines that are unusual only in a number, such as one 500 among many 200s. */
  rare(): number[] {
    return [this.#patterns, this.#lines.map(({ text }) => takeLineStart(text))]
      .flatMap(measureFrequencies)
      .flatMap((counts) => {
        const uses = (index: number): number => counts[index] ?? 0;
        const rare = this.#nonBlank.filter((index) => uses(index) <= RARE.uses);
        return rare.length <= this.#nonBlank.length * RARE.shareOfLines ? rare.sort((a, b) => uses(a) - uses(b)) : [];
      });
  }

  /** In output that mostly varies, a repeated line such as `}` belongs with its neighbours. */
  removeRepeats(indexes: number[]): number[] {
    return this.isRepetitive ? indexes.filter((index) => !this.#isRepeat(index)) : indexes;
  }

  #isRepeat(index: number): boolean {
    return (this.#earlierAlike[index] ?? 0) >= SHOWN_ALIKE.plain;
  }

  #isFresh(index: number): boolean {
    return this.#earlierCopies[index] === 0 && (this.#earlierAlike[index] ?? 0) < SHOWN_ALIKE.errors;
  }
}

function fromBothEnds(indexes: number[]): number[] {
  return indexes.map((_, step) => indexes[step % 2 === 0 ? step / 2 : indexes.length - (step + 1) / 2] ?? 0);
}
