import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { Store } from "../../src/conversation/store.ts";
import { priceCharge } from "../../src/usage/cost.ts";
import { exportUsage } from "../../src/usage/export.ts";
import { computeFigures } from "../../src/usage/figures.ts";
import { describeRun, groupSpending } from "../../src/usage/all-runs.ts";
import { runTokenfold } from "../support/command-line.ts";
import { dollars, PRICES, Run } from "./run.ts";

const scratch = mkdtempSync(join(tmpdir(), "tokenfold-usage-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const newStore = () => new Store(mkdtempSync(join(scratch, "store-")));
const recordsOf = (jsonl: string) =>
  jsonl
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const tokenfoldExport = (...args: string[]) => runTokenfold(["export", ...args]);

function stored(store: Store, project: string, play: (run: Run) => unknown, parent?: string) {
  const run = new Run({}, store.create(project, parent));
  play(run);
  store.close(run.conversation.header.id);
  return run.conversation.header.id;
}

describe("export", () => {
  it("has a row per request, with an empty cell for what is unknown", () => {
    const run = new Run({ prices: undefined });
    run.turn({ tool: "search", text: "twelve chars", charge: { reasoning: 7 } });
    expect(exportUsage(run.events, "csv").split("\r\n")).toEqual([
      "timestamp,stage,tool,prompt_tokens,completion_tokens,tool_result_length,cache_read_tokens,cache_write_tokens,estimated,cost,currency,saved_tokens,saved_cost,source,model,agent,event,reasoning_tokens",
      "2026-01-15T12:00:05.000Z,explore,search,1016,20,12,0,1016,false,,,0,,reply,model,,3,7",
      "",
    ]);
    expect(recordsOf(exportUsage(run.events, "jsonl"))).toMatchObject([{ prompt_tokens: 1016, cost: null }]);
  });

  it.each([
    ["=1+1", "'=1+1"],
    ["+1", "'+1"],
    ["-1", "'-1"],
    ["@SUM(A1)", "'@SUM(A1)"],
    ["\t=1", `"'\t=1"`],
    ['a,"b"\n=1', '"a,""b""\n=1"'],
    ["a;=1", '"a;=1"'],
  ])("keeps the tool name %j text in a spreadsheet", (tool, cell) => {
    const run = new Run();
    run.turn({ tool });
    expect(exportUsage(run.events, "csv")).toContain(`,explore,${cell},1016,`);
    expect(recordsOf(exportUsage(run.events, "jsonl"))[0].tool).toBe(tool);
  });

  it("writes the same from the command line, in the format that the file's name asks for", async () => {
    const store = newStore();
    const id = stored(store, "/a", (run) => run.turns(3, { trim: {} }));
    const { events } = await store.read(id);
    const out = join(scratch, "usage.CSV");
    const { stdout } = await runTokenfold(["export", id, "--store", store.dir], { stripFinalNewline: false });
    expect(stdout).toBe(exportUsage(events, "jsonl"));
    await tokenfoldExport(id, "--store", store.dir, "--out", out);
    expect(readFileSync(out, "utf8")).toBe(exportUsage(events, "csv"));
  });

  it("names the cause and the fix for a bad command line", async () => {
    const store = newStore();
    const id = stored(store, "/a", (run) => run.turn());
    for (const [args, exitCode, text] of [
      [[], 2, "tokenfold list"],
      [[id, "--format", "xml"], 2, "jsonl, csv or atif"],
      [["nothing"], 1, 'no conversation "nothing"'],
      [[id, "--out", join(scratch, "missing", "a.csv")], 1, "Cannot write"],
    ] as const) {
      const result = await tokenfoldExport(...args, "--store", store.dir);
      expect(result).toMatchObject({ exitCode, stdout: "", stderr: expect.stringContaining(text) });
    }
  });
});

describe("history", () => {
  it("groups spend by day, project and model, keeps currencies apart, and keeps what a deleted run spent", async () => {
    const store = newStore();
    const yuan = { ...dollars(7), model: "other", prices: { ...PRICES, currency: "CNY" } };
    const on = (day: number, charge = dollars(1)) => ({
      type: "spend" as const,
      source: "failed" as const,
      charge,
      at: new Date(2026, 0, day, 23, 59).getTime(),
    });
    stored(store, "/a", (run) => [on(1), on(2), on(2, yuan)].map((spend) => run.add(spend)));
    stored(store, "/b", (run) => run.add(on(2)));
    const { byDay, byProject, byModel, runs } = groupSpending(await store.list());
    const costs = (groups: typeof byDay) => groups.map(([name, { cost }]) => [name, cost]);
    expect(costs(byDay)).toEqual([
      ["2026-01-02", { USD: 2, CNY: 7 }],
      ["2026-01-01", { USD: 1 }],
    ]);
    expect(costs(byProject)).toEqual([
      ["/a", { USD: 2, CNY: 7 }],
      ["/b", { USD: 1 }],
    ]);
    expect(costs(byModel)).toEqual([
      ["other", { CNY: 7 }],
      ["model", { USD: 3 }],
    ]);
    expect(runs.map(({ preset }) => preset)).toEqual(["balanced", "balanced"]);

    await store.delete((await store.list()).find(({ project }) => project === "/a")!.id);
    const left = await store.list();
    const after = groupSpending(left, await store.listDeletedSpend(left));
    expect([after.byDay, after.byModel, after.runs.length]).toEqual([byDay, byModel, 1]);
  });

  it("reports a run's edits by file", () => {
    const run = new Run();
    const diff = "--- a.ts\n+++ a.ts\n@@ -1,2 +1,3 @@\n same\n--- a comment\n+new\n+more\n";
    run.turns(2, { tool: "edit_file", changes: [{ path: "a.ts", diff }] });
    expect(describeRun("id", run.events).edits).toEqual([{ path: "a.ts", count: 2, added: 4, removed: 2 }]);
  });
});

describe("Wrong figures", () => {
  it("counts a parent, two sub-agents and a summary as $0.11 everywhere, after a reload", async () => {
    const store = newStore();
    const id = stored(store, "/a", (parent) => {
      const { measure } = parent.turn({ tool: "delegate", charge: dollars(0.01) }).request;
      const charge = dollars(0.04);
      const finished = (run: Run) => run.turn({ charge });
      const cancelled = (run: Run) => run.add({ type: "spend", source: "cancelled", charge });
      for (const play of [finished, cancelled]) {
        const agent = stored(store, "/a", play, parent.conversation.header.id);
        parent.add({ type: "spend", source: "subagent", agent, charge, measure });
      }
      parent.summarise("Summary", dollars(0.02));
    });
    const reloaded = new Store(store.dir);
    const { cost, bySource, byAgent } = computeFigures((await reloaded.read(id)).events);
    const exported = recordsOf((await tokenfoldExport(id, "--store", store.dir)).stdout);
    const { byProject, runs } = groupSpending(await reloaded.list());
    const charges = await reloaded.listChargesOn(Date.now());
    const totals = [
      cost.USD,
      exported.reduce((sum, record) => sum + record.cost, 0),
      byProject[0][1].cost.USD,
      charges.reduce((sum, charge) => sum + priceCharge(charge)!.amount, 0),
    ];
    for (const total of totals) expect(total).toBeCloseTo(0.11, 9);
    expect(bySource).toMatchObject({
      reply: { cost: { USD: 0.01 } },
      subagent: { cost: { USD: 0.08 } },
      summary: { cost: { USD: 0.02 } },
    });
    expect([Object.keys(byAgent).length, runs.length]).toEqual([2, 1]);
  });
});
