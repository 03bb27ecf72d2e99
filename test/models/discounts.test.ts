import { describe, expect, it } from "vitest";
import type { ModelSettings } from "../../src/agent/settings.ts";
import { findPricing } from "../../src/models/facts/prices.ts";
import { startAnthropicServer } from "../support/servers/anthropic.ts";
import { chatProtocol, openAiUsage } from "../support/servers/chat.ts";
import { startOpenRouterServer } from "../support/servers/dialects.ts";
import { startResponsesServer } from "../support/servers/responses.ts";
import { sse, startServer } from "../support/servers/server.ts";
import { ask, connect, kept, requestOf, scratch } from "./support.ts";

const respond = () => ({ text: "Hi" });
const MINUTE = 60_000;
const CLAUDE = { provider: "anthropic", model: "claude-sonnet-4-5" } as const;

describe("cache marks", () => {
  it.each([
    ["openai-compatible", "claude-sonnet-4-5", true],
    ["openai-compatible", "bedrock/us.anthropic.claude-opus-5", true],
    ["openrouter", "qwen/qwen3-coder-plus", true],
    ["qwen", "qwen3.7-plus", true],
    ["qwen", "qwen3-32b", false],
    ["openai-compatible", "mock", false],
    ["llamacpp", "qwen3-claude-distill", false],
  ] as const)("go to %s for %s: %s", async (provider, id, isMarked) => {
    const server = await kept(startOpenRouterServer({ respond }));
    const model = await connect(server.url, { provider, model: id });
    await ask(model);
    const { cacheRead } = (await ask(model)).usage!;
    expect({ readsCache: cacheRead > 0, atBreakpoints: model.info.cache?.atBreakpoints ?? false }).toEqual({
      readsCache: isMarked,
      atBreakpoints: isMarked,
    });
  });
});

describe("the longer cache lifetime", () => {
  it("is asked for and priced", async () => {
    const claude = await kept(startAnthropicServer({ respond }));
    const model = await connect(claude.url, { ...CLAUDE, cacheLifetime: "long" });
    expect([(await ask(model)).prices?.cacheWrite, model.info.cache]).toMatchObject([
      6,
      { write: 2, promisedMs: 60 * MINUTE },
    ]);
    expect(claude.requests[0].system[0].cache_control).toEqual({ type: "ephemeral", ttl: "1h" });

    const openAi = await kept(startResponsesServer({ respond }));
    for (const id of ["gpt-5.6", "gpt-5.2"])
      await ask(await connect(openAi.url, { provider: "openai", model: id, cacheLifetime: "long" }));
    expect(openAi.requests).toMatchObject([
      { prompt_cache_options: { ttl: "12h" } },
      { prompt_cache_retention: "24h" },
    ]);
  });

  it.each([
    ["often pauses for ten minutes", [1, 10, 1, 10, 1, 10, 10], undefined, 60],
    ["paused once", [1, 10, 1, 1], undefined, 5],
    ["pauses for longer than it lasts", [90, 90, 90, 90], undefined, 5],
    ["has chosen the short one", [10, 10, 10, 10], "short", 5],
  ] as const)("is chosen or not for a user who %s", async (_, pauses, cacheLifetime, minutes) => {
    const [server, storeDir] = [await kept(startAnthropicServer({ respond })), scratch()];
    const open = () => connect(server.url, { ...CLAUDE, cacheLifetime }, { storeDir });
    const model = await open();
    for (const pause of pauses)
      await ask(model, requestOf("hi"), { estimate: 22_000, pause: { ms: pause * MINUTE, reusedTokens: 20_000 } });
    expect((await open()).info.cache?.promisedMs).toBe(minutes * MINUTE);
  });

  it("is a day on OpenAI's models before GPT-5.6", () => {
    const minutesOf = (model: string) => findPricing({ provider: "openai", model }).cache!.promisedMs! / MINUTE;
    expect(["gpt-5.4", "gpt-5.6"].map(minutesOf)).toEqual([24 * 60, 30]);
  });
});

it.each([
  ["flex", 1],
  ["default", 2],
])("asks for the flex tier, and books the price of the %s tier that served it", async (tier, input) => {
  const stream = () => ({
    content: [sse({ service_tier: tier, choices: [{ delta: { content: "Hi" }, finish_reason: "stop" }] })],
    closing: [],
  });
  const server = await kept(startServer({ ...chatProtocol(), stream }, { respond }));
  const { prices } = await ask(await connect(server.url, { provider: "openai-chat", model: "gpt-4.1", flex: true }));
  expect([server.requests[0].service_tier, prices?.input]).toEqual(["flex", input]);
});

describe("OpenRouter", () => {
  it.each([
    [{ cost: 0, is_byok: true, cost_details: { upstream_inference_cost: 0.5 } }, 0.5],
    [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 0.5 } }, 0.75],
    [{ cost: 0.5, is_byok: false, cost_details: { upstream_inference_cost: 0.5 } }, 0.5],
    [{ cost: 0, is_byok: true }, undefined],
  ])("has charged for %j: %s", async (charge, billed) => {
    const server = await kept(
      startServer(chatProtocol({ usageOf: (usage) => ({ ...openAiUsage(usage), ...charge }) }), { respond }),
    );
    expect((await ask(await connect(server.url, { provider: "openrouter" }))).billed).toBe(billed);
  });

  it("has its live prices come before the bundled ones", async () => {
    const data = [{ id: "anthropic/claude-sonnet-4.5", pricing: { prompt: "0.000007", completion: "0.00001" } }];
    const server = await kept(startOpenRouterServer({ respond, routes: { "/v1/models": { data } } }));
    expect((await connect(server.url, { provider: "openrouter", model: data[0].id })).info.prices?.input).toBe(7);
  });
});

it.each([
  [{ provider: "kimi", model: "kimi-k2.6" }, 0.95],
  [{ provider: "glm", model: "glm-5.3" }, 1.4],
  [{ provider: "glm", model: "glm-4.7" }, 0.6],
  [{ provider: "glm", model: "glm-5.4", baseUrl: "https://open.bigmodel.cn/api/paas/v4" }, undefined],
  [{ provider: "minimax", model: "MiniMax-M2.7" }, 0.3],
  [{ provider: "azure", model: "gpt-5.6", baseUrl: "https://mine.openai.azure.com" }, 4],
  [{ provider: "bedrock", model: "anthropic.claude-sonnet-5-5" }, 2.2],
  [{ provider: "qwen", model: "qwen3-coder-plus", baseUrl: "https://dashscope-intl.aliyuncs.com" }, 1],
  [{ provider: "qwen", model: "qwen3-coder-plus" }, undefined],
  [{ provider: "ollama", model: "gpt-oss:120b-cloud" }, undefined],
] satisfies [ModelSettings, unknown][])("the price of input at %j is %s, never another region's", (settings, input) => {
  expect(findPricing(settings).prices?.input).toBe(input);
});
