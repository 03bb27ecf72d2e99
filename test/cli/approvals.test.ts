import { PassThrough } from "node:stream";
import { describe, expect, it } from "vitest";
import { createTerminalApprovals } from "../../src/cli/run/approvals.ts";

function terminal() {
  const [input, output] = [1, 2].map(() => Object.assign(new PassThrough({ encoding: "utf8" }), { isTTY: true }));
  return { input, output, ask: createTerminalApprovals({ input, output }) };
}

const { signal } = new AbortController();

describe("approvals in a terminal", () => {
  it("asks one question at a time, and takes other words as the reason for a no", async () => {
    const { input, output, ask } = terminal();
    const answers = ["Y", "always", "p", "", "use npm"];
    output.on("data", () => input.write(`${answers.shift()}\r\n`));
    const verdicts = answers.map(() => ask({ kind: "command", command: "make", rules: ["make"] }, signal));
    expect(await Promise.all(verdicts)).toEqual([
      { allow: true },
      { allow: true, always: "conversation" },
      { allow: true, always: "project" },
      { allow: false },
      { allow: false, reason: "use npm" },
    ]);
  });

  it.each([
    [["SQLite", "Postgres"], "2", "Postgres", "  2. Postgres\nYour answer, or its number: "],
    [["SQLite", "Postgres"], "用 DuckDB", "用 DuckDB", "  1. SQLite"],
    [["2", "4"], "2", "2", "  - 4\nYour answer: "],
  ])("puts the model's question with the choices %j, and takes %j", async (choices, typed, answer, shown) => {
    const { input, output, ask } = terminal();
    input.write(`${typed}\n`);
    expect(await ask({ kind: "question", question: "Which?", choices }, signal)).toEqual({ allow: true, answer });
    expect(output.read()).toContain(shown);
  });

  it("offers the sandbox, and says why a command is in doubt", async () => {
    const { input, output, ask } = terminal();
    input.write("s\n");
    const verdict = await ask(
      { kind: "command", command: "make", cwd: "sub", rules: [], notes: ["A doubt."], sandbox: "offered" },
      signal,
    );
    expect(verdict).toEqual({ allow: true, sandbox: true });
    expect(output.read()).toContain("$ make\nIn the folder sub\nA doubt.\nRun this command?\ny = yes, s = ");
  });

  it("shows an edit as a diff that cannot hide a line, and refuses at the end of input", async () => {
    const { input, output, ask } = terminal();
    input.end();
    const edit = {
      kind: "edit",
      files: [{ path: "a", absolutePath: "/a", before: "old\n", after: "new\u001b[2K\n" }],
    } as const;
    expect(await ask(edit, signal)).toEqual({ allow: false });
    expect(output.read()).toContain("-old\n+new\\u001b[2K");
  });
});
