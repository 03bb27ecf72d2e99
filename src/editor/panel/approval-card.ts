import { structuredPatch } from "diff";
import type { Approval } from "../../agent/calls/approval.ts";
import { LIMITS } from "../../limits.ts";
import type { ApprovalCard, Excerpt } from "../../protocol.ts";
import { excerptOf } from "./excerpt.ts";

export function approvalCard(id: number, approval: Approval): ApprovalCard {
  if (approval.kind !== "edit") return { id, ...approval };
  const { files, ...rest } = approval;
  const diffs = files.map(({ before, after }) => diffOf(before, after));
  const diff = { text: diffs.map(({ text }) => text).join("\n"), cut: diffs.some(({ cut }) => cut) };
  const path = files.map((file) => file.path).join(", ");
  return { id, ...rest, path, isNew: files.every(({ before }) => before === undefined), diff };
}

function diffOf(before: string | undefined, after: string): Excerpt {
  const patch = structuredPatch("", "", before ?? "", after, "", "", { context: 2, timeout: LIMITS.diffMs });
  if (!patch) return { text: "", cut: true };
  const lines = patch.hunks.flatMap((hunk) => [`@@ -${hunk.oldStart} +${hunk.newStart} @@`, ...hunk.lines]);
  return excerptOf(lines.join("\n"));
}
