// Runs every test, or the files that match the arguments, against a fresh build and package.
// With --core, only those that need no editor, and so neither code-server nor Chromium.
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { startVitest } from "vitest/node";
import { ensureChromium, ensureCodeServer, ensureSandboxPrograms } from "./programs.mjs";
import { tally } from "./tally.mjs";

const { values: flags, positionals } = parseArgs({ options: { core: { type: "boolean" } }, allowPositionals: true });
let failedSteps = 0;
const script = (path) => () => execFileSync(process.execPath, [path], { stdio: "inherit" });
const steps = flags.core
  ? [script("scripts/build.mjs")]
  : [ensureChromium, ensureCodeServer, script("scripts/package.mjs")];
// A step that fails does not stop the rest: the tests that do not need it still tell something.
for (const step of [ensureSandboxPrograms, ...steps]) {
  try {
    step();
  } catch (error) {
    console.error(error.message);
    failedSteps++;
  }
}

const only = flags.core && { project: ["core"] };
const vitest = await startVitest("test", positionals, { run: true, allowOnly: false, ...only });
const results = tally(vitest.state);
await vitest.close();

const failed = results.failed + failedSteps;
console.log(`${results.passed} passed, ${failed} failed`);
process.exitCode = failed > 0 || results.passed === 0 ? 1 : 0;
