import type { Reply } from "../../support/servers/server.ts";
import { asksForSummary } from "./demo.ts";

export const REPORT = { text: JSON.stringify({ status: "done", summary: "Finished", need_decision: null }) };

/** Scripts a parent that delegates each key as a task, and each sub-agent's replies, which end in a report. */
export function delegating(
  scripts: Record<string, Reply[]>,
  { files, afterwards = [] }: { files?: string[]; afterwards?: Reply[] } = {},
) {
  const tasks = Object.keys(scripts);
  const parent = [{ calls: [{ name: "delegate", args: { tasks, files } }] }, ...afterwards];
  const left = new Map(tasks.map((task) => [task, [...scripts[task]]]));
  return (request: any): Reply => {
    if (asksForSummary(request)) return { text: "Goal: the task above. Done so far: some files were read." };
    if (JSON.stringify(request.tools).includes('"delegate"')) return parent.shift() ?? { text: "Done." };
    const said = JSON.stringify(request.messages.filter(({ role }: any) => role === "user"));
    const task = tasks.find((candidate) => said.includes(`${candidate}"`) || said.includes(`${candidate}\\n`));
    return left.get(task!)!.shift() ?? REPORT;
  };
}
