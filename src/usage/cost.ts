import type { Charge, Prices, Usage } from "../conversation/measures.ts";

/** Prices are quoted per this many tokens. */
export const PRICE_UNIT = 1_000_000;

/** Smaller amounts are floating-point error, and count as 0. */
const NOISE = 1e-9;

export interface Money {
  amount: number;
  currency: string;
}

/** Amounts by currency, which are never added to one another. An empty record means that the amount is unknown. */
export type Amounts = Record<string, number>;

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

/** What the provider says it charged, else the usage at its prices. Undefined where neither is known. */
export function priceCharge({ usage, prices, billed }: Pick<Charge, "usage" | "prices" | "billed">): Money | undefined {
  if (billed !== undefined) return { amount: billed, currency: prices?.currency ?? "USD" };
  return prices && { amount: priceUsage(usage, prices), currency: prices.currency };
}

export function priceUsage(usage: Usage, prices: Prices): number {
  const input = usage.input * prices.input + usage.cacheRead * prices.cacheRead + usage.cacheWrite * prices.cacheWrite;
  return (input + usage.output * prices.output) / PRICE_UNIT;
}

export function addMoney(amounts: Amounts, money: Money | undefined): void {
  if (money) amounts[money.currency] = (amounts[money.currency] ?? 0) + money.amount;
}

/** Keeps two significant digits of a small amount. The currency may be any name that the user gave. */
export function formatMoney({ amount, currency }: Money, language = "en"): string {
  const digits = amount !== 0 && Math.abs(amount) < 0.1 ? { maximumSignificantDigits: 2 } : {};
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount.toLocaleString(language, digits)} ${currency}`;
  return amount.toLocaleString(language, { style: "currency", currency, ...digits });
}

/** Currencies stand side by side. Empty where the amounts are unknown. */
export function formatAmounts(amounts: Amounts, language?: string): string {
  return Object.entries(amounts)
    .map(([currency, amount]) => formatMoney({ amount, currency }, language))
    .join(" + ");
}

function isLoss(saved: number): boolean {
  return saved < -NOISE;
}

/** The amounts that a net saving lost, as positive ones. */
export function pickLosses(saved: Amounts): Amounts {
  return Object.fromEntries(
    Object.entries(saved).flatMap(([currency, amount]) => (isLoss(amount) ? [[currency, -amount]] : [])),
  );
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

export function sumCharges(charges: readonly Pick<Charge, "usage" | "prices" | "billed">[]): Spend {
  return sumSpend(charges.map((charge) => ({ estimated: false, ...charge, cost: priceCharge(charge) })));
}

export function sumUsedTokens({ input, cacheRead, cacheWrite, output }: Usage): number {
  return input + cacheRead + cacheWrite + output;
}
