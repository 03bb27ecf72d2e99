import { describe, expect, it } from "vitest";
import { startAnthropicServer } from "../support/servers/anthropic.ts";
import { chatProtocol, startChatServer } from "../support/servers/chat.ts";
import { startDeepSeekServer } from "../support/servers/dialects.ts";
import { startGeminiServer } from "../support/servers/gemini.ts";
import { startResponsesServer } from "../support/servers/responses.ts";
import { startServer } from "../support/servers/server.ts";
import { ask, connect, kept, noticesIn, requestOf, turnOf } from "./support.ts";

const respond = () => ({ reasoning: "Look first.", calls: [{ name: "read_file", args: { path: "a" } }] });
const CLAUDE = { provider: "anthropic", model: "claude-sonnet-5-5" } as const;

describe("Signed reasoning", () => {
  it("drops thinking that a rewrite made void, says so once, and keeps later thinking", async () => {
    const server = await kept(startAnthropicServer({ respond }));
    const model = await connect(server.url, CLAUDE);
    const stale = turnOf(model, (await ask(model, requestOf("Long."))).parts, true);
    const second = await ask(model, requestOf("Short.", ...stale));
    const third = await ask(model, requestOf("Short.", ...stale, ...turnOf(model, second.parts)));
    expect(server.refusals).toEqual([]);
    expect([second, third].map(({ progress }) => noticesIn(progress))).toEqual([["reasoning-dropped"], []]);
    expect(server.requests[2].messages.map(({ content }) => content[0].type).join()).toBe(
      "text,tool_use,tool_result,thinking,tool_result",
    );
  });

  it("drops, once and for good, a signature that is refused for a cause which the log does not show", async () => {
    const server = await kept(startAnthropicServer({ respond }));
    const model = await connect(server.url, CLAUDE);
    const stale = turnOf(model, (await ask(model)).parts);
    const second = await ask(model, requestOf("Changed.", ...stale));
    const third = await ask(model, requestOf("Changed.", ...stale, ...turnOf(model, second.parts)));
    expect(server.refusals).toEqual([expect.stringContaining("bound to a different conversation")]);
    expect([second, third].map(({ progress }) => noticesIn(progress))).toEqual([["reasoning-dropped"], []]);
    expect(server.requests.at(-1).messages[3].content[0].type).toBe("thinking");
  });

  it("returns a signed call to its own model, and gives another the placeholder", async () => {
    const server = await kept(startGeminiServer({ respond }));
    const flash = await connect(server.url, { provider: "gemini", model: "gemini-3.5-flash" });
    const pro = await connect(server.url, { provider: "gemini", model: "gemini-3.1-pro" });
    const { parts } = await ask(flash);
    for (const model of [flash, pro]) await ask(model, requestOf("hi", ...turnOf(flash, parts)));
    expect(server.requests.slice(1).map(({ contents }) => contents[1].parts.at(-1).thoughtSignature)).toEqual([
      parts.at(-1)?.opaque?.google.thoughtSignature,
      "skip_thought_signature_validator",
    ]);
  });

  it("leaves no reasoning item without what followed it", async () => {
    const server = await kept(startResponsesServer({ respond }));
    const model = await connect(server.url, { provider: "openai", model: "gpt-5.6" });
    const [reasoning] = (await ask(model)).parts;
    await ask(model, requestOf("hi", ...turnOf(model, [reasoning]), "Go on."));
    expect(server.requests[1].input.map(({ role }) => role)).toEqual(["developer", "user"]);
  });

  it("does without summaries of reasoning for an account that may not see them", async () => {
    const body = { error: { message: "Your organization must be verified to generate reasoning summaries." } };
    const server = await kept(
      startResponsesServer({
        respond: (request) => (request.reasoning?.summary ? { status: 400, body } : { text: "Hi" }),
      }),
    );
    const model = await connect(server.url, { provider: "openai", model: "gpt-5.6" });
    await ask(model);
    await ask(model);
    expect(server.requests).toHaveLength(3);
  });

  it.each([
    ["deepseek", startDeepSeekServer],
    ["openai-compatible", startChatServer],
  ] as const)("replays reasoning_content to %s after a fold too", async (provider, start) => {
    const server = await kept(start({ respond }));
    const model = await connect(server.url, { provider });
    await ask(model, requestOf("Folded.", ...turnOf(model, (await ask(model)).parts, true)));
    expect(server.requests[1].messages[2].reasoning_content).toBe("Look first.");
  });

  it("replays reasoning in the field that it came in", async () => {
    const server = await kept(startServer(chatProtocol({ reasoningOf: (reasoning) => [{ reasoning }] }), { respond }));
    const model = await connect(server.url);
    await ask(model, requestOf("hi", ...turnOf(model, (await ask(model)).parts)));
    expect(server.requests[1].messages[2].reasoning).toBe("Look first.");
    expect(server.requests[1].messages[2]).not.toHaveProperty("reasoning_content");
  });
});

describe("cache breakpoints", () => {
  it.each([
    [CLAUDE, startAnthropicServer],
    [{ provider: "openai", model: "gpt-5.6" } as const, startResponsesServer],
  ])("keep what is ahead of a fold in the cache of %o", async (settings, start) => {
    const server = await kept(start({ respond: () => ({ calls: respond().calls }) }));
    const model = await connect(server.url, settings);
    const frozen = [
      "Task.",
      ...turnOf(model, (await ask(model)).parts).map((m) => ({ ...m, text: "word ".repeat(500) })),
    ];
    await ask(model, { ...requestOf(...frozen, "Bulky."), boundaries: [3, 4] });
    const { usage } = await ask(model, { ...requestOf(...frozen, "Stub."), boundaries: [3, 4] });
    expect(usage?.cacheRead).toBeGreaterThan(500);
  });
});
