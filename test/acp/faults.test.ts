import { describe, expect, it } from "vitest";
import { LIMITS } from "../../src/limits.ts";
import { calling, inTurn, node, until, wholeText, write } from "../agent/support/helpers.ts";
import { commandLine } from "../cli/support.ts";
import { runTokenfold } from "../support/command-line.ts";
import { connect } from "./client.ts";

const SLEEP = node("fs.appendFileSync('pid', '' + process.pid); setTimeout(() => {}, 90000)");

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe("an ACP client that misbehaves", () => {
  it.each(["closes both pipes", "sends SIGTERM"])(
    "%s in mid-call: no process is left, and the log resumes",
    async (how) => {
      const cli = await commandLine(inTurn(calling(SLEEP)));
      const client = await connect(cli, { spawned: true, flags: ["--yes"] });
      const session = await client.open();
      void session.prompt("Go");
      const pid = Number(await until(() => cli.has("pid") && cli.read("pid")));
      if (how === "sends SIGTERM") client.agent.kill("SIGTERM");
      else for (const pipe of [client.agent.stdout, client.agent.stdin]) pipe.destroy();
      expect(await client.agent).toMatchObject({ exitCode: 0, stderr: "" });
      await until(() => !isAlive(pid));

      expect(await cli.json("Go on", "--continue")).toMatchObject({ id: session.sessionId, status: "done" });
      expect(wholeText(cli.server.requests[1])).toMatch(/Interrupted[^]*Go on$/);
      expect(cli.read("pid")).toBe(String(pid));
    },
  );

  it("cancels during a question that it never answers, then goes on", async () => {
    const cli = await commandLine(inTurn(calling(write("a.txt", "x"))));
    const client = await connect(cli, { handlers: { "session/request_permission": () => new Promise(() => {}) } });
    const session = await client.open();
    const turn = session.prompt("Go");
    await until(() => client.asked().length > 0);
    session.cancel();
    expect(await turn).toMatchObject({ stopReason: "cancelled" });
    expect(client.updates("tool_call_update").at(-1).status).toBe("failed");
    expect(`${cli.project}/a.txt`).not.toExist();
    expect(await session.prompt("Never mind")).toMatchObject({ stopReason: "end_turn" });
  });

  it("cancels right behind its prompt, and during a silent stream", async () => {
    const cli = await commandLine(() => ({ text: "Half", end: "hang" }));
    const client = await connect(cli);
    const session = await client.open();
    const first = session.prompt("Go");
    session.cancel();
    expect(await first).toMatchObject({ stopReason: "cancelled" });
    const second = session.prompt("Again");
    await until(() => client.text() !== "");
    session.cancel();
    expect(await second).toMatchObject({ stopReason: "cancelled" });
  });

  it("gets an error that names the cause for each bad message, and the session lives on", async () => {
    const cli = await commandLine(inTurn({ status: 401, body: { error: { message: "No such key" } } }));
    const client = await connect(cli);
    const session = await client.open();
    client.agent.stdin.write("{not json\n\n[]\r\n");
    const errors = [
      await client.request("session/walk", {}),
      await client.request("session/prompt", { sessionId: session.sessionId }),
      await client.request("session/prompt", { sessionId: "gone", prompt: [] }),
      await client.open("session/load", { sessionId: "../gone" }),
      await client.request("session/new", { cwd: "relative", mcpServers: [] }),
      await client.request("session/new", { cwd: `${cli.project}/gone`, mcpServers: [] }),
      await session.prompt(" "),
      await session.prompt("See", { type: "image", mimeType: "image/tiff", data: "AAAA" }),
      await session.prompt("Go"),
    ].map(({ error }) => `${error.code} ${error.message}`);
    const causes = [
      /-32601.*session\/walk/,
      /-32602/,
      /-32002.*"gone"/,
      /-32002.*no conversation/,
      /-32602.*absolute/,
      /-32602.*folder that exists/,
      /-32602.*empty/,
      /-32602.*PNG/,
      /-32603.*key/,
    ];
    expect(errors).toEqual(causes.map((cause) => expect.stringMatching(cause)));
    expect(client.received.filter(({ id }) => id === null).map(({ error }) => error.code)).toEqual([-32700, -32600]);
    expect(await session.prompt("Again")).toMatchObject({ stopReason: "end_turn" });
  });

  it("sends a line without end: the agent says so and exits, and the log resumes", async () => {
    const cli = await commandLine(inTurn());
    const client = await connect(cli, { spawned: true });
    const { sessionId, prompt } = await client.open();
    await prompt("Go");
    client.agent.stdin.on("error", () => {}).write(Buffer.alloc(LIMITS.acpMessageBytes + 1, "x"));
    expect(await client.agent).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(`${LIMITS.acpMessageBytes}`),
    });
    expect(await cli.json("More", "--continue")).toMatchObject({ id: sessionId, status: "done" });
  });

  it("cannot load what another client holds, until that one closes it", async () => {
    const cli = await commandLine(inTurn());
    const [first, second] = await Promise.all([connect(cli, { spawned: true }), connect(cli)]);
    const { sessionId, prompt } = await first.open();
    await prompt("Go");
    expect((await second.open("session/resume", { sessionId })).error.message).toMatch(/another/i);
    await first.request("session/close", { sessionId });
    expect(await (await second.open("session/resume", { sessionId })).prompt("More")).toMatchObject({
      stopReason: "end_turn",
    });
    expect(second.updates("user_message_chunk")).toEqual([]);
  });

  it("is told on standard error of a flag that belongs to one task", async () => {
    expect(await runTokenfold(["acp", "--model", "m", "--continue"])).toMatchObject({
      exitCode: 2,
      stdout: "",
      stderr: expect.stringContaining("Leave out --continue"),
    });
  });
});
