import { describe, expect, it } from "vitest";
import { listPassages } from "../../src/context/fold/passages.ts";
import { namesFile } from "../../src/context/fold/paths.ts";
import { judgePassages } from "../../src/context/fold/staleness.ts";
import { planShortenings } from "../../src/context/fold/stubs.ts";
import { findMarkers } from "../../src/context/marker.ts";
import { createPolicy } from "../../src/context/policy.ts";
import { lines, word } from "../trim/support.ts";
import { allText, CACHE, type Call, chore, code, command, Driver, edit, read, readOf, textOf } from "./driver.ts";

/** Twelve lines and about 130 tokens. */
const definition = (name: string) =>
  `export function ${name}(total) {\n${lines(9, (n) => `  total += ${name}Step(${n}, "${word(n)}");`)}\n}\n`;
const moduleOf = (name: string, count: number) =>
  read(
    `src/${name}.ts`,
    lines(count, (n) => definition(`${name}${n}`)),
  );
const sentFor = (driver: Driver, id: number) => textOf(driver.view.layout.byId.get(id)!.message);

async function start(task: string, model = {}) {
  const driver = new Driver({ cache: undefined, ...model });
  await driver.say(task);
  return driver;
}

describe("a file is known by its path", () => {
  it.each([
    ["see Makefile, please", "Makefile", true],
    ["修改订单.ts里的金额", "src/订单.ts", true],
    ["fix `pages/[id].tsx`", "app/pages/[id].tsx", true],
    ["cat /home/dev/shop/src/a/index.ts", "src/a/index.ts", true],
    ["open .\\a\\index.ts", "src/a/index.ts", true],
    ["fix b/index.ts", "src/a/index.ts", false],
    ["fix data/index.ts", "a/index.ts", false],
    ["fix reindex.ts and index.tsx", "index.ts", false],
  ])("in %j", (text, path, isNamed) => {
    expect(namesFile(text, path)).toBe(isNamed);
  });

  it("so work on one index.ts does not keep another", async () => {
    const driver = await start("Tidy up");
    const { results } = await driver.turn(["a", "b"].map((folder) => read(`${folder}/index.ts`, code(folder, 80))));
    for (let turn = 0; turn < 12; turn++) await driver.turn(edit("a/index.ts", `x${turn}`, "y"));
    expect(results.map((id) => driver.view.findState(id))).toEqual(["whole", "folded"]);
  });
});

describe("a review", () => {
  it("keeps what was read of the files in its diff, and of no others", async () => {
    const driver = await start("Fix the cart");
    const { results } = await driver.turn([moduleOf("cart", 12), readOf("other", 200)]);
    await driver.turn(edit("src/cart.ts", "cart0Step(1,", "cart0Step(2,"));
    for (let turn = 0; turn < 2; turn++) await driver.turn(command("true", ""));
    await driver.finish("Fixed.");
    const diff = "git diff:\n--- a/src/cart.ts\n+++ b/src/cart.ts\n@@ -1 +1 @@\n-a\n+b";
    await driver.pipeline.addAttachment("git diff", diff, { kind: "command", command: "git diff HEAD" });
    await driver.say("Review the changes. Report each finding as `place:number`.");
    const dead = judgePassages(driver.view, createPolicy("balanced")).filter(({ isDead }) => isDead);
    expect(results.map((id) => dead.some(({ entry }) => entry.event.id === id))).toEqual([false, true]);
  });
});

