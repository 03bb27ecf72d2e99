import { spawnSync } from "node:child_process";
import { chmodSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { formatSignature } from "../../src/agent/calls/schemas.ts";
import { LIMITS } from "../../src/limits.ts";
import { findProgram } from "../../src/files/find-program.ts";
import { writeProfile } from "../../src/tools/sandbox/seatbelt.ts";
import { folderWith } from "../tools/workbench.ts";
import { sandboxed } from "./support.ts";

const PATIENT = { timeout: 60_000 };
const isLinux = process.platform === "linux";
const REAL_HOME = homedir();

describe("Real tools", () => {
  const hidden = { ".env": "KEY=1", ".tokenfoldignore": "private/", "private/a": "" };
  it.each([
    [
      "npm test",
      "# pass 1",
      {
        "package.json": '{ "scripts": { "test": "node --test --test-reporter=tap" } }',
        "a.test.js": 'require("node:test")("adds", () => require("node:assert").equal(1 + 1, 2));',
      },
    ],
    ["pytest", "1 passed", { "test_a.py": "def test_a(tmp_path):\n    (tmp_path / 'a').write_text('a')\n" }],
    [
      "go test ./...",
      "ok  \ta",
      {
        "go.mod": "module a\n",
        "a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) { t.TempDir() }\n',
      },
    ],
    [
      "cargo test --lib",
      "1 passed",
      {
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "#[test]\nfn a() {}\n",
      },
    ],
  ])("%s passes inside", { timeout: 600_000 }, async (command, passed, tree) => {
    // A cold cache would have Go compile its own library first.
    const goCache = spawnSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).stdout?.trim();
    const { call, user } = sandboxed({ ...hidden, ...tree });
    vi.stubEnv("GOCACHE", goCache);
    vi.stubEnv("RUSTUP_HOME", process.env.RUSTUP_HOME ?? join(REAL_HOME, ".rustup"));
    const { text } = await call("run_command", { command, timeout: 600 });
    expect(text).toMatch(/^Exit code 0\n/);
    expect(text).toContain(passed);
    expect(text).not.toMatch(/sandbox may|\[Sandbox/);
    expect(user.asked).toEqual([]);
  });
});

describe("Asking", () => {
  it("always comes before a command leaves the sandbox, whatever the rules allow", async () => {
    const { run, user, home } = sandboxed({}, { approvals: "all", allowCommands: ["touch ~/a"] });
    expect(await run("touch ~/a")).toContain("unsandboxed: true");
    expect(await run("touch ~/a", { unsandboxed: true })).toContain("did not approve");
    expect(join(home, "a")).not.toExist();
    user.answer = () => ({ allow: true, always: "project" });
    expect(await run("touch ~/a", { unsandboxed: true })).toBe("Exit code 0");
    expect(user.asked).toMatchObject([{ sandbox: "left", rules: [] }, { sandbox: "left" }]);
    expect(join(home, "a")).toExist();
  });

  it("is still done for deny rules, and what is then allowed stays inside", async () => {
    const { run, user, home } = sandboxed({}, { denyCommands: ["git push"] });
    for (const unsandboxed of [true, undefined]) expect(await run("git push", { unsandboxed })).toContain("deny rule");
    user.answer = () => ({ allow: true });
    await run("a=touch; $a ~/a");
    expect(user.asked).toHaveLength(1);
    expect(join(home, "a")).not.toExist();
  });

  it("offers the sandbox on the first card alone, and the command then runs inside", async () => {
    const bench = sandboxed({}, { sandbox: false });
    const signature = () => formatSignature(bench.toolbox.tools.find(({ name }) => name === "run_command")!);
    expect(signature()).not.toContain("sandbox");
    bench.user.answer = () => ({ allow: true, sandbox: (bench.rights.sandbox = true) });
    expect(await bench.run("touch ~/a")).toContain("The sandbox may have stopped");
    expect(signature()).toContain("unsandboxed?");

    const declined = sandboxed({}, { sandbox: false });
    for (const command of ["touch a", "touch b"]) await declined.run(command);
    expect(declined.user.asked.map((card) => "sandbox" in card && card.sandbox)).toEqual(["offered", false]);
  });

  it.runIf(isLinux).each([
    ["is missing", undefined, "Install the package bubblewrap"],
    [
      "is refused",
      "echo 'bwrap: No permissions to create new namespace' >&2; exit 1",
      "does not let bubblewrap create",
    ],
    ["confines nothing", "exit 0", "was not confined"],
  ])("comes back, with the cause, where bubblewrap %s", async (_, script, cause) => {
    const bin = folderWith(script ? { bwrap: `#!/bin/sh\n${script}\n` } : {});
    if (script) chmodSync(join(bin, "bwrap"), 0o755);
    symlinkSync(findProgram("bash")!, join(bin, "bash"));
    const { run, user, at, conversation } = sandboxed({}, { approvals: "all", allowCommands: ["echo hi"] });
    vi.stubEnv("PATH", bin);
    expect(await run("echo > a")).toContain("did not approve");
    expect(user.asked).toMatchObject([{ notes: [expect.stringContaining(cause)] }]);
    expect(at("a")).not.toExist();
    expect(await run("echo hi")).toBe("Exit code 0\nhi");
    expect(conversation.events).toMatchObject([{ type: "notice", text: expect.stringContaining(cause) }]);
  });

  it("is not needed where the workspace has a bwrap of its own on the PATH, which is passed over", async () => {
    const { run, at } = sandboxed({ "bin/bwrap": "#!/bin/sh\nexit 1\n" });
    chmodSync(at("bin/bwrap"), 0o755);
    vi.stubEnv("PATH", `${at("bin")}:${process.env.PATH}`);
    expect(await run("echo hi")).toBe("Exit code 0\nhi");
  });

  it("comes back where there is too much to hide", async () => {
    const keys = Array.from({ length: LIMITS.sandboxPaths + 1 }, (_, index) => [`${index}.key`, ""]);
    const { run, user } = sandboxed(Object.fromEntries(keys));
    expect(await run("touch a")).toContain("did not approve");
    expect(user.asked).toMatchObject([{ notes: [expect.stringContaining(`Over ${LIMITS.sandboxPaths} files`)] }]);
  });
});

describe("Processes", () => {
  it("give their exit code, and can clean up when they are stopped", async () => {
    const { run, streamed, stop, at } = sandboxed();
    expect(await run("echo a; echo b >&2; exit 3")).toBe("Exit code 3\na\n--- stderr ---\nb");
    const running = run("trap 'echo > cleaned; exit' TERM; echo ready; sleep 300 & wait");
    await vi.waitFor(() => expect(streamed.join("")).toContain("ready"), PATIENT);
    stop();
    expect(await running).toMatch(/^Interrupted/);
    expect(at("cleaned")).toExist();
  });

  it.runIf(isLinux)("end with their command, which says so", async () => {
    const sleeper = `sleep 300.${process.pid}`;
    expect(await sandboxed().run(`setsid ${sleeper} &`)).toContain('use background "start"');
    await vi.waitFor(
      () => expect(spawnSync("ps", ["-eo", "args"], { encoding: "utf8" }).stdout).not.toContain(sleeper),
      PATIENT,
    );
  });
});

it("writes Seatbelt's rules from the outside in, with paths as text", () => {
  const hidden = ["/store", '/w/a"b/.env'].map((path) => ({ path, isFolder: false, mayBeBlank: false }));
  const bounds = {
    writable: ["/w", "/store/scratch"],
    readOnly: ["/w/.git/config"],
    unmountable: [],
    hidden,
    workTrees: [],
  };
  const rules = writeProfile({ bounds, tracked: [], folder: "/t", assets: "", closedPorts: [7890] }).split("\n");
  const at = (text: string) => rules.findIndex((rule) => rule.includes(text));
  expect(rules.join()).toMatch(/ttys[^]*"\/private\/tmp"[^]*var\/folders/);
  const order = [
    '"localhost:*"',
    '"localhost:7890"',
    '(subpath "/w")',
    '(subpath "/store")',
    '(subpath "/w/a\\"b/.env")',
    '(subpath "/store/scratch")',
    '(literal "/w/.git")',
  ].map(at);
  expect(order).not.toContain(-1);
  expect(order).toEqual(order.toSorted((one, other) => one - other));
});
