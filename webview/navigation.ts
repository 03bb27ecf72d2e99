import type { Tab } from "../src/protocol.ts";
import { post, recall, remember } from "./host.ts";
import { Store } from "./store.ts";

export const currentTab = new Store(recall<Tab>("tab", "chat"));

export function showTab(tab: Tab): void {
  currentTab.value = tab;
  remember("tab", tab);
}

/** Scrolls the transcript to the event's row, or to the next one where the event has none. */
export function showMessage(id: number): void {
  showTab("chat");
  post({ type: "findRow", id });
  // The control that led here is gone with its tab.
  requestAnimationFrame(() => document.querySelector<HTMLElement>("[role=log]")?.focus({ preventScroll: true }));
}
