import { describe, expect, it } from "vitest";
import { planFold } from "../../src/context/fold/plan.ts";
import { type Policy, createPolicy } from "../../src/context/policy.ts";
import { previewFolds } from "../../src/context/preview.ts";
import { countTokens } from "../../src/context/tokens/count.ts";
import type { Request } from "../../src/context/view/block.ts";
import { findPricing } from "../../src/models/facts/prices.ts";
import { lines } from "../trim/support.ts";
import { CACHE, chore, code, command, Driver, edit, read, readOf, textOf } from "./driver.ts";

const UNFOLDED = createPolicy("balanced", { strategies: { stubs: false, summary: false } });
const dollars = (input: number) => ({
  input,
  cacheRead: input / 10,
  cacheWrite: input,
  output: input * 5,
  currency: "USD",
});

/** What a provider with a prefix cache would have charged for input after each request. */
function billsOf(requests: Request[]) {
  let previous: string[] = [];
  let bill = 0;
  const counts = new Map<string, number>();
  return requests.map(({ messages }) => {
    const texts = messages.map(textOf);
    const firstNew = texts.findIndex((text, at) => text !== previous[at]);
    for (const [at, text] of texts.entries()) {
      counts.set(text, counts.get(text) ?? countTokens(text));
      bill += counts.get(text)! * (at < firstNew ? CACHE.read : CACHE.write);
    }
    previous = texts;
    return bill;
  });
}

async function sharesOf(play: (driver: Driver) => Promise<unknown>) {
  const [on, off] = [new Driver(), new Driver({}, UNFOLDED)];
  await play(on);
  await play(off);
  const unfolded = billsOf(off.requests);
  return { on, shares: billsOf(on.requests).map((bill, at) => bill / unfolded[at]) };
}

async function longRun(turns: number, driver: Driver) {
  await driver.say("Tidy the modules");
  for (let turn = 0; turn < turns; turn++) await driver.turn(turn % 4 === 0 ? readOf(`module${turn}`) : chore(turn));
  return driver;
}

