// The tuned constants of trimming and folding, each with its reason. docs/folding.md explains how to measure a
// change to one. What a user can set is in policy.ts.

export const TRIM = {
  /** Up to this size a command's output keeps even its noise: leaving that out saves far less than one recall costs. */
  smallTokens: 600,
  /**
   * Output over its budget is cut to this share of it. A cut that the model fetches again costs a whole request, so
   * each cut must save enough to be worth that risk.
   */
  cutShare: 0.5,
  /** Errors and the lines around them may raise `cutShare` to this. */
  errorShare: 0.75,
  /** A cut keeps at least this much, since less could not hold both ends of the output and a few failures. */
  leastCutTokens: 1000,
  /** In output this many times over its budget (a "flood"), lines that differ only in numbers count as repeats. */
  floodMultiple: 3,
  /** The model needs all of a diff, so one is sent whole unless it takes more than this share of the free window. */
  diffShare: 0.5,
  /** The size of a large file's outline, which is room for about 200 definitions. */
  outlineTokens: 2500,
} as const;

/** When text counts as stale. Times are in turns, and those under `longer` are multiples of `Policy.idleTurns`. */
export const STALE = {
  /** A turn that only reads counts as this much of a turn, so that files gathered for one purpose stay together. */
  readingTurn: 0.25,
  /**
   * How many turns output stays after the model has seen it. Folding it early is cheap, because little text follows it
   * that must be cached again. Outlines stay longer since they guide several reads, and so do search hits until a file
   * is changed, since they list the places to change.
   */
  usedTurns: { output: 1, search: 1, searchBeforeChange: 2, outline: 2 },
  /**
   * Files that are likely to be edited stay longer. `intended` is for text that the model wrote or fetched again, a
   * checklist, or a file that the user or the model's proposal named.
   */
  longer: { edited: 3, intended: 6, diff: 0.75 },
  /** A text below this many tokens costs so little to carry that it stays longer. */
  smallTokens: 600,
  /** A command's output of up to this many characters is kept whole in its stub. */
  wholeOutputChars: 400,
  /**
   * An edited file that the work came back to after `leastAbsence` turns stays for a multiple of its longest absence.
   * Shorter absences are ordinary, and keeping files for them would cost tokens and help no edit.
   */
  returns: { leastAbsence: 12, multiple: 2 },
  /**
   * How long a finished task's files stay after the user's next message. Follow-ups return to the edited ones, so those
   * stay longest.
   */
  afterTask: { read: 1, planned: 6, edited: 40 },
  /**
   * A message is on a new subject if more than this share of the code that it names never came up in the finished task.
   * A follow-up often puts one new name beside a known one, and must not lose the files that it is about to edit.
   */
  newSubjectShare: 0.5,
  /** A definition that nobody has named or quoted goes stale this long after the last edit of its file. */
  untouchedTurns: 4,
  /**
   * Text that is less stale than this is the working set, which is folded last. Until something is changed, what was
   * read is still waiting to be used.
   */
  working: { beforeChange: 2, afterChange: 0.6 },
} as const;

export const PAYBACK = {
  /**
   * The share of the bill that folds may put at risk, which is lost only if the run ends right after one. A smaller
   * share delays folds that would pay.
   */
  risk: 0.04,
  /**
   * A fold must be likely to save this multiple of its price. One that barely pays spends the allowance that a better
   * one needs.
   */
  margin: 1.5,
  /**
   * A fold must save at least this many tokens. In the first `earlyTurns` it must save more, since a short run may end
   * before a small fold has paid for its rewrite.
   */
  leastTokens: { early: 2000, warm: 600, cold: 600 },
  earlyTurns: 12,
  /** A fold must also save this share of the request, so that a long one is not rewritten for a small gain. */
  leastShare: 0.06,
  /**
   * The share of folded file text that the model is expected to fetch again. If it is set too low, folds are made that
   * raise the bill.
   */
  refetchedShare: 0.14,
  /**
   * When a fold invalidates signed reasoning, the model is expected to redo this share of it. This is an assumption. It
   * is well below one because the model still has its replies, calls and results.
   */
  rethoughtShare: 0.25,
  /** A fold aims this far below a price step, so that the next turns stay below it too. */
  belowStep: 0.75,
} as const;

/**
 * How many requests are still to come, by what the last turn did. `likely` is a mean, with each run capped at 60, and
 * `least` is the fifth percentile. The age of a run predicts little, so it is not used.
 */
export const OUTLOOK = {
  after: {
    read: { likely: 34, least: 6 },
    edit: { likely: 31, least: 4 },
    ask: { likely: 28, least: 3 },
    command: { likely: 28, least: 1 },
  },
  /** The figures above hold for up to this many calls in a turn. A model that batches more needs fewer requests. */
  callsPerTurn: 2,
  /** A run with no edit in this many turns may be answering a question, and so can end after any read. */
  questionTurns: 20,
} as const;

export const SUMMARY = {
  /** A summary's expected size. The model is asked for under 400 words. */
  tokens: 600,
  /** Until the window fills, a summary must save this many tokens more than stubs, in turns over `turnsOld` old. */
  leastReplacedTokens: 8000,
  turnsOld: 12,
  /** After a summary fails, no other is tried for this many turns. */
  pauseTurns: 8,
} as const;

/** These apply to a fold that is needed because the window is filling up. */
export const ROOM = {
  /** Old turns are summarised if, even as stubs, they would take this share of the fold threshold. */
  bulkyShare: 0.2,
  /** A request that still fits is folded only if that saves at least this share of it. */
  leastShare: 0.15,
  /**
   * When the working set must be folded, this share of the space is freed in addition to what is needed. Freeing more
   * would remove text that edits still use.
   */
  headroom: 0.03,
  /** A result that is already a stub and is smaller than this is not expected to shrink further. */
  stubTokens: 150,
  /** A file that was read over this many turns ago, with no edit since, was probably read for information. */
  surveyTurns: 5,
  /** With less room than this, the model is told what is left after a turn that added `warnAfterTokens` or more. */
  warnBelowTokens: 20_000,
  warnAfterTokens: 300,
  /** After the provider refuses a request as too long, the next one aims for this share of its size. */
  overflowShare: 0.75,
} as const;
