import type { View } from "../../context/index.ts";
import type { Event } from "../../conversation/events.ts";
import type { ChatUpdate, Row, TranscriptAction } from "../../protocol.ts";
import { Ledger } from "../../usage/ledger.ts";
import { RowIndex } from "./row-index.ts";
import { makeDetail, type RowSources, makeRow } from "./rows.ts";

/** The newest rows are sent without being asked for, so that opening and following a run take no round trip. */
const NEWEST_ROWS = 100;

/** Keeps a page's copy of one conversation's rows up to date. It rebuilds only the visible and the newest rows. */
export class TranscriptPresenter implements RowSources {
  readonly view: View;
  readonly rowIndex: RowIndex;
  readonly ledger: Ledger;
  readonly #events: readonly Event[];
  readonly #post: (update: ChatUpdate) => void;
  /** Each row as the page last got it. */
  readonly #sent = new Map<number, string>();
  #watched = { from: 0, to: 0 };
  #seenEvents?: number;
  #count = 0;

  constructor(events: readonly Event[], view: View, post: (update: ChatUpdate) => void) {
    this.view = view;
    this.rowIndex = new RowIndex(events);
    this.ledger = Ledger.of(events);
    this.#events = events;
    this.#post = post;
  }

  refresh(): void {
    if (this.#seenEvents !== this.#events.length) this.#sendChanges();
  }

  handle(action: TranscriptAction): void {
    if (action.type === "watchRows") this.#watched = action;
    this.#sendChanges();
    if (action.type === "findRow")
      this.#post({ type: "showRow", index: this.rowIndex.findRow(action.id), id: action.id });
    const event = action.type === "loadDetail" ? this.#events[action.id] : undefined;
    if (event) this.#post({ type: "detail", detail: makeDetail(event, this.rowIndex) });
  }

  #sendChanges(): void {
    const reset = this.rowIndex.catchUp() || this.#seenEvents === undefined;
    if (reset) this.#sent.clear();
    const count = this.rowIndex.rows.length;
    for (let index = count; index < this.#count; index++) this.#sent.delete(index);
    const rows = [
      ...this.#listChangedRows(this.#watched.from, this.#watched.to),
      ...this.#listChangedRows(Math.max(0, count - NEWEST_ROWS), count),
    ];
    if (reset || rows.length > 0 || count !== this.#count) this.#post({ type: "rows", reset, count, rows });
    this.#seenEvents = this.#events.length;
    this.#count = count;
  }

  *#listChangedRows(from: number, to: number): Generator<[number, Row]> {
    for (const [offset, events] of this.rowIndex.rows.slice(from, to).entries()) {
      const row = makeRow(events, this);
      const json = JSON.stringify(row);
      if (this.#sent.get(from + offset) === json) continue;
      this.#sent.set(from + offset, json);
      yield [from + offset, row];
    }
  }
}
