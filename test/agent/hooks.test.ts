import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { diskFiles } from "../../src/files/disk.ts";
import { placeQuoted, requoteFormatted } from "../../src/tools/edit/quoted.ts";
import { hashHooks } from "../../src/tools/hooks/config.ts";
import { folderWith } from "../tools/workbench.ts";
import { call, calling, command, inTurn, lastText, read, rigFor, until, write } from "./support/helpers.ts";
import { undoRun } from "../changes/support.ts";

const script = (body: string) => `const fs = require("fs"), input = JSON.parse(fs.readFileSync(0, "utf8")); ${body}`;
const edit = (old_string: string, new_string: string) => call("edit_file", { path: "a.js", old_string, new_string });
const FORMAT = `(text) => text.replaceAll("'", '"').replaceAll(/ *= */g, " = ").replaceAll(/;?\\n/g, ";\\n")`;

async function withHook(
  event: string,
  handler: object,
  body: string,
  replies: Parameters<typeof inTurn>,
  matcher?: string,
) {
  const hooks = {
    [event]: [{ matcher, hooks: [{ type: "command", command: 'node "$CLAUDE_PROJECT_DIR"/hook.cjs', ...handler }] }],
  };
  const user = { imports: true };
  const rig = await rigFor({
    files: {
      ".claude/settings.json": `\uFEFF${JSON.stringify({ hooks })}\r\n`,
      "hook.cjs": script(body),
      "a.js": "let a = 1;\n",
    },
    respond: inTurn(...replies),
    answer: ({ kind }) => ({ allow: kind === "hooks" && user.imports }),
    checkpoints: true,
  });
  const at = (name: string) => join(rig.project, name);
  return { rig, user, at, disk: (name: string) => readFileSync(at(name), "utf8") };
}

