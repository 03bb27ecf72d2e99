// Finds file references in text. A "place" is a path, with or without `:line` or `:first-last`.

/** Matches a path segment such as `[id]`, `[[...all]]` or `(shop)`, unless the brackets are just punctuation. */
const BRACKETED = /(?:\([\w.-]+\)|\[\[?[\w.=-]+\]\]?)(?=[\w.()[\]-]{0,80}(?:\/|\.\w))/;
const LINES = /:\d+(?:-\d+)?|#L\d+(?:-L?\d+)?/;
/** Only ASCII, since Chinese words follow a path without a space. */
const WORD = new RegExp(String.raw`(?:[\w@$./\\-]|(?<!\w)\+|${BRACKETED.source})+(?:${LINES.source})?`, "g");

/** The words that look like a path. */
export function findPlaces(text: string): { start: number; end: number; place: string }[] {
  return [...text.matchAll(WORD)].flatMap(({ 0: word, index }) => {
    const written = word.replace(/\.{1,3}$/, "");
    const place = normalizePlace(written.replace(/^@/, ""));
    return /\.[a-z]\w*$|\w\/\w/i.test(stripRange(place)) ? { start: index, end: index + written.length, place } : [];
  });
}

/** Reads `#L2-L5` as lines, and leaves a column out. */
export function normalizePlace(name: string): string {
  return name.replace(/#L(\d+)(?:(-)L?(\d+))?$/, ":$1$2$3").replace(/(:\d+):\d+$/, "$1");
}

/** Reads the address of a Markdown link as a path with optional lines. */
export function parseLinkAddress(address: string): string {
  const place = normalizePlace(address).replace(/#[\w-]*$/, "");
  try {
    return decodeURIComponent(place);
  } catch {
    return place;
  }
}

export function stripRange(place: string): string {
  return place.replace(/:\d+(?:-\d+)?$/, "");
}
