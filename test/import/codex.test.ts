import { describe, expect, it } from "vitest";
import { codex } from "./logs.ts";
import { load, outline, usages } from "./support.ts";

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
