/** The model sees and writes line feeds, whatever the file has. */
export function withLineFeeds(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** The number, from 1, of the line that holds `index`. */
export function findLineNumber(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < index; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

export function findLineStart(text: string, index: number): number {
  return index === 0 ? 0 : text.lastIndexOf("\n", index - 1) + 1;
}

/** Splits a text into lines that keep their line breaks. */
export function splitAfterBreaks(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function countLines(text: string): number {
  return text === "" ? 0 : findLineNumber(text, text.length - 1);
}

/** Where the line that is `count` lines after the one at `from` starts, or the text's end. */
export function skipLines(text: string, from: number, count: number): number {
  let at = from;
  for (let skipped = 0; skipped < count && at < text.length; skipped++) at = text.indexOf("\n", at) + 1 || text.length;
  return at;
}

/** `slice` that leaves no half of a surrogate pair at either end. */
export function sliceWhole(text: string, start: number, end?: number): string {
  return text.slice(start, end).replace(/^[\uDC00-\uDFFF]|[\uD800-\uDBFF]$/g, "");
}

/** At most `width` characters of a line around `focus`, with an ellipsis for what is left out. */
export function clip(line: string, width: number, focus = 0): string {
  const start = Math.max(0, Math.min(focus - Math.floor(width / 3), line.length - width));
  const end = start + width;
  return `${start > 0 ? "…" : ""}${sliceWhole(line, start, end)}${end < line.length ? "…" : ""}`;
}

export function measureCommonPrefix(a: ArrayLike<string>, b: ArrayLike<string>): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** The common suffix never includes the first `reserved` characters, or lines, of either text. */
export function measureCommonSuffix(a: ArrayLike<string>, b: ArrayLike<string>, reserved: number): number {
  const most = Math.min(a.length, b.length) - reserved;
  let length = 0;
  while (length < most && a[a.length - 1 - length] === b[b.length - 1 - length]) length++;
  return length;
}

/** Lists at most `most` names, and counts the rest. */
export function listNames(names: readonly string[], most: number, separator = ", "): string {
  return names.slice(0, most).join(separator) + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** A path as a model wrote it, with forward slashes and without a leading `./`. */
export function normalizeSlashes(path: string): string {
  return path.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
}

/** Joins a text into one line of at most `most` characters, and ends it with an ellipsis where it was cut. */
export function shortenToLine(text: string, most: number): string {
  const chars = Array.from(
    text
      .trimStart()
      .slice(0, most * 4)
      .replace(/\s+/g, " ")
      .trimEnd(),
  );
  return chars.length > most ? `${chars.slice(0, most - 1).join("")}…` : chars.join("");
}

/** The column of `name` in a definition's first line. It skips a type of the same name, as in `Color Color`. */
export function findNameColumn(line: string, name: string): number | undefined {
  const columns = [...line.matchAll(/[\p{L}\p{N}_$#]+/gu)].flatMap(({ 0: word, index }) =>
    word === name ? index : [],
  );
  const isType = (column: number, next?: number): boolean =>
    next !== undefined && /^[\s?*&>)[\]]+$/.test(line.slice(column + name.length, next));
  return columns.find((column, at) => !isType(column, columns[at + 1]));
}
