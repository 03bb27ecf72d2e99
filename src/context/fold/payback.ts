import type { EventId } from "../../conversation/measures.ts";
import { ratesOf } from "../cache/rates.ts";
import { tokensOf, type View } from "../view/view.ts";

/** What is known of a summary's size and price before it is written. */
export const SUMMARY_TOKENS = 600;

/** The requests over which a fold must pay back. It is hopeful, and `View.credit` bounds what the hope can cost. */
const HORIZON = 40;
/** A run that is not in debt may also spend what a fold saves over the next few requests, which a long run will make. */
const ADVANCE = { requests: 4, ofTurns: 0.2 };
const LEAST_BATCH = { tokens: 600, share: 0.06 };

export interface Cut {
  /** Messages before this one are left alone, so that the cache still serves them. */
  from: EventId;
  saving: number;
  /** Over the requests still to come, less the price of rewriting the cache. In fresh input tokens. */
  gain: number;
}

/**
 * Where to start folding so that the bill falls most, given what each message would save. A fold makes the provider
 * write all that follows it to the cache again, so the oldest savings are not always worth taking.
 */
export function bestCut(view: View, savings: Map<EventId, number>, now: number, summarised = false): Cut | undefined {
  const { read, write, output } = ratesOf(view.model);
  const cached = view.isCacheWarm(now) ? view.intact : 0;
  const { tokens } = view.measure();
  const added = summarised ? SUMMARY_TOKENS : 0;
  let outlay = summarised ? tokens * (cached > 0 ? read : write) + added * (output + write) : 0;
  const advance = view.credit < 0 ? 0 : Math.min(ADVANCE.requests, view.history.turns * ADVANCE.ofTurns);
  let saving = -added;
  let best: Cut | undefined;
  for (const [at, { id, tokens: size }] of [...view.blocks.entries()].reverse()) {
    const saved = savings.get(id) ?? 0;
    saving += saved;
    outlay += (size - saved) * write - size * (at < cached ? read : write);
    if (saved === 0) continue;
    const unserved =
      at < cached && view.model?.cache?.atBreakpoints
        ? tokensOf(view.blocks.slice(view.breakpoints.servedOf(at), at))
        : 0;
    const price = outlay + unserved * (write - read);
    const gain = saving * read * HORIZON - price;
    // The outlay comes from what was saved so far, so a run that ends right after a fold still costs little more.
    const affordable = price <= view.credit + saving * read * advance;
    if (affordable && gain > (best?.gain ?? 0)) best = { from: id, saving, gain };
  }
  return best && best.saving >= Math.max(LEAST_BATCH.tokens, tokens * LEAST_BATCH.share) ? best : undefined;
}
