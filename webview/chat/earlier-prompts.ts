import { useRef } from "preact/hooks";
import { prompts } from "./state.ts";

/**
 * Up in an empty message box recalls earlier prompts, and Down goes back. Once the text is edited, the arrows move the
 * caret again. The returned function says whether it handled the key.
 */
export function useEarlierPrompts(write: (text: string) => void): (key: string, box: HTMLTextAreaElement) => boolean {
  const shown = useRef(-1);
  return (key, { value, selectionStart }) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[key];
    if (value === "") shown.current = -1;
    if (!step || value !== (prompts.value[shown.current] ?? "")) return false;
    // Within a prompt of several lines, the caret first travels to its edge.
    if ((step > 0 ? value.slice(0, selectionStart) : value.slice(selectionStart)).includes("\n")) return false;
    const next = shown.current + step;
    if (next < -1 || next >= prompts.value.length) return false;
    shown.current = next;
    write(prompts.value[next] ?? "");
    return true;
  };
}
