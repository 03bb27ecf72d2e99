import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import {
  call,
  calling,
  command,
  inTurn,
  lastText,
  read,
  sourceOf,
  until,
  wholeText,
  write,
} from "../agent/support/helpers.ts";
import { commandLine, PRICES } from "../cli/support.ts";
import { choose, connect } from "./client.ts";
import { findSchemaViolations } from "./schema.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const edit = (path: string, old_string: string, new_string: string) =>
  call("edit_file", { path, old_string, new_string });

describe("an ACP session", () => {
  it("streams a task with its calls, diffs and cost, and another process loads it", async () => {
    const replies = inTurn(
      { reasoning: "Look first.", text: "Reading. ", calls: [read("a.js")] },
      calling(edit("a.js", "b = 2", "b = 3"), command("node -p \"'\\x60'.repeat(3)\" && exit 3")),
      { text: "改好了。" },
    );
    const cli = await commandLine(replies, { "a.js": "let a = 1;\nlet b = 2;\n" });
    const path = join(cli.project, "a.js");
    const client = await connect(cli, {
      spawned: true,
      flags: PRICES,
      handlers: { "session/request_permission": () => choose("allow") },
    });
    const session = await client.open();
    const { stopReason, usage } = await session.prompt("Change b");

    const { input, cacheRead, output } = cli.server.usage;
    expect(stopReason).toBe("end_turn");
    expect(usage).toMatchObject({ inputTokens: input + cacheRead, cachedReadTokens: cacheRead, outputTokens: output });
    expect(client.updates("agent_message_chunk").length).toBeGreaterThan(2);
    expect(client.text()).toBe("Reading. 改好了。");
    expect(client.text("agent_thought_chunk")).toBe("Look first.");
    expect(client.updates("session_info_update")).toMatchObject([{ title: "Change b" }]);
    const calls = client.updates("tool_call");
    expect(calls).toMatchObject([
      { kind: "read", locations: [{ path }] },
      { kind: "edit", locations: [{ path }] },
      { kind: "execute" },
    ]);
    const diff = { type: "diff", path, oldText: "let a = 1;\nlet b = 2;\n", newText: "let a = 1;\nlet b = 3;\n" };
    expect(client.asked().map(({ toolCall }) => toolCall)).toMatchObject([
      { toolCallId: calls[1].toolCallId, content: [diff] },
      { toolCallId: calls[2].toolCallId, kind: "execute" },
    ]);
    const ends = client.updates("tool_call_update").filter(({ status }) => status && status !== "in_progress");
    expect(ends.map(({ status }) => status)).toEqual(["completed", "completed", "failed"]);
    expect(ends[1].content[0]).toEqual(diff);
    expect(ends[2].content[0].content.text).toMatch(/^````\nExit code 3\n```\n+````$/);
    expect(client.updates("usage_update")).toHaveLength(3);
    const { cost, size } = client.updates("usage_update").at(-1);
    expect(await client.close()).toMatchObject({ exitCode: 0, stderr: "" });

    const rows = (await cli.stored("export", session.sessionId)).stdout.split("\n").map((row) => JSON.parse(row));
    expect({ size, ...cost }).toEqual({
      size: 32000,
      currency: "USD",
      amount: expect.closeTo(
        rows.reduce((sum, row) => sum + row.cost, 0),
        8,
      ),
    });
    const report = (await cli.stored("report")).stdout.match(/id="report" type="application\/json">(.*)<\/script>/)![1];
    const { overview } = JSON.parse(report).updates.find(({ type }: any) => type === "dashboard/overview");
    expect(overview.figures.usage).toEqual(cli.server.usage);
    const later = await connect(cli);
    expect((await later.request("session/list", { cwd: cli.project })).sessions).toMatchObject([
      { sessionId: session.sessionId, title: "Change b" },
    ]);
    expect((await later.request("session/list", { cwd: cli.scratch })).sessions).toEqual([]);
    const loaded = await later.open("session/load", { sessionId: session.sessionId });
    expect(later.text("user_message_chunk")).toBe("Change b");
    expect(later.text()).toBe(client.text());
    expect(later.updates("tool_call")).toEqual(calls);
    expect(later.updates("tool_call_update")).toEqual(ends);
    await loaded.prompt("Thanks");
    expect(wholeText(cli.server.requests[3])).toMatch(/Change b[^]*改好了。\nThanks$/);
  });

  it("offers our choices, remembers an always, and runs nothing that was rejected", async () => {
    const cli = await commandLine(
      inTurn(calling(write("no.txt", "x")), calling(write("a.txt", "x")), calling(write("b.txt", "x"))),
    );
    const answers = ["reject", "allow-conversation"];
    const client = await connect(cli, { handlers: { "session/request_permission": () => choose(answers.shift()!) } });
    await (await client.open()).prompt("Go");
    expect(client.asked()).toHaveLength(2);
    expect(client.asked()[0].options[0].kind).toBe("allow_once");
    expect(["no.txt", "a.txt", "b.txt"].filter(cli.has)).toEqual(["a.txt", "b.txt"]);
  });

  it("pauses at a cap even for a client that allows everything", async () => {
    const cli = await commandLine(inTurn());
    const client = await connect(cli, {
      flags: ["--max-run-tokens", "100"],
      handlers: { "session/request_permission": () => choose("allow") },
    });
    expect(await (await client.open()).prompt("Go")).toMatchObject({ stopReason: "max_turn_requests" });
    expect(client.text()).toContain("Raise the cap");
    expect(cli.server.requests).toEqual([]);
  });

  it("switches the mode, the model and the effort of one session only", async () => {
    const models = { "/v1/models": { data: [{ id: "m" }, { id: "large", context_length: 64000 }] } };
    const cli = await commandLine(inTurn(calling(write("a.txt", "x"))), {}, models);
    const client = await connect(cli, { flags: ["--yes"] });
    const [session, other] = [await client.open(), await client.open()];
    await client.request("session/set_mode", { sessionId: session.sessionId, modeId: "plan" });
    await session.set("model", "large");
    const { configOptions } = await session.set("effort", "high");
    expect(configOptions.map(({ currentValue }: any) => currentValue)).toEqual(["plan", "large", "high"]);
    expect((await session.set("model", "huge")).error.message).toContain("Choose from: m, large");
    await session.prompt("Go");
    expect(join(cli.project, "a.txt")).not.toExist();
    expect(cli.server.requests[0]).toMatchObject({ model: "large", reasoning_effort: "high" });
    expect(client.updates("usage_update")[0].size).toBe(64000);
    await other.prompt("Go");
    expect(cli.server.requests.at(-1).model).toBe("m");
  });

  it("has /pin, /unpin, /fold and /tokens, and the project's skills and prompts", async () => {
    const summary = { text: "Goal: fix the issue.\nDone so far: two files were read.\nNext step: wait for the user." };
    const cli = await commandLine(
      inTurn(calling(read("big.js")), calling(read("notes.txt")), { text: "Done." }, summary),
      {
        "big.js": sourceOf("big", 150),
        "notes.txt": "Notes",
        "规则 1.md": "PINNED TEXT",
        ".claude/commands/fix.md": "Fix issue $ARGUMENTS now.",
        ".claude/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Deploys\n---\nUse the script.",
      },
    );
    const client = await connect(cli);
    const session = await client.open();
    await until(() => client.updates("available_commands_update").length > 0);
    const names = client.updates("available_commands_update")[0].availableCommands.map(({ name }: any) => name);
    expect(names).toEqual(expect.arrayContaining(["pin", "unpin", "fold", "tokens", "deploy", "fix"]));

    await session.prompt("/pin ", {
      type: "resource_link",
      name: "rules",
      uri: pathToFileURL(join(cli.project, "规则 1.md")).href,
    });
    expect((await session.prompt("/pin gone.md")).error.message).toContain("gone.md");
    await session.prompt("/fix 77");
    expect(wholeText(cli.server.requests[0])).toMatch(/PINNED TEXT[^]*Fix issue 77 now\.$/);
    await session.prompt("/unpin 规则 1.md");
    await session.prompt("/fold");
    await session.prompt("/tokens");
    const total = Object.values(cli.server.usage).reduce((sum, count) => sum + count);
    expect(client.text()).toMatch(/Folded the next request from/);
    expect(client.text()).toContain(`has used ${total.toLocaleString("en")} tokens`);
    await session.prompt("Go on");
    expect(wholeText(cli.server.requests.at(-1))).not.toMatch(/PINNED TEXT|big77|\/tokens/);
  });

  it("leaves a command's name to the user's own prompt, and offers the command under a prefix", async () => {
    const cli = await commandLine(inTurn(), { ".claude/commands/tokens.md": "List the design tokens." });
    const client = await connect(cli);
    const session = await client.open();
    await session.prompt("/tokens");
    await session.prompt("/tokenfold:tokens");
    expect(cli.server.requests.map(wholeText)).toEqual([expect.stringMatching(/List the design tokens\.$/)]);
    expect(client.text()).toContain("This conversation has used");
    const names = client.updates("available_commands_update")[0].availableCommands.map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining(["tokens", "tokenfold:tokens"]));
  });

  it("sends images and mentions, and asks before a mentioned secret", async () => {
    const cli = await commandLine(inTurn(), {
      "a.txt": "one\ntwo\nthree\n",
      "b.txt": "typed mention",
      ".env": "KEY=hunter2hunter2",
    });
    const client = await connect(cli, { handlers: { "session/request_permission": () => choose("reject") } });
    const resource = (uri: string, text: string) => ({ type: "resource", resource: { uri, text } });
    const uri = (name: string) => pathToFileURL(join(cli.project, name)).href;
    await (
      await client.open()
    ).prompt(
      "Compare ",
      resource(`${uri("a.txt")}#L2:2`, "two\n"),
      " with @b.txt and @gone.txt",
      resource("untitled:1", "never saved"),
      resource(uri(".env"), "KEY=hunter2hunter2"),
      { type: "image", mimeType: "image/png", data: PNG },
    );
    const sent = JSON.stringify(cli.server.requests[0].messages.slice(1));
    for (const part of ["Compare a.txt:2-2 with", "\\ntwo", "typed mention", "never saved", PNG])
      expect(sent).toContain(part);
    expect(sent).not.toMatch(/three|hunter2/);
    expect(client.asked()[0].toolCall.title).toContain(".env may hold secrets");
    expect(client.text()).toContain("@gone.txt adds nothing");
  });

  it("uses the client's MCP servers", async () => {
    const dump = call("mcp", { call: "files/dump", arguments: { path: "a.txt" } });
    const cli = await commandLine(inTurn(calling(dump)), { "a.txt": "from the server" });
    const client = await connect(cli, { handlers: { "session/request_permission": () => choose("allow") } });
    const server = {
      name: "files",
      command: process.execPath,
      args: [resolve("test/agent/support/file-server.mjs")],
      env: [],
    };
    await (await client.open("session/new", { mcpServers: [server] })).prompt("Go");
    expect(lastText(cli.server.requests[1])).toContain("from the server");
  });

  it("shows the checklist as a plan, and puts the model's question as choices or as a form", async () => {
    const ask = calling(call("ask", { question: "Which?", choices: ["Red", "Blue"] }));
    const checklist = calling(call("checklist", { steps: ["[x] Look", "[ ] Paint"] }));
    const cli = await commandLine(inTurn(checklist, ask, { text: "Done." }, ask));
    const plain = await connect(cli, { handlers: { "session/request_permission": () => choose("answer-2") } });
    await (await plain.open()).prompt("Go");
    expect(plain.updates("plan")[0].entries).toMatchObject([
      { content: "Look", status: "completed" },
      { content: "Paint", status: "in_progress" },
    ]);
    expect(plain.updates("plan")[1].entries).toEqual([]);
    expect(plain.asked()[0].options.map(({ name }: any) => name)).toEqual(["Let the agent decide", "Red", "Blue"]);
    expect(lastText(cli.server.requests[2])).toContain("Blue");
    await plain.close();

    const handlers = { "elicitation/create": () => ({ action: "accept", content: { words: "Green" } }) };
    await (await (await connect(cli, { capabilities: { elicitation: { form: {} } }, handlers })).open()).prompt("Go");
    expect(lastText(cli.server.requests[4])).toContain("Green");
  });
});

