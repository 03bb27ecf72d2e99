import type { FoldEvent } from "../conversation/events.ts";
import type { EventId, ModelInfo } from "../conversation/measures.ts";
import type { Summariser } from "./fold/summary.ts";
import type { Pipeline } from "./pipeline.ts";
import type { View } from "./view/view.ts";

/** Takes the place of a summary in a preview, and is about as long as a real one. */
const PLACEHOLDER = "A model will write its summary here. ".repeat(63);

export interface RequestPreview {
  /** The next request, after the folds that are due. Where one has a summary, a placeholder stands for its text. */
  view: View;
  folds: FoldEvent[];
  /** The messages that those folds shorten or remove. */
  folding: Set<EventId>;
  /** Why the request will not fit. */
  problem?: string;
}

/** Prepares the next request on a `Pipeline.fork`, to show its folds without changing the conversation. */
export async function previewFolds(fork: Pipeline, summaryModel?: () => Promise<ModelInfo>): Promise<RequestPreview> {
  const { conversation, view } = fork;
  const start = conversation.nextId;
  const summarise: Summariser = () => Promise.resolve({ text: PLACEHOLDER, complete: true });
  const prepared = await fork.prepare(Object.assign(summarise, { model: summaryModel }));
  const folds = conversation.events.slice(start).filter((event) => event.type === "fold");
  const removed = folds
    .flatMap((fold) => fold.removed)
    .flatMap((id) => view.history.entries.get(id)?.unit.entries ?? []);
  const folding = new Set([
    ...folds.flatMap((fold) => fold.stubs.map(({ target }) => target)),
    ...removed.filter(({ pinned }) => !pinned).map(({ event }) => event.id),
  ]);
  return { view, folds, folding, problem: prepared.fits ? undefined : prepared.problem };
}
