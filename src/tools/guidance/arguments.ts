// Puts what follows a saved prompt's name into its placeholders, as Claude Code, Codex and Copilot write them.

const PLACEHOLDER = /\$ARGUMENTS\b|\$(\d)(?![.,]?\d)|\$\{input:([^:}]*)[^}]*\}/g;
const WORD = /"[^"]*"|\S+/g;

/** Words that no placeholder takes follow the prompt. A placeholder for a word that was not given stays. */
export function withArguments(prompt: string, given: string): string {
  const words = given.match(WORD)?.map((word) => word.replace(/^"(.*)"$/s, "$1")) ?? [];
  const found = [...prompt.matchAll(PLACEHOLDER)];
  const inputs = [...new Set(found.flatMap(([, , name]) => name ?? []))];
  const firstNumber = found.some(([, digit]) => digit === "0") ? 0 : 1;
  const unused = new Set(words.keys());
  const filled = prompt.replace(PLACEHOLDER, (placeholder, digit?: string, name?: string) => {
    if (digit === undefined && (name === undefined || inputs.length === 1)) {
      unused.clear();
      return given;
    }
    const at = name === undefined ? Number(digit) - firstNumber : inputs.indexOf(name);
    unused.delete(at);
    return words[at] ?? placeholder;
  });
  const rest = unused.size === words.length ? given : [...unused].map((at) => words[at]).join(" ");
  return `${filled}\n\n${unused.size > 0 ? rest : ""}`.trim();
}
