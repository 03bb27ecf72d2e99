import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratch } from "../store/support.ts";
import { claude, jsonLines } from "./logs.ts";
import { load, outline, usages } from "./support.ts";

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
