import { chatProtocol } from "../../support/servers/chat.ts";
import { startServer } from "../../support/servers/server.ts";
import type { RigOptions } from "./rig.ts";

export const PRICES = { currency: "USD", input: 3, cacheRead: 0.3, cacheWrite: 3.75, output: 15 };

/** A server that bills cache reads at 0.1 times and writes at 1.25 times the price of input. */
export const CACHING_MODEL: Pick<RigOptions, "start" | "model"> = {
  start: (options) => startServer({ ...chatProtocol(), billsWrites: true }, options),
  model: { provider: "openai-chat", prices: PRICES },
};
