/** Adds a call to its batch. Once all calls have joined or left, `commit` runs once, with them in the reply's order. */
export type JoinBatch = <Call, Result>(call: Call, commit: (calls: Call[]) => Promise<Result>) => Promise<Result>;

/** The consecutive edits of one reply. They are planned in order, approved in one question, and written together. */
export class EditBatch {
  readonly #arrivals: Promise<unknown[]>[] = [];
  #committed?: Promise<unknown>;

  /** Reserve every call's place before any call runs. A call that ends without having joined must `leave`. */
  reserve(): { join: JoinBatch; leave: () => void } {
    let arrive: (calls: unknown[]) => void;
    this.#arrivals.push(new Promise((resolve) => (arrive = resolve)));
    return {
      leave: () => arrive([]),
      join: <Call, Result>(call: Call, commit: (calls: Call[]) => Promise<Result>) => {
        arrive([call]);
        this.#committed ??= Promise.all(this.#arrivals).then((calls) => commit(calls.flat() as Call[]));
        return this.#committed as Promise<Result>;
      },
    };
  }
}
