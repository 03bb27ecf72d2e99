import type { Usage } from "../conversation/measures.ts";
import { addMoney, type Amounts, type Money } from "./cost.ts";

/** What some model calls used together. */
export interface Spend {
  calls: number;
  usage: Usage;
  /** The cost of the calls whose price is known. */
  cost: Amounts;
  /** Calls that `cost` leaves out. */
  unpricedCalls: number;
  /** Calls whose usage is our own count. */
  estimatedCalls: number;
}

export interface PricedCall {
  usage: Usage;
  estimated: boolean;
  cost?: Money;
}

export function createEmptySpend(): Spend {
  const usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
  return { calls: 0, usage, cost: {}, unpricedCalls: 0, estimatedCalls: 0 };
}

export function addCall(spend: Spend, { usage, estimated, cost }: PricedCall): void {
  spend.calls += 1;
  spend.usage.input += usage.input;
  spend.usage.cacheRead += usage.cacheRead;
  spend.usage.cacheWrite += usage.cacheWrite;
  spend.usage.output += usage.output;
  addMoney(spend.cost, cost);
  if (!cost) spend.unpricedCalls += 1;
  if (estimated) spend.estimatedCalls += 1;
}

export function sumSpend(calls: Iterable<PricedCall>): Spend {
  const spend = createEmptySpend();
  for (const call of calls) addCall(spend, call);
  return spend;
}

export function sumUsedTokens({ input, cacheRead, cacheWrite, output }: Usage): number {
  return input + cacheRead + cacheWrite + output;
}
