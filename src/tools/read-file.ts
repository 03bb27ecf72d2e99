import { z } from "zod";
import { type Tool, ToolError, type ToolOutput } from "../agent/calls/tool.ts";
import { countLines, skipLines, withLineFeeds } from "./files/text.ts";
import type { Versions } from "./files/versions.ts";
import type { Workspace } from "./files/workspace.ts";

const schema = z.object({
  path: z.string().describe("The file, relative to the workspace or absolute."),
  offset: z.number().optional().describe("The first line to read, counting from 1."),
  limit: z.number().optional().describe("How many lines to read."),
});

export function readFileTool(workspace: Workspace, versions: Versions): Tool<z.infer<typeof schema>> {
  return {
    name: "read_file",
    description: "Read a file, or limit lines from line offset.",
    schema,
    readOnly: true,
    async run({ path, offset, limit }, context) {
      const place = await workspace.locate(path);
      const text = await workspace.read(place, (approval) => context.ask(approval));
      const output = excerptOf(place.name, text, offset, limit);
      versions.noteRead(context.conversation, place.absolutePath, text);
      return output;
    },
  };
}

export function excerptOf(path: string, fileText: string, offset = 1, limit = 0): ToolOutput {
  if (offset < 0 || limit < 0) throw new ToolError("offset and limit cannot be negative.", "bad-arguments");
  const text = withLineFeeds(fileText);
  const totalLines = countLines(text);
  const firstLine = Math.max(1, Math.floor(offset));
  if (firstLine > Math.max(1, totalLines)) throw new ToolError(`${path} has only ${totalLines} lines.`);
  const lastLine = Math.min(totalLines, firstLine + (Math.ceil(limit) || Infinity) - 1);
  const start = skipLines(text, 0, firstLine - 1);
  const body = text.slice(start, skipLines(text, start, lastLine - firstLine + 1));

  const isWhole = firstLine === 1 && lastLine === totalLines;
  const extent = isWhole ? `${totalLines} lines` : `lines ${firstLine}-${lastLine} of ${totalLines}`;
  const warning = body.includes("\uFFFD") ? "; \uFFFD may stand for bytes that are not UTF-8" : "";
  return {
    text: `${path} (${extent}${warning})\n${body}`,
    source: { kind: "read", path, firstLine, totalLines, ranged: firstLine > 1 || limit > 0 },
  };
}
