import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { listCalls, joinText } from "../../src/conversation/content.ts";
import { findTextCalls } from "../../src/models/checks/text-calls.ts";
import { splitThoughts } from "../../src/models/checks/thoughts.ts";
import { CallAssembler } from "../../src/models/wires/calls.ts";
import { startAnthropicServer } from "../support/servers/anthropic.ts";
import { startResponsesServer } from "../support/servers/responses.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { STAND_INS } from "../support/servers/providers.ts";
import { sse } from "../support/servers/server.ts";
import { listen } from "../tools/mcp-servers.ts";
import { A, answerOf, B, BENT_STREAMS, TEXT } from "./bent-streams.ts";
import { ask, connect, failureOf, firstFailure, kept, READ_FILE, requestOf, turnOf } from "./support.ts";

const DONE = "data: [DONE]\n\n";
const USAGE = sse({ choices: [], usage: { prompt_tokens: 9, completion_tokens: 2 } });
const chunk = (delta: object, finish_reason?: string) => ({ choices: [{ delta, finish_reason }] });
const HI = chunk({ content: "Hi" });
const STOP = chunk({}, "stop");

const streamOf = (body: string) => ({ status: 200, body, headers: { "content-type": "text/event-stream" } });

/** A server that answers every request with these bytes. */
async function serving(body: string, settings = {}) {
  const server = await kept(startChatServer({ respond: () => streamOf(body) }));
  return { server, model: await connect(server.url, settings) };
}

describe("the pieces of streamed calls", () => {
  const piece = (index: number | undefined, id: string | undefined, name: string | undefined, args?: unknown) => ({
    index,
    id,
    function: { name, arguments: args },
  });
  const _ = undefined;
  const R = "read_file";

  it.each([
    ["no index", [piece(_, "1", R, '{"path"'), piece(_, _, _, ':"a"}'), piece(_, "2", R, B)], [A, B]],
    ["neither index nor id", [piece(_, _, R, A), piece(_, _, R, B)], [A, B]],
    ["one index for all", [piece(0, "1", R, A), piece(0, "2", R, ""), piece(0, _, _, B)], [A, B]],
    ["one index and no ids", [piece(0, "", R, A), piece(0, "", R, B)], [A, B]],
    ["one id for all", [piece(0, "1", R, ""), piece(0, "1", _, A), piece(1, "1", R, ""), piece(1, "1", _, B)], [A, B]],
    ["a head at the wrong index", [piece(0, "1", R, A), piece(0, "2", R, ""), piece(1, _, _, B)], [A, B]],
    [
      "calls that interleave",
      [piece(1, "1", R, ""), piece(2, "2", R, ""), piece(2, _, _, B), piece(1, _, _, A)],
      [A, B],
    ],
    ["a new id on each piece", [piece(0, "1", R, ""), piece(0, "2", R, '{"path"'), piece(0, "3", _, ':"a"}')], [A]],
    ["the name on each piece", [piece(0, "1", R, '{"path"'), piece(0, "", R, ':"a"}')], [A]],
    ["the name in pieces", [piece(0, "1", "read_"), piece(0, _, "file"), piece(0, _, "", A)], [A]],
    ["the name last", [piece(0, "1", _, A), piece(0, _, R, "")], [A]],
    ["arguments as an object", [piece(0, "1", R, { path: "a" })], [A]],
    ["arguments encoded twice", [piece(0, "1", R, JSON.stringify(A))], [A]],
    ["an empty object first", [piece(0, "1", R, "{}"), piece(0, _, _, '{"path"'), piece(0, _, _, ':"a"}')], [A]],
    ["an empty object last", [piece(0, "1", R, A), piece(0, _, _, "{}")], [A]],
    ["all the arguments so far", [piece(0, "1", R, '{"pa'), piece(0, _, _, '{"path":'), piece(0, _, _, A)], [A]],
    ["the whole call again", [piece(0, "1", R, '{"path"'), piece(0, _, _, ':"a"}'), piece(0, "1", R, A)], [A]],
    ["one call at several indexes", [piece(0, "1", R, ""), piece(1, "1", R, A), piece(2, "1", R, A)], [A]],
    [
      "a namespace or a token on the name",
      [piece(0, "1", `functions.${R}`, A), piece(1, "2", `${R}<|channel|>json`, B)],
      [A, B],
    ],
    ["a piece with nothing in it", [piece(0, "1", R, A), piece(1, "", "", "")], [A]],
  ])("are joined despite %s", async (__, pieces, expected) => {
    const { model } = await serving([...pieces.map((one) => chunk({ tool_calls: [one] })), STOP].map(sse).join(""));
    const calls = listCalls((await ask(model)).parts);
    expect(calls.map((call) => [call.name, call.arguments])).toEqual(expected.map((args) => [R, args]));
    expect(new Set(calls.map((call) => call.id)).size).toBe(calls.length);
  });

  it("come out as they went in, however a faithful server cuts them", () => {
    const args = fc.dictionary(
      fc.constantFrom("a", "b"),
      fc.oneof(fc.constantFrom({}, { a: {} }, "{}", "}{"), fc.jsonValue()),
    );
    const property = fc.property(
      fc.array(args, { minLength: 1, maxLength: 3 }),
      fc.integer({ min: 1, max: 7 }),
      (all, size) => {
        const assembler = new CallAssembler();
        const written = all.map((one) => JSON.stringify(one));
        for (const [index, text] of written.entries()) {
          assembler.add(piece(index, `id${index}`, R, ""));
          for (let at = 0; at < text.length; at += size) assembler.add(piece(index, _, _, text.slice(at, at + size)));
        }
        expect(assembler.listCalls().map((call) => call.arguments)).toEqual(written);
      },
    );
    fc.assert(property, { seed: 3, numRuns: 1000 });
  });
});

