// Builders for made-up logs in the other agents' formats.

export const jsonLines = (records: unknown[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

let uuids = 0;
const stamp = () => ({ uuid: `u${uuids++}`, sessionId: "s", timestamp: "2026-01-01T00:00:00.000Z" });

export const claude = {
  user: (content: unknown, extra = {}) => ({ ...stamp(), type: "user", message: { role: "user", content }, ...extra }),
  reply: (id: string, block: object, output = 5, extra = {}) => ({
    ...stamp(),
    type: "assistant",
    message: {
      id,
      role: "assistant",
      model: "claude-x",
      content: [block],
      usage: { input_tokens: 3, cache_read_input_tokens: 900, cache_creation_input_tokens: 100, output_tokens: output },
    },
    ...extra,
  }),
  text: (text: string) => ({ type: "text", text }),
  call: (id: string) => ({ type: "tool_use", id, name: "Read", input: { file_path: `${id}.ts` } }),
  result: (id: string, content: unknown, extra = {}) => [{ type: "tool_result", tool_use_id: id, content, ...extra }],
};

const wrap = (type: string, payload: object) => ({ timestamp: "2026-01-01T00:00:00.000Z", type, payload });
const counts = (calls: number) => ({
  input_tokens: 1000 * calls,
  cached_input_tokens: 900 * calls,
  output_tokens: 50 * calls,
  reasoning_output_tokens: 20 * calls,
});

export const codex = {
  wrap,
  item: (payload: object) => wrap("response_item", payload),
  message: (role: string, text: string) =>
    codex.item({
      type: "message",
      role,
      content: [{ type: role === "assistant" ? "output_text" : "input_text", text }],
    }),
  call: (id: string) =>
    codex.item({ type: "function_call", call_id: id, name: "shell", arguments: '{"command": ["ls"]}' }),
  output: (id: string, output: unknown) => codex.item({ type: "function_call_output", call_id: id, output }),
  /** The count after so many model calls. */
  usage: (calls: number, withLast = true) =>
    wrap("event_msg", {
      type: "token_count",
      info: { total_token_usage: counts(calls), last_token_usage: withLast ? counts(1) : undefined },
    }),
};

export const chat = {
  reply: (content: string | null, ...ids: string[]) => ({
    role: "assistant",
    content,
    tool_calls: ids.map((id) => ({ id, type: "function", function: { name: "read", arguments: '{ "path":"a" ' } })),
  }),
  result: (id: string, content: string) => ({ role: "tool", tool_call_id: id, content }),
};

/** Runs of `turns` tool calls, each with its usage where the format has any. */
export const RUNS = {
  "Claude Code": (turns: number, text: string) => [
    claude.user("Task"),
    ...times(turns, (id) => [
      claude.reply(id, claude.text("Reading")),
      claude.reply(id, claude.call(id)),
      claude.user(claude.result(id, text)),
    ]),
  ],
  Codex: (turns: number, text: string) => [
    codex.message("user", "Task"),
    ...times(turns, (id, turn) => [codex.call(id), codex.usage(turn + 1), codex.output(id, text)]),
  ],
  "message list": (turns: number, text: string) => [
    { role: "user", content: "Task" },
    ...times(turns, (id) => [chat.reply("Reading", id), chat.result(id, text)]),
  ],
};

function times(turns: number, records: (id: string, turn: number) => object[]) {
  return Array.from({ length: turns }, (_, turn) => records(`c${turn}`, turn)).flat();
}
