// Runs the tables of docs/rights.md, so that the page cannot part from the product.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Rights } from "../../src/agent/settings.ts";
import { RIGHTS } from "../../src/settings/table/rights.ts";
import { sandboxed } from "../sandbox/support.ts";
import { folderWith } from "./workbench.ts";

const PAGE = readFileSync("docs/rights.md", "utf8");
const TREE = {
  a: "a",
  "a.py": "def one():\n    pass\n",
  "a.ipynb": '{"cells":[],"nbformat":4}',
  "README.md": "",
  ".env": "KEY=1",
  ".tokenfoldignore": "private",
  private: "",
};

function rowsUnder(heading: string) {
  const lines = PAGE.split(`## ${heading}\n`)[1].split("\n## ")[0].split("\n");
  const rows = lines.filter((line) => line.startsWith("|")).slice(2);
  return rows.map((row) =>
    row
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll("\\|", "|")),
  );
}

type Try = [tool: string, args: object, rights?: Partial<Rights>];

async function outcomeOf([tool, args, rights]: Try, approvals: Rights["approvals"], options = {}) {
  const { call, user } = sandboxed(TREE, { sandbox: false, approvals, ...rights }, {}, options);
  const { failure } = await call(tool, args);
  return user.asked.length > 0 ? "asks" : failure === "denied" ? "no" : (failure ?? "yes");
}

it("lets no repository's settings grant a right", () => {
  const sections = JSON.parse(readFileSync("package.json", "utf8")).contributes.configuration;
  const declared = Object.assign({}, ...sections.map(({ properties }) => properties));
  for (const name of [...Object.keys(RIGHTS.settings), "shell", "mcpServers"]) {
    expect(declared[`tokenfold.${name}`].scope, name).toMatch(/^(application|machine)$/);
  }
});

describe("The table of approvals", () => {
  const write = (path: string): Try => ["write_file", { path, content: "x" }];
  /** Beside an edit that needs no more than the usual leave. */
  const amongOthers = (path: string): Try => [
    "edit_file",
    { edits: ["new", path].map((each) => ({ path: each, new_string: "x" })) },
  ];
  const bothWays = (...paths: string[]) => paths.flatMap((path) => [write(path), amongOthers(path)]);
  const run = (command: string, rights = {}, more = {}): Try => ["run_command", { command, ...more }, rights];
  const tries: Record<string, Try[]> = {
    "Read, list": [
      ["read_file", { path: "a" }],
      ["read_file", { targets: ["a", "a.py#one", "one"] }],
      ["list_dir", {}],
      ["search", { pattern: "a" }],
    ],
    "Read, create": [
      ["read_file", { path: ".env" }],
      ["read_file", { targets: ["a", ".env:1"] }],
      write(".env"),
      ...bothWays(".env.local"),
    ],
    "Edit `.vscode": bothWays(".vscode/a", "a.code-workspace", ".devcontainer/a", ".husky/a", ".githooks/a"),
    "Edit `.git": [write(".tokenfoldignore"), ...bothWays(".git/config", ".gitconfig", "Code/User/settings.json")],
    Edit: [
      write("a"),
      ...bothWays("$SCRATCH/a"),
      ["edit_file", { path: "a.py", symbol: "one", new_string: "def two():\n    pass" }],
      ["edit_file", { path: "a.ipynb", after: "$", new_string: "x" }],
    ],
    "Command in": [run("true"), run("expr 1", { sandbox: true }), run("expr 1", { allowCommands: ["expr 1"] })],
    "Other command": [run("expr 1")],
    "Command that": [run("true", { sandbox: true }, { unsandboxed: true }), run("$a", { denyCommands: ["b"] })],
    Denied: [
      run("true", { denyCommands: ["true"] }),
      ["read_file", { path: "private" }],
      write("../outside"),
      ["edit_file", { path: "../outside", new_string: "x" }],
      run("true", {}, { cwd: ".." }),
    ],
  };
  // mcp.test.ts has the servers for calls to them.
  it.each(rowsUnder("Approvals"))("%s", async (action, ...expected) => {
    const [, examples] = Object.entries(tries).find(([start]) => action.startsWith(start))!;
    for (const example of examples) {
      const outcomes = [];
      for (const level of ["ask", "edits", "all"] as const) outcomes.push(await outcomeOf(example, level));
      expect(outcomes, JSON.stringify(example)).toEqual(expected);
    }
  });

  it.each(["ask", "edits", "all"] as const)("refuses an outside path among other edits (%s)", async (approvals) => {
    const base = folderWith({ "project/a": "" });
    const { call, user } = sandboxed({}, { sandbox: false, approvals }, {}, { roots: [join(base, "project")] });
    user.answer = () => ({ allow: true });
    const [tool, args] = amongOthers("../outside");
    expect(await call(tool, args)).toMatchObject({ failure: "denied" });
    expect(join(base, "outside")).not.toExist();
    expect(JSON.stringify(user.asked)).not.toContain("outside");
  });
});

describe("The table of command rules", () => {
  const settings = JSON.parse(/```json\n([^`]*)```/.exec(PAGE)![1]);
  const rules = {
    allowCommands: settings["tokenfold.allowCommands"],
    denyCommands: settings["tokenfold.denyCommands"],
  };
  it.each(rowsUnder("Command rules"))("%s", async (commands, verdict) => {
    const base = folderWith({ "project/README.md": "", "project/.env": "KEY=1", outside: "" });
    const meanings = {
      Runs: ["yes", "yes"],
      "Asks:": ["asks", "yes"],
      "Asks even": ["asks", "asks"],
      Refused: ["no", "no"],
    };
    const [, expected] = Object.entries(meanings).find(([start]) => verdict.startsWith(start))!;
    for (const [, command] of commands.matchAll(/`([^`]+)`/g)) {
      const under = (level: "ask" | "all") =>
        outcomeOf(["run_command", { command }, rules], level, { roots: [join(base, "project")] });
      expect([await under("ask"), await under("all")], command).toEqual(expected);
    }
  });

  it("does not look inside a script", async () => {
    const { run } = sandboxed({ "a.sh": "echo ran" }, { sandbox: false, approvals: "all", denyCommands: ["echo"] });
    expect(await run("sh a.sh")).toBe("Exit code 0\nran");
  });
});
