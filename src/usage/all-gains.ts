// Adds up the savings and file reading of every conversation in a store. Reading each log is slow, so the figures are
// cached in gains.json until the log changes.
import { join } from "node:path";
import * as z from "zod";
import type { Event } from "../conversation/events.ts";
import type { Listing, Store } from "../conversation/store.ts";
import { readCacheFile, writeCacheFile } from "../conversation/store/private-files.ts";
import { addMoney } from "./cost.ts";
import { computeFigures } from "./figures.ts";

const count = z.number();
const amounts = z.record(z.string(), count);
const gainsSchema = z.object({
  calls: count,
  toolCalls: count,
  cost: amounts,
  baselineTokens: count,
  saved: z.object({ tokens: count, money: amounts }),
  reading: z.object({ files: count, fileTokens: count, readTokens: count }),
});
const fileSchema = z.record(z.string(), z.object({ updatedAt: count, gains: gainsSchema }));

/** The figures behind "Compression" and "Fetching less", for one conversation or for many. */
export type Gains = z.infer<typeof gainsSchema>;

/** A conversation's log holds its sub-agents' calls, so theirs are not read. */
export async function sumGains(store: Store, listings: readonly Listing[]): Promise<Gains> {
  const path = join(store.dir, "gains.json");
  const known = (await readCacheFile(path, fileSchema)) ?? {};
  const current: typeof known = {};
  const total = measureGains([]);
  for (const { id, updatedAt, parent, problem, spend } of listings) {
    if (parent || problem || spend.length === 0) continue;
    const gains = known[id]?.updatedAt === updatedAt ? known[id].gains : await readGains(store, id);
    if (!gains) continue;
    current[id] = { updatedAt, gains };
    addGains(total, gains);
  }
  writeCacheFile(path, current);
  return total;
}

/** Returns undefined for a conversation that was deleted meanwhile. */
async function readGains(store: Store, id: string): Promise<Gains | undefined> {
  const log = await store.read(id).catch(() => undefined);
  if (!log) return undefined;
  const gains = measureGains(log.events);
  // The events that a fork copied count in the conversation that they came from.
  addGains(gains, measureGains(log.events.slice(0, log.header.fork?.events ?? 0)), -1);
  return gains;
}

function measureGains(events: readonly Event[]): Gains {
  return gainsSchema.parse(computeFigures(events));
}

function addGains(total: Gains, more: Gains, sign = 1): void {
  for (const key of ["calls", "toolCalls", "baselineTokens"] as const) total[key] += sign * more[key];
  for (const key of ["files", "fileTokens", "readTokens"] as const) total.reading[key] += sign * more.reading[key];
  total.saved.tokens += sign * more.saved.tokens;
  for (const [currency, amount] of Object.entries(more.cost)) addMoney(total.cost, { currency, amount: sign * amount });
  for (const [currency, amount] of Object.entries(more.saved.money))
    addMoney(total.saved.money, { currency, amount: sign * amount });
}