describe("a stream of Chat Completions", () => {
  const line = (event: object) => JSON.stringify(event);

  it.each([
    ["no finish_reason", sse(HI) + USAGE + DONE],
    ["no [DONE]", sse(HI) + sse(STOP)],
    ["an empty finish_reason on each chunk", sse(chunk({ content: "Hi" }, "")) + sse(chunk({}, "eos_token")) + DONE],
    ["no blank lines", `data: ${line(HI)}\ndata:${line(STOP)}\ndata: [DONE]`],
    [
      "CRLF, a BOM, comments and pings",
      `\uFEFF: wait\r\n\r\ndata: ping\r\n\r\ndata: ${line(HI)}\r\n\r\ndata: ${line(STOP)}\r\n\r\n`,
    ],
    ["lines of JSON", `${line(HI)}\n${line(STOP)}\n`],
    ["one indented piece", JSON.stringify({ choices: [{ message: { content: "Hi" } }] }, null, 2)],
    [
      "the whole message again at the end",
      sse(HI) + sse({ choices: [{ message: { content: "Hi" }, finish_reason: "stop" }] }),
    ],
    [
      "content in parts",
      sse(
        chunk(
          {
            content: [
              { type: "thinking", thinking: [{ text: "Hm" }] },
              { type: "text", text: "Hi" },
            ],
          },
          "stop",
        ),
      ),
    ],
    [
      "nulls and an empty error",
      sse({ choices: null, error: null }) + sse({ ...HI, error: { code: 0, message: "" } }) + sse(STOP),
    ],
  ])("is an answer with %s", async (_, body) => {
    const { server, model } = await serving(body);
    const { parts, finish } = await ask(model);
    expect([joinText(parts), finish, server.requests.length]).toEqual(["Hi", "complete", 1]);
  });

  it("has its usage read from a choice, or after [DONE], and its legacy call", async () => {
    const usage = { prompt_tokens: 9, completion_tokens: 5, completion_tokens_details: { reasoning_tokens: 3 } };
    const call = chunk({ function_call: { name: "read_file", arguments: "{}" } });
    const inChoice = await serving(
      sse(call) + sse({ choices: [{ delta: {}, finish_reason: "function_call", usage }] }),
    );
    expect(await ask(inChoice.model)).toMatchObject({
      parts: [{ name: "read_file" }],
      usage: { input: 9 },
      reasoning: 3,
    });
    expect((await ask((await serving(sse(HI) + DONE + USAGE)).model)).usage?.input).toBe(9);
  });

  it.each([
    ["cut", "ends without a word", sse(HI) + USAGE],
    ["cut", "goes on after a stop, and then ends", sse(HI) + sse(STOP) + sse(HI)],
    ["cut", "ends within an event", `${sse(HI)}data: {"choi`],
    [
      "cut",
      "is closed within a call",
      sse(chunk({ tool_calls: [{ function: { name: "read_file", arguments: '{"pa' } }] })) + DONE,
    ],
    ["server", "ends for lack of resources", sse(chunk({ content: "Hi" }, "insufficient_system_resource")) + DONE],
    ["server", "has an error event", `${sse(HI)}event: error\ndata: Upstream died\n\n${DONE}`],
    ["server", "has an error field", `${sse(HI)}error: {"code":500,"message":"Slot lost"}\n\n${DONE}`],
    [
      "rate-limit",
      "has an error in a choice",
      sse({ choices: [{ error: { code: 429, message: "Slow down" } }] }) + DONE,
    ],
    ["billing", "has MiniMax's status", sse({ base_resp: { status_code: 1008, status_msg: "insufficient balance" } })],
    ["overflow", "ends at a full window", sse(chunk({}, "model_context_window_exceeded")) + DONE],
    [
      "malformed",
      "hides a malformed call",
      sse({ choices: [{ finish_reason: "stop", native_finish_reason: "MALFORMED_FUNCTION_CALL" }] }),
    ],
  ])("fails as %s where it %s", async (kind, _, body) => {
    expect((await firstFailure((await serving(body)).model)).error.kind).toBe(kind);
  });

  it.each([
    ["refused", sse(chunk({ content: "Hi" }, "sensitive"))],
    ["refused", sse(chunk({ refusal: "No." }, "stop"))],
    ["length", sse(chunk({ content: "Hi" }, "length")) + sse(STOP)],
    ["length", sse(HI) + USAGE + DONE],
  ])("is no answer where it ends as %s", async (finish, body) => {
    expect((await ask((await serving(body, { maxOutput: 2 })).model)).finish).toBe(finish);
  });
});

