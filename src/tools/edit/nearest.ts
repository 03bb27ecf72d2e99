import { clip, countLines, skipLines } from "../../text.ts";

const SHOWN_LINES = 30;
const SHOWN_WIDTH = 400;
/** Bounds on the work, whatever the sizes of the file and the edit. */
const PROBES = 48;
const PROBE_WIDTH = 120;
const PLACES_PER_PROBE = 50;

/**
 * The part of a file most like `wanted`, so that the model can mend its edit without another read.
 * Lines and words of `wanted` vote for where it would start, and a long, whole or rare one counts for more.
 */
export function showNearestText(text: string, wanted: string, firstLine = 1): string {
  const wantedLines = wanted.split("\n", SHOWN_LINES);
  const places = chooseProbes(wantedLines).flatMap(({ probe, line }) => {
    const found = findProbe(text, probe);
    const isWholeWord = (at: number): boolean => !/\w/.test(text.charAt(at + probe.length));
    return found.map((at) => ({ at, line, weight: probe.length ** (isWholeWord(at) ? 2 : 1) / found.length }));
  });

  const votes = new Map<number, { weight: number; at: number }>();
  let counted = { at: 0, line: 1 };
  for (const { at, line, weight } of places.sort((a, b) => a.at - b.at)) {
    // Counting on from the previous place reads the file only once.
    const linesSpanned = countLines(text.slice(counted.at, at + 1));
    counted = { at, line: counted.line + linesSpanned - 1 };
    const start = Math.max(1, counted.line - line);
    const vote = votes.get(start) ?? { weight: 0, at };
    votes.set(start, { ...vote, weight: vote.weight + weight });
  }
  const [best] = [...votes].sort(([, a], [, b]) => b.weight - a.weight);
  if (!best) return "Nothing like it is in the file. Read the file again.";

  const [start, { at }] = best;
  const first = Math.max(1, start - 1);
  const from = skipLines(text, 0, first - 1);
  const excerpt = text.slice(from, skipLines(text, from, wantedLines.length + 2));
  let lineStart = from;
  const lines = excerpt.split("\n", countLines(excerpt)).map((line) => {
    const focus = at - lineStart;
    lineStart += line.length + 1;
    return clip(line, SHOWN_WIDTH, focus < line.length ? focus : 0);
  });
  const number = first + firstLine - 1;
  return `Nearest text, lines ${number}-${number + lines.length - 1}:\n${lines.join("\n")}`;
}

function chooseProbes(lines: string[]): { probe: string; line: number }[] {
  const starts = lines.map((line) => line.trim().slice(0, PROBE_WIDTH));
  const words = starts.flatMap((start, line) =>
    (start.match(/\w{3,120}|[^\p{ASCII}]{2,4}/gu) ?? []).map((probe) => ({ probe, line })),
  );
  return [...starts.map((probe, line) => ({ probe, line })), ...words].filter(({ probe }) => probe).slice(0, PROBES);
}

function findProbe(text: string, probe: string): number[] {
  const places: number[] = [];
  let at = text.indexOf(probe);
  for (; at !== -1 && places.length < PLACES_PER_PROBE; at = text.indexOf(probe, at + probe.length)) places.push(at);
  return places;
}
