import { textOf } from "../content.ts";
import { parseJson, readLines } from "../lines.ts";
import { isEvent } from "./schema.ts";

/** Whether each word of `query` is in the title or in something that the user or the model wrote, in any case. */
export async function matchesQuery(log: string, title: string, query: string): Promise<boolean> {
  let words = query.toLowerCase().split(/\s+/);
  const findIn = (text: string): boolean => {
    const lower = text.toLowerCase();
    words = words.filter((word) => !lower.includes(word));
    return words.length === 0;
  };
  if (findIn(title)) return true;
  for await (const { text = "" } of readLines(log)) {
    // Most of a log is tool results, which need not be parsed.
    if (!/"type": ?"(user|reply|answer)"/.test(text)) continue;
    const event = parseJson(text);
    if (!isEvent(event)) continue;
    if ((event.type === "user" || event.type === "answer") && findIn(event.text)) return true;
    if (event.type === "reply" && findIn(textOf(event.parts))) return true;
  }
  return false;
}
