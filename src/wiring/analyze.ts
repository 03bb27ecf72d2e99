import type { Conversation } from "../conversation/conversation.ts";
import type { Usage } from "../conversation/measures.ts";
import { findPricing } from "../models/facts/prices.ts";
import { importLog } from "../replay/import/index.ts";
import { replay, type ReplayOptions } from "../replay/replay.ts";
import { sumBy } from "../sum.ts";
import { sumCharges } from "../usage/cost.ts";

export interface ReplayedLog {
  /** What Tokenfold would have sent. */
  conversation: Conversation;
  skipped: Record<string, number>;
  /** The usage that the log holds for its replies, sub-agents' included. Absent where it holds none. */
  recorded?: { replies: number; usage: Usage };
  /** The number of tool calls in the log, sub-agents' included. */
  toolCalls: number;
  /** The tokens that the other agent's line numbers and wrappers add over all requests. `conversation` omits them. */
  formatTokens: number;
}

/** Imports another agent's log and replays it at its model's prices, with no key and no network. */
export async function analyzeLog(path: string, options: Omit<ReplayOptions, "prices">): Promise<ReplayedLog> {
  const { signal, onProgress } = options;
  const run = await importLog(path, { signal, onProgress: (share) => onProgress?.(share / 2) });
  const { model = "" } = run;
  const { prices } = findPricing({ provider: /claude/i.test(model) ? "anthropic" : "openai", model });
  let formatTokens = 0;
  const conversation = await replay(run, {
    ...options,
    prices,
    onWrapping: (tokens) => (formatTokens += tokens),
    onProgress: (share) => onProgress?.((1 + share) / 2),
  });
  const replies = [run.messages, ...run.sidechains].flat().filter((message) => message.role === "assistant");
  const { calls, usage } = sumCharges(replies.flatMap((reply) => (reply.usage ? { usage: reply.usage } : [])));
  return {
    conversation,
    formatTokens: Math.max(0, formatTokens),
    skipped: run.skipped,
    recorded: calls > 0 ? { replies: calls, usage } : undefined,
    toolCalls: sumBy(replies, ({ calls }) => calls.length),
  };
}
