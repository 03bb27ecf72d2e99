// Puts what follows a saved prompt's name into its placeholders, as Claude Code, Codex and Copilot write them.

/** Matches an escaped `\$`, `$ARGUMENTS[0]`, `$ARGUMENTS`, `$1` and `${input:name}`, but no price such as `$1.50`. */
const PLACEHOLDER =
  /\\\$(?=\d|ARGUMENTS)|\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS\b|\$(\d)(?![.,]?\d)|\$\{input:([^:}]*)[^}]*\}/g;
/** Matches a quoted script such as `awk '{print $1}'`, whose `$1` is not a placeholder. */
const SCRIPT = /\b(?:[gm]?awk|perl|sed|(?:ba|z)?sh -c)\b[^'\n]{0,80}(?:'.'[^'\n]{0,80})?'[^']*'/g;
const WORD = /"[^"]*"|\S+/g;

/** Arguments that no placeholder uses are appended. A placeholder without an argument is left as it is. */
export function fillArguments(prompt: string, given: string): string {
  const words = given.match(WORD)?.map((word) => word.replace(/^"(.*)"$/s, "$1")) ?? [];
  const scripts = [...prompt.matchAll(SCRIPT)];
  const isInScript = (at: number): boolean =>
    scripts.some(({ 0: text, index }) => at > index && at < index + text.length);
  const found = [...prompt.matchAll(PLACEHOLDER)];
  const inputs = [...new Set(found.flatMap(([, , , name]) => name ?? []))];
  // Some prompts count their words from `$0` and others from `$1`. Only a `$0` in the prompt tells them apart.
  const firstNumber = found.some(({ 2: digit, index }) => digit === "0" && !isInScript(index)) ? 0 : 1;
  const unused = new Set(words.keys());

  function fill(placeholder: string, index?: string, digit?: string, name?: string, offset = 0): string {
    if (placeholder === "\\$") return "$";
    if (digit !== undefined && isInScript(offset)) return placeholder;
    // `$ARGUMENTS`, or a prompt's only named input, takes the whole text.
    if ((index ?? digit) === undefined && (name === undefined || inputs.length === 1)) {
      unused.clear();
      return given;
    }
    const at = name === undefined ? Number(index ?? Number(digit) - firstNumber) : inputs.indexOf(name);
    unused.delete(at);
    return words[at] ?? placeholder;
  }

  const filled = prompt.replace(PLACEHOLDER, fill);
  const rest = unused.size === words.length ? given : [...unused].map((at) => words[at]).join(" ");
  return `${filled}\n\n${unused.size > 0 ? rest : ""}`.trim();
}
