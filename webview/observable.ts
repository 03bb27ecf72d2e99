import { useLayoutEffect, useReducer } from "preact/hooks";
import type { ToPanel } from "../src/protocol.ts";
import { onUpdate, type UpdateByType } from "./host.ts";

/** A value that lives outside the components, so that it is kept while none of them is mounted. */
export class Observable<Value> {
  #value: Value;
  readonly #listeners = new Set<() => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set value(value: Value) {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useObservable<Value>(observable: Observable<Value>): Value {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => observable.subscribe(redraw), [observable]);
  return observable.value;
}

/** The page's copy of what the host last sent in one type of update. */
export function mirror<Type extends ToPanel["type"], Value>(
  type: Type,
  pick: (update: UpdateByType<Type>) => Value,
  initial: NoInfer<Value>,
): Observable<Value> {
  const copy = new Observable<Value>(initial);
  onUpdate((update) => {
    if (update.type === type) copy.value = pick(update as UpdateByType<Type>);
  });
  return copy;
}
