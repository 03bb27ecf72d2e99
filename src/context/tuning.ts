// The constants that were tuned, each with its evidence. "The recorded runs" and "the trials" are those of
// docs/how-it-saves.md. What a user can set is in policy.ts.

export const TRIM = {
  /** Up to this size a command's output keeps even its noise: a marker would save a few dozen tokens at most. */
  smallTokens: 200,
  /**
   * Output over its budget is cut to this share of it, so every cut saves at least the rest. In the trials a cut that
   * was fetched again cost a request of 2,000 to 5,000 fresh tokens' worth.
   */
  cutShare: 0.5,
  /** What errors and their surroundings may raise that share to. */
  errorShare: 0.75,
  /** Less has no room for both ends and a few failures, so a small budget is used in full. */
  leastCutTokens: 1000,
  /** Nobody meant to read so many budgets. Only there do lines that differ in numbers alone count as repeats. */
  floodMultiple: 3,
  /** A diff is asked for to be read to its end, like a file. In the trials a cut in one hid the logic under review. */
  diffMultiple: 2,
  /** Room for about 200 definitions. */
  outlineTokens: 2500,
} as const;
