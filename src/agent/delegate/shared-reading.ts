import { describeError } from "../../errors.ts";
import type { Agent } from "../agent.ts";
import { ToolError, type ToolOutput } from "../calls/tool.ts";

/** A word with a file extension. Only ASCII, because Chinese text puts no space around a path. */
const PATH_WORD = /[\w./\\@-]+/g;
const EXTENSION = /\w\.[a-z]\w{0,7}$/i;
const MOST_GUESSED = 12;

export interface SharedFile extends ToolOutput {
  path: string;
}

/** Reads, once for all siblings, the files that the parent listed and those that every task names. */
export async function readShared({ run }: Agent, tasks: string[], listed: string[]): Promise<SharedFile[]> {
  const toolbox = run.environment.toolbox();
  const files: SharedFile[] = [];
  for (const path of new Set(listed)) {
    try {
      files.push({ path, ...(await toolbox.mention(path, run.ask)) });
    } catch (error) {
      throw new ToolError(
        `No task was started: ${describeError(error)}`,
        error instanceof ToolError ? error.failure : "error",
      );
    }
  }
  for (const path of findCommonPaths(tasks).filter((named) => !listed.includes(named))) {
    // This path is only a guess, so the user is never asked about it and a failure is ignored.
    const output = await toolbox.mention(path, async () => ({ allow: false })).catch(() => undefined);
    if (output) files.push({ path, ...output });
  }
  return files;
}

function findCommonPaths(tasks: string[]): string[] {
  const [first = [], ...others] = tasks.map(extractPaths);
  if (others.length === 0) return [];
  return [...first].filter((path) => others.every((paths) => paths.has(path))).slice(0, MOST_GUESSED);
}

function extractPaths(task: string): Set<string> {
  const words = (task.match(PATH_WORD) ?? []).map((word) => word.replace(/^@|\.$/g, ""));
  return new Set(words.filter((word) => EXTENSION.test(word)));
}