it.each(BENT_STREAMS)("reads a reply on $provider with $bend, and sends it back", async ({ provider, bent }) => {
  const { start, model: id, ...standIn } = STAND_INS.find((candidate) => candidate.provider === provider)!;
  const server = await kept(start({ respond: (_, index) => (index === 0 ? answerOf(bent) : { text: "Done." }) }));
  const model = await connect(server.url, { ...standIn, model: id });
  const { parts, finish } = await ask(model);
  expect([joinText(parts), finish]).toEqual([TEXT, "complete"]);
  expect(listCalls(parts).map((call) => call.name + call.arguments)).toEqual([`read_file${A}`, `read_file${B}`]);
  await ask(model, requestOf("hi", ...turnOf(model, parts)));
  expect([server.requests.length, server.refusals]).toEqual([2, []]);
});

describe("a call that went astray in the server", () => {
  const CALL = "<tool_call><function=read_file><parameter=path>a</parameter></function></tool_call>";

  it.each([
    [/announced a tool call/, sse(chunk({}, "tool_calls"))],
    [/inside its reasoning/, sse(chunk({ reasoning_content: `I will read it.\n${CALL}\n` }, "stop"))],
    [/Invalid diff/, sse({ error: { code: 500, message: "Invalid diff: now finding less tool calls!" } })],
  ])("is not run or sent again unchanged, and its cause is named: %s", async (cause, body) => {
    const { model, server } = await serving(body, { parseTextCalls: true });
    expect(await failureOf(ask(model))).toMatchObject({ kind: "malformed", message: expect.stringMatching(cause) });
    expect(server.requests).toHaveLength(1);
  });

  it("can be asked for in one piece, where the server then refuses the options of a stream", async () => {
    const refusal = { status: 400, body: { message: "Stream options can only be defined when `stream=True`." } };
    const message = { tool_calls: [{ function: { name: "read_file", arguments: A } }] };
    const respond = (body: any) => (body.stream_options ? refusal : answerOf({ choices: [{ message }] }));
    const server = await kept(startChatServer({ respond }));
    const { parts } = await ask(await connect(server.url, { extraBody: { stream: false } }));
    expect(server.requests.at(-1)).toMatchObject({ stream: false });
    expect(listCalls(parts)).toHaveLength(1);
  });

  it("is noted beside an answer", async () => {
    const { parts, progress } = await ask((await serving(sse(chunk({ content: "Hi" }, "tool_calls")))).model);
    expect(joinText(parts)).toBe("Hi");
    expect(progress).toContainEqual(expect.objectContaining({ text: expect.stringContaining("sent none") }));
  });

  it.each([
    ['{"path":"a\n\tb\\n"}', { path: "a\n\tb\n" }],
    [String.raw`{"path":"\d+\.\"x\""}`, { path: String.raw`\d+\."x"` }],
    [String.raw`{"path": \n["a",]\n}`, { path: ["a"] }],
    [
      String.raw`{'path': 'it\'s "True",}', 'all': True, 'limit': None}`,
      { path: `it's "True",}`, all: true, limit: null },
    ],
  ])("is mended from %s", async (written, meant) => {
    const calls = [{ function: { name: "read_file", arguments: written } }];
    const { model } = await serving(sse(chunk({ tool_calls: calls }, "tool_calls")));
    expect(JSON.parse(listCalls((await ask(model)).parts)[0].arguments)).toEqual(meant);
  });

  it("is read from Gemma's own tokens", async () => {
    const content = String.raw`<|tool_call>call:read_file{path:<|"|>"a\n"<|"|>,limit:2}<tool_call|>`;
    const { model } = await serving(sse(chunk({ content }, "stop")), { parseTextCalls: true });
    expect((await ask(model)).parts).toMatchObject([{ arguments: JSON.stringify({ path: '"a\\n"', limit: 2 }) }]);
  });

  it("is made though the server never closes its stream", async () => {
    const calls = [{ function: { name: "read_file", arguments: A } }];
    const { url } = await listen((request, response) => {
      if (request.method !== "POST") return void response.writeHead(404).end();
      response.write(sse(chunk({ tool_calls: calls }, "tool_calls")) + USAGE);
    });
    expect((await ask(await connect(url))).parts).toMatchObject([{ arguments: A }]);
  });

  it.each([
    String.raw`{"path":"C:\new\dir"}`,
    String.raw`{"path":"it\'s"}`,
    '{"path":"a"',
    '{"path":"a "b" c"}',
    '{"limit":1 2}',
    `${A}{"path":"b`,
    `${A},"limit":1}`,
    '{"path":{"path":"a"}',
    '{"path":"b"{"path":"a"}',
  ])("is not guessed from %s", async (written) => {
    const calls = [{ function: { name: "read_file", arguments: written } }];
    const { model } = await serving(sse(chunk({ tool_calls: calls }, "tool_calls")));
    expect((await ask(model)).parts).toMatchObject([{ arguments: written }]);
  });
});

