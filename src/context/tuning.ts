// The constants that were tuned, each with its evidence. "The recorded runs" and "the trials" are those of
// docs/how-it-saves.md. What a user can set is in policy.ts.

export const TRIM = {
  /** Up to this size a command's output keeps even its noise: a marker would save a few dozen tokens at most. */
  smallTokens: 600,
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

export const STALE = {
  freshTurns: 2,
  readingTurn: 0.25,
  outputTurns: 2,
  longer: { edited: 2, intended: 4, diff: 0.5 },
  smallTokens: 600,
  afterTask: { read: 1, edited: 12, planned: 6 },
  untouchedTurns: 8,
  working: 0.25,
} as const;

export const PAYBACK = {
  risk: 0.04,
  leastTokens: { warm: 2000, cold: 600 },
  leastShare: 0.06,
  belowStep: 0.75,
} as const;

export const OUTLOOK = {
  callsPerTurn: 2,
  after: {
    read: { likely: 34, least: 6 },
    edit: { likely: 31, least: 4 },
    ask: { likely: 28, least: 3 },
    command: { likely: 28, least: 1 },
  },
} as const;

export const SUMMARY = { tokens: 600, leastBulk: 8000, turnsOld: 12, pauseTurns: 8 } as const;

export const ROOM = {
  bulkyShare: 0.2,
  leastShare: 0.15,
  headroom: 0.15,
  stubTokens: 150,
  toldBelow: 20_000,
  toldAfter: 300,
  overflowShare: 0.75,
} as const;
