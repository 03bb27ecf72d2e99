import { z } from "zod";
import { type Tool, type ToolContext, ToolError } from "../agent/calls/tool.ts";
import { TOOL } from "../conversation/tool-names.ts";
import type { FileChanger } from "./files/changer.ts";
import type { EditTarget, EditPlan } from "../changes/plan.ts";
import { countUnseenLosses, wasRead } from "./files/unseen-lines.ts";

/** Up to this many characters, a file that was never read may be replaced without a look. */
const SMALL_FILE_CHARS = 2000;

const schema = z.object({
  path: z.string().describe("The file, relative to the workspace or absolute. Missing directories are created."),
  content: z.string().describe("The file's whole text."),
});

export function writeFileTool(changer: FileChanger): Tool<z.infer<typeof schema>> {
  function assertSeen(place: EditTarget, before: string, after: string, { conversation, view }: ToolContext): void {
    if (changer.versions.isStale(conversation, place.absolutePath, before)) throw unseenChangesError(place);
    if (before.length <= SMALL_FILE_CHARS && !wasRead(view, place.name)) return;
    const unseen = countUnseenLosses(view, before, after);
    if (unseen === 0) return;
    throw new ToolError(
      `Refused: this would drop ${unseen} lines of ${place.name} that are not in your view. ` +
        "Use edit_file, or read all of it first.",
    );
  }

  return {
    name: TOOL.write,
    description: "Create or overwrite a whole file.",
    schema,
    readOnly: false,
    stages: ["edit", "test"],
    run({ path, content: masked }, context) {
      let planned: { before: string | undefined } | undefined;
      const plan: EditPlan = async (open) => {
        const draft = await open(path);
        const { before, place } = draft;
        // Unlike an edit, a whole file cannot be merged with what the user typed during the approval.
        if (planned && planned.before !== before) throw unseenChangesError(place);
        planned = { before };
        const content = await changer.unmask(masked, before);
        const after =
          before && usesCrlf(before) && !content.includes("\r") ? content.replaceAll("\n", "\r\n") : content;
        if (before && after !== before) assertSeen(place, before, after, context);
        return [{ draft, text: after }];
      };
      return changer.change([path], plan, context);
    },
  };
}

function usesCrlf(text: string): boolean {
  return text.includes("\r\n") && !/(?<!\r)\n/.test(text);
}

function unseenChangesError({ name }: EditTarget): ToolError {
  return new ToolError(`Refused: ${name} has changes that you have not seen. Read it again, or use edit_file.`);
}
