// Shortens a call's arguments. A model copies what its own earlier calls look like, so the short form is still a valid
// call: it keeps every field and holds no marker. The call's result says that it was shortened.
import { nameField, normalizeCall } from "../../conversation/calls.ts";
import type { ToolCall } from "../../conversation/content.ts";
import { TOOL } from "../../conversation/tool-names.ts";
import { memoize } from "./memo.ts";
import { sliceWhole } from "../../text.ts";

const PATH = /(path|file)s?$/i;
/** A text of up to twice this length stays whole, and a longer one is cut to it. */
const START_CHARS = 120;
/** A command may keep more, since its last step is often the one that matters. */
const COMMAND_CHARS = 200;
const HEREDOC = /(<<-?[ \t]*(["']?)(\w+)\2.*\n)([^]*?)(\n\t*\3)(?=\n|$)/g;
const QUOTED = /"(?:[^"\\]|\\[^])*"|'[^']*'/g;
/** A word of a command with the space before it. A quoted string or a here-document is never split. */
const WORD = new RegExp(String.raw`\s*(?:${HEREDOC.source}|${QUOTED.source}|\S)+`, "g");
const STEP_START = /^\s*(&&|\|\|?|;)|^[ \t]*\n/;

/** `replaced` is the text that an edit took out of a file. `all` is that and every other long argument. */
export type ArgumentsToShorten = "replaced" | "all";

/** Lists every string among a call's arguments, without JSON's escapes. */
export const listStrings = memoize((call: ToolCall): string[] => {
  const strings: string[] = [];
  mapStrings(call, (text) => {
    strings.push(text);
    return text;
  });
  return strings;
});

const shortForms = memoize((call: ToolCall): Record<ArgumentsToShorten, string> => ({
  replaced: mapStrings(call, (text, key, fields) =>
    classifyField(key) === "old" ? findChangedLine(text, findField(fields, "new")) : text,
  ),
  all: mapStrings(call, (text, key, fields) => {
    const kind = classifyField(key);
    if (kind === "old" || kind === "new")
      return findChangedLine(text, findField(fields, kind === "old" ? "new" : "old"));
    if (PATH.test(key) || text.length <= 2 * START_CHARS) return text;
    return kind === "command" ? shortenCommand(text) : cutLine(findFirstLine(text));
  }),
}));

export function shortenArguments(which: ArgumentsToShorten, call: ToolCall): string {
  return shortForms(call)[which];
}

/** One side of an edit becomes its first line that the other side lacks, so that it still shows a change. */
function findChangedLine(text: string, otherSide: string): string {
  const shared = new Set(otherSide.split("\n"));
  const changed = text.split("\n").find((line) => line.trim() !== "" && !shared.has(line));
  return cutLine(changed ?? findFirstLine(text));
}

/** Shortens each embedded script to one line, then cuts a long command after a whole step or word. */
function shortenCommand(command: string): string {
  const shrink = (script: string): string => cutLine(findFirstLine(script)).replace(/\\+$/, "");
  const words = (command.match(WORD) ?? []).map((word) => {
    const shrunk = word.replace(HEREDOC, (...groups: string[]) => `${groups[1]}${shrink(groups[4] ?? "")}${groups[5]}`);
    if (word.search(HEREDOC) >= 0) return shrunk;
    return word.replace(QUOTED, (quoted) => `${quoted[0]}${shrink(quoted.slice(1, -1))}${quoted[0]}`);
  });
  let length = 0;
  const firstOverLimit = words.findIndex((word, at) => (length += word.length) > COMMAND_CHARS && at > 0);
  if (firstOverLimit < 0) return words.join("");
  const lastStep = words.slice(0, firstOverLimit + 1).findLastIndex((word) => STEP_START.test(word));
  return words.slice(0, lastStep > 0 ? lastStep : firstOverLimit).join("");
}

function findFirstLine(text: string): string {
  return text.split("\n").find((line) => line.trim() !== "") ?? text;
}

function cutLine(line: string): string {
  return line.length <= START_CHARS ? line : sliceWhole(line, 0, START_CHARS).replace(/(?<=\S)\s+\S*$/, "");
}

/** Other agents' and MCP servers' tools name their arguments much as ours do, so any tool's are read as ours. */
function classifyField(key: string): "old" | "new" | "command" | undefined {
  const inEdit = nameField(TOOL.edit, key);
  if (inEdit === "old_string") return "old";
  if (inEdit === "new_string" || nameField(TOOL.write, key) === "content") return "new";
  return nameField(TOOL.command, key) === "command" ? "command" : undefined;
}

function findField(fields: object, kind: "old" | "new"): string {
  const value: unknown = Object.entries(fields).find(([key]) => classifyField(key) === kind)?.[1];
  return typeof value === "string" ? value : "";
}

/**
 * `fields` is the object that holds the string. Arguments that cannot be read, such as a bare patch, count as one
 * string.
 */
function mapStrings(call: ToolCall, replace: (text: string, key: string, fields: object) => string): string {
  const { args, written } = normalizeCall(call);
  if (!written) return replace(call.arguments, "", {});
  // The model's own form is kept, unless its edits came as text that had to be mended.
  return JSON.stringify(
    typeof written.edits === "string" ? args : written,
    function (this: object, key, value: unknown) {
      return typeof value === "string" ? replace(value, key, this) : value;
    },
  );
}
