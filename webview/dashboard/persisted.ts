import type { RefObject } from "preact";
import { useLayoutEffect, useReducer } from "preact/hooks";
import { recall, remember } from "../host.ts";

const FOCUSABLE = "button:not(:disabled), textarea, input, vscode-button, vscode-dropdown, [tabindex='0']";
const QUESTION = ".approval, [role=alertdialog]";

/** Like `useState`, but the value survives a change of section and a reload. Another `scope` resets it. */
export function usePersisted<Value>(name: string, fallback: Value, scope = ""): [Value, (value: Value) => void] {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const setValue = (value: Value): void => {
    setPersisted(name, value, scope);
    redraw();
  };
  return [getPersisted(name, fallback, scope), setValue];
}

export function getPersisted<Value>(name: string, fallback: Value, scope = ""): Value {
  const kept = recall<{ scope: string; value: Value } | undefined>(`dashboard.${name}`, undefined);
  return kept?.scope === scope ? kept.value : fallback;
}

export function setPersisted(name: string, value: unknown, scope = ""): void {
  remember(`dashboard.${name}`, { scope, value });
}

/** When the focused control is removed, as with an excluded row, moves the focus to the one that takes its place. */
export function useFocusRecovery(root: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const element = root.current;
    if (!element) return undefined;
    const listControls = (): HTMLElement[] => [...element.querySelectorAll<HTMLElement>(FOCUSABLE)];
    let focused: { control: HTMLElement; index: number } | undefined;
    const trackFocus = ({ target }: Event): void => {
      const control = target as HTMLElement;
      focused = { control, index: listControls().indexOf(control) };
    };
    const observer = new MutationObserver(() => {
      if (!focused || focused.control.isConnected || document.activeElement !== document.body || !document.hasFocus())
        return;
      // After a question, the focus goes to the section's tab, so that a held key cannot answer the next one unread.
      const remaining = listControls();
      const next = focused.control.closest(QUESTION)
        ? element.querySelector<HTMLElement>("[aria-current=true]")
        : remaining[Math.min(focused.index, remaining.length - 1)];
      next?.focus({ preventScroll: true });
    });
    element.addEventListener("focusin", trackFocus);
    observer.observe(element, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, [root]);
}
