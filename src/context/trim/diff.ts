import { LineSelection, range } from "./excerpt.ts";
import type { OutputLine, LineOrigin } from "./lines.ts";
import { isError } from "./signals.ts";

const LAST_LINES = 4;
const LONG_LINE_TOKENS = 200;
const GENERATED = /lock\b|\.(snap|sum|svg|map|min\.js)$|fixtures?\/|testdata\/|vendor\/|dist\/|generated/i;
/** Files whose changes matter less than the source's, the least first. */
const LESSER_FILES = [
  GENERATED,
  /change(log|s)|\.(md|rst|txt|json|ya?ml|csv)$|\/(examples?|docs?|bench\w*)\//i,
  /(\b|_)(tests?|specs?)(\b|_)/i,
];

/** The share of a diff's characters that belong to lock files, snapshots and the like, which nobody reviews. */
export function measureGeneratedShare(diff: string): number {
  const generated = diff.split(/^(?=diff )/m).filter((file) => GENERATED.test(/^diff .*/.exec(file)?.[0] ?? ""));
  return generated.join("").length / diff.length;
}

/** Keeps each file's header first, then fills the budget with source before tests, documents and data. */
export function trimDiff(lines: OutputLine[], origin: LineOrigin, budget: number): string {
  let start = 0;
  let rank = 0;
  const places = lines.map(({ text }, index) => {
    if (text.startsWith("diff ")) {
      start = index;
      const lesser = LESSER_FILES.findIndex((pattern) => pattern.test(text));
      rank = lesser < 0 ? 0 : LESSER_FILES.length - lesser;
    }
    return { index, rank, depth: index - start, text };
  });
  const listIndexes = (some: typeof places): number[] => some.map(({ index }) => index);
  const excerpt = new LineSelection(lines, origin, LONG_LINE_TOKENS);
  // What other parts of a compound command print comes outside the hunks, and mostly last.
  const errors = places.filter(({ text }) => /^[^-+ ]/.test(text) && isError(text));
  excerpt.add([0, ...range(lines.length - LAST_LINES, lines.length), ...listIndexes(errors)], budget / 4);
  excerpt.add(listIndexes(places.filter(({ depth }) => depth === 0)), budget * 0.75);
  excerpt.add(listIndexes(places.sort((a, b) => a.rank - b.rank || a.depth - b.depth)), budget);
  return excerpt.toString();
}