describe("hooks", () => {
  it("run only once imported, even where nothing else is asked, and again only after a changed script is", async () => {
    const { rig, user, at, disk } = await withHook("Stop", {}, 'fs.appendFileSync("ran", "x")', []);
    user.imports = false;
    await rig.send("One");
    await rig.send("Two");
    expect(at("ran")).not.toExist();
    expect(rig.asked).toEqual([
      { kind: "hooks", file: ".claude/settings.json", commands: [expect.stringMatching(/^Stop: node/)] },
    ]);
    expect(rig.events("notice")).toMatchObject([{ text: expect.stringContaining("not imported") }]);

    user.imports = true;
    for (const text of ["Three", "Four"]) await rig.startNew().then(() => rig.send(text));
    expect({ ran: disk("ran"), questions: rig.asked.length }).toEqual({ ran: "xx", questions: 2 });

    user.imports = false;
    writeFileSync(at("hook.cjs"), script('fs.appendFileSync("ran", "changed")'));
    await rig.send("Five");
    expect({ ran: disk("ran"), questions: rig.asked.length }).toEqual({ ran: "xx", questions: 3 });
  });

  it.each([
    ['"$CLAUDE_PROJECT_DIR"/my\\ hooks/check.sh >> out/log.sh', "my hooks/check.sh"],
    ['sh "${CLAUDE_PROJECT_DIR}/my hooks/check.sh" 2>out/log.sh', "my hooks/check.sh"],
    ["jq -r .tool_input.file_path | { read f; if test -f $f; then python3 'a b.py' $f; fi; }", "a b.py"],
    ['out=$(node check.js) || echo "$out" > "$CLAUDE_PROJECT_DIR/out/log.sh"', "check.js"],
    ["bash -c 'npm test && ./bin/check'", "bin/check"],
    ["for f in *.md; do sh check.sh $f; done", "check.sh"],
    ["for f in lint.sh check.sh; do sh $f; done", "check.sh"],
    ["sh <<EOF\n./check.sh --all\nEOF", "check.sh"],
    ['eval "./check.sh --all" >"$CLAUDE_PROJECT_DIR"/out/log.sh', "check.sh"],
    ["script=check.sh; sh $script", "check.sh"],
  ])("need new consent for %j when %s changes, but not when their log does", async (command, path) => {
    const file = { name: ".claude/settings.json", isUsers: false, hooks: [{ event: "Stop", command }] };
    const hash = (script: string, log: string) =>
      hashHooks(file, folderWith({ [path]: script, "out/log.sh": log }), "project");
    const first = await hash("one", "");
    expect(await hash("one", "ran")).toBe(first);
    expect(await hash("two", "")).not.toBe(first);
  });

  it("are named to the user while they run", async () => {
    const { rig } = await withHook("Stop", {}, "", []);
    await rig.send("Go");
    expect(rig.live.filter(({ type }) => type === "hook")).toEqual([
      { type: "hook", command: expect.stringContaining("hook.cjs") },
      { type: "hook", command: undefined },
    ]);
  });

  it.each([
    ["exit code 2", 'console.error("Use pnpm."); process.exit(2)'],
    [
      "JSON",
      'console.log(JSON.stringify({ hookSpecificOutput: { permissionDecision: "deny", permissionDecisionReason: "Use pnpm." } }))',
    ],
    [
      "a question that nobody answers",
      'console.log(JSON.stringify({ hookSpecificOutput: { permissionDecision: "ask", permissionDecisionReason: "Use pnpm." } }))',
    ],
  ])("block a call by %s", async (_, objection) => {
    const body = `if (input.tool_name === "Bash" && input.tool_input.command.includes("npm")) { ${objection} }`;
    const { rig, at } = await withHook(
      "PreToolUse",
      {},
      body,
      [calling(command("touch npm"), command("touch other"))],
      "Bash",
    );
    await rig.send("Go");
    expect(rig.events("result")).toMatchObject([
      { failure: "denied", text: expect.stringContaining("Use pnpm.") },
      { text: "Exit code 0" },
    ]);
    expect(["npm", "other"].filter((name) => existsSync(at(name)))).toEqual(["other"]);
  });

  it("see each file of a batch, and only the calls that they match", async () => {
    const body =
      'fs.appendFileSync("seen", `${input.tool_name} ${require("path").relative(".", input.tool_input.file_path)}\\n`)';
    const edits = [
      { path: "a.js", old_string: "1", new_string: "2" },
      { path: "b.js", new_string: "b" },
      { path: "c.md", new_string: "c" },
    ];
    const { rig, disk } = await withHook(
      "PreToolUse",
      { if: "Edit(*.js)" },
      body,
      [calling(read("a.js"), call("edit_file", { edits }))],
      "Edit|Write",
    );
    await rig.send("Go");
    expect(disk("seen")).toBe("Edit a.js\nEdit b.js\n");
  });

  it("cost no tokens where they pass, and tell the model where they fail after an edit", async () => {
    const body =
      'console.log("chatter"); if (input.tool_input.content.includes("var")) { console.error("No var."); process.exit(1) }';
    const { rig } = await withHook(
      "PostToolUse",
      {},
      body,
      [calling(edit("1", "2")), calling(edit("let", "var"))],
      "Edit",
    );
    await rig.send("Go");
    expect(lastText(rig.server.requests[1])).not.toMatch(/hook|chatter/);
    expect(lastText(rig.server.requests[2])).toMatch(/failed \(exit code 1\)[^]*No var\./);
  });

  it("send the model back to work before the run ends, a few times at most", async () => {
    const body =
      'if (!fs.existsSync("done")) { console.error(`Missing, repeat ${input.stop_hook_active}`); process.exit(2) }';
    const mended = await withHook("Stop", {}, body, [{ text: "Early." }, calling(write("done", ""))]);
    await mended.rig.send("Go");
    expect(mended.rig.server.requests).toHaveLength(3);
    expect(lastText(mended.rig.server.requests[1])).toContain("Missing, repeat false");

    const { rig } = await withHook(
      "Stop",
      {},
      body,
      [1, 2, 3, 4, 5].flatMap((n) => [{ text: "Done." }, calling(write(`try${n}`, ""))]),
    );
    await rig.send("Go");
    expect(rig.server.requests).toHaveLength(7);
    expect(rig.events("notice")).toMatchObject([{ text: expect.stringContaining("still fails") }]);
  });

  it.each([
    ["exit 1", [], 1],
    ["exit 1", [calling(edit("1", "2"))], 3],
    ["exit 2", [], 2],
    ["no-such-program", [calling(edit("1", "2"))], 2],
  ])("that end a run with %s after %j make it take %i requests", async (line, replies, requests) => {
    const { rig } = await withHook("Stop", { command: line }, "", replies);
    await rig.send("Go");
    expect(rig.server.requests).toHaveLength(requests);
    expect(rig.events("notice")[0].text).toMatch(/hook (still )?fail/);
  });

  it("are ended by their timeout, and by Stop", async () => {
    const hang = 'fs.writeFileSync("pid", String(process.pid)); setInterval(() => {}, 1000)';
    const timed = await withHook("PreToolUse", { timeout: 0.2 }, hang, [calling(read("a.js"))]);
    await timed.rig.send("Go");
    expect(timed.rig.events("result")[0].text).toMatch(/let a[^]*was ended after 0.2 seconds/);

    const { rig, at, disk } = await withHook("Stop", {}, hang, []);
    const running = rig.send("Go");
    await until(() => existsSync(at("pid")) && disk("pid"));
    await rig.session.stop();
    expect(await running).toMatchObject({ reason: "stopped" });
    expect(() => process.kill(Number(disk("pid")), 0)).toThrow("ESRCH");
  });

  it.each([
    [
      '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "a"}]}], "Stop": [{"hooks": [{"type": "prompt"}]}]}}',
      "SessionStart, Stop (prompt)",
    ],
    ['{"hooks": {"Stop": ', "not valid"],
  ])("that cannot be used are named once: %s", async (text, cause) => {
    const rig = await rigFor({ files: { ".claude/settings.json": text }, respond: inTurn(calling(command("echo"))) });
    await rig.send("Go");
    expect(rig.events("notice")).toMatchObject([{ text: expect.stringContaining(cause) }]);
  });
});

