import * as z from "zod";
import { TOOL } from "../../conversation/tool-names.ts";
import { type View } from "../../context/index.ts";
import { analyseCommand } from "../../shell/analysis.ts";
import type { ToolCall } from "../../conversation/content.ts";
import type { Stage } from "../../conversation/measures.ts";
import { describeCall, readArguments } from "../../conversation/calls.ts";
import type { Tool, ToolDeclaration } from "../calls/tool.ts";

const STAGES = ["explore", "edit", "test"] as const satisfies Stage[];

/** It does nothing itself: the reply that calls it is labelled with the stage, and the next step reads the label. */
export const setStageTool: Tool<{ stage: Stage }> = {
  name: TOOL.stage,
  description: "Switch tools: explore to search, edit to change files, test to run commands.",
  schema: z.object({ stage: z.enum(STAGES).describe("The stage whose tools you need next.") }),
  readOnly: true,
  run: async ({ stage }) => ({ text: `Stage: ${stage}.`, source: { kind: "other" } }),
};

export function findCurrentStage(view: View): Stage {
  const reply = view.history.lastReply?.entries[0]?.event;
  return reply?.type === "reply" ? reply.stage : "explore";
}

export function listStageTools<T extends ToolDeclaration>(stage: Stage, tools: readonly T[]): T[] {
  return tools.filter((tool) => tool.stages?.includes(stage) ?? true);
}

/** Chooses a reply's stage from its calls. A call of a tool that is already `offered` does not change the stage. */
export function chooseNextStage(previous: Stage, calls: readonly ToolCall[], offered?: readonly Tool[]): Stage {
  const stageChanging = calls.filter(
    ({ name }) => name === setStageTool.name || !offered?.some((tool) => tool.name === name),
  );
  const stages = stageChanging.map(classifyCall);
  return STAGES.findLast((stage) => stages.includes(stage)) ?? previous;
}

function classifyCall(call: ToolCall): Stage | undefined {
  if (call.name === setStageTool.name) return STAGES.find((stage) => stage === readArguments(call).stage);
  const { kind, command = "" } = describeCall(call);
  if (kind === "command") return classifyCommand(command);
  if (kind === "edit") return "edit";
  return kind === "read" || kind === "list" || kind === "search" ? "explore" : undefined;
}

/** A command of no known kind, such as a script that reproduces a bug, belongs to the stage that it is run in. */
function classifyCommand(command: string): Stage | undefined {
  const kinds = analyseCommand(command).kinds;
  if (kinds.has("test")) return "test";
  return kinds.has("file") || kinds.has("search") ? "explore" : undefined;
}
