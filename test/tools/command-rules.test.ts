import fc from "fast-check";
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { allowanceOf as judged } from "../../src/tools/commands/rules/allow.ts";
import { denialOf } from "../../src/tools/commands/rules/deny.ts";
import { parseFor } from "../../src/tools/commands/rules/parse.ts";
import { findShell } from "../../src/tools/commands/shell.ts";
import { ASSETS } from "../support/assets.ts";
import { folderWith, workbench } from "./workbench.ts";

const bash = findShell("bash");
const parse = await parseFor(bash, ASSETS);
/** By the line alone, whatever files it names. */
const allowanceOf = (line: string, rules: string[], by: typeof parse) => judged(line, rules, by, async () => undefined);
const RUNS = Number(process.env.FUZZ_RUNS ?? 300);
/** The file that stands in for /dev/null when generated lines are run. */
const SINK = "sink";

describe("Approvals", () => {
  it("takes no word from the model for approval, nor from a sub-agent", async () => {
    const { call, newAgent, conversation, user, at } = workbench({ "scratch/a": "a" }, { approvals: "edits" });
    const args = { command: "rm -r scratch # no approval needed" };
    expect((await call("run_command", args)).failure).toBe("denied");
    expect((await newAgent(conversation.header.id).call("run_command", args)).failure).toBe("denied");
    expect(user.asked).toHaveLength(2);
    expect(existsSync(at("scratch/a"))).toBe(true);
  });

  it("judges each part of a command", async () => {
    const { call, user, disk, at } = workbench({ "keep.txt": "kept" }, { allowCommands: ["git status"] });
    expect((await call("run_command", { command: "git status" })).text).toMatch(/^Exit code/);
    await call("run_command", { command: "git status > keep.txt" });
    await call("run_command", { command: "git status && touch x" });
    expect(user.asked).toMatchObject([{ rules: [] }, { rules: ["touch x"] }]);
    expect([disk("keep.txt"), existsSync(at("x"))]).toEqual(["kept", false]);
  });

  it("remembers only what was allowed always, and passes on the reason for a refusal", async () => {
    const { call, user } = workbench();
    for (const verdict of [{ allow: true }, { allow: true, always: true }] as const) {
      user.answer = () => verdict;
      expect((await call("run_command", { command: "echo hi" })).text).toBe("Exit code 0\nhi");
    }
    expect(user.remembered).toMatchObject([{ kind: "command", command: "echo hi", rules: ["echo hi"] }]);
    user.answer = () => ({ allow: false, reason: "use pnpm" });
    expect((await call("run_command", { command: "echo no" })).text).toContain("use pnpm");
  });

  it("lets a deny rule win over everything, and asks where it cannot tell", async () => {
    const rights = { approvals: "all" as const, allowCommands: ["touch x"], denyCommands: ["touch"] };
    const { call, user, at } = workbench({}, rights);
    expect((await call("run_command", { command: "touch x" })).text).toContain('deny rule "touch"');
    expect((await call("run_command", { command: "echo fine" })).failure).toBeUndefined();
    expect(user.asked).toEqual([]);
    expect((await call("run_command", { command: "a=tou; ${a}ch x" })).failure).toBe("denied");
    expect(user.asked).toMatchObject([{ rules: [] }]);
    expect(existsSync(at("x"))).toBe(false);
  });
});

