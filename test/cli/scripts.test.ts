import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { calling, command, inTurn, read, sourceOf, wholeText, write } from "../agent/support/helpers.ts";
import { runTokenfold, spawnTokenfold } from "../support/command-line.ts";
import { commandLine, PRICES } from "./support.ts";

describe("piped input", () => {
  it("is attached whole, also where a command's output of that size would be trimmed", async () => {
    const diff =
      `--- a/x.js\n+++ b/x.js\n@@ -0,0 +1,900 @@\n${sourceOf("added", 900).replace(/^(?=.)/gm, "+")}`.trimEnd();
    const cli = await commandLine(inTurn());
    await runTokenfold([...cli.common, "Review this diff"], { input: `${diff}\n` });
    expect(wholeText(cli.server.requests[0])).toContain(`standard input:\n${diff}\n`);
  });

  it("may be UTF-16 with CRLF, and is refused where it is no text", async () => {
    const cli = await commandLine(inTurn());
    await runTokenfold([...cli.common, "Read"], { input: Buffer.from("\uFEFF你好\r\n世界\r\n", "utf16le") });
    expect(wholeText(cli.server.requests[0])).toContain("standard input:\n你好\n世界\n");
    const refused = await runTokenfold([...cli.common, "Read"], { input: Buffer.from([0x89, 0x50, 0xff]) });
    expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("not UTF-8") });
  });

  it("is not waited for where it is closed and empty", async () => {
    const cli = await commandLine(inTurn());
    for (const start of [cli.start, cli.spawn]) {
      expect(await start("Go", "--quiet")).toMatchObject({ exitCode: 0, stderr: "" });
    }
  });

  it("hangs nothing where it stays open and silent, and is waited for with --attach -", async () => {
    const cli = await commandLine(inTurn());
    const start = (...args: string[]) => spawnTokenfold([...cli.common, ...args], { input: null });
    const patient = start("Read", "--attach", "-");
    expect(await start("Go")).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining("Standard input was silent"),
    });
    patient.stdin.end("late words");
    expect(await patient).toMatchObject({ exitCode: 0 });
    expect(wholeText(cli.server.requests[1])).toContain("late words");
  });
});

describe("what a script learns of a run", () => {
  it("is that nothing was done, where every call was refused", async () => {
    const cli = await commandLine(inTurn(calling(write("a.txt", "x"), command("mkdir b"))));
    expect(await cli.json("Go")).toMatchObject({
      status: "refused",
      exitCode: 8,
      changedFiles: [],
      refusedCalls: [
        { tool: "write_file", subject: "a.txt" },
        { tool: "run_command", subject: "mkdir b" },
      ],
    });
  });

  it("is which files its edits and commands changed, and what was refused on the way", async () => {
    const cli = await commandLine(inTurn(calling(write("a.txt", "x"), command("cp a.txt b.txt"), command("mkdir c"))));
    expect(await cli.json("Go", "--approvals", "edits", "--allow", "cp *")).toMatchObject({
      status: "done",
      exitCode: 0,
      changedFiles: ["a.txt", "b.txt"],
      refusedCalls: [{ subject: "mkdir c" }],
    });
    expect(await cli.json("Only talk", "--continue")).toMatchObject({ changedFiles: [], refusedCalls: [] });
  });

  it("is a stream of JSON lines whose usage adds up to the last one's", async () => {
    const cli = await commandLine(inTurn(calling(read("a.txt"))), { "a.txt": "text" });
    const events = (await cli.start("Go", "--json-stream", "--check", "exit 0", ...PRICES)).stdout
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(events.map(({ type }) => type).join(" ")).toBe("start reply usage call result reply usage check end");
    expect(events[3]).toMatchObject({ tool: "read_file", subject: "a.txt", callId: events[4].callId });
    const end = events.at(-1);
    expect(end).toMatchObject({ id: events[0].id, status: "done", usage: cli.server.usage });
    expect(events[2].cost.USD + events[6].cost.USD).toBeCloseTo(end.cost.USD, 10);
    expect(JSON.parse((await cli.start("--json-stream")).stdout)).toMatchObject({ type: "end", status: "error" });
  });
});

describe("--continue", () => {
  it("takes the latest conversation of this folder, not of another", async () => {
    const cli = await commandLine(inTurn());
    expect(await cli.json("Go", "--continue")).toMatchObject({
      exitCode: 2,
      message: expect.stringContaining("No conversation"),
    });
    await cli.json("First");
    const { id } = await cli.json("Second");
    const other = join(cli.scratch, "other");
    mkdirSync(other);
    await runTokenfold(["run", "Elsewhere", ...cli.model, "--cwd", other, "--store", cli.storeDir]);
    expect(await cli.json("More", "-c")).toMatchObject({ id, status: "done" });
  });
});

describe("--check", () => {
  const CHECK = ["--check", "node check.js"];
  const FILES = {
    "check.js": 'if (!require("fs").existsSync("a.txt")) { console.log("a.txt is missing"); process.exit(3); }',
  };

  it("hands a failure back to the model, and needs no approval", async () => {
    const cli = await commandLine(inTurn({ text: "Done." }, calling(write("a.txt", "x"))), FILES);
    const result = await cli.json("Go", "--approvals", "edits", ...CHECK);
    expect(result).toMatchObject({
      status: "done",
      exitCode: 0,
      check: { exitCode: 0, attempts: 2 },
      changedFiles: ["a.txt"],
    });
    expect(wholeText(cli.server.requests[1])).toMatch(/Exit code 3\na\.txt is missing[^]*node check\.js/);
    expect(cli.server.requests).toHaveLength(3);
  });

  it("decides the exit code once the retries are used up", async () => {
    const cli = await commandLine(inTurn(), FILES);
    const result = await cli.json("Go", ...CHECK, "--check-retries", "1");
    expect(result).toMatchObject({ status: "check-failed", exitCode: 9, check: { exitCode: 3, attempts: 2 } });
    expect(cli.server.requests).toHaveLength(2);
  });

  it("masks a secret that the check prints, for the model and in the job's log", async () => {
    const cli = await commandLine(inTurn(), { ".env": "API_TOKEN=f3a9c1d27b8e4f60\n" });
    const { stdout, stderr } = await cli.start(
      "Go",
      "--check",
      "cat .env; exit 1",
      "--check-retries",
      "1",
      "--json-stream",
    );
    expect(stderr).toContain("API_TOKEN=");
    expect(stdout + stderr + JSON.stringify(cli.server.requests)).not.toContain("f3a9c1d27b8e4f60");
  });

  it("keeps all attempts under one cap", async () => {
    const usage = { input: 3000, cacheRead: 0, cacheWrite: 0, output: 10 };
    const cli = await commandLine(() => ({ text: "Done.", usage }), FILES);
    const result = await cli.json("Go", ...CHECK, "--check-retries", "20", "--max-run-tokens", "8000");
    expect(result).toMatchObject({ status: "cap", exitCode: 4 });
    expect(result.usage.input).toBeLessThan(8000);
  });

  it("fails without another request where a deny rule forbids the command", async () => {
    const cli = await commandLine(inTurn(), FILES);
    expect(await cli.json("Go", ...CHECK, "--deny", "node *")).toMatchObject({
      exitCode: 9,
      check: { exitCode: null },
    });
    expect(cli.server.requests).toHaveLength(1);
  });
});
