import { ToolError } from "../../agent/calls/tool.ts";
import type { Workspace } from "../files/workspace.ts";
import { parseWebTarget } from "../web/pages.ts";

/** What to read. Without a path, `names` are looked up in the whole workspace. */
export interface ReadTarget {
  path?: string;
  /** Definitions, headings and ranges, parted by commas. */
  names?: string;
  offset?: number;
  limit?: number;
}

const LOOKS_LIKE_FILE = /[/\\]|\.(py|[cm]?[jt]sx?|go|rs|java|[ch](pp)?|cs|php|rb|md|rst|txt|json|ya?ml|toml|ipynb)$/i;

/**
 * Takes apart `file`, `file:10-40`, `file#name,name` or `name`. A file's own name may hold `#` or `:`. With `isPath`,
 * a bare word is a file even if there is none of that name.
 */
export async function parseTarget(workspace: Workspace, text: string, isPath = false): Promise<ReadTarget> {
  const web = parseWebTarget(text);
  if (web) return web;
  const separators = [...text.matchAll(/[#:]+/g)].filter(({ index }) => !/^[a-z]:[\\/]/i.test(text) || index > 1);
  const [first] = separators;
  if (first?.index === 0) return { names: text.slice(first[0].length) };
  const candidates = separators
    .slice(0, 4)
    .map(({ 0: separator, index }) => ({ path: text.slice(0, index), names: text.slice(index + separator.length) }));
  const kinds = [];
  for (const target of [{ path: text }, ...candidates]) {
    const kind = await workspace.locate(target.path).then((place) => place.kind, markRefused);
    if (kind === "file" || kind === "folder") return target;
    kinds.push(kind);
  }
  const plain = candidates[0] ?? { path: text };
  return isPath || kinds.includes("refused") || LOOKS_LIKE_FILE.test(plain.path) ? plain : { names: text };
}

/** `10-40`, `10-` to the end, or one line. */
export function parseRange(text: string): { offset: number; limit: number } | undefined {
  const [, first, dash, last] = /^L?(\d+)(?:\s*([-–:]|\.\.)\s*L?(\d*))?$/.exec(text) ?? [];
  if (first === undefined) return undefined;
  return rangeBetween(Number(first), dash ? Number(last) || undefined : Number(first));
}

export function rangeBetween(first: number, last: number | undefined): { offset: number; limit: number } {
  if (last !== undefined && last < first)
    throw new ToolError(`The range ${first}-${last} ends before it starts.`, "bad-arguments");
  return { offset: first, limit: last === undefined ? 0 : last - Math.max(1, first) + 1 };
}

/** The refusal is not reported here, because the read itself will report it. */
function markRefused(error: unknown): "refused" {
  if (error instanceof ToolError) return "refused";
  throw error;
}
