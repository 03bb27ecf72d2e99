import type { FilePart } from "../../conversation/content.ts";
import { Excerpt, range } from "./excerpt.ts";
import type { Line, Origin } from "./lines.ts";

const MINIFIED_LINE_CHARS = 500;
const LONG_LINE_TOKENS = 500;

export function isMinified(lines: Line[]): boolean {
  const long = lines.filter(({ text }) => text.length > 10 * MINIFIED_LINE_CHARS);
  const chars = (some: Line[]): number => some.reduce((sum, { text }) => sum + text.length, 0);
  return chars(lines) > lines.length * MINIFIED_LINE_CHARS || chars(long) > chars(lines) / 2;
}

/**
 * The start of a range that is too long to send, so that the model can page on from the marker. Where the text has
 * several `parts`, each keeps its header, and so does what follows the last.
 */
export function trimRange(lines: Line[], origin: Origin, budget: number, parts: FilePart[] = []): string {
  const excerpt = new Excerpt(lines, origin, LONG_LINE_TOKENS);
  const headers = [0];
  for (const { firstLine, lastLine } of parts) headers.push((headers.at(-1) ?? 0) + lastLine - firstLine + 2);
  const trailer = parts.length > 0 ? range(headers.at(-1) ?? 0, lines.length) : [];
  excerpt.add([...headers, ...trailer], budget / 2);
  excerpt.add(lines.keys(), budget, 1);
  return excerpt.toString();
}
