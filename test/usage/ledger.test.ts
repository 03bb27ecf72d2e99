import { describe, expect, it } from "vitest";
import { sumInputTokens } from "../../src/conversation/measures.ts";
import { priceCharge } from "../../src/usage/cost.ts";
import { computeFigures } from "../../src/usage/figures.ts";
import { Ledger } from "../../src/usage/ledger.ts";
import { listPoints } from "../../src/usage/timeline.ts";
import { dollars, PRICES, Run } from "./run.ts";

const reported = (input: number, cacheRead = 0) => ({
  charge: { usage: { input, cacheRead, cacheWrite: 0, output: 10 } },
});

describe("the ledger", () => {
  it("follows a growing log to the same figures as a fresh reading", () => {
    const run = new Run();
    for (let turn = 0; turn < 6; turn += 1) {
      run.turn({ trim: {} });
      if (turn === 3) run.summarise("Summary");
      expect(computeFigures(run.events)).toEqual(computeFigures([...run.events]));
    }
  });

  it("keeps what a rewind took back", () => {
    const run = new Run();
    const [first] = run.turns(3, { charge: dollars(1) });
    run.add({ type: "rewind", to: first.request.id });
    expect(computeFigures(run.events).cost).toEqual({ USD: 3 });
  });

  it("prefers the amount that the provider billed", () => {
    expect(priceCharge({ ...dollars(1), billed: 0.4 })).toEqual({ amount: 0.4, currency: "USD" });
  });

  it("keeps currencies apart and counts calls without a price", () => {
    const run = new Run();
    run.turn({ charge: dollars(1) });
    run.turn({ charge: { ...dollars(7), prices: { ...PRICES, currency: "CNY" } } });
    run.turn({ charge: { prices: undefined } });
    const { cost, unpricedCalls } = computeFigures(run.events);
    expect({ cost, unpricedCalls }).toEqual({ cost: { USD: 1, CNY: 7 }, unpricedCalls: 1 });
  });
});

describe("figures", () => {
  it("give means, tokens per tool call and the cache hit rate", () => {
    const run = new Run();
    for (let call = 1; call <= 20; call += 1) run.turn(reported(call * 25, call * 75));
    expect(computeFigures(run.events)).toMatchObject({
      inputTokens: 21_000,
      totalTokens: 21_200,
      meanInputFirst10: 550,
      meanInputLast5: 1800,
      tokensPerToolCall: 1060,
      cacheHitRate: 0.75,
    });
  });

  it("leave what is unknown absent, not zero", () => {
    const run = new Run({ prices: undefined, cache: undefined });
    expect(computeFigures(run.events)).toMatchObject({ meanInputLast5: undefined, tokensPerToolCall: undefined });
    run.turns(2, { trim: {}, charge: { estimated: true } });
    const { cost, saved, cacheHitRate, estimatedCalls } = computeFigures(run.events);
    expect([cost, saved, cacheHitRate, estimatedCalls]).toEqual([{}, { tokens: 900, money: {} }, undefined, 2]);
  });

  it("do not count a refused or stopped call as failed", () => {
    const run = new Run();
    for (const failure of ["denied", "interrupted", "no-match", undefined] as const) run.turn({ failure });
    expect(computeFigures(run.events)).toMatchObject({ toolCalls: 4, failedToolCalls: 1 });
  });
});

describe("the timeline", () => {
  it("splits the reported input into parts that add up to it", () => {
    const run = new Run();
    for (const input of [1234, 3457, 7]) run.turn(reported(input));
    for (const { parts = {}, usage } of listPoints(run.events, new Ledger(run.events).rows)) {
      expect(Object.values<number>(parts).reduce((sum, part) => sum + part, 0)).toBe(sumInputTokens(usage));
    }
  });

  it("marks the request after a fold, and leads each point to a reply", () => {
    const run = new Run();
    const first = run.turn();
    run.stub(first.result.id);
    run.summarise("Summary");
    const [second, third] = run.turns(2);
    const { rows } = new Ledger(run.events);
    const points = listPoints(run.events, rows);
    expect(points.map(({ source, fold, message }) => [source, fold, message])).toEqual([
      ["reply", undefined, first.reply.id],
      ["summary", undefined, first.reply.id],
      ["reply", "summary", second.reply.id],
      ["reply", undefined, third.reply.id],
    ]);
    for (const from of [1, 2, 3]) expect(listPoints(run.events, rows, from)).toEqual(points.slice(from));
  });

  it("marks only the request from which earlier reasoning was dropped", () => {
    const run = new Run();
    for (const notice of ["retry", "reasoning-dropped", undefined] as const) run.turn({ notice });
    const points = listPoints(run.events, new Ledger(run.events).rows);
    expect(points).toMatchObject([
      { droppedReasoning: false },
      { droppedReasoning: true },
      { droppedReasoning: false },
    ]);
  });

  it("counts the tokens of the last minute", () => {
    const run = new Run();
    run.turns(2, reported(990));
    run.now += 52_000;
    run.turn(reported(490));
    const points = listPoints(run.events, new Ledger(run.events).rows);
    expect(points.map((point) => point.tokensPerMinute)).toEqual([1000, 2000, 1500]);
  });
});
