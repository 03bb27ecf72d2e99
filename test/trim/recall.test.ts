import { describe, expect, it } from "vitest";
import { buildToolSpec } from "../../src/agent/calls/schemas.ts";
import { Pipeline } from "../../src/context/pipeline.ts";
import { createPolicy } from "../../src/context/policy.ts";
import { countTokens } from "../../src/context/tokens/count.ts";
import type { Source } from "../../src/conversation/content.ts";
import { Conversation, createHeader } from "../../src/conversation/conversation.ts";
import { recallTool } from "../../src/tools/recall.ts";
import { lines, shaper, word } from "./support.ts";

async function start(agents: Record<string, Conversation> = {}) {
  const conversation = new Conversation(createHeader("/shop"));
  const pipeline = new Pipeline(conversation, shaper, createPolicy("balanced"));
  const model = { provider: "test", id: "test", host: "", contextWindow: 200_000, maxOutput: 1000 };
  await pipeline.setUp({ model, system: "", tools: [] });
  await pipeline.addUser("Fix the rounding of prices");
  const tool = recallTool(async (id) => agents[id]?.events ?? Promise.reject(new Error("deleted")));
  return {
    pipeline,
    call: async (text: string, source: Source, args = {}) => {
      const id = `call-${conversation.nextId}`;
      const charge = { model: "test", usage: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 }, estimated: true };
      const parts = [{ type: "call", id, name: "tool", arguments: JSON.stringify(args) } as const];
      await pipeline.addReply({
        request: 0,
        origin: { provider: "test", model: "test" },
        parts,
        finish: "complete",
        stage: "explore",
        charge,
      });
      return pipeline.addResult({ callId: id, tool: "tool", text, source });
    },
    recall: async (args: Parameters<typeof tool.run>[0], signal = new AbortController().signal) => {
      const ask = () => Promise.reject(new Error("recall needs no approval"));
      return (await tool.run(args, { signal, conversation, view: pipeline.view, ask, onOutput() {} })).text;
    },
  };
}

