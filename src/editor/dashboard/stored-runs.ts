import type { Store } from "../../conversation/store.ts";
import { Ledger } from "../../usage/ledger.ts";
import { type Spending, spendingOf, type StoredRun } from "../../usage/spending.ts";

/** The spend of every conversation in the store. It reads a log again only once that has changed. */
export class StoredRuns {
  readonly #store: Store;
  #runs = new Map<string, StoredRun>();

  constructor(store: Store) {
    this.#store = store;
  }

  async spending(): Promise<Spending> {
    const listings = (await this.#store.list()).filter((listing) => listing.parent === undefined);
    const runs = new Map<string, StoredRun>();
    for (const { id, title, project, updatedAt } of listings) {
      const known = this.#runs.get(id);
      const calls = known?.updatedAt === updatedAt ? known.calls : await this.#callsOf(id);
      if (calls) runs.set(id, { id, title, project, updatedAt, calls });
    }
    this.#runs = runs;
    return { ...spendingOf([...runs.values()]), unreadable: listings.length - runs.size };
  }

  async #callsOf(id: string): Promise<StoredRun["calls"] | undefined> {
    const log = await this.#store.read(id).catch(() => undefined);
    const rows = log && new Ledger(log.events).rows;
    return rows?.map(({ at, model, usage, estimated, cost }) => ({ at, model, usage, estimated, cost }));
  }
}