describe("a fold that is made to save money", () => {
  it("lowers the bill of a long run, and is over 5% behind only for the few requests that are all but sure to come", async () => {
    const { on, shares } = await sharesOf((driver) => longRun(70, driver));
    expect(shares.filter((share) => share > 1.05).length).toBeLessThanOrEqual(10);
    expect(shares.at(-1)).toBeLessThan(0.85);
    expect(on.summaryRequests).toEqual([]);
  });

  it("is not made in a run of nine requests, whatever trimming has saved", async () => {
    const driver = new Driver();
    await driver.say("Fix the import");
    await driver.turn(
      command(
        "./import",
        lines(1900, (n) => `imported row ${n} of the table`),
      ),
    );
    await driver.turn(readOf("money"));
    await driver.chores(4);
    await driver.turn(edit("src/money.ts", code("old", 9), code("new", 9)));
    await driver.chores(1);
    await driver.finish("Done.");
    expect(driver.eventsOf("fold")).toEqual([]);
  });

  it("makes a conversation of four tasks cheaper, for a model that batches its calls", async () => {
    const { shares } = await sharesOf(async (driver) => {
      for (const task of ["tax", "stock", "mail", "login"]) {
        await driver.say(`Now change ${task}`);
        await driver.turn([1, 2, 3].map((n) => chore(n + driver.requests.length * 4)));
        await driver.turn([1, 2, 3, 4, 5, 6].map((n) => readOf(`${task}${n}`, 100)));
        await driver.turn([7, 8, 9].map((n) => readOf(`${task}${n}`, 60)));
        await driver.turn([edit(`src/${task}1.ts`, code("old", 9), code("new", 9)), command("npm test", "1 passed")]);
        await driver.finish("Done.");
      }
    });
    expect(shares.at(-1)).toBeLessThan(0.9);
  });

  /** Short tasks that all change the same two files, each in its own place. */
  const shortTasks = (messageOf: (task: string) => string) => async (driver: Driver) => {
    for (const task of ["tax", "stock", "mail", "login"]) {
      await driver.say(messageOf(task));
      await driver.turn(["shop", "shop.test"].map((name) => read(`src/${name}.ts`, code(task + name.length, 70), 100)));
      await driver.turn([
        edit("src/shop.ts", code(task + 4, 2), code(`new${task}`, 20)),
        edit("src/shop.test.ts", code(task + 9, 1), code(`test${task}`, 25)),
        command("npm test", "1 passed"),
      ]);
      await driver.finish("Done.");
    }
  };

  it.each([(task: string) => `Now fix \`${task}Total\``, (task: string) => `再修一下${task}_total的舍入`])(
    "takes a finished task at once when the user names other code, even in the same files (%#)",
    async (messageOf) => {
      const { on, shares } = await sharesOf(shortTasks(messageOf));
      expect(on.eventsOf("fold").map(({ id }) => on.events[id - 1].type)).toEqual(["user", "user", "user"]);
      expect(shares.at(-1)).toBeLessThan(0.9);
      expect(Math.max(...shares)).toBeLessThan(1.05);
    },
  );

  it.each(["That is still wrong", "Rename `compute` there"])("leaves it for the follow-up %j", async (message) => {
    const { on } = await sharesOf(shortTasks(() => message));
    expect(on.eventsOf("fold")).toEqual([]);
  });

  it("gets below a price step", async () => {
    const sizes: number[] = [];
    for (const priceSteps of [undefined, [{ above: 12_000, factor: 4 }]]) {
      const driver = new Driver({ priceSteps });
      await driver.say("Tidy the modules");
      for (let turn = 0; turn < 24; turn++) await driver.turn(turn % 2 ? chore(turn) : readOf(`module${turn}`, 120));
      sizes.push(driver.eventsOf("request").filter(({ measure }) => measure.tokens > 12_000).length);
    }
    expect(sizes[1]).toBeLessThan(sizes[0] / 2);
    expect(findPricing({ provider: "gemini", model: "gemini-2.5-pro" }).priceSteps).toEqual([
      { above: 200_000, factor: 2 },
    ]);
  });

  it("weighs a separate summary model at its own prices", async () => {
    const summariesAt = async (input: number) => {
      const driver = new Driver({ prices: dollars(1), cache: undefined });
      driver.summarise.model = async () => ({ ...driver.model, id: "other", prices: dollars(input) });
      await driver.say("Think it through");
      for (let turn = 0; turn < 28; turn++)
        await driver.turn(command("true", ""), [{ type: "text", text: code(`idea${turn}`, 40) }]);
      return driver.summaryRequests.length;
    };
    expect([await summariesAt(0.1), await summariesAt(100)]).toEqual([1, 0]);
  });
});

describe("the planner", () => {
  const due = async (policy?: Policy) => {
    const driver = new Driver({}, policy);
    await driver.say("Run the jobs");
    await driver.chores(7);
    driver.now += CACHE.lifetimeMs;
    return driver;
  };

  it("changes nothing, and plans the same after a reload", async () => {
    const driver = await due();
    const given = {
      policy: driver.pipeline.policy,
      now: driver.now,
      limit: 200_000,
      overflowed: false,
      canSummarise: true,
    };
    const { length } = driver.events;
    const plan = planFold(driver.view, given);
    expect(plan).toMatchObject({ reason: "cold", action: "stub" });
    expect(driver.events).toHaveLength(length);
    driver.reload();
    expect(planFold(driver.view, given)).toEqual(plan);
  });

  it("takes a cache of unknown lifetime to be warm, however long the pause", async () => {
    const driver = await due();
    driver.model = { ...driver.model, cache: { ...CACHE, lifetimeMs: undefined } };
    driver.now += 100 * CACHE.lifetimeMs;
    await driver.next();
    expect(driver.eventsOf("fold")).toEqual([]);
  });

  it("does not count the time that a reply took as a pause", async () => {
    const driver = new Driver();
    await driver.say("Run the jobs");
    await driver.chores(6);
    driver.replyMs = 2 * CACHE.lifetimeMs;
    await driver.chores(1);
    await driver.next();
    expect(driver.eventsOf("fold")).toEqual([]);
  });

  it("previews the very request that is then sent", async () => {
    const driver = await due();
    const preview = await previewFolds(driver.pipeline.fork());
    expect(driver.eventsOf("fold")).toEqual([]);
    expect(preview.folding).toContain(driver.eventsOf("result")[0].id);
    expect(await driver.next()).toEqual(preview.view.request());
  });
});
