// One reply, "Reading." and a read of each of two files, as servers and gateways are reported to bend it.
import { sse } from "../support/servers/server.ts";

export const TEXT = "Reading.";
export const [A, B] = ['{"path":"a"}', '{"path":"b"}'];
const name = "read_file";

/** A list is a stream of events, and an object an answer in one piece. */
type Bent = Record<string, object>;

export function answerOf(bent: object) {
  if (!Array.isArray(bent)) return { status: 200, body: bent };
  const body = bent.map((event) => (typeof event === "string" ? event : sse(event))).join("");
  return { status: 200, body, headers: { "content-type": "text/event-stream" } };
}

function chat(): Bent {
  const chunk = (delta: object, finish_reason?: string) => ({ choices: [{ delta, finish_reason }] });
  const call = (index: number, args: string, called: string | null = name) => ({
    index,
    id: called && `c${index}`,
    function: { name: called, arguments: args },
  });
  const both = [call(0, A), call(1, B)];
  const reply = (...pieces: object[]) => [
    chunk({ content: TEXT }),
    ...pieces.map((piece) => chunk({ tool_calls: [piece] })),
    chunk({}, "tool_calls"),
  ];
  const uses = [A, B].map((args) => ({ recipient_name: `functions.${name}`, parameters: JSON.parse(args) }));
  return {
    "the calls in a second choice": [
      { choices: [{ delta: { content: TEXT } }, { index: 1, delta: { tool_calls: both } }] },
      chunk({}, "stop"),
    ],
    "the calls after the end": [chunk({ content: TEXT }, "stop"), chunk({ tool_calls: both }), "data: [DONE]\n\n"],
    "the calls in a message beside an empty delta": [
      chunk({ content: TEXT }),
      { choices: [{ delta: {}, message: { content: TEXT, tool_calls: both }, finish_reason: "tool_calls" }] },
    ],
    "arguments that start again": reply(call(0, ""), call(1, '{"path": "a"', null), call(1, A, null), call(2, B)),
    "two calls' arguments in one piece": reply(call(0, A + B)),
    "the same arguments twice in one piece": reply(call(0, A + A), call(1, B)),
    "a brace or a tag after the arguments": reply(call(0, `${A}}`), call(1, `${B}\n</tool_call>`)),
    "indexes as text": reply(
      ...[call(0, ""), call(1, ""), call(0, A, null), call(1, B, null)].map((piece) => ({
        ...piece,
        index: `${piece.index}`,
      })),
    ),
    "a new index on each piece of a call": reply(call(0, '{"pa'), { ...call(0, 'th":"a"}'), index: 1 }, call(2, B)),
    "null ahead of the arguments, or a fence around them": reply(
      call(0, `null${A}`),
      call(1, `\`\`\`json\n${B}\n\`\`\``),
    ),
    "the arguments in a list, or in Python": reply(call(0, `[${A}]`), call(1, "{'path': 'b',}")),
    "the whole call as its arguments": reply(
      call(0, `{"name":"${name}","arguments":${A}}`),
      call(1, JSON.stringify({ arguments: B })),
    ),
    "a doubled name, or one in capitals": reply(call(0, A, name + name), call(1, B, "Read_File")),
    "legacy calls beside an empty list": [
      chunk({ content: TEXT }),
      ...both.map((piece) => chunk({ tool_calls: [], function_call: piece.function })),
      chunk({}, "function_call"),
    ],
    "messages in place of deltas": [
      { content: "Read" },
      { content: "ing." },
      ...[A, B].map((args) => ({ tool_calls: [{ function: { name, arguments: args } }] })),
    ].map((message) => ({ choices: [{ message }] })),
    "a stop after every piece": reply(...both).flatMap((event) => [event, chunk({}, "stop")]),
    "the field's name twice": reply(...both).map((event) => `data: ${sse(event)}`),
    "no line breaks": reply(...both).map((event) => sse(event).trim()),
    "OpenAI's wrapper of parallel calls": reply(
      call(0, JSON.stringify({ tool_uses: uses }), "multi_tool_use.parallel"),
    ),
  };
}

