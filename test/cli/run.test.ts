import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { version } from "../../package.json";
import { call, calling, command, inTurn, lastText, node, until, wholeText, write } from "../agent/support/helpers.ts";
import { CLI } from "../support/assets.ts";
import { runTokenfold, spawnTokenfold } from "../support/command-line.ts";
import { commandLine } from "./support.ts";

describe("tokenfold run", () => {
  it("says so when it exports or resumes a damaged log", async () => {
    const cli = await commandLine(inTurn());
    const { id } = await cli.json("Hello");
    const log = join(cli.storeDir, "conversations", `${id}.jsonl`);
    const exported = async () => (await runTokenfold(["export", id, "--store", cli.storeDir])).stderr;
    expect(await exported()).toBe("");
    writeFileSync(log, readFileSync(log, "utf8").replace('"type":"reply"', "{bad"));
    expect(await exported()).toContain("damaged");
    expect((await runTokenfold(["list", "--store", cli.storeDir])).stdout).toContain("The log is damaged");
    expect((await cli.start("--resume", id, "--quiet", "Go on")).stderr).toMatch(/the rest is kept in .*\.damaged/);
  });

  it("takes the start of an id, unless two conversations start so", async () => {
    const cli = await commandLine(inTurn());
    const { id } = await cli.json("Hello");
    expect(await cli.json("Again", "--resume", id.slice(0, 6).toUpperCase())).toMatchObject({ id, status: "done" });
    writeFileSync(join(cli.storeDir, "conversations", `${id.slice(0, 6)}z.jsonl`), "");
    const exported = (start: string) => runTokenfold(["export", start, "--store", cli.storeDir]);
    expect(await exported(id.slice(0, 6))).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(id) });
    expect((await exported(id.slice(0, 7))).stdout.split("\n")).toHaveLength(2);
  });

  it("does a task and prints one object whose usage is the server's", async () => {
    const cli = await commandLine(inTurn(calling(write("a.txt", "你好")), { text: "Written." }));
    const result = await cli.json("Write it", "--preset", "balanced", "--yes");
    expect(result).toMatchObject({
      status: "done",
      exitCode: 0,
      usage: cli.server.usage,
      answer: "Written.",
      cost: null,
    });
    expect(readFileSync(join(cli.project, "a.txt"), "utf8")).toBe("你好");
    expect(await cli.latestId()).toBe(result.id);
  });

  it("runs commands unasked with --sandbox, and none outside it without a terminal", async () => {
    const outside = call("run_command", { command: "mkdir c", unsandboxed: true });
    const cli = await commandLine(
      inTurn(calling(command("mkdir a; seq -f 'line %.0f of the log' 9000; mkdir ../b"), outside)),
    );
    const { stderr } = await cli.spawn("Go", "--sandbox");
    expect(["a", "../b", "c"].filter(cli.has)).toEqual(["a"]);
    expect(wholeText(cli.server.requests[1])).toContain("The sandbox may have stopped this");
    expect(stderr).toContain("leaving the sandbox needs approval");
  });

  it.each([
    ["run", ["--shell", "no-such-shell"], "no-such-shell"],
    ["run", ["--shell", join(CLI, "below-a-file")], "below-a-file"],
    ["compare", ["--shell", "no-such-shell"], "no-such-shell"],
    ["compare", ["--price-output", "1"], "--price-input"],
    ["check", ["--price-input", "1"], "--price-output"],
  ])("starts nothing for %s %j", async (name, flags, message) => {
    const cli = await commandLine(inTurn());
    const task = name === "check" ? [] : ["Go", "--cwd", cli.project];
    const { stderr, exitCode } = await runTokenfold([name, ...task, ...cli.model, "--store", cli.storeDir, ...flags]);
    expect([exitCode, cli.server.requests.length, stderr]).toEqual([2, 0, expect.stringContaining(message)]);
    expect((await runTokenfold(["list", "--store", cli.storeDir, "--json"])).stdout).toBe("[]");
  });

  it("says what a short run's saving leaves out, and how to measure it", async () => {
    const cli = await commandLine(inTurn({ text: "Hello." }));
    const { stderr } = await cli.start("Hi");
    expect(stderr.split("\n").at(-1)).toMatch(/Nothing needed trimming or folding\./);
  });

  it("refuses what needs approval without a terminal, and follows the rules given", async () => {
    const cli = await commandLine(inTurn(calling(write("a.txt", "x"), command("mkdir b"), command("mkdir c"))));
    const { stderr } = await cli.start("Go", "--allow", "mkdir c");
    expect(["a.txt", "b", "c"].filter(cli.has)).toEqual(["c"]);
    expect(stderr).toContain("--yes");
  });

  it("prints the answer alone on standard output, and no control character anywhere", async () => {
    const hostile = "\u001b]0;title\u0007\r\u009b2J\u202e";
    const cli = await commandLine(inTurn({ text: hostile, calls: [call(hostile, {})] }, { text: `Answer${hostile}` }));
    const { stdout, stderr } = await spawnTokenfold([...cli.common, "-"], { input: "\uFEFF从\r\n标准输入\r\n" });
    expect(lastText(cli.server.requests[0])).toMatch(/(^|\n)从\n标准输入$/);
    expect(stdout).toMatch(/^Answer\\u001b.*$/);
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  });

  it("stops at a cap with its own status even with --yes, and resumes with or without a task", async () => {
    const cli = await commandLine(inTurn(calling(call("list_dir", {}))));
    const capped = await cli.json("Go", "--yes", "--max-run-tokens", "1200");
    expect(capped).toMatchObject({ status: "cap", exitCode: 4 });
    expect(await cli.json("--resume", capped.id)).toMatchObject({ id: capped.id, status: "done" });
    const last = await cli.json("And more", "--resume", capped.id);
    expect(last.usage).toEqual(cli.server.usage);
    expect(last.runUsage.output).toBeLessThan(last.usage.output);
    expect(wholeText(cli.server.requests[2])).toMatch(/Go[^]*And more$/);
  });

  it("ends a command on Ctrl-C and still prints its object", async () => {
    const cli = await commandLine(
      inTurn(calling(node("fs.writeFileSync('pid', '' + process.pid); setTimeout(() => {}, 90000)"))),
    );
    const running = cli.spawn("Go", "--yes", "--json");
    await until(() => cli.has("pid") && readFileSync(join(cli.project, "pid"), "utf8"));
    running.kill("SIGINT");
    const { stdout, exitCode } = await running;
    expect([JSON.parse(stdout).status, exitCode]).toEqual(["stopped", 130]);
  });

  it("reads an MCP configuration saved with a BOM and CRLF", async () => {
    const config = '\uFEFF{\r\n"servers": {"notes": {"command": "notes-server"}}\r\n}\r\n';
    const cli = await commandLine(inTurn(), { "mcp.json": config });
    await cli.start("Go", "--mcp-config", join(cli.project, "mcp.json"));
    expect(JSON.stringify(cli.server.requests[0].tools)).toContain("(notes)");
    writeFileSync(join(cli.project, "mcp.json"), '{"servers": {"notes": {}}}');
    const { message } = await cli.json("Go", "--mcp-config", join(cli.project, "mcp.json"));
    expect(message).toMatch(/mcp\.json.*notes\.command/);
  });

  it.each([
    [["Go", "--frobnicate"], 2, "There is no option --frobnicate."],
    [["Go", "--attach", "gone.txt"], 2, "There is no gone.txt"],
    [[], 2, "Give a task"],
    [["Go", "--preset", "tiny"], 2, "off, balanced, lean"],
    [["Go", "--context-window", "8k"], 2, "--context-window must be a whole number"],
    [["Go", "--price-input", "1"], 2, "--price-output"],
    [["Go", "--cwd", "no/such/folder"], 2, "a folder that exists"],
    [["Go", "--resume", "unknown"], 1, "no conversation"],
  ])("explains %j in its object", async (args, exitCode, message) => {
    const cli = await commandLine(inTurn());
    expect(await cli.json(...args)).toMatchObject({
      id: null,
      status: "error",
      exitCode,
      message: expect.stringContaining(message),
    });
  });

  it("names an endpoint that is down, and keeps the conversation", async () => {
    const cli = await commandLine(inTurn());
    await cli.server.close();
    const result = await cli.json("Go");
    expect(result).toMatchObject({ status: "error", exitCode: 1, message: expect.stringContaining("127.0.0.1") });
    expect(await cli.latestId()).toBe(result.id);
  });
});

