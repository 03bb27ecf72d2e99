import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { diskFiles } from "../../src/files/disk.ts";
import { call as callTool, calling, inTurn, rigFor } from "../agent/support/helpers.ts";
import { edited } from "./revise.ts";
import { workbench } from "./workbench.ts";

const EDITS = { approvals: "edits" } as const;
const swap = (old_string: string, new_string: string) => ({ old_string, new_string });
const method = (type: string, body = "return 1;") => `  int find(${type} key) {\n    ${body}\n  }\n`;
const JAVA = `class A {\n${method("int")}\n${method("String")}}\n`;
const LONG_BODY = "a();\n    b();\n    c();\n    d();\n    return 2;";

describe("an edit means the text that the model read", () => {
  const longer = { path: "A.java", symbol: "find:2", new_string: method("int", LONG_BODY) };
  const second = { path: "A.java", symbol: "find:6", new_string: method("String", "return 3;") };
  const expected = `class A {\n${longer.new_string}\n${second.new_string}}\n`;

  it("by its line, after an earlier edit in the call has moved it", async () => {
    expect(await edited("A.java", JAVA, longer, second)).toBe(expected);
  });

  it("by its line, after an earlier call in the reply has moved it", async () => {
    const { turn, call, disk } = workbench({ "A.java": JAVA }, EDITS);
    await turn("edit_file", longer);
    await call("edit_file", second);
    expect(disk("A.java")).toBe(expected);
  });

  it("or is refused, where an earlier reply has moved the line, until the model knows the new one", async () => {
    const { turn, disk } = workbench({ "A.java": JAVA }, EDITS);
    await turn("read_file", { path: "A.java" });
    await turn("edit_file", longer);
    expect((await turn("edit_file", second)).text).toContain("A.find 10-12: int find(String key) {");
    await turn("edit_file", { ...second, symbol: "find:10" });
    expect(disk("A.java")).toBe(expected);
  });

  it.each([
    ["a quote that an earlier edit wrote again", "a\nb\n", [swap("a", "b"), swap("b", "c")], "b\nc\n"],
    ["quotes that share a line of context", "a\nb\nc\n", [swap("a\nb", "A\nb"), swap("b\nc", "b\nC")], "A\nb\nC\n"],
    ["a quote of what an earlier edit wrote", "a\nb\n", [swap("a", "x y"), swap("y\nb", "z"), swap("x", "w")], "w z\n"],
    ["a quote whose twin an earlier edit took", "a 1\nb 1\n", [swap("a 1", "a 2"), swap("1", "3")], "a 2\nb 3\n"],
    ["an edit of a file that the call made", "", [{ new_string: "a\n" }, swap("a", "b")], "b\n"],
    [
      "a renaming that spares the new name",
      "f()\ng()\n",
      [swap("g()", "f_new(1)"), { ...swap("f", "f_new"), replace_all: true }],
      "f_new()\nf_new(1)\n",
    ],
  ])("with %s", async (_, text, edits, after) => {
    expect(await edited("a.txt", text, ...edits)).toBe(after);
  });

  it("or is refused, where it would undo an earlier edit or might mean that edit's text too", async () => {
    const text = "def f():\n    return g\n";
    const rewrite = { symbol: "f", new_string: "def f():\n    return [g]" };
    await expect(edited("a.py", text, swap("return", "yield"), rewrite)).rejects.toThrow("changed the same text");
    const rename = { ...swap("g", "h"), replace_all: true };
    await expect(edited("a.py", text, rewrite, rename)).rejects.toThrow("wrote old_string too");
    expect(await edited("a.py", text, rename, rewrite)).toBe("def f():\n    return [g]\n");
  });

  it("and puts a new method in its class, ahead of a function that follows the class", async () => {
    const edits = [
      { after: "A", new_string: "def g():\n    pass" },
      { after: "A.f", new_string: "def h(self):\n    pass" },
      { after: "g", new_string: "def i():\n    pass" },
    ];
    const text = await edited("a.py", "class A:\n    def f(self):\n        pass\n", ...edits);
    expect(text.match(/^ *def \w/gm)).toEqual(["    def f", "    def h", "def g", "def i"]);
  });

  it("by its line, where a method shares its name with a function", async () => {
    const text = "def f(): 1\nclass A:\n    def f(self): 2\n";
    expect(await edited("a.py", text, { symbol: "f:3", new_string: "def f(self): 3" })).toBe(text.replace("2", "3"));
  });

  it("by the editor's symbols, which it gives only for the text on disk", async () => {
    const text = "fun a() {}\nfun b() {}";
    const known = ["a", "b"].map((name, n) => ({
      name,
      owners: [],
      depth: 0,
      kind: "function" as const,
      start: n + 1,
      line: n + 1,
      end: n + 1,
    }));
    const files = { ...diskFiles, symbols: async (_: string, asked: string) => (asked === text ? known : []) };
    const { call, disk } = workbench({ "a.kt": text }, EDITS, { files });
    const edits = ["a", "b"].map((symbol) => ({ symbol, new_string: `fun ${symbol}() {\n}` }));
    await call("edit_file", { path: "a.kt", edits });
    expect(disk("a.kt")).toBe("fun a() {\n}\nfun b() {\n}");
  });

  it("and changes only the definitions that a name means", async () => {
    const text = "class A:\n    def run(self): x\n\ndef other(): x\n\nclass B:\n    def run(self): x\n";
    const edit = { symbol: "run", ...swap("x", "y"), replace_all: true };
    expect(await edited("a.py", text, edit)).toBe(text.replaceAll("(self): x", "(self): y"));
    await expect(edited("a.py", text, { symbol: "run", ...swap("other", "y") })).rejects.toThrow("not found");
  });

  it.each(["through", "retry"])("so there is no %s", async (field) => {
    const { call, disk } = workbench({ "a.py": "n = 0\nn += 1\n" }, EDITS);
    const { text } = await call("edit_file", { path: "a.py", ...swap("n = 0", ""), [field]: "1" });
    expect(text).toContain(`there is no argument "${field}"`);
    expect(disk("a.py")).toBe("n = 0\nn += 1\n");
  });
});

