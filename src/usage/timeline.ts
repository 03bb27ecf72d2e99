import type { Event, FoldEvent } from "../conversation/events.ts";
import { type EventId, sumInputTokens, type Part, PARTS, type RequestMeasure } from "../conversation/measures.ts";
import { isExtra } from "./baseline/pricing.ts";
import { type LedgerRow, sumSavedMoney, sumSavedTokens } from "./ledger.ts";
import { sumUsedTokens } from "./cost.ts";

/** One model call on the timeline, in the provider's counts. */
export interface TimelinePoint extends Pick<
  LedgerRow,
  "id" | "source" | "agent" | "stage" | "tools" | "usage" | "estimated" | "cost" | "tokensPerMinute" | "split"
> {
  /** The call's position in the conversation, counted from 1. */
  number: number;
  /** The reply that it led to, or else the latest one. */
  message?: EventId;
  /** Only the main agent's requests have parts, which add up to the input. */
  parts?: Record<Part, number>;
  /** Input and output without compression: 0 for a call that would not have been made. */
  baseline: number;
  baselineCost?: number;
  /** It was made only because the model fetched again what was cut. */
  isExtra: boolean;
  /** The deepest fold since the main agent's last request. */
  fold?: FoldEvent["depth"];
  /** Whether the provider left earlier reasoning out of this request. */
  droppedReasoning: boolean;
}

/** The points of the rows from index `from` on. */
export function listPoints(events: readonly Event[], rows: readonly LedgerRow[], from = 0): TimelinePoint[] {
  let lastReply = rows.findLast((row, index) => index < from && row.source === "reply");
  return rows.slice(from).map((row, offset) => {
    const { id, source, agent, stage, tools, usage, estimated, cost, measure, tokensPerMinute } = row;
    const isReply = source === "reply";
    const fold = isReply ? findDeepestFold(events.slice(lastReply?.request ?? 0, row.request)) : undefined;
    const money = sumSavedMoney(row);
    if (isReply) lastReply = row;
    return {
      id,
      number: from + offset + 1,
      source,
      agent,
      stage,
      tools,
      usage,
      estimated,
      cost,
      message: lastReply?.id,
      parts: isReply && measure ? scaleParts(measure, sumInputTokens(usage)) : undefined,
      baseline: sumUsedTokens(usage) + sumSavedTokens(row),
      baselineCost: cost && money !== undefined ? cost.amount + money : undefined,
      isExtra: measure !== undefined && isExtra(measure),
      split: row.split,
      tokensPerMinute,
      fold,
      droppedReasoning: isReply && events.slice(row.request, id).some(dropsReasoning),
    };
  });
}

function dropsReasoning(event: Event): boolean {
  return event.type === "notice" && event.kind === "reasoning-dropped";
}

function findDeepestFold(events: Event[]): FoldEvent["depth"] | undefined {
  const depths = new Set(events.map((event) => event.type === "fold" && event.depth));
  return (["window", "summary", "stubs"] as const).find((depth) => depths.has(depth));
}

/** Rounds the running sum, so that the parts add up exactly. */
function scaleParts({ parts, tokens }: RequestMeasure, input: number): Record<Part, number> {
  const scaled = { ...parts };
  const scale = input / Math.max(1, tokens);
  let before = 0;
  for (const part of PARTS) {
    scaled[part] = Math.round((before + parts[part]) * scale) - Math.round(before * scale);
    before += parts[part];
  }
  return scaled;
}
