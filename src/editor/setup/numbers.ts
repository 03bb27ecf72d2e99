/** Reads 32768, 32,768 or 32k, also in the full-width digits that a Chinese keyboard gives. */
export function parseTokens(text: string): number | undefined {
  const [, digits, unit] = /^(\d{1,3}(?:,\d{3}){1,2}|\d{1,9}) ?([km])?$/i.exec(text.normalize("NFKC").trim()) ?? [];
  const scale = { k: 1e3, m: 1e6 }[unit?.toLowerCase() ?? ""] ?? 1;
  const tokens = Number(digits?.replaceAll(",", "")) * scale;
  return tokens > 0 ? tokens : undefined;
}

/** A comma is refused: it marks decimals for some and thousands for others. */
export function parsePrice(text: string): number | undefined {
  const number = text.normalize("NFKC").trim();
  return /^(\d{1,9}(\.\d+)?|\.\d+)$/.test(number) ? Number(number) : undefined;
}
