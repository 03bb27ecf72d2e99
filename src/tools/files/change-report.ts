import type { Files } from "../../files/files.ts";
import type { ToolContext, ToolOutput } from "../../agent/calls/tool.ts";
import { describePlaces, diffTexts } from "../../files/diff.ts";
import { clip, countLines } from "../../text.ts";
import { inspectChange } from "../edit/inspect.ts";
import type { Dependents, LocatedDefinition } from "../symbols/dependents.ts";
import type { Outlines } from "../symbols/outlines.ts";
import type { FileOutcome } from "../../changes/plan.ts";

const SHOWN_PROBLEMS = 8;
const PROBLEM_WIDTH = 240;

/** The services that examine a change, so that the model need not read it back. */
export interface Inspectors {
  files: Files;
  outlines: Outlines;
  dependents: Dependents;
}

/**
 * Tells the model where one call's edits landed, and what it could not know: syntax errors, new problems and
 * dependents. `batchOutcomes` covers the files of all the calls that were applied together with this one.
 */
export async function describeChanges(
  callOutcomes: FileOutcome[],
  batchOutcomes: FileOutcome[],
  { files, outlines, dependents }: Inspectors,
  context: ToolContext,
): Promise<ToolOutput> {
  const changes: NonNullable<ToolOutput["changes"]> = [];
  const lines: string[] = [];
  const changed: LocatedDefinition[] = [];
  // The files are checked in parallel, since each waits for a language server.
  const problemsByFile = await Promise.all(
    callOutcomes.map(async ({ place, before, after }) =>
      after === before ? [] : files.newProblems?.(place.absolutePath),
    ),
  );
  for (const [
    index,
    { place, before, proposed, after, remarks, isReportedByLaterCall, wholeChange },
  ] of callOutcomes.entries()) {
    const { name } = place;
    if (isReportedByLaterCall) {
      lines.push(`The user kept only a part of your changes to ${name}; see its last result.`);
      continue;
    }
    if (after === undefined || after === before) {
      lines.push(proposed === before ? `${name} already has this text.` : `The user rejected the change to ${name}.`);
      continue;
    }
    const { places, unified } = diffTexts(name, before, after);
    changes.push({ path: name, diff: unified });
    const done =
      before === undefined
        ? `Created ${name} (${countLines(after)} lines)`
        : `Edited ${name} ${describePlaces(places)}`;
    lines.push([done, ...remarks].join("; "));
    if (after !== proposed) {
      lines.push(
        "The user kept only a part. From your version to the file as it is:",
        diffTexts(name, proposed, after).hunks,
      );
    }
    // Only the batch's last call on a file inspects it, for all the calls together.
    if (wholeChange) {
      const others = batchOutcomes.flatMap(({ place: { name: other, absolutePath: path }, ...texts }) =>
        path === place.absolutePath ? [] : { name: other, path, before: texts.before, after: texts.after ?? "" },
      );
      const { findings, touched, removed } = await inspectChange(
        { path: place.absolutePath, ...wholeChange, after },
        outlines,
        others,
      );
      lines.push(...findings);
      changed.push(...[...touched, ...removed].map((definition) => ({ absolutePath: place.absolutePath, definition })));
    }
    const problems = problemsByFile[index] ?? [];
    if (problems.length > 0) {
      const shown = problems.slice(0, SHOWN_PROBLEMS).map((problem) => clip(problem, PROBLEM_WIDTH));
      lines.push(`New problems (${problems.length}):`, ...shown);
    }
  }
  lines.push(...(await dependents.describe(changed, context)).values());
  const isAnyRejected = callOutcomes.some(({ after, proposed }) => after !== proposed);
  const isAllRejected =
    isAnyRejected && changes.length === 0 && !callOutcomes.some(({ isReportedByLaterCall }) => isReportedByLaterCall);
  return {
    text: lines.join("\n"),
    source: { kind: "edit", paths: callOutcomes.map(({ place }) => place.name) },
    ...(changes.length > 0 && { changes }),
    ...(isAnyRejected && { forUser: { rejected: true } }),
    ...(isAllRejected && { failure: "denied" }),
  };
}
