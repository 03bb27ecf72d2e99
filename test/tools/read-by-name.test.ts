import { describe, expect, it } from "vitest";
import { diskFiles } from "../../src/files/disk.ts";
import { CART_PY, GUIDE_MD, LARGE_PY, NOTEBOOK } from "./samples.ts";
import { workbench } from "./workbench.ts";

const TREE = { "src/cart.py": CART_PY, "guide.md": GUIDE_MD, "src/large.py": LARGE_PY };
const TOTAL =
  "[src/cart.py:7-10 Cart.total]\n    # The sum.\n    @property\n    def total(self):\n        return sum(self.items)";
const DISCOUNT = "[src/cart.py:16-17 discount]\ndef discount(cart):\n    return cart.total // 10";

describe("reading by name", () => {
  it.each([
    { path: "src/cart.py", symbol: "total" },
    { path: "src/cart.py", symbol: "Cart.total" },
    { path: "src", symbol: "Cart::total()" },
    { symbol: "def total" },
    { path: "src/cart.py#total" },
    { targets: ["src/cart.py:Cart.total"] },
    { targets: "Cart.total" },
    { targets: ["total", "src/cart.py#8-9"] },
  ])("gives one definition for %j, however the file was saved", async (args) => {
    for (const text of [CART_PY, `\uFEFF${CART_PY.replaceAll("\n", "\r\n")}`]) {
      const read = await workbench({ "src/cart.py": text }).call("read_file", args);
      expect(read.text).toBe(`${TOTAL}\n[Cart.total: mentioned in discount]`);
    }
  });

  it("reads many targets in one call, and goes on past those that fail", async () => {
    const { call } = workbench(TREE);
    const targets = ["src/cart.py#1,tota,discount", "guide.md#Install, upgrade", "用法", "src/nope.py#x", "nothing"];
    const { text, source, failure } = await call("read_file", { targets });
    expect(text.split("\n")).toEqual([
      ...`[src/cart.py:1-1 of 21]\nimport math\n${DISCOUNT}`.split("\n"),
      ..."[guide.md:3-5 Install, upgrade]\n## Install, upgrade\n\nRun it.".split("\n"),
      ..."[guide.md:11-13 用法]\n## 用法\n\n调用 discount。".split("\n"),
      "src/cart.py does not define tota. Similar: Cart.total 7-10",
      "src/nope.py does not exist.",
      expect.stringMatching(/^No file or definition is called nothing. Ignored files/),
    ]);
    expect([failure, source.kind === "excerpts" && source.parts.map(({ firstLine }) => firstLine)]).toEqual([
      undefined,
      [1, 16, 3, 11],
    ]);
  });

  it("loses no target to one whose names are longer than a file's name may be", async () => {
    const names = Array.from({ length: 40 }, (_, n) => `step_${n}`).join(",");
    const targets = [`src/large.py#${names}`, "x".repeat(5000), "src/cart.py#9-2", "discount"];
    const { text } = await workbench(TREE).call("read_file", { targets });
    expect(text.match(/ Large\.step_\d+\]/g)).toHaveLength(40);
    expect(text).toContain(DISCOUNT);
  });

  it("gives a large class's signatures in its place", async () => {
    const { text } = await workbench(TREE).call("read_file", { targets: ["Large", "discount"] });
    expect(text).toMatch(
      /"""Doc."""\n\n\[Large 1-\d+ is long, so its outline follows.*\ndef step_0\(self.*\) \d+-\d+\n/,
    );
    expect(text.slice(-DISCOUNT.length)).toBe(DISCOUNT);
  });

  it("finds a name in another file than the one that was guessed, and says so", async () => {
    expect((await workbench(TREE).call("read_file", { targets: ["src/large.py#discount"] })).text).toBe(
      `${DISCOUNT}\n[discount is not in the outline of src/large.py; it was found elsewhere]`,
    );
  });

  it("numbers lines on request, and takes a file whose name has a mark in it", async () => {
    const { call } = workbench({ ...TREE, "c#/a:1.txt": "one\ntwo\n" });
    expect((await call("read_file", { targets: ["c#/a:1.txt#2"], numbered: true })).text).toBe(
      "[c#/a:1.txt:2-2 of 2]\n2 two",
    );
    expect((await call("read_file", { path: "c#/a:1.txt" })).text).toBe("c#/a:1.txt (2 lines)\none\ntwo\n");
  });

  it("gives a small class or file whole, and a large one as an outline", async () => {
    const { call, turn } = workbench(TREE);
    expect((await call("read_file", { symbol: "Cart" })).text).toContain("self.items = []");
    expect((await turn("read_file", { path: "src/cart.py" })).trim).toBeUndefined();
    const outlines = [
      (await call("read_file", { symbol: "Large" })).text,
      (await call("read_file", { targets: ["src/large.py", "guide.md"] })).text,
      (await turn("read_file", { path: "src/large.py" })).trim?.text,
    ];
    for (const outline of outlines) {
      expect(outline).toMatch(/step_39.* 667-682/);
      expect(outline).not.toContain("compute");
    }
    expect((await turn("read_file", { targets: ["src/large.py#1-"] })).trim).toBeUndefined();
  });

  it("prefers the project's own source, and lists a name that many files define", async () => {
    const many = Object.fromEntries([1, 2, 3, 4].map((n) => [`src/m${n}.go`, "package m\n\nfunc Run() {}\n"]));
    const { call } = workbench({ ...TREE, ...many, "node_modules/x/a.py": CART_PY, "tests/a.py": CART_PY });
    expect((await call("read_file", { symbol: "discount" })).text).toBe(DISCOUNT);
    expect((await call("read_file", { symbol: "Run" })).text).toContain("src/m4.go: Run 3");
    expect((await call("read_file", { symbol: "m2.Run" })).text).toMatch(
      /^\[src\/m2.go:3-3 Run\]\nfunc Run.*\n\[Run: also/,
    );
  });

  it("finds nothing in ignored, secret or outside files", async () => {
    const { call, user } = workbench({ ".tokenfoldignore": "src/", "src/cart.py": CART_PY, ".ssh/a.py": CART_PY });
    for (const args of [
      { symbol: "discount" },
      { targets: ["src/cart.py#discount", ".ssh/a.py#discount", "../x.py#discount"] },
    ]) {
      const { text, failure } = await call("read_file", args);
      expect(text).not.toContain("cart.total");
      expect(failure, text).toBeDefined();
    }
    expect(user.asked).toEqual([{ kind: "secret", path: ".ssh/a.py" }]);
  });

  it("falls back on the editor's symbols, or else says that a range is needed", async () => {
    const tree = { "a.kt": "package a\n\nfun total() = 1\n" };
    const symbols = async () => [
      { name: "total", owners: [], depth: 0, kind: "function" as const, start: 3, line: 3, end: 3 },
    ];
    const read = (options = {}) => workbench(tree, {}, options).call("read_file", { path: "a.kt", symbol: "total" });
    expect((await read({ files: { ...diskFiles, symbols } })).text).toBe("[a.kt:3-3 total]\nfun total() = 1");
    expect((await read()).text).toContain("Use search or a range");
  });
});

describe("a notebook", () => {
  it("is read as all its code, with outputs in brief", async () => {
    const { call } = workbench({ "a.ipynb": NOTEBOOK });
    const { text } = await call("read_file", { path: "a.ipynb" });
    expect(text).toContain(
      '[cell 1: markdown]\n# 销售\n[cell 2: code]\nx = "a"\nplot(x)\n[output, image/png]\n<Figure>\n',
    );
    expect(text).toMatch(/print\(x\)\n\[output, first 6 of 50 lines\]\nrow 0\n[^]*row 5\n$/);
    expect((await call("read_file", { path: "a.ipynb", symbol: "cell 1" })).text).toMatch(
      /\[cell 1: markdown\]\n# 销售$/,
    );
  });

  it.each([
    [
      "deleted cell 3",
      [
        { symbol: "cell 3", new_string: "" },
        { symbol: "cell 3", new_string: "show(x)" },
      ],
    ],
    ["would break it", [{ old_string: "row 49", new_string: 'print("x")' }]],
  ])("refuses an edit that could spoil it: %s", async (cause, edits) => {
    const { call, disk } = workbench({ "a.ipynb": NOTEBOOK }, { approvals: "edits" });
    expect((await call("edit_file", { path: "a.ipynb", edits })).text).toContain(cause);
    expect(disk("a.ipynb")).toBe(NOTEBOOK);
  });

  it("numbers its cells as they were read, and refuses a number that may mean two cells", async () => {
    const { turn, disk } = workbench({ "a.ipynb": NOTEBOOK }, { approvals: "edits" });
    const sources = () => JSON.parse(disk("a.ipynb")).cells.map((cell) => [cell.source].flat().join(""));
    const [first, second] = sources();
    const edits = [
      { after: "cell 1", new_string: "import os" },
      { after: "cell 1", new_string: "import re" },
      { symbol: "cell 3", new_string: "show(x)" },
    ];
    await turn("edit_file", { path: "a.ipynb", edits });
    expect(sources()).toEqual([first, "import os", "import re", second, "show(x)"]);
    const deletion = { path: "a.ipynb", symbol: "cell 2", new_string: "" };
    expect((await turn("edit_file", deletion)).text).toContain("read as 2 is now cell 4");
    await turn("edit_file", { ...deletion, symbol: "cell 4" });
    expect(sources()).toEqual([first, "import os", "import re", "show(x)"]);
  });

  it.each([
    [
      "swap two texts",
      [
        ["a = 1", "b = 2"],
        ["b = 2", "a = 1"],
      ],
      ["b = 2\nc = 3", "a = 1"],
    ],
    [
      "swap two lines of a cell",
      [
        ["a = 1", "c = 3"],
        ["c = 3", "a = 1"],
      ],
      ["c = 3\na = 1", "b = 2"],
    ],
    [
      "go on in their own new text",
      [
        ["b = 2", "d = 4"],
        ["d =", "e ="],
      ],
      ["a = 1\nc = 3", "e = 4"],
    ],
    [
      "are refused where the text was in two cells",
      [
        ["b = 2", "b()"],
        [" = ", "="],
      ],
      ["a = 1\nc = 3", "b = 2"],
    ],
  ])("takes quotes for the cells as they were read, so that edits %s", async (_, swaps, after) => {
    const cells = ["a = 1\nc = 3", "b = 2"].map((source) => ({ cell_type: "code", source }));
    const { call, disk } = workbench({ "a.ipynb": JSON.stringify({ cells }) }, { approvals: "edits" });
    const edits = swaps.map(([old_string, new_string]) => ({ old_string, new_string }));
    await call("edit_file", { path: "a.ipynb", edits });
    expect(JSON.parse(disk("a.ipynb")).cells.map(({ source }) => [source].flat().join(""))).toEqual(after);
  });

  it("is edited by cell, and keeps all else", async () => {
    const { turn: call, disk } = workbench({ "a.ipynb": NOTEBOOK }, { approvals: "edits" });
    await call("edit_file", { path: "a.ipynb", old_string: '"a"\nplot', new_string: '"b"\nplot' });
    expect(disk("a.ipynb")).toBe(NOTEBOOK.replace('\\"a\\"', '\\"b\\"'));
    const edits = [
      { symbol: "cell 3", new_string: "show(x)" },
      { after: "cell 3", new_string: "[cell: markdown]\nEnd" },
      { symbol: "cell 1", new_string: "" },
    ];
    await call("edit_file", { path: "a.ipynb", edits });
    const kinds = JSON.parse(disk("a.ipynb")).cells.map((cell) => [
      cell.cell_type,
      cell.source.join(""),
      cell.outputs?.length,
    ]);
    expect(kinds).toEqual([
      ["code", 'x = "b"\nplot(x)', 1],
      ["code", "show(x)", 1],
      ["markdown", "End", undefined],
    ]);
    expect((await call("edit_file", { path: "a.ipynb", old_string: "(x)", new_string: "()" })).text).toContain(
      "cells 1, 2",
    );
  });
});
