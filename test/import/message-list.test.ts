import { describe, expect, it } from "vitest";
import { chat, jsonLines } from "./logs.ts";
import { load, outline, usages } from "./support.ts";

describe("message lists", () => {
  const messages = [
    { role: "system", content: "Rules" },
    { role: "user", content: " 任务\r\n" },
    chat.reply(null, "a", "b"),
    chat.result("b", "B\n"),
    chat.result("a", ""),
    { role: "assistant", content: "One" },
    { role: "assistant", content: [{ type: "text", text: "Two" }] },
  ];

  it.each([
    ["a bare array", JSON.stringify(messages)],
    ["an indented object", JSON.stringify({ messages }, null, 2)],
    [
      "an indented array with a BOM and CRLF",
      `\uFEFF\r\n${JSON.stringify(messages, null, 2).replaceAll("\n", "\r\n")}`,
    ],
    ["JSON Lines", jsonLines(messages)],
    ["JSON Lines with a BOM, CRLF and blank lines", `\uFEFF${jsonLines(messages).replaceAll("\n", "\r\n\r\n")}`],
  ])("reads %s exactly", async (_, text) => {
    const call = { name: "read", arguments: '{ "path":"a" ' };
    expect(await load(text)).toEqual({
      messages: [
        { role: "user", text: " 任务\r\n" },
        {
          role: "assistant",
          text: "",
          calls: [
            { id: "a", ...call },
            { id: "b", ...call },
          ],
        },
        { role: "tool", callId: "b", text: "B\n" },
        { role: "tool", callId: "a", text: "" },
        { role: "assistant", text: "One", calls: [] },
        { role: "assistant", text: "Two", calls: [] },
      ],
      sidechains: [],
      skipped: { "role/system": 1 },
    });
  });

  it("pairs results that are late, early, repeated, missing or without a call", async () => {
    const run = await load([
      chat.reply("", "a", "b"),
      { role: "user", content: "Wait" },
      chat.result("a", "A"),
      chat.result("a", "again"),
      chat.result("z", "Z"),
      chat.result("c", "C"),
      chat.reply("", "c", "a"),
      chat.result("a", "A2"),
    ]);
    expect(outline(run.messages)).toEqual([
      "assistant(a,b)",
      "a A",
      "b [The log holds no result for this call.]",
      "user Wait",
      "assistant(c,a)",
      "c C",
      "a A2",
    ]);
    expect(run.skipped).toEqual({ "repeated-result": 1, "result-without-call": 1 });
  });

  it("reads calls without ids, images, and usage with the cache inside it", async () => {
    const run = await load([
      {
        role: "User",
        content: [
          { type: "text", text: "See" },
          { type: "image_url", image_url: { url: "data:," } },
        ],
      },
      {
        role: "assistant",
        function_call: { name: "ls", arguments: "{}" },
        usage: { prompt_tokens: 10_000, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 9000 } },
      },
      { role: "function", name: "ls", content: "a.ts" },
    ]);
    expect(outline(run.messages)).toEqual(["user See\n[image_url]", "assistant(call_1_0)", "call_1_0 a.ts"]);
    expect(usages(run.messages)).toEqual([{ input: 1000, cacheRead: 9000, cacheWrite: 0, output: 7 }]);
  });

  it("reads counts that were saved as text", async () => {
    const run = await load([{ role: "assistant", usage: { prompt_tokens: "100", completion_tokens: "7" } }]);
    expect(usages(run.messages)).toEqual([{ input: 100, cacheRead: 0, cacheWrite: 0, output: 7 }]);
  });

  it("does not join several conversations into one", async () => {
    await expect(load([{ messages }, { messages }])).rejects.toThrow(/several conversations/);
  });
});
