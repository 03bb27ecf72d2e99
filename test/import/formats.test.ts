import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { importLog } from "../../src/replay/import/index.ts";
import type { RecordedMessage } from "../../src/replay/recorded.ts";
import { scratch } from "../store/support.ts";
import { chat, claude, codex, jsonLines } from "./logs.ts";

function load(log: unknown[] | string, dir = scratch()) {
  writeFileSync(join(dir, "log.jsonl"), typeof log === "string" ? log : jsonLines(log));
  return importLog(join(dir, "log.jsonl"));
}

const outline = (messages: RecordedMessage[]) =>
  messages.map((message) => {
    if (message.role === "assistant")
      return `assistant(${message.calls.map(({ id }) => id).join()}) ${message.text}`.trim();
    return `${message.role === "tool" ? message.callId : message.role} ${message.text}`;
  });
const usages = (messages: RecordedMessage[]) => messages.filter((m) => m.role === "assistant").map((m) => m.usage);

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

describe("Claude Code logs", () => {
  const usage = (output: number) => ({ input: 3, cacheRead: 900, cacheWrite: 100, output });

  it("joins a reply that is split over records, and counts its usage once", async () => {
    const early = claude.user(claude.result("a", "A"));
    const call = claude.reply("m1", claude.call("a"), 2);
    const run = await load([
      claude.user("Task"),
      claude.reply("m1", { type: "thinking", thinking: "Hmm" }, 1),
      claude.reply("m1", claude.text("Reading"), 2),
      early,
      call,
      claude.reply("m1", claude.call("b"), 90),
      claude.user(claude.result("b", [claude.text("B"), { type: "image", source: {} }], { is_error: true })),
      call,
      early,
      claude.reply("m2", claude.text("Done")),
    ]);
    expect(outline(run.messages)).toEqual([
      "user Task",
      "assistant(a,b) Reading",
      "a A",
      "b B\n[image]",
      "assistant() Done",
    ]);
    expect(usages(run.messages)).toEqual([usage(90), usage(5)]);
    expect(run.messages[1]).toMatchObject({
      at: Date.UTC(2026, 0),
      calls: [{ arguments: '{"file_path":"a.ts"}' }, {}],
    });
    expect(run.messages[3]).toMatchObject({ failed: true });
    expect(run.model).toBe("claude-x");
    expect(run.skipped).toEqual({ reasoning: 1, "content/image": 1, "repeated-record": 2 });
  });

  it("keeps compactions and the user's attachments, and reports the rest", async () => {
    const records = [
      { type: "summary", summary: "Title" },
      claude.user("Task"),
      { type: "attachment", attachment: { type: "file", filename: "a.ts", content: { file: { content: "code" } } } },
      { type: "attachment", attachment: { type: "queued_command", prompt: "Also this" } },
      { type: "attachment", attachment: { type: "skill_listing", content: "Skills" } },
      { type: "assistant", message: { model: "<synthetic>", content: [claude.text("API Error")] } },
      { type: "system", subtype: "compact_boundary" },
      claude.user("So far", { isCompactSummary: true }),
      { type: "__proto__" },
    ];
    const run = await load(`${jsonLines(records)}not JSON\n{"type":"user","mess`);
    expect(outline(run.messages)).toEqual(["user Task", "user a.ts\ncode", "user Also this", "compaction So far"]);
    expect(Object.keys(run.skipped)).toEqual([
      "summary",
      "attachment/skill_listing",
      "synthetic-reply",
      "system/compact_boundary",
      "__proto__",
      "malformed",
      "cut-last-line",
    ]);
  });

  it("tells interleaved sub-agents apart by their parents", async () => {
    const [x, y] = [claude.user("X", { isSidechain: true }), claude.user("Y", { isSidechain: true })];
    const run = await load([
      claude.user("Task"),
      x,
      y,
      claude.reply("m1", claude.text("For X"), 5, { isSidechain: true, parentUuid: x.uuid }),
      claude.reply("m2", claude.text("For Y"), 5, { isSidechain: true, parentUuid: y.uuid }),
    ]);
    expect([run.messages, ...run.sidechains].map(outline)).toEqual([
      ["user Task"],
      ["user X", "assistant() For X"],
      ["user Y", "assistant() For Y"],
    ]);
  });

  it("counts once a sub-agent that is both in progress records and in its own file", async () => {
    const dir = scratch();
    const inner = [claude.user("Look"), claude.reply("m2", claude.call("b")), claude.user(claude.result("b", "B"))];
    const own = [...inner, claude.reply("m3", claude.text("Found"))].map((r) => ({
      ...r,
      isSidechain: true,
      agentId: "x",
    }));
    mkdirSync(join(dir, "log", "subagents"), { recursive: true });
    writeFileSync(join(dir, "log", "subagents", "agent-x.jsonl"), jsonLines(own));
    const progress = inner.map((message) => ({
      type: "progress",
      data: { type: "agent_progress", agentId: "x", message },
    }));
    const run = await load(
      [claude.reply("m1", claude.call("a")), ...progress, claude.user(claude.result("a", "Found"))],
      dir,
    );
    const agent = ["user Look", "assistant(b)", "b B", "assistant() Found"];
    expect([run.messages, ...run.sidechains].map(outline)).toEqual([["assistant(a)", "a Found"], agent]);
    expect(outline((await load(own)).messages)).toEqual(agent);
  });
});

