type Cell = string | number | undefined;

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

export function printTable(headings: string[], rows: Cell[][]): void {
  const text = (cell: Cell) => (typeof cell === "number" ? Math.round(cell).toLocaleString("en") : (cell ?? "unknown"));
  const lines = [headings, ...rows].map((row) => row.map(text));
  const widths = headings.map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  for (const line of lines) {
    console.log(line.map((cell, at) => (at === 0 ? cell.padEnd(widths[at]) : cell.padStart(widths[at]))).join("  "));
  }
}
