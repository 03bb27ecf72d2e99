// Two ways to split what a model call cost: by how the provider billed it, and by what the tokens held.
import { type Charge, type RequestMeasure, sumInputTokens, type Usage } from "../conversation/measures.ts";
import { sum, sumBy } from "../sum.ts";
import { priceCharge, priceUsage } from "./cost.ts";

/**
 * `first` is input that was sent for the first time, and `rewrites` is input that was sent before and yet billed as new:
 * after a fold, after a pause, or for want of a cache.
 */
export const BILLING_KINDS = ["first", "cacheReads", "rewrites", "reasoning", "output"] as const;
export type BillingKind = (typeof BILLING_KINDS)[number];

const INPUT_TOPICS = ["prompt", "rules", "messages", "results", "replies"] as const;
/** `replies` are the model's earlier ones, sent again. `upkeep` is summaries, cache refreshes and failed requests. */
export const TOPICS = [...INPUT_TOPICS, "reasoning", "output", "upkeep"] as const;
export type Topic = (typeof TOPICS)[number];
export type InputByTopic = Record<(typeof INPUT_TOPICS)[number], number>;

/** `money` is absent where prices are unknown. */
export interface Portion {
  tokens: number;
  money?: number;
}

/** The tokens add up to the call's, and the money to its cost. */
export type BillingSplit = Record<BillingKind, Portion>;

/** `unseen` is the input that no earlier request held, in the provider's counts. */
export function splitByBilling(charge: Charge, unseen: number): BillingSplit {
  const { usage } = charge;
  const fresh = usage.input + usage.cacheWrite;
  const first = Math.min(fresh, Math.round(unseen));
  const reasoning = Math.min(usage.output, charge.reasoning ?? 0);
  return {
    first: pricePortion(charge, { fresh: first }),
    cacheReads: pricePortion(charge, { cached: usage.cacheRead }),
    rewrites: pricePortion(charge, { fresh: fresh - first }),
    reasoning: pricePortion(charge, { output: reasoning }),
    output: pricePortion(charge, { output: usage.output - reasoning }),
  };
}

/** The project's brief is a message in the request, but it belongs to the prompt. All sizes are in our counts. */
export function groupInput({ parts }: RequestMeasure, rulesTokens: number, briefTokens: number): InputByTopic {
  const [rules, brief] = [Math.min(rulesTokens, parts.system), Math.min(briefTokens, parts.user)];
  return {
    prompt: parts.system - rules + parts.tools + brief,
    rules,
    messages: parts.user - brief + parts.pinned,
    results: parts.results,
    replies: parts.assistant + parts.summary,
  };
}

/**
 * Splits a call's cost by topic. Cached tokens are assigned to the prompt and rules first, then to what the previous
 * request (`before`) also held, then to the rest.
 */
export function splitByTopic(charge: Charge, input: InputByTopic, before?: InputByTopic): [Topic, Portion][] {
  const { usage } = charge;
  const scale = sumInputTokens(usage) / (sumBy(INPUT_TOPICS, (topic) => input[topic]) || 1);
  const cached: InputByTopic = { prompt: 0, rules: 0, messages: 0, results: 0, replies: 0 };
  let left = usage.cacheRead;
  for (const layer of [{ prompt: input.prompt, rules: input.rules }, before ?? {}, input] as Partial<InputByTopic>[]) {
    const unassigned = INPUT_TOPICS.map((topic) =>
      Math.max(0, Math.min(layer[topic] ?? 0, input[topic]) * scale - cached[topic]),
    );
    const all = sum(unassigned);
    for (const [at, topic] of INPUT_TOPICS.entries())
      cached[topic] += all > 0 ? (unassigned[at] ?? 0) * Math.min(1, left / all) : 0;
    left = Math.max(0, left - all);
  }
  const { reasoning, output } = splitByBilling(charge, 0);
  return [
    ...INPUT_TOPICS.map((topic): [Topic, Portion] => [
      topic,
      pricePortion(charge, { cached: cached[topic], fresh: Math.max(0, input[topic] * scale - cached[topic]) }),
    ]),
    ["reasoning", reasoning],
    ["output", output],
  ];
}

function pricePortion(charge: Charge, { fresh = 0, cached = 0, output = 0 }): Portion {
  const { usage, prices } = charge;
  const freshShare = fresh / (usage.input + usage.cacheWrite || 1);
  const part: Usage = {
    input: usage.input * freshShare,
    cacheWrite: usage.cacheWrite * freshShare,
    cacheRead: cached,
    output,
  };
  const listed = prices && priceUsage(usage, prices);
  // What the provider says it charged is shared out as its price list would.
  const factor = listed ? (priceCharge(charge)?.amount ?? 0) / listed : 0;
  return { tokens: fresh + cached + output, money: prices && priceUsage(part, prices) * factor };
}
