import { startChatServer } from "../../support/servers/chat.ts";
import type { Reply, ServerOptions } from "../../support/servers/server.ts";
import type { Workbench } from "./workbench.ts";

export const SUMMARY = `## Goal\nFinish the user's latest task.\n## Done so far\nRead the project.\n## Findings\nNone.
## Files changed\nNone.\n## State\nWorking.\n## Next step\nAnswer the user.`;

export const call = (name: string, args: object): Reply => ({ calls: [{ name, args }] });

/** A model server on loopback that gives the replies of one task after another. */
export async function startScriptedModel(options: Omit<ServerOptions, "respond"> = {}) {
  let replies: (Reply | Promise<Reply>)[] = [];
  let tasks = 0;
  let answer: ServerOptions["respond"] | undefined;
  // Between tasks, only a summary is ever asked for.
  const server = await startChatServer({
    ...options,
    respond: (...call) => answer?.(...call) ?? replies.shift() ?? { text: SUMMARY },
  });

  /**
   * Starts a task with "Tokenfold: Run Agent". A reply that is a promise holds the run until the test is ready for it.
   * `finished()` waits for the last reply and gives the texts of the task's tool results.
   */
  async function start(editor: Workbench, task: string, script: typeof replies = []) {
    const closing = `Finished task ${++tasks}.`;
    replies = [...script, { text: closing }];
    await editor.runAgent(task);
    async function finished(): Promise<string[]> {
      await editor.panel.getByText(closing).first().waitFor();
      await editor.panel.getByRole("button", { name: "Stop", exact: true }).waitFor({ state: "detached" });
      const { messages } = server.requests.at(-1);
      const results = messages.filter(({ role }) => role === "tool").map(({ content }) => content);
      const calls = (await Promise.all(script.map((reply) => Promise.resolve(reply)))).flatMap(
        (reply) => reply.calls ?? [],
      );
      return results.slice(results.length - calls.length);
    }
    return { finished };
  }

  return {
    ...server,
    settings: {
      "tokenfold.provider": "openai-compatible",
      "tokenfold.baseUrl": server.url,
      "tokenfold.model": "scripted",
      "tokenfold.contextWindow": 100_000,
    },
    start,
    /** Forgets the requests so far, and the replies that were never asked for. */
    reset() {
      replies = [];
      answer = undefined;
      for (const list of [server.requests, server.visits, server.refusals]) list.length = 0;
    },
    /** For runs side by side, which one list of replies cannot serve. Without an argument, the list serves again. */
    answerWith: (respond?: ServerOptions["respond"]) => void (answer = respond),
    run: async (editor: Workbench, task: string, script?: Reply[]) => (await start(editor, task, script)).finished(),
  };
}

export type ScriptedModel = Awaited<ReturnType<typeof startScriptedModel>>;
