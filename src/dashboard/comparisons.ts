// Connects the dashboard to Compare, the feature that runs one task with two set-ups and measures both.
import * as l10n from "@vscode/l10n";
import type { ComparisonArchive } from "../compare/archive.ts";
import { type Comparison, labelSide, nameTrial, SIDES } from "../compare/comparison.ts";
import { reportComparison } from "../compare/report.ts";
import { listCurrentBranch } from "../conversation/conversation.ts";
import type { Event } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import type { MeasuredComparison } from "../protocol.ts";
import { analyseCommand } from "../shell/analysis.ts";

/** More comparisons are read than are shown, so that the one which ran the open conversation is likely among them. */
const MAX_COMPARISONS = 30;
const TASK_CHARS = 200;

/** The latest comparisons that ran on this project. */
export async function listMeasured(
  archive: ComparisonArchive,
  project: string | undefined,
  language?: string,
): Promise<MeasuredComparison[]> {
  const ofProject = (await archive.list()).filter(({ roots }) => roots[0] === project).slice(0, MAX_COMPARISONS);
  const measured: MeasuredComparison[] = [];
  for (const { id } of ofProject) {
    const comparison = await archive.read(id).catch(() => undefined);
    if (comparison) measured.push(summarise(comparison, language));
  }
  return measured;
}

function summarise(comparison: Comparison, language?: string): MeasuredComparison {
  const { id, startedAt, task, trials } = comparison;
  const { findings, rows } = reportComparison(comparison, language);
  const checks = rows.find(([name]) => name === l10n.t("Check"))?.slice(1);
  const sides = SIDES.map((side, at) =>
    checks
      ? l10n.t("{0} is {1} (check: {2}).", side, labelSide(side, comparison), checks[at] ?? "")
      : l10n.t("{0} is {1} (no check).", side, labelSide(side, comparison)),
  );
  const samples = trials.filter(({ side }) => side === "B").length;
  return {
    id,
    startedAt,
    task: task.slice(0, TASK_CHARS).toWellFormed(),
    finding: findings[0] ?? "",
    details: [...sides, l10n.t("Runs of each: {0}.", samples)].join(" "),
    runs: Object.fromEntries(trials.map((trial) => [trial.conversation, nameTrial(trial, comparison)])),
  };
}

/**
 * Finds the latest task, to fill in Compare's form. It includes messages that were added during the run, and its check
 * is the last test command that passed.
 */
export function findLatestTask(log: readonly Event[]): { message: EventId; task: string; check: string } | undefined {
  const events = listCurrentBranch(log);
  const latest = events.findLastIndex(({ type }) => type === "user");
  const run = events.slice(events.findLastIndex(({ type }, at) => type === "stop" && at < latest) + 1);
  const messages = run.filter((event) => event.type === "user");
  const checks = run.flatMap((event) =>
    event.type === "result" && event.source.kind === "command" && event.source.exitCode === 0
      ? event.source.command
      : [],
  );
  // A command with several lines, or one that uses $SCRATCH, may depend on a script that only this run has.
  const isRepeatable = (line: string): boolean => analyseCommand(line).kind === "test" && !/\n|SCRATCH/.test(line);
  const task = messages.map(({ text }) => text).join("\n\n");
  return messages[0] && { message: messages[0].id, task, check: checks.findLast(isRepeatable) ?? "" };
}
