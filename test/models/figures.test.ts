import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { sumInputTokens } from "../../src/conversation/measures.ts";
import { listModels } from "../../src/models/connect.ts";
import { findPricing } from "../../src/models/facts/prices.ts";
import { readChatUsage } from "../../src/models/wires/chat/usage.ts";
import { priceCharge } from "../../src/usage/cost.ts";
import { startAnthropicServer } from "../support/servers/anthropic.ts";
import { chatProtocol, startChatServer } from "../support/servers/chat.ts";
import { startOpenRouterServer } from "../support/servers/dialects.ts";
import { startGeminiServer } from "../support/servers/gemini.ts";
import { sse, startServer } from "../support/servers/server.ts";
import { ask, connect, kept } from "./support.ts";

const USAGE = { input: 1000, cacheRead: 9000, cacheWrite: 0, output: 50 };
const respond = () => ({ text: "Hi" });

describe("Wrong figures", () => {
  it.each([
    ["inside the total", { prompt_tokens: 10_000, prompt_tokens_details: { cached_tokens: 9000 } }],
    ["as hits and misses", { prompt_tokens: 10_000, prompt_cache_hit_tokens: 9000, prompt_cache_miss_tokens: 1000 }],
    ["at the top level", { prompt_tokens: 10_000, cached_tokens: 9000, total_tokens: 10_050 }],
    ["outside the total", { prompt_tokens: 1000, cache_read_input_tokens: 9000 }],
    ["under Anthropic's names", { input_tokens: 1000, cache_read_input_tokens: 9000 }],
    [
      "with reasoning in the total only",
      { prompt_tokens: 10_000, cached_tokens: 9000, completion_tokens: 20, total_tokens: 10_050 },
    ],
  ])("reads cached tokens %s as the same call", async (_, shape) => {
    const protocol = chatProtocol({ usageOf: () => ({ completion_tokens: 50, ...shape }) });
    const server = await kept(startServer(protocol, { respond }));
    const { usage, prices } = await ask(
      await connect(server.url, { prices: { input: 2, output: 8, currency: "cny" } }),
    );
    expect(usage).toEqual(USAGE);
    expect(prices?.currency).toBe("CNY");
    expect(priceCharge({ model: "mock", usage: usage!, prices, estimated: false })?.amount).toBeCloseTo(0.0042, 9);
  });

  it("never makes a negative bucket, whatever is reported", () => {
    const value = fc.oneof(fc.integer({ min: -5, max: 50 }), fc.jsonValue());
    const names = ["prompt_tokens", "input_tokens", "total_tokens", "cached_tokens", "cache_creation_input_tokens"];
    const property = fc.property(fc.dictionary(fc.constantFrom(...names), value), (raw) => {
      const usage = readChatUsage(raw);
      return !usage || (sumInputTokens(usage) > 0 && Object.values(usage).every((count) => count >= 0));
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it("takes the last of usage that comes on every chunk", async () => {
    const chunk = (written: number, finish_reason?: string) =>
      sse({
        choices: [{ delta: { content: "x" }, finish_reason }],
        usage: { prompt_tokens: 7, completion_tokens: written },
      });
    const stream = () => ({ content: [chunk(1), chunk(2)], closing: [chunk(3, "stop")] });
    const server = await kept(startServer({ ...chatProtocol(), stream }, { respond }));
    expect((await ask(await connect(server.url))).usage).toEqual({ input: 7, cacheRead: 0, cacheWrite: 0, output: 3 });
  });

  it.each([null, { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 }])(
    "asks for usage, and takes %o for unknown",
    async (usage) => {
      const server = await kept(startChatServer({ respond: () => ({ text: "Hi", usage }) }));
      expect(await ask(await connect(server.url))).toMatchObject({ finish: "complete", usage: undefined });
      expect(server.requests[0].stream_options).toEqual({ include_usage: true });
    },
  );

  it("keeps the input that a cut stream had already reported", async () => {
    const server = await kept(
      startAnthropicServer({ respond: (_, index) => ({ text: "Hi", usage: USAGE, end: index ? undefined : "cut" }) }),
    );
    const { progress } = await ask(await connect(server.url, { provider: "anthropic" }));
    const failed = progress.find((event) => event.type === "attempt-failed");
    expect(failed?.error.details.partial?.usage).toMatchObject({ input: 1000, cacheRead: 9000 });
  });

  it("takes OpenRouter's word for the amount, unless the user set prices", async () => {
    const server = await kept(startOpenRouterServer({ respond: () => ({ text: "Hi", usage: USAGE }) }));
    const billed = async (prices?: object) =>
      (await ask(await connect(server.url, { provider: "openrouter", prices }))).billed;
    expect([await billed(), await billed({ input: 7, output: 7, currency: "CNY" })]).toEqual([50 / 1e6, undefined]);
  });
});

describe("prices", () => {
  const sonnet = { provider: "anthropic", model: "claude-sonnet-4-5" } as const;

  it("come from the catalogue, with the cache's multiples and the tier of the request", () => {
    expect(findPricing(sonnet)).toEqual({
      prices: { input: 3, cacheRead: 0.3, cacheWrite: 3.75, output: 15, currency: "USD" },
      cache: {
        read: 0.1,
        write: 1.25,
        promisedMs: 300_000,
        isRenewable: true,
        lifetimeMs: 300_000,
        atBreakpoints: true,
      },
      priceSteps: [{ above: 200_000, factor: 2 }],
    });
    expect(findPricing(sonnet, undefined, 250_000).prices?.input).toBe(6);
  });

  it("follow the time of day", () => {
    onTestFinished(() => void vi.useRealTimers());
    const at = (time: string) => {
      vi.setSystemTime(`2026-06-01T${time}Z`);
      return findPricing({ provider: "deepseek", model: "deepseek-chat" }).prices?.input;
    };
    expect([at("12:00:00"), at("20:00:00")]).toEqual([0.27, 0.135]);
  });

  it("are never mixed across currencies", () => {
    expect(findPricing({ ...sonnet, prices: { output: 10 } }).prices).toMatchObject({
      input: 3,
      cacheRead: 0.3,
      output: 10,
    });
    expect(findPricing({ ...sonnet, prices: { input: 20, output: 100, currency: "CNY" } }).prices).toMatchObject({
      cacheRead: 2,
      cacheWrite: 25,
    });
    expect(() => findPricing({ ...sonnet, prices: { input: 20, currency: "CNY" } })).toThrow(
      "Set both input and output",
    );
  });

  it("are unknown at an unknown endpoint, whatever the model's name, and nothing on this machine", () => {
    const gateway = { provider: "openai-compatible", baseUrl: "https://llm.example/v1", model: "gpt-4.1" } as const;
    expect(findPricing(gateway)).toEqual({ prices: undefined, cache: { read: 0.1, write: 1 } });
    expect(findPricing({ ...gateway, baseUrl: "https://api.openai.com/v1" }).prices?.input).toBe(2);
    expect(findPricing({ provider: "ollama", model: "qwen3" }).prices?.input).toBe(0);
  });
});

describe("the list of models", () => {
  it("has OpenRouter's windows and prices", async () => {
    const data = [
      {
        id: "new/model",
        context_length: 9000,
        pricing: { prompt: "0.000002", completion: "0.00001", input_cache_read: "0.0000002" },
      },
      { id: "new/router", pricing: { prompt: "-1", completion: "-1" } },
      { id: "new/embedding" },
    ];
    const server = await kept(startOpenRouterServer({ respond, routes: { "/v1/models": { data } } }));
    const prices = { input: 2, cacheRead: 0.2, cacheWrite: 2, output: 10, currency: "USD" };
    expect(await listModels({ provider: "openrouter", baseUrl: server.url }, {})).toEqual([
      { id: "new/model", contextWindow: 9000, prices },
      { id: "new/router" },
    ]);
    const { info } = await connect(server.url, {
      provider: "openrouter",
      model: "new/model",
      contextWindow: undefined,
    });
    expect(info).toMatchObject({ contextWindow: 9000, prices });
  });

  it.each([
    ["anthropic", startAnthropicServer, { "/v1/models": { data: [{ id: "m", max_input_tokens: 5000 }] } }],
    [
      "gemini",
      startGeminiServer,
      {
        "/v1beta/models": {
          models: [{ name: "models/m", inputTokenLimit: 5000, supportedGenerationMethods: ["generateContent"] }],
        },
      },
    ],
    ["openai-compatible", startChatServer, { "/v1/models": { data: [{ id: "m", max_model_len: 5000 }] } }],
  ] as const)("is read from %s with its key", async (provider, start, routes) => {
    const server = await kept(start({ respond, routes, key: "secret" }));
    expect(await listModels({ provider, baseUrl: server.url }, { key: "secret" })).toEqual([
      { id: "m", contextWindow: 5000 },
    ]);
  });
});
