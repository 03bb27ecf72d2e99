import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { importLog } from "../../src/replay/import/index.ts";
import { jsonLines, RUNS } from "../import/logs.ts";

const RESULT = 'export const greeting = "hello"; // a line of a file\n'.repeat(60);
const ROUNDS = 5;

export async function run(): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "tokenfold-bench-"));
  console.log(`Importing a log ten times as large (best of ${ROUNDS}; the bar is 12 times the time)`);
  for (const [format, make] of Object.entries(RUNS)) {
    const [small, large] = [2000, 20_000].map((turns) => {
      const path = join(dir, `${turns}.jsonl`);
      writeFileSync(path, jsonLines(make(turns, RESULT)));
      return { path, megabytes: statSync(path).size / 2 ** 20, ms: Infinity };
    });
    for (let round = 0; round < ROUNDS; round++) {
      for (const log of [small, large]) {
        const started = performance.now();
        await importLog(log.path);
        log.ms = Math.min(log.ms, performance.now() - started);
      }
    }
    const sizes = [small, large].map(({ megabytes, ms }) => `${megabytes.toFixed(0)} MB in ${ms.toFixed(0)} ms`);
    console.log(`  ${format}: ${sizes.join(", ")}: ${(large.ms / small.ms).toFixed(1)} times`);
  }
  rmSync(dir, { recursive: true });
}