describe("a stream of another protocol", () => {
  const through = async (provider: "openai" | "anthropic", events: object[]) => {
    const start = provider === "openai" ? startResponsesServer : startAnthropicServer;
    return connect((await kept(start({ respond: () => answerOf(events) }))).url, { provider });
  };
  const opening = (id: string) => ({ type: "message_start", message: { id } });
  const block = (index: number, content: object) => ({ type: "content_block_start", index, content_block: content });
  const said = block(0, { type: "text", text: "Hi" });
  const delta = { type: "response.output_text.delta", delta: "Hi" };
  const failed = { type: "response.failed", response: { error: { code: "server_error", message: "It broke" } } };

  it.each([
    ["anthropic", "cut", [opening("a"), said, "data: [DONE]\n\n"]],
    ["anthropic", "cut", [opening("a"), said, opening("b"), said, { type: "message_stop" }]],
    ["anthropic", "server", [said, { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }]],
    ["openai", "cut", [delta, "data: [DONE]\n\n"]],
    ["openai", "server", [delta, failed]],
    ["openai", "rate-limit", [delta, { type: "error", code: "rate_limit_exceeded", message: "Slow down" }]],
  ] as [provider: "openai", kind: string, events: object[]][])(
    "fails on %s as %s (%#)",
    async (provider, kind, events) => {
      expect((await firstFailure(await through(provider, events))).error.kind).toBe(kind);
    },
  );

  it("keeps signed reasoning in its place among the calls, on Messages", async () => {
    const blocks = [
      { type: "thinking", thinking: "", signature: "one" },
      { type: "tool_use", id: "a", name: "read_file" },
      { type: "redacted_thinking", data: "two" },
      { type: "tool_use", id: "b", name: "read_file" },
    ];
    const events = [...blocks.map((content, at) => block(at, content)), { type: "message_stop" }];
    expect((await ask(await through("anthropic", events))).parts).toMatchObject([
      { opaque: { anthropic: { signature: "one" } } },
      { id: "a" },
      { opaque: { anthropic: { redactedData: "two" } } },
      { id: "b" },
    ]);
  });

  it("keeps encrypted reasoning that comes only in the last event, with the id that it has there", async () => {
    const call = { type: "function_call", call_id: "a", name: "read_file", arguments: A };
    const output = [{ type: "reasoning", id: "last", encrypted_content: "sealed" }, call];
    const events = [
      { type: "response.output_item.added", item: { type: "reasoning", id: "first", encrypted_content: "half" } },
      { type: "response.output_item.done", item: call },
      { type: "response.completed", response: { output } },
    ];
    expect((await ask(await through("openai", events))).parts).toMatchObject([
      { opaque: { openai: { itemId: "last", reasoningEncryptedContent: "sealed" } } },
      { id: "a" },
    ]);
  });

  it("keeps its call and its reasoning on Responses without indexes or ids, as llama.cpp sends it", async () => {
    const [thought, call] = [
      { type: "reasoning", id: "rs", encrypted_content: "" },
      { type: "function_call", call_id: "fc", name: "read_file" },
    ];
    const events = [
      { type: "response.created", response: { id: "r" } },
      { type: "response.output_item.added", item: thought },
      { type: "response.reasoning_text.delta", item_id: "rs", delta: "Hm." },
      { type: "response.output_item.added", item: call },
      { type: "response.function_call_arguments.delta", item_id: "fc", delta: "{}" },
      { type: "response.output_item.done", item: thought },
      { type: "response.output_item.done", item: { ...call, arguments: "{}" } },
      { type: "response.completed", response: { id: "r" } },
    ];
    const server = await kept(startResponsesServer({ respond: () => streamOf(events.map(sse).join("")) }));
    expect(await ask(await connect(server.url, { provider: "openai" }))).toMatchObject({
      parts: [
        { type: "reasoning", text: "Hm." },
        { id: "fc", name: "read_file", arguments: "{}" },
      ],
      finish: "complete",
    });
  });

  it("keeps its call and its usage on Messages without a closed block or a reason, and with zeros at the end", async () => {
    const events = [
      { type: "message_start", message: { usage: { input_tokens: 9, output_tokens: 0 } } },
      {
        type: "content_block_start",
        index: 0,
        content_block: { type: "tool_use", id: "t", name: "read_file", input: {} },
      },
      { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: '{"path":"a"}' } },
      { type: "message_delta", delta: {}, usage: { input_tokens: 0, output_tokens: 4 } },
      { type: "message_stop" },
    ];
    const server = await kept(startAnthropicServer({ respond: () => streamOf(events.map(sse).join("")) }));
    expect(await ask(await connect(server.url, { provider: "anthropic" }))).toMatchObject({
      parts: [{ name: "read_file", arguments: '{"path":"a"}' }],
      finish: "complete",
      usage: { input: 9, output: 4 },
    });
  });
});

