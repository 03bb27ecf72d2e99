import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/**
 * Returns a ref for a card. If the card is removed while focused, the focus moves to the message box or the transcript.
 * It never moves to the next card's button, where a held key would answer a question unread.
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
