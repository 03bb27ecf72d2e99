// The oracle knows nothing of the meter: it runs each conversation twice over HTTP, and bills what arrives.
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { figuresOf } from "../../src/usage/figures.ts";
import { calling, call, command, read, sourceOf, wholeText, lastText } from "../agent/support/helpers.ts";
import { startRig } from "../agent/support/rig.ts";
import { readChat } from "../support/servers/chat.ts";
import { countTokens, PrefixCache } from "../support/servers/prefix-cache.ts";
import type { Reply } from "../support/servers/server.ts";

const PRICES = { currency: "USD", input: 1, cacheRead: 0.1, cacheWrite: 1, output: 5 };
const LINES = [60, 90, 140, 200, 260, 320, 420, 900];
const FILES = {
  ...Object.fromEntries(LINES.map((lines, file) => [`f${file}.ts`, sourceOf(`file${file}item`, lines)])),
  "notes.md": sourceOf("note", 150),
  "build.sh": 'for n in $(seq 400); do echo "Compiling module $n of step $1 ... ok"; done',
};
const SUMMARY = `Goal: look through the files.\nDone so far: ${"read some of them and ran the build. ".repeat(8)}\nNext step: go on.`;

const file = fc.nat(LINES.length - 1);
/** `use`: the model needs a line of a file that it has read, and reads it again unless the request shows it. */
const step = fc.record({ kind: fc.constantFrom("read", "read", "use", "use", "build", "look"), file });
const turn = fc.record({
  before: fc.constantFrom("nothing", "pause", "pause", "pin", "unpin", "exclude", "pin file", "pin and unpin file"),
  pick: fc.nat(99),
  steps: fc.array(step, { minLength: 2, maxLength: 7, size: "max" }),
});
const conversation = fc.record({
  window: fc.constantFrom(24_000, 32_000, 200_000),
  preset: fc.constantFrom("balanced", "lean"),
  turns: fc.array(turn, { minLength: 3, maxLength: 6, size: "max" }),
});
type Script = typeof conversation extends fc.Arbitrary<infer Value> ? Value : never;

async function play({ window, turns }: Pick<Script, "window" | "turns">, preset: "off" | Script["preset"]) {
  const bill = { tokens: 0, money: 0, rereads: 0 };
  const known = new Set<number>();
  /** For each call, whether both runs make it. */
  const planned: boolean[] = [];
  let steps: Script["turns"][number]["steps"] = [];
  let cache = new PrefixCache();
  let hasReread = false;

  function decide(request: unknown): Reply {
    if (/summary/i.test(lastText(request).slice(-700)) && !lastText(request).endsWith("Go on."))
      return { text: SUMMARY };
    const [next] = steps;
    if (!next) return { text: "That is done." };
    const path = `f${next.file}.ts`;
    const line = LINES[next.file] >> 1;
    const isLost = known.has(next.file) && !wholeText(request).includes(`file${next.file}item${line} =`);
    hasReread = next.kind === "use" && isLost && !hasReread;
    planned.push(!hasReread);
    bill.rereads += Number(hasReread);
    if (hasReread) return calling(call("read_file", { path, offset: line - 25, limit: 50 }));
    steps = steps.slice(1);
    if (next.kind === "build") return calling(command(`sh build.sh ${planned.filter(Boolean).length}`));
    if (next.kind !== "read" || known.has(next.file))
      return calling(read(`missing${planned.filter(Boolean).length}.ts`));
    known.add(next.file);
    return calling(read(path));
  }

  function respond(request: unknown): Reply {
    const reply = decide(request);
    const usage = { ...cache.bill(readChat(request)), output: countTokens(JSON.stringify(reply)) };
    bill.tokens += usage.input + usage.cacheRead + usage.output;
    bill.money += (usage.input + usage.cacheRead * 0.1 + usage.output * 5) / 1e6;
    return { ...reply, usage };
  }

  let skipped = 0;
  const realNow = Date.now;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + skipped);
  const rig = await startRig({ respond, preset, files: FILES, model: { contextWindow: window, prices: PRICES } });
  try {
    const mark = (action: "pin" | "unpin" | "exclude", target?: number) =>
      target !== undefined && rig.session.pipeline.mark(action, target);
    let pinned: number | undefined;
    for (const { before, pick, ...rest } of turns) {
      const results = rig.events("result").filter((result, at) => planned[at] && result.tokens < 4000);
      const chosen = results[pick % results.length]?.id;
      if (before === "pause") [skipped, cache] = [skipped + 25 * 3600_000, new PrefixCache()];
      if (before === "pin" || before === "unpin") mark("unpin", pinned);
      if (before === "pin") mark("pin", (pinned = chosen));
      if (before === "exclude") mark("exclude", chosen);
      if (before.endsWith("file")) await rig.session.pinFile("notes.md");
      if (before === "pin and unpin file") mark("unpin", rig.events("file").at(-1)!.id);
      steps = rest.steps;
      expect(await rig.send("Go on.")).toMatchObject({ reason: "done" });
    }
    return { bill, shown: figuresOf(rig.session.conversation.events), folds: rig.events("fold").length };
  } finally {
    await rig.close();
    clock.mockRestore();
  }
}

describe("the saving that is shown", () => {
  const scripts = fc.sample(conversation, { seed: 12, numRuns: Number(process.env.FUZZ_RUNS ?? 14) });

  it("is at most 3 points above the real difference from a run with preset off, which itself shows 0", async () => {
    const seen = { rereads: 0, slides: 0, gaps: [] as number[] };
    for (const [index, script] of scripts.entries()) {
      const [off, ours] = [await play(script, "off"), await play(script, script.preset)];
      expect(off.shown.saved).toEqual({ tokens: 0, money: { USD: 0 } });
      const { saved, baselineTokens, cost } = ours.shown;
      const gaps = {
        tokens: saved.tokens / baselineTokens - (1 - ours.bill.tokens / off.bill.tokens),
        money: saved.money.USD / (saved.money.USD + cost.USD) - (1 - ours.bill.money / off.bill.money),
      };
      expect.soft(gaps.tokens, `tokens of conversation ${index}`).toBeLessThanOrEqual(0.03);
      expect.soft(gaps.money, `money of conversation ${index}`).toBeLessThanOrEqual(0.03);
      seen.rereads += Number(ours.bill.rereads > off.bill.rereads);
      seen.slides += Number(off.folds > 0);
      seen.gaps.push(Math.abs(gaps.tokens));
    }
    // A meter that always shows 0 would pass the above, and so would conversations in which nothing happens.
    expect(seen.gaps.toSorted((a, b) => a - b)[seen.gaps.length >> 1]).toBeLessThan(0.03);
    expect(Math.min(seen.rereads, seen.slides)).toBeGreaterThan(0);
  });
});
