import { z } from "zod";
import { type Tool, ToolError } from "../agent/calls/tool.ts";
import type { EditPlan } from "../changes/plan.ts";
import type { Definition } from "../context/index.ts";
import { TOOL } from "../conversation/tool-names.ts";
import type { Files, RenameEdit } from "../files/files.ts";
import { skipLines } from "../text.ts";
import { applySplices } from "./edit/edit.ts";
import type { FileChanger } from "./files/changer.ts";
import type { Workspace } from "./files/workspace.ts";
import { scan } from "./search/scan.ts";
import { explainNotDefined, findDefinitions, formatPlaces } from "./symbols/names.ts";
import type { Outlines } from "./symbols/outlines.ts";

const SHOWN_LEFTOVERS = 20;
const USE_EDITS = "Use search and edit_file.";

const schema = z.object({
  path: z.string().describe("The file that has the definition."),
  symbol: z.string().describe("The definition, such as Cart.total."),
  to: z.string().describe("Its new name."),
});

export interface RenameDependencies {
  workspace: Workspace;
  outlines: Outlines;
  changer: FileChanger;
  assets: string;
  planRename: NonNullable<Files["planRename"]>;
}

/** The language server only says what to change. The change itself is approved, written and undone like any edit. */
export function renameTool(dependencies: RenameDependencies): Tool<z.infer<typeof schema>> {
  const { workspace, outlines, changer, assets, planRename } = dependencies;

  /** A server misses comments, strings and files that it has not loaded, so the model is told where the name remains. */
  async function describeLeftovers(name: string, signal: AbortSignal): Promise<string> {
    const job = { args: ["--word-regexp", "--fixed-strings", `--regexp=${name}`], signal, most: SHOWN_LEFTOVERS };
    const places = await workspace.locateOrRoots(undefined);
    const scans = await Promise.all(places.map((place) => scan(workspace, assets, { ...job, place })));
    const hits = scans.flatMap(({ files }) =>
      files.flatMap((file) => file.hits.map(({ line, text }) => `${file.name}:${line}: ${text.trim()}`)),
    );
    const isAll = scans.every(({ finished }) => finished);
    if (isAll && hits.length === 0) return `A search finds ${name} nowhere now.`;
    return [`${name} still stands here${isAll ? "" : ", and perhaps elsewhere"}:`, ...hits.sort()].join("\n");
  }

  return {
    name: TOOL.rename,
    description: "Rename a definition and its uses.",
    schema,
    strategy: "economy",
    readOnly: false,
    stages: ["edit", "test"],
    async run({ path, symbol, to }, context) {
      const place = await workspace.locateToWrite(path);
      const text = await workspace.read(place, context.ask);
      const definition = chooseDefinition(place.name, await outlines.read(place.absolutePath, text), symbol);
      const edits = await planRename(place.absolutePath, definition, to).catch((error: Error) => {
        throw new ToolError(`Not renamed: ${error.message} ${USE_EDITS}`);
      });
      const paths = [...edits.keys()];
      const hookLines = await context.checkEditHooks?.(paths.filter((each) => each !== place.absolutePath));
      const plan: EditPlan = (findDraft) =>
        Promise.all(
          [...edits].map(async ([file, own]) => {
            const draft = await findDraft(file);
            return { draft, text: applyRename(draft.text ?? "", own, definition.name, draft.place.name) };
          }),
        );
      const output = await changer.change(paths, plan, context);
      if (output.failure) return output;
      // The files are already written, so a failed search must not be reported as a failed rename.
      const leftovers = await describeLeftovers(definition.name, context.signal).catch(() => []);
      return { ...output, text: [output.text, leftovers, hookLines ?? []].flat().join("\n") };
    },
  };
}

function chooseDefinition(file: string, outline: Definition[], symbol: string): Definition {
  const found = findDefinitions(outline, symbol);
  const [first] = found;
  if (!first) throw new ToolError(explainNotDefined(file, outline, symbol), "no-match");
  if (found.length > 1)
    throw new ToolError(
      `${symbol} means ${formatPlaces(found)}. Pick one by its line, as ${first.name}:${first.line}.`,
    );
  return first;
}

/** A server may still hold an older text, so each place must have the old name. */
function applyRename(text: string, edits: RenameEdit[], oldName: string, file: string): string {
  let [line, lineStart] = [0, 0];
  const findOffset = (position: RenameEdit["start"]): number => {
    lineStart = skipLines(text, lineStart, position.line - line);
    line = position.line;
    return lineStart + position.character;
  };
  const splices = edits
    .toSorted((a, b) => a.start.line - b.start.line || a.start.character - b.start.character)
    .map(({ start, end, newText }) => ({ from: findOffset(start), to: findOffset(end), text: newText }));
  if (splices.some(({ from, to }) => !text.slice(from, to).includes(oldName)))
    throw new ToolError(`Not renamed: the language server's places do not fit ${file} as it is now. ${USE_EDITS}`);
  return applySplices(text, splices);
}