describe("recall", () => {
  it("is described in at most 80 tokens", () => {
    expect(
      countTokens(
        JSON.stringify(
          buildToolSpec(
            recallTool(async () => []),
            true,
          ),
        ),
      ),
    ).toBeLessThanOrEqual(80);
  });

  it("returns the very lines that a marker names", async () => {
    const { call, recall } = await start();
    const { id, trim } = await call(
      lines(5000, (n) => `row ${n}`),
      { kind: "command", command: "./dump" },
    );
    const [, first] = /\[…output lines (\d+)-/.exec(trim?.text ?? "") ?? [];
    expect(trim?.text).toContain(`row ${Number(first) - 1}\n[…`);
    expect(await recall({ id, offset: Number(first), limit: 1 })).toContain(
      `\nrow ${first}\n[…lines ${Number(first) + 1}-5000; recall ${id}]`,
    );
  });

  it("numbers a read as its file is numbered", async () => {
    const { call, recall } = await start();
    const source = { kind: "read", path: "a.ts", firstLine: 101, totalLines: 900, ranged: true } as const;
    const { id } = await call(`a.ts (lines 101-110 of 900)\n${lines(10, (n) => `\tline ${100 + n}`)}\n`, source);
    expect(await recall({ id, offset: 109 })).toBe("a.ts lines 109-110 of 110\n\tline 109\n\tline 110");
    expect(await recall({ id, pattern: "LINE 101$" })).toContain("101:\tline 101\n102-\tline 102");
  });

  it("pages through a giant line without losing or splitting a character", async () => {
    const { call, recall } = await start();
    const text = lines(9000, (n) => `${word(n)}😀汉`).replaceAll("\n", "");
    const { id } = await call(text, { kind: "other" });
    let joined = "";
    for (let column: string | undefined = "1"; column;) {
      const page: string = await recall({ id, column: Number(column) });
      joined += page.replace(/^.*\n|\[….*$/g, "");
      column = /from column (\d+)/.exec(page)?.[1];
      expect(page).not.toMatch(/\p{Cs}/u);
    }
    expect(joined).toBe(text);
    expect(await recall({ id, pattern: word(7000) })).toMatch(
      new RegExp(`^1:\\(column \\d+\\)….*${word(7000)}.*…$`, "m"),
    );
  });

  it("searches results, arguments and the user's words when given no id", async () => {
    const { call, recall } = await start();
    await call("rounding is off", { kind: "other" }, { content: "one\nfix(rounding);\ntwo" });
    const found = await recall({ pattern: "rounding" });
    expect(found).toMatch(/id 3 \(tool\)\n1:rounding is off[^]*id 2 \(reply\)[^]*3:fix\(rounding\);[^]*id 1 \(user\)/);
    expect(await recall({ pattern: "fix(round" })).toContain("3:fix(rounding);");
    expect(await recall({ pattern: "absent" })).toBe("No matches.");
  });

  it("gives a batch of edits in their own lines", async () => {
    const { call, recall } = await start();
    const edits = [{ path: "a.ts", new_string: 'one\n"two"' }, { new_string: "three" }];
    const { id } = await call("Edited", { kind: "edit", paths: ["a.ts"] }, { edits });
    expect(await recall({ id: id - 1 })).toContain('path: a.ts\nnew_string: one\n"two"\nnew_string: three');
  });

  it("says when a file was edited after the text that it returns", async () => {
    const { call, recall } = await start();
    const { id } = await call("a.ts\nold", { kind: "read", path: "a.ts", firstLine: 1, ranged: false });
    await call("Edited", { kind: "edit", paths: ["b.ts"] });
    expect(await recall({ id })).toMatch(/\nold$/);
    await call("Edited", { kind: "edit", paths: ["a.ts"] });
    expect(await recall({ id })).toMatch(/\nold\n\[This is from before your edits to a.ts.\]$/);
  });

  it("caps hits and says how many more there are", async () => {
    const { call, recall } = await start();
    const { id } = await call(
      lines(500, (n) => `row ${n}`),
      { kind: "other" },
    );
    expect(await recall({ id, pattern: "row", offset: 401, limit: 2 })).toMatch(/401:row 401\n402:row 402\n98 more/);
  });

  it("reaches sub-agents' transcripts through their report", async () => {
    const agent = await start();
    await agent.call("the tax table is stale", { kind: "other" });
    const { call, recall } = await start({ a: agent.pipeline.conversation });
    const { id } = await call("done", { kind: "report", agents: ["a", "b"] });
    expect(await recall({ id })).toMatch(/done\n--- sub-agent a[^]*tax table is stale[^]*cannot be read.*deleted/);
    expect(await recall({ pattern: "stale" })).toContain(`id ${id} `);
  });

  it("does not bring back what the user took out", async () => {
    const { call, recall, pipeline } = await start();
    const { id } = await call("private notes", { kind: "other" });
    pipeline.mark("exclude", id);
    await expect(recall({ id })).rejects.toThrow("The user took");
    expect(await recall({ pattern: "private" })).toBe("No matches.");
  });

  it("names the cause and the fix for bad arguments", async () => {
    const { recall } = await start();
    await expect(recall({})).rejects.toThrow("Give an id");
    await expect(recall({ id: 99 })).rejects.toThrow("No message has id 99");
    await expect(recall({ id: 1, offset: 5 })).rejects.toThrow("ends at line 1");
    await expect(recall({ id: 1, column: 500 })).rejects.toThrow("ends at column 26");
  });

  it("ends a pattern that never would, while the host keeps running", async () => {
    const { call, recall } = await start();
    const { id } = await call(`${"a".repeat(200)}!`, { kind: "other" });
    const search = recall({ id, pattern: "(a+)+$" }).catch((error: Error) => error.message);
    expect(await Promise.race([search, recall({ id: 1 })])).toContain("Fix the rounding");
    expect(await search).toContain("takes too long");
    await expect(recall({ id, pattern: "(a+)+$" }, AbortSignal.abort())).rejects.toThrow("aborted");
  });
});
