import type { Arrival, Shape, Shaper } from "../shaper.ts";
import { countTokens } from "../tokens/count.ts";
import { baselineCap, capTo } from "./cap.ts";

export function createShaper(_assets: string): Shaper {
  return { count: async (texts) => texts.map(countTokens), shape: async (arrival) => shape(arrival) };
}

function shape(arrival: Arrival): Shape {
  const tokens = countTokens(arrival.text);
  const baseline = baselineCap(arrival);
  const baselineTokens = baseline === arrival.text ? tokens : Math.min(tokens, countTokens(baseline));
  if (baselineTokens === tokens && tokens <= arrival.room) return { tokens, baselineTokens };
  const text = baselineTokens <= arrival.room ? baseline : capTo(arrival, arrival.room);
  return { tokens, baselineTokens, trim: { text, tokens: countTokens(text), strategy: "cap", partial: true } };
}