describe("a stub", () => {
  it("says what a file defines, and lists no other names", async () => {
    const driver = await start("Look around");
    const { result } = await driver.turn(moduleOf("tax", 8));
    await driver.chores(14);
    expect(sentFor(driver, result)).toBe(
      `[…folded; recall ${result}] It defines ${lines(8, (n) => `tax${n}`).replaceAll("\n", ", ")}`,
    );
  });

  it("does not end a panic on a pass", async () => {
    const driver = await start("Test it");
    const output = `=== RUN   TestA\nPASS\npanic: nil map\n${chore(1).text.slice(12)}\nFAIL\tshop/cart\t0.1s\nPASS`;
    const { result } = await driver.turn(command("go test ./...", output, 1));
    await driver.chores(14);
    expect(sentFor(driver, result)).toBe(
      `Exit code 1\npanic: nil map\nFAIL\tshop/cart\t0.1s\n[…folded; recall ${result}]`,
    );
  });

  it("of a check that also printed a diff says how the check ended", async () => {
    const driver = await start("Test it");
    const output = `ℹ pass 8\nℹ fail 0\n+++ b/src/a.ts\n${code("a", 90)}`;
    const { result } = await driver.turn(command("npm test && git diff", output));
    await driver.chores(14);
    expect(sentFor(driver, result)).toBe(`Exit code 0\nℹ pass 8\nℹ fail 0\n[…folded; recall ${result}]`);
  });

  it("is not planned again once it is in place, however dense its text", async () => {
    const driver = await start("Test it");
    const dense = lines(30, (n) => `Error: ${"鑫燚淼垚".repeat(30)}${n}`);
    const { result } = await driver.turn(command("./check", dense, 1));
    await driver.chores(6);
    expect(driver.view.findState(result)).toBe("folded");
    const again = planShortenings(listPassages(driver.view.layout.units, driver.view), driver.view);
    expect(again.map(({ entry }) => entry.event.id)).not.toContain(result);
  });

  it("of an edit has its marker in the result, and none in the model's voice", async () => {
    const driver = await start("Change it");
    const { reply, result } = await driver.turn(edit("src/a.ts", code("old", 60), code("new", 60)), [
      { type: "text", text: code("plan", 9) },
    ]);
    await driver.chores(45);
    const [speech, call] = sentFor(driver, reply)!.split("\nedit_file\n");
    expect(speech).toBe(code("plan", 9));
    expect(JSON.parse(call)).toEqual({
      path: "src/a.ts",
      old_string: expect.stringMatching(/^export const old_.*;$/),
      new_string: expect.stringMatching(/^export const new_.*;$/),
    });
    expect(sentFor(driver, result)).toBe(`Edited src/a.ts\n[…call shortened; recall ${reply}]`);
    const spoken = (await driver.next()).messages.filter(({ role }) => role === "assistant");
    expect(spoken.map(textOf).flatMap(findMarkers)).toEqual([]);
  });

  it("of excerpts keeps the parts whose file is in use", async () => {
    const driver = await start("Change it");
    const parts = ["a", "b"].map((name) => ({ path: `${name}.ts`, firstLine: 1, lastLine: 80, symbol: name }));
    const text = parts.map(({ path, symbol }) => `${path} 1-80\n${code(symbol, 80)}`).join("\n");
    const call: Call = { name: "read_file", args: {}, text, source: { kind: "excerpts", parts } };
    const { result } = await driver.turn(call);
    for (let turn = 0; turn < 12; turn++) await driver.turn(edit("a.ts", code("a", 80).split("\n")[turn], "y"));
    expect(sentFor(driver, result)).toBe(
      `a.ts 1-80\n${code("a", 80)}\n[…folded: b, output lines 82-162; recall ${result}]`,
    );
  });
});

describe("when the user moves on", () => {
  async function afterFirstTask(edits: boolean, message: string) {
    const driver = await start("Look into the tax", { cache: CACHE });
    const { results } = await driver.turn([
      chore(1),
      ...["tax", "rates", "zones", "rules"].map((name) => readOf(name, 200)),
    ]);
    if (edits) await driver.turn(edit("src/tax.ts", "floor", "round"));
    await driver.finish("Done.");
    await driver.say(message);
    driver.now += CACHE.lifetimeMs;
    await driver.next();
    const names = ["chore", "tax", "rates", "zones", "rules"];
    return names.filter((_, index) => driver.view.findState(results[index]) === "folded");
  }

  it("the finished task's results go, but for the files that it changed or the message names", async () => {
    expect(await afterFirstTask(true, "Now the login, as in rules.ts")).toEqual(["chore", "rates", "zones"]);
  });

  it("what was read for a plan stays", async () => {
    expect((await afterFirstTask(false, "Go ahead")).filter((name) => name !== "chore")).toEqual([]);
  });

  const script = command("python - <<'PY'\nopen('src/tax.ts', 'w').write(taxOf)\nPY\nnpm test", "1 passed");
  it.each([
    ["other code", [edit("src/tax.ts", "floor", "taxOf")], ["Fix `loginUser`"], "folded"],
    ["other code, after an edit by script", [script], ["Fix `loginUser`"], "folded"],
    ["as much known code as new", [edit("src/tax.ts", "floor", "taxOf")], ["Is taxOf a TaxRule?"], "whole"],
    ["only a link", [edit("src/tax.ts", "floor", "taxOf")], ["See https://example.com/shop/ci_run"], "whole"],
    ["code only ahead of the request", [edit("src/tax.ts", "a", "b")], ["time_zone: UTC", "Go on"], "whole"],
    [
      "other code while a check fails",
      [edit("src/tax.ts", "a", "b"), command("npm test", "FAIL", 1)],
      ["Try `bigInt`"],
      "whole",
    ],
  ])("a message that names %s decides whether the task's file goes", async (_, change, messages, state) => {
    const driver = await start("Fix tax.ts");
    const { result } = await driver.turn(readOf("tax", 200));
    await driver.turn(change);
    await driver.finish("Done.");
    for (const message of messages) await driver.say(message);
    await driver.next();
    expect(driver.view.findState(result)).toBe(state);
  });

  it("the files that an agreed plan names stay while the first of them are edited", async () => {
    const driver = await start("What must change?");
    const { results } = await driver.turn(["rates", "zones"].map((name) => readOf(name, 200)));
    await driver.finish("I would change tax.ts and then rates.ts.");
    await driver.say("Go ahead");
    for (let turn = 0; turn < 10; turn++) await driver.turn(edit("src/tax.ts", `x${turn}`, "y"));
    expect(results.map((id) => driver.view.findState(id))).toEqual(["whole", "folded"]);
  });
});

