import { describe, expect, it } from "vitest";
import { startChatServer } from "../support/servers/chat.ts";
import { ask, connect, kept } from "./support.ts";

describe("an OpenAI-compatible endpoint", () => {
  it("streams reasoning, text and calls, and is asked for nothing else", async () => {
    const calls = [
      { name: "read_file", args: { path: "文件.ts" } },
      { name: "read_file", args: '{"path": ' },
    ];
    const server = await kept(startChatServer({ respond: () => ({ reasoning: "Hm.", text: "Reading.", calls }) }));
    const reply = await ask(await connect(server.url));
    expect(reply.parts).toEqual([
      { type: "reasoning", text: "Hm." },
      { type: "text", text: "Reading." },
      { type: "call", id: "call_0_0", name: "read_file", arguments: '{"path":"文件.ts"}' },
      { type: "call", id: "call_0_1", name: "read_file", arguments: '{"path": ' },
    ]);
    expect(reply).toMatchObject({ finish: "complete", usage: server.usage, prices: undefined });
    expect(reply.progress.map((event) => ("delta" in event ? event.delta : "")).join("")).toBe("Hm.Reading.");
    expect(server.visits.map(({ path }) => path)).toEqual(["/v1/chat/completions"]);
    expect(server.visits[0].headers.authorization).toBeUndefined();
  });

  it("may answer in one piece", async () => {
    const call = { id: "1", type: "function", function: { name: "read_file", arguments: "{}" } };
    const body = {
      choices: [
        {
          message: {
            role: "assistant",
            content: "Hi",
            tool_calls: [call, { ...call, function: { name: "list_dir" } }],
          },
          finish_reason: "tool_calls",
        },
      ],
      usage: { prompt_tokens: 9, completion_tokens: 2 },
    };
    const server = await kept(startChatServer({ respond: () => ({ status: 200, body }) }));
    expect(await ask(await connect(`${server.url}/chat/completions`))).toMatchObject({
      parts: [{ text: "Hi" }, { id: "1" }, { id: expect.stringMatching(/^\w{9,}$/) }],
      usage: { input: 9, output: 2 },
    });
  });
});
