import { type Block, hasContent, MESSAGE_TOKENS, type View } from "../../context/index.ts";
import type { Trim } from "../../conversation/content.ts";
import type { AttachmentEvent, ResultEvent } from "../../conversation/events.ts";
import type { ComparedMeasure, EventId, Saving } from "../../conversation/measures.ts";

interface Sides {
  real: View;
  baseline: View;
  /** What was fetched again, by the saving that caused it. */
  blamed: ReadonlyMap<EventId, Saving>;
}

/** Why these blocks of the real request are smaller than those of the baseline's, added to the `earlier` savings. */
export function savingsOf(
  { real, baseline, blamed }: Sides,
  realBlocks: readonly Block[],
  baselineBlocks: readonly Block[],
  earlier: ComparedMeasure["saved"] = {},
): ComparedMeasure["saved"] {
  const saved = { ...earlier };
  const add = (saving: Saving, tokens: number): void => {
    if (tokens !== 0) saved[saving] = (saved[saving] ?? 0) + tokens;
  };
  const [ours, theirs, { entries, summary }] = [real.layout.byId, baseline.layout.byId, real.history];
  for (const { id, tokens } of baselineBlocks) {
    const block = ours.get(id);
    const less = tokens - (block?.tokens ?? 0);
    if (less === 0) continue;
    const event = entries.get(id)?.event;
    const trim = event && hasContent(event) && !blamed.has(id) ? cutOf(event) : undefined;
    const isFolded = !block || block.state === "folded";
    const trimmed = trim ? (isFolded ? Math.max(0, tokens - MESSAGE_TOKENS - trim.tokens) : less) : 0;
    if (trim) add(trim.strategy, trimmed);
    add(blamed.get(id) ?? foldOf(id, real), less - trimmed);
  }
  for (const { id, tokens } of realBlocks) {
    if (theirs.has(id)) continue;
    const isSummary = id === summary?.fold.id && summary.fold.depth === "summary";
    // Any other message is one that the baseline had to drop, and that we had room to keep.
    add(blamed.get(id) ?? (isSummary ? "summary" : "window"), -tokens);
  }
  return saved;
}

/** How a result was shortened before it was first sent, by the pipeline or by its own tool. */
function cutOf(event: AttachmentEvent | ResultEvent): Pick<Trim, "strategy" | "tokens"> | undefined {
  const isShaped = event.type === "result" && event.plain !== undefined;
  if (!isShaped || event.trim?.strategy === "rereads") return event.trim;
  return { strategy: event.source.kind === "search" ? "search" : "files", tokens: (event.trim ?? event).tokens };
}

/** The kind of fold that changed a message. */
export function foldOf(id: EventId, { history }: View): Saving {
  const entry = history.entries.get(id);
  if (!entry) return "window";
  // A fold also merges a pinned file with its changes.
  if (entry.event.type === "file") return "pins";
  return (
    entry.unit.removedBy ?? (entry.stub ? "stubs" : history.summary?.fold.depth === "summary" ? "summary" : "window")
  );
}
