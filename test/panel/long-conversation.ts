import type { Conversation } from "../../src/conversation/conversation.ts";

const RESULT = "export const value = compute(input, options); // a line of a file\n".repeat(30);

/** Made-up tasks of ten numbered messages each: a request, four reads and an answer. Nothing is folded. */
export function addMessages(conversation: Conversation, count: number) {
  const charge = { model: "m", usage: { input: 900, cacheRead: 0, cacheWrite: 0, output: 30 }, estimated: false };
  const parts = { system: 0, tools: 0, user: 900, assistant: 0, results: 0, summary: 0, pinned: 0 };
  const measure = { parts, tokens: 900, reused: 0, baseline: 900, baselineReused: 0, saved: {}, estimate: 900 };
  for (let number = 1; number <= count; number++) {
    const path = `src/file-${number}.ts`;
    if (number % 10 === 1) conversation.append({ type: "user", text: `Message ${number}`, tokens: 3 });
    else if (number % 2 === 0) addReply(number, number % 10 !== 0);
    else {
      const source = { kind: "read", path, firstLine: 1, ranged: false } as const;
      const size = { tokens: 450, baselineTokens: 450 };
      conversation.append({ type: "result", callId: `c${number}`, tool: "read_file", text: RESULT, source, ...size });
    }
  }

  function addReply(number: number, calls: boolean) {
    const args = JSON.stringify({ path: `src/file-${number + 1}.ts` });
    const call = { type: "call", id: `c${number + 1}`, name: "read_file", arguments: args } as const;
    conversation.append({
      type: "reply",
      request: conversation.append({ type: "request", measure }).id,
      origin: { provider: "openai-compatible", model: "m" },
      parts: [{ type: "text", text: `Message ${number} has **bold** text and \`code\`.` }, ...(calls ? [call] : [])],
      finish: "complete",
      stage: "explore",
      tokens: 30,
      charge,
    });
  }
}
