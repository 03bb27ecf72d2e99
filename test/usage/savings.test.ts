import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { migrateEvents } from "../../src/conversation/store/migrate.ts";
import { computeFigures } from "../../src/usage/figures.ts";
import { describeFileReading, describeSaving, judgeSaving } from "../../src/usage/headline.ts";
import { Ledger } from "../../src/usage/ledger.ts";
import { listPoints } from "../../src/usage/timeline.ts";
import { sourceOf } from "../agent/support/helpers.ts";
import { dollars, MODEL, read, Run } from "./run.ts";

const step = fc.record({
  tokens: fc.integer({ min: 150, max: 9000 }),
  trimmedBy: fc.constantFrom(undefined, "commands", "logs", "files"),
  before: fc.constantFrom("nothing", "nothing", "nothing", "stub", "summary", "pin", "exclude", "recall"),
  idle: fc.constantFrom(false, false, false, true),
});
const histories = fc.tuple(fc.array(step, { minLength: 1, maxLength: 25 }), fc.boolean());
type History = typeof histories extends fc.Arbitrary<infer Value> ? Value : never;
const SEEDED = { seed: 4, numRuns: 200 };

/** The same work with compression, or as the baseline would have done it. */
function play([steps, hasCache]: History, compress: boolean) {
  const run = new Run({ contextWindow: 1e6, cache: hasCache ? MODEL.cache : undefined });
  const results: number[] = [];
  for (const { tokens, trimmedBy, before, idle } of steps) {
    const [first] = results;
    if (idle) run.now += 600_000;
    if (first !== undefined && (before === "pin" || before === "exclude")) {
      run.add({ type: "mark", action: before, target: first });
    }
    if (compress && first !== undefined) {
      if (before === "stub") run.stub(...results);
      if (before === "summary") run.summarise(`Summary ${results.length}`);
      if (before === "recall") run.turn({ tool: "recall", source: { kind: "recall" }, tokens: 700 });
    }
    results.push(run.turn({ tokens, trim: compress && trimmedBy ? { strategy: trimmedBy } : undefined }).result.id);
  }
  return run;
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

describe("savings", () => {
  it("equal the difference from really running the baseline, in tokens and in money", () => {
    fc.assert(
      fc.property(histories, (history) => {
        const [ours, baseline] = [
          computeFigures(play(history, true).events),
          computeFigures(play(history, false).events),
        ];
        expect(ours.baselineTokens).toBe(baseline.totalTokens);
        expect(ours.saved.money.USD).toBeCloseTo(baseline.cost.USD - ours.cost.USD, 9);
      }),
      SEEDED,
    );
  });

  it("add up by strategy, and over the timeline", () => {
    fc.assert(
      fc.property(histories, (history) => {
        const { events } = play(history, true);
        const { saved, savedBy, baselineTokens } = computeFigures(events);
        expect(sum(Object.values(savedBy).map(({ tokens }) => tokens))).toBe(saved.tokens);
        expect(sum(Object.values(savedBy).map(({ money }) => money.USD))).toBeCloseTo(saved.money.USD, 9);
        expect(sum(listPoints(events, new Ledger(events).rows).map(({ baseline }) => baseline))).toBe(baselineTokens);
      }),
      SEEDED,
    );
  });

  it("are exactly zero without compression, whatever the provider reports", () => {
    const usage = fc.record({
      input: fc.nat(9999),
      cacheRead: fc.nat(9999),
      cacheWrite: fc.nat(99),
      output: fc.nat(99),
    });
    fc.assert(
      fc.property(fc.array(usage, { minLength: 1 }), (usages) => {
        const run = new Run();
        for (const each of usages) run.turn({ charge: { usage: each } });
        expect(computeFigures(run.events).saved).toEqual({ tokens: 0, money: { USD: 0 } });
      }),
      SEEDED,
    );
  });

  it("charge a cache rewrite to the fold that caused it", () => {
    const run = new Run();
    const { result } = run.turn({ tokens: 200 });
    run.turns(3, { tokens: 9000, trim: { tokens: 5000 } });
    run.turn({ tokens: 50 });
    run.stub(result.id);
    run.turn();
    const { stubs, commands } = computeFigures(run.events).savedBy;
    expect(stubs?.tokens).toBe(190);
    expect(stubs?.money.USD).toBeLessThan(-0.015);
    expect(commands?.money.USD).toBeGreaterThan(0.015);
  });

  it("give the baseline its cache where ours was too short to be cached", () => {
    const run = new Run();
    run.turns(4, { tokens: 10_000 });
    run.summarise("Summary", dollars(0));
    const input = run.view.measure().tokens;
    run.turn({ charge: { usage: { input: 0, cacheRead: 0, cacheWrite: input, output: 20 } } });
    const { baseline, baselineReused } = new Ledger(run.events).rows.at(-1)!.measure!;
    const baselineCost = baselineReused * 0.1 + (baseline - baselineReused) * 1.25;
    expect(computeFigures(run.events).saved.money.USD).toBeCloseTo((baselineCost - input * 1.25) / 1e6, 9);
  });

  it("are in the provider's counts, less the template that it adds to any request", () => {
    const run = new Run();
    for (const turn of [{ tokens: 2000 }, { tokens: 1100, trim: {} }, {}]) {
      const input = 500 + 1.5 * run.view.measure().tokens;
      run.turn({ ...turn, charge: { usage: { input, cacheRead: 0, cacheWrite: 0, output: 20 } } });
    }
    expect(computeFigures(run.events).saved.tokens).toBe(1500);
  });

  it("are nothing for a file that was pinned and unpinned before it was sent", () => {
    const run = new Run();
    const file = run.add({ type: "file", path: "large.ts", text: "a", tokens: 43_000 });
    run.add({ type: "mark", action: "unpin", target: file.id });
    run.turns(2, { tokens: 10 });
    expect(computeFigures(run.events).saved).toEqual({ tokens: 0, money: { USD: 0 } });
  });

  it("are measured against requests that fit the window", () => {
    const run = new Run({ contextWindow: 32_000 });
    run.turns(40, { tokens: 3000, trim: { tokens: 300 } });
    const sizes = new Ledger(run.events).rows.map(({ measure }) => measure!.baseline);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(28_000);
    expect(Math.max(...sizes)).toBeGreaterThan(24_000);
  });

  it("do not take a command that is run again, and cut as before, for a re-read", () => {
    const run = new Run();
    const text = `Exit code 0\n${sourceOf("log", 200)}`;
    run.turns(4, {
      text,
      tokens: 2100,
      source: { kind: "command", command: "make" },
      trim: { text: text.slice(0, 300) },
    });
    expect(computeFigures(run.events).saved.tokens).toBe((1 + 2 + 3) * 2000);
  });

  it("charge the fold for the turn that reads again what it took away", () => {
    const text = `a.ts\n${sourceOf("item", 50)}`;
    const [ours, baseline] = [true, false].map((folds) => {
      const run = new Run();
      const { result } = run.turn({ ...read("a.ts"), text, tokens: 5000 });
      run.turn();
      if (folds) run.stub(result.id);
      if (folds) run.turn({ ...read("a.ts"), text, tokens: 5000 });
      run.turns(3);
      return computeFigures(run.events);
    });
    expect(ours.savedBy.stubs?.tokens).toBe(baseline.totalTokens - ours.totalTokens);
    expect(ours.saved.tokens).toBeLessThan(0);
    expect(ours.saved.money.USD).toBeCloseTo(baseline.cost.USD - ours.cost.USD, 9);
  });
});

describe("the headline", () => {
  it("is the loss of money where a fold saved tokens and raised the bill", () => {
    const [ours, baseline] = [true, false].map((folds) => {
      const run = new Run();
      const [{ result }] = [run.turn({ tokens: 900 }), ...run.turns(3, { tokens: 5000 })];
      if (folds) run.stub(result.id);
      run.turn();
      return computeFigures(run.events);
    });
    expect(ours.totalTokens).toBeLessThan(baseline.totalTokens);
    expect(judgeSaving(ours)).toEqual({
      lost: "money",
      share: expect.closeTo(ours.cost.USD / baseline.cost.USD - 1, 9),
    });
    expect(describeSaving(ours)).toMatch(/^Compression saved about [\d,]+ tokens, but cost .*\d.* more\.$/);
  });

  it("is nothing where nothing was trimmed or folded, whatever the prompt and the brief cost", () => {
    const run = new Run();
    run.add({ type: "note", text: "The brief", tokens: 96, shared: true });
    run.turns(3);
    for (const purpose of ["failed", "refresh"] as const)
      run.add({ type: "spend", source: "subagent", agent: "a", purpose, charge: dollars(0.01) });
    const figures = computeFigures(run.events);
    expect(figures.saved).toEqual({ tokens: 0, money: { USD: 0 } });
    expect(describeSaving(figures)).toBe("Nothing needed trimming or folding.");
    expect(figures.byTopic.prompt.tokens).toBe(3 * (300 + 600 + 100));
  });
});

it("takes the prompt out of a sub-agent's saving that an earlier release stored", () => {
  const run = new Run();
  const { measure } = run.turn().request;
  const stored = { ...measure, baseline: measure.tokens - 300, baselineReused: 0, saved: { economy: -400, logs: 100 } };
  const usage = { input: measure.tokens, cacheRead: 0, cacheWrite: 0, output: 0 };
  run.add({ type: "spend", source: "subagent", agent: "a", measure: stored, charge: { ...dollars(0), usage } });
  expect(computeFigures(migrateEvents(run.events)).savedBy).toEqual({ logs: expect.objectContaining({ tokens: 100 }) });
});

describe("what was read", () => {
  it("is set against the size of the files, each counted once", () => {
    const run = new Run();
    run.turn({
      tokens: 3000,
      trim: { tokens: 2500 },
      opened: [
        { path: "a.ts", tokens: 30_000 },
        { path: "b.ts", tokens: 9000 },
      ],
    });
    run.turn({ tokens: 600, opened: [{ path: "b.ts", tokens: 11_000 }] });
    run.turn();
    expect(describeFileReading(computeFigures(run.events).reading)).toBe(
      "The agent read 3,100 of the 41,000 tokens in the 2 files that it opened.",
    );
  });

  it("says why it can be more than the files hold", () => {
    const run = new Run();
    for (const tokens of [2304, 2304]) run.turn({ tokens, opened: [{ path: "a.ts", tokens: 4054 }] });
    run.turn();
    expect(describeFileReading(computeFigures(run.events).reading)).toMatch(/4,608 .*repeats.*no less than the 4,054/);
  });
});

describe("the split of the cost", () => {
  it("adds up to the tokens and the bill", () => {
    fc.assert(
      fc.property(histories, (history) => {
        const { split, byTopic, totalTokens, cost } = computeFigures(play(history, true).events);
        expect(Math.abs(sum(Object.values(byTopic).map(({ tokens }) => tokens)) - totalTokens)).toBeLessThanOrEqual(4);
        expect(sum(Object.values(byTopic).map(({ money }) => money.USD ?? 0))).toBeCloseTo(cost.USD, 9);
        expect(sum(Object.values(split).map(({ tokens }) => tokens))).toBe(totalTokens);
        expect(sum(Object.values(split).map(({ money }) => money.USD))).toBeCloseTo(cost.USD, 9);
      }),
      SEEDED,
    );
  });

  it("prices the prompt at the cache's rate once the cache holds it", () => {
    const run = new Run();
    run.turns(3);
    expect(computeFigures(run.events).byTopic.prompt.money.USD).toBeCloseTo((900 * (1.25 + 0.1 + 0.1)) / 1e6, 9);
  });

  it("tells planning from acting, and the latest task from those before it", () => {
    const run = new Run();
    run.add({ type: "mode", mode: "plan" });
    run.turns(2, { charge: { model: "planner" } });
    run.add({ type: "stop", reason: "done", text: "Done." });
    run.add({ type: "mode", mode: "act" });
    run.add({ type: "user", text: "Do it", tokens: 2 });
    run.turn();
    const { byRole, latestTask } = computeFigures(run.events);
    expect(byRole).toMatchObject([
      { role: "plan", model: "planner", calls: 2 },
      { role: "reply", model: "model", calls: 1 },
    ]);
    expect(latestTask.calls).toBe(1);
  });

  it("tells first sending from cache reads, rewrites after a pause, reasoning and other output", () => {
    const run = new Run();
    run.turn({ tokens: 972, charge: { reasoning: 15 } });
    run.turn({ tokens: 972 });
    run.now += 600_000;
    run.turn();
    const tokens = Object.entries(computeFigures(run.events).split).map(([share, tally]) => [share, tally.tokens]);
    expect(Object.fromEntries(tokens)).toEqual({
      first: 3016,
      cacheReads: 1016,
      rewrites: 2016,
      reasoning: 15,
      output: 45,
    });
  });
});
