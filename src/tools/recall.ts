import * as l10n from "@vscode/l10n";
import { z } from "zod";
import { TOOL } from "../conversation/tool-names.ts";
import { type Tool, ToolError, type ToolOutput } from "../agent/calls/tool.ts";
import { type History, listPathsRead } from "../context/index.ts";
import type { MessageEvent } from "../conversation/events.ts";
import type { EventId } from "../conversation/measures.ts";
import { searchOriginals } from "./recall/hits.ts";
import { loadOriginal, type ReadAgent } from "./recall/original.ts";
import { formatPage } from "./recall/page.ts";

const position = z.number().optional();
const schema = z.object({
  id: position.describe("The number that a cut names. Leave it out to search the whole history."),
  offset: position.describe("The first line."),
  limit: position.describe("How many lines."),
  column: position.describe("Where to start within the first line."),
  pattern: z.string().optional().describe("A regular expression. Gives the lines that match, ignoring case."),
});

/** `readAgent` gives a sub-agent's events by its conversation's id. */
export function recallTool(readAgent: ReadAgent): Tool<z.infer<typeof schema>> {
  return {
    name: TOOL.recall,
    strategy: "recall",
    description: "Get cut text by id; no id searches all history.",
    schema,
    readOnly: true,
    async run({ id, pattern, ...range }, { view, signal }): Promise<ToolOutput> {
      const source = { kind: "recall", of: id } as const;
      if (id !== undefined) {
        const event = findMessage(view.history, id);
        const original = await loadOriginal(event, readAgent);
        const text = pattern ? await searchOriginals([original], pattern, range, signal) : formatPage(original, range);
        const edited = listEditedSince(event, view.history).join(", ");
        return { source, text: edited ? `${text}\n[This is from before your edits to ${edited}.]` : text };
      }
      if (!pattern) throw new ToolError("Give an id, a pattern or both.", "bad-arguments");
      const originals = await Promise.all(listSearchable(view.history).map((event) => loadOriginal(event, readAgent)));
      return { source, text: await searchOriginals(originals, pattern, { limit: range.limit }, signal) };
    },
  };
}

function findMessage(history: History, id: EventId): MessageEvent {
  const entry = history.entries.get(id);
  if (!entry) throw new ToolError(`No message has id ${id}. Use the number in a marker, or search without an id.`);
  if (entry.excluded) {
    const text = l10n.t("You excluded that message.");
    throw new ToolError(`The user took ${id} out of the conversation.`, "denied", { text });
  }
  return entry.event;
}

/** The files that a result showed and that were edited later: an edit that quoted their old text would fail. */
function listEditedSince(event: MessageEvent, history: History): string[] {
  const shown = new Set(listPathsRead("source" in event ? event.source : undefined));
  const edited = [...history.entries.values()].flatMap(({ event: later }) =>
    later.id > event.id && later.type === "result" && later.source.kind === "edit" && !later.failure
      ? later.source.paths
      : [],
  );
  return [...new Set(edited)].filter((path) => shown.has(path));
}

/** Newest first. Earlier recalls only repeat what is found anyway, and what the user took out stays out. */
function listSearchable(history: History): MessageEvent[] {
  return [...history.entries.values()]
    .filter(({ event, excluded }) => !excluded && !(event.type === "result" && event.source.kind === "recall"))
    .map(({ event }) => event)
    .reverse();
}
