import { isDeepStrictEqual } from "node:util";
import type { Event } from "../events.ts";
import type { Charge } from "../measures.ts";

/** A day's calls to one model at one set of prices, added up. */
export interface DailyCharge {
  /** The local date, as YYYY-MM-DD. */
  day: string;
  charge: Charge;
}

export function dayOf(at: number): string {
  const date = new Date(at);
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((n) => String(n).padStart(2, "0")).join("-");
}

/** A sub-agent's calls are counted in its own log, and so not again in its parent's. */
export function addSpend(spend: DailyCharge[], event: Event): void {
  if (event.type !== "reply" && (event.type !== "spend" || event.source === "subagent")) return;
  const { charge } = event;
  const day = dayOf(event.at);
  const sum = spend.findLast((entry) => entry.day === day && isSameKind(entry.charge, charge))?.charge;
  if (!sum) {
    spend.push({ day, charge: structuredClone(charge) });
    return;
  }
  for (const bucket of ["input", "cacheRead", "cacheWrite", "output"] as const)
    sum.usage[bucket] += charge.usage[bucket];
  if (sum.billed !== undefined) sum.billed += charge.billed ?? 0;
}

function isSameKind(a: Charge, b: Charge): boolean {
  return (
    a.model === b.model &&
    a.estimated === b.estimated &&
    (a.billed === undefined) === (b.billed === undefined) &&
    isDeepStrictEqual(a.prices, b.prices)
  );
}
