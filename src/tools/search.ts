import { z } from "zod";
import { type Tool, ToolError } from "../agent/calls/tool.ts";
import { TOOL } from "../conversation/tool-names.ts";
import { LIMITS } from "../limits.ts";
import { diskFiles } from "../files/disk.ts";
import { createGlobFilter } from "./files/glob.ts";
import { IGNORED_SKIPPED, WITH_IGNORED } from "../files/ripgrep.ts";
import { countLines } from "../text.ts";
import { notFound, type WorkspacePath, type Workspace } from "./files/workspace.ts";
import { groupHits, type Surroundings, withContext } from "./search/grouped.ts";
import { type FileHits, scan } from "./search/scan.ts";
import type { Outlines } from "./symbols/outlines.ts";

/** This is about 2,000 tokens. A search in one file, or with context, is a kind of read and gets twice that. */
const BUDGET_CHARS = 8000;
const MOST_CONTEXT = 100;
/** Matches grep's `\|` between two alternatives. Beside a space or another bar it is code, such as `a | b`. */
const GREP_BAR = /(?<=[^\s|])\\\|(?=\S)(?!\\\|)/g;

const NEVER_SEARCHED = "Binary, secret and excluded files are not searched.";

const schema = z.object({
  pattern: z.string().describe("A regular expression in ripgrep's syntax. Start it with (?i) to ignore case."),
  path: z.string().optional().describe("The file or directory to search. The default is the workspace."),
  glob: z.string().optional().describe("Search only the files that match this, such as *.ts."),
  context: z.number().optional().describe("How many lines to show before and after each hit."),
  ignore_case: z.boolean().optional(),
  case_sensitive: z.boolean().optional(),
  literal: z.boolean().optional(),
});
type Args = z.infer<typeof schema>;

export function searchTool(workspace: Workspace, outlines: Outlines, assets: string): Tool<Args> {
  async function searchPlace(
    place: WorkspacePath,
    args: Args,
    notes: Set<string>,
    signal: AbortSignal,
  ): Promise<FileHits[]> {
    const fitsGlob = createGlobFilter(workspace, place, args.glob);
    let excludedByGlob: string | undefined;
    const wantsFile = (path: string): boolean => {
      if (fitsGlob(path)) return true;
      excludedByGlob ??= path;
      return false;
    };
    const job = { place, signal, most: LIMITS.searchHits, wantsFile };
    let flags = buildFlags(args, args.literal ?? false);
    let found = await scan(workspace, assets, { ...job, args: flags });
    if (found.error) {
      // Models often search for text such as `call(` without escaping it.
      flags = buildFlags(args, true);
      found = await scan(workspace, assets, { ...job, args: flags });
      if (found.error) throw new ToolError(found.error, "bad-arguments");
      notes.add("The pattern is not a valid regex, so it was searched as plain text.");
    }
    const pattern = args.pattern.replace(GREP_BAR, "|");
    if (found.files.length === 0 && !args.literal && pattern !== args.pattern) {
      found = await scan(workspace, assets, { ...job, args: buildFlags({ ...args, pattern }, false) });
      if (found.files.length > 0) notes.add("Nothing matched as written, so \\| was taken for |, as in grep.");
    }
    if (found.files.length === 0 && place.kind === "folder") {
      if (workspace.roots.includes(place.absolutePath)) notes.add(IGNORED_SKIPPED);
      else found = await scan(workspace, assets, { ...job, args: [...flags, WITH_IGNORED] });
    }
    if (found.files.length === 0 && excludedByGlob)
      notes.add(`The glob leaves out files that match, such as ${workspace.createNamer()(excludedByGlob)}.`);
    if (found.files.length === 0 && place.kind === "folder") notes.add(NEVER_SEARCHED);
    if (found.metUnreadable) notes.add("Some files or folders could not be opened.");
    if (!found.finished) notes.add("Stopped early, so there may be more. Narrow the pattern or path.");
    return found.files;
  }

  /** Reads from the disk and not the editor's buffer, so that the lines agree with ripgrep's hits. */
  async function readSurroundings({ absolutePath }: FileHits, withDefinitions: boolean): Promise<Surroundings> {
    const text = (await diskFiles.read(absolutePath).catch(() => undefined)) ?? "";
    const definitions = withDefinitions ? await outlines.read(absolutePath, text) : [];
    return { lines: text.split(/\r?\n/, countLines(text)), definitions };
  }

  async function formatPlainHits(files: FileHits[], context: number): Promise<string[]> {
    const shown: string[] = [];
    for (const file of files) {
      const lines = context > 0 ? (await readSurroundings(file, false)).lines : [];
      let last = 0;
      for (const [index, hit] of file.hits.entries()) {
        for (const [line, text] of withContext(hit, lines, context, last, file.hits[index + 1]?.line)) {
          shown.push(line === 0 ? `${file.name}: ${hit.text}` : `${file.name}${text.charAt(0)}${line}${text}`);
          last = line;
        }
      }
    }
    return shown;
  }

  return {
    name: TOOL.search,
    description: "Search file contents by regex.",
    schema,
    shown: schema.pick({ pattern: true, path: true, glob: true }),
    economical: {
      description: "Search files by regex. Hits come under their definition and its range.",
      shown: schema.pick({ pattern: true, path: true, glob: true, context: true }),
    },
    readOnly: true,
    async run(args, { policy, signal, ask }) {
      const { pattern } = args;
      if (pattern === "" || pattern.includes("\0")) {
        throw new ToolError("pattern is empty or has a NUL character.", "bad-arguments");
      }
      const notes = new Set<string>();
      let files: FileHits[] = [];
      for (const place of await workspace.locateOrRoots(args.path)) {
        if (place.kind === "missing") throw notFound(place);
        await workspace.unlock(place, ask);
        files = files.concat(await searchPlace(place, args, notes, signal));
      }
      files.sort((a, b) => (a.name < b.name ? -1 : 1));
      if (files.length > 0) for (const note of [IGNORED_SKIPPED, NEVER_SEARCHED]) notes.delete(note);

      const context = Math.max(0, Math.min(MOST_CONTEXT, Math.floor(args.context ?? 0)));
      const joinWithNotes = (lines: string[]): string => [lines.join("\n") || "No matches.", ...notes].join("\n");
      const source = { kind: "search", pattern } as const;
      if (!policy.strategies.has("economy"))
        return { text: joinWithNotes(await formatPlainHits(files, context)), source };
      const chars = BUDGET_CHARS * (context > 0 || files.length === 1 ? 2 : 1);
      const grouping = { chars, context, readSurroundings: (file: FileHits) => readSurroundings(file, true) };
      return { text: joinWithNotes(await groupHits(files, grouping)), source: { ...source, grouped: true } };
    },
  };
}

function buildFlags({ pattern, ignore_case, case_sensitive }: Args, isLiteral: boolean): string[] {
  const text = isLiteral ? pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") : pattern;
  // Outside a character class, a line break is made to match both LF and CRLF.
  const regex = text.replace(/\\[^n]|\[(?:\\.|[^\]\\])*\]|(\\n|\r?\n)/g, (piece, lineBreak) =>
    lineBreak ? "(?:\\r?\\n)" : piece,
  );
  const spansLines = regex !== text || /\(\?\w*s\w*\)|\[\\s\\S\]/.test(text);
  return [
    `--regexp=${regex}`,
    "--engine=auto",
    ...(spansLines ? ["--multiline"] : []),
    ...(ignore_case || case_sensitive === false ? ["--ignore-case"] : []),
  ];
}