function messages(): Bent {
  const usage = { input_tokens: 9, output_tokens: 4 };
  const opening = (id = "m") => ({ type: "message_start", message: { id, usage } });
  const start = (index: number, block: object) => ({ type: "content_block_start", index, content_block: block });
  const delta = (index: number, change: object) => ({ type: "content_block_delta", index, delta: change });
  const stop = (index: number) => ({ type: "content_block_stop", index });
  const use = (id: string | null, input: unknown = {}) => ({ type: "tool_use", id, name, input });
  const json = (index: number, text: string) => delta(index, { type: "input_json_delta", partial_json: text });
  const call = (index: number, args: string, block: object = use(`t${index}`)) => [
    start(index, block),
    json(index, args),
    stop(index),
  ];
  const said = delta(0, { type: "text_delta", text: TEXT });
  const text = [start(0, { type: "text", text: "" }), said, stop(0)];
  const calls = [...call(1, A), ...call(2, B)];
  const reason = { type: "message_delta", delta: { stop_reason: "tool_use" }, usage };
  const ending = [reason, { type: "message_stop" }];
  const reply = (...events: object[]) => [opening(), ...text, ...events, ...ending];
  const content = [{ type: "text", text: TEXT }, use("t1", JSON.parse(A)), use("t2", JSON.parse(B))];
  return {
    "one piece": { type: "message", content, stop_reason: "tool_use", usage },
    "all of it in the first event": [{ type: "message_start", message: { content, usage } }, ...ending],
    "whole blocks and no deltas": [opening(), ...content.map((block, at) => start(at, block)), ...ending],
    "a second start": [opening("other"), ...reply(...calls)],
    "no start": [...text, ...calls, ...ending],
    "no usage": [{ type: "message_start", message: {} }, ...text, ...calls, { ...reason, usage: undefined }, ending[1]],
    "no message_stop": [opening(), ...text, ...calls, reason],
    "[DONE] after its end": [...reply(...calls), "data: [DONE]\n\n"],
    "types in the events' names only": reply(...calls).map(
      ({ type, ...event }: any) => `event: ${type}\n${sse(event)}`,
    ),
    "the input both whole and in deltas": reply(...call(1, A, use("t1", JSON.parse(A))), ...call(2, B)),
    "the input as text": reply(start(1, use("t1", A)), stop(1), ...call(2, B, use("t2", ""))),
    "no ids": reply(...call(1, A, use(null)), ...call(2, B, use(null))),
    "one index for all blocks": reply(start(0, use("t1")), json(0, A), start(0, use("t2")), json(0, B), stop(0)),
    "two calls in one block": reply(start(1, use("t1")), json(1, A), json(1, B), stop(1)),
    "arguments after their block's end": reply(start(1, use("t1")), stop(1), json(1, A), ...call(2, B)),
    "arguments at the wrong index": reply(start(1, use("t1")), json(0, A), stop(1), ...call(2, B)),
    "thinking and empty arguments in the text's block": [
      opening(),
      text[0],
      delta(0, { type: "thinking_delta", thinking: "Hm." }),
      json(0, ""),
      said,
      ...calls,
      ...ending,
    ],
    "a tool that the server ran itself": reply(
      ...call(1, '{"query":"x"}', { ...use("s"), type: "server_tool_use", name: "web_search" }),
      ...call(2, A),
      ...call(3, B),
    ),
  };
}

