// Describes tool calls and their results in the protocol's terms.
import type * as acp from "@agentclientprotocol/sdk/unstable";
import stripAnsi from "strip-ansi";
import { resolveName } from "../agent/session/mentions.ts";
import { sliceWhole } from "../text.ts";
import { type CallDescription, describeCall, readArguments } from "../conversation/calls.ts";
import type { FileChange, Source, ToolCall } from "../conversation/content.ts";
import { hasFailed, type ResultEvent } from "../conversation/events.ts";
import { LIMITS } from "../limits.ts";
import { nameTool } from "../usage/tool-names.ts";

const TITLE_CHARS = 200;
const URL_START = /^https?:\/\//i;

const KINDS: Record<CallDescription["kind"], acp.ToolKind> = {
  read: "read",
  recall: "read",
  list: "search",
  search: "search",
  edit: "edit",
  command: "execute",
  delegate: "think",
  other: "other",
};

export function describeToolCall(call: ToolCall, roots: string[]): acp.ToolCall {
  const { kind, subject, paths } = describeCall(call);
  const files = paths.filter((path) => !URL_START.test(path));
  const title = kind === "command" ? subject : `${nameTool(call.name)} ${subject}`;
  return {
    toolCallId: call.id,
    title: sliceWhole(title.trim() || call.name, 0, TITLE_CHARS),
    kind: files.length < paths.length ? "fetch" : KINDS[kind],
    status: "pending",
    locations: files.map((path) => ({ path: resolveName(roots, path) })),
    rawInput: readArguments(call),
  };
}

/** The user sees what the model was sent. */
export function describeToolResult(result: ResultEvent, roots: string[]): acp.ToolCallUpdate {
  const { callId, source, changes = [], trim, text } = result;
  const hunks = changes.flatMap((change) => splitHunks(change, roots));
  const places = hunks.length > 0 ? hunks.map(({ path, line }) => ({ path, line })) : locateRead(source, roots);
  const diffs = hunks.map(({ path, oldText, newText }) => ({ type: "diff", path, oldText, newText }) as const);

  return {
    toolCallId: callId,
    status: hasFailed(result) ? "failed" : "completed",
    content: [...diffs, describeOutput(trim?.text ?? text)],
    locations: places.length > 0 ? places : undefined,
  };
}

/** Clients show text as Markdown, so output goes in a fence that nothing in it can close. */
export function describeOutput(output: string): acp.ToolCallContent {
  const shown = stripAnsi(sliceWhole(output, 0, LIMITS.panelChars)) + (output.length > LIMITS.panelChars ? "\n…" : "");
  const fence = "`".repeat(Math.max(2, ...(shown.match(/`{3,}/g) ?? []).map((run) => run.length)) + 1);
  return { type: "content", content: { type: "text", text: `${fence}\n${shown}\n${fence}` } };
}

/** The log keeps a change as a unified diff, so the client gets one diff for each hunk. */
function splitHunks({ path, diff }: FileChange, roots: string[]): (acp.Diff & { line: number })[] {
  const isNew = diff.startsWith("--- /dev/null");
  return diff
    .split(/^(?=@@ )/m)
    .slice(1)
    .map((hunk) => {
      const [header = "", ...lines] = hunk.split("\n");
      const side = (sign: string): string =>
        lines.flatMap((line) => (line[0] === " " || line[0] === sign ? `${line.slice(1)}\n` : [])).join("");
      const line = Number(/\+(\d+)/.exec(header)?.[1] ?? 1);
      return { path: resolveName(roots, path), line, oldText: isNew ? null : side("-"), newText: side("+") };
    });
}

function locateRead(source: Source, roots: string[]): acp.ToolCallLocation[] {
  const parts = source.kind === "excerpts" ? source.parts : source.kind === "read" ? [source] : [];
  return parts
    .filter(({ path }) => !URL_START.test(path))
    .map(({ path, firstLine }) => ({ path: resolveName(roots, path), line: firstLine }));
}
