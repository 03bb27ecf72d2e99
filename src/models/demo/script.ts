import * as l10n from "@vscode/l10n";
import { TOOL } from "../../conversation/tool-names.ts";
import { listDemoSteps, type ScriptedCall } from "./steps.ts";

export const DEMO_TASK =
  "Order 1042 was charged one cent more than its invoice adds up to, and `npm test` fails. Find the cause and fix it.";

const answer = (): string =>
  l10n.t(`Fixed, and all tests pass.

- **Cause:** \`allocate\` in \`src/money.js\` rounded each share alone, so a 20.00 dollar coupon became 3 × 6.67.
- **Fix:** shares now add up exactly, for negative amounts too.
- **Also:** partial refunds had the same fault, and now use \`allocate\`.
- **Tests:** four new ones.

That was a scripted demo. Choose a model to work on your own code.`);

const STAGE_OF_TOOL: Record<string, string> = { [TOOL.edit]: "edit", [TOOL.command]: "test" };

export interface ScriptedReply {
  text: string;
  calls: ScriptedCall[];
  /** How many of the script's steps are taken once these calls have run. */
  done: number;
}

/** The reply after `done` steps. Where `tools` are staged and lack the next one, it changes stage first. */
export function writeScriptedReply(done: number, tools?: readonly string[]): ScriptedReply {
  const step = listDemoSteps()[done];
  if (!step) return { text: answer(), calls: [], done };
  const { name } = step.call;
  if (!tools || tools.includes(name)) return { text: step.text, calls: [step.call], done: done + 1 };
  return { text: "", calls: [{ name: TOOL.stage, args: { stage: STAGE_OF_TOOL[name] ?? "explore" } }], done };
}

export function writeScriptedSummary(done: number): string {
  const taken = listDemoSteps().slice(0, done);
  const changed = new Set(
    taken.flatMap(({ call }) => ((call.args.edits ?? []) as { path: string }[]).map(({ path }) => path)),
  );
  const findings = taken.slice(-4).map(({ text }) => text);
  return [
    `Goal: ${DEMO_TASK}`,
    `Done so far: ${done} of the script's ${listDemoSteps().length} steps.`,
    `Findings: ${findings.join(" ")}`,
    `Files changed: ${[...changed].join(", ") || "none"}`,
    `State: ${done < listDemoSteps().length ? "in progress" : "the tests pass"}`,
    `Next step: ${listDemoSteps()[done]?.text ?? "Answer the user."}`,
  ].join("\n");
}
