import { writeFileSync } from "node:fs";
import { spawnSync } from "node:child_process";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import type { McpServer, McpSignIn } from "../../src/agent/settings.ts";
import { countTokens } from "../../src/context/tokens/count.ts";
import { createEnvironmentFetch } from "../../src/models/endpoint/environment-fetch.ts";
import {
  call,
  calling,
  expectEachExtendsTheLast,
  inTurn,
  rigFor,
  sourceOf,
  until,
  wholeText,
} from "../agent/support/helpers.ts";
import { mcpBench } from "./mcp-bench.ts";
import {
  awkward,
  currentOverHttp,
  currentOverStdio,
  faulty,
  faultyOverHttp,
  listen,
  referenceOverHttp,
  referenceOverStdio,
} from "./mcp-servers.ts";
import { startGeminiServer } from "../support/servers/gemini.ts";

const SUM = { a: 2, b: 3 };
const LONG = "ref/trigger-long-running-operation";
const TRANSPORTS: [string, () => Promise<McpServer>][] = [
  ["stdio", async () => referenceOverStdio],
  ["HTTP", async () => ({ url: (await referenceOverHttp()).url })],
];

describe.each(TRANSPORTS)("the reference MCP server over %s", (_, start) => {
  it("is searched and called without a change to the prefix, and its result is trimmed", async () => {
    const message = sourceOf("value", 1500);
    const turns = [
      call("mcp", { find: "echo" }),
      call("mcp", { call: "ref/get-sum", arguments: SUM }),
      call("mcp", { call: "ref/echo", arguments: { message } }),
    ];
    const rig = await rigFor({
      mcpServers: { ref: await start() },
      respond: inTurn(...turns.map((turn) => calling(turn))),
    });
    expect(await rig.send("Go")).toMatchObject({ reason: "done" });
    const [, found, sum, echoed] = rig.server.requests.map(
      ({ messages }) => messages.findLast(({ role }) => role === "tool")?.content,
    );
    expect(found).toMatch(/ref\/echo: .*\narguments: .*"message"/);
    expect(sum).toContain("is 5");
    expectEachExtendsTheLast(rig.server.requests.slice(0, 3));
    expect(rig.events("result")[2].text).toContain(message);
    expect(countTokens(echoed)).toBeLessThan(countTokens(message) / 4);
    expect(echoed).toContain("recall");
  });

  it("asks before each call that no rule of the user's covers", async () => {
    const { use, find, rights, user } = mcpBench({ ref: await start() });
    rights.approvals = "edits";
    expect((await find("sum")).failure).toBeUndefined();
    expect((await use("ref/get-sum", SUM)).failure).toBe("denied");
    expect(user.asked).toMatchObject([{ kind: "mcp", server: "ref", tool: "get-sum" }]);
    user.answer = () => ({ allow: true });
    expect((await use("ref/get-sum", SUM)).text).toContain("is 5");

    user.answer = () => ({ allow: false });
    const failureWith = async (rule: string) => {
      rights.allowMcpTools = [rule];
      return (await use("ref/get-sum", SUM)).failure;
    };
    for (const rule of ["ref/get-sum", "ref/*"]) expect(await failureWith(rule)).toBeUndefined();
    for (const rule of ["ref/echo", "ref/get", "other/*"]) expect(await failureWith(rule)).toBe("denied");
  });

  it("names what is no text, and helps with a wrong call", async () => {
    const { use } = mcpBench({ ref: await start() });
    expect((await use("ref/get-tiny-image")).text).toMatch(/\[image\/png, \d+ bytes, not shown\]/);
    expect((await use("ref/get-resource-links", { count: 1 })).text).toContain("[link: ");
    expect((await use("ref/get-sum", JSON.stringify(SUM))).text).toContain("is 5");
    expect((await use("ref/get-sum", { a: "2", b: "3" })).text).toContain("is 5");
    expect(await use("ref/get-sum", { a: 1 })).toMatchObject({
      failure: "bad-arguments",
      text: expect.stringContaining("Missing: b"),
    });
    expect((await use("ref/get-sum", { a: "x", b: 1 })).failure).toBe("error");
    const unknown = await use("ref/sum");
    expect([unknown.failure, unknown.text]).toEqual(["unknown-tool", expect.stringContaining("ref/get-sum")]);
    expect((await use("echo")).text).toContain("Servers: ref");
  });

  it("gives up on a silent call", async () => {
    const { use } = mcpBench({ ref: await start() }, { timeoutSeconds: 0.2 });
    const { failure, text } = await use(LONG, { duration: 600, steps: 1 });
    expect([failure, text]).toEqual(["timeout", "MCP server ref did not answer in time. Effects unknown."]);
  });

  it("streams a slow call's progress until Stop, and stays usable", async () => {
    const { use, streamed, stop, newAgent } = mcpBench({ ref: await start() });
    const running = use(LONG, { duration: 100, steps: 200 });
    await until(() => streamed.includes("1/200\n"));
    stop();
    await expect(running).rejects.toMatchObject({ name: "AbortError" });
    expect((await newAgent().call("mcp", { call: "ref/get-sum", arguments: SUM })).text).toContain("is 5");
  });
});

