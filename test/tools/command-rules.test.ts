import fc from "fast-check";
import { spawn } from "node:child_process";
import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { parseScript } from "../../src/shell/parse.ts";
import type { ShellDialect } from "../../src/shell/script.ts";
import { judgeLine } from "../../src/tools/commands/rules/allow.ts";
import { findDenial } from "../../src/tools/commands/rules/deny.ts";
import { findShell } from "../../src/tools/commands/shell.ts";
import { folderWith, workbench } from "./workbench.ts";

const bash = findShell("bash");
const NO_FILES = {
  findObstacle: async () => undefined,
  allowsRedirects: async ({ inputs, outputs }) => inputs.length + outputs.length === 0,
  advance: async () => {},
};
/** By the line alone, whatever files it names. */
const judge = (line: string, rules: string[], dialect: ShellDialect = "posix") =>
  judgeLine({ line, dialect, script: parseScript(line, dialect) }, rules, NO_FILES);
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
    expect(at("scratch/a")).toExist();
  });

  it("judges each part of a command", async () => {
    const { call, user, disk, at } = workbench({ "keep.txt": "kept" }, { allowCommands: ["git status"] });
    expect((await call("run_command", { command: "git status" })).text).toMatch(/^Exit code/);
    await call("run_command", { command: "git status > keep.txt" });
    await call("run_command", { command: "git status && touch x" });
    expect(user.asked).toMatchObject([{ rules: [] }, { rules: ["touch *"] }]);
    expect(disk("keep.txt")).toBe("kept");
    expect(at("x")).not.toExist();
  });

  it("passes on the reason for a refusal", async () => {
    const { call, user } = workbench();
    user.answer = () => ({ allow: false, reason: "use pnpm" });
    expect((await call("run_command", { command: "expr 2" })).text).toContain("use pnpm");
  });

  it("lets a deny rule win over everything, and asks where it cannot tell", async () => {
    const rights = { approvals: "all" as const, allowCommands: ["touch x"], denyCommands: ["touch"] };
    const { call, user, at } = workbench({}, rights);
    expect((await call("run_command", { command: "touch x" })).text).toContain('deny rule "touch"');
    expect((await call("run_command", { command: "echo fine" })).failure).toBeUndefined();
    expect(user.asked).toEqual([]);
    expect((await call("run_command", { command: "a=tou; ${a}ch x" })).failure).toBe("denied");
    expect(user.asked).toMatchObject([{ rules: [] }]);
    expect(at("x")).not.toExist();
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
    "(npm test) # quickly",
  ])("allow %j", async (line) => expect(await judge(line, rules)).toMatchObject({ isAllowed: true }));

  it.each([
    "git statusx",
    "./git status",
    "npm testx",
    "git status &",
    "PATH=. git status",
    "npm test $(id)",
    "npm test `id`",
    'npm test "$HOME"',
    "npm test <(id)",
    "npm test < in",
    "npm test >> out",
    "npm test\n\\rm",
    "npm test 'open",
  ])("leave %j to the user", async (line) => expect(await judge(line, rules)).toMatchObject({ isAllowed: false }));

  it("never turn a glob into a wildcard rule", async () => {
    expect(await judge("rm *", [])).toEqual({ isAllowed: false, rules: [] });
    expect(await judge("ls; rm '*'", [])).toEqual({ isAllowed: false, rules: ["rm '*'"] });
    expect(await judge("rm a", ["rm '*'"])).toMatchObject({ isAllowed: false });
  });

  it.each([
    ["pytest tests/test_cart.py -x", "pytest *"],
    ["cd api && go test ./cart 2>&1 | tail -5", "go test *"],
    ["CI=1 timeout 60 npm run lint -- --fix", "npm run lint *"],
    ["python3 -m pytest -q", "python3 -m pytest *"],
    ["python manage.py test shop", "python manage.py *"],
    ["uv run pytest a.py", "uv run pytest *"],
    ["npx vitest run a.test.ts", "npx vitest *"],
    ["gh pr view 7", "gh pr view *"],
    ["bin/test a.py", "bin/test *"],
    ["mise --version", "mise --version *"],
    ["rtk git status", "rtk git status *"],
    ["DEBUG=1 make test", "DEBUG=1 make test *"],
    [`git commit -m "$(cat <<'EOF'\nFix (most) carts\nEOF\n)"`, "git commit *"],
  ])("offer for %j the prefix %j", async (line, rule) =>
    expect(await judge(line, [])).toMatchObject({ rules: [rule] }),
  );

  it.each([
    "python a.py",
    "python -c 'print(1)'",
    "python -m timeit 1",
    "uv run python a.py",
    "npx tsx a.ts",
    "node -e 1",
    "bash build.sh",
    "sudo make install",
    "sed -i s/a/b/ a.ts",
    "rm -r build",
    "git reset --hard",
    "git -c a=b status",
    "go run .",
    "docker compose exec db ls",
    "curl localhost",
    "brew ruby -e 1",
  ])("offer no prefix for %j", async (line) => expect(await judge(line, [])).toMatchObject({ rules: [line] }));

  it("offer and take no exact rule for an interpreter that is fed its code", async () => {
    for (const line of ["python3 - <<'E'\n1\nE", "echo 1 | python3 -"]) {
      expect(await judge(line, ["python3 -"]), line).toMatchObject({ isAllowed: false, rules: [] });
    }
  });

  it("let output go to the scratch folder only", async () => {
    const { call } = workbench({}, { allowCommands: ["node *"] });
    expect((await call("run_command", { command: 'node -p 7 > "$SCRATCH/log"; cat "$SCRATCH/log"' })).text).toBe(
      "Exit code 0\n7",
    );
    expect((await call("run_command", { command: 'node -p 7 > "$SCRATCH/../log"' })).failure).toBe("denied");
  });

  it("leave to the user what a * would reach of secret, ignored and outside files", async () => {
    const outside = folderWith({ file: "hush" });
    const tree = {
      ".tokenfoldignore": "private/\n/sub/data.csv",
      ".env": "KEY=hush",
      ".env.local": "KEY=hush",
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
      expect((await call("run_command", { command })).text, command).toContain(`it may reach ${file}`);
      expect(user.asked.at(-1)).toMatchObject({ command, notes: [expect.stringContaining(file)] });
    }
    for (const command of ["cat data.csv", "cat ../.env", "grep -rn KEY"]) {
      expect((await call("run_command", { command, cwd: "sub" })).text, command).toContain("may reach");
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
  const certaintyOf = (line: string) => findDenial(line, ["git push", "rm -rf *", "mkfs*", ""], "posix")?.certainty;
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
    "git >/dev/null push",
    "gi\\\nt push",
    "case a in a) git push;; esac",
    "f() { git push; }; f",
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
  it.each([
    ["powershell", "npm test .\\a", true],
    ["powershell", "cd api; npm test -- --grep 'a b' 2>&1 | Select-Object -Last 20", true],
    ["powershell", "npm test 2>$null && git status", true],
    ["powershell", "npm test \\; calc", false],
    ["powershell", "npm test (calc)", false],
    ["powershell", 'npm test "$(calc)"', false],
    ["powershell", "npm test 'a&calc'", false],
    ["powershell", "npm test 'a\u2019; calc; \u2018'", false],
    ["powershell", "npm test > a.ts", false],
    ["cmd", 'cd api && npm test "a b" 2>nul | findstr FAIL', true],
    ["cmd", "npm test 'a & calc'", false],
    ["cmd", "npm test %X%", false],
    ["other", "npm test a", true],
    ["other", "npm test (calc)", false],
  ] as const)("in %s, the rule npm test * allows %j: %s", async (dialect, line, isAllowed) =>
    expect(await judge(line, ["npm test *"], dialect)).toMatchObject({ isAllowed }),
  );

  it.each([
    ["dir; & C:\\Git\\GIT.EXE pu`sh", "certain"],
    ["cmd /c git push", "certain"],
    ["& $program", "possible"],
    ["git status | Select-String 'a b'", undefined],
  ])("in PowerShell, the denial of %j is %s", (line, certainty) =>
    expect(findDenial(line, ["git push"], "powershell")?.certainty).toBe(certainty),
  );
});

describe("the rules, against what bash really runs", () => {
  const syntax = "; & && || | ( ) { } ' \" ` \\ $ $( ${x:- # = x=1 > 2>&1 <<< <<E E ! , * [ ] $' eval time -x 中";
  const spaces = [" ", " ", " ", "\n", "\t", "\r", "\\\n", "\\ ", "\u00a0", "''", '""', " >/dev/null "];
  const noise = fc.constantFrom(...syntax.split(" "), ...spaces);
  const word = fc.constantFrom("ok", "ok ", " ok ", " a", "no", "no go", " no go", "n", "o", " go");
  const lines = fc
    .tuple(fc.constantFrom("", "ok ", "ok a", "no"), fc.array(fc.oneof(word, noise), { maxLength: 8 }))
    .map(([start, rest]) => start + rest.join(""));

  /** Runs each line that it reads in a subshell, which costs far less than a new bash, and prints what was noted. */
  const TRACER = `
    PATH=$PWD; ok() { :; }; no() { local IFS=/; echo "no $*" >&3; }; command_not_found_handle() { echo other >&3; }
    while IFS= read -rd '' LINE; do
      set -- "$LINE"
      (eval "$1"; wait) 3>&1 >/dev/null </dev/null | while IFS= read -r NOTE; do echo "$NOTE"; done
      printf '\\0'
    done`;

  /**
   * Gives a function that runs a line in an empty folder that it cannot leave. Text without a slash, a dot or a tilde
   * names no other folder, and the rest of the check keeps out the variables, escapes and builtins that could produce one.
   * There are no programs: `ok` and `no` are functions that only note that they ran.
   */
  function startTracer() {
    const cwd = folderWith();
    const shell = spawn(bash.program, ["-c", TRACER], { cwd, env: {}, stdio: ["pipe", "pipe", "ignore"] });
    onTestFinished(() => void shell.kill());
    const chunks = shell.stdout.setEncoding("utf8")[Symbol.asyncIterator]();
    return async (line: string) => {
      const confined = line.replaceAll("/dev/null", SINK);
      if (/[/.~_03-9A-DF-Z]|\\[xu]\w|cd|pwd/.test(confined))
        throw new Error(`This line might leave its folder: ${line}`);
      shell.stdin.write(`${confined}\0`);
      let ran = "";
      while (!ran.endsWith("\0")) {
        const { value, done } = await chunks.next();
        if (done) throw new Error(`Bash ended at ${line}`);
        ran += value;
      }
      const created = readdirSync(cwd);
      for (const name of created) rmSync(join(cwd, name));
      return { ran: ran.slice(0, -1), created: created.filter((name) => name !== SINK) };
    };
  }

  it("notice what a line runs and writes", async () => {
    expect(await startTracer()("no go; a; ok >/dev/nulla >/dev/null")).toEqual({
      ran: "no go\nother\n",
      created: [`${SINK}a`],
    });
  });

  it("allow no line that runs or writes anything else", async () => {
    const trace = startTracer();
    await fc.assert(
      fc.asyncProperty(lines, async (line) => {
        fc.pre((await judge(line, ["ok *"])).isAllowed);
        expect(await trace(line)).toEqual({ ran: "", created: [] });
      }),
      { seed: 1, numRuns: RUNS },
    );
  });

  it("know each argument of a plain line", async () => {
    const trace = startTracer();
    const pieces = fc.constantFrom(..."a 'b' \"c\" ' \" \\ \\\\ $ # = ! { } ] 2 $'d' 中".split(" "), ...spaces);
    const readWords = (line: string) => {
      const { isPlain, pipelines } = parseScript(line, "posix");
      const [command, ...others] = pipelines.flat();
      return isPlain && others.length === 0 && command.words.every(({ kind }) => kind === "literal")
        ? command.words
        : undefined;
    };
    const plain = fc
      .array(pieces, { maxLength: 8 })
      .map((parts) => `no ${parts.join("")}`)
      .filter((line) => readWords(line) !== undefined);
    await fc.assert(
      fc.asyncProperty(plain, async (line) => {
        const args = readWords(line)!
          .slice(1)
          .map(({ text }) => text.replaceAll("/dev/null", SINK));
        expect((await trace(line)).ran).toBe(`no ${args.join("/")}\n`);
      }),
      { seed: 4, numRuns: RUNS },
    );
  });

  it("pass no line that runs a denied command", async () => {
    const trace = startTracer();
    const noises = fc.array(fc.oneof(word, noise), { maxLength: 3 }).map((parts) => parts.join(""));
    const heredocs = fc
      .tuple(noises, fc.constantFrom("<<E", " - <<'E'", "<<-E"), noises, noises, noises)
      .map(([before, operator, after, body, next]) => `ok${before}${operator}${after}\n${body}\nE\n${next}`);
    const passed = fc.oneof(lines, heredocs).filter((line) => findDenial(line, ["no go"], "posix") === undefined);
    await fc.assert(
      fc.asyncProperty(passed, async (line) => {
        expect((await trace(line)).ran).not.toMatch(/^no go(\/|$)/m);
      }),
      { seed: 2, numRuns: RUNS },
    );
  });

  it("offer rules that allow the same line next time", async () => {
    await fc.assert(
      fc.asyncProperty(fc.oneof(lines, fc.string({ unit: "binary" })), async (line) => {
        const allowance = await judge(line, []);
        if (allowance.isAllowed || allowance.rules.length === 0) return;
        expect(await judge(line, allowance.rules), allowance.rules.join("; ")).toMatchObject({ isAllowed: true });
      }),
      { seed: 3, numRuns: RUNS * 5, examples: [["+\0\n\u0001"]] },
    );
  });
});
