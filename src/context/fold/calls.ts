// The bulk in a call's arguments. It is left out without a marker, since a model copies what its own calls look like.
import type { ToolCall } from "../../conversation/content.ts";
import { sliceWhole } from "../trim/lines.ts";
import { memo } from "./memo.ts";

const REPLACED_TEXT = /^old_?(string|str|text)$/i;
const FILE_TEXT = /^((old|new)_?(string|str|text|source)|contents?|file_text)$/i;
/** The user has read an answer, and may refer to it. */
const KEPT = /(path|file)s?$|^answer$/i;
/** What is kept of a long command or other text: its first line, up to so many characters. */
const START_CHARS = 120;

/** `replaced` is the text that an edit took out of a file. `all` is that and every other long argument. */
export type Bulk = "replaced" | "all";

/** A call's arguments with their escapes undone. */
export const stringsOf = memo((call: ToolCall): string[] => {
  const strings: string[] = [];
  mapStrings(call, (text) => {
    strings.push(text);
    return text;
  });
  return strings;
});

const shortForms = memo((call: ToolCall): Record<Bulk, string> => ({
  replaced: mapStrings(call, (text, key) => (REPLACED_TEXT.test(key) ? undefined : text)),
  all: mapStrings(call, (text, key) => {
    if (FILE_TEXT.test(key)) return undefined;
    if (KEPT.test(key) || text.length <= 2 * START_CHARS) return text;
    return sliceWhole(text.trimStart().split("\n", 1).join(), 0, START_CHARS);
  }),
}));

export function argumentsWithout(bulk: Bulk, call: ToolCall): string {
  return shortForms(call)[bulk];
}

/** A string that becomes undefined is left out with its key. What is not JSON counts as one string. */
function mapStrings(call: ToolCall, replace: (text: string, key: string) => string | undefined): string {
  try {
    const revive = (key: string, value: unknown): unknown => (typeof value === "string" ? replace(value, key) : value);
    return JSON.stringify(JSON.parse(call.arguments, revive));
  } catch {
    return replace(call.arguments, "") ?? "";
  }
}
