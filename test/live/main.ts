// Runs a task on an unscripted model under both presets: a small local one, or the one that the flags of `tokenfold run` name.
import { spawnSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Input } from "../../src/agent/session/input.ts";
import { type Flags, parseFlags } from "../../src/cli/run/flags.ts";
import { settingsFrom } from "../../src/cli/run/settings.ts";
import { inputTokens } from "../../src/conversation/measures.ts";
import { DEMO_TASK } from "../../src/models/demo/script.ts";
import { Ledger } from "../../src/usage/ledger.ts";
import { sessionOnSample } from "../models/session.ts";
import { startLlama, withForcedCall } from "./llama.ts";
import { startMeter } from "./meter.ts";

const LOCAL_WINDOW = 3072;
/** A small model stops early, so follow-ups fill its window. */
const FOLLOW_UPS = ["money", "discounts", "invoice"].map((name): Input => ({
  text: `Is the bug in src/${name}.js?`,
  mentions: [{ kind: "path", path: `src/${name}.js` }],
}));

const home = mkdtempSync(join(tmpdir(), "tokenfold-live-"));
const given = parseFlags(process.argv.slice(2)).values;
const llama = given.model ? undefined : await startLlama(LOCAL_WINDOW, join(home, "llama.log"));
const local: Flags = {
  provider: "llamacpp",
  "base-url": llama?.url,
  model: llama?.model,
  "max-output": "32",
  "max-steps": "2",
  "parse-text-calls": true,
};
const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
const problems: string[] = [];

async function measure(preset: string) {
  // A model that nobody scripted may edit the copy and run its tests, and nothing else.
  const flags = { approvals: "edits", allow: ["npm test", "node --test"], ...(llama && local), ...given, preset };
  const settings = settingsFrom(flags, process.env);
  const meter = startMeter(llama && withForcedCall);
  const { session, events, folder, close } = sessionOnSample(join(home, preset), () => settings, meter.fetch);
  const stops: string[] = [];
  for (const input of [{ text: DEMO_TASK }, ...(llama ? FOLLOW_UPS : [])]) {
    const { reason, text } = await session.send(input);
    console.error(`${preset}: ${reason}. ${text}`);
    stops.push(reason);
  }
  await close();

  const { totals, rows } = new Ledger(events);
  const [input, { output, cacheRead }] = [inputTokens(totals.usage), totals.usage];
  const errors = rows.flatMap(({ measure: sent, usage }) =>
    sent ? Math.abs(sent.estimate / inputTokens(usage) - 1) : [],
  );
  const [first = NaN, ...later] = errors;
  const folds = events.filter((event) => event.type === "fold").length;
  problems.push(...meter.totals.refusals.map((refusal) => `${preset}: the server refused a request: ${refusal}`));
  if (input === 0 || input !== meter.totals.input || output !== meter.totals.output) {
    problems.push(
      `${preset}: the ledger has ${input} + ${output} tokens, the server ${meter.totals.input} + ${meter.totals.output}.`,
    );
  }
  if (llama && preset === "balanced" && folds === 0) problems.push("balanced: nothing was folded.");
  if (llama && totals.toolCalls === 0) problems.push(`${preset}: the model called no tool.`);
  return {
    "sample's tests": spawnSync("node", ["--test"], { cwd: folder }).status === 0 ? "pass" : "fail",
    "last stop": stops.at(-1),
    requests: totals.calls,
    "tool calls": totals.toolCalls,
    folds,
    "input tokens": input,
    "output tokens": output,
    "read from the cache": percent(cacheRead / input),
    "estimate's error, first request": percent(first),
    "estimate's error, mean of the others": percent(later.reduce((sum, error) => sum + error, 0) / later.length),
    "estimate's error, worst of the others": percent(Math.max(...later)),
  };
}

try {
  const [off, balanced] = [await measure("off"), await measure("balanced")];
  console.log(`${llama?.model ?? given.model}; the conversations are in ${home}`);
  console.table(
    Object.fromEntries(Object.keys(off).map((name) => [name, { off: off[name], balanced: balanced[name] }])),
  );
} finally {
  llama?.stop();
}
console.log(problems.join("\n") || "The server accepted every request, and the ledger equals its usage.");
process.exitCode = problems.length > 0 ? 1 : 0;
