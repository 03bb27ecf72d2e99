import { resolve } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { diskFiles } from "../../src/files/disk.ts";
import { priceUsage } from "../../src/usage/cost.ts";
import { asksForSummary } from "./support/demo.ts";
import {
  call,
  calling,
  expectEachExtendsTheLast,
  inTurn,
  read,
  rigFor,
  sourceOf,
  toolNames,
} from "./support/helpers.ts";
import { shaper } from "./support/rig.ts";
import { CACHING_MODEL, PRICES } from "./support/caching.ts";

describe("the prefix", () => {
  it.each([
    ["balanced", 1400, 11, "prefix.txt"],
    ["off", 750, 10, "prefix-off.txt"],
  ] as const)(
    "under %s takes at most %i tokens of prompt and tools on the wire",
    async (preset, most, count, snapshot) => {
      // Only an editor offers `rename`, so its prefix is the larger one.
      const editor = () => ({ ...diskFiles, planRename: async () => new Map() });
      const rig = await rigFor({ preset, editor, respond: inTurn() });
      await rig.send("Fix the failing test in src/cart.js");
      const [request] = rig.server.requests;
      const [tokens] = await shaper.count([request.messages[0].content + JSON.stringify(request.tools)]);
      expect(tokens).toBeLessThanOrEqual(most);
      expect(toolNames(request)).toHaveLength(count);

      const system = request.messages[0].content.replace(/.*$/, "<system, shell and workspace>");
      const tools = request.tools.map((tool: any) => JSON.stringify(tool.function));
      await expect(`${system}\n\n${tools.join("\n")}\n`).toMatchFileSnapshot(`__snapshots__/${snapshot}`);
    },
  );

  it("has the brief once, before the first message, and not under off", async () => {
    for (const [preset, briefs] of [
      ["balanced", 1],
      ["off", 0],
    ] as const) {
      const rig = await rigFor({ preset, files: { "a.py": "def total(): pass" }, respond: inTurn() });
      for (const text of ["Fix `total`", "Now `other`"]) {
        await rig.send(text);
        await rig.reopen();
      }
      const sent = JSON.stringify(rig.server.requests.at(-1));
      expect(sent.match(/\[Workspace on.*a\.py: total 1\].*Fix `total`|\[Workspace on/g) ?? []).toHaveLength(briefs);
      expect(sent.match(/a\.py: total 1\]/g) ?? []).toHaveLength(briefs);
    }
  });

  it("describes each field only when the slim prefix is switched off", async () => {
    const rig = await rigFor({ respond: inTurn() });
    await rig.send("One");
    rig.settings.policy = { strategies: { prefix: false } };
    await rig.send("Two");
    const paths = rig.server.requests.map(({ tools }) => tools[1].function.parameters.properties.path);
    expect(paths.map((path) => path.description)).toEqual([undefined, expect.any(String)]);
  });
});

describe("Cache misses", () => {
  const names = Array.from({ length: 60 }, (_, turn) => `file${turn}`);
  const files = Object.fromEntries(names.map((name) => [name, sourceOf(`${name}_`, 60)]));
  const searchOrRead = (name: string, turn: number) =>
    turn % 2 === 0 ? call("search", { pattern: "compute", path: name }) : read(name);

  it.each([
    { work: "reads that cannot be trimmed", callFor: read, leastFolds: 0 },
    { work: "searches and reads, with folds", callFor: searchOrRead, leastFolds: 1 },
  ])("bills no more with savings on than off, over 60 turns of $work", async ({ callFor, leastFolds }) => {
    const bills = [];
    for (const preset of ["balanced", "off"] as const) {
      const replies = names.map((name, turn) => calling(callFor(name, turn)));
      const rig = await rigFor({
        ...CACHING_MODEL,
        preset,
        // A script fetches the same whatever the prompt says, so both sides get the same prompt.
        policy: { strategies: { economy: false } },
        files,
        respond: (request) =>
          asksForSummary(request) ? { text: "Goal: read each file." } : (replies.shift() ?? { text: "Done." }),
      });
      expect(await rig.send("Read each file")).toMatchObject({ reason: "done" });
      expect(rig.server.usage.cacheRead).toBeGreaterThan(rig.server.usage.cacheWrite);
      if (preset === "balanced") expect(rig.events("fold").length).toBeGreaterThanOrEqual(leastFolds);
      bills.push(priceUsage(rig.server.usage, PRICES));
    }
    expect(bills[0]).toBeLessThanOrEqual(bills[1]);
  });

  it("starts a later fold at a breakpoint, so that the cache still serves what the first one wrote", async () => {
    const replies = names
      .slice(0, 30)
      .map((name) =>
        calling(call("search", { pattern: "compute", path: name }), call("run_command", { command: "echo" })),
      );
    const respond = () => replies.shift() ?? { text: "Done." };
    const rig = await rigFor({ ...CACHING_MODEL, policy: { strategies: { economy: false } }, files, respond });
    await rig.send("Search each file");
    const after = rig.events("fold").map((fold) => rig.events("reply").find(({ id }) => id > fold.id)!.charge.usage);
    expect(after.length).toBeGreaterThan(1);
    expect(after.slice(1).filter(({ cacheRead }, at) => cacheRead <= after[at].cacheRead)).toEqual([]);
  });

  it("keeps the prefix while an MCP server connects and its tool is loaded", async () => {
    const files = { command: process.execPath, args: [resolve("test/agent/support/file-server.mjs")] };
    const turns = [
      read("a"),
      call("mcp", { find: "file" }),
      call("mcp", { call: "files/dump", arguments: { path: "a" } }),
    ];
    const rig = await rigFor({
      files: { a: "From the server" },
      mcpServers: { files },
      respond: inTurn(...turns.map((turn) => calling(turn))),
    });
    await rig.send("Go");
    expect(rig.events("result").at(-1)?.text).toContain("From the server");
    expectEachExtendsTheLast(rig.server.requests);
  });

  it("only appends over five turns, a reload and midnight", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date(2030, 0, 1, 23, 59, 58), shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const rig = await rigFor({ respond: inTurn() });
    for (const word of ["one", "two", "three", "four", "five"]) {
      await rig.send(word);
      vi.advanceTimersByTime(1000);
      if (word === "three") await rig.reopen();
    }
    expect(rig.server.requests).toHaveLength(5);
    expectEachExtendsTheLast(rig.server.requests);
  });
});
