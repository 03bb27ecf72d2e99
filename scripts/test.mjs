// Runs every test, or the files that match the arguments, against a fresh build and package.
import { execFileSync } from "node:child_process";
import { startVitest } from "vitest/node";
import { ensureChromium, ensureCodeServer } from "./programs.mjs";
import { tally } from "./tally.mjs";

let failedSteps = 0;
const pack = () => execFileSync(process.execPath, ["scripts/package.mjs"], { stdio: "inherit" });
// A step that fails does not stop the rest: the tests that do not need it still tell something.
for (const step of [ensureChromium, ensureCodeServer, pack]) {
  try {
    step();
  } catch (error) {
    console.error(error.message);
    failedSteps++;
  }
}

const vitest = await startVitest("test", process.argv.slice(2), { run: true, allowOnly: false });
const results = tally(vitest.state);
await vitest.close();

const failed = results.failed + failedSteps;
console.log(`${results.passed} passed, ${failed} failed`);
process.exitCode = failed > 0 || results.passed === 0 ? 1 : 0;
