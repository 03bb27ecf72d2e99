import type { PanelTab } from "../src/protocol.ts";
import { post, recall, remember } from "./host.ts";
import { Observable } from "./observable.ts";

export const currentTab = new Observable(recall<PanelTab>("tab", "chat"));

export function showTab(tab: PanelTab): void {
  currentTab.value = tab;
  remember("tab", tab);
}

/** Scrolls the transcript to the event's row, or to the next one where the event has none. */
export function showMessage(id: number): void {
  showTab("chat");
  post({ type: "findRow", id });
  // The control that had the focus disappeared with its tab, so the transcript gets the focus.
  requestAnimationFrame(() => document.querySelector<HTMLElement>("[role=log]")?.focus({ preventScroll: true }));
}
