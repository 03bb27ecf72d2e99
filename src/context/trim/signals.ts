// Recognises errors, warnings and unusual lines in the output of any program.

/** Patterns look no further into a line, so that their cost is bounded. */
const HEAD_CHARS = 400;
const ERROR_START =
  /^\s*(E {3}|[×✕✖✗●] |(--- )?FAIL|not ok |Traceback |\[?(ERROR|FATAL)\b|npm ERR!|[\w.]*(Error|Exception)( \[\w+\])?: )/;
const ERROR_WITHIN =
  /\b(ERROR|FATAL|CRITICAL|FAILED|FAILURE|panicked at|Segmentation fault)\b|(^|[\s:])(error|fatal|panic)(\[\w+\]| TS\d+)?:|: (fatal )?error |[a-z](Error|Exception)(: | at )|\snot ok\b|\s[✕✖✗] |undefined reference to|错误|失败|异常/;
export const TROUBLE =
  /(?<![\w/.-])(?<!\b(?:0|no) )(errors?|fail(ed|ure|s)?|fatal|panic|exception|warn(ing)?|denied|refused|cannot|unable|not found|timed out)(?![\w/-]|: 0)|错误|失败|异常/i;
const VARIABLE = /\b[\da-f]{7,}\b|\d+/g;
const WORD = /[^\s=,;"'/()[\]]+/g;
/** A word that fewer lines than this have is a value, and not part of the lines' template. */
const TEMPLATE_WORD = { lines: 3, share: 0.02 };
/** A line's frame is its words that occur in at least this share of all lines, such as `INFO` in a log. */
const FRAME_SHARE = 0.3;

export function takeLineStart(text: string): string {
  return text.slice(0, HEAD_CHARS);
}

export function isError(text: string): boolean {
  const head = takeLineStart(text);
  return ERROR_START.test(head) || ERROR_WITHIN.test(head);
}

/** Returns the same text for lines that differ only in numbers and hashes. */
export function maskNumbers(text: string): string {
  return takeLineStart(text).replace(VARIABLE, "0");
}

/**
 * Three measures of how usual each text is: how many texts equal it once uncommon words are masked, how many have
 * the same frame of frequent words, and how often its rarest word occurs.
 */
export function measureFrequencies(texts: string[]): number[][] {
  const words = texts.map((text) => text.match(WORD) ?? []);
  const uses = tally(words.flat());
  const countWord = (word: string): number => uses.get(word) ?? 0;
  const common = Math.max(TEMPLATE_WORD.lines, texts.length * TEMPLATE_WORD.share);
  const templates = texts.map((text) => text.replace(WORD, (word) => (countWord(word) >= common ? word : "*")));
  const frames = words.map((some) => some.filter((word) => countWord(word) >= texts.length * FRAME_SHARE).join(" "));
  return [countUses(templates), countUses(frames), words.map((some) => Math.min(...some.map(countWord)))];
}

function countUses(keys: string[]): number[] {
  const counts = tally(keys);
  return keys.map((key) => counts.get(key) ?? 0);
}

/** Counts, for each key, how often it occurred earlier in the list. */
export function countEarlierUses(keys: string[]): number[] {
  const uses = new Map<string, number>();
  return keys.map((key) => {
    const earlier = uses.get(key) ?? 0;
    uses.set(key, earlier + 1);
    return earlier;
  });
}

function tally(keys: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}
