import type { Guide } from "../guidance/guide.ts";
import type { Tool, ToolContext, ToolOutput } from "./tool.ts";

/** Lines count from 1, and both ends are included. */
export interface LineRange {
  start: number;
  end: number;
}

/** Access to the workspace, within the user's permissions. A refusal throws a `ToolError`. Sub-agents share it. */
export interface Toolbox {
  tools: Tool[];
  /** One line for the prompt: the operating system, the real shell and the workspace's folders. */
  readonly environment: string;
  guide: Guide;
  /** What the model is told of the workspace before the first message, which is `task`. */
  brief(task: string, signal: AbortSignal): Promise<string>;
  /** A file or a folder, as `read_file` or `list_dir` would give it. */
  mention(path: string, ask: ToolContext["ask"], range?: LineRange): Promise<ToolOutput>;
  /** The largest definition around `range` that is within `LIMITS.surroundingLines`. Undefined if it adds no lines. */
  findSurroundings(path: string, range: LineRange): Promise<LineRange | undefined>;
  /** Reads a file for pinning, and returns its canonical name too. For a secret file, the user is asked only once. */
  readWhole(path: string, ask: ToolContext["ask"]): Promise<{ name: string; text: string }>;
  /** Names a file that may be sent to the model without asking the user. Undefined for a secret or ignored one. */
  nameIfShareable(path: string): Promise<string | undefined>;
  /** Resolves a path, as the model would write it, to an absolute one. */
  locate(path: string): Promise<string>;
  /** The end of what a background command has printed. Reading it does not consume the output that the model gets. */
  backgroundOutput(name: string): string;
  /** Stops the named background command. Without a name, it stops every process that commands have left running. */
  stopBackground(name?: string): Promise<void>;
  /** Returns the background commands that were stopped since the last call, so that the model can be told. */
  takeStopped(): string[];
}
