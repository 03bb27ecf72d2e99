import type { Pipeline } from "../../context/index.ts";
import { textOf } from "../../conversation/content.ts";
import type { EventId } from "../../conversation/measures.ts";

/** Returns what pins in a sub-agent all that the user has pinned in its parent, and has not been handed down yet. */
export function pinInheritance(parent: Pipeline, child: Pipeline): () => Promise<void> {
  const inherited = new Set<EventId>();
  return async () => {
    for (const [id, versions] of parent.view.history.pinnedFiles) {
      const latest = versions.at(-1)?.event;
      if (latest && !inherited.has(id)) await child.pinFile(latest.path, latest.text);
      inherited.add(id);
    }
    for (const { id, state } of parent.view.blocks.slice()) {
      const event = parent.view.history.entries.get(id)?.event;
      if (state !== "pinned" || !event || event.type === "file" || inherited.has(id)) continue;
      inherited.add(id);
      const text = event.type === "reply" ? textOf(event.parts) : event.text;
      if (text === "") continue;
      if (event.type === "attachment" && event.image) child.addImage(event.label, event.image);
      else await child.addNote(`[Pinned by the user in the main conversation]\n${text}`);
      child.mark("pin", child.conversation.nextId - 1);
    }
  };
}
