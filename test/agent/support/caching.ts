import { startAnthropicServer } from "../../support/servers/anthropic.ts";
import type { RigOptions } from "./rig.ts";

export const PRICES = { currency: "USD", input: 3, cacheRead: 0.3, cacheWrite: 3.75, output: 15 };

/** A server that caches only at breakpoints, and bills reads at 0.1 times and writes at 1.25 times the price of input. */
export const CACHING_MODEL: Pick<RigOptions, "start" | "model"> = {
  start: startAnthropicServer,
  model: { provider: "anthropic", prices: PRICES },
};
