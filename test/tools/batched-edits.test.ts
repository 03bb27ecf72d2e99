import fc from "fast-check";
import * as fs from "node:fs";
import { describe, expect, it } from "vitest";
import { edited } from "./revise.ts";
import { CART_PY, GUIDE_MD } from "./samples.ts";
import { workbench } from "./workbench.ts";

const EDITS = { approvals: "edits" } as const;
const TWO = { "a.txt": "one\ntwo\n", "b.txt": "three\n" };
const swap = (path: string | undefined, old_string: string, new_string: string) => ({ path, old_string, new_string });
const BATCH = [
  swap("a.txt", "one", "1"),
  swap(undefined, "two", "2"),
  swap("b.txt", "three", "3"),
  { path: "c/d.txt", new_string: "4\n" },
];

describe("edits in one call", () => {
  it("change many files under one approval, and answer with where they landed", async () => {
    const { call, user, disk } = workbench(TWO);
    user.answer = () => ({ allow: true });
    const { text, changes } = await call("edit_file", { edits: BATCH });
    expect(text).toBe("Edited a.txt at 1-2\nEdited b.txt at 1\nCreated c/d.txt (1 lines)");
    expect(["a.txt", "b.txt", "c/d.txt"].map(disk)).toEqual(["1\n2\n", "3\n", "4\n"]);
    expect([user.asked.length, changes?.length]).toEqual([1, 3]);
  });

  it("are taken back if a later file cannot be written, in the form that is all or none", async () => {
    const { call, disk, at } = workbench(TWO, EDITS);
    fs.chmodSync(at("b.txt"), 0o444);
    const { text } = await call("edit_file", { path: "a.txt", edits: [BATCH[3], ...BATCH.slice(0, 3)] });
    expect(text).toMatch(/^No file was changed.\nEdit 4, b.txt: b.txt is read-only/);
    expect(disk("a.txt")).toBe(TWO["a.txt"]);
    expect(at("c/d.txt")).not.toExist();
  });

  it("go in once, under one approval, although a dozen other files cannot be written", async () => {
    const { call, disk, user } = workbench(TWO);
    user.answer = () => ({ allow: true });
    const blocked = Array.from({ length: 12 }, (_, n) => ({ path: `b.txt/${n}`, new_string: "x" }));
    const { text } = await call("edit_file", {
      edits: [{ path: "a.txt", after: "one", new_string: "half" }, ...blocked],
    });
    expect(text).toContain("Edited a.txt at 2\n12 of 13 edits failed");
    expect({ text: disk("a.txt"), questions: user.asked.length }).toEqual({ text: "one\nhalf\ntwo\n", questions: 1 });
  });

  it.each(["../outside.txt", "hidden/a.txt", ".git/config", ".vscode/tasks.json"])(
    "need the right to %s too",
    async (path) => {
      const { call, disk } = workbench({ ...TWO, ".tokenfoldignore": "hidden/" }, EDITS);
      expect((await call("edit_file", { edits: [BATCH[0], { path, new_string: "x" }] })).failure).toBe("denied");
      // A place that is closed fails by itself, but a question that the user refused was about the whole call.
      expect(disk("a.txt")).toBe(/^\.\w/.test(path) ? TWO["a.txt"] : "1\ntwo\n");
    },
  );

  it("tell the model exactly what the user kept", async () => {
    const { call, user, disk } = workbench(TWO);
    user.answer = () => ({ allow: true, kept: ["1\ntwo\n", undefined] });
    const { text } = await call("edit_file", { edits: BATCH.slice(0, 3) });
    expect(text).toMatch(
      /^Edited a.txt at 1\nThe user kept only a part.*\n@@.*\n 1\n-2\n\+two\nThe user rejected the change to b.txt.$/,
    );
    expect([disk("a.txt"), disk("b.txt")]).toEqual(["1\ntwo\n", "three\n"]);
  });

  it("are reviewed anew if the user's typing would make them change more", async () => {
    const { call, user, at, disk } = workbench({ "a.txt": "old 1\n" });
    user.answer = () => {
      if (user.asked.length > 1) return { allow: false };
      fs.appendFileSync(at("a.txt"), "old 2\n");
      return { allow: true };
    };
    await call("edit_file", { ...swap("a.txt", "old", "new"), replace_all: true });
    expect(user.asked[1]).toMatchObject({ files: [{ after: "new 1\nnew 2\n" }] });
    expect(disk("a.txt")).toBe("old 1\nold 2\n");
  });
});

