import type { RefObject } from "preact";
import { useLayoutEffect, useReducer } from "preact/hooks";
import { recall, remember } from "../host.ts";

const FOCUSABLE = "button:not(:disabled), textarea, input, vscode-button, vscode-dropdown, [tabindex='0']";
const QUESTION = ".approval, [role=alertdialog]";

/** State that outlasts a visit to another section, and a reload. It starts afresh with another `scope`. */
export function useKept<Value>(name: string, fallback: Value, scope = ""): [Value, (value: Value) => void] {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const keep = (value: Value): void => {
    setKept(name, value, scope);
    redraw();
  };
  return [getKept(name, fallback, scope), keep];
}

export function getKept<Value>(name: string, fallback: Value, scope = ""): Value {
  const kept = recall<{ scope: string; value: Value } | undefined>(`dashboard.${name}`, undefined);
  return kept?.scope === scope ? kept.value : fallback;
}

export function setKept(name: string, value: unknown, scope = ""): void {
  remember(`dashboard.${name}`, { scope, value });
}

/**
 * Where the focused control goes away, as a row does when it is excluded, the one that takes its place gets the focus.
 */
export function useKeptFocus(root: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const element = root.current;
    if (!element) return undefined;
    const controls = (): HTMLElement[] => [...element.querySelectorAll<HTMLElement>(FOCUSABLE)];
    let focused: { control: HTMLElement; index: number } | undefined;
    const note = ({ target }: Event): void => {
      const control = target as HTMLElement;
      focused = { control, index: controls().indexOf(control) };
    };
    const observer = new MutationObserver(() => {
      if (!focused || focused.control.isConnected || document.activeElement !== document.body || !document.hasFocus())
        return;
      // The next question's button would take the place of this one's, where a repeated key would answer it unread.
      const left = controls();
      const next = focused.control.closest(QUESTION)
        ? element.querySelector<HTMLElement>("[aria-current=true]")
        : left[Math.min(focused.index, left.length - 1)];
      next?.focus({ preventScroll: true });
    });
    element.addEventListener("focusin", note);
    observer.observe(element, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, [root]);
}
