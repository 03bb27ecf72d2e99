type Cell = string | number | undefined;

const LEAST_WIDTH = 9;

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

/** Prints the headings, and returns what prints a row as soon as it is measured. */
export function startTable(names: string[], headings: string[]): (name: string, cells: Cell[]) => void {
  const nameWidth = Math.max(...names.map(({ length }) => length));
  const text = (cell: Cell) => (typeof cell === "number" ? Math.round(cell).toLocaleString("en") : (cell ?? "unknown"));
  const printRow = (name: string, cells: Cell[]) => {
    const padded = cells.map((cell, at) => text(cell).padStart(Math.max(LEAST_WIDTH, headings[at].length)));
    console.log([name.padEnd(nameWidth), ...padded].join("  "));
  };
  printRow("", headings);
  return printRow;
}

export function printTable([, ...headings]: string[], rows: Cell[][]): void {
  const printRow = startTable(
    rows.map(([name]) => String(name)),
    headings,
  );
  for (const [name, ...cells] of rows) printRow(String(name), cells);
}
