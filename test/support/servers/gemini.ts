import { sumInputTokens } from "../../../src/conversation/measures.ts";
import { digest, type Segment } from "./prefix-cache.ts";
import { demand, inTwo, type Protocol, type ServerOptions, sse, startServer } from "./server.ts";

const PLACEHOLDER = "skip_thought_signature_validator";

/** The rules for signatures are those of ai.google.dev/gemini-api/docs/thought-signatures. */
function read(body: any, path: string): Segment[] {
  const { contents } = body;
  demand(
    contents[0]?.role === "user" && contents.at(-1).role === "user",
    "The first and last turns must be the user's.",
  );
  const namesIn = (turn: any, kind: string) =>
    (turn?.parts ?? []).flatMap((part: any) => part[kind]?.name ?? []).join();
  const turnStart = contents.findLastIndex(
    (turn: any) => turn.role === "user" && turn.parts.some((part: any) => part.text),
  );
  const segments = contents.flatMap((turn: any, at: number): Segment[] => {
    demand(turn.parts.length > 0, "contents.parts must not be empty.");
    const isPaired = namesIn(turn, "functionResponse") === namesIn(contents[at - 1], "functionCall");
    demand(isPaired, "The function response parts must match the function call parts of the turn before.");
    const calls = turn.parts.filter((part: any) => part.functionCall);
    demand(
      calls.every((part: any) => part.functionCall.args?.constructor === Object),
      "Invalid value at 'function_call.args'.",
    );
    demand(at < turnStart || !calls[0] || calls[0].thoughtSignature, "Function call is missing a thought_signature.");
    return turn.parts.map(({ thoughtSignature = PLACEHOLDER, ...part }: any) => {
      demand([PLACEHOLDER, digest(path)].includes(thoughtSignature), "Corrupted thought signature.");
      const text = part.text ?? part.functionResponse?.response.content ?? part.inlineData?.mimeType;
      return { text: text ?? JSON.stringify(part) };
    });
  });
  return [{ text: JSON.stringify([body.systemInstruction, body.tools]) }, ...segments];
}

const protocol: Protocol = {
  basePath: "/v1beta",
  path: /^\/v1beta\/models\/[\w.-]+:streamGenerateContent\?alt=sse$/,
  keyOf: (headers) => headers["x-goog-api-key"],
  read,
  overflow: (tokens, window) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
  error: (message) => ({ error: { code: 400, message, status: "INVALID_ARGUMENT" } }),
  stream({ reasoning, text, calls, end, usage }, _body, path) {
    const parts = [
      ...inTwo(reasoning).map((piece) => ({ text: piece, thought: true })),
      ...inTwo(text).map((piece) => ({ text: piece })),
      ...calls.map((call, at) => ({
        functionCall: { name: call.name, args: JSON.parse(call.arguments) },
        thoughtSignature: at === 0 ? digest(path) : undefined,
      })),
    ];
    const thoughtsTokenCount = usage && reasoning ? usage.output >> 1 : 0;
    const usageMetadata = usage && {
      promptTokenCount: sumInputTokens(usage),
      cachedContentTokenCount: usage.cacheRead || undefined,
      candidatesTokenCount: usage.output - thoughtsTokenCount,
      thoughtsTokenCount,
    };
    const last = { content: { role: "model", parts: [{ text: "" }] }, finishReason: end ? "MAX_TOKENS" : "STOP" };
    return {
      content: parts.map((part) => sse({ candidates: [{ content: { role: "model", parts: [part] } }], usageMetadata })),
      closing: [sse({ candidates: [last], usageMetadata })],
    };
  },
};

export const startGeminiServer = (options: ServerOptions) => startServer(protocol, options);
