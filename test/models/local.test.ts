import fc from "fast-check";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, it, onTestFinished } from "vitest";
import { adoptModel } from "../../src/models/connect.ts";
import { findTextCalls } from "../../src/models/checks/text-calls.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { startLlamaCppServer } from "../support/servers/dialects.ts";
import { startOllamaServer } from "../support/servers/ollama.ts";
import { ask, connect, failureOf, kept, noticesIn, READ_FILE, requestOf, scratch } from "./support.ts";

const respond = () => ({ text: "Hi" });

describe("Local models: the window", () => {
  it("is the one that llama.cpp loaded, not the one that is set", async () => {
    const server = await kept(startLlamaCppServer({ respond, contextWindow: 4096 }));
    const { info } = await connect(server.url, { provider: "llamacpp", contextWindow: 128_000 });
    expect(info).toMatchObject({ contextWindow: 4096, maxOutput: 512 });
  });

  it("is the one that LM Studio loaded, not the one that it advertises", async () => {
    const data = [{ id: "mock", max_context_length: 128_000, loaded_context_length: 8192 }];
    const server = await kept(startChatServer({ respond, routes: { "/api/v0/models": { data } } }));
    expect((await connect(server.url, { provider: "lmstudio", contextWindow: undefined })).info.contextWindow).toBe(
      8192,
    );
  });

  it("is set on Ollama, with truncation off", async () => {
    const server = await kept(startOllamaServer({ respond }));
    await ask(
      await connect(`${server.url}/v1/`, { provider: "ollama", contextWindow: undefined }),
      requestOf("word ".repeat(9000)),
    );
    expect(server.requests[0]).toMatchObject({ truncate: false, shift: false, options: { num_ctx: 32_768 } });
  });

  it.each([
    ["mock", { parameters: 'stop "x"\nnum_ctx                        131072' }, 131_072],
    ["mock", { remote_host: "https://ollama.com:443" }, 262_144],
    ["mock:120b-cloud", {}, 262_144],
  ])("is the own one of Ollama's %s with %j", async (model, shown, window) => {
    const model_info = { "general.architecture": "q", "q.context_length": 262_144 };
    const server = await kept(startOllamaServer({ respond, routes: { "/api/show": { model_info, ...shown } } }));
    await ask(await connect(server.url, { provider: "ollama", model, contextWindow: undefined }));
    expect(server.requests[0].options.num_ctx).toBe(window);
  });

  it("is the own one of a model that LM Studio has not loaded, with a notice", async () => {
    const data = [{ id: "mock", state: "not-loaded", max_context_length: 128_000 }];
    const server = await kept(startChatServer({ respond, routes: { "/api/v0/models": { data } } }));
    const model = await connect(server.url, { provider: "lmstudio", contextWindow: undefined });
    expect((await ask(model)).progress[0]).toMatchObject({ text: expect.stringMatching(/not loaded.*128000/) });
  });

  it("is assumed, and said to be, where the endpoint has only the chat route", async () => {
    const server = await kept(startChatServer({ respond }));
    const model = await connect(server.url, { contextWindow: undefined });
    expect((await ask(model)).progress[0]).toMatchObject({ text: expect.stringContaining("32768 tokens are assumed") });
    expect(noticesIn((await ask(model)).progress)).toEqual([]);
  });
});

describe("Local models: the timeout", () => {
  it("outlasts the HTTP client's own", async () => {
    const usual = getGlobalDispatcher();
    onTestFinished(() => setGlobalDispatcher(usual));
    setGlobalDispatcher(new Agent({ headersTimeout: 100 }));
    const server = await kept(startChatServer({ respond: () => sleep(2000, respond()) }));
    expect((await ask(await connect(server.url, { timeoutSeconds: 600 }))).finish).toBe("complete");
    expect(server.requests).toHaveLength(1);
  });

  it.each([
    ["before the headers", () => new Promise<never>(() => {})],
    ["in mid-stream", () => ({ text: "Hi", end: "hang" as const })],
  ])("ends a silence %s, with no retry", async (_, silent) => {
    const server = await kept(startChatServer({ respond: silent }));
    const error = await failureOf(ask(await connect(server.url, { timeoutSeconds: 0.5 })));
    expect(error).toMatchObject({ kind: "timeout", message: expect.stringContaining("silent for 0.5 seconds") });
    expect(server.requests.length).toBeLessThan(2);
  });
});

