import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/**
 * For a card that may go while it holds the focus, which then moves to the message box or the transcript. It never
 * moves to the next question's button, where a repeated key would answer unread.
 */
export function useFocusHandOver(): RefObject<HTMLElement | null> {
  const card = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const element = card.current;
    return () => {
      if (
        !document.hasFocus() ||
        !(element?.contains(document.activeElement) || document.activeElement === document.body)
      )
        return;
      (
        document.querySelector<HTMLElement>(".composer textarea") ?? document.querySelector<HTMLElement>("[role=log]")
      )?.focus();
    };
  }, []);
  return card;
}
