import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";

const MB = 1024 * 1024;
const SHAPES = {
  "log lines": "yes 'test 1234 passed in 56 ms, as the one before it did'",
  "error lines": "yes 'error 1234: it failed in 56 ms, as the one before it did'",
  "Chinese lines": "yes '测试已经通过，和前一个一样'",
  "one line": "yes | tr -d '\\n'",
};

/** Runs one command through the real tool, and prints how far the process's peak memory rose. */
const MEASURE = `
  import { createPolicy } from "./src/context/policy.ts";
  import { createToolbox } from "./src/tools/toolbox.ts";
  import { createSettings } from "./test/support/settings.ts";
  const settings = createSettings({ commandTimeoutSeconds: 600, rights: { approvals: "all" } });
  const { tools } = createToolbox({ roots: ["."], scratch: import.meta.dirname, rights: () => settings.rights, settings: () => settings, assets: "dist" });
  const context = { signal: new AbortController().signal, policy: createPolicy("balanced"), onOutput() {} };
  const run = (command) => tools.find(({ name }) => name === "run_command").run({ command }, context);
  await run("true");
  const [before, start] = [process.memoryUsage.rss(), performance.now()];
  const kept = Buffer.byteLength((await run(process.argv[2])).text);
  const added = process.resourceUsage().maxRSS * 1024 - before;
  console.log(JSON.stringify({ added, kept, ms: performance.now() - start }));`;

/** A process for each shape of output, because a peak cannot be reset. */
export async function run(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "tokenfold-bench-"));
  const outfile = join(folder, "measure.mjs");
  try {
    const banner = { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' };
    const stdin = { contents: MEASURE, resolveDir: process.cwd() };
    buildSync({
      stdin,
      outfile,
      banner,
      bundle: true,
      platform: "node",
      format: "esm",
      mainFields: ["module", "main"],
    });
    console.log("A command that prints 1 GB (target: at most 100 MB added)");
    for (const [shape, source] of Object.entries(SHAPES)) {
      const command = `${source} | head -c ${1024 * MB}`;
      const { added, kept, ms } = JSON.parse(execFileSync(process.execPath, [outfile, command], { encoding: "utf8" }));
      const figures = `${Math.round(added / MB)} MB added, ${(kept / MB).toFixed(1)} MB kept, ${(ms / 1000).toFixed(1)} s`;
      console.log(`  ${shape.padEnd(14)} ${figures}`);
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