describe("an edit by name", () => {
  it.each([
    [
      "replaces a body and keeps what is above it",
      { symbol: "total", new_string: "def total(self):\n    return 0" },
      "sum(self.items)",
      "0",
    ],
    [
      "indents only a first line that lost it",
      { symbol: "total", new_string: "def total(self):\n        return 0" },
      "sum(self.items)",
      "0",
    ],
    [
      "replaces decorators by new ones",
      { symbol: "total", new_string: "    @cached\n    def total(self):\n        return sum(self.items)\n" },
      "@property",
      "@cached",
    ],
    [
      "inserts a method",
      { after: "Cart.clear", new_string: "def size(self):\n    return 0" },
      "= []\n",
      "= []\n\n    def size(self):\n        return 0\n",
    ],
    [
      "inserts above a comment",
      { before: "total", new_string: "    def a(self): ..." },
      "    # The",
      "    def a(self): ...\n\n    # The",
    ],
    [
      "inserts a function",
      { before: "discount", new_string: "\ndef f():\n    pass\n\n" },
      "def discount",
      "def f():\n    pass\n\n\ndef discount",
    ],
    [
      "appends",
      { after: "$", new_string: "def f():\n    return\n" },
      "    pass\n",
      "    pass\n\n\ndef f():\n    return\n",
    ],
    ["inserts beside a line", { after: "import math", new_string: "import os" }, "math\n", "math\nimport os\n"],
    ["deletes a function", { symbol: "discount" }, "def discount(cart):\n    return cart.total // 10\n\n\n", ""],
    ["deletes a last method", { symbol: "Cart.clear" }, "\n    def clear(self):\n        self.items = []\n", ""],
    ["narrows a quote", { symbol: "discount", old_string: "return", new_string: "yield" }, "return cart", "yield cart"],
  ])("%s", async (_, edit, old, now) => {
    const expected = CART_PY.replace(old, now);
    expect(await edited("a.py", CART_PY, edit)).toBe(expected);
    const asOnWindows = (text: string) => text.replaceAll("\n", "\r\n").trimEnd();
    expect(await edited("a.py", asOnWindows(CART_PY), edit)).toBe(asOnWindows(expected));
  });

  it.each([
    ["a.c", "/*\n  Adds.\n*/\n", "int f() { return 0; }", "int f() { return 1; }"],
    ["a.c", "/* Adds\n   two. */\n", "static int\nf()\n{ return 0; }", "static int\nf()\n{ return 1; }"],
    ["a.go", "package a\n\n/*\nf adds.\n\n@see g\n*/\n", "func f() {}", "func f() { g() }"],
    ["a.rb", "=begin\nAdds.\n=end\n", "def f\nend", "def f\n  1\nend"],
    ["a.py", "#!/usr/bin/env python\n# coding: utf-8\n", "def f(): pass", "# New.\ndef f(): return"],
  ])("keeps the whole comment in %s: %j", async (name, above, old, now) => {
    expect(await edited(name, `${above}${old}\n`, { symbol: "f", new_string: now })).toBe(`${above}${now}\n`);
  });

  it.each([
    [
      "a.py",
      '@mark.parametrize(\n    "n",\n    [\n        (1, 2),\n        (5, 6),\n    ],\n)\ndef test_f(n):\n    pass\n',
      "        (3, 4),",
    ],
    ["a.ts", "@Module({\n  a: (1, 2),\n  c: (5, 6),\n})\nclass A {}\n", "  b: (3, 4),"],
    ["a.rs", "#[rstest(\n    case(1, 2),\n    case(5, 6),\n)]\nfn f() {}\n", "    case(3, 4),"],
    ["a.go", "package a\n\n/*\nf(1, 2),\nf(5, 6),\n*/\nfunc f() {}\n", "f(3, 4),"],
  ])("puts a line inside the decorator or comment of %s where it was sent", async (name, text, row) => {
    const [first, last] = text.split("\n").filter((line) => /\d\),/.test(line));
    for (const edit of [
      { after: first, new_string: row },
      { before: last, new_string: row },
      { old_string: `${first}\n`, new_string: `${first}\n${row}\n` },
      { old_string: last, new_string: `${row}\n${last}` },
    ]) {
      expect(await edited(name, text, edit)).toBe(text.replace(last, `${row}\n${last}`));
    }
  });

  it.each(["gbk.c", "folder", "../outside.txt"])("fails by itself where %s cannot be opened", async (path) => {
    const tree = { "a.txt": "old\n", "gbk.c": Buffer.from("c4e3bac3", "hex"), "folder/b.txt": "" };
    const { call, disk } = workbench(tree, EDITS);
    const edits = [path, "a.txt"].map((each) => ({ path: each, old_string: "old", new_string: "new" }));
    const { text } = await call("edit_file", { edits });
    expect(text).toContain(
      `Edited a.txt at 1\n1 of 2 edits failed. Send only those again.\nEdit 1, ${path}: ${path} is`,
    );
    expect(disk("a.txt")).toBe("new\n");
  });

  it("keeps a decorator under a new comment, and has the model see that", async () => {
    const { call, disk } = workbench({ "a.py": CART_PY }, EDITS);
    const new_string = "# New.\ndef total(self):\n    return sum(self.items)";
    const { text } = await call("edit_file", { path: "a.py", symbol: "total", new_string });
    expect(disk("a.py")).toBe(CART_PY.replace("The sum.", "New."));
    expect(text).toMatch(/with @property$/m);
  });

  it.each([
    ["def f(self):  # why\n    return 1", "    def f(self):  # why\n        return 1"],
    ["def f(self):\n    return '''a\nb'''", "    def f(self):\n        return '''a\nb'''"],
    ['def f(self):\n    """A.\n    """', '    def f(self):\n        """A.\n        """'],
  ])("indents the code of %j, and changes no string's value", async (new_string, expected) => {
    const text = await edited("a.py", "class A:\n    def f(self): pass\n", { symbol: "f", new_string });
    expect(text).toBe(`class A:\n${expected}\n`);
  });

  it("takes a line that calls a function for that line, not for the function", async () => {
    const text = "def a():\n    setup(1)\n\ndef setup(x):\n    pass\n";
    for (const after of ["setup(1)", "    setup(1)"]) {
      expect(await edited("a.py", text, { after, new_string: "    b()" })).toBe(text.replace("(1)", "(1)\n    b()"));
    }
  });

  it("sets a definition off from one whose first or last line is quoted, but not an attribute or a statement", async () => {
    const [old, fresh] = ["/// Sums.\nfn total() {\n    1\n} // end\n", "fn more() {\n    2\n}\n"];
    for (const before of ["/// Sums.", "fn total() {"]) {
      expect(await edited("a.rs", old, { before, new_string: fresh })).toBe(`${fresh}\n${old}`);
    }
    expect(await edited("a.rs", old, { after: "} // end", new_string: fresh })).toBe(`${old}\n${fresh}`);
    expect(await edited("a.rs", old, { before: "/// Sums.", new_string: "#[inline]" })).toBe(`#[inline]\n${old}`);
    const [body, more] = ["def a():\n    x = 1\n", "    if x:\n        b()\n"];
    expect(await edited("a.py", body, { after: "x = 1", new_string: more })).toBe(body + more);
  });

  it("knows a Chinese heading by its start, not by its first Latin word", async () => {
    const text = "## 旧版 API\n\na\n\n## 用法说明\n\nb\n";
    expect(await edited("a.md", text, { symbol: "用法", new_string: "c" })).toBe(text.replace("b", "c"));
    await expect(edited("a.md", text, { symbol: "API", new_string: "c" })).rejects.toThrow("does not define API");
  });

  it("works on sections", async () => {
    expect(await edited("a.md", GUIDE_MD, { after: "Changes", new_string: "- Two" })).toContain(
      "- One\n- Two\n\n## 用法",
    );
    expect(await edited("a.md", GUIDE_MD, { before: "用法", new_string: "## New\n\nText." })).toContain(
      "- One\n\n## New\n\nText.\n\n## 用法",
    );
    expect(await edited("a.md", GUIDE_MD, { symbol: "Changes", new_string: "None." })).toContain(
      "## Changes\n\nNone.\n\n## 用法",
    );
  });

  it("refuses a name that is ambiguous or shares its line", async () => {
    const text = "class A { f() {} }\nclass B {\n  g() {}\n}\nclass C {\n  g() {}\n}\n";
    await expect(edited("a.ts", text, { symbol: "f" })).rejects.toThrow("shares a line");
    await expect(edited("a.ts", text, { symbol: "g" })).rejects.toThrow("B.g 3, C.g 6");
    await expect(edited("a.ts", text, { after: "g", new_string: "h() {}" })).rejects.toThrow("B.g 3, C.g 6");
    expect(await edited("a.ts", text, { symbol: "g:6" })).toContain("  g() {}\n}\nclass C {\n}\n");
  });

  it("does not drop lines that the user wrote since the model read them", async () => {
    const { turn, at, disk } = workbench({ "a.py": CART_PY }, EDITS);
    await turn("read_file", { path: "a.py", symbol: "discount" });
    fs.writeFileSync(at("a.py"), CART_PY.replace("(cart):\n", "(cart):\n    mine()\n"));
    const edit = { path: "a.py", symbol: "discount", new_string: "def discount(cart):\n    return 0" };
    expect((await turn("edit_file", edit)).text).toContain("changes that you have not seen");
    expect(disk("a.py")).toContain("mine()");
  });

  it("leaves every other byte, and is undone by deleting what it inserted", async () => {
    const bodies = fc.array(fc.constantFrom("", "\t// 中\n", "\tx := 1\n\n\t_ = x\n"), { minLength: 2, maxLength: 5 });
    await fc.assert(
      fc.asyncProperty(
        bodies,
        fc.nat(),
        fc.constantFrom("before", "after"),
        fc.constantFrom("\n", "\r\n"),
        async (all, pick, side, ending) => {
          const text =
            `package p\n${all.map((body, n) => `\n// F${n} does.\nfunc F${n}() {\n${body}}\n`).join("")}`.replaceAll(
              "\n",
              ending,
            );
          const grown = await edited("a.go", text, { [side]: `F${pick % all.length}`, new_string: "func New() {\n}" });
          expect(grown).toContain("\n\nfunc New() {\n}\n".replaceAll("\n", ending));
          expect(await edited("a.go", grown, { symbol: "New" })).toBe(text);
        },
      ),
      { seed: 8, numRuns: 150 },
    );
  });
});