describe("a formatted edit", () => {
  const replies = [calling(edit("let a = 1;", "let a='x'\nlet b='y'")), calling(edit("let b='y'\n", "let b='z'\n"))];

  async function expectFormattedAndUndone(rig: Awaited<ReturnType<typeof rigFor>>) {
    const disk = () => readFileSync(join(rig.project, "a.js"), "utf8");
    const { id } = await rig.send("Go");
    expect(disk()).toBe('let a = "x";\nlet b = "z";\n');
    expect(rig.events("result")[0].text).toMatch(/a\.js was then reformatted:[^]*\+let a = "x";/);
    await undoRun(rig.session.changes!, id);
    expect(disk()).toBe("let a = 1;\n");
  }

  it("by a hook is still matched by the model's own words, and undone with the run", async () => {
    const body = `const path = input.tool_input.file_path; fs.writeFileSync(path, (${FORMAT})(fs.readFileSync(path, "utf8")))`;
    await expectFormattedAndUndone((await withHook("PostToolUse", {}, body, replies, "Edit|Write")).rig);
  });

  it("by the editor is too", async () => {
    const format = async (path: string, text: string) => {
      writeFileSync(path, text.replaceAll("'", '"').replaceAll(/ *= */g, " = ").replaceAll(/;?\n/g, ";\n"));
      return readFileSync(path, "utf8");
    };
    const files = { "a.js": "let a = 1;\n" };
    await expectFormattedAndUndone(
      await rigFor({ files, checkpoints: true, editor: () => ({ ...diskFiles, format }), respond: inTurn(...replies) }),
    );
  });

  it.each([
    ["f(a,b)", "f(\n  a,\n  b,\n);", "f(\n  a,\n  b,\n)"],
    ["f(a,b)", "f(a, b); f(a, b);", undefined],
    ["f(a,b)", "f(ab); elf(a, b);", undefined],
  ])("finds %j in %j as %j", (old_string, text, found) => {
    expect(requoteFormatted({ path: "a", old_string, new_string: "g()" }, text)?.old_string).toBe(found);
  });

  it.each([
    ['let x = "a";\n', "", "let x = 'a'\nrest()\n", "rest()\n"],
    ["  f(a,b)\n", "", "{\r\n    f(a, b);\r\n}\r\n", "{\r\n}\r\n"],
    ["f(a,b);", "f(a);\ng()", "f(a, b);\r\n", "f(a);\r\ng()\r\n"],
    ["f(a,b);\n", "f(a);\n", "f(a, b)\nrest()\n", "f(a)\nrest()\n"],
  ])("replaces %j by %j in the formatted %j", (old_string, new_string, text, expected) => {
    const [{ from, to, text: fresh }] = placeQuoted(
      text,
      requoteFormatted({ path: "a", old_string, new_string }, text),
    ).splices;
    expect(text.slice(0, from) + fresh + text.slice(to)).toBe(expected);
  });
});
