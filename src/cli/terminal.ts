/** Control characters but tab and newline, and the marks that reorder text. */
const STEERING = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Shows, instead of obeying, whatever could move the cursor, hide text or talk to the terminal. */
export function harmless(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(STEERING, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string, most: number): string {
  const chars = Array.from(
    text
      .trimStart()
      .slice(0, most * 4)
      .replace(/\s+/g, " ")
      .trimEnd(),
  );
  return chars.length > most ? `${chars.slice(0, most - 1).join("")}…` : chars.join("");
}

/** Standard output is kept for the result. */
export function printStatus(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}

export function printError(text: string): void {
  printStatus(`tokenfold: ${text}`);
}

/** YYYY-MM-DD HH:MM, which is how Sweden writes local time. */
export function localTime(at: number): string {
  return new Date(at).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}