describe("a miss that the model cannot see", () => {
  it.each([
    ["space at a line's end", "a \t\nb\n", "a\nb"],
    ["a no-break space", "a\u00A0b\n", "a b"],
    ["a character of no width", "a\u200Bb\n", "ab"],
    ["a separate accent", "cafe\u0301!\n", "caf\u00E9!"],
  ])("is mended: %s", async (_, text, old_string) => {
    expect(await edited("a.txt", `x\u00A0 \n${text}z\n`, { old_string, new_string: "y" })).toBe("x\u00A0 \ny\nz\n");
  });

  it.each([
    ["indentation: the file has tabs", "if a {\n\tb\n}", "if a {\n    b"],
    ["spacing or line breaks", "f(\n  a\n)", "f(a)"],
    ["quotes or dashes", "it’s", "it's"],
  ])("is named: %s", async (cause, text, old_string) => {
    await expect(edited("a.txt", text, { old_string, new_string: "y" })).rejects.toThrow(cause);
  });

  it("is named where the file changed, or an earlier edit took the text", async () => {
    const { call, at } = workbench(TWO, EDITS);
    expect((await call("edit_file", { path: "a.txt", edits: [BATCH[0], BATCH[0]] })).text).toContain("An earlier edit");
    await call("read_file", { path: "a.txt" });
    fs.writeFileSync(at("a.txt"), "formatted\n");
    expect((await call("edit_file", BATCH[0])).text).toContain("changed since you read it");
  });
});
