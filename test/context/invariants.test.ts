import fc from "fast-check";
import { expect, it } from "vitest";
import { createPolicy, PRESETS } from "../../src/context/policy.ts";
import type { Request } from "../../src/context/view/block.ts";
import { countTokens } from "../../src/context/tokens/count.ts";
import { Layout } from "../../src/context/view/layout.ts";
import { View } from "../../src/context/view/view.ts";
import { joinBilledText } from "../../src/conversation/content.ts";
import type { Event } from "../../src/conversation/events.ts";
import { STRATEGIES } from "../../src/conversation/measures.ts";
import { lines, word } from "../trim/support.ts";
import { assertValid, CACHE, type Call, code, command, Driver, edit, occurrences, read, textOf } from "./driver.ts";

const REQUESTS = Number(process.env.FUZZ_REQUESTS ?? 500);

const ASIDES =
  "say,attach,pin,pin,unpin,exclude,restore,pin file,fold,undo,edit summary,switch,wait,reload,rewind,break summaries,hold".split(
    ",",
  );

const size = fc.oneof({ weight: 5, arbitrary: fc.nat(40) }, { weight: 1, arbitrary: fc.nat(400) });
const call = fc.record({ kind: fc.constantFrom("read", "command", "chinese", "edit"), file: fc.nat(4), size });
const turn = fc.record({
  do: fc.constant("turn"),
  calls: fc.array(call, { maxLength: 3 }),
  thinks: fc.boolean(),
  overflowed: fc.nat(30).map((n) => n === 30),
});
const aside = fc.record({
  do: fc.constantFrom(...ASIDES),
  pick: fc.nat(1000),
  size,
});
const history = fc.record({
  preset: fc.constantFrom(...PRESETS, "balanced"),
  without: fc.option(fc.constantFrom(...STRATEGIES), { freq: 2 }),
  contextWindow: fc.constantFrom(1500, 4000, 12_000, 200_000),
  cache: fc.constantFrom(CACHE, undefined),
  steps: fc.array(fc.oneof({ weight: 3, arbitrary: turn }, { weight: 1, arbitrary: aside }), {
    maxLength: 90,
    size: "max",
  }),
});

/** Each text has its own tag, so that it can be counted in a request. */
function callOf({ kind, file, size: count }: { kind: string; file: number; size: number }, tag: string): Call {
  const path = `src/file${file}.ts`;
  if (kind === "read") return read(path, `// ${tag}\n${code(`file${file}`, count)}`);
  if (kind === "edit")
    return { ...edit(path, code("old", count >> 2), code("new", count >> 2)), text: `Edited ${tag}` };
  const line = (n: number) => (kind === "chinese" ? `第${n}行：金额😀舍入${word(n)}` : `${word(n)} ${word(n * count)}`);
  return command("npm test", `${tag}\n${lines(count, line)}`, count % 2);
}

async function takeAside(driver: Driver, step: { do: string; pick: number; size: number }, tag: string) {
  const { pipeline, view } = driver;
  const pick = <Item>(items: Item[]): Item | undefined => items[step.pick % items.length];
  const target = pick([...view.history.entries.keys()])!;
  const { summary } = view.history;
  if (step.do === "say") await driver.say(`${tag} ${code("ask", step.size >> 3)}`);
  if (step.do === "attach")
    await pipeline.addAttachment("notes", `${tag}\n${code("note", step.size)}`, { kind: "other" });
  if (step.do === "pin" || step.do === "unpin" || step.do === "restore") pipeline.mark(step.do, target);
  if (step.do === "pin file")
    await pipeline.pinFile(`src/订单/pinned-${step.pick % 2}.test.ts`, `${code("pin", step.size >> 2)}\n${tag}`);
  if (step.do === "fold") await driver.foldNow(step.pick % 2 === 0 ? target : undefined);
  if (step.do === "undo" && summary) pipeline.mark("restore", summary.fold.id);
  if (step.do === "edit summary" && summary) await pipeline.editSummary(summary.fold.id, tag);
  if (step.do === "switch") driver.model = { ...driver.model, id: tag, contextWindow: 1500 + step.pick * 10 };
  if (step.do === "wait") driver.now += CACHE.lifetimeMs;
  if (step.do === "reload") driver.reload();
  if (step.do === "break summaries") driver.summary = () => ({ text: "", complete: true });
  if (step.do === "hold") pipeline.conversation.append({ type: "folding", mode: pick(["auto", "off"] as const)! });
  if (step.do === "rewind") {
    const to = pick([...view.history.entries.values()].filter(({ event }) => event.type === "reply"))?.event.id;
    if (to !== undefined) pipeline.conversation.append({ type: "rewind", to });
  }
  try {
    if (step.do === "exclude") pipeline.mark("exclude", target);
  } catch (error) {
    expect(String(error)).toMatch(/always sent|Unpin it first/);
  }
}