describe("Unpaired calls", () => {
  it("closes a run that was killed during a command, and reruns nothing", async () => {
    const wait = node(
      "fs.appendFileSync('started', 'x'); setInterval(() => fs.existsSync('started') || process.exit(), 50)",
    );
    const cli = await commandLine(inTurn(calling(wait)));
    const running = cli.spawn("Go", "--yes");
    await until(() => cli.has("started"));
    running.kill("SIGKILL");
    await running;
    expect(await cli.json("continue", "--yes", "--resume", await cli.latestId())).toMatchObject({ status: "done" });
    expect(wholeText(cli.server.requests[1])).toMatch(/effects unknown. It is no longer running.\ncontinue$/);
    expect(readFileSync(join(cli.project, "started"), "utf8")).toBe("x");
  });
});

describe("tokenfold", () => {
  it("prints its version and help, and refuses an unknown command", async () => {
    expect((await spawnTokenfold(["--version"])).stdout).toBe(version);
    expect(await spawnTokenfold(["walk"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("Usage:") });
  });

  it("has every option of run in its manual", async () => {
    const flags = (await runTokenfold(["run", "--help"])).stdout.match(/(?<=^ +)--[\w-]+/gm)!;
    const manual = readFileSync("docs/settings.md", "utf8");
    expect(flags.filter((flag) => !manual.includes(`\`${flag}`))).toEqual([]);
  });
});
