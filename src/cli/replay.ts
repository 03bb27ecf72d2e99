import * as l10n from "@vscode/l10n";
import { appendFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createPolicy, localShaper, type Message, type Request } from "../context/index.ts";
import { joinText, listCalls } from "../conversation/content.ts";
import { sumInputTokens, type Usage } from "../conversation/measures.ts";
import { type ReplayOptions, STAND_IN_TOKENS } from "../replay/replay.ts";
import { readPolicySettings } from "../settings/read.ts";
import { CONTEXT } from "../settings/table/context.ts";
import { formatMoney } from "../usage/cost.ts";
import { computeFigures, type Figures } from "../usage/figures.ts";
import { analyzeLog, type ReplayedLog } from "../wiring/analyze.ts";
import { EXIT_CODES, UsageError } from "./exit-codes.ts";
import { createFlagReader, listOptions } from "./run/setting-flags.ts";
import { escapeControls, withProgress } from "./terminal.ts";

const OPTIONS = {
  requests: { type: "string" },
  json: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

export async function replayLog(args: string[], assets: string): Promise<number> {
  const shared = listOptions([...Object.keys(CONTEXT.settings), "contextWindow"]);
  const { values, positionals } = parseArgs({ args, options: { ...shared, ...OPTIONS }, allowPositionals: true });
  const usage = l10n.t(
    "Usage: tokenfold replay FILE [--preset P] [--requests OUT.jsonl] [--json]\nIt also takes these options of tokenfold run: {0}",
    Object.keys(shared)
      .map((name) => `--${name}`)
      .join(" "),
  );
  if (values.help) {
    console.log(usage);
    return EXIT_CODES.done;
  }
  const [file] = positionals;
  if (file === undefined || positionals.length > 1) throw new UsageError(`${l10n.t("Give one log file.")}\n\n${usage}`);
  const read = createFlagReader(values);
  const { preset, policy: overrides } = readPolicySettings(read);
  const policy = createPolicy(preset, overrides);
  const options = { shaper: localShaper(assets), policy, contextWindow: read("contextWindow") };
  const analysis = await withProgress(l10n.t("Replaying {0}", file), () =>
    values.requests ? writeRequests(file, values.requests, options) : analyzeLog(file, options),
  );
  const report = buildReplayReport(analysis, policy.preset);
  console.log(values.json ? JSON.stringify(report) : escapeControls(formatReplayReport(report)));
  return EXIT_CODES.done;
}

async function writeRequests(file: string, out: string, options: ReplayOptions): Promise<ReplayedLog> {
  const [log, existing] = [file, out].map((path) => statSync(path, { throwIfNoEntry: false }));
  if (log && log.ino === existing?.ino && log.dev === existing.dev) {
    throw new UsageError(l10n.t("--requests names the log itself. Give another file."));
  }
  // A regular file is replaced only once the replay has finished. A pipe or a device is written directly.
  const tempPath = existing && !existing.isFile() ? out : `${out}.${process.pid}.tmp`;
  try {
    writeFileSync(tempPath, "");
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    throw new UsageError(l10n.t("Cannot write {0} ({1}). Give --requests a file that you can write.", out, code));
  }
  try {
    const analysis = await analyzeLog(file, {
      ...options,
      onRequest(request, isSummary) {
        const line = { messages: toChatMessages(request), summaryTokens: isSummary ? STAND_IN_TOKENS : undefined };
        appendFileSync(tempPath, `${JSON.stringify(line)}\n`);
      },
    });
    if (tempPath !== out) renameSync(tempPath, out);
    return analysis;
  } finally {
    if (tempPath !== out) rmSync(tempPath, { force: true });
  }
}

/** The output of `tokenfold replay --json`. The figures are the dashboard's, for what Tokenfold would have sent. */
export interface ReplayReport extends Figures {
  preset: string;
  folds: number;
  /** The other agent's line numbers and wrappers, which are in neither total. */
  formatTokens: number;
  /** What the log says that its agent used. Absent where it says nothing. */
  recorded?: { replies: number; usage: Usage };
  skipped: Record<string, number>;
}

function buildReplayReport({ conversation, ...facts }: ReplayedLog, preset: string): ReplayReport {
  const folds = conversation.events.filter((event) => event.type === "fold" && event.reason !== "recorded").length;
  const figures = computeFigures(conversation.events);
  return { preset, ...figures, ...facts, folds };
}

function formatReplayReport(report: ReplayReport): string {
  const { totalTokens, baselineTokens, recorded } = report;
  const share = baselineTokens > 0 ? Math.round((100 * totalTokens) / baselineTokens) : 100;
  const lines = [
    l10n.t("{0} requests, {1} tool calls, {2} folds", report.calls, report.toolCalls, report.folds),
    l10n.t("Without compression: {0} tokens", formatCount(baselineTokens)),
    l10n.t("With preset {0}: {1} tokens ({2}%)", report.preset, formatCount(totalTokens), share),
    ...Object.entries(report.savedBy)
      .sort(([, a], [, b]) => b.tokens - a.tokens)
      .map(([saving, { tokens }]) => `  ${saving.padEnd(10)}${formatCount(-tokens).padStart(12)}`),
    ...Object.entries(report.cost).map(([currency, amount]) =>
      l10n.t(
        "Cost with a prompt cache: {0} instead of {1}",
        formatMoney({ amount, currency }),
        formatMoney({ amount: amount + (report.saved.money[currency] ?? 0), currency }),
      ),
    ),
    l10n.t("These are like-for-like estimates, without system prompt and tools. No model was called."),
  ];
  if (report.formatTokens > 0) {
    const text =
      "Apart from that, the agent's own line numbers and wrappers take {0} tokens, which Tokenfold does not send.";
    lines.push(l10n.t(text, formatCount(report.formatTokens)));
  }
  if (recorded) {
    const { usage } = recorded;
    lines.push(
      l10n.t(
        "The log records {0} input and {1} output tokens. That includes its agent's prompt, tools and reasoning.",
        formatCount(sumInputTokens(usage)),
        formatCount(usage.output),
      ),
    );
  }
  const skipped = Object.entries(report.skipped).map(([reason, records]) => `${reason} ${records}`);
  if (skipped.length > 0) lines.push(l10n.t("Records skipped: {0}", skipped.join(", ")));
  return lines.join("\n");
}

function formatCount(tokens: number): string {
  return tokens.toLocaleString();
}

/** A request's messages in the shape of OpenAI's Chat Completions. */
function toChatMessages({ messages }: Request): object[] {
  return messages.map(toChatMessage);
}

function toChatMessage(message: Message): object {
  if (message.role === "user") return { role: "user", content: message.text };
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  const calls = listCalls(message.parts).map(({ id, name, arguments: args }) => ({
    id,
    type: "function",
    function: { name, arguments: args },
  }));
  return { role: "assistant", content: joinText(message.parts), tool_calls: calls.length > 0 ? calls : undefined };
}