describe("the client's files", () => {
  async function editWith(onDisk: string, inClient: string, ...more: ReturnType<typeof calling>[]) {
    const cli = await commandLine(inTurn(calling(read("a.txt")), calling(edit("a.txt", "one", "1")), ...more), {
      "a.txt": onDisk,
    });
    const client = await connect(cli, {
      flags: ["--yes"],
      capabilities: { fs: { readTextFile: true, writeTextFile: true } },
      handlers: {
        "fs/read_text_file": () => ({ content: inClient }),
        "fs/write_text_file": ({ path, content }) => (writeFileSync(path, (inClient = content)), {}),
      },
    });
    await (await client.open()).prompt("Go");
    return cli;
  }

  it("reads and keeps what the user has not saved", async () => {
    const cli = await editWith("one\n", "one\nunsaved\n");
    expect(lastText(cli.server.requests[1])).toContain("unsaved");
    expect(cli.read("a.txt")).toBe("1\nunsaved\n");
  });

  it("keeps the BOM and CRLF that a client drops, and is not misled by one that reloads late", async () => {
    const cli = await editWith("\uFEFFone\r\ntwo\r\n", "one\ntwo\n", calling(edit("a.txt", "two", "2")));
    expect(cli.read("a.txt")).toBe("\uFEFF1\r\n2\r\n");
  });
});

it("the schema check refuses a malformed update", () => {
  const update = { sessionUpdate: "tool_call", toolCallId: "1", title: "t", kind: "walk" };
  const message = { jsonrpc: "2.0", method: "session/update", params: { sessionId: "s", update } };
  expect(findSchemaViolations([message], new Map())).toHaveLength(1);
});
