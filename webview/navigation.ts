import { useLayoutEffect } from "preact/hooks";
import type { PanelTab } from "../src/protocol.ts";
import { post, recall, remember } from "./host.ts";
import { Observable, useObservable } from "./observable.ts";

export const currentTab = new Observable(recall<PanelTab>("tab", "chat"));

export function showTab(tab: PanelTab): void {
  currentTab.value = tab;
  remember("tab", tab);
}

/** Puts the caret in a tab's field when the panel is focused or the tab is shown, unless another control has it. */
export function useFocusWithPage(selector: string): void {
  const tab = useObservable(currentTab);
  useLayoutEffect(() => {
    const focus = (): void => {
      const isLost = document.activeElement?.matches("body, [inert] *");
      if (document.hasFocus() && isLost) document.querySelector<HTMLElement>(selector)?.focus();
    };
    focus();
    window.addEventListener("focus", focus);
    return () => window.removeEventListener("focus", focus);
  }, [selector, tab]);
}

/** Scrolls the transcript to the event's row, or to the next one where the event has none. */
export function showMessage(id: number): void {
  showTab("chat");
  post({ type: "findRow", id });
  // The control that had the focus disappeared with its tab, so the transcript gets the focus.
  requestAnimationFrame(() => document.querySelector<HTMLElement>("[role=log]")?.focus({ preventScroll: true }));
}