describe("a search's hits", () => {
  it.each([
    ["stay through a turn that only looks around", command("go doc .", "package cart"), "whole"],
    ["go once a change has followed", edit("src/a.ts", "a", "b"), "folded"],
  ])("%s", async (_, next, state) => {
    const driver = await start("Rename the total");
    const text = lines(100, (n) => `src/file${n % 9}.ts:${n}:log(${word(n)}, "${word(n + 50)}");`);
    const { result } = await driver.turn({ name: "search", args: {}, text, source: { kind: "search" } });
    await driver.turn(next);
    await driver.next();
    expect(driver.view.findState(result)).toBe(state);
  });
});

describe("a small window", () => {
  it("gives up searches before the files that were read for an edit, and calls no model", async () => {
    const driver = await start("Change the tax", { contextWindow: 9000, cache: CACHE });
    const { results: found } = await driver.turn([1, 2, 3, 4, 5, 6, 7, 8].map(chore));
    const { result } = await driver.turn(moduleOf("tax", 25));
    await driver.turn(moduleOf("rates", 25));
    await driver.next();
    expect([found[0], result].map((id) => driver.view.findState(id))).toEqual(["folded", "whole"]);
    expect(driver.summaryRequests).toEqual([]);
  });

  it("keeps what was read for an edit that is still some turns off", async () => {
    const driver = await start("Change the rounding", { contextWindow: 9000, cache: CACHE });
    const { result } = await driver.turn(moduleOf("tax", 25));
    for (let turn = 0; turn < 4; turn++) await driver.turn(command(`ls ${turn}`, "a.ts"));
    await driver.turn(moduleOf("rates", 32));
    await driver.next();
    expect(driver.view.measure().tokens).toBeGreaterThan(9000 * driver.pipeline.policy.foldThreshold);
    expect(driver.eventsOf("fold")).toEqual([]);
    expect(driver.view.findState(result)).toBe("whole");
  });

  it("asks for no summary that it would have no room for", async () => {
    const driver = await start(`Tidy up. ${code("rule", 420)}`, { contextWindow: 9000 });
    driver.model.contextWindow = driver.view.measure().tokens + 1000;
    for (let turn = 0; turn < 8; turn++)
      await driver.turn(command("true", ""), [{ type: "text", text: code(`idea${turn}`, 15) }]);
    expect(driver.eventsOf("fold")).toContainEqual(expect.objectContaining({ depth: "window" }));
    expect(driver.summaryRequests).toEqual([]);
  });

  it("then folds by definition, no more than it must, and the ones that were named last", async () => {
    const driver = await start("Change tax3 and tax20", { contextWindow: 9000, cache: CACHE });
    const { result } = await driver.turn(moduleOf("tax", 40));
    await driver.turn(moduleOf("rates", 38));
    await driver.next();
    const sent = sentFor(driver, result);
    for (const name of ["tax3", "tax20", "tax40"]) expect(sent).toContain(definition(name).trim());
    expect(sent).toContain(
      `src/tax.ts (480 lines)\n[…folded: tax1, tax2, lines 1-24; recall ${result}]\nexport function tax3(`,
    );
    expect(driver.summaryRequests).toEqual([]);
  });

  it("is told to the model after a turn that read, unless nothing would be folded for it", async () => {
    const lastTexts = async (contextWindow: number, policy = createPolicy("balanced")) => {
      const driver = new Driver({ contextWindow }, policy);
      await driver.say("Read them");
      await driver.turn([readOf("a"), readOf("b")]);
      return allText(await driver.next()).match(/\[Your context .*/g);
    };
    expect(await lastTexts(13_000)).toEqual([expect.stringMatching(/room for about (9\d0|1000) more lines/)]);
    expect([await lastTexts(200_000), await lastTexts(13_000, createPolicy("off"))]).toEqual([null, null]);
  });
});