describe("reasoning in the text", () => {
  const CALL = '<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>';
  const MUSING = `I could ${CALL} but no.`;

  it.each(STAND_INS)("is never an answer or a call on $provider", async ({ provider, model: id, start }) => {
    const server = await kept(start({ respond: () => ({ text: `<think>${MUSING}</think>\n\nNothing to do.` }) }));
    const model = await connect(server.url, { provider, model: id, parseTextCalls: true });
    const { parts, progress } = await ask(model);
    expect(parts).toMatchObject([
      { type: "reasoning", text: MUSING },
      { type: "text", text: "Nothing to do." },
    ]);
    expect(progress.map((event) => (event.type === "text" ? event.delta : "")).join("")).toBe("Nothing to do.");
    await ask(model, requestOf("hi", ...turnOf(model, parts), "And?"));
    expect(server.refusals).toEqual([]);
  });

  it.each([
    [`${MUSING}\n</think>\nDone.`, "Done."],
    [`\n<thinking>${MUSING}</thinking>Done.`, "Done."],
    [`◁think▷${MUSING}◁/think▷Done.`, "Done."],
    [`First. <think>${MUSING}</think>Done.`, "First. Done."],
    [`<think>The tag \`</think>\` ends this. ${MUSING}</think>Done.`, "Done."],
    [`Well <think>${MUSING}</think>done.`, "Well done."],
    [`<think>${MUSING}`, ""],
  ])("is found in %j", (text, answer) => {
    expect(splitThoughts(text)).toEqual({ thoughts: expect.stringContaining(CALL), answer });
  });

  it.each([
    "Strip `<think>` and `</think>`.",
    "Wrap it in <think> and </think> tags.",
    "```\n<think>x</think>\n```",
    "Split at </think> first.",
    "Fixed.\n<think> tags are now cut.",
  ])("is not found in %j", (text) => expect(splitThoughts(text)).toBeUndefined());

  it.each(["<think>", "a <think> ", "<think></think>", " </think> ", "```\n"])(
    "is looked for in megabytes of %j",
    (piece) => {
      expect(splitThoughts(piece.repeat(200_000))?.answer ?? "").toBe("");
    },
  );

  it("goes back in the text, and a call after it is made", async () => {
    const server = await kept(startChatServer({ respond: () => ({ text: `<think>Look.</think>${CALL}` }) }));
    const model = await connect(server.url, { parseTextCalls: true });
    const { parts } = await ask(model);
    await ask(model, requestOf("hi", ...turnOf(model, parts)));
    expect(server.requests[1].messages[2]).toMatchObject({ content: "<think>\nLook.\n</think>\n\n", tool_calls: [{}] });
  });

  it("is not kept as the answer of a stopped reply", async () => {
    const server = await kept(startChatServer({ respond: () => ({ text: `<think>${MUSING}`, end: "hang" }) }));
    const stop = new AbortController();
    const call = ask(await connect(server.url), requestOf("hi"), {
      signal: stop.signal,
      onProgress: () => stop.abort(),
    });
    expect((await failureOf(call)).details.partial?.parts).toMatchObject([{ type: "reasoning" }]);
  });
});

it.each([
  '<｜DSML｜function_calls><｜DSML｜invoke name="read_file"><｜DSML｜parameter name="path" string="true">a</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜function_calls>',
  '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path":"a"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
  '<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|><|tool_calls_section_end|>',
  "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
  '[TOOL_CALLS]read_file[ARGS]{"path":"a"}',
  "[read_file(path='a')]",
  "<tool_call>{'name': 'read_file', 'arguments': {'path': 'a'}}</tool_call>",
  '<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path":"a"}<|call|>',
])("finds a call in a model's own tokens: %s", (text) => {
  expect(findTextCalls(text, [READ_FILE])).toEqual({
    calls: [{ name: "read_file", arguments: '{"path":"a"}' }],
    rest: "",
  });
});
