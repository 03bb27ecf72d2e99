import { runInNewContext } from "node:vm";
import { LIMITS } from "../../limits.ts";

/** Where a search's pattern first matches in each text; 0 where that cannot be told in time. */
export function matchColumns(texts: string[], pattern: string | undefined): number[] {
  if (!pattern || texts.length === 0) return [];
  try {
    // Ripgrep runs any pattern in linear time and JavaScript does not, so this needs a time limit.
    const context = { texts, regexes: [toRegExp(pattern, ""), toRegExp(pattern, "i")] };
    const script = "texts.map((text) => regexes.reduce((at, regex) => (at < 0 ? text.search(regex) : at), -1))";
    const columns = runInNewContext(script, context, { timeout: LIMITS.patternMs }) as number[];
    return columns.map((column) => Math.max(0, column));
  } catch {
    return [];
  }
}

/** A pattern that is no regular expression, such as `parse(`, is meant as plain text. */
export function toRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern.replace(/^\(\?[a-z]+\)/, ""), flags + (pattern.includes("\\p{") ? "u" : ""));
  } catch {
    return new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  }
}