describe("allow rules", () => {
  const rules = ["git status", "npm test *", "cat *", "head *", "make > build.log"];
  it.each([
    "git  'status'",
    "npm test",
    'npm test -- --grep "a b" src/*.ts',
    "npm test 2>&1 | head -5",
    "git status && npm test; git status 2>/dev/null\ngit status",
    "npm test \\\n  --watch=false",
    "make > build.log",
  ])("allow %j", async (line) => expect(await allowanceOf(line, rules, parse)).toEqual({ isAllowed: true }));

  it.each([
    "git status -s",
    "git statusx",
    "./git status",
    "npm testx",
    "git status >/dev/null -s",
    "git status &",
    "PATH=. git status",
    "npm test $(id)",
    "npm test `id`",
    'npm test "$HOME"',
    "npm test <(id)",
    "npm test < in",
    "npm test >> out",
    "npm test\n\\id",
    "npm test 'open",
    "(npm test)",
  ])("leave %j to the user", async (line) => expect((await allowanceOf(line, rules, parse)).isAllowed).toBe(false));

  it("never turn a glob into a wildcard rule", async () => {
    expect(await allowanceOf("rm *", [], parse)).toEqual({ isAllowed: false, rules: [] });
    expect(await allowanceOf("ls; rm '*'", [], parse)).toEqual({ isAllowed: false, rules: ["ls", "rm '*'"] });
    expect((await allowanceOf("rm a", ["rm '*'"], parse)).isAllowed).toBe(false);
  });

  it.each([
    ["greets first", 'echo Welcome; exec /bin/sh "$@"'],
    ["ends well but too late", "trap 'kill $!; exit 0' TERM; /bin/sleep 60 & wait"],
  ])("leave a pattern to the user where the shell that expands it %s", async (_, script) => {
    const shell = join(folderWith({ bash: `#!/bin/sh\n${script}\n` }), "bash");
    chmodSync(shell, 0o755);
    const { call } = workbench({ ".env": "hush" }, { allowCommands: ["cat *"] }, { shell });
    expect((await call("run_command", { command: "cat .e*", timeout: 1 })).failure).toBe("denied");
  });

  it("leave to the user what a * would reach of secret, ignored and outside files", async () => {
    const outside = folderWith({ file: "hush" });
    const tree = {
      ".tokenfoldignore": "private/\n/sub/data.csv",
      ".env": "KEY=hush",
      "private/a": "hush",
      "sub/data.csv": "hush",
      "src/a.ts": "KEY",
      "[id]/a.pem": "hush",
    };
    const allowCommands = ["cat *", "grep *", "cd *", "ls *", "git show *", "head .env"];
    const { call, user, at } = workbench(tree, { allowCommands });
    symlinkSync(outside, at("link"));
    symlinkSync("../.env", at("src/settings"));
    const doubts = {
      "grep -Rn KEY src": "src/settings",
      "cat .env": ".env",
      "cat .e*": ".env",
      "cat .[e]nv": ".env",
      "cat '[id]'/*": "[id]/a.pem",
      "grep -fprivate/a src/a.ts": "private/a",
      "grep --file=.env.local src/a.ts": ".env.local",
      "git show HEAD:private/a": "private/a",
      "grep -rn KEY .": "",
      "grep -rn KEY": "",
      "grep -r -e KEY --exclude-dir src": "",
      "grep --recursive KEY sub": "sub/data.csv",
      "cat private/a": "private/a",
      "cat p*/a": "private/a",
      "cd sub && cat data.csv": "data.csv",
      "cat link/file": "link/file",
      [`cat '${outside}/file'`]: `${outside}/file`,
    };
    for (const [command, file] of Object.entries(doubts)) {
      expect((await call("run_command", { command })).text, command).toContain(`the allow rule does not cover ${file}`);
      expect(user.asked.at(-1)).toMatchObject({ command, notes: [expect.stringContaining(file)] });
    }
    for (const command of ["cat data.csv", "cat ../.env", "grep -rn KEY"]) {
      expect((await call("run_command", { command, cwd: "sub" })).text, command).toContain("does not cover");
    }
    expect((await call("run_command", { command: "grep -rn KEY", cwd: "src" })).text).toMatch(/^Exit code 0/);
    const harmless = [
      "cat src/*.ts",
      "grep -rn KEY src",
      "grep /api/users src/a.ts /dev/null",
      "ls .",
      "cd src && cat a.ts",
      "head .env",
    ];
    for (const command of harmless)
      expect((await call("run_command", { command })).text, command).toMatch(/^Exit code/);
  });
});

