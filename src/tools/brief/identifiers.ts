const MOST_IDENTIFIERS = 16;
const READ_CHARS = 20_000;
/** Only ASCII, because Chinese text puts no space around a name. */
const WORD = /(`?)([A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$][\w$]*)*)(\(?)/g;
const WRITTEN_AS_CODE = /_|[a-z][A-Z]|\.|::/;

/** The words of a task that are written as code: in backticks, called, dotted, or in snake or camel case. */
export function identifiersIn(task: string): string[] {
  const words = [...task.slice(0, READ_CHARS).matchAll(WORD)].flatMap(([, tick, word = "", call]) =>
    word.length > 2 && !/^(e\.g|i\.e)$/.test(word) && (tick || call || WRITTEN_AS_CODE.test(word)) ? word : [],
  );
  return [...new Set(words)].slice(0, MOST_IDENTIFIERS);
}
