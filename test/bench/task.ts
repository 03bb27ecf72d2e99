// The demo's scripted calls on the sample project, through the real loop, tools and adapter.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import type { Settings } from "../../src/agent/settings.ts";
import { STRATEGIES, type Strategy } from "../../src/conversation/measures.ts";
import { DEMO_TASK } from "../../src/models/demo/model.ts";
import { computeFigures } from "../../src/usage/figures.ts";
import { CACHING_MODEL } from "../agent/support/caching.ts";
import { demoResponder } from "../agent/support/demo.ts";
import { startRig } from "../agent/support/rig.ts";
import { percent, startTable } from "./table.ts";

type Variant = Pick<Settings, "preset" | "policy">;

const only = (...on: Strategy[]): Variant => ({
  preset: "balanced",
  policy: { strategies: Object.fromEntries(STRATEGIES.map((strategy) => [strategy, on.includes(strategy)])) },
});

const VARIANTS: [string, Variant][] = [
  ["preset off", { preset: "off", policy: {} }],
  ["all on (balanced)", { preset: "balanced", policy: {} }],
  ["all on, with stages", only(...STRATEGIES)],
  ["preset lean", { preset: "lean", policy: {} }],
  ["everything off", only()],
  ...STRATEGIES.map((strategy): [string, Variant] => [`only ${strategy}`, only(strategy)]),
];

async function measure(variant: Variant) {
  const rig = await startRig({ ...CACHING_MODEL, ...variant, respond: demoResponder() });
  try {
    cpSync("media/sample", rig.project, { recursive: true });
    const stop = await rig.send(DEMO_TASK);
    assert.equal(stop.reason, "done", stop.text);
    assert.match(rig.events("result").at(-1)!.text, /^Exit code 0/);
    const figures = computeFigures(rig.session.conversation.events);
    return { ...figures, input: figures.inputTokens, cost: figures.cost.USD };
  } finally {
    await rig.close();
  }
}

export async function run(): Promise<void> {
  const printRow = startTable(
    VARIANTS.map(([name]) => name),
    ["total input", "of off", "first 10", "last 5", "per call", "cached cost", "of off"],
  );
  let off;
  for (const [name, variant] of VARIANTS) {
    const figures = await measure(variant);
    off ??= figures;
    const { input, meanInputFirst10, meanInputLast5, tokensPerToolCall, cost } = figures;
    const means = [meanInputFirst10, meanInputLast5, tokensPerToolCall];
    printRow(name, [input, percent(input / off.input), ...means, `$${cost.toFixed(4)}`, percent(cost / off.cost)]);
  }
}
