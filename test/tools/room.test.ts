import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { LIMITS } from "../../src/limits.ts";
import { localShaper } from "../../src/context/index.ts";
import { execFileSync } from "node:child_process";
import { ASSETS } from "../support/assets.ts";
import { CART_PY } from "./samples.ts";
import { folderWith, workbench } from "./workbench.ts";

const ALL = { approvals: "all" } as const;

describe("arguments", () => {
  it("are honoured under other agents' names, and refused by name where unknown", async () => {
    const { call, at } = workbench({ "build/a": "1\n2\n3\n", "sub/build/a": "" }, ALL);
    expect((await call("read_file", { file_path: "build/a", start_line: "2", endLine: 2 })).text).toBe(
      "build/a (lines 2-2 of 3)\n2\n",
    );
    const unknown = [
      await call("run_command", { command: "rm -r build", chdir: "sub" }),
      await call("run_command", { command: "rm -r build", cwd: ".", workdir: "sub" }),
      await call("edit_file", { edits: [{ path: "build/a", old_string: "1", new_string: "", execute: false }] }),
    ];
    expect(unknown.map(({ text }) => text.split(". Send")[0])).toEqual([
      'Not run: there is no argument "chdir"',
      "Not run: cwd is given twice",
      'Not run: there is no argument "execute"',
    ]);
    await call("run_command", { command: "rm -r build", workdir: "sub", description: "Clean up", timeout: null });
    expect(at("build")).toExist();
    expect(at("sub/build")).not.toExist();
  });
});

describe("room to work", () => {
  it("gives tools and commands one scratch folder outside the project", async () => {
    const { call, root } = workbench({}, ALL);
    expect((await call("write_file", { path: "$SCRATCH/try.sh", content: "echo ran\n" })).text).toContain(
      "Created $SCRATCH/try.sh",
    );
    const { text } = await call("run_command", { command: 'sh "$SCRATCH/try.sh"; echo "$SCRATCH"; ls -A' });
    expect(text).toMatch(/^Exit code 0\nran\n\/.+\n?$/);
    expect(text).not.toContain(root);
    expect((await call("write_file", { path: "$SCRATCH/../out", content: "" })).text).toMatch(
      /outside.*\$SCRATCH.*--allow-dir/,
    );
  });

  it.each([
    ["go.mod", "GOMODCACHE", "example.com/m@v1.0.0/m.go"],
    ["services/api/go.mod", "GOMODCACHE", "example.com/m@v1.0.0/m.go"],
    ["Cargo.toml", "CARGO_HOME", "registry/src/index/m-1.0.0/lib.rs"],
    ["api/pyproject.toml", "VIRTUAL_ENV", "lib/python3.12/site-packages/m/a.py"],
  ])("lets a project with %s read its dependencies, and write none", async (manifest, variable, source) => {
    const home = folderWith({ [source]: "shared\n" });
    vi.stubEnv(variable, home);
    const path = join(home, source);
    const { call } = workbench({ [manifest]: "" }, ALL);
    expect((await call("read_file", { path })).text).toContain("shared");
    expect((await call("search", { pattern: "shared", path: join(path, "..") })).text).toContain("1: shared");
    expect((await call("edit_file", { path, old_string: "shared", new_string: "" })).text).toContain(
      "can only be read",
    );
    expect((await workbench({}, ALL).call("read_file", { path })).failure).toBe("denied");
  });

  it("follows a linked node_modules only to a folder of that name", async () => {
    const outside = folderWith({ "node_modules/m/a.js": "shared", "private/m/a.js": "mine" });
    for (const [target, failure] of [
      ["node_modules", undefined],
      ["private", "denied"],
    ]) {
      const { call, at } = workbench({ "package.json": "{}" });
      symlinkSync(join(outside, target), at("node_modules"));
      expect((await call("read_file", { path: "node_modules/m/a.js" })).failure).toBe(failure);
    }
  });
});

describe("the opening brief", () => {
  const signal = new AbortController().signal;

  it("gives the date, git's state, a map, and where the task's names are defined", async () => {
    const tree = {
      "src/cart.py": CART_PY,
      "src/tax.py": "",
      "hidden/a.py": CART_PY,
      ".tokenfoldignore": "hidden/",
      id_rsa: "",
    };
    const { toolbox, root } = workbench(tree);
    execFileSync("git", ["init", "-q", "-b", "trunk"], { cwd: root });
    expect((await toolbox.brief("修复`discount`和Cart.total, not LIMIT or new_name", signal)).split("\n")).toEqual([
      expect.stringMatching(/^\[Workspace on 20\d\d-\d\d-\d\d\. Git: trunk, uncommitted: \.tokenfoldignore src\/$/),
      "Files:",
      "src/: {cart,tax}.py",
      "Defined:",
      "src/cart.py: discount 16-17, Cart.total 7-10",
      "src/cart.py also has Cart.{clear} clear]",
    ]);
  });

  it("names uncommitted files from a package's own folder, and none that it ignores", async () => {
    const repository = folderWith({ "包/a.py": "", "包/data/x.csv": "", "包/.tokenfoldignore": "/data/", "b.py": "" });
    execFileSync("git", ["init", "-q", "-b", "trunk"], { cwd: repository });
    execFileSync("git", ["add", "."], { cwd: repository });
    const { toolbox } = workbench({}, {}, { roots: [join(repository, "包")] });
    expect(await toolbox.brief("Go", signal)).toContain("uncommitted: .tokenfoldignore a.py\n");
  });

  it("finds the repository of a package that was opened through a link", async () => {
    const [repository, link] = [folderWith({ "package/a.py": "" }), join(folderWith(), "link")];
    execFileSync("git", ["init", "-q", "-b", "trunk"], { cwd: repository });
    symlinkSync(join(repository, "package"), link);
    const { toolbox } = workbench({}, {}, { roots: [link] });
    expect(await toolbox.brief("Go", signal)).toContain("Git: trunk");
  });

  it.each(["module_", "订单模块龘"])("stays small in a large workspace of %s files", async (stem) => {
    const names = Array.from({ length: 1500 }, (_, n) => `${stem}${n % 70}/${stem}${n % 9}/${stem}${n}.py`);
    const { toolbox } = workbench(Object.fromEntries(names.map((name, n) => [name, `def name_${n}(): pass\n`])));
    const brief = await toolbox.brief(names.map((_, n) => `name_${n}`).join(" "), signal);
    const [tokens] = await localShaper(ASSETS).count([brief]);
    expect(tokens).toBeLessThanOrEqual(LIMITS.briefTokens);
    expect(brief).toContain(`${stem}0/`);
  });
});
