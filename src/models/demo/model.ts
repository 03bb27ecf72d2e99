import * as l10n from "@vscode/l10n";
import { randomUUID } from "node:crypto";
import type { Model } from "../../agent/model/model.ts";
import type { ModelSettings } from "../../agent/settings.ts";
import { type Message, type Request, SUMMARY_INSTRUCTION } from "../../context/index.ts";
import type { ReplyPart } from "../../conversation/content.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import { type ScriptedReply, writeScriptedReply, writeScriptedSummary } from "./script.ts";
import { listDemoSteps } from "./steps.ts";

const WINDOW = 128_000;
const SAMPLE_NAME = '"tally-invoices"';
/** A call's id holds the script's position, so that it survives folds, reloads and rewinds. */
const CALL_ID = /^demo_(\d+)_/;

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

  const since = messages.slice(at + 1);
  const problem = result?.role === "tool" ? findProblem(result, done) : undefined;
  // Once the user has sent another message, the step that went wrong is tried again.
  if (problem) return since.some(({ role }) => role === "user") ? play(done - 1) : say(problem);
  if (done < listDemoSteps().length || !since.some(({ role }) => role === "assistant")) return play(done);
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
  const isRed = tool === TOOL.command && !text.startsWith("Exit code 0");
  if (!failed && (!isRed || step.fails)) return undefined;
  return l10n.t(
    "I am only a script, and that step did not go as it expects. Send a message to try it again, or start over on a fresh copy of the sample.",
  );
}
