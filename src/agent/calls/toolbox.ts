import type { Guide } from "../guidance/guide.ts";
import type { Tool, ToolContext, ToolOutput } from "./tool.ts";

/** Lines count from 1, and both ends are included. */
export interface LineRange {
  start: number;
  end: number;
}

/** The workspace under the user's rights. Sub-agents share their parent's. What is refused throws a `ToolError`. */
export interface Toolbox {
  tools: Tool[];
  /** One line for the prompt: the operating system, the real shell and the workspace's folders. */
  readonly environment: string;
  guide: Guide;
  /** What the model is told of the workspace before the first message, which is `task`. */
  brief(task: string, signal: AbortSignal): Promise<string>;
  /** A file or a folder, as `read_file` or `list_dir` would give it. */
  mention(path: string, ask: ToolContext["ask"], range?: LineRange): Promise<ToolOutput>;
  /** The lines of the largest definition around a range that is still short. Undefined if they add nothing to it. */
  findSurroundings(path: string, range: LineRange): Promise<LineRange | undefined>;
  /**
   * For pinned files: the text as it is, and its one name however it was spelt. A secret file is asked for only the
   * first time.
   */
  readWhole(path: string, ask: ToolContext["ask"]): Promise<{ name: string; text: string }>;
  /**
   * The name of a file that may go to the model although nobody asked for it. Undefined for a secret or ignored one.
   */
  nameIfShareable(path: string): Promise<string | undefined>;
  /** Resolves a path, as the model would write it, to an absolute one. */
  locate(path: string): Promise<string>;
  /** The end of what a background command has printed. It takes nothing from what the model will read. */
  backgroundOutput(name: string): string;
  /** Ends the one named, or else all and whatever finished commands left running, as on Stop and at the end. */
  stopBackground(name?: string): Promise<void>;
  /** Returns the background commands that were stopped since the last call, so that the model can be told. */
  takeStopped(): string[];
}
