import { describe, expect, it, vi } from "vitest";
import { explainRefusal } from "../../src/models/endpoint/failures.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { startOpenRouterServer } from "../support/servers/dialects.ts";
import { ask, connect, failureOf, firstFailure, kept, noticesIn, requestOf, turnOf } from "./support.ts";

const said = (status: number, error: object) => explainRefusal("host", { status, body: JSON.stringify({ error }) });

describe("an overflow", () => {
  it.each([
    ["Prompt exceeds max length", undefined],
    ["Prompt 超长", undefined],
    ["Prompt too long", undefined],
    ["Input is too long for requested model.", undefined],
    ["prompt token count of 140000 exceeds the limit of 128000", 128_000],
    ["Input length (265330) exceeds model's maximum context length (262144).", 262_144],
    ["Input length 9 exceeds the maximum allowed input length of 131,072 tokens.", 131_072],
    ["Your request exceeded model token limit: 262144 (requested: 291351)", 262_144],
    ["Prompt contains 40000 tokens, too large for model with 32768 maximum context length", 32_768],
    ["Please reduce the length of the messages or completion.", undefined],
    ["invalid params, context window exceeds limit", undefined],
    ["The number of tokens to keep is greater than the context length (n_keep: 5000>= n_ctx: 4096)", 4096],
  ])("is known in %j", (message, contextWindow) => {
    expect(said(400, { message })).toMatchObject({ kind: "overflow", details: { contextWindow } });
  });

  it("is not Bedrock's throttling", () => {
    expect(said(400, { message: "Too many tokens, please wait before trying again." }).kind).toBe("rate-limit");
  });
});

describe("a refusal", () => {
  const help = "For details, see: https://help.aliyun.com/zh/model-studio/error-code#overdue-payment";

  it.each([
    [
      400,
      { code: "Arrearage", message: `Access denied, please make sure your account is in good standing. ${help}` },
      "billing",
      "billing",
      /out of credit/,
    ],
    [
      429,
      { message: "Quota exceeded for metric: free_tier_requests, limit: 0, model: gemini-3-pro" },
      "billing",
      "model",
      /no allowance/,
    ],
    [
      429,
      { message: "Quota exceeded", details: [{ quotaId: "GenerateRequestsPerDayPerProject" }] },
      "billing",
      "model",
      /Today's/,
    ],
    [
      403,
      { code: "unsupported_country_region_territory", message: "Country, region, or territory not supported" },
      "request",
      "proxy",
      /region/,
    ],
    [400, { message: "User location is not supported for the API use." }, "request", "proxy", /region/],
    [
      400,
      { message: "registry.ollama.ai/library/gemma does not support tools" },
      "request",
      "model",
      /cannot call tools/,
    ],
    [400, { code: "tool_use_failed", message: "Failed to call a function." }, "malformed", "model", /could not read/],
  ])("%i %j names its cause and its fix", (status, error, kind, fix, words) => {
    expect(said(status, error)).toMatchObject({ kind, details: { fix }, message: expect.stringMatching(words) });
  });

  it.each([
    [502, "server", /A gateway.*\(Bad Gateway\)$/],
    [403, "network", /proxy or firewall/],
  ])("on a page of status %i shows no markup", (status, kind, words) => {
    const body =
      '<!DOCTYPE html><html><head><title>Bad Gateway</title></head><body class="context-size">…</body></html>';
    expect(explainRefusal("host", { status, body })).toMatchObject({ kind, message: expect.stringMatching(words) });
  });

  it("of a key names the variable on the command line only", async () => {
    const server = await kept(startChatServer({ respond: () => ({ text: "Hi" }), key: "right" }));
    const messageIn = async (inEditor: boolean) =>
      (await failureOf(ask(await connect(server.url, {}, { key: "wrong", inEditor })))).message;
    expect(await messageIn(false)).toContain("Set TOKENFOLD_API_KEY");
    expect(await messageIn(true)).toMatch(/refused the API key\. Enter a key that may use this model\. \(/);
  });

  it("that OpenRouter passes on is shown, and a signature in it is recovered from", async () => {
    const passedOn = (message: string) => ({
      status: 400,
      body: {
        error: {
          message: "Provider returned error",
          code: 400,
          metadata: { provider_name: "Anthropic", raw: JSON.stringify({ error: { message } }) },
        },
      },
    });
    expect(said(400, passedOn("tools.0.name: too short").body.error).message).toContain(
      "(Anthropic: tools.0.name: too short)",
    );
    const server = await kept(
      startOpenRouterServer({
        respond: ({ messages }) =>
          messages[2]?.reasoning_details
            ? passedOn("Invalid `signature` in `thinking` block")
            : { reasoning: "Hm.", text: "Hi" },
      }),
    );
    const model = await connect(server.url, {
      provider: "openrouter",
      model: "anthropic/claude-sonnet-4.5",
      effort: "low",
    });
    const { progress } = await ask(model, requestOf("hi", ...turnOf(model, (await ask(model)).parts), "More."));
    expect([noticesIn(progress), server.requests.length]).toEqual([["reasoning-dropped"], 3]);
  });
});

describe("a busy endpoint", () => {
  const timedOut = vi.fn().mockRejectedValue(Object.assign(new Error("connect ETIMEDOUT"), { code: "ETIMEDOUT" }));

  it.each([
    ["429", 429, undefined],
    ["529", 529, undefined],
    ["ETIMEDOUT", 200, timedOut],
  ])(
    "is given six attempts from a first wait of two seconds, which outlasts a minute: %s",
    async (_, status, fetch) => {
      const server = await kept(startChatServer({ respond: () => ({ status }) }));
      const model = await connect(server.url, {}, { fetch });
      const started = Date.now();
      const { wait } = await firstFailure(model);
      expect(wait?.attempt).toEqual({ number: 2, of: 6 });
      expect(wait!.until - started).toBeGreaterThanOrEqual(2000);
    },
  );
});