describe("a definition keeps its comment and attributes", () => {
  const RUST = "/// A part.\n#[derive(Debug)]\npub struct Part {\n    id: u8,\n}\n";
  const ID = "pub struct Id(u8);";

  it.each([
    { before: "pub struct Part {", new_string: ID },
    { before: "#[derive(Debug)]", new_string: ID },
    { before: "Part", new_string: ID },
    swap("pub struct Part {", `${ID}\n\npub struct Part {`),
  ])("under %j", async (edit) => {
    expect((await edited("a.rs", RUST, edit)).replace("\n\n", "\n")).toBe(`${ID}\n${RUST}`);
  });

  it("in a language without an outline, and against an insertion after its attribute", async () => {
    const kotlin = "@Test\nfun a() {}\n";
    expect(await edited("a.kt", kotlin, { before: "fun a()", new_string: "fun b() {}" })).toBe(`fun b() {}\n${kotlin}`);
    await expect(edited("a.rs", RUST, { after: "#[derive(Debug)]", new_string: ID })).rejects.toThrow("Use before");
  });

  it.each(["Part", "pub struct Part {"])("and takes another attribute before %s", async (before) => {
    const text = await edited("a.rs", RUST, { before, new_string: "#[repr(C)]" });
    expect(text).toMatch(/^\/\/\/ A part\.\n(#\[.*\]\n){2}pub struct Part/);
  });
});

describe("new text is indented like its place", () => {
  const GO = "package a\n\nfunc f() {\n\tif a {\n\t\tb()\n\t}\n}\n";

  it.each([
    [{ before: "\tb()", new_string: "\tc()" }, "\t\tc()\n\t\tb()"],
    [{ before: "b()", new_string: "c()" }, "\t\tc()\n\t\tb()"],
    [{ before: "\tb()", new_string: "\t\tc()" }, "\t\tc()\n\t\tb()"],
    [{ after: "\tb()", new_string: "\tif c {\n\t\td()\n\t}" }, "\t\tb()\n\t\tif c {\n\t\t\td()\n\t\t}"],
    [{ after: "if a {", new_string: "c()" }, "\t\tc()\n\t\tb()"],
    [swap("\tb()", "\tb()\n\tc()"), "\t\tb()\n\t\tc()"],
  ])("where a line is quoted with too little indentation: %j", async (edit, lines) => {
    expect(await edited("a.go", GO, edit)).toBe(GO.replace("\t\tb()", lines));
  });

  it("or refused, where it could end a Python function or follow it", async () => {
    const text = "def f():\n    a()\n\nb()\n";
    await expect(edited("a.py", text, { after: "a()", new_string: "c()" })).rejects.toThrow("indented less");
    expect(await edited("a.py", text, { after: "    a()", new_string: "c()" })).toBe(text.replace("a()", "a()\nc()"));
  });

  it.each([
    ["def f(self, a,\n      b):\n    return a", "    def f(self, a,\n          b):\n        return a"],
    ["def f(self, a,\n          b):\n        return a", "    def f(self, a,\n          b):\n        return a"],
    ["  def f(self):\n      return ')'", "    def f(self):\n        return ')'"],
  ])("where a method is replaced by %j", async (new_string, expected) => {
    const text = await edited("a.py", "class A:\n    def f(self): pass\n", { symbol: "f", new_string });
    expect(text).toBe(`class A:\n${expected}\n`);
  });
});

describe("a reply whose edits partly fail", () => {
  const FILES = { "a.txt": "one\ntwo\n", "b.txt": "three\n" };
  const [insertion, growth] = [
    { path: "a.txt", after: "one", new_string: "half" },
    { path: "b.txt", ...swap("three", "three!") },
  ];
  const wrong = [
    { path: "a.txt", ...swap("tw0", "2") },
    { path: "c.txt", ...swap("x", "4") },
  ];
  const mended = [
    { path: "a.txt", ...swap("two", "2") },
    { path: "c.txt", new_string: "4" },
  ];

  async function failPartly() {
    const bench = workbench(FILES, EDITS);
    const first = await bench.turn("edit_file", { edits: [insertion, wrong[0]] });
    await bench.call("edit_file", { edits: [growth, wrong[1]] });
    return { ...bench, first };
  }

  it("has its good edits written, and is told which to send again", async () => {
    const { first, at } = await failPartly();
    expect(first.failure).toBe("no-match");
    expect(first.text).toMatch(/^Edited a.txt at 2\n1 of 2 edits failed. Send only those again.\nEdit 2, a.txt: old_/);
    expect(at("c.txt")).not.toExist();
  });

  it.each([
    ["the mended ones", [mended]],
    ["all of them", [[insertion, growth, ...mended]]],
    [
      "all of them, and fails once more",
      [
        [insertion, growth, mended[1], wrong[0]],
        [insertion, growth, ...mended],
      ],
    ],
  ])("gets each in once when the model sends %s", async (_, replies) => {
    const { turn, disk } = await failPartly();
    for (const edits of replies) await turn("edit_file", { edits });
    expect(["a.txt", "b.txt", "c.txt"].map(disk)).toEqual(["one\nhalf\n2\n", "three!\n", "4"]);
  });

  it.each([
    ["with other text", { ...insertion, new_string: "1.5" }],
    ["with other text, before the next line", { path: "a.txt", before: "two", new_string: "a half" }],
    ["as a quote", { path: "a.txt", ...swap("one\n", "one\nhalf\n") }],
    ["inside a line, with other text", { path: "b.txt", ...swap("three", "three?") }],
  ])("refuses an insertion that is resent %s, however often", async (_, edit) => {
    const { turn, disk } = await failPartly();
    for (const edits of [[edit], [edit, ...mended]])
      expect((await turn("edit_file", { edits })).text).toContain("Your earlier call already added text there");
    expect(["a.txt", "b.txt"].map(disk)).toEqual(["one\nhalf\n2\n", "three!\n"]);
  });

  it("knows a resent insertion that stands on the same call's new text, or holds a masked secret", async () => {
    const files = { "a.txt": "one Xk29vLq81mZ\n", ".env": "TOKEN=Xk29vLq81mZ" };
    const { turn, disk } = workbench(files, EDITS);
    const [masked, onNewText] = [
      { path: "a.txt", after: "$", new_string: "two [secret:TOKEN]" },
      { path: "a.txt", after: "two", new_string: "three" },
    ];
    await turn("edit_file", { edits: [masked, onNewText, wrong[1]] });
    await turn("edit_file", { edits: [masked, { ...onNewText, new_string: "3" }] });
    expect(disk("a.txt")).toBe("one Xk29vLq81mZ\ntwo Xk29vLq81mZ\nthree\n");
  });

  it("takes edits that name the inserted text, or put the same text elsewhere", async () => {
    const { turn, disk } = await failPartly();
    const edits = [
      { path: "a.txt", after: "half", new_string: "more" },
      { path: "a.txt", after: "two", new_string: "half" },
      { path: "b.txt", ...swap("three!", "three!?") },
    ];
    await turn("edit_file", { edits });
    expect(["a.txt", "b.txt"].map(disk)).toEqual(["one\nhalf\nmore\ntwo\nhalf\n", "three!?\n"]);
  });

  it("gets an edit in again that was taken back, or that the user asks for again", async () => {
    const { turn, at, disk, pipeline } = await failPartly();
    fs.writeFileSync(at("b.txt"), FILES["b.txt"]);
    await turn("edit_file", { edits: [growth, wrong[0]] });
    await pipeline.addUser("Once more.");
    await turn("edit_file", { edits: [insertion] });
    expect(["a.txt", "b.txt"].map(disk)).toEqual(["one\nhalf\nhalf\ntwo\n", "three!\n"]);
  });

  it.each([
    ["a deletion", swap("    b()\n", "")],
    ["a shortening", swap("a(1 + 2)", "a(1)")],
    ["a change of operator", { symbol: "f", new_string: "def f():\n    a(1 - 2)\n    b()\n" }],
    ["a shorter definition", { symbol: "f", new_string: "def f():\n    a(1 + 2)\n" }],
    ["an insertion of text that stands elsewhere too", { after: "$", new_string: "b()" }],
  ])("gets %s in again that was taken back while the file changed otherwise", async (_, edit) => {
    const original = "x = 1\n\n\ndef f():\n    a(1 + 2)\n    b()\n";
    const { turn, at, disk } = workbench({ "a.py": original }, EDITS);
    const edits = [{ path: "a.py", ...edit }, wrong[1]];
    await turn("edit_file", { edits });
    const wanted = disk("a.py").replace("x", "y");
    fs.writeFileSync(at("a.py"), original.replace("x", "y"));
    await turn("read_file", { path: "a.py" });
    await turn("edit_file", { edits });
    expect(disk("a.py")).toBe(wanted);
    expect((await turn("edit_file", { edits })).text).toContain("Already in");
  });

  it("gets an edit in once where another call of the reply was malformed, and tells of the file's syntax once", async () => {
    const [open, close] = [swap("a();", "if (b) {\na();"), { after: "$", new_string: "}" }].map((edit) =>
      callTool("edit_file", { path: "a.js", ...edit }),
    );
    const malformed = callTool("edit_file", { path: "a.js", through: "x" });
    const rig = await rigFor({
      files: { "a.js": "a();\n" },
      respond: inTurn(calling(open, close, malformed), calling(open, close)),
    });
    await rig.send("Go");
    expect(rig.events("result").map(({ text }) => text.slice(0, 20))).toEqual([
      "Edited a.js at 1",
      "Edited a.js at 3",
      expect.stringContaining("Not run"),
      ...Array(2).fill("Already in from your"),
    ]);
    expect(fs.readFileSync(join(rig.project, "a.js"), "utf8")).toBe("if (b) {\na();\n}\n");
  });

  it("changes nothing in the form that other agents make all or none", async () => {
    const { call, disk } = workbench(FILES, EDITS);
    const { text } = await call("edit_file", { path: "a.txt", edits: [swap("one", "1"), swap("tw0", "2")] });
    expect(text).toMatch(/^No file was changed\.\nEdit 2/);
    expect(disk("a.txt")).toBe(FILES["a.txt"]);
  });
});

describe("the result tells what the edit did to the file's syntax", () => {
  const PYTHON = "def a():\n    return 1\n\n\nclass B:\n    def c(self):\n        return 2\n";

  it.each([
    [
      "a.js",
      "function a(x) {\n  if (x) {\n    b();\n  }\n}\n",
      swap("if (x) {", "c();"),
      /^Syntax error at line 5: }$/,
    ],
    ["a.js", "function a(x) {\n  b();\n}\n", swap("b();", "b(;"), /^Syntax error at line 2.*: b\(;$/],
    ["a.py", PYTHON, swap("    return 1", "return 1"), /^Syntax error at line 1 \(no indented block/],
    ["a.py", PYTHON, swap("return 1", "x = 1\n      return x"), /^Syntax error at line 3 \(wrong indentation\)/],
    ["a.json", '{\n  "a": 1,\n  "b": 2\n}\n', swap("1,", "1"), /^Syntax error at line 3 \(CommaExpected\)/],
    ["a.py", PYTHON, { symbol: "B", new_string: "def d():\n    pass" }, /^Removed: B$/],
    ["a.py", PYTHON, { after: "c", new_string: "def c(self, x):\n    pass" }, /^Defined twice: B.c \(lines 6, 9\)$/],
    ["A.java", JAVA, swap("int key", "String key"), /^Defined twice: A.find \(lines 2, 6\)$/],
    ["a.ts", "export function a() {}\n", { symbol: "a", new_string: "function a(x) {}" }, /^No longer public: a$/],
    ["a.rs", "pub fn a() {}\n\nfn b() {}\n", { symbol: "a", new_string: "fn a(x: u8) {}" }, /^No longer public: a$/],
    ["A.java", JAVA, { symbol: "find:6", new_string: "" }, /^Removed: A.find$/],
    ["A.java", JAVA, { after: "find", new_string: method("long") }, /^$/],
    ["a.py", PYTHON, { after: "c", new_string: "@c.setter\ndef c(self, x):\n    pass" }, /^$/],
    ["a.js", "const all = [\n  {\n    run() {},\n  },\n];\n", swap("];", "  {\n    run() {},\n  },\n];"), /^$/],
    ["a.js", "let a = ;\n\nlet b = 1;\n", swap("let b", "let c;\nlet b"), /^$/],
    ["a.js", "f({ a: 1, b: 2 });\n", swap("1,", "1"), /^Not parsed at line 1, so wrong unless/],
    ["a.ts", "let a;\n", swap("let a;", "export type * from 'a';"), /^Not parsed at line 1, so wrong unless/],
    ["a.ts", "export type * from 'a';\n", swap("'a'", "'b'"), /^$/],
    ["a.ts", "export type * from 'a';\nb(1);\n", swap("b(1)", "b(1"), /^Syntax error at line 2[^\n]*$/],
  ])("in %s: %#", async (path, text, edit, findings) => {
    const { call } = workbench({ [path]: text }, EDITS);
    const [done, ...rest] = (await call("edit_file", { path, ...edit })).text.split("\n");
    expect(done).toContain("Edited");
    expect(rest.join("\n")).toMatch(findings);
  });

  it("as moved, where a definition is new in another file", async () => {
    const define = (name: string) => `def ${name}():\n    pass\n`;
    const { call } = workbench({ "a.py": ["x", "y", "z"].map(define).join("\n"), "b.py": define("y") }, EDITS);
    const edits = [
      ...["x", "y"].map((symbol) => ({ path: "a.py", symbol, new_string: "" })),
      { path: "b.py", after: "y", new_string: define("x") },
    ];
    expect((await call("edit_file", { edits })).text).toContain("\nMoved to b.py: x\nRemoved: y\n");
  });

  it("for a whole file too", async () => {
    const { call } = workbench({ "a.py": PYTHON }, EDITS);
    const { text } = await call("write_file", { path: "a.py", content: "def a():\n    return 1\n" });
    expect(text).toMatch(/\nRemoved: B$/);
  });
});
