import { priceInputTokens, type RequestPreview, previewFolds, type View } from "../../context/index.ts";
import type { ModelInfo } from "../../conversation/measures.ts";
import { PRICE_UNIT } from "../../usage/cost.ts";
import type { Environment } from "../agent.ts";
import { restateChecklist } from "../checklist.ts";
import { deliverMessages, type SessionParts, setUpMainRequest, startOperation } from "../main-agent.ts";
import { Inbox } from "../session/inbox.ts";
import type { UserInput } from "../session/input.ts";
import { appendOutsideChanges } from "./set-up.ts";

/** Stands for a message that the user has yet to write. */
const PLACEHOLDER = "…";

/**
 * Builds the next request on a copy of the conversation, as a real step would. It logs nothing, asks nothing and calls
 * no model. `draft` is what the user has typed and attached so far.
 */
export async function previewRequest(parts: SessionParts, draft: UserInput): Promise<RequestPreview> {
  const { environment } = parts;
  const pipeline = parts.pipeline.fork();
  const inbox = new Inbox(() => undefined);
  const isUsersTurn =
    pipeline.view.blocks.at(-1)?.message.role === "assistant" || pipeline.view.history.latestUser === undefined;
  const hasAttachments = Boolean(draft.mentions?.length || draft.images?.length);
  if (draft.text.trim() !== "") inbox.add(draft);
  else if (isUsersTurn || hasAttachments) inbox.add({ ...draft, text: PLACEHOLDER });
  const abort = new AbortController();
  // A preview must not ask, so a pinned file that needs approval keeps the text that was last read.
  const refuse: Environment["ask"] = async () => {
    abort.abort();
    return { allow: false };
  };
  const run = startOperation(
    { environment: { ...environment, ask: refuse }, pipeline, mode: parts.mode },
    abort.signal,
  );
  const context = { run, pipeline };
  const { summaryModel } = (await setUpMainRequest(context)).settings;
  await appendOutsideChanges(context, () => deliverMessages(context, inbox));
  const preview = await previewFolds(
    pipeline,
    summaryModel && (async () => (await environment.models.get(summaryModel)).info),
  );
  await restateChecklist(pipeline);
  return preview;
}

/** The next request's input cost at another model, with no cache. Amounts are by currency, and empty if unknown. */
export interface SwitchCost {
  tokens: number;
  uncached: Record<string, number>;
  /** The same request at the model that was last used, from its cache. */
  cached: Record<string, number>;
}

/** Prices a switch to the model `next`. It returns undefined if that is the same model, or no cache would be lost. */
export function estimateSwitch(view: View, next: ModelInfo): SwitchCost | undefined {
  const used = view.setup?.model;
  if (!used || !view.history.lastReply || (used.id === next.id && used.host === next.host)) return undefined;
  const { estimate: tokens } = view.measure();
  const price = (model: ModelInfo, cached: number): Record<string, number> => {
    const { prices } = model;
    return prices ? { [prices.currency]: (priceInputTokens(model, tokens, cached) * prices.input) / PRICE_UNIT } : {};
  };
  return { tokens, uncached: price(next, 0), cached: price(used, tokens) };
}
