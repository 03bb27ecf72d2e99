// The demo's task on an unscripted model, under both presets.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import type { UserInput } from "../../src/agent/session/input.ts";
import type { RunFlags } from "../../src/cli/run/flags.ts";
import { readFlagSettings } from "../../src/cli/run/settings.ts";
import { sumInputTokens } from "../../src/conversation/measures.ts";
import { DEMO_TASK } from "../../src/models/demo/model.ts";
import { Ledger } from "../../src/usage/ledger.ts";
import { asksForSummary } from "../agent/support/demo.ts";
import { sessionOnSample } from "../models/session.ts";
import { startMeter } from "./meter.ts";

/** Any read of one of the sample's sources, in llama.cpp's grammar notation. */
const READ_CALL = String.raw`root ::= "{\"name\":\"read_file\",\"arguments\":{\"path\":\"src/" ("checkout" | "rates" | "refunds") ".js\"}}"`;
/** A small model stops early, so follow-ups fill its window. */
const FOLLOW_UPS = ["money", "discounts", "invoice"].map((name): UserInput => ({
  text: `Is the bug in src/${name}.js?`,
  mentions: [{ kind: "path", path: `src/${name}.js` }],
}));

const TINY: RunFlags = { "max-output": "32", "max-steps": "2", "parse-text-calls": true };

/**
 * A very small model calls no tool unasked, and `tool_choice: "required"` lets it talk first without end. So a grammar
 * makes its first reply to each user message a call, which it writes as text.
 */
function withForcedCall(body: any): unknown {
  const mustCall = body.messages.at(-1).role === "user" && !asksForSummary(body);
  return { ...body, tool_choice: "none", grammar: mustCall ? READ_CALL : undefined };
}

const percent = (share: number) => `${(share * 100).toFixed(1)}%`;

async function measure(preset: string, given: RunFlags, home: string, isTiny: boolean, problems: string[]) {
  // A model that nobody scripted may edit the copy and run its tests, and nothing else.
  const flags = { approvals: "edits", allow: ["npm test", "node --test"], ...given, ...(isTiny && TINY), preset };
  const settings = readFlagSettings(flags, process.env);
  const meter = startMeter(isTiny ? withForcedCall : undefined);
  const { session, events, folder, close } = sessionOnSample(join(home, preset), () => settings, meter.fetch);
  const stops: string[] = [];
  for (const input of [{ text: DEMO_TASK }, ...(isTiny ? FOLLOW_UPS : [])]) {
    const { reason, text } = await session.send(input);
    console.error(`${preset}: ${reason}. ${text}`);
    stops.push(reason);
  }
  await close();

  const { totals, rows } = new Ledger(events);
  const [input, { output, cacheRead }] = [sumInputTokens(totals.usage), totals.usage];
  const errors = rows.flatMap(({ measure: sent, usage }) =>
    sent ? Math.abs(sent.estimate / sumInputTokens(usage) - 1) : [],
  );
  const [first = NaN, ...later] = errors;
  const folds = events.filter((event) => event.type === "fold").length;
  problems.push(...meter.totals.refusals.map((refusal) => `${preset}: the server refused a request: ${refusal}`));
  if (input === 0 || input !== meter.totals.input || output !== meter.totals.output) {
    problems.push(
      `${preset}: the ledger has ${input} + ${output} tokens, the server ${meter.totals.input} + ${meter.totals.output}.`,
    );
  }
  if (isTiny && preset === "balanced" && folds === 0) problems.push("balanced: nothing was folded.");
  if (isTiny && totals.toolCalls === 0) problems.push(`${preset}: the model called no tool.`);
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

/** Prints a table and returns the problems. With `isTiny`, the flags name the small model on llama.cpp. */
export async function runTask(flags: RunFlags, home: string, isTiny: boolean): Promise<string[]> {
  const problems: string[] = [];
  const off = await measure("off", flags, home, isTiny, problems);
  const balanced = await measure("balanced", flags, home, isTiny, problems);
  console.table(
    Object.fromEntries(Object.keys(off).map((name) => [name, { off: off[name], balanced: balanced[name] }])),
  );
  return problems;
}
