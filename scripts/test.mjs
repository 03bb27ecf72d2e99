// Runs the tests, or the files that match the arguments, against a fresh build.
// --core leaves out those that need an editor. --release runs the checks of packaging and installing instead.
// --shuffle SEED runs the files and their tests in a random order, which is the same for the same seed.
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { startVitest } from "vitest/node";
import { ensureChromium, ensureCodeServer, ensureSandboxPrograms } from "./programs.mjs";
import { tally } from "./tally.mjs";

const runScript = (path) => () => execFileSync(process.execPath, [path], { stdio: "inherit" });
const SUITES = {
  all: {
    project: ["core", "editor"],
    setUp: [ensureSandboxPrograms, ensureChromium, ensureCodeServer, runScript("scripts/package.mjs")],
  },
  core: { project: ["core"], setUp: [ensureSandboxPrograms, runScript("scripts/build.mjs")] },
  windows: { project: ["windows"], setUp: [] },
  release: { project: ["release"], setUp: [runScript("scripts/build.mjs")] },
};

const options = {
  core: { type: "boolean" },
  release: { type: "boolean" },
  windows: { type: "boolean" },
  shuffle: { type: "string" },
  name: { type: "string", short: "t" },
};
const { values: flags, positionals } = parseArgs({ options, allowPositionals: true });
// Windows has neither the sandbox nor code-server, and many of the other tests write bash.
const usual =
  process.platform === "win32" ? { ...SUITES.windows, setUp: [runScript("scripts/build.mjs")] } : SUITES.all;
const { project, setUp } =
  flags.core && process.platform === "win32"
    ? usual
    : (SUITES[Object.keys(SUITES).find((name) => flags[name])] ?? usual);

let failedSteps = 0;
// A step that fails does not stop the rest: the tests that do not need it still tell something.
for (const step of setUp) {
  try {
    step();
  } catch (error) {
    console.error(error.message);
    failedSteps++;
  }
}

const vitest = await startVitest("test", positionals, {
  run: true,
  allowOnly: false,
  testNamePattern: flags.name,
  project,
  ...(flags.shuffle && { sequence: { shuffle: true, seed: Number(flags.shuffle) } }),
});
const results = tally(vitest.state);
await vitest.close();

const failed = results.failed + failedSteps;
console.log(`${results.passed} passed, ${failed} failed`);
process.exitCode = failed > 0 || results.passed === 0 ? 1 : 0;
