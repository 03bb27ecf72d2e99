// What sets a line of output apart, whatever program wrote it.

/** Patterns look no further into a line, so that their cost is bounded. */
const HEAD_CHARS = 400;
const ERROR_START =
  /^\s*(E {3}|[×✕✖✗●] |(--- )?FAIL|not ok |Traceback |\[?(ERROR|FATAL)\b|npm ERR!|[\w.]*(Error|Exception)( \[\w+\])?: )/;
const ERROR_WITHIN =
  /\b(ERROR|FATAL|CRITICAL|FAILED|FAILURE|panicked at|Segmentation fault)\b|(^|[\s:])(error|fatal|panic)(\[\w+\]| TS\d+)?:|: (fatal )?error |错误|失败|异常/;
export const TROUBLE =
  /(?<![\w/.-])(?<!\b(?:0|no) )(errors?|fail(ed|ure|s)?|fatal|panic|exception|warn(ing)?|denied|refused|cannot|unable|not found|timed out)(?![\w/-]|: 0)|错误|失败|异常/i;
const VARIABLE = /\b[\da-f]{7,}\b|\d+/g;
const WORD = /[^\s=,;"'/()[\]]+/g;
/** A word that fewer lines than this have is a value, and not part of the lines' template. */
const TEMPLATE_WORD = { lines: 3, share: 0.02 };

export function headOf(text: string): string {
  return text.slice(0, HEAD_CHARS);
}

export function isError(text: string): boolean {
  const head = headOf(text);
  return ERROR_START.test(head) || ERROR_WITHIN.test(head);
}

/** Equal for lines that differ only in numbers and hashes. */
export function patternOf(text: string): string {
  return headOf(text).replace(VARIABLE, "0");
}

/** For each text, how many of the texts equal it once their uncommon words are masked. */
export function templateCounts(texts: string[]): number[] {
  const uses = tally(texts.flatMap((text) => text.match(WORD) ?? []));
  const common = Math.max(TEMPLATE_WORD.lines, texts.length * TEMPLATE_WORD.share);
  const templates = texts.map((text) => text.replace(WORD, (word) => ((uses.get(word) ?? 0) >= common ? word : "*")));
  const counts = tally(templates);
  return templates.map((template) => counts.get(template) ?? 0);
}

/** For each key, how often it came before. */
export function earlierUses(keys: string[]): number[] {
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