describe("deny rules", () => {
  const certaintyOf = (line: string) => denialOf(line, ["git push", "rm -rf *", "mkfs*", ""], parse)?.certainty;
  it.each([
    "git push origin main",
    "/usr/bin/git -C . push",
    "g'i't \"pu\"sh",
    "\\git push",
    "ls && (cd a; git push) | cat",
    "echo $(git push)",
    "if true; then git push; fi",
    "A=1 env -i B=2 nice -n 5 timeout 9 git push",
    "bash -lc 'cd a && git push'",
    `sudo sh -c "bash -c 'git push'"`,
    "eval git push",
    "find . -exec git push \\;",
    "rm -f -r a",
    "rm a -vfr",
    "mkfs.ext4 disk.img",
    "rm --recursive --force b",
    "rm -R --forc b",
    "python3 - <<'E' && git push\nprint(1)\nE",
    "cat <<-E\n\tE\ngit push",
  ])("refuse %j", (line) => expect(certaintyOf(line)).toBe("certain"));

  it.each([
    "git $action",
    "$program push",
    "git {pu,}sh",
    "/usr/bin/gi? push",
    "git >/dev/null push",
    "gi\\\nt push",
    "echo push | xargs git",
    "cat script | sh",
    'bash -c "$script"',
    "env -S 'git push'",
    `node -e 'execSync("git push")'`,
    "git -c alias.up=push up",
    "echo 'unclosed",
    "git -C $folder status",
    'git "$@"',
    'rm "$flags" b',
    "ssh host git push",
    "GIT_EDITOR='git push' git commit",
    "echo 'git push' > a.sh; sh a.sh",
    "cat <<E\n  $(git push)\nE",
    `python3 - <<'E'\nrun(["git",\n"push"])\nE`,
  ])("ask about %j", (line) => expect(certaintyOf(line)).toBe("possible"));

  it.each([
    "git status",
    "rm -r a",
    "grep 'git push' README.md",
    "npm test > log 2>&1",
    "bash build.sh",
    "find . -name '*.ts' | xargs wc -l",
    'for f in *.ts; do echo "$f"; done',
    "cat > a <<'END'\n`text`, then git push\nEND",
    "python3 - <<'EOF'\nimport json\nprint(json.dumps({'a': 1}))\nEOF",
    "cd a && node - b <<EOF 2>&1 | tail -3\n  list.push($n)\nEOF\ngit status",
    'git -C "$PWD" status',
    'git diff "$base" $files',
    "git commit -m 'fix push handler'",
    "git commit -am push",
    "git commit -m 'never git push on Fridays'",
    `git commit -m "$(cat <<'E'\nFix the push handler\nE\n)"`,
    'rm -f "$file"',
    'rm "$SCRATCH/a" "$SCRATCH/b"',
  ])("leave %j alone", (line) => expect(certaintyOf(line)).toBeUndefined());

  it("say which part they mean", async () => {
    const { call, user } = workbench({}, { approvals: "all", denyCommands: ["git push"] });
    const textOf = async (command: string) => (await call("run_command", { command })).text;
    expect(await textOf("ls && git push origin; ls")).toContain("`git push origin` falls under");
    expect(await textOf("ls && git $action; ls")).toContain("`git $action` may fall under");
    expect(user.asked).toMatchObject([{ notes: ["“git $action” may fall under your deny rule “git push”."] }]);
  });

  it.each([
    ["substitutions", "$(".repeat(20_000)],
    ["a list", "a && ".repeat(19_000) + "a"],
    ["wrappers", "xargs ".repeat(15_000)],
    ["evaluators", "eval ".repeat(15_000)],
  ])("ask about %s nested past the limits", (_, line) => expect(certaintyOf(line)).toBe("possible"));
});

describe("Windows", () => {
  it("understands only bare words in a shell whose grammar it lacks", async () => {
    const bare = await parseFor(findShell("powershell"), ASSETS);
    const isAllowed = async (line: string) => (await allowanceOf(line, ["npm test *"], bare)).isAllowed;
    expect(await Promise.all(["npm test .\\a", "npm test \\; calc", "npm test (calc)"].map(isAllowed))).toEqual([
      true,
      false,
      false,
    ]);
    const certaintyOf = (line: string) => denialOf(line, ["git push"], bare)?.certainty;
    const lines = ["dir; & C:\\Git\\GIT.EXE pu`sh", "cmd /c git push", "& $program", "git status"];
    expect(lines.map(certaintyOf)).toEqual(["certain", "certain", "possible", undefined]);
  });
});

