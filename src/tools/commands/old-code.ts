// A command can be run on the code as it was before the task's edits. The model then needs no expected values to find
// what it changed by accident, and does not read the failures that were there before.
import { diffArrays } from "diff";
import { readFile } from "node:fs/promises";
import { basename, delimiter, isAbsolute, join } from "node:path";
import type { ToolContext, ToolOutput } from "../../agent/calls/tool.ts";
import { copyEarlierWorkspace } from "../../changes/copy/earlier.ts";
import { createRelocator } from "../../changes/copy/relocate.ts";
import { findFolder, listEntries } from "../../changes/copy/survey.ts";
import { findWaysBack } from "../../changes/copy/ways-back.ts";
import type { WorkspaceCopy } from "../../changes/copy/workspace-copy.ts";
import { PRESENT_HEADING } from "../../conversation/content.ts";
import { describeError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import type { Workspace } from "../files/workspace.ts";

/** An edit moves the lines below it, so a message that differs only in its line and column is the same message. */
const POSITION = /(?<=\.[a-z]{1,4})(:\d+(:\d+)?|\(\d+,\d+\)|", line \d+)/g;

const WORDS = /[\p{L}\p{N}_.]+|[^]/gu;
const HEADING_REACH = 50;

export interface ComparedRun {
  workspace: Workspace;
  assets: string;
  storeDir?: string;
  context: ToolContext;
  runNow(): Promise<ToolOutput>;
  runOld(copy: WorkspaceCopy): Promise<ToolOutput>;
}

/**
 * Runs a command on the present and the old code. If the old cannot be run, returns the present result and says why.
 */
export async function runOnBothVersions(run: ComparedRun): Promise<ToolOutput> {
  // The copy comes first, so that it lacks what the command itself writes.
  const copy = await copyOldCode(run).catch(describeError);
  if (typeof copy === "string") return withoutComparison(await run.runNow(), copy);
  try {
    const now = await run.runNow();
    if (now.failure || now.source.kind !== "command") return now;
    const old = await run.runOld(copy).catch(describeError);
    if (typeof old === "string") return withoutComparison(now, old);
    const [[oldStatus, ...before], [status, ...after]] = [splitResult(old.text), splitResult(now.text)];
    if (old.failure) return withoutComparison(now, `On the old code: ${oldStatus}`);
    // When only the new code fails, its output is what matters. A diff would bury it in lines that it never printed.
    if (now.source.exitCode !== 0 && "exitCode" in old.source && old.source.exitCode === 0)
      return addRemark(now, "It passes without your edits.");
    const lines = listDifferences(before.map(createRelocator(copy.roots, copy.survey.roots)), after);
    const verdict = lines.length === 0 ? "The output is the same." : "Differences (- before, + now, «before → now»):";
    const heading = `${status}. Without your edits: ${oldStatus}. ${verdict}`;
    return {
      ...now,
      text: [heading, ...lines, PRESENT_HEADING, ...after].join("\n"),
      source: { ...now.source, compared: true },
    };
  } finally {
    await copy.remove();
  }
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
  const { workspace, assets, storeDir = workspace.scratch, context } = run;
  const state = await context.readEarlierState?.();
  if (!state?.files.some(({ absolutePath }) => findFolder(workspace.roots, absolutePath) >= 0))
    throw new Error("You have changed no file since the user's last message.");
  return copyEarlierWorkspace(workspace.roots, state, { assets, storeDir, signal: context.signal });
}

/**
 * The variables that a command needs in a copy which is not mounted over the workspace. Throws where it could still
 * reach the present code, since equal outputs would then prove nothing.
 */
export async function leadIntoCopy(
  copy: WorkspaceCopy,
  command: string,
  scratch: string,
): Promise<Record<string, string>> {
  const { variables } = copy;
  const sources: string[] = [];
  for (const way of await findWaysBack(copy.survey, command)) {
    const lines = way.endsWith(".pth") ? (await readFile(way, "utf8")).trim().split(/\r?\n/) : [];
    if (lines.length === 0 || !lines.every(isAbsolute)) throw new Error(`${way} leads to the present code.`);
    sources.push(...lines.map(copy.relocate));
  }
  for (const { path, stats } of (await listEntries([scratch], { files: Infinity, bytes: Infinity })) ?? []) {
    if (!stats.isFile() || stats.size > LIMITS.commandChars || !command.includes(basename(path))) continue;
    const text = await readFile(join(scratch, path), "utf8");
    if (copy.relocate(text) !== text)
      throw new Error(`$SCRATCH/${path} names the workspace's absolute path. Use paths from the working folder.`);
  }
  const inherited = variables.PYTHONPATH ?? process.env.PYTHONPATH ?? [];
  return sources.length === 0 ? variables : { ...variables, PYTHONPATH: sources.concat(inherited).join(delimiter) };
}

/** A line that changed in place is given once, so that what its two forms share is not paid for twice. */
function listDifferences(before: string[], after: string[]): string[] {
  const withoutPositions = (lines: string[]): string[] => lines.map((line) => line.replace(POSITION, ""));
  const hunks = diffArrays(withoutPositions(before), withoutPositions(after), { maxEditLength: LIMITS.mergedLines });
  if (!hunks) return ["Too many lines differ to list."];
  const listed: string[] = [];
  let [oldAt, newAt] = [0, 0];
  for (const [index, { added, removed, count }] of hunks.entries()) {
    if (added && hunks[index - 1]?.removed) continue;
    const next = hunks[index + 1];
    const newCount = !removed ? count : next?.added ? next.count : 0;
    const gone = before.slice(oldAt, (oldAt += added ? 0 : count));
    const come = after.slice(newAt, (newAt += newCount));
    if (!added && !removed) continue;
    // An indented line makes sense only under its heading.
    const isIndented = /^\s/.test(come[0] ?? gone[0] ?? "");
    const heading = isIndented
      ? after
          .slice(Math.max(0, newAt - newCount - HEADING_REACH), newAt - newCount)
          .findLast((line) => /^\S/.test(line))
      : undefined;
    if (heading !== undefined) listed.push(` ${heading}`);
    if (gone.length === come.length) listed.push(...gone.map((line, at) => showChange(line, come[at] ?? "")));
    else listed.push(...gone.map((line) => `-${line}`), ...come.map((line) => `+${line}`));
  }
  return listed;
}

function showChange(old: string, now: string): string {
  const [was, is] = [old.match(WORDS) ?? [], now.match(WORDS) ?? []];
  const most = Math.min(was.length, is.length);
  let [head, tail] = [0, 0];
  while (head < most && was[head] === is[head]) head++;
  while (head + tail < most && was.at(-1 - tail) === is.at(-1 - tail)) tail++;
  if (head + tail === 0) return `-${old}\n+${now}`;
  const middle = (words: string[]): string => words.slice(head, words.length - tail).join("");
  return `~${is.slice(0, head).join("")}«${middle(was)} → ${middle(is)}»${is.slice(is.length - tail).join("")}`;
}
