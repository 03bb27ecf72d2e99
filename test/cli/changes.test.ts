import { execa } from "execa";
import { randomBytes } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { call, calling, command, inTurn, node, read, until, wholeText, write } from "../agent/support/helpers.ts";
import { contentsOf } from "../changes/support.ts";
import { commandLine } from "./support.ts";

const ORIGINAL = "\uFEFFone\r\ntwo\r\nthree\r\nfour\r\nfive\r\n";
const EDITED = ORIGINAL.replace("one", "1");

async function runTwice() {
  const edit = call("edit_file", { path: "a.txt", old_string: "one", new_string: "1" });
  const first = [calling(write("first.txt", "x")), { text: "Done." }];
  const second = [calling(read("a.txt")), calling(edit, command("mv old.txt '新 名.txt' && touch empty"))];
  const cli = await commandLine(inTurn(...first, ...second), { "a.txt": ORIGINAL, "old.txt": "no line break" });
  await cli.start("First task", "--yes");
  await cli.start("Second task", "--yes", "--continue");
  return cli;
}

describe("a run's changes on the command line", () => {
  it("are listed by run, and printed as a patch that git applies to the undone files", async () => {
    const cli = await runTwice();
    const runs = JSON.parse((await cli.stored("changes", "--json")).stdout);
    expect(
      runs.map(({ task, files }: any) => [task, ...files.map(({ path, change }: any) => `${change} ${path}`)]),
    ).toEqual([
      ["First task", "added first.txt"],
      ["Second task", "modified a.txt", "added empty", "deleted old.txt", "added 新 名.txt"],
    ]);
    expect((await cli.stored("diff", "--run", "1")).stdout).toContain("+++ b/first.txt");
    const patch = `${(await cli.stored("diff")).stdout}\n`;

    expect(await cli.stored("undo")).toMatchObject({ exitCode: 0, stderr: "" });
    expect(cli.read("a.txt")).toBe(ORIGINAL);
    expect(["first.txt", "old.txt", "新 名.txt", "empty"].filter(cli.has)).toEqual(["first.txt", "old.txt"]);
    expect(await cli.stored("undo")).toMatchObject({ exitCode: 0, stderr: "There is nothing to undo." });

    await execa("git", ["apply"], { cwd: cli.project, input: patch });
    expect([cli.read("a.txt"), cli.read("新 名.txt"), cli.read("empty")]).toEqual([EDITED, "no line break", ""]);
    expect(join(cli.project, "old.txt")).not.toExist();
  });

  it("are not undone a second time, whatever the user has written since", async () => {
    const cli = await runTwice();
    await cli.stored("undo");
    await cli.stored("undo", "--redo");
    expect((await cli.stored("undo")).stdout).toContain("Restored a.txt");
    const mine = ORIGINAL.replace("one\r\n", "one\r\nmine\r\n");
    writeFileSync(join(cli.project, "a.txt"), mine);
    writeFileSync(join(cli.project, "empty"), "");
    expect(await cli.stored("undo")).toMatchObject({ exitCode: 0, stderr: "There is nothing to undo." });
    expect([cli.read("a.txt"), cli.read("empty")]).toEqual([mine, ""]);
  });

  it.each([
    ["changed again", "new", "newer"],
    ["deleted", "new\n", ""],
  ])("stay undone when an earlier run, whose line they %s, is undone too", async (_, old_string, new_string) => {
    const change = (args: object) => [calling(call("edit_file", { path: "a.txt", ...args })), { text: "Done." }];
    const script = [...change({ after: "one", new_string: "new" }), ...change({ old_string, new_string })];
    const cli = await commandLine(inTurn(...script), { "a.txt": "one\ntwo\n" });
    await cli.start("First task", "--yes");
    await cli.start("Second task", "--yes", "--continue");
    const changed = cli.read("a.txt");
    for (const run of ["2", "1"]) await cli.stored("undo", "--run", run);
    expect(await cli.stored("undo", "--run", "2")).toMatchObject({ exitCode: 0, stderr: "There is nothing to undo." });
    expect(cli.read("a.txt")).toBe("one\ntwo\n");
    await cli.stored("undo", "--redo");
    await cli.stored("undo", "--redo");
    expect(cli.read("a.txt")).toBe(changed);
    expect((await cli.stored("undo", "--run", "2")).stdout).toContain("Restored a.txt");
  });

  it("include files that are not UTF-8 text in the patch", async () => {
    const bytes = { "logo.bin": randomBytes(300).fill(0, 0, 1), "gbk.txt": Buffer.from("c4e3bac3", "hex") };
    const cli = await commandLine(inTurn(calling(command("cp logo.bin new.bin; echo z >> logo.bin; rm gbk.txt"))));
    for (const [name, content] of Object.entries(bytes)) writeFileSync(join(cli.project, name), content);
    await cli.start("Task", "--yes");
    const readAll = () => readdirSync(cli.project).map((name) => [name, readFileSync(join(cli.project, name))]);
    const changed = readAll();
    const patch = `${(await cli.stored("diff")).stdout}\n`;
    await cli.stored("undo");
    await execa("git", ["apply"], { cwd: cli.project, input: patch });
    expect(readAll()).toEqual(changed);
  });

  it("show no secret that a command copied, and are still undone and redone exactly", async () => {
    const env = "PORT=80\nDB_PASSWORD=Xk29vLq81mZ\n";
    const copy = "cp .env env.bak; iconv -t UTF-16LE .env > wide.bak; echo plain > plain.txt";
    const cli = await commandLine(inTurn(calling(command(copy))), { ".env": env });
    await cli.start("Task", "--yes");
    const { stdout, stderr } = await cli.stored("diff");
    expect(stdout).toContain("+PORT=80\n+DB_PASSWORD=[secret:DB_PASSWORD]\n");
    expect(stdout).toMatch(/\nBinary files \/dev\/null and b\/wide.bak differ$/);
    expect(stderr).toMatch(/masked.*: env.bak, wide.bak$/);
    await cli.stored("undo");
    await cli.stored("undo", "--redo");
    expect(cli.read("env.bak")).toBe(env);
  });

  it.each(["mv .env env.bak", "cat .env > env.bak; echo > .env"])(
    "show no secret to a later conversation after %s",
    async (line) => {
      const script = inTurn(calling(command(line)), { text: "Done." }, calling(read("env.bak")));
      const cli = await commandLine(script, { ".env": "PORT=80\nDB_PASSWORD=Xk29vLq81mZ\n" });
      await cli.start("Task", "--yes", "--preset", "off");
      expect((await cli.stored("diff")).stdout).not.toContain("Xk29");
      await cli.start("Read it");
      expect(wholeText(cli.server.requests.at(-1))).toContain("PORT=80\nDB_PASSWORD=[secret:DB_PASSWORD]");
      expect(Object.values(contentsOf(cli.storeDir)).join("")).not.toContain("Xk29");
    },
  );

  it("are undone around the user's later work, one file or all, and the model is told", async () => {
    const cli = await runTwice();
    appendFileSync(join(cli.project, "a.txt"), "mine\r\n");
    expect((await cli.stored("undo", "--dry-run")).stdout.split("\n").slice(0, 3)).toEqual([
      "Would restore a.txt  +1 -1",
      "Would delete empty  +0 -0  (changed during: mv old.txt '新 名.txt' && touch empty)",
      expect.stringMatching(/^Would restore old.txt {2}\+1 -0 /),
    ]);
    expect(cli.read("a.txt")).toBe(`${EDITED}mine\r\n`);
    expect((await cli.stored("undo", "--file", "./a.txt")).stdout).toBe("Restored a.txt  +1 -1");
    expect(cli.read("a.txt")).toBe(`${ORIGINAL}mine\r\n`);
    await cli.stored("undo", "--redo");
    expect(cli.read("a.txt")).toBe(`${EDITED}mine\r\n`);

    writeFileSync(join(cli.project, "a.txt"), EDITED.replace("1", "my one"));
    expect(await cli.stored("undo")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("a.txt") });
    expect(cli.read("a.txt")).toContain("my one");
    expect(join(cli.project, "old.txt")).toExist();
    await cli.start("Go on", "--continue");
    expect(wholeText(cli.server.requests.at(-1)).split("Done.").at(-1)).toContain("old.txt");
    expect(await cli.stored("undo", "--file", "a.txt")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("Run 3 did not change"),
    });
  });

  it("can be seen but not undone while the run goes on", async () => {
    const wait = node("fs.writeFileSync('started', ''); setInterval(() => fs.existsSync('end') && process.exit(), 50)");
    const cli = await commandLine(inTurn(calling(write("a.txt", "x"), wait)));
    const running = cli.spawn("Go", "--yes", "--json");
    await until(() => cli.has("started"));
    expect((await cli.stored("changes")).stdout).toContain("a.txt");
    expect(await cli.stored("undo")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("another") });
    writeFileSync(join(cli.project, "end"), "");
    expect(JSON.parse((await running).stdout)).toMatchObject({ status: "done" });
  });

  it("are not said to be undone where a command overwrote an ignored file", async () => {
    const files = { ".gitignore": "*.log\n", "old.log": "kept" };
    const cli = await commandLine(inTurn(calling(command("touch a.txt new.log; echo lost > old.log"))), files);
    expect(await cli.json("Go", "--yes")).toMatchObject({ changedFiles: ["a.txt"] });
    const { exitCode, stdout, stderr } = await cli.stored("undo");
    expect({ exitCode, stdout, stderr }).toEqual({
      exitCode: 1,
      stdout: "Deleted a.txt  +0 -0  (changed during: touch a.txt new.log; echo lost > old.log)",
      stderr: expect.stringMatching(/no copy: old\.log$/),
    });
  });

  it("are not said to be undone where no copy was made", async () => {
    const cli = await commandLine(inTurn(calling(write("a.txt", "x"))));
    expect(await cli.json("Go", "--yes", "--no-checkpoints")).toMatchObject({ changedFiles: ["a.txt"] });
    expect(await cli.stored("undo")).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/no copy: .*a\.txt/) });
  });
});
