import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { chooseNextStage } from "../../src/agent/request/stages.ts";
import { describeCall, normalizeCall, readArguments } from "../../src/conversation/calls.ts";
import { TOOL } from "../../src/conversation/tool-names.ts";
import { workbench } from "../tools/workbench.ts";

const call = (name: string, args: unknown) => ({
  type: "call" as const,
  id: "1",
  name,
  arguments: JSON.stringify(args),
});

describe("a call's normal form", () => {
  it("gives a command its subject and stage under another agent's names", () => {
    const sent = call("run_command", { description: "Run the tests", cmd: "npm test", workDir: null, workdir: "api" });
    expect(describeCall(sent)).toMatchObject({
      kind: "command",
      subject: "npm test",
      command: "npm test",
      paths: ["api"],
    });
    expect(chooseNextStage("explore", [sent])).toBe("test");
  });

  it("lists every edit with its path", () => {
    const edits = [
      { oldText: "a", newText: "b" },
      { file_path: "src/b.ts", new: "c" },
      { after: "$", new_str: "d" },
    ];
    const sent = call("edit_file", { filePath: "a.ts", edits });
    expect(readArguments(sent).edits).toEqual([
      { path: "a.ts", old_string: "a", new_string: "b" },
      { path: "src/b.ts", new_string: "c" },
      { path: "src/b.ts", after: "$", new_string: "d" },
    ]);
    expect(describeCall(sent)).toMatchObject({ subject: "a.ts, b.ts", paths: ["a.ts", "src/b.ts"] });
  });

  it.each([
    ["its only item", "a.py", ["a.py"]],
    ["a path that starts like a list", "[id].tsx", ["[id].tsx"]],
    ["JSON text", '["a.py", "b.py#f"]', ["a.py", "b.py#f"]],
    ["JSON text with a trailing comma", '["a.py",\n]', ["a.py"]],
    ["Python's text", "['a.py', 'b.py']", ["a.py", "b.py"]],
    ["a wrapper", { item: ["a.py", "b.py"] }, ["a.py", "b.py"]],
    ["numbered fields", { 0: "a.py", 1: "b.py" }, ["a.py", "b.py"]],
    ["a list in a list", [["a.py"], "b.py"], ["a.py", "b.py"]],
  ])("takes a list that comes as %s", (_, targets, expected) => {
    expect(normalizeCall(call("read_file", { targets }))).toEqual({
      args: { targets: expected },
      written: { targets },
      problems: [],
    });
  });

  it("runs edits that come as text with raw line breaks, and names the cause where the text is broken", async () => {
    const { call: run, disk } = workbench({ "a.txt": "one\n" }, { approvals: "edits" });
    await run("edit_file", { edits: '[{"path":"a.txt","old_string":"one","new_string":"1\n\t2"}]' });
    expect(disk("a.txt")).toBe("1\n\t2\n");
    const { text } = await run("edit_file", { edits: '[{"path":"a.txt","old_string":"say "hi"","new_string":""}]' });
    expect(text).toMatch(
      /^Not run: edits is text that is not a valid JSON list \(.*position \d+.*\); send the list itself\. /,
    );
  });

  it("exists for any arguments, and is its own normal form", () => {
    const fields = fc.constantFrom(
      "path",
      "file_path",
      "edits",
      "targets",
      "cmd",
      "old",
      "new_string",
      "__proto__",
      "limit",
    );
    const args = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.dictionary(fields, fc.jsonValue({ maxDepth: 1 })));
    fc.assert(
      fc.property(fc.constantFrom(...Object.values(TOOL), "constructor"), args, (name, given) => {
        const sent = call(name, given);
        expect(describeCall(sent).subject).toBeTypeOf("string");
        const { args: normal, problems } = normalizeCall(sent);
        if (problems.length === 0) expect(describeCall(call(name, normal))).toEqual(describeCall(sent));
      }),
      { seed: 19, numRuns: 500 },
    );
  });
});
