// Runs a command on the code both before and after the task's edits, and compares the outputs. This shows the model
// what it changed by accident, and which failures were there already.
import { basename } from "node:path";
import type { ToolContext, ToolOutput } from "../../agent/calls/tool.ts";
import { copyEarlierWorkspace, readStateAtRef } from "../../changes/copy/earlier.ts";
import { createRelocator } from "../../changes/copy/relocate.ts";
import { findFolder } from "../../changes/copy/survey.ts";
import type { WorkspaceCopy } from "../../changes/copy/workspace-copy.ts";
import { NEW_OUTPUT_HEADING } from "../../conversation/content.ts";
import { describeError } from "../../errors.ts";
import { analyseCommand } from "../../shell/analysis.ts";
import type { Workspace } from "../files/workspace.ts";
import { listDifferences } from "./differences.ts";

const BEFORE_EDITS = "without your edits";
/** Output this short is listed whole, because a diff would hide a result that is wrong both before and after. */
const SHORT_OUTPUT_CHARS = 3000;
/** Matches a checker's finding, such as `a.ts(3,1): error` or `a.py:3:1: E501`, and captures its file. */
const FINDING = /^\s*(?:--> )?([^\s:(]+\.\w+)(?::\d+(?::\d+|:)|\(\d+,\d+\))/gm;
/** A check that takes under `ms` and has this many findings in unchanged files is also run on the old code. */
const AUTO_RUN = { ms: 60_000, findings: 20 };

export interface ComparedRun {
  workspace: Workspace;
  assets: string;
  storeDir?: string;
  context: ToolContext;
  /** Without a git ref, the old code is the workspace before the task's edits. */
  ref?: string;
  runNow(): Promise<ToolOutput>;
  /** Absent in plan mode. */
  runOld?: (copy: WorkspaceCopy) => Promise<ToolOutput>;
}

/** Runs a command on the current and the old code. If the old cannot be run, the result says why. */
export async function runOnBothVersions(run: ComparedRun): Promise<ToolOutput> {
  const { runOld, ref } = run;
  if (!runOld) return withoutComparison(await run.runNow(), "Nothing is copied while you may only read.");
  // The copy comes first, so that it lacks what the command itself writes.
  const copy = await copyOldCode(run).catch(describeError);
  if (typeof copy === "string") return withoutComparison(await run.runNow(), copy);
  try {
    return await compareWithCopy(await run.runNow(), copy, runOld, ref ? `at ${ref}` : BEFORE_EDITS);
  } finally {
    await copy.remove();
  }
}

/**
 * Runs a command. Where a check then finds much in files that the task has not changed, it is run on the old code too,
 * since only that can tell the old findings from those that the edits caused there.
 */
export async function runCountingOldErrors(run: ComparedRun): Promise<ToolOutput> {
  const started = Date.now();
  const now = await run.runNow();
  const { runOld, context } = run;
  const isQuickCheck =
    now.source.kind === "command" &&
    analyseCommand(now.source.command).onlyChecks &&
    Date.now() - started < AUTO_RUN.ms;
  const named = isQuickCheck ? [...now.text.matchAll(FINDING)].map(([, path = ""]) => basename(path)) : [];
  if (!runOld || !context.policy.strategies.has("economy") || named.length < AUTO_RUN.findings) return now;
  const changed = new Set((await context.readEarlierState?.())?.files.map(({ path }) => basename(path)));
  if (named.filter((name) => !changed.has(name)).length < AUTO_RUN.findings) return now;
  const copy = await copyOldCode(run).catch(() => undefined);
  return copy ? compareWithCopy(now, copy, runOld, BEFORE_EDITS).finally(() => copy.remove()) : now;
}

async function compareWithCopy(
  now: ToolOutput,
  copy: WorkspaceCopy,
  runOld: NonNullable<ComparedRun["runOld"]>,
  when: string,
): Promise<ToolOutput> {
  if (now.failure || now.source.kind !== "command") return now;
  const old = await runOld(copy).catch(describeError);
  if (typeof old === "string") return withoutComparison(now, old);
  const [[oldStatus, ...before], [status, ...after]] = [splitResult(old.text), splitResult(now.text)];
  if (old.failure) return withoutComparison(now, `On the old code: ${oldStatus}`);
  // When only the new code fails, its output is what matters. A diff would bury it in lines that it never printed.
  if (now.source.exitCode !== 0 && "exitCode" in old.source && old.source.exitCode === 0)
    return addRemark(now, `It passes ${when}.`);
  const isShort = now.text.length <= SHORT_OUTPUT_CHARS;
  const lines = listDifferences(before.map(createRelocator(copy.roots, copy.survey.roots)), after, isShort);
  const verdict = lines.length === 0 ? "The output is the same." : "Differences (- before, + now, ~ «before → now»):";
  const heading = `${status}. ${when.charAt(0).toUpperCase()}${when.slice(1)}: ${oldStatus}. ${verdict}`;
  const body = isShort ? (lines.length > 0 ? lines : after) : [...lines, NEW_OUTPUT_HEADING, ...after];
  return { ...now, text: [heading, ...body].join("\n"), source: { ...now.source, compared: true } };
}

function withoutComparison(output: ToolOutput, cause: string): ToolOutput {
  return addRemark(output, `Not compared. ${cause}`);
}

function addRemark(output: ToolOutput, remark: string): ToolOutput {
  const [status, ...lines] = splitResult(output.text);
  return { ...output, text: [status, remark, ...lines].join("\n") };
}

/** A command's result is its status line, then its output. */
function splitResult(text: string): string[] {
  return text.split(/\r?\n/);
}

/** Copies the workspace, and takes the task's edits back in the copy. Throws with the cause where it cannot. */
async function copyOldCode(run: ComparedRun): Promise<WorkspaceCopy> {
  const { workspace, assets, storeDir = workspace.scratch, context, ref } = run;
  const state = await (ref ? readStateAtRef(workspace.firstRoot, ref) : context.readEarlierState?.());
  if (!state?.files.some(({ absolutePath }) => findFolder(workspace.roots, absolutePath) >= 0))
    throw new Error(ref ? `No file differs from ${ref}.` : "You have changed no file since the user's last message.");
  return copyEarlierWorkspace(workspace.roots, state, { assets, storeDir, signal: context.signal });
}