function responses(): Bent {
  const usage = { input_tokens: 9, output_tokens: 4 };
  const message = { type: "message", id: "m", content: [{ type: "output_text", text: TEXT }] };
  const call = (id: string, args: string) => ({ type: "function_call", id, call_id: id, name, arguments: args });
  const output = [message, call("a", A), call("b", B)];
  const added = (at: number, item: object) => ({ type: "response.output_item.added", output_index: at, item });
  const done = (at: number, item: object) => ({ type: "response.output_item.done", output_index: at, item });
  const step = (at: number, id: string, type: string, rest: object) => ({
    type: `response.${type}`,
    output_index: at,
    item_id: id,
    ...rest,
  });
  const completed = (items: object[] = []) => ({ type: "response.completed", response: { output: items, usage } });
  const text = [added(0, { ...message, content: [] }), step(0, "m", "output_text.delta", { delta: TEXT })];
  const streamed = (at: number, id: string, args: string, last: object = {}) => [
    added(at, call(id, "")),
    step(at, id, "function_call_arguments.delta", { delta: args }),
    done(at, { ...call(id, args), ...last }),
  ];
  const items = (last?: object) => [
    ...text,
    done(0, message),
    ...streamed(1, "a", A, last),
    ...streamed(2, "b", B, last),
  ];
  const each = (change: (event: any, at: number) => object) => [...items().map(change), completed(output)];
  return {
    "one piece": { object: "response", status: "completed", output, usage },
    "only its last event": [completed(output), "data: [DONE]\n\n"],
    "the calls only in its last event": [...text, done(0, message), completed(output)],
    "the first call only in its last event": [...text, ...streamed(2, "b", B), completed(output)],
    "finished items and no deltas": [...output.map((item, at) => done(at, item)), completed()],
    "no name on a finished call": [...items({ name: "" }), completed()],
    "no arguments on a finished call": [...items({ arguments: "{}" }), completed()],
    "arguments only in an event of their own": [
      ...text,
      ...[A, B].flatMap((args, at) => [
        added(at + 1, call(`c${at}`, "")),
        step(at + 1, `c${at}`, "function_call_arguments.done", { arguments: args }),
      ]),
      completed(),
    ],
    "a new id on each event": each((event, at) => ({
      ...event,
      item_id: event.item_id && `id${at}`,
      item: event.item && { ...event.item, id: `id${at}` },
    })),
    "one index for all items": each((event) => ({ ...event, output_index: 0 })),
    "one id for all calls": each((event) =>
      event.output_index === 0
        ? event
        : { ...event, item_id: "x", item: event.item && { ...event.item, id: "x", call_id: "x" } },
    ),
    "other ids in its last event": [...items(), completed([{ ...message, id: "n" }, call("x", A), call("y", B)])],
    "each call finished twice": [...items(), done(1, output[1]), done(2, output[2]), completed(output)],
    "[DONE] for its last event": [...items(), "data: [DONE]\n\n"],
    "no usage": [...items(), { type: "response.completed", response: { usage: null } }],
  };
}

function gemini(): Bent {
  const usageMetadata = { promptTokenCount: 9, candidatesTokenCount: 4 };
  const chunk = (parts: object[], rest: object = {}) => ({
    candidates: [{ content: { parts }, ...rest }],
    usageMetadata,
  });
  const call = (args: unknown) => ({ functionCall: { name, args } });
  const [text, calls] = [{ text: TEXT }, [A, B].map((args) => call(JSON.parse(args)))];
  const ended = { finishReason: "STOP" };
  return {
    "one piece": chunk([text, ...calls], ended),
    "an empty reason on each chunk": [
      chunk([text], { finishReason: "" }),
      chunk(calls, ended),
      chunk([], { finishReason: "" }),
    ],
    "[DONE] after its end": [chunk([text, ...calls], ended), "data: [DONE]\n\n"],
    "[DONE] for its reason": [chunk([text, ...calls]), "data: [DONE]\n\n"],
    "arguments as text": [chunk([text, call(A), call(B)], ended)],
    "nulls for what is unset": [
      { ...chunk([{ ...text, functionCall: null, thought: null }], { safetyRatings: null }), usageMetadata: null },
      chunk(
        calls.map((part) => ({ ...part, text: null })),
        ended,
      ),
    ],
    "a field of another type beside the calls": [chunk([text]), chunk(calls, { safetyRatings: {} }), chunk([], ended)],
    "the name first, and then the arguments": [
      chunk([text]),
      ...calls.flatMap(({ functionCall: { args } }) => [
        chunk([call({})]),
        chunk([{ functionCall: { name: "", args } }]),
      ]),
      chunk([], ended),
    ],
  };
}

function ollama(): Bent {
  const calls = [A, B].map((args) => ({ id: null, function: { name, arguments: args } }));
  return { "arguments as text, and no ids": { message: { content: TEXT, tool_calls: calls }, done: true } };
}

export const BENT_STREAMS = Object.entries({
  "openai-compatible": chat(),
  anthropic: messages(),
  openai: responses(),
  gemini: gemini(),
  ollama: ollama(),
}).flatMap(([provider, all]) => Object.entries(all).map(([bend, bent]) => ({ provider, bend, bent })));
