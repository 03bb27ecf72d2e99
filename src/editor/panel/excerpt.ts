import { LIMITS } from "../../limits.ts";
import type { TextPreview } from "../../protocol.ts";
import { sliceWhole } from "../../text.ts";

export function takeExcerpt(text: string, limit: number = LIMITS.panelChars): TextPreview {
  if (text.length <= limit) return { text, cut: false };
  return { text: sliceWhole(text, 0, limit), cut: true };
}
