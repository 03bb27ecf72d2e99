import type { Stats } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { ifMissing } from "../../errors.ts";
import { shortenToLine } from "../../text.ts";
import type { Event, Header } from "../events.ts";
import type { Charge } from "../measures.ts";
import { readHeader, scanEvents } from "./log-reader.ts";
import { migrateEvents } from "./migrate.ts";
import { readCacheFile, writeCacheFile } from "./private-files.ts";
import { chargeSchema } from "./schema.ts";

const TITLE_CHARS = 80;

export interface Listing {
  id: string;
  /** The latest name given to the conversation, or else the start of its first message. */
  title: string;
  project: string;
  parent?: string;
  fork?: Header["fork"];
  worktree?: Header["worktree"];
  createdAt: number;
  updatedAt: number;
  /** How many messages the user and the model wrote. */
  messages: number;
  /** The preset of the latest request, if the index knows it. */
  preset?: string;
  /** What the conversation spent, not counting its sub-agents, which have listings of their own. */
  spend: DailyCharge[];
  /** Why it cannot be opened. */
  problem?: string;
  /** The log has unreadable data after its last good record. It still opens, and goes on from that record. */
  isDamaged?: boolean;
}

export const spendSchema = z.array(z.object({ day: z.string(), charge: chargeSchema }));

const entrySchema = z.object({
  listing: z.object({
    id: z.string(),
    title: z.string(),
    project: z.string(),
    parent: z.string().optional(),
    fork: z.object({ of: z.string(), events: z.number() }).optional(),
    worktree: z.object({ top: z.string(), folder: z.string() }).optional(),
    createdAt: z.number(),
    updatedAt: z.number(),
    messages: z.number(),
    preset: z.string().optional(),
    spend: spendSchema,
  }),
  position: z.object({ bytes: z.int().nonnegative(), events: z.int().nonnegative() }),
  file: z.object({ size: z.number(), mtimeMs: z.number(), ino: z.number() }),
});
type Entry = z.infer<typeof entrySchema>;

/** Caches each log's listing, so that only new records have to be read. A lost entry is rebuilt from its log. */
export class LogIndex {
  readonly #dir: string;
  readonly #entries = new Map<string, Entry>();

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Undefined where there is no such log, or it has not changed since `changedSince`. */
  async readListing(id: string, log: string, changedSince = 0): Promise<Listing | undefined> {
    const file = await stat(log).catch(ifMissing);
    if (!file || file.mtimeMs < changedSince) return undefined;
    const known = this.#entries.get(id) ?? (await readCacheFile(this.#locate(id), entrySchema));
    try {
      const entry = known && isUnchanged(known, file) ? known : await catchUp(id, log, file, known);
      if (entry !== known) writeCacheFile(this.#locate(id), entry);
      this.#entries.set(id, entry);
      return entry.position.bytes < entry.file.size ? { ...entry.listing, isDamaged: true } : entry.listing;
    } catch (error) {
      return { ...createEmptyListing(id, file.mtimeMs), ...known?.listing, problem: (error as Error).message };
    }
  }

  async forget(id: string): Promise<void> {
    this.#entries.delete(id);
    await rm(this.#locate(id), { force: true });
  }

  #locate(id: string): string {
    return join(this.#dir, `${id}.json`);
  }
}

function isUnchanged({ file }: Entry, { size, mtimeMs }: Stats): boolean {
  return file.size === size && file.mtimeMs === mtimeMs;
}

async function catchUp(id: string, log: string, { size, mtimeMs, ino }: Stats, known?: Entry): Promise<Entry> {
  const hasGrown = known?.file.ino === ino && known.file.size < size && known.position.bytes === known.file.size;
  const { listing, position } = hasGrown ? structuredClone(known) : await createEntry(id, log);
  return {
    listing,
    position: await scanEvents(log, position, (event) =>
      migrateEvents([event]).forEach((each) => updateListing(listing, each)),
    ),
    file: { size, mtimeMs, ino },
  };
}

async function createEntry(id: string, log: string): Promise<Omit<Entry, "file">> {
  const { header, bytes } = await readHeader(log);
  const { createdAt, project, parent, fork, worktree } = header;
  const listing = { ...createEmptyListing(id, createdAt), project, parent, fork, worktree };
  return { listing, position: { bytes, events: 0 } };
}

function createEmptyListing(id: string, at: number): Listing {
  return { id, title: "", project: "", createdAt: at, updatedAt: at, messages: 0, spend: [] };
}

function updateListing(listing: Listing, event: Event): void {
  if (event.type === "title") listing.title = event.text;
  else listing.updatedAt = event.at;
  if (event.type === "user") listing.title ||= shortenToLine(event.typed ?? event.text, TITLE_CHARS);
  if (event.type === "user" || event.type === "reply") listing.messages += 1;
  if (event.type === "setup") listing.preset = event.preset;
  if (event.id >= (listing.fork?.events ?? 0)) addSpend(listing.spend, event);
}

/** A day's calls to one model at one set of prices, added up. */
export interface DailyCharge {
  /** The local date, as YYYY-MM-DD. */
  day: string;
  charge: Charge;
}

export function formatDay(at: number): string {
  const date = new Date(at);
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((n) => String(n).padStart(2, "0")).join("-");
}

/** A sub-agent's calls are counted in its own log, and so not again in its parent's. */
export function addSpend(spend: DailyCharge[], event: Event): void {
  if (event.type !== "reply" && (event.type !== "spend" || event.source === "subagent")) return;
  const { charge } = event;
  const day = formatDay(event.at);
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
