import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { Approval, Verdict } from "../../src/agent/calls/approval.ts";
import { checkArguments } from "../../src/agent/calls/schemas.ts";
import { ToolError, type ToolOutput } from "../../src/agent/calls/tool.ts";
import type { Rights, Settings } from "../../src/agent/settings.ts";
import { Pipeline } from "../../src/context/pipeline.ts";
import { createPolicy, type Preset } from "../../src/context/policy.ts";
import { localShaper } from "../../src/context/trim/threads.ts";
import { Conversation, createHeader } from "../../src/conversation/conversation.ts";
import { createToolbox, type ToolboxOptions } from "../../src/tools/toolbox.ts";
import { ASSETS } from "../support/assets.ts";
import { createSettings } from "../support/settings.ts";

type Tree = Record<string, string | Uint8Array>;
const shaper = localShaper(ASSETS);

/** A scratch folder, with a space in its name, that goes when the test ends. */
export function folderWith(tree: Tree = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tokenfold tools-")));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }));
  for (const [path, content] of Object.entries(tree)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** The real toolbox on a scratch workspace, and a user who refuses until a test sets `user.answer`. */
export function workbench(
  tree: Tree = {},
  granted: Partial<Rights> = {},
  options: Partial<ToolboxOptions & Settings> = {},
) {
  const root = folderWith(tree);
  const { shell, commandTimeoutSeconds = 100, ...rest } = options;
  const settings = createSettings({ shell, commandTimeoutSeconds, rights: granted });
  const { rights } = settings;
  const user = {
    asked: [] as Approval[],
    answer: (_approval: Approval): Verdict | Promise<Verdict> => ({ allow: false }),
  };
  const ask = async (approval: Approval) => {
    user.asked.push(approval);
    return user.answer(approval);
  };
  const toolbox = createToolbox({
    roots: [root],
    scratch: join(folderWith(), "scratch"),
    shaper,
    rights: () => rights,
    assets: ASSETS,
    settings: () => settings,
    ...rest,
  });
  onTestFinished(() => toolbox.stopBackground());

  /** One conversation on the shared toolbox. */
  function newAgent(parent?: string, preset: Preset = "balanced") {
    const conversation = new Conversation(createHeader(root, parent));
    const pipeline = new Pipeline(conversation, shaper, createPolicy(preset));
    const stopper = new AbortController();
    const streamed: string[] = [];
    const onOutput = (chunk: string) => void streamed.push(chunk);

    async function call(name: string, args: object): Promise<ToolOutput> {
      const tool = toolbox.tools.find((each) => each.name === name)!;
      const context = {
        signal: stopper.signal,
        conversation,
        view: pipeline.view,
        policy: pipeline.policy,
        ask,
        onOutput,
      };
      const run = async () =>
        tool.run(checkArguments(tool, { type: "call", id: "", name, arguments: JSON.stringify(args) }), context);
      return run().catch((error) => {
        if (!(error instanceof ToolError)) throw error;
        return { text: error.message, source: { kind: "other" }, failure: error.failure };
      });
    }

    /** As in the loop: the call is logged, and the result goes through the pipeline into the view. */
    async function turn(name: string, args: object) {
      if (!pipeline.view.setup) {
        const model = { provider: "test", id: "test", host: "test", contextWindow: 128_000, maxOutput: 4000 };
        await pipeline.setUp({ model, system: "", tools: [] });
        await pipeline.addUser("Go.");
      }
      const callId = `call-${conversation.nextId}`;
      await pipeline.addReply({
        request: pipeline.send().event.id,
        origin: { provider: "test", model: "test" },
        parts: [{ type: "call", id: callId, name, arguments: JSON.stringify(args) }],
        finish: "complete",
        stage: "edit",
        charge: { usage: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 }, model: "test", estimated: true },
      });
      return pipeline.addResult({ callId, tool: name, ...(await call(name, args)) });
    }

    return { conversation, pipeline, call, turn, streamed, stop: () => stopper.abort() };
  }

  const at = (path: string) => join(root, path);
  const disk = (path: string) => readFileSync(at(path), "utf8");
  return { root, at, disk, rights, user, ask, toolbox, newAgent, ...newAgent() };
}