describe("the editor's models", () => {
  const settings = { provider: "vscode-lm", model: "vendor/model" } as const;

  it("are ended by the timeout too, and what came is still accounted for", async () => {
    const server = await kept(startChatServer({ respond: () => ({ text: "Hi", end: "hang" }) }));
    const model = adoptModel(await connect(server.url), { ...settings, timeoutSeconds: 0.5 }, scratch());
    expect(await failureOf(ask(model))).toMatchObject({
      kind: "timeout",
      message: expect.stringContaining("silent for 0.5 seconds"),
      details: { partial: expect.anything() },
    });
  });

  it("have the user's prices, or none", async () => {
    const bare = await connect((await kept(startChatServer({ respond }))).url);
    const prices = { currency: "EUR", input: 2, output: 8, cacheRead: 0.5 };
    expect(adoptModel(bare, settings, scratch()).info.prices).toBeUndefined();
    expect(adoptModel(bare, { ...settings, prices }, scratch()).info).toMatchObject({ prices, cache: { read: 0.25 } });
  });
});

describe("Local models: calls written as text", () => {
  const json = '{"name": "read_file", "arguments": {"path": "a.ts", "limit": 5}}';

  it.each([
    json,
    `[TOOL_CALLS][${json}]`,
    `\`\`\`json\n${json}\n\`\`\``,
    `<tool_call>\n${json}\n</tool_call>`,
    `<tool_call>${json}`,
    '{"type": "function", "function": {"name": "read_file", "arguments": "{\\"path\\":\\"a.ts\\",\\"limit\\":5}"}}',
    "<tool_call>\n<function=read_file>\n<parameter=path>\na.ts\n</parameter>\n<parameter=limit>\n5\n</parameter>\n</function>\n</tool_call>",
    '<function=read_file>{"path": "a.ts", "limit": 5}</function>',
    '<function_calls><invoke name="read_file"><parameter name="path">a.ts</parameter><parameter name="limit">5</parameter></invoke></function_calls>',
    "<read_file>\n<path>a.ts</path>\n<limit>5</limit>\n</read_file>",
  ])("finds %s", (written) => {
    const { calls, rest } = findTextCalls(`Let me look.\n${written}`, [READ_FILE]);
    expect(calls.map((call) => [call.name, JSON.parse(call.arguments)])).toEqual([
      ["read_file", { path: "a.ts", limit: 5 }],
    ]);
    expect(rest).toBe("Let me look.");
  });

  it.each([
    "Done. I used read_file twice.",
    'package.json is now {"name": "app", "parameters": {}}',
    `A call looks like \`<tool_call>${json}</tool_call>\`.`,
    '{"name": "read_file", "description": "Reads.", "parameters": {}}',
    "<read_file><div>markup</div></read_file>",
  ])("leaves %s alone", (text) => {
    expect(findTextCalls(text, [READ_FILE]).calls).toEqual([]);
  });

  it("survives any mix of their pieces, and megabytes of one", () => {
    const pieces = [
      "<tool_call>",
      "</tool_call>",
      "<function=",
      "read_file",
      ">",
      "<invoke ",
      "{",
      "}",
      "[",
      "```\n",
      " ",
      "\n{",
      json,
    ];
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((chosen) => chosen.join(""));
    fc.assert(
      fc.property(text, (mix) => findTextCalls(mix, [READ_FILE]).rest.length <= mix.length),
      { seed: 2, numRuns: 2000 },
    );
    for (const piece of pieces.slice(0, -1))
      expect(findTextCalls(piece.repeat(200_000), [READ_FILE]).calls).toEqual([]);
  });

  it("explains the mismatch instead of finishing, or makes the call if asked to", async () => {
    const server = await kept(startChatServer({ respond: () => ({ text: json }) }));
    const error = await failureOf(ask(await connect(server.url)));
    expect(error.message).toMatch(/read_file.*nothing was run.*parseTextCalls/);
    expect(error.details.partial?.usage).toEqual(server.usage);
    const { parts } = await ask(await connect(server.url, { parseTextCalls: true }));
    expect(parts).toMatchObject([{ type: "call", name: "read_file" }]);
  });
});
