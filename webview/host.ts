import { useLayoutEffect, useRef } from "preact/hooks";
import type { PageBootData, ToHost, ToPanel } from "../src/protocol.ts";

export type UpdateByType<Type extends ToPanel["type"]> = ToPanel & { type: Type };

const host = acquireVsCodeApi<Record<string, unknown>>();

export const boot = JSON.parse(document.querySelector("#boot")?.textContent ?? "") as PageBootData;

export function post(action: ToHost): void {
  host.postMessage(action);
}

/** Returns the function that ends the subscription. */
export function onUpdate(listener: (update: ToPanel) => void): () => void {
  const receive = (event: MessageEvent<ToPanel>): void => listener(event.data);
  window.addEventListener("message", receive);
  return () => window.removeEventListener("message", receive);
}

/** Listens for one type of update while the component is mounted. */
export function useUpdate<Type extends ToPanel["type"]>(
  type: Type,
  listener: (update: UpdateByType<Type>) => void,
): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(
    () => onUpdate((update) => update.type === type && latest.current(update as UpdateByType<Type>)),
    [type],
  );
}

// The editor saves a page's state only now and then, so after a reload of the browser it may hand back an older one.
// The browser's own storage has the latest, under a name that the editor's copy holds.
const saved = host.getState() ?? {};
const stateName = typeof saved.name === "string" ? saved.name : `tokenfold ${Math.random()}`;
const state = {
  ...saved,
  ...(JSON.parse(sessionStorage.getItem(stateName) ?? "{}") as object),
  name: stateName,
} as Record<string, unknown>;
host.setState(state);

/** Reads view state that `remember` saved. It survives a reload of the page. */
export function recall<Value>(key: string, fallback: Value): Value {
  return (state[key] as Value | undefined) ?? fallback;
}

export function remember(key: string, value: unknown): void {
  state[key] = value;
  host.setState(state);
  try {
    sessionStorage.setItem(stateName, JSON.stringify(state));
  } catch {
    // The browser's storage is full. Its stale copy is removed, so that it cannot override the editor's.
    sessionStorage.removeItem(stateName);
  }
}
