import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Message } from "../../src/context/view/block.ts";
import { listCalls, type ReplyPart, joinText } from "../../src/conversation/content.ts";
import { sumInputTokens } from "../../src/conversation/measures.ts";
import { ALL_STAND_INS } from "../support/servers/providers.ts";
import { startResponsesServer } from "../support/servers/responses.ts";
import type { ServerOptions } from "../support/servers/server.ts";
import { ask, connect, failureOf, kept, requestOf, turnOf } from "./support.ts";

const CALLS = ["a.ts", "说明.md"].map((path) => ({ name: "read_file", args: { path } }));
const WORKING = { reasoning: "I should look first.", text: "Reading both.", calls: CALLS };
const KEY = "sk-test-0123456789";

describe.each(ALL_STAND_INS)("$provider", ({ provider, model: id, start }) => {
  async function open(options: Partial<ServerOptions> = {}, key = KEY) {
    const server = await kept(start({ respond: () => WORKING, key: KEY, ...options }));
    return { server, model: await connect(server.url, { provider, model: id }, { key }) };
  }

  it("replays a stored reply as the provider demands, hits the cache and matches the bill", async () => {
    const { server, model } = await open();
    const first = await ask(model, requestOf("Fix it."));
    expect(first.finish).toBe("complete");
    expect(joinText(first.parts)).toBe(WORKING.text);
    expect(listCalls(first.parts).map((call) => JSON.parse(call.arguments))).toEqual(CALLS.map((call) => call.args));

    const second = await ask(model, requestOf("Fix it.", ...turnOf(model, first.parts), "Also this."));
    expect(server.refusals).toEqual([]);
    expect(second.usage!.cacheRead).toBe(sumInputTokens(first.usage!));
    for (const bucket of ["input", "cacheRead", "cacheWrite", "output"] as const) {
      expect(first.usage![bucket] + second.usage![bucket]).toBe(server.usage[bucket]);
    }
    const sent = JSON.stringify(server.requests[1]);
    if (provider === "openai-chat") expect(sent).not.toContain(WORKING.reasoning);
    else expect(sent).toContain(WORKING.reasoning);
  });

  it("sends an image, and a request without tools or system prompt", async () => {
    const { server, model } = await open({ respond: () => ({ text: "A dot." }) });
    const image = { mediaType: "image/png", base64: "iVBORw0KGgo=" };
    await ask(model, { ...requestOf({ role: "user", text: "[Image]", image }, "What is it?"), tools: [], system: "" });
    expect(JSON.stringify(server.requests[0])).toContain(image.base64);
  });

  it("takes neither a cut stream nor the output limit for the end", async () => {
    const { model } = await open({ respond: (_, index) => ({ text: "Half a", end: index === 0 ? "cut" : "length" }) });
    const { finish, progress } = await ask(model);
    const failed = progress.find((event) => event.type === "attempt-failed");
    expect(failed?.error).toMatchObject({ kind: "cut", details: { partial: { parts: [{ text: "Half a" }] } } });
    expect(finish).toBe("length");
  });

  it("stops in mid-stream and keeps what came", async () => {
    const { model } = await open({ respond: () => ({ text: "So far", end: "hang" }) });
    const stop = new AbortController();
    const error = await failureOf(ask(model, requestOf("hi"), { signal: stop.signal, onProgress: () => stop.abort() }));
    expect(error.kind).toBe("aborted");
    expect(joinText(error.details.partial!.parts)).toContain("So");
  });

  it("names an overflow, without a retry", async () => {
    const { server, model } = await open({ contextWindow: 2000 });
    const error = await failureOf(ask(model, requestOf("word ".repeat(3000))));
    expect(error).toMatchObject({
      kind: "overflow",
      details: { contextWindow: start === startResponsesServer ? undefined : 2000 },
    });
    expect(server.requests).toHaveLength(1);
  });

  it("explains a refused key without repeating it", async () => {
    const { model } = await open({}, "sk-wrong-9876543210");
    const { kind, message } = await failureOf(ask(model));
    expect(kind).toBe("auth");
    expect(message).toMatch(/127\.0\.0\.1:\d+ refused the API key.*\[key\]/);
  });

  it("is sent a valid request whatever another model left in the history", async () => {
    const { server, model } = await open();
    const text = fc.constantFrom("", " \n", "Text.");
    const opaque = fc.constant({
      anthropic: { signature: "x" },
      google: { thoughtSignature: "x" },
      openai: { itemId: "x" },
    });
    const passage = fc.record({ type: fc.constantFrom("text", "reasoning"), text, opaque });
    const call = fc.record({
      type: fc.constant("call"),
      name: fc.constantFrom("read_file", "functions.read file", ""),
      arguments: fc.oneof(fc.json(), fc.constantFrom("", '{"path": "a', '{"__proto__": {}}', "[".repeat(20_000))),
      opaque,
    });
    const stranger = { info: { ...model.info, id: "another" } };
    const reply = fc
      .array(fc.oneof(passage, call), { maxLength: 4 })
      .map((parts) => turnOf(stranger, parts.map((part, at) => ({ ...part, id: `functions.x:${at}` })) as ReplyPart[]));
    const user = text.map((said): Message[] => [{ role: "user", text: said }]);
    const property = fc.asyncProperty(fc.array(fc.oneof(user, reply), { maxLength: 6 }), async (turns) => {
      const request = requestOf(...turns.flat());
      await ask(model, { ...request, boundaries: request.messages.map((_, at) => at + 1) });
      expect(server.refusals).toEqual([]);
    });
    await fc.assert(property, { seed: 5, numRuns: 30 });
  });
});
