// The first search and the first read by name in a large workspace, against ripgrep alone.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createPolicy, Pipeline, workerShaper } from "../../src/context/index.ts";
import { Conversation, createHeader } from "../../src/conversation/conversation.ts";
import { createToolbox } from "../../src/tools/toolbox.ts";
import { ASSETS } from "../support/assets.ts";
import { createSettings } from "../support/settings.ts";
import { printTable } from "./table.ts";

const FILES = 50_000;
const ROUNDS = 5;
const NAME = "handler_31337_3";

function fill(root: string) {
  for (let n = 0; n < FILES; n++) {
    const folder = join(root, `package${n % 50}`, `part${n % 500}`);
    mkdirSync(folder, { recursive: true });
    const callee = (at: number) => (n % 5000 === 0 && at === 0 ? NAME : `handler_${n + 1}_${at}`);
    const functions = Array.from(
      { length: 12 },
      (_, at) => `export function handler_${n}_${at}(order) {\n  return ${callee(at)}(order.items);\n}\n`,
    );
    writeFileSync(join(folder, `module${n}.ts`), functions.join("\n"));
  }
}

/** With a new toolbox and a new worker, so that nothing is remembered and no grammar is loaded. */
async function timeFirst(root: string, name: string, args: object): Promise<number> {
  const shaper = workerShaper(ASSETS);
  // The task's own text has been counted before any tool runs.
  await shaper.count(["task"]);
  const settings = createSettings();
  const rights = () => settings.rights;
  const options = { roots: [root], scratch: join(root, "scratch"), assets: ASSETS, settings: () => settings };
  const tool = createToolbox({ ...options, shaper, rights }).tools.find((each) => each.name === name)!;
  const conversation = new Conversation(createHeader(root));
  const { view, policy } = new Pipeline(conversation, shaper, createPolicy("balanced"));
  const ask = async () => ({ allow: false });
  const context = { signal: new AbortController().signal, conversation, view, policy, ask };
  const started = performance.now();
  const { text } = await tool.run(args, context);
  const ms = performance.now() - started;
  shaper.dispose();
  assert.match(text, new RegExp(`function ${NAME}`));
  return ms;
}

export async function run(): Promise<void> {
  const root = mkdtempSync(join(tmpdir(), "tokenfold-bench-"));
  fill(root);
  const best = { ripgrep: Infinity, search: Infinity, "read by name": Infinity };
  for (let round = 0; round < ROUNDS; round++) {
    const started = performance.now();
    execFileSync(join(ASSETS, "bin", "rg"), ["-n", NAME, "."], { cwd: root });
    best.ripgrep = Math.min(best.ripgrep, performance.now() - started);
    best.search = Math.min(best.search, await timeFirst(root, "search", { pattern: NAME }));
    best["read by name"] = Math.min(best["read by name"], await timeFirst(root, "read_file", { symbol: NAME }));
  }
  rmSync(root, { recursive: true });
  console.log(`${FILES} files (best of ${ROUNDS}; the bar is 3 times ripgrep)`);
  printTable(
    ["", "ms", "of ripgrep"],
    Object.entries(best).map(([name, ms]) => [name, ms, (ms / best.ripgrep).toFixed(1)]),
  );
}
