import { describe, expect, it } from "vitest";
import { priceCharge, sumUsedTokens } from "../../src/usage/cost.ts";
import { exportUsage } from "../../src/usage/export.ts";
import { Ledger } from "../../src/usage/ledger.ts";
import { asksForSummary } from "./support/demo.ts";
import { call, calling, inTurn, lastText, node, read, rigFor, sourceOf, until, write } from "./support/helpers.ts";

/** A thousand tokens cost a cent. */
const prices = { currency: "USD", input: 10, cacheRead: 10, cacheWrite: 10, output: 10 };
const costing = (cents: number) => ({ input: 1000, cacheRead: 0, cacheWrite: 0, output: cents * 1000 - 1000 });
const look = calling(call("list_dir", {}));

describe("caps", () => {
  it.each([{ runTokens: 4000 }, { runCost: 0.04 }, { dayTokens: 4000 }, { dayCost: 0.04 }])(
    "stops before the request that would pass %o",
    async (caps) => {
      const rig = await rigFor({ caps, model: { prices }, respond: () => look });
      expect(await rig.send("Go")).toMatchObject({ reason: "cap" });
      expect(rig.asked).toMatchObject([{ kind: "cap" }]);
      expect(sumUsedTokens(rig.server.usage)).toBeGreaterThan(2500);
      expect(sumUsedTokens(rig.server.usage)).toBeLessThanOrEqual(4050);
    },
  );

  it("counts a run's cap anew on resuming, and a day's over all conversations", async () => {
    const rig = await rigFor({ caps: { runTokens: 2500 }, respond: () => ({ ...look, usage: costing(2) }) });
    await rig.send("Go");
    await rig.session.resume();
    expect(rig.server.requests).toHaveLength(2);
    rig.settings.caps = { dayTokens: 4200 };
    await rig.startNew();
    expect(await rig.send("Go")).toMatchObject({ reason: "cap", text: expect.stringContaining("4,000 tokens") });
    expect(rig.server.requests).toHaveLength(2);
  });

  it("asks again after as much more, once the user lets the run go on", async () => {
    const rig = await rigFor({
      caps: { runTokens: 3500 },
      respond: (_, index) => ({ ...calling(read(`${index}`)), usage: costing(1) }),
      answer: () => ({ allow: rig.asked.length === 1 }),
    });
    expect(await rig.send("Go")).toMatchObject({ reason: "cap" });
    expect([rig.asked.length, rig.server.requests.length]).toEqual([2, 7]);
  });

  it("does not take unknown prices for free", async () => {
    const rig = await rigFor({ caps: { runCost: 1 }, respond: inTurn() });
    expect(await rig.send("Go")).toMatchObject({ reason: "cap", text: expect.stringContaining("unknown") });
    expect(rig.server.requests).toEqual([]);
  });

  it("holds back a summary too, and loses no history over it", async () => {
    const rig = await rigFor({ files: { a: sourceOf("a", 200) }, respond: inTurn(calling(read("a"))) });
    await rig.send("Go");
    rig.settings.caps = { runTokens: 100 };
    expect(await rig.session.foldNow()).toBeUndefined();
    expect([rig.asked.length, rig.server.requests.length, rig.events("fold").length]).toEqual([1, 2, 0]);
  });
});

describe("Wrong figures", () => {
  it("labels its estimate where usage is missing, and caps go by it", async () => {
    const rig = await rigFor({ caps: { runTokens: 3000 }, respond: () => ({ ...look, usage: null }) });
    expect(await rig.send("Go")).toMatchObject({ reason: "cap" });
    expect(rig.events("reply").map(({ charge }) => charge.estimated)).not.toContain(false);
    const { usage } = new Ledger(rig.session.conversation.events).totals;
    expect(sumUsedTokens(usage) / sumUsedTokens(rig.server.usage)).toBeCloseTo(1, 0);
  });

  it("logs a stream that was cut, runs none of its calls, and tries again", async () => {
    const rig = await rigFor({ respond: inTurn({ text: "Half", calls: [write("a.txt", "x")], end: "cut" }) });
    expect(await rig.send("Go")).toMatchObject({ reason: "done" });
    expect(rig.events("spend")).toMatchObject([{ source: "failed", charge: { estimated: true } }]);
    expect(rig.events("spend")[0].charge.usage.input).toBeGreaterThan(0);
    expect([rig.events("notice").length, rig.events("result").length]).toEqual([1, 0]);
  });

  it("adds up the parent, two sub-agents (one cancelled) and a summary, after a reload", async () => {
    const free = { input: 1000, cacheRead: 0, cacheWrite: 0, output: 0 };
    const report = JSON.stringify({ status: "done", summary: "A long finding. ".repeat(200), need_decision: null });
    const rig = await rigFor({
      model: { prices },
      respond(request, index) {
        if (index === 0) return { ...calling(call("delegate", { tasks: ["Quick", "Slow"] })), usage: costing(1) };
        if (asksForSummary(request)) return { text: "Goal: delegate. Done so far: it was.", usage: costing(2) };
        if (lastText(request).endsWith("Quick")) return { text: report, usage: costing(4) };
        if (!lastText(request).endsWith("Slow")) return { text: "Done.", usage: free };
        return { ...calling(node("setTimeout(() => {}, 90000)")), usage: costing(4) };
      },
    });
    void rig.send("Go");
    await until(() => rig.events("spend").length === 2);
    await rig.session.stop();
    await rig.session.resume();
    await rig.session.foldNow();
    await rig.reopen();

    const { cost, bySource } = new Ledger(rig.session.conversation.events).totals;
    const cents = (amount = NaN) => Math.round(amount * 100);
    expect([bySource.reply, bySource.subagent, bySource.summary].map((spend) => cents(spend?.cost.USD))).toEqual([
      2, 8, 2,
    ]);
    expect(cents(cost.USD)).toBe(12);
    const exported = exportUsage(rig.session.conversation.events, "jsonl").trimEnd().split("\n");
    expect(cents(exported.reduce((sum, line) => sum + JSON.parse(line).cost, 0))).toBe(12);
    const today = await rig.store.listChargesOn(Date.now());
    expect(cents(today.reduce((sum, charge) => sum + priceCharge(charge)!.amount, 0))).toBe(12);
    rig.settings.caps = { dayCost: 0.12 };
    expect(await rig.send("More")).toMatchObject({ reason: "cap", text: expect.stringContaining("used $0.12") });
  });

  it("measures the saving on 10 MB of output against a capped baseline, net of the recall", async () => {
    const print = node(
      "for (let i = 0; i < 2e5; i++) fs.writeSync(1, 'line ' + i + ' of a long and quite uneventful report run\\n')",
    );
    const rig = await rigFor({
      respond(request, index) {
        const id = Number(/recall (\d+)/.exec(lastText(request))?.[1]);
        return (
          [calling(print), calling(call("recall", { id, offset: 100_000, limit: 50 }))][index] ?? { text: "Done." }
        );
      },
    });
    await rig.send("Go");
    const [output, recalled] = rig.events("result");
    expect(output.text.length).toBeGreaterThan(10e6);
    expect(recalled.text).toContain("line 100010 ");
    const { saved, savedBy } = new Ledger(rig.session.conversation.events).totals;
    expect(savedBy.recall?.tokens).toBeLessThan(-recalled.tokens);
    expect(saved.tokens).toBeLessThan(2 * output.baselineTokens);
    expect(output.baselineTokens).toBeLessThan(20_000);
  });
});
