import { describe, expect, it } from "vitest";
import { writeWholeStub } from "../../src/context/fold/stubs.ts";
import { lines, word } from "../trim/support.ts";
import { allText, CACHE, chore, code, command, Driver, edit, readOf } from "./driver.ts";

const NOISE = lines(60, (n) => `step ${word(n)} ${word(n + 99)}`);
const TRACEBACK = 'Traceback (most recent call last):\n  File "p.py", line 3\nValueError: bad rate';

async function stubOf(line: string, output: string, exitCode = 0) {
  const driver = new Driver();
  await driver.say("Fix it");
  await driver.turn(command(line, output, exitCode));
  return writeWholeStub(driver.eventsOf("result")[0]).split("\n").slice(0, -1);
}

describe("a command's stub", () => {
  it("keeps the totals of tests that passed, after a probe that raised on purpose", async () => {
    const output = `${TRACEBACK}\n${NOISE}\n1703 passed in 4.21s`;
    expect(await stubOf("python p.py; pytest -q", output)).toEqual([
      "Exit code 0",
      "ValueError: bad rate",
      "1703 passed in 4.21s",
    ]);
  });

  it("says that a later step failed after the tests had passed", async () => {
    const output = `${NOISE}\n12 passed in 1.00s\n${NOISE}\nsrc/a.py:3: error: Name "x" is not defined`;
    expect(await stubOf("pytest -q && mypy .", output, 1)).toEqual([
      "Exit code 1",
      "12 passed in 1.00s",
      'src/a.py:3: error: Name "x" is not defined',
    ]);
  });

  it("keeps the totals of a runner that it does not know", async () => {
    expect(await stubOf("./check", `${NOISE}\n 1219 pass\nDone.`)).toContain(" 1219 pass");
  });

  it("keeps the end of the output when warnings follow it", async () => {
    const output = `${NOISE}\nmedian: 41 ms\n--- stderr ---\nnode: slow disk`;
    expect(await stubOf("node bench.js", output)).toEqual(["Exit code 0", "median: 41 ms", "node: slow disk"]);
  });

  it("is all that a small probe printed", async () => {
    const output = lines(8, (n) => `round(${n}.5) = ${n + (n % 2)}`);
    expect((await stubOf("python p.py", output)).join("\n")).toBe(`Exit code 0\n${output}`);
  });
});

it("keeps the text of the files that a long run returns to", async () => {
  // Without a cache every fold is free, so whatever the rules call stale goes at once.
  const driver = new Driver({ cache: undefined });
  const names = ["theme", "renderer", "footer"];
  const lost: string[] = [];
  await driver.say("Restyle the terminal");
  for (let visit = 0; visit < 12; visit++) {
    const name = names[visit % 3];
    const line = code(name, 60).split("\n")[visit * 4];
    if (!allText(await driver.next()).includes(line)) {
      if (visit >= 6) lost.push(`${name} at visit ${visit}`);
      await driver.turn(readOf(name));
    }
    await driver.turn(edit(`src/${name}.ts`, line, `${line} // restyled`));
    await driver.chores(5);
    await driver.finish("Done.");
    await driver.say(`Now \`${word(visit)}Colour\` looks wrong.`);
  }
  expect(lost).toEqual([]);
  expect(driver.eventsOf("fold").length).toBeGreaterThan(5);
});

describe("signed reasoning", () => {
  async function countFolds(signsHistory: boolean, pauseMs = 0) {
    const driver = new Driver({ signsHistory });
    await driver.say("Run the jobs");
    for (let turn = 0; turn < 16; turn++) {
      await driver.turn(chore(turn), [{ type: "reasoning", text: code(`idea${turn}`, 30), opaque: { test: {} } }]);
      driver.now += pauseMs;
    }
    return driver.eventsOf("fold").length;
  }

  it("is not voided for a saving that is smaller than its loss", async () => {
    expect(await countFolds(false, CACHE.lifetimeMs)).toBeGreaterThan(await countFolds(true, CACHE.lifetimeMs));
    expect(await countFolds(true)).toBe(0);
  });
});
