const FRONT_MATTER = /^---[ \t]*\n([^]*?)^---[ \t]*$/m;

export interface MarkdownDocument {
  body: string;
  /** A top-level field of the front matter, where it is text. */
  text(key: string): string | undefined;
  /** Reads a YAML list, or a comma-separated string. Commas inside braces, as in `*.{ts,js}`, do not split it. */
  list(key: string): string[];
}

/** Splits a Markdown file from its YAML front matter, accepting the same invalid YAML that other agents accept. */
export async function parseDocument(text: string): Promise<MarkdownDocument> {
  const match = text.startsWith("---") ? FRONT_MATTER.exec(text) : null;
  if (match?.index !== 0) return { body: text, text: () => undefined, list: () => [] };
  // In the bundle, a dynamically imported CommonJS package has only a default export.
  const { default: yaml } = await import("yaml");
  const source = match[1] ?? "";
  // YAML refuses a colon in an unquoted description, and takes an unquoted `*.ts` for an alias.
  const quote = (_line: string, key: string, value: string): string => key + JSON.stringify(value.trim());
  const globsQuoted = source.replaceAll(/^([ \t]*- +|(?:paths|applyTo):[ \t]+)([*{].*)/gm, quote);
  const allQuoted = globsQuoted.replace(/^(description:[ \t]+)([^"'|>\n].*:\s.*(?:\n[ \t]+\S.*)*)/m, quote);
  const strict = yaml.parseDocument(globsQuoted, { schema: "failsafe" });
  const fields = strict.errors.length > 0 ? yaml.parseDocument(allQuoted, { schema: "failsafe" }) : strict;
  const getText = (key: string): string | undefined => {
    const value = fields.get(key);
    return typeof value === "string" ? value : undefined;
  };
  return {
    body: text.slice(match[0].length).trim(),
    text: getText,
    list(key) {
      const value = fields.get(key);
      const items = yaml.isSeq(value) ? value.items.map(String) : (getText(key)?.split(/,(?![^{]*\})/) ?? []);
      return items.map((item) => item.trim()).filter(Boolean);
    },
  };
}
