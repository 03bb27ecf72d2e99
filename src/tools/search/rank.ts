// Ranks search hits: definitions first, then the project's own source, tests, docs and third-party code.
import type { SearchHit } from "./scan.ts";

export const FILE_RANK = { source: 0, test: 1, docs: 2, foreign: 3 } as const;

const FOREIGN =
  /(^|\/)(node_modules|vendor|third_party|site-packages|\.?venv|dist|target)\/|\.min\.\w+$|\.(lock|map|snap|sum|svg)$|-lock\.(json|yaml)$/i;
const DOCS = /(^|\/)(docs?|examples?|_?site|website|\.\w+)\/|\.(md|mdx|rst|txt|adoc)$/i;
const TEST =
  /(^|\/)((\w*_)?tests?_*|spec|testdata|fixtures|bench\w*)\/|(^|\/)test_|[._-](test|spec)\.\w+$|Tests?\.\w+$/;

const KEYWORD =
  /\b(def|class|func|function\*?|fn|struct|enum|union|trait|interface|type|record|module|namespace|macro_rules!|define)\s+(\([^)]*\)\s*|self\.)?[\w$]*$/;
const TOP_VALUE = /^(export |pub(\(\w+\))? )?(const|let|var|static) [\w$]*$/;
const STARTS_DEFINITION = /^(export |pub |async )*(def|class|func|function|fn|struct|interface)\b/;
/** Matches the modifiers and type before a method's name, but not a statement. */
const MEMBER_PREFIX = /^(?!.*\b(return|await|new|if|for|while|switch|else|case|throw|yield)\b)[\w\s<>[\],*&?:#]*$/;

export function rankFile(name: string): number {
  if (FOREIGN.test(name)) return FILE_RANK.foreign;
  if (TEST.test(name)) return FILE_RANK.test;
  return DOCS.test(name) ? FILE_RANK.docs : FILE_RANK.source;
}

/** A guess from one line, good enough to rank by: whether the match is in the name of a definition. */
export function looksLikeDefinition({ prefix, text }: SearchHit): boolean {
  const rest = text.slice(prefix.length);
  if (KEYWORD.test(prefix) || TOP_VALUE.test(prefix) || (prefix.trim() === "" && STARTS_DEFINITION.test(rest)))
    return true;
  if (prefix === "" && /^\w+\s*(:[^=]+)?=[^=]/.test(rest)) return true;
  return MEMBER_PREFIX.test(prefix) && /^[\w$]+(<.*>)?\(.*\{\s*$/.test(rest) && !/=>|\bfunc(tion)?\b/.test(rest);
}
