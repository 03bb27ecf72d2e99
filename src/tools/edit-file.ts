import { z } from "zod";
import { type Tool, ToolError } from "../agent/calls/tool.ts";
import type { Changer, Rewrite } from "./files/changer.ts";
import { replaceIn } from "./files/replace.ts";

const schema = z.object({
  path: z.string().describe("The file, relative to the workspace or absolute."),
  old_string: z.string().describe("The exact text to replace, with enough around it to occur only once."),
  new_string: z.string().describe("The text to put in its place."),
  replace_all: z.boolean().optional().describe("Replace every occurrence."),
});

export function editFileTool(changer: Changer): Tool<z.infer<typeof schema>> {
  return {
    name: "edit_file",
    description: "Replace exact, unique text in a file.",
    schema,
    readOnly: false,
    stages: ["edit", "test"],
    run({ path, old_string: wanted, new_string: given, replace_all: everywhere }, context) {
      const rewrite: Rewrite = (before, { name }) => {
        if (wanted === "" && !before) return given;
        if (before === undefined) throw new ToolError(`${name} does not exist. Use write_file to create it.`);
        if (wanted === "") throw new ToolError("old_string is empty. Give the text to replace.", "bad-arguments");
        if (wanted === given) throw new ToolError("old_string and new_string are the same.", "bad-arguments");
        return replaceIn(before, wanted, given, everywhere);
      };
      return changer.change(path, rewrite, context);
    },
  };
}
