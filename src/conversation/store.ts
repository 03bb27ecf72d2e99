import * as l10n from "@vscode/l10n";
import { existsSync } from "node:fs";
import { readdir, readFile, realpath, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { ifMissing } from "../errors.ts";
import { parseJson } from "../json.ts";
import { Conversation, createHeader } from "./conversation.ts";
import type { Event, Header } from "./events.ts";
import { readLines } from "./lines.ts";
import type { Charge } from "./measures.ts";
import { explainWriteError, StoreError } from "./store/errors.ts";
import { Lock } from "./store/lock.ts";
import { formatDay, type Listing, LogIndex, spendSchema } from "./store/log-index.ts";
import { matchesQuery, readLog } from "./store/log-reader.ts";
import { type LogPaths, LogWriter, repairEnd } from "./store/log-writer.ts";
import { writeWhole } from "./store/private-files.ts";

export { type Listing, StoreError };

const ID = /^[\da-z][\da-z-]{0,63}$/;
const DAY = /^\d{4}-\d\d-\d\d$/;
const TWO_DAYS_MS = 48 * 3600 * 1000;

/** The conversations in a folder, which any number of processes may share. Failures are `StoreError`s. */
export class Store {
  readonly dir: string;
  readonly #index: LogIndex;
  readonly #open = new Map<string, { conversation: Conversation; writer: LogWriter }>();
  readonly #opening = new Map<string, Promise<Conversation>>();

  /** By default, the editor and the command line share one folder. */
  constructor(dir = process.env.TOKENFOLD_STORE || join(homedir(), ".tokenfold")) {
    this.dir = resolve(dir);
    this.#index = new LogIndex(join(this.dir, "index"));
  }

  /** Starts a conversation. Nothing is written until its first event. */
  create(project: string, parent?: string): Conversation {
    const header = createHeader(project, parent);
    return this.#register(header, [], new LogWriter(this.#locateLog(header.id), header));
  }

  /** Starts a fork, which begins with another conversation's events, or a conversation in a worktree. */
  createWith(fields: Pick<Header, "project" | "fork" | "worktree">, events: Event[] = []): Conversation {
    const header = { ...createHeader(fields.project), ...fields };
    const writer = new LogWriter(this.#locateLog(header.id), header);
    writer.appendAll(events);
    return this.#register(header, events, writer);
  }

  /** Opens a conversation for writing, and keeps other processes from doing so until `close`. */
  async open(id: string): Promise<Conversation> {
    const held = this.#open.get(id);
    if (held?.writer.isCurrent) return held.conversation;
    this.close(id);
    const opening = this.#opening.get(id) ?? this.#load(id).finally(() => this.#opening.delete(id));
    this.#opening.set(id, opening);
    return opening;
  }

  /** Takes no lock and writes nothing. `isWhole` is false where more follows the last good record. */
  async read(id: string): Promise<{ header: Header; events: Event[]; isWhole: boolean }> {
    const { log } = this.#locateExistingLog(id);
    const { size } = await stat(log);
    const { header, events, bytes } = await readLog(log);
    return { header, events, isWhole: bytes >= size };
  }

  close(id: string): void {
    this.#open.get(id)?.writer.close();
    this.#open.delete(id);
  }

  /** Lists the ids of all logs, sub-agents' included, without reading any log. */
  async listIds(): Promise<string[]> {
    const logs = (await this.#listFolder("conversations")).filter((name) => name.endsWith(".jsonl"));
    return logs.map((name) => basename(name, ".jsonl")).filter((id) => ID.test(id));
  }

  /** Lists conversations and sub-agents, newest first. Each word of `query` must be in the title or a message. */
  async list(query = ""): Promise<Listing[]> {
    const found: Listing[] = [];
    for (const listing of await this.#readListings()) {
      const isMatch = await matchesQuery(this.#locateLog(listing.id).log, listing.title, query).catch(() => false);
      if (isMatch) found.push(listing);
    }
    return found.sort((a, b) => b.updatedAt - a.updatedAt);
  }

  /** Every match of a global pattern in the logs' raw lines, so that damaged and newer logs count too. */
  async findInLogs(ids: string[], pattern: RegExp): Promise<Set<string>> {
    const found = new Set<string>();
    const scan = async (path: string): Promise<void> => {
      for await (const { text } of readLines(path))
        for (const [match] of text?.matchAll(pattern) ?? []) found.add(match);
    };
    for (const id of ids) await scan(this.#locateLog(id).log).catch(ifMissing);
    return found;
  }

  /** The user's own conversations in a folder, the latest first. */
  async listInProject(folder: string): Promise<Listing[]> {
    const locate = (path: string): Promise<string> => realpath(path).catch(() => resolve(path));
    const wanted = await locate(folder);
    const listings = (await this.list()).filter(({ parent, problem }) => parent === undefined && !problem);
    const projects = await Promise.all(listings.map(({ project }) => locate(project)));
    return listings.filter((_, index) => projects[index] === wanted);
  }

  async rename(id: string, title: string): Promise<void> {
    const wasOpen = this.#open.has(id);
    try {
      (await this.open(id)).append({ type: "title", text: title.trim() });
    } finally {
      if (!wasOpen) this.close(id);
    }
  }

  /** Deletes a conversation with its sub-agents. Their charges move to `deleted/`, so that totals still count them. */
  async delete(id: string): Promise<void> {
    const paths = this.#locateLog(id);
    this.close(id);
    const lock = await this.#lock(paths);
    try {
      const listings = await this.#readListings();
      for (const child of listings) if (child.parent === id && child.id !== id) await this.delete(child.id);
      const spend = listings.find((listing) => listing.id === id)?.spend ?? [];
      for (const day of new Set(spend.map((entry) => entry.day))) {
        const ofDay = spend.filter((entry) => entry.day === day);
        writeWhole(join(this.dir, "deleted", day, `${id}.json`), JSON.stringify(ofDay));
      }
      for (const name of await this.#listFolder("conversations")) {
        if (name.startsWith(`${id}.`)) await rm(join(this.dir, "conversations", name));
      }
      await this.#index.forget(id);
    } catch (error) {
      throw explainWriteError(error, paths.log);
    } finally {
      lock.release();
    }
  }

  /** What all conversations were charged on the local day that holds the time `at`, each call once. */
  async listChargesOn(at: number): Promise<Charge[]> {
    const day = formatDay(at);
    const listings = await this.#readListings(at - TWO_DAYS_MS);
    const spend = [...listings.flatMap((listing) => listing.spend), ...(await this.listDeletedSpend(listings, [day]))];
    return spend.flatMap((entry) => (entry.day === day ? [entry.charge] : []));
  }

  /** Keeps a charge that belongs to no conversation, such as a model check's, beside those of deleted ones. */
  addLooseSpend(id: string, charge: Charge): void {
    const day = formatDay(Date.now());
    writeWhole(join(this.dir, "deleted", day, `${id}.json`), JSON.stringify([{ day, charge }]));
  }

  /**
   * What deleted conversations spent, on these days or on all. It skips any that is still in `listings` because its
   * deletion was interrupted, so that nothing counts twice.
   */
  async listDeletedSpend(listings: readonly Listing[], days?: string[]): Promise<Listing["spend"]> {
    const listed = new Set(listings.map(({ id }) => `${id}.json`));
    const spend: Listing["spend"] = [];
    for (const day of days ?? (await this.#listFolder("deleted")).filter((name) => DAY.test(name))) {
      for (const name of await this.#listFolder(join("deleted", day))) {
        if (!name.endsWith(".json") || listed.has(name)) continue;
        const kept = parseJson(await readFile(join(this.dir, "deleted", day, name), "utf8"));
        spend.push(...(spendSchema.safeParse(kept).data ?? []));
      }
    }
    return spend;
  }

  async #load(id: string): Promise<Conversation> {
    const paths = this.#locateExistingLog(id);
    const lock = await this.#lock(paths);
    try {
      const { header, events, bytes } = await readLog(paths.log);
      const { size, keptAt } = await repairEnd(paths.log, bytes);
      const conversation = this.#register(
        { ...header, id },
        events,
        new LogWriter(paths, header, { lock, bytes: size }),
      );
      if (keptAt) {
        const text = l10n.t(
          "The end of this conversation's log was damaged. It goes on from the last good record; the rest is kept in {0}.",
          keptAt,
        );
        conversation.append({ type: "notice", kind: "other", text });
      }
      return conversation;
    } catch (error) {
      lock.release();
      throw explainWriteError(error, paths.log);
    }
  }

  #register(header: Header, events: Event[], writer: LogWriter): Conversation {
    const conversation = new Conversation(header, events, { persist: (event) => writer.appendAll([event]) });
    this.#open.set(header.id, { conversation, writer });
    return conversation;
  }

  async #lock(paths: LogPaths): Promise<Lock> {
    try {
      return await Lock.acquire(paths.lock);
    } catch (error) {
      throw explainWriteError(error, this.dir);
    }
  }

  async #readListings(changedSince?: number): Promise<Listing[]> {
    const listings: Listing[] = [];
    for (const id of await this.listIds()) {
      const listing = await this.#index.readListing(id, this.#locateLog(id).log, changedSince);
      if (listing) listings.push(listing);
    }
    return listings;
  }

  async #listFolder(folder: string): Promise<string[]> {
    return (await readdir(join(this.dir, folder)).catch(ifMissing)) ?? [];
  }

  #locateLog(id: string): LogPaths {
    if (!ID.test(id)) throw this.#createMissingError(id);
    return { log: join(this.dir, "conversations", `${id}.jsonl`), lock: join(this.dir, "locks", id) };
  }

  #locateExistingLog(id: string): LogPaths {
    const paths = this.#locateLog(id);
    if (!existsSync(paths.log)) throw this.#createMissingError(id);
    return paths;
  }

  #createMissingError(id: string): StoreError {
    return new StoreError(
      "missing",
      l10n.t('There is no conversation "{0}" in {1}. Check the id and the store folder.', id, this.dir),
    );
  }
}