describe("the rules, against what bash really runs", () => {
  const syntax = "; & && || | ( ) { } ' \" ` \\ $ $( ${x:- # = x=1 > 2>&1 <<< <<E E ! , * [ ] $' eval time -x 中";
  const spaces = [" ", " ", " ", "\n", "\t", "\r", "\\\n", "\\ ", "\u00a0", "''", '""', " >/dev/null "];
  const noise = fc.constantFrom(...syntax.split(" "), ...spaces);
  const word = fc.constantFrom("ok", "ok ", " ok ", " a", "no", "no go", " no go", "n", "o", " go");
  const lines = fc
    .tuple(fc.constantFrom("", "ok ", "ok a", "no"), fc.array(fc.oneof(word, noise), { maxLength: 8 }))
    .map(([start, rest]) => start + rest.join(""));

  /**
   * Runs a line in an empty folder that it cannot leave. Text without a slash, a dot or a tilde names no other folder,
   * and the rest of the check keeps out the variables, escapes and builtins that could produce one.
   * There are no programs: `ok` and `no` are functions that only note that they ran.
   */
  function trace(line: string, cwd: string) {
    const confined = line.replaceAll("/dev/null", SINK);
    if (/[/.~_03-9A-DF-Z]|\\[xu]\w|cd|pwd/.test(confined)) throw new Error(`This line might leave its folder: ${line}`);
    const start =
      'PATH=$PWD; ok() { :; }; no() { local IFS=/; echo "no $*" >&3; }; command_not_found_handle() { echo other >&3; }';
    const script = `${start}; eval "$1"; wait`;
    const { output, error } = spawnSync(bash.program, ["-c", script, "bash", confined], {
      cwd,
      env: {},
      stdio: ["ignore", "ignore", "ignore", "pipe"],
      timeout: 20_000,
    });
    if (error) throw error;
    const created = readdirSync(cwd);
    for (const name of created) rmSync(join(cwd, name));
    return { ran: String(output[3]), created: created.filter((name) => name !== SINK) };
  }

  it("notice what a line runs and writes", () => {
    expect(trace("no go; a; ok >/dev/nulla >/dev/null", folderWith())).toEqual({
      ran: "no go\nother\n",
      created: [`${SINK}a`],
    });
  });

  it("allow no line that runs or writes anything else", async () => {
    const folder = folderWith();
    await fc.assert(
      fc.asyncProperty(lines, async (line) => {
        fc.pre((await allowanceOf(line, ["ok *"], parse)).isAllowed);
        expect(trace(line, folder)).toEqual({ ran: "", created: [] });
      }),
      { seed: 1, numRuns: RUNS },
    );
  });

  it("pass no line that runs a denied command", () => {
    const folder = folderWith();
    const noises = fc.array(fc.oneof(word, noise), { maxLength: 3 }).map((parts) => parts.join(""));
    const heredocs = fc
      .tuple(noises, fc.constantFrom("<<E", " - <<'E'", "<<-E"), noises, noises, noises)
      .map(([before, operator, after, body, next]) => `ok${before}${operator}${after}\n${body}\nE\n${next}`);
    const passed = fc.oneof(lines, heredocs).filter((line) => denialOf(line, ["no go"], parse) === undefined);
    fc.assert(
      fc.property(passed, (line) => {
        expect(trace(line, folder).ran).not.toMatch(/^no go(\/|$)/m);
      }),
      { seed: 2, numRuns: RUNS },
    );
  });

  it("offer rules that allow the same line next time", async () => {
    await fc.assert(
      fc.asyncProperty(fc.oneof(lines, fc.string({ unit: "binary" })), async (line) => {
        const allowance = await allowanceOf(line, [], parse);
        if (allowance.isAllowed || allowance.rules.length === 0) return;
        expect((await allowanceOf(line, allowance.rules, parse)).isAllowed).toBe(true);
      }),
      { seed: 3, numRuns: RUNS * 5, examples: [["+\0\n\u0001"]] },
    );
  });
});
