import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import type { Model } from "../../agent/model/model.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import { type Message, type Request, SUMMARY_INSTRUCTION } from "../../context/index.ts";
import type { ReplyPart } from "../../conversation/content.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import { listDemoSteps, type ScriptedCall } from "./steps.ts";

const WINDOW = 128_000;
const SAMPLE_NAME = '"tally-invoices"';
/** A call's id holds the script's position, so that it survives folds, reloads and rewinds. */
const CALL_ID = /^demo_(\d+)_/;

export const DEMO_TASK =
  "Order 1042 was charged one cent more than its invoice adds up to, and `npm test` fails. Find the cause and fix it.";

const writeFinalAnswer = (): string =>
  l10n.t(`Fixed, and all tests pass.

- **Cause:** \`allocate\` in \`src/money.js\` rounded each share alone, so a 20.00 dollar coupon became 3 × 6.67.
- **Fix:** shares now add up exactly, for negative amounts too.
- **Also:** partial refunds had the same fault, and now use \`allocate\`.
- **Tests:** four new ones.

That was a scripted demo. Choose a model to work on your own code.`);

const STAGE_OF_TOOL: Record<string, string> = { [TOOL.edit]: "edit", [TOOL.command]: "test" };

interface ScriptedReply {
  text: string;
  calls: ScriptedCall[];
  /** How many of the script's steps are finished once these calls have run. */
  done: number;
}

/** Plays a fixed script on the sample project. It reports no usage, so all figures are counted from its requests. */
export function createDemoModel({ contextWindow = WINDOW }: ModelSettings): Model {
  const maxOutput = Math.min(1024, Math.floor(contextWindow / 8));
  return {
    info: { provider: "demo", id: "scripted", host: l10n.t("none (scripted demo)"), contextWindow, maxOutput },
    async complete(request, options) {
      const { text, calls, done } = chooseReply(request);
      options.onProgress({ type: "text", delta: text });
      const parts = calls.map(({ name, args }): ReplyPart => {
        return { type: "call", id: `demo_${done}_${randomUUID().slice(0, 8)}`, name, arguments: JSON.stringify(args) };
      });
      return { parts: text ? [{ type: "text", text }, ...parts] : parts, finish: "complete" };
    },
  };
}

function chooseReply({ messages, tools }: Request): ScriptedReply {
  const at = messages.findLastIndex((message) => message.role === "tool" && CALL_ID.test(message.callId));
  const result = messages[at];
  const done = result?.role === "tool" ? Number(CALL_ID.exec(result.callId)?.[1]) : 0;
  const say = (text: string): ScriptedReply => ({ text, calls: [], done });
  const play = (position: number): ScriptedReply =>
    writeScriptedReply(
      position,
      tools.map(({ name }) => name),
    );
  const last = messages.at(-1);
  if (last?.role === "user" && last.text.includes(SUMMARY_INSTRUCTION)) return say(writeScriptedSummary(done));

  const laterMessages = messages.slice(at + 1);
  const problem = result?.role === "tool" ? findProblem(result, done) : undefined;
  // Once the user has sent another message, the step that went wrong is tried again.
  if (problem) return laterMessages.some(({ role }) => role === "user") ? play(done - 1) : say(problem);
  if (done < listDemoSteps().length || !laterMessages.some(({ role }) => role === "assistant")) return play(done);
  return say(l10n.t("The script has ended, and I cannot read your messages. Choose a model to go on."));
}

function findProblem({ tool, text, failed }: Extract<Message, { role: "tool" }>, done: number): string | undefined {
  const step = listDemoSteps()[done - 1];
  if (tool !== step?.call.name) return undefined;
  if (done === 1 && !text.includes(SAMPLE_NAME)) {
    return l10n.t(
      "Sorry, I am only a script, and it fits only Tokenfold's sample project. Choose a model to work here.",
    );
  }
  const hasCommandFailed = tool === TOOL.command && !text.startsWith("Exit code 0");
  if (!failed && (!hasCommandFailed || step.fails)) return undefined;
  return l10n.t(
    "I am only a script, and that step did not go as it expects. Send a message to try it again, or start over on a fresh copy of the sample.",
  );
}

/** Writes the reply that follows `done` steps. If `tools` lacks the next step's tool, it switches stage first. */
export function writeScriptedReply(done: number, tools?: readonly string[]): ScriptedReply {
  const step = listDemoSteps()[done];
  if (!step) return { text: writeFinalAnswer(), calls: [], done };
  const { name } = step.call;
  if (!tools || tools.includes(name)) return { text: step.text, calls: [step.call], done: done + 1 };
  return { text: "", calls: [{ name: TOOL.stage, args: { stage: STAGE_OF_TOOL[name] ?? "explore" } }], done };
}

export function writeScriptedSummary(done: number): string {
  const finished = listDemoSteps().slice(0, done);
  const changed = new Set(
    finished.flatMap(({ call }) => ((call.args.edits ?? []) as { path: string }[]).map(({ path }) => path)),
  );
  const findings = finished.slice(-4).map(({ text }) => text);
  return [
    `Goal: ${DEMO_TASK}`,
    `Done so far: ${done} of the script's ${listDemoSteps().length} steps.`,
    `Findings: ${findings.join(" ")}`,
    `Files changed: ${[...changed].join(", ") || "none"}`,
    `State: ${done < listDemoSteps().length ? "in progress" : "the tests pass"}`,
    `Next step: ${listDemoSteps()[done]?.text ?? "Answer the user."}`,
  ].join("\n");
}