describe("Codex logs", () => {
  const usage = { input: 100, cacheRead: 900, cacheWrite: 0, output: 50 };
  const start = [
    codex.wrap("session_meta", { id: "s" }),
    codex.message("developer", "Permissions"),
    codex.message("user", "<environment_context>\n</environment_context>"),
    codex.wrap("turn_context", { model: "gpt-x" }),
    codex.message("user", "Task"),
    codex.wrap("event_msg", { type: "user_message", message: "Task" }),
    codex.wrap("event_msg", { type: "token_count", info: null }),
  ];
  const first = [
    codex.item({ type: "reasoning" }),
    codex.message("assistant", "Looking"),
    codex.call("a"),
    codex.call("b"),
  ];
  const outputs = [codex.output("a", "A"), codex.output("b", [{ type: "input_text", text: "B" }])];
  const last = codex.message("assistant", "Done");

  it.each([
    [
      "before the outputs",
      [...first, codex.usage(1), ...outputs, codex.usage(1), last, codex.usage(2), codex.usage(2)],
    ],
    ["after the outputs", [...first, ...outputs, codex.usage(1), last, codex.usage(2)]],
    ["before the reply", [codex.usage(1), ...first, ...outputs, codex.usage(1), codex.usage(2), last]],
    ["as totals alone", [...first, codex.usage(1, false), ...outputs, last, codex.usage(2, false)]],
  ])("gives each reply its usage once, logged %s", async (_, records) => {
    const run = await load([...start, ...records]);
    expect(outline(run.messages)).toEqual(["user Task", "assistant(a,b) Looking", "a A", "b B", "assistant() Done"]);
    expect(usages(run.messages)).toEqual([usage, usage]);
    expect(run).toMatchObject({ model: "gpt-x", skipped: { instructions: 1, "event_msg/user_message": 1 } });
  });

  it("counts custom, shell and search calls", async () => {
    const run = await load([
      codex.item({ type: "web_search_call", action: { query: "q" } }),
      codex.item({ type: "custom_tool_call", call_id: "p", name: "apply_patch", input: "*** Begin Patch\n" }),
      codex.item({ type: "local_shell_call", call_id: "s", action: { command: ["ls"] } }),
      codex.item({ type: "custom_tool_call_output", call_id: "p", output: "Patched" }),
      codex.output("s", { content: "Denied", success: false }),
    ]);
    expect(run.messages).toMatchObject([
      {
        calls: [
          { name: "web_search", arguments: '{"query":"q"}' },
          { name: "apply_patch", arguments: '{"input":"*** Begin Patch\\n"}' },
          { name: "local_shell", arguments: '{"command":["ls"]}' },
        ],
      },
      { text: "Patched" },
      { text: "Denied", failed: true },
      { callId: "call_0" },
    ]);
  });

  it("counts a compaction's own call, and not the history that it repeats", async () => {
    const compacted = codex.wrap("compacted", { message: "So far", replacement_history: [codex.call("a").payload] });
    const run = await load([
      codex.call("a"),
      codex.usage(1),
      outputs[0],
      codex.usage(2),
      compacted,
      last,
      codex.usage(3),
    ]);
    expect(outline(run.messages)).toEqual([
      "assistant(a)",
      "a A",
      "assistant()",
      "compaction So far",
      "assistant() Done",
    ]);
    expect(usages(run.messages)).toEqual([usage, usage, usage]);
  });

  it("reads the early format, whose items are bare", async () => {
    const items = [codex.message("user", "Task"), codex.call("a"), outputs[0]].map(({ payload }) => payload);
    const run = await load([{ id: "s", instructions: null }, { record_type: "state" }, ...items]);
    expect(outline(run.messages)).toEqual(["user Task", "assistant(a)", "a A"]);
  });
});

describe("Tokenfold logs", () => {
  it("gives results in full and leaves out what was rewound", async () => {
    const run = await importLog("test/fixtures/store/version-1.jsonl");
    expect(outline(run.messages)).toContain("call_1 exit 1\nok 1\nok 2\nnot ok 3 sum");
    expect(outline(run.messages).join()).not.toContain("taken back");
    const [reported, ...estimated] = usages(run.messages);
    expect(reported).toEqual({ input: 120, cacheRead: 600, cacheWrite: 40, output: 25 });
    expect(estimated).toEqual([undefined, undefined, undefined, undefined]);
  });

  it("refuses a newer version", async () => {
    await expect(load([{ format: "tokenfold", version: 99 }])).rejects.toThrow(/newer version/);
  });
});
