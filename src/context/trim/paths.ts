import type { Line } from "./lines.ts";

const PATH = /^(\S{12,400}[\\/])([^\s\\/:]{1,200}\/?)$/;
const SHORTEST_RUN = 3;

/** Names a folder once where several lines in a row are paths in it. */
export function groupPaths(lines: Line[]): Line[] {
  const folders = lines.map(({ text }) => (text.includes("://") ? undefined : PATH.exec(text)?.[1]));
  const grouped: Line[] = [];
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    const folder = folders[start];
    while (folder !== undefined && folders[end] === folder && end - start < 20) end++;
    const run = lines.slice(start, end);
    if (folder === undefined || run.length < SHORTEST_RUN || !run[0]) grouped.push(...run);
    else
      grouped.push({
        number: run[0].number,
        text: `${folder}{${run.map(({ text }) => text.slice(folder.length)).join(", ")}}`,
      });
  }
  return grouped;
}