it.each([
  ["stdio", async () => currentOverStdio],
  ["HTTP", currentOverHttp],
])("finds and calls the tool of a server that speaks only 2026-07-28 over %s", async (_, start) => {
  const { find, use } = mcpBench({ now: await start() });
  expect((await find("greet")).text).toContain("now/greet: Greets a region.");
  expect((await use("now/greet", { region: "north" })).text).toBe("Hello, north");
});

describe("many MCP tools", () => {
  it("add at most 200 tokens while 100 are unused", async () => {
    const firstRequest = async (mcpServers: Record<string, McpServer>) => {
      const rig = await rigFor({ mcpServers, respond: inTurn() });
      await rig.send("Go");
      return countTokens(JSON.stringify(rig.server.requests[0].tools)) + rig.events("setup")[0].tokens.system;
    };
    const added = (await firstRequest({ awkward })) - (await firstRequest({}));
    expect(added).toBeGreaterThan(0);
    expect(added).toBeLessThanOrEqual(200);
  });

  it("are all found, across pages", async () => {
    const { find, use } = mcpBench({ awkward });
    expect((await find("")).text.match(/^awkward\//gm)).toHaveLength(100);
    expect((await find("report_96")).text).toMatch(/^awkward\/report_96: .*\narguments: .*period.*$/);
    expect((await use("awkward/report_96")).text).toBe("Ran report_96");
  });
});

describe("an MCP server that bends the protocol", () => {
  it.each([
    ["stdio", async () => faulty],
    ["HTTP with JSON", () => faultyOverHttp("application/json")],
    ["HTTP with events", () => faultyOverHttp("text/event-stream")],
  ])("keeps every tool that has a name usable over %s", async (_, start) => {
    const { find, use } = mcpBench({ faulty: await start() });
    expect((await find("")).text.match(/^faulty\//gm)).toHaveLength(14);
    expect((await find("endless schema")).text).toContain("faulty/endless_schema");
    const schemas = ["no_schema", "union_schema", "odd_schema", "nested_required", "endless_schema"];
    for (const name of ["healthy", ...schemas, "broken_reference", "unkept_promise"]) {
      expect((await use(`faulty/${name}`)).text, name).toBe("fine");
    }
    expect(await use("faulty/bare_error")).toMatchObject({
      failure: "error",
      text: expect.stringContaining("It broke"),
    });
    expect((await use("faulty/new_block")).text).toBe('{"type":"table","cells":[1]}\nfine');
  });

  it("has its structured data sent, and only once", async () => {
    const { use } = mcpBench({ faulty });
    expect((await use("faulty/summary")).text).toBe('Found 1 row\n{"rows":[{"id":7,"owner":"ada"}]}');
    expect((await use("faulty/twice")).text.match(/ada/g)).toHaveLength(1);
    expect((await use("faulty/wrapped")).text).toBe("fine");
  });

  it("has its instructions sent once, when its tools are first wanted", async () => {
    const turns = [call("mcp", { find: "healthy" }), call("mcp", { call: "faulty/healthy" })];
    const rig = await rigFor({ mcpServers: { faulty }, respond: inTurn(...turns.map((turn) => calling(turn))) });
    await rig.send("Go");
    expect(rig.server.requests.map((request) => wholeText(request).split("Dates are in UTC").length - 1)).toEqual([
      0, 1, 1,
    ]);
    expectEachExtendsTheLast(rig.server.requests);
  });
});

it("offers Gemini the arguments as text, since it leaves a free-form object empty", async () => {
  const turns = [JSON.stringify(SUM), SUM].map((args) =>
    calling(call("mcp", { call: "ref/get-sum", arguments: args })),
  );
  const rig = await rigFor({
    start: startGeminiServer,
    model: { provider: "gemini", model: "gemini-2.5-flash" },
    mcpServers: { ref: referenceOverStdio },
    respond: inTurn(...turns),
  });
  await rig.send("Go");
  expect(JSON.stringify(rig.server.requests[0].tools)).toContain('"arguments":{"type":"string"}');
  expect(rig.events("result").map(({ text }) => text)).toEqual(Array(2).fill(expect.stringContaining("is 5")));
});

describe("an MCP server that fails", () => {
  it("is named with its cause, beside the tools of those that work", async () => {
    const closed = await listen(() => {});
    closed.stop();
    const { find } = mcpBench({
      awkward,
      missing: { command: "no-such-program" },
      exits: { command: process.execPath, args: ["-e", "console.error('Set the token'); process.exit(1)"] },
      closed: { url: closed.url },
    });
    let text = "not ready";
    while (text.includes("not ready")) ({ text } = await find("crash"));
    for (const part of ["awkward/crash: ", "no-such-program is not on PATH", "Set the token", "ECONNREFUSED"]) {
      expect(text).toContain(part);
    }
  });

  it("fails a call, and a search that the others cannot answer", async () => {
    const { find, use } = mcpBench({ awkward, missing: { command: "no-such-program" } });
    const forUser = { text: expect.stringContaining("The MCP server missing failed") };
    expect(await use("missing/crash")).toMatchObject({ failure: "error" });
    await use("awkward/report_1");
    expect(await find("crash")).toMatchObject({ failure: undefined, forUser });
    for (const query of ["missing/crash", "zebra"])
      expect(await find(query)).toMatchObject({ failure: "error", forUser });
  });

  it("does not hold up Stop while it never answers", async () => {
    let isAsked = false;
    const { find, stop } = mcpBench({ mute: { url: (await listen(() => void (isAsked = true))).url } });
    const finding = find("");
    await until(() => isAsked);
    stop();
    await expect(finding).rejects.toMatchObject({ name: "AbortError" });
  });

  it.each([
    ["crash", "Out of widgets"],
    ["flood", "more than 16 MB"],
  ])("is started again after a %s", async (name, cause) => {
    const { use } = mcpBench({ awkward });
    expect((await use(`awkward/${name}`)).text).toContain(cause);
    expect((await use("awkward/report_1")).text).toBe("Ran report_1");
  });

  it("ends a call at once when it dies under it", async () => {
    const server = await referenceOverHttp();
    const { use, streamed } = mcpBench({ ref: { url: server.url } }, { timeoutSeconds: 3600 });
    const running = use(LONG, { duration: 100, steps: 200 });
    await until(() => streamed.length > 0);
    server.stop();
    expect((await running).text).toMatch(/^MCP server ref failed/);
  });

  it("gets a new session after it has forgotten the old one", async () => {
    const server = await referenceOverHttp();
    const { use } = mcpBench({ ref: { url: server.url } });
    await use("ref/get-sum", SUM);
    server.sessions.clear();
    expect((await use("ref/get-sum", SUM)).text).toContain("is 5");
  });
});

describe("what an MCP server is given", () => {
  it("is its own variables, and no provider's key", async () => {
    vi.stubEnv("OPENAI_API_KEY", "a-model-key");
    const { text } = await mcpBench({ ref: { ...referenceOverStdio, env: { COLOUR: "teal" } } }).use("ref/get-env");
    expect(text).toContain("teal");
    expect(text).not.toContain("a-model-key");
  });

  it("is its folder and its variables, or else a message that names what is missing", async () => {
    vi.stubEnv("TEAM", "blue");
    const args = [...faulty.args, "${workspaceFolder}/a", "${env:TEAM}", "${TEAM:-red}", "${UNSET_ONE:-x y}", "${1}"];
    const { use, root } = mcpBench({
      faulty: { ...faulty, args, cwd: "${workspaceFolder}/.." },
      unset: { ...faulty, env: { KEY: "${UNSET_ONE}" } },
      nowhere: { ...faulty, cwd: "gone" },
    });
    expect(JSON.parse((await use("faulty/place")).text)).toEqual([
      join(root, ".."),
      `${root}/a`,
      "blue",
      "blue",
      "x y",
      "${1}",
    ]);
    expect((await use("unset/place")).text).toContain("${UNSET_ONE} is no environment variable");
    expect((await use("nowhere/place")).text).toContain(`${join(root, "gone")} does not exist`);
  });

  it("is its envFile and what the user entered for it, which no error shows", async () => {
    const input = async (server: string, id: string) => (server === "lacks" ? undefined : `${server}'s ${id}`);
    const { use, root } = mcpBench(
      {
        ref: { ...referenceOverStdio, envFile: "a.env", env: { KEY: "${input:api-key}" } },
        echo: { command: process.execPath, args: ["-e", "console.error(process.argv[1])", "${input:pin}"] },
        lacks: { command: "${config:node}", envFile: "gone.env", env: { KEY: "${input:api-key}" } },
      },
      { signIn: { input } as McpSignIn },
    );
    writeFileSync(join(root, "a.env"), '\uFEFFCOLOUR="teal"\r\n# Ours\r\nKEY=overridden\r\n');
    expect(JSON.parse((await use("ref/get-env")).text)).toMatchObject({ COLOUR: "teal", KEY: "ref's api-key" });
    expect((await use("echo/any")).text).toMatch(/\[hidden\]$/);
    expect((await use("lacks/any")).text).toMatch(
      /gone.env cannot be read.*api-key\} has no value.*node\} is not supported/,
    );
  });

  it("is the user's proxy", async () => {
    const { port } = new URL((await referenceOverHttp()).url);
    const proxy = await listen(() => {});
    proxy.server.on("connect", (_request, socket) => {
      const onward = connect(Number(port), "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
      socket
        .on("error", () => {})
        .pipe(onward.on("error", () => {}))
        .pipe(socket);
    });
    const fetch = createEnvironmentFetch({ HTTP_PROXY: new URL(proxy.url).origin });
    const { use } = mcpBench({ ref: { url: "http://mcp.invalid/mcp" } }, { fetch });
    expect((await use("ref/get-sum", SUM)).text).toContain("is 5");

    vi.stubEnv("HTTPS_PROXY", proxy.url);
    expect((await mcpBench({ ref: referenceOverStdio }).use("ref/get-env")).text).toContain(proxy.url);
  });

  it("is its headers, which reach neither another origin nor an error's text", async () => {
    const headers = { Authorization: "Bearer a-server-token" };
    const ref = await referenceOverHttp();
    const moved = await listen((_, response) => response.writeHead(307, { location: ref.url }).end());
    const refusing = await listen((request, response) => response.writeHead(400).end(request.headers.authorization));
    expect((await mcpBench({ moved: { url: moved.url, headers } }).find("")).failure).toBe("error");
    expect(ref.headers).toEqual([]);
    expect((await mcpBench({ no: { url: refusing.url, headers } }).find("")).text).toMatch(/Bearer \[hidden\].*400/);

    const { find, close } = mcpBench({ ref: { url: ref.url, headers } });
    await find("");
    await close();
    expect(new Set(ref.headers.map(({ authorization }) => authorization))).toEqual(new Set([headers.Authorization]));
    await until(() => ref.sessions.size === 0);
  });

  it("ends with the conversation, and so do its processes", async () => {
    const { use, close } = mcpBench({ awkward });
    const pids = (await use("awkward/family")).text.split(" ");
    const stateOf = (pid: string) => spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout.trim();
    const alive = () => pids.filter((pid) => /^[^Z]/.test(stateOf(pid)));
    expect(alive()).toHaveLength(2);
    await close();
    expect(alive()).toEqual([]);
  });
});
