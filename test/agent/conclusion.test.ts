import { describe, expect, it } from "vitest";
import { NOTES } from "../../src/agent/request/prompt.ts";
import { resultOf } from "../../src/cli/run/result.ts";
import { call, calling, command, inTurn, lastText, read, rigFor, until, wholeText, write } from "./support/helpers.ts";

const ANSWER = "All done, and the check passes.";
const check = (line: string) => call("run_command", { command: line, answer: ANSWER });
const edit = write("a.txt", "new\n");

async function run(calls: ReturnType<typeof call>[], files: Record<string, string> = {}) {
  const rig = await rigFor({ files, checkpoints: true, respond: inTurn({ calls }, { text: "Looked again." }) });
  const stop = await rig.send("Go");
  return { rig, answer: resultOf(stop, rig.session.conversation).answer };
}

describe("an answer that comes with the check", () => {
  it.each([
    ["an edit", [edit, check("grep new a.txt 2>&1 | tail -1 && echo fine")]],
    ["a check with a semicolon in quotes", [edit, check(`node -e "let a; a = 'b || c'"`)]],
    ["tests beside an empty suite", [edit, check("printf 'running 0 tests\\nok. 3 passed; 0 failed; 1 skipped'")]],
    ["a silent script", [command("echo new > a.txt\nchmod 600 a.txt"), check("grep -q new a.txt")]],
  ])("ends the run without another request after %s", async (_, calls) => {
    const { rig, answer } = await run(calls);
    expect([answer, rig.server.requests.length]).toEqual([ANSWER, 1]);
  });

  it.each([
    ["the check fails", [edit, check("false")]],
    ["a pipe hides its failure", [edit, check("false | tail -1")]],
    ["a semicolon could hide one", [edit, check("false; true")]],
    ["an inner shell could hide one", [edit, check("sh -c 'false | cat'")]],
    ["an alternative could hide one", [edit, check("false || true")]],
    ["it prints a failure and exits with 0", [edit, check("echo FAILED test_a")]],
    ["it ran no test", [edit, check("echo 'ok  pkg [no tests to run]'")]],
    ["an earlier command could hide a failure", [edit, command("echo 1 bad | cat"), check("true")]],
    ["an edit fails", [edit, call("edit_file", { path: "a.txt", old_string: "x", new_string: "y" }), check("true")]],
    ["the model also asked to see something", [edit, read("a.txt"), check("true")]],
    ["it asked to see something through a command", [edit, command("cat a.txt"), check("true")]],
    ["an edit comes after the check", [edit, check("true"), write("b.txt", "unchecked")]],
    ["nothing was changed", [check("true")]],
    ["only a scratch file was written", [write("$SCRATCH/count.sh", "echo 7"), check('sh "$SCRATCH/count.sh"')]],
    ["only the tests left a file", [check("node --test --test-reporter=tap --test-reporter-destination=report.tap")]],
    ...[
      "2 failing",
      "Tests run: 4, Failures: 1",
      "\\033[31mFAIL a",
      "a [no test files]",
      "# tests 0",
      "3 skipped in 1s",
    ].map((text): [string, ReturnType<typeof call>[]] => [`it prints ${text}`, [edit, check(`printf '${text}'`)]]),
    ["gofmt names a file", [write("gofmt", "echo a.go"), check("sh gofmt -l . && true")]],
  ])("is not shown where %s, and the model is told", async (_, calls) => {
    const { rig, answer } = await run(calls);
    expect([answer, rig.events("answer")]).toEqual(["Looked again.", []]);
    expect(lastText(rig.server.requests[1])).toContain(NOTES.unanswered);
  });

  it("is not shown where the sandbox stopped a part of a command that went on", async () => {
    const calls = [write("setup.sh", "echo x > .vscode/a.json\nexit 0"), check("sh setup.sh")];
    const rig = await rigFor({
      files: { ".vscode/a.json": "" },
      rights: { sandbox: true },
      respond: inTurn({ calls }),
    });
    await rig.send("Go");
    expect(rig.events("result")[1].text).toMatch(/^Exit code 0\n\[The sandbox may have stopped this/);
    expect(rig.events("answer")).toEqual([]);
  });

  it("is not shown where the user refused an edit or the check, or switched to plan mode", async () => {
    for (const refused of ["edit", "command", "plan"]) {
      const rig = await rigFor({
        rights: { approvals: "ask" },
        respond: inTurn(calling(edit, check("true"))),
        answer({ kind }) {
          if (refused === "plan" && kind === "command") rig.session.setMode("plan");
          return { allow: kind !== refused };
        },
      });
      await rig.send("Go");
      expect([rig.events("answer"), rig.server.requests.length], refused).toEqual([[], 2]);
    }
  });

  it("is not shown after Stop, even where the check then exits with 0", async () => {
    const script = write("wait.sh", "trap 'exit 0' TERM INT\necho ready\nsleep 100 & wait");
    const rig = await rigFor({ respond: inTurn(calling(script, check("exec sh wait.sh"))) });
    const run = rig.send("Go");
    await until(() => rig.live.some(({ type }) => type === "tool-output"));
    await rig.session.stop();
    expect([(await run).reason, rig.events("answer")]).toEqual(["stopped", []]);
  });

  it("says of an exit code that it may not be the whole check's", async () => {
    const { rig } = await run([edit, check("false; true")]);
    expect(rig.events("result")[1].text).toBe("Exit code 0 (of the last part only)");
  });

  it("waits for the rules of a folder that was just edited", async () => {
    const { rig, answer } = await run([write("sub/a.txt", ""), check("true")], { "sub/AGENTS.md": "Use tabs." });
    expect(answer).toBe("Looked again.");
    expect(wholeText(rig.server.requests[1])).toContain("Use tabs.");
  });

  it("is final after a reload, and is sent once with the next message", async () => {
    const rig = await rigFor({ respond: inTurn(calling(edit, check("true")), { text: "Welcome." }) });
    await rig.send("Go");
    await rig.reopen();
    expect([(await rig.session.resume()).reason, rig.server.requests.length]).toEqual(["done", 1]);
    await rig.send("Thanks");
    expect(JSON.stringify(rig.server.requests[1]).split(ANSWER)).toHaveLength(2);
  });
});
