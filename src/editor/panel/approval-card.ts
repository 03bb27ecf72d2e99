import { structuredPatch } from "diff";
import type { Approval } from "../../agent/calls/approval.ts";
import { LIMITS } from "../../limits.ts";
import type { ApprovalCard, Excerpt } from "../../protocol.ts";
import { excerptOf } from "./excerpt.ts";

export function approvalCard(id: number, approval: Approval): ApprovalCard {
  if (approval.kind !== "edit") return { id, ...approval };
  const { path, before, after, agent, run } = approval;
  return { id, agent, run, kind: "edit", path, isNew: before === undefined, diff: diffOf(before, after) };
}

function diffOf(before: string | undefined, after: string): Excerpt {
  const patch = structuredPatch("", "", before ?? "", after, "", "", { context: 2, timeout: LIMITS.diffMs });
  if (!patch) return { text: "", cut: true };
  const lines = patch.hunks.flatMap((hunk) => [`@@ -${hunk.oldStart} +${hunk.newStart} @@`, ...hunk.lines]);
  return excerptOf(lines.join("\n"));
}
