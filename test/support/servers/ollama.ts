import { sumInputTokens } from "../../../src/conversation/measures.ts";
import { readChat } from "./chat.ts";
import { bearer, demand, inTwo, type Protocol, type ServerOptions, startServer } from "./server.ts";

const line = (data: object) => `${JSON.stringify(data)}\n`;

const protocol: Protocol = {
  basePath: "",
  path: /^\/api\/chat$/,
  contentType: "application/x-ndjson",
  keyOf: bearer,
  read(body) {
    // The real one would drop the oldest messages and say nothing.
    demand(body.truncate === false && body.shift === false, "This request could be truncated.");
    const messages = body.messages.map(({ thinking, tool_calls: calls = [], ...message }: any) => ({
      ...message,
      reasoning_content: thinking,
      tool_calls: calls.map(({ id, function: call }: any) => ({
        id,
        function: { ...call, arguments: JSON.stringify(call.arguments) },
      })),
    }));
    return readChat({ ...body, messages }, { alternates: false });
  },
  windowOf: (body) => body.options?.num_ctx ?? 4096,
  overflow: (tokens, window) => `request (${tokens} tokens) exceeds the available context size (${window} tokens)`,
  error: (error) => ({ error }),
  stream({ id, reasoning, text, calls, end, usage }) {
    const messages = [
      ...inTwo(reasoning).map((thinking) => ({ content: "", thinking })),
      ...inTwo(text).map((content) => ({ content })),
      ...calls.map((call, at) => ({
        content: "",
        tool_calls: [{ id: `call_${id}_${at}`, function: { name: call.name, arguments: JSON.parse(call.arguments) } }],
      })),
    ];
    const counts = usage && {
      prompt_eval_count: sumInputTokens(usage),
      prompt_eval_cached_count: usage.cacheRead,
      eval_count: usage.output,
    };
    return {
      content: messages.map((message) => line({ message: { role: "assistant", ...message }, done: false })),
      closing: [
        line({ message: { role: "assistant", content: "" }, done: true, done_reason: end ?? "stop", ...counts }),
      ],
    };
  },
};

export function startOllamaServer(options: ServerOptions) {
  const facts = { "general.architecture": "qwen3", "qwen3.context_length": options.contextWindow ?? 131_072 };
  return startServer(protocol, { ...options, routes: { "/api/show": { model_info: facts }, ...options.routes } });
}
