/** Compound identifiers, such as `parseLine` or `max_size`: what a model cannot guess and must spell exactly. */
const COMPOUND = /[a-z][A-Z]|[A-Za-z]_[A-Za-z]/;
const WORD = /(?<![\w\\])[A-Za-z_]\w{3,59}\b/g;
const DECLARED =
  /\b(?:function|def|fn|func(?: \([^)\n]{0,80}\))?|class|struct|interface|enum|trait|type|export const|impl)\s+([A-Za-z_]\w{2,59})\b/g;

/** The names in a text, most telling first: those that it declares, then those that it uses most. */
export function namesIn(text: string): string[] {
  const weights = new Map<string, number>();
  for (const [word] of text.matchAll(WORD)) {
    if (COMPOUND.test(word) && !looksRandom(word)) weights.set(word, (weights.get(word) ?? 0) + 1);
  }
  for (const [, name = ""] of text.matchAll(DECLARED)) {
    // Prose has "class of" and "type the" too.
    if (weights.has(name) || /^[A-Z]/.test(name)) weights.set(name, (weights.get(name) ?? 0) + 2);
  }
  return [...weights].sort(([, a], [, b]) => b - a).map(([name]) => name);
}

/** Hashes, ids and base64. */
function looksRandom(word: string): boolean {
  return (word.match(/\d[A-Za-z]|[a-z][A-Z][a-z]?[A-Z]/g)?.length ?? 0) >= 2;
}
