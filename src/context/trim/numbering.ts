import type { Line } from "./lines.ts";

/** `  12→`, `12<tab>`, `00012| `, `12: ` and `12. ` */
const GUTTER = /^ {0,8}(\d{1,8})(?:→|\t|\| ?|[:.](?: |$)|$)/;
const SHORTEST_RUN = 3;
const SIGNPOST_LINES = 50;

/** A line of a file, where the tool that printed it gave its place. */
export interface FileLine extends Line {
  fileLine?: number;
}

/** Takes the numbers off runs of consecutively numbered lines. */
export function readGutter(lines: Line[]): FileLine[] {
  const gutters = lines.map(({ text }) => GUTTER.exec(text));
  const numberAt = (index: number): number => Number(gutters[index]?.[1]);
  const result: FileLine[] = [...lines];
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    while (numberAt(end) === numberAt(end - 1) + 1) end++;
    if (end - start < SHORTEST_RUN) continue;
    for (const [step, { number, text }] of lines.slice(start, end).entries()) {
      const index = start + step;
      result[index] = { number, text: text.slice(gutters[index]?.[0].length), fileLine: numberAt(index) };
    }
  }
  return result;
}

/** Numbers only the start of each run and every fiftieth line. */
export function withSignposts(lines: FileLine[]): Line[] {
  return lines.flatMap((line, index) => {
    const { number, fileLine } = line;
    if (fileLine === undefined) return [line];
    const continues = fileLine === (lines[index - 1]?.fileLine ?? (index === 0 ? 0 : NaN)) + 1;
    return continues && fileLine % SIGNPOST_LINES !== 0 ? [line] : [{ number, text: `[line ${fileLine}]` }, line];
  });
}
