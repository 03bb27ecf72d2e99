import { describe, expect, it } from "vitest";
import { calling, read, rigFor, sourceOf } from "../agent/support/helpers.ts";
import { asksForSummary } from "../agent/support/demo.ts";
import type { RigOptions } from "../agent/support/rig.ts";
import { writeScriptedSummary } from "../../src/models/demo/model.ts";
import { startAnthropicServer } from "../support/servers/anthropic.ts";
import { startDeepSeekServer } from "../support/servers/dialects.ts";
import { startGeminiServer } from "../support/servers/gemini.ts";
import { startResponsesServer } from "../support/servers/responses.ts";
import { kept } from "./support.ts";

const files = Object.fromEntries(["a", "b", "c", "d"].map((name) => [`${name}.js`, sourceOf(name, 150)]));

/** A scripted model that answers each message by reading the next file, and reasons in both of its replies. */
function reader(): RigOptions["respond"] {
  let step = 0;
  return (request) => {
    if (asksForSummary(request)) return { text: writeScriptedSummary(3) };
    const path = Object.keys(files)[(step >> 1) % 4];
    return { reasoning: `Thought ${step}.`, ...(step++ % 2 === 0 ? calling(read(path)) : { text: "Read." }) };
  };
}

/** `rigFor` fails a test in which the server refuses a request. */
async function afterTwoTasks(start: RigOptions["start"], model: RigOptions["model"]) {
  const rig = await rigFor({ start, model, files, respond: reader() });
  const task = async () => expect(await rig.send("Read the next file.")).toMatchObject({ reason: "done" });
  await task();
  await task();
  return { rig, task };
}

type Rig = Awaited<ReturnType<typeof rigFor>>;
const thoughtsIn = (request: unknown) => JSON.stringify(request).match(/(?<=Thought )\d+/g) ?? [];
const fold = async (rig: Rig) => expect(await rig.session.foldNow()).toBeDefined();

describe("Signed reasoning, through the loop", () => {
  const CLAUDE = { provider: "anthropic", model: "claude-sonnet-5-5" } as const;

  it("is all sent again between folds, after a reload too", async () => {
    const { rig, task } = await afterTwoTasks(startAnthropicServer, CLAUDE);
    await rig.reopen();
    await task();
    expect(thoughtsIn(rig.server.requests.at(-1))).toEqual(["0", "1", "2", "3", "4"]);
    expect(rig.events("notice")).toEqual([]);
  });

  it.each<[string, (rig: Rig) => unknown]>([
    ["an old result is left out", (rig) => rig.session.pipeline.mark("exclude", rig.events("result")[0].id)],
    ["the tools change", (rig) => (rig.settings.policy = { strategies: { recall: false } })],
    ["the history is folded", fold],
  ])("is dropped once, with a notice, when %s", async (_, rewrite) => {
    const { rig, task } = await afterTwoTasks(startAnthropicServer, CLAUDE);
    await rewrite(rig);
    await task();
    await rig.reopen();
    await task();
    expect(thoughtsIn(rig.server.requests.at(-1))).toEqual(["4", "5", "6"]);
    expect(rig.events("notice")).toMatchObject([{ kind: "reasoning-dropped" }]);
  });

  it("is dropped when a pin moves from one folded result to another", async () => {
    const { rig, task } = await afterTwoTasks(startAnthropicServer, CLAUDE);
    const [first, second] = rig.events("result");
    rig.session.pipeline.mark("pin", first.id);
    await task();
    await fold(rig);
    await task();
    rig.session.pipeline.mark("unpin", first.id);
    rig.session.pipeline.mark("pin", second.id);
    await task();
    expect(thoughtsIn(rig.server.requests.at(-1))).toEqual(["8"]);
    expect(rig.events("notice").map(({ kind }) => kind)).toEqual(["reasoning-dropped", "reasoning-dropped"]);
  });

  it("keeps a signed call with its origin through a reload and a switch there and back", async () => {
    const { rig, task } = await afterTwoTasks(startGeminiServer, { provider: "gemini", model: "gemini-3.5-flash" });
    const [gemini, sentBefore] = [rig.settings.model, rig.server.requests.at(-1).contents];
    const claude = await kept(startAnthropicServer({ respond: reader() }));
    await rig.reopen();
    rig.settings.model = { ...gemini, ...CLAUDE, baseUrl: claude.url };
    await task();
    await rig.reopen();
    rig.settings.model = gemini;
    await task();

    expect(claude.refusals).toEqual([]);
    const signature = sentBefore[1].parts.at(-1).thoughtSignature;
    expect(rig.events("reply")[0].origin).toEqual({ provider: "gemini", model: "gemini-3.5-flash" });
    expect(rig.events("reply")[0].parts.at(-1)?.opaque).toEqual({ google: { thoughtSignature: signature } });
    expect(JSON.stringify(claude.requests)).not.toContain(signature);
    expect(rig.server.requests.at(-1).contents.slice(0, sentBefore.length)).toEqual(sentBefore);
  });

  it.each([
    ["its reply is excluded", "reply", ["1", "2", "3", "4"], 2],
    ["its output is excluded", "result", ["0", "1", "2", "3", "4"], 3],
  ] as const)("stays or goes with its call and output when %s", async (_, type, thoughts, calls) => {
    const { rig, task } = await afterTwoTasks(startResponsesServer, { provider: "openai", model: "gpt-5.6" });
    rig.session.pipeline.mark("exclude", rig.events(type)[0].id);
    await task();
    const { input } = rig.server.requests.at(-1);
    expect(thoughtsIn(input)).toEqual(thoughts);
    expect(input.filter((item) => item.type === "function_call_output")).toHaveLength(calls);
  });

  it("stays with a pinned output's call when the rest is folded", async () => {
    const { rig, task } = await afterTwoTasks(startResponsesServer, { provider: "openai", model: "gpt-5.6" });
    rig.session.pipeline.mark("pin", rig.events("result")[0].id);
    await fold(rig);
    await task();
    const { input } = rig.server.requests.at(-1);
    const at = input.findIndex((item) => item.type === "function_call");
    expect(input.slice(at - 1, at + 2)).toMatchObject([
      { type: "reasoning", summary: [{ text: "Thought 0." }] },
      { call_id: "call_0_0" },
      { call_id: "call_0_0" },
    ]);
    expect(thoughtsIn(input)).not.toContain("2");
  });

  it("goes back whole in reasoning_content on every turn that a fold keeps", async () => {
    const { rig, task } = await afterTwoTasks(startDeepSeekServer, {
      provider: "deepseek",
      model: "deepseek-v4-flash",
    });
    rig.session.pipeline.mark("pin", rig.events("result")[0].id);
    await fold(rig);
    await task();
    const replies = rig.server.requests.at(-1).messages.filter(({ role }) => role === "assistant");
    expect(replies.map((reply) => reply.reasoning_content)).toEqual(["Thought 0.", "Thought 3.", "Thought 4."]);
  });
});
