// Whole runs with a scripted model: the demo through the built command line, checkpoints, the store and its locks.
import { execa } from "execa";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Store } from "../../src/conversation/store.ts";
import { DEMO_TASK } from "../../src/models/demo/model.ts";
import { call, calling, command, inTurn, rigFor } from "../agent/support/helpers.ts";
import { contentsOf, ticked } from "../changes/support.ts";
import { CLI } from "../support/assets.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { kept } from "../models/support.ts";
import { mcpBench } from "../tools/mcp-bench.ts";
import { currentOverStdio } from "../tools/mcp-servers.ts";
import { folderWith } from "../tools/workbench.ts";

const node = (args: string[], cwd?: string) => execa(process.execPath, args, { cwd, reject: false, stdin: "ignore" });

it.each(["pwsh", "cmd"])(
  "the demo fixes the sample under %s, and its log opens again",
  { timeout: 400_000 },
  async (shell) => {
    const home = folderWith();
    const [project, store] = [join(home, "sample"), join(home, "存储")];
    cpSync("media/sample", project, { recursive: true });
    const flags = ["--provider", "demo", "--shell", shell, "--cwd", project, "--store", store, "--yes", "--json"];
    const { stdout, stderr } = await node([CLI, "run", DEMO_TASK, ...flags]);
    expect(stdout, stderr).toContain('"done"');
    const { events } = await new Store(store).read(JSON.parse(stdout).id);
    const results = events.filter((event) => event.type === "result");
    expect(results.filter(({ failure }) => failure)).toEqual([]);
    expect((await node(["--test"], project)).exitCode, stderr).toBe(0);
  },
);

it("restores what edits and a command changed, byte for byte", async () => {
  const files = {
    "源 码/a.txt": "\uFEFFone\r\ntwo\r\n",
    "B.txt": "b\r\n",
    "change.js": "fs = require('fs'); fs.rmSync('B.txt'); fs.writeFileSync('源 码/new.txt', 'x')",
  };
  const edit = call("edit_file", { path: "源 码\\A.TXT", old_string: "two", new_string: "2" });
  const rig = await rigFor({
    files,
    checkpoints: true,
    respond: inTurn(calling(edit), calling(command("node change.js"))),
  });
  const before = contentsOf(rig.project);
  await rig.send("Go");
  const changes = rig.session.changes!;
  const [{ id }] = rig.events("user");
  const steps = ticked((await changes.plan(id)).steps);
  expect(steps.map(({ path }) => path).sort()).toEqual(["B.txt", "源 码/a.txt", "源 码/new.txt"]);
  await changes.restore(id, steps, false);
  expect(contentsOf(rig.project)).toEqual(before);
});

it("keeps a second process out of a conversation, until the first is killed", async () => {
  const home = folderWith({ "project/a.txt": "" });
  const store = new Store(join(home, "store"));
  const server = await kept(startChatServer({ respond: () => ({ text: "Working", end: "hang" }) }));
  const model = [
    "--provider",
    "openai-compatible",
    "--base-url",
    server.url,
    "--model",
    "m",
    "--context-window",
    "32000",
  ];
  const args = [CLI, "run", "Hello", ...model, "--cwd", join(home, "project"), "--store", store.dir];
  const first = spawn(process.execPath, args, { stdio: "ignore", windowsHide: true });
  await expect.poll(() => server.requests.length, { timeout: 100_000 }).toBe(1);
  const [{ id }] = await store.list();
  await expect(store.open(id)).rejects.toMatchObject({ kind: "locked" });

  first.kill();
  await once(first, "exit");
  await store.open(id);
  store.close(id);
  expect((await store.read(id)).events.find((event) => event.type === "user")?.text).toBe("Hello");
});

it("starts an MCP server through a .cmd file on PATH, as npx is", async () => {
  const bin = folderWith({ "launch.cmd": `@"${process.execPath}" %*\r\n` });
  const { use } = mcpBench({ now: { command: "launch", args: currentOverStdio.args, env: { PATH: bin } } });
  expect((await use("now/greet", { region: "北" })).text).toBe("Hello, 北");
});
