import * as l10n from "@vscode/l10n";
import fc from "fast-check";
import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { TOOL } from "../../src/conversation/tool-names.ts";
import { createPolicy } from "../../src/context/policy.ts";
import { DashboardFeed } from "../../src/dashboard/feed.ts";
import { HeaviestResults } from "../../src/dashboard/heaviest.ts";
import { listBlocks, describeNextRequest } from "../../src/dashboard/next-request.ts";
import { formatOriginal, formatRequest, formatShortForm } from "../../src/editor/dashboard/request-text.ts";
import { type DashboardUpdate, nameTool } from "../../src/protocol.ts";
import { addMessages } from "../panel/long-conversation.ts";
import { read, Run } from "./run.ts";

/** A feed, and the lists that a panel builds from what it sends. */
function watch(run: Run) {
  const lists: Record<string, unknown[]> = {};
  let sent: DashboardUpdate[] = [];
  const feed = new DashboardFeed(run.events, run.view, (update) => {
    sent.push(update);
    if ("keep" in update) lists[update.type] = [...(lists[update.type] ?? []).slice(0, update.keep), ...update.items];
  });
  const update = (details: boolean) => {
    sent = [];
    feed.update({
      details,
      next: details ? {} : undefined,
      isRunning: true,
      readOnly: false,
      advisorSettings: createPolicy("balanced"),
    });
    return sent;
  };
  return { lists, update };
}

describe("A frozen panel", () => {
  it("sends only changes with 5,000 messages, and only the latest points while the dashboard is closed", () => {
    const run = new Run();
    addMessages(run.conversation, 5000);
    const panel = watch(run);
    expect(panel.update(false).map(({ type }) => type)).toEqual(["dashboard/overview", "dashboard/points"]);
    expect(panel.lists["dashboard/points"]).toHaveLength(60);
    panel.update(true);
    expect(panel.lists["dashboard/points"]).toHaveLength(2500);
    expect(panel.update(true)).toEqual([]);
    run.turn();
    expect(JSON.stringify(panel.update(true)).length).toBeLessThan(5000);
  });

  it("leaves the panel with what a fresh one would get", () => {
    const run = new Run();
    const panel = watch(run);
    const [first, second] = run.turns(70);
    const changes = [
      () => run.stub(second.result.id),
      () => run.add({ type: "mark", action: "pin", target: first.result.id }),
      () => run.summarise("Summary"),
      () => run.turn(),
      () => run.add({ type: "rewind", to: second.request.id }),
    ];
    panel.update(false);
    for (const change of changes) {
      change();
      const fresh = watch(run);
      panel.update(true);
      fresh.update(true);
      expect(panel.lists).toEqual(fresh.lists);
    }
  });
});

