// Groups search hits under their file and definition, the most useful first, within a budget.
import { type Definition, fullName, formatRange } from "../../context/index.ts";
import { clip } from "../../text.ts";
import { FILE_RANK, looksLikeDefinition, rankFile } from "./rank.ts";
import type { FileHits, SearchHit } from "./scan.ts";

const LINE_CHARS = 200;
/** The estimated characters that each hit adds for its line number and headings. */
const OVERHEAD_CHARS = 20;
/** Every file of one rank shows this many hits before any shows more. */
const HITS_PER_ROUND = 5;
const MOST_FILES = 60;
const NAMED_FILES = 30;

export interface Surroundings {
  lines: string[];
  definitions: Definition[];
}

export interface GroupingOptions {
  chars: number;
  context: number;
  readSurroundings(file: FileHits): Promise<Surroundings>;
}

export async function groupHits(files: FileHits[], grouping: GroupingOptions): Promise<string[]> {
  const chosen = chooseHits(files, grouping);
  const lines: string[] = [];
  for (const [file, hits] of chosen) {
    hits.sort((a, b) => a.line - b.line);
    const left = file.hits.length - hits.length;
    lines.push(left > 0 ? `${file.name} (${left} more hits not shown)` : file.name);
    lines.push(...formatHits(hits, await grouping.readSurroundings(file), grouping.context));
  }
  const others = files.filter((file) => !chosen.has(file));
  return others.length > 0 ? [...lines, describeLeftOut(others)] : lines;
}

/** A hit with the lines around it, numbered as grep does. `last` is the line that was shown before. */
export function withContext(
  hit: SearchHit,
  lines: string[],
  context: number,
  last: number,
  next = Infinity,
): [number, string][] {
  const around = (from: number, to: number): [number, string][] =>
    lines.slice(from - 1, Math.max(from - 1, to)).map((text, index) => [from + index, `-${clip(text, LINE_CHARS)}`]);
  const before = around(Math.max(last + 1, hit.line - context), hit.line - 1);
  return [...before, [hit.line, `:${hit.text}`], ...around(hit.line + 1, Math.min(next - 1, hit.line + context))];
}

function chooseHits(files: FileHits[], { chars, context }: GroupingOptions): Map<FileHits, SearchHit[]> {
  const ranked = files.flatMap((file) => {
    const fileRank = rankFile(file.name);
    return file.hits.map((hit, index) => {
      const isSourceDefinition = fileRank === FILE_RANK.source && looksLikeDefinition(hit);
      return { file, hit, rank: isSourceDefinition ? -1 : fileRank, round: Math.floor(index / HITS_PER_ROUND) };
    });
  });
  ranked.sort((a, b) => a.rank - b.rank || a.round - b.round);
  const chosen = new Map<FileHits, SearchHit[]>();
  let spent = 0;
  for (const { file, hit } of ranked) {
    const hits = chosen.get(file) ?? [];
    const gap = hit.line - (hits.at(-1)?.line ?? -Infinity);
    const contextChars = Math.min(2 * context, Math.abs(gap) - 1) * 2 * OVERHEAD_CHARS;
    spent +=
      Math.min(hit.text.trim().length, LINE_CHARS) +
      OVERHEAD_CHARS +
      contextChars +
      (hits.length === 0 ? file.name.length : 0);
    if (chosen.size > 0 && (spent > chars || (hits.length === 0 && chosen.size === MOST_FILES))) break;
    hits.push(hit);
    chosen.set(file, hits);
  }
  return chosen;
}

function formatHits(hits: SearchHit[], { lines, definitions }: Surroundings, context: number): string[] {
  const shown: string[] = [];
  let heading: Definition | undefined;
  let last = 0;
  for (const [index, hit] of hits.entries()) {
    const around = definitions.filter(({ start, end }) => start <= hit.line && hit.line <= end);
    const own = context === 0 ? around.findLast(({ line, start, end }) => line === hit.line && start < end) : undefined;
    const owner = around.findLast((each) => each !== own && each.start < each.end);
    // The ranges show that a member stands inside the definition that is named above.
    const isOwnerImplied = own && owner && heading && owner.start <= heading.start && heading.end <= owner.end;
    if (owner && owner !== heading && !isOwnerImplied) shown.push(`[${fullName(owner)} ${formatRange(owner)}]`);
    heading = own ?? owner;
    if (context > 0) {
      const block = withContext(hit, lines, context, last, hits[index + 1]?.line);
      shown.push(...block.map(([line, text]) => `${line}${text}`));
      last = block.at(-1)?.[0] ?? last;
    } else {
      const text = clip(hit.text.trim(), LINE_CHARS, hit.prefix.trimStart().length);
      // A definition's first line is its own heading. Its range may start earlier, at a comment.
      shown.push(own ? `[${formatRange(own)}] ${text}` : `${hit.line}: ${text}`);
    }
  }
  return shown;
}

function describeLeftOut(files: FileHits[]): string {
  const ordered = files.toSorted((a, b) => rankFile(a.name) - rankFile(b.name) || b.hits.length - a.hits.length);
  const named = ordered.slice(0, NAMED_FILES).map(({ name, hits }) => `${name} (${hits.length})`);
  const folders = new Map<string, number>();
  for (const { name } of ordered.slice(NAMED_FILES)) {
    const folder = /^\/?[^/]+\//.exec(name)?.[0] ?? "./";
    folders.set(folder, (folders.get(folder) ?? 0) + 1);
  }
  const rest = [...folders].sort(([, a], [, b]) => b - a).map(([folder, count]) => `${count} more files in ${folder}`);
  return `Not shown: ${[...named, ...rest.slice(0, NAMED_FILES), ...(rest.length > NAMED_FILES ? ["…"] : [])].join(", ")}`;
}