const rewrites = ({ type }: Event) => ["fold", "mark", "summary-edit", "rewind"].includes(type);
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

function expectInvariants(driver: Driver, request: Request) {
  const { view, events, model } = driver;
  assertValid(request);

  const texts = request.messages.map(textOf);
  const counted = sum([request.system, ...texts].map((text) => countTokens(text) + 4));
  expect(counted, "fits").toBeLessThanOrEqual(model.contextWindow);
  expect(counted, "is not undercounted").toBeLessThanOrEqual(view.measure().tokens);

  const { entries, firstUser, latestUser } = view.history;
  for (const { event, pinned } of entries.values()) {
    if (event.type === "file" || !(pinned || event.id === firstUser || event.id === latestUser)) continue;
    expect(occurrences(request, event.type === "reply" ? joinBilledText(event.parts) : event.text), "pins").toBe(1);
  }

  const lastSent = events.findLastIndex(({ type }) => type === "request");
  const previous = driver.requests.at(-1)?.messages.map(textOf) ?? [];
  if (!events.slice(lastSent).some(rewrites)) expect(texts.slice(0, previous.length), "extends").toEqual(previous);

  const measure = view.measure();
  expect(sum(Object.values(measure.parts)), "parts").toBe(measure.tokens);
  const afresh = new Layout(view.history);
  afresh.redraw("all");
  expect(view.blocks, "is what laying it out afresh gives").toEqual(afresh.blocks);
  expect(measure.tokens - measure.parts.system - measure.parts.tools, "its running total").toBe(afresh.countTokens());
  expect(new View(events).request().messages.map(textOf), "follows from the log").toEqual(texts);
}

it(
  `holds the pipeline's invariants over ${REQUESTS} random requests`,
  { timeout: 120_000 + REQUESTS * 100 },
  async () => {
    let checked = 0;
    const depths = new Set<string>();
    const property = fc.asyncProperty(history, async ({ preset, without, contextWindow, cache, steps }) => {
      const strategies = without ? { [without]: false } : {};
      const driver = new Driver({ contextWindow, cache }, createPolicy(preset, { strategies }));
      await driver.say("<task> Fix the rounding");
      for (const [at, step] of steps.entries()) {
        if (!("calls" in step)) {
          await takeAside(driver, step, `<aside ${at}>`);
          continue;
        }
        const prepared = await driver.prepare(step.overflowed);
        if (!prepared.fits) {
          // Only what may not be folded can stop a run: with no pins and short messages it goes on.
          const pins = [...driver.view.history.entries.values()].filter(({ pinned }) => pinned);
          const mustFit = pins.length === 0 && !step.overflowed && driver.view.ceiling > 4000;
          expect(mustFit && driver.model.contextWindow >= 4000 && prepared.problem, "pauses").toBe(false);
          for (const { event } of pins) driver.pipeline.mark("unpin", event.id);
          continue;
        }
        const request = driver.pipeline.view.request();
        expectInvariants(driver, request);
        checked++;
        const calls = step.calls.map((each, n) => callOf(each, `<result ${at}.${n}>`));
        const speech = { type: "text", text: `<reply ${at}>` } as const;
        await driver.answer(calls, step.thinks ? [{ type: "reasoning", text: `Think ${at}` }, speech] : [speech]);
        const { boundaries } = request;
        expect(
          boundaries.map((count) => driver.view.breakpoints.countServed(count)),
          "remembers its breakpoints",
        ).toEqual(boundaries);
      }
      for (const { depth } of driver.eventsOf("fold")) depths.add(depth);
    });
    for (let seed = Number(process.env.FUZZ_SEED ?? 1); checked < REQUESTS; seed++)
      await fc.assert(property, { seed, numRuns: 10 });
    expect(depths).toEqual(new Set(["stubs", "summary", "window"]));
  },
);
