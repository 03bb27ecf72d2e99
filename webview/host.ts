import { useLayoutEffect, useRef } from "preact/hooks";
import type { Boot, ToHost, ToPanel } from "../src/protocol.ts";

type UpdateOf<Type extends ToPanel["type"]> = ToPanel & { type: Type };

const host = acquireVsCodeApi<Record<string, unknown>>();

export const boot = JSON.parse(document.querySelector("#boot")?.textContent ?? "") as Boot;

export function post(action: ToHost): void {
  host.postMessage(action);
}

/** Returns the function that ends the subscription. */
export function onUpdate(listener: (update: ToPanel) => void): () => void {
  const receive = (event: MessageEvent<ToPanel>): void => listener(event.data);
  window.addEventListener("message", receive);
  return () => window.removeEventListener("message", receive);
}

/** Hears one type of update while the component is mounted. */
export function useUpdate<Type extends ToPanel["type"]>(type: Type, listener: (update: UpdateOf<Type>) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => onUpdate((update) => update.type === type && latest.current(update as UpdateOf<Type>)), [type]);
}

/** View state that outlasts a reload of the page. */
export function recall<Value>(key: string, fallback: Value): Value {
  return (host.getState()?.[key] as Value | undefined) ?? fallback;
}

export function remember(key: string, value: unknown): void {
  host.setState({ ...host.getState(), [key]: value });
}
