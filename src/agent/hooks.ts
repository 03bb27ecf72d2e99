import type { ToolCall } from "../conversation/content.ts";
import type { ToolContext, ToolOutput } from "./calls/tool.ts";

export type HookContext = Pick<ToolContext, "ask" | "signal" | "beforeProgram">;

/** The user's hook commands. Each method returns lines to show the model, which are empty if all hooks pass. */
export interface Hooks {
  /** The commands of the hooks that are running now. */
  readonly running: readonly string[];
  onDidChangeRunning(listener: () => void): void;
  /** Throws a `ToolError` where a hook blocks the call. */
  beforeTool(call: ToolCall, context: HookContext): Promise<string[]>;
  /** This skips edits, because their hooks run once the whole batch is written. */
  afterTool(call: ToolCall, output: ToolOutput, context: HookContext): Promise<string[]>;
  beforeStop(run: { isRepeat: boolean; hasChangedFiles: boolean }, context: HookContext): Promise<string[]>;
}
