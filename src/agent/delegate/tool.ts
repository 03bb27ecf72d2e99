import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";
import { TOOL } from "../../conversation/tool-names.ts";
import { describeError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import type { Agent } from "../agent.ts";
import { type Tool, ToolError } from "../calls/tool.ts";
import { type SharedFile, SharedWorkspace, SubAgent } from "./sub-agent.ts";

/** How long the other sub-agents wait for the first one to fill the provider's cache. */
const WARM_UP_MS = 15_000;

const schema = z.object({
  tasks: z
    .array(z.string().trim().min(1))
    .min(1)
    .max(LIMITS.subAgents)
    .describe("Independent tasks. Each must say all that is needed: a sub-agent does not see this conversation."),
  files: z.array(z.string()).max(LIMITS.callsPerReply).optional().describe("Files that every task needs."),
});

export const delegateDeclaration = {
  name: TOOL.delegate,
  description: "Run self-contained tasks in parallel sub-agents; files are read once for all.",
  schema,
};

/** A word with a file extension. Only ASCII, because Chinese text puts no space around a path. */
const PATH_WORD = /[\w./\\@-]+/g;
const EXTENSION = /\w\.[a-z]\w{0,7}$/i;
const MOST_GUESSED = 12;

export function createDelegateTool(parent: Agent): Tool<z.output<typeof schema>> {
  return {
    ...delegateDeclaration,
    // Sub-agents inherit the mode.
    readOnly: parent.run.isReadOnly(),
    async run({ tasks, files = [] }) {
      const shared = await readShared(parent, tasks, files);
      const workspace = new SharedWorkspace(parent.run);
      const agents = tasks.map((task) => new SubAgent(parent, task, workspace));
      // A provider caches a prefix only once it has read it, so requests that leave together would all miss.
      const isWorthWaiting = shared.length > 0 && parent.pipeline.view.setup?.model.cache !== undefined;
      const warm =
        isWorthWaiting && Promise.race([agents[0]?.hasResponded, delay(WARM_UP_MS, undefined, { ref: false })]);
      const reports = await Promise.all(
        agents.map(async (agent, index) => {
          if (index > 0) await warm;
          return agent.run(shared);
        }),
      );
      const failure = parent.run.signal.aborted ? "interrupted" : undefined;
      return { text: JSON.stringify(reports), source: { kind: "report", agents: agents.map(({ id }) => id) }, failure };
    },
  };
}

/** Reads, once for all sub-agents, the files that the parent listed and those that every task names. */
async function readShared({ run }: Agent, tasks: string[], listed: string[]): Promise<SharedFile[]> {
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
