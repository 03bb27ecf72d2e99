import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { type Tool, ToolError } from "../agent/calls/tool.ts";
import { LIMITS } from "../limits.ts";
import { decode, globArguments, ripgrep } from "./files/ripgrep.ts";
import { isSecret } from "./files/special-files.ts";
import { notFound, type Place, type Workspace } from "./files/workspace.ts";

/** How much of a long line is shown before and from its first match. */
const BYTES_BEFORE = 100;
const BYTES_SHOWN = 400;
const FORMAT = ["--with-filename", "--line-number", "--column", "--no-heading", "--crlf", "--color=never"];

const schema = z.object({
  pattern: z.string().describe("A regular expression in ripgrep's syntax. Start it with (?i) to ignore case."),
  path: z.string().optional().describe("The file or directory to search. The default is the workspace."),
  glob: z.string().optional().describe("Search only the files that match this, such as *.ts."),
});

interface Found {
  /** Lines by the file's name. */
  hits: Map<string, string[]>;
  notes: Set<string>;
  count: number;
}

export function searchTool(workspace: Workspace, assets: string): Tool<z.infer<typeof schema>> {
  /** Adds to `found`, and returns ripgrep's complaint if it has one. */
  async function searchIn(place: Place, args: string[], found: Found, signal: AbortSignal): Promise<string> {
    const isFile = place.kind === "file";
    const cwd = isFile ? dirname(place.absolutePath) : place.absolutePath;
    const nameOf = workspace.namer();
    let file: { bytes: string; lines?: string[] } | undefined;
    const linesFor = (bytes: string): string[] | undefined => {
      const path = join(cwd, decode(bytes));
      // Skipped in silence: even a count of hits would give a secret away, guess by guess.
      if (!isFile && (place.hides(path) || isSecret(path))) return undefined;
      const lines: string[] = [];
      found.hits.set(nameOf(path), lines);
      return lines;
    };
    const { finished, error } = await ripgrep({
      assets,
      cwd,
      args: [...FORMAT, ...args, isFile ? `./${basename(place.absolutePath)}` : "./"],
      separator: "\n",
      signal,
      onRecord(record) {
        const [head, bytes = "", line, column] = /^(\.[\\/][^\0]*)\0(\d+):(\d+):/.exec(record) ?? [];
        if (head === undefined) {
          if (isFile) found.hits.set(place.name, [" binary file matches"]);
          return true;
        }
        if (file?.bytes !== bytes) file = { bytes, lines: linesFor(bytes) };
        if (!file.lines) return true;
        file.lines.push(`${line}:${aroundMatch(record.slice(head.length), Number(column) - 1)}`);
        return ++found.count < LIMITS.searchHits;
      },
    });
    if (!finished) found.notes.add(`Stopped after ${found.count} hits. Narrow the pattern or path.`);
    return error;
  }

  return {
    name: "search",
    description: "Search file contents by regex.",
    schema,
    readOnly: true,
    async run({ pattern, path, glob }, context) {
      if (pattern === "" || /[\n\0]/.test(pattern)) {
        throw new ToolError("pattern must be one line, not empty.", "bad-arguments");
      }
      const found: Found = { hits: new Map(), notes: new Set(), count: 0 };
      const args = [`--regexp=${pattern}`, ...(glob ? globArguments(glob) : [])];
      for (const place of await workspace.locateOrRoots(path)) {
        if (place.kind === "missing") throw notFound(place);
        await workspace.unlock(place, (approval) => context.ask(approval));
        if (!(await searchIn(place, [...args, "--engine=auto"], found, context.signal))) continue;
        // Models often search for text such as `call(` without escaping it.
        const error = await searchIn(place, [...args, "--fixed-strings"], found, context.signal);
        if (error) throw new ToolError(error, "bad-arguments");
        found.notes.add("The pattern is not a valid regex, so it was searched as plain text.");
      }
      const names = [...found.hits.keys()].sort();
      const hits = names.flatMap((name) => found.hits.get(name)?.map((line) => `${name}:${line}`) ?? []);
      const text = [...(hits.length > 0 ? hits : ["No matches."]), ...found.notes].join("\n");
      return { text, source: { kind: "search", pattern } };
    },
  };
}

function aroundMatch(record: string, column: number): string {
  const bytes = record.endsWith("\r") ? record.slice(0, -1) : record;
  const start = characterStart(bytes, Math.max(0, Math.min(column - BYTES_BEFORE, bytes.length - BYTES_SHOWN)));
  const end = characterStart(bytes, start + BYTES_SHOWN);
  return `${start > 0 ? "…" : ""}${decode(bytes.slice(start, end))}${end < bytes.length ? "…" : ""}`;
}

/** Moves past UTF-8 continuation bytes, of which a character has at most three. */
function characterStart(bytes: string, index: number): number {
  let start = index;
  while (start < index + 3 && (bytes.charCodeAt(start) & 0xc0) === 0x80) start++;
  return start;
}