describe("the heaviest results", () => {
  it("are ranked by their size in each request that carried them", () => {
    const run = new Run();
    const heaviest = new HeaviestResults(run.events);
    run.turn({ ...read("small.ts"), tokens: 996 });
    const large = run.turn({ ...read("large.ts"), tokens: 2996 });
    run.turn({ tokens: 1 });
    expect(heaviest.rank().map(({ label }) => label)).toEqual(["read_file large.ts", "read_file small.ts"]);
    run.stub(large.result.id);
    run.turns(2, { tokens: 1 });
    expect(heaviest.rank().slice(0, 2)).toMatchObject([
      { label: "read_file small.ts", requests: 4, carried: 4000, isCut: false },
      { label: "read_file large.ts", requests: 3, carried: 3000 + 2 * 14, isCut: true },
    ]);
  });

  it("weigh what the requests held, through any folds, pins and rewinds", () => {
    const step = fc.tuple(fc.constantFrom("stub", "summary", "pin", "exclude", "rewind", "undo", "nothing"), fc.nat());
    const property = fc.property(fc.array(step, { maxLength: 7 }), (steps) => {
      const run = new Run();
      const heaviest = new HeaviestResults(run.events);
      const carried: Record<number, number> = {};
      const results = () => run.view.blocks.filter(({ id }) => run.events[id].type === "result");
      run.turn({ trim: {} });
      for (const [action, pick] of steps) {
        const target = results()[pick % results().length]?.id;
        const fold = run.events.findLast(({ type }) => type === "fold");
        if (action === "summary") run.summarise("Summary");
        else if (action === "undo" && fold) run.add({ type: "mark", action: "restore", target: fold.id });
        else if (action === "stub" && target) run.stub(target);
        else if (action === "rewind" && target) run.add({ type: "rewind", to: target + 1 });
        else if ((action === "pin" || action === "exclude") && target) run.add({ type: "mark", action, target });
        for (const { id, tokens } of results()) carried[id] = (carried[id] ?? 0) + tokens;
        run.turn({ trim: {} });
        expect(Object.fromEntries(heaviest.rank().map((load) => [load.id, load.carried]))).toEqual(carried);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("the next request", () => {
  it("is foretold in size and cost, with a warm cache and a cold one", () => {
    for (const [idle, cache] of [
      [0, "warm"],
      [600_000, "cold"],
    ] as const) {
      const run = new Run();
      run.turns(3);
      const next = describeNextRequest(run);
      run.now += idle;
      const { cacheRead, cacheWrite } = run.turn().reply.charge.usage;
      expect(next.cache!.warmUntil! > run.now ? "warm" : "cold").toBe(cache);
      expect(next.estimate).toBe(cacheRead + cacheWrite);
      expect(next.cost![cache].amount).toBeCloseTo((cacheRead * 0.1 + cacheWrite * 1.25) / 1e6, 9);
    }
  });

  it("prices the rules, each skill in use and each pin, a file together with its changes", () => {
    const run = new Run();
    const { result } = run.turn({ tokens: 996, trim: {} });
    run.add({ type: "mark", action: "pin", target: result.id });
    const file = run.add({ type: "file", path: "a.ts", text: "a", tokens: 484 });
    run.add({ type: "file", path: "a.ts", text: "b", tokens: 484, update: { of: file.id, diff: "+b", tokens: 84 } });
    run.add({ type: "note", text: "A skill", tokens: 296, guidance: { kind: "skill", name: "release" } });
    const { rules, pins } = describeNextRequest(run);
    expect([...rules, ...pins].map(({ tokens, cost }) => [tokens, cost?.amount])).toEqual([
      [100, 0.00001],
      [300, 0.00003],
      [1000, 0.0001],
      [600, 0.00006],
    ]);
  });

  it("offers to exclude only what may be, and keeps an excluded reply within reach", () => {
    const run = new Run();
    const { reply } = run.turn();
    expect(listBlocks(run)).toMatchObject([{ canExclude: false }, { canExclude: true }, { canExclude: true }]);
    run.add({ type: "mark", action: "exclude", target: reply.id });
    expect(describeNextRequest(run).excluded).toMatchObject([{ id: reply.id }]);
  });
});

describe("the dashboard in Chinese", () => {
  it("names our tools in Chinese, and any other as the model did", () => {
    l10n.config({ contents: JSON.parse(readFileSync("media/l10n/bundle.l10n.zh-cn.json", "utf8")) });
    onTestFinished(() => l10n.config({ contents: {} }));
    for (const tool of Object.values(TOOL)) expect(nameTool(tool)).toMatch(/\p{Script=Han}/u);
    const run = new Run();
    run.turn(read("a.ts"));
    run.turn({ tool: "constructor" });
    expect(listBlocks(run).map(({ label }) => label)).toEqual(expect.arrayContaining(["读取 a.ts", "constructor"]));
  });
});

describe("a past request", () => {
  it("reads as it was sent, whatever was folded or pinned since", () => {
    const run = new Run();
    const { result } = run.turn({ text: "All of it\r\n\t中文", trim: { text: "Some of it" } });
    const sent = formatRequest(run.events);
    const { request } = run.turn();
    run.stub(result.id);
    expect([formatOriginal(run.events, result.id), formatShortForm(run.events, result.id)]).toEqual([
      result.text,
      "Stub",
    ]);
    run.add({ type: "mark", action: "pin", target: result.id });
    expect(formatRequest(run.events.slice(0, request.id))).toBe(sent);
    expect(sent).toContain("Some of it");
    expect(formatRequest(run.events)).toContain(result.text);
    expect(formatShortForm(run.events, result.id)).toBe("Some of it");
  });
});
