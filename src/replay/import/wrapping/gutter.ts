/** `  12→`, `12<tab>`, `00012| `, `12: ` and `12. ` */
const GUTTER = /^ {0,8}(\d{1,8})(?:→|\t|\| ?|[:.](?: |$)|$)/;
const SHORTEST_RUN = 3;

export interface FileLine {
  text: string;
  /** Its place in the file, where the tool that printed it gave that. */
  number?: number;
}

/** Takes the numbers off runs of consecutively numbered lines. */
export function readGutter(lines: string[]): FileLine[] {
  const gutters = lines.map((text) => GUTTER.exec(text));
  const numberAt = (index: number): number => Number(gutters[index]?.[1]);
  const result: FileLine[] = lines.map((text) => ({ text }));
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    while (numberAt(end) === numberAt(end - 1) + 1) end++;
    if (end - start < SHORTEST_RUN) continue;
    for (const [step, text] of lines.slice(start, end).entries()) {
      const index = start + step;
      result[index] = { text: text.slice(gutters[index]?.[0].length), number: numberAt(index) };
    }
  }
  return result;
}

/** Numbers only the start of each run, as the header of one of Tokenfold's reads does. */
export function withRunStarts(lines: FileLine[]): string[] {
  return lines.flatMap(({ text, number }, index) =>
    number === undefined || number - 1 === lines[index - 1]?.number ? [text] : [`[line ${number}]`, text],
  );
}
