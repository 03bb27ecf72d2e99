import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { call, calling, command, inTurn, lastText, rigFor, write } from "../agent/support/helpers.ts";
import { folderWith } from "./workbench.ts";

const FILES = { "half.js": "module.exports = (n) => n / 2;\n" };
const ROUND = write("half.js", "module.exports = (n) => (n === 301 ? 150 : n / 2);\n");
const PROBE = `node -e "for (let n = 0; n < 600; n++) console.log(n, require('./half.js')(n))"`;
const compare = (line) => call("run_command", { command: line, compare: true });

/** Runs one scripted reply, and gives its last result as the model is sent it. */
async function play(calls, options = {}, prepare = (_project) => {}) {
  const rig = await rigFor({ files: FILES, checkpoints: true, respond: inTurn(calling(...calls)), ...options });
  prepare(rig.project);
  await rig.send("Go.");
  return { rig, sent: lastText(rig.server.requests.at(-1)) };
}

describe.each([
  ["mounted over the workspace", {}],
  ["in the sandbox, by its own path", { rights: { sandbox: true } }],
])("a command compared with the old code, %s", (_, options) => {
  it("sends the lines that differ, counts the others, and keeps all for recall", async () => {
    const { sent, rig } = await play([ROUND, compare(PROBE)], options);
    expect(sent.split("\n")).toEqual([
      expect.stringMatching(/^Exit code 0. Without your edits: Exit code 0. Differences/),
      "~301 «150.5 → 150»",
      "--- all output now ---",
      expect.stringMatching(/^\[…598 lines, output lines 4-601; recall \d+\]$/),
      "598 299",
      "599 299.5",
    ]);
    expect(rig.events("result").at(-1).text).toContain("\n17 8.5\n");
  });

  it("takes back what scripts changed, created and deleted, and writes nothing to the workspace", async () => {
    const { sent, rig } = await play(
      [command("mv half.js third.js"), compare("ls *.js; if [ -f half.js ]; then touch made; fi")],
      options,
    );
    expect(sent.split("\n").slice(1, 3)).toEqual(["-half.js", "+third.js"]);
    expect(readdirSync(rig.project)).toEqual(["third.js"]);
  });

  it("reaches the old code through an editable install outside the workspace", async () => {
    const venv = folderWith();
    execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
    vi.stubEnv("PATH", `${join(venv, "bin")}:${process.env.PATH}`);
    const install = (project) => {
      const [version] = readdirSync(join(venv, "lib"));
      writeFileSync(join(venv, "lib", version, "site-packages", "shop.pth"), `${join(project, "src")}\n`);
    };
    const calls = [write("src/shop.py", "TAX = 20\n"), compare('python3 -c "import shop; print(shop.TAX)"')];
    const { sent } = await play(calls, { ...options, files: { "src/shop.py": "TAX = 7\n" } }, install).finally(
      vi.unstubAllEnvs,
    );
    expect(sent.split("\n").slice(1, 3)).toEqual(["-7", "+20"]);
  });
});

describe("a check with errors in untouched files", () => {
  const check = `const shift = require("fs").readFileSync("half.js", "utf8").includes("301") ? 3 : 0;
for (let n = 0; n < 140; n++) {
  console.log("src/old" + n + ".ts(" + (9 + shift) + ",1): error TS2304: Cannot find name 'x" + n + "'.");
  if (shift && n === 70) console.log("src/caller.ts(1,1): error TS2322: Not a number.");
}
process.exitCode = 2;`;
  const files = { ...FILES, check };

  it.each([
    ["when asked", compare("node check")],
    ["unasked", command("node check")],
  ])("has the old ones counted and the new one sent, though their lines have moved, %s", async (_, run) => {
    const { sent } = await play([ROUND, run], { files });
    expect(sent).toContain("\n+src/caller.ts(1,1): error TS2322: Not a number.\n");
    expect(sent).toContain("139 lines, 139 with errors");
    expect(sent.split("\n").length).toBeLessThan(10);
  });

  it.each([
    ["before any edit", [command("node check")]],
    ["beside a command that is no check", [ROUND, command('mkdir "$SCRATCH/once"; node check')]],
  ])("is not repeated unasked %s", async (_, calls) => {
    const { sent } = await play(calls, { files });
    expect(sent).toMatch(/^Exit code 2\nsrc\/old0.ts/);
  });
});

it("compares a branch with the commit where it left a git ref", async () => {
  const branch = (project) => {
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@t", ...args], { cwd: project });
    const commit = (factor) => {
      writeFileSync(join(project, "half.js"), `module.exports = (n) => n * ${factor};\n`);
      git("add", ".");
      git("commit", "-qm", "Change");
    };
    git("init", "-qb", "main");
    commit(2);
    commit(3);
    git("checkout", "-qb", "feature", "HEAD~");
    commit(4);
  };
  const at = (ref) => call("run_command", { command: `node -p "require('./half.js')(1)"`, compare: true, ref });
  const { rig } = await play([at("main"), at("absent")], {}, branch);
  expect(rig.events("result").map(({ text }) => text)).toEqual([
    expect.stringMatching(/^Exit code 0. At main: Exit code 0. Differences.*\n-2\n\+4$/),
    expect.stringContaining('Not compared. git cannot read "absent"'),
  ]);
});

it("lists a short output once, with the cases that did not change", async () => {
  const probe = `node -e "for (const n of [300, 301, 302]) console.log(n, require('./half.js')(n))"`;
  const { sent } = await play([ROUND, compare(probe)]);
  expect(sent.trimEnd().split("\n").slice(1)).toEqual([" 300 150", "~301 «150.5 → 150»", " 302 151"]);
});

it("sends only the failure where the edits broke the command", async () => {
  const { sent } = await play([write("half.js", "module.exports = (;"), compare(PROBE)]);
  expect(sent).toMatch(/^Exit code 1\nIt passes without your edits.\n[^]*SyntaxError/);
  expect(sent).not.toContain("150.5");
});

it("never takes a build of the new code for the old one", async () => {
  const files = { ...FILES, ".gitignore": "out/\n" };
  const build = "mkdir -p out && cp half.js out";
  const run = `node -p "require('./out/half.js')(301)"`;
  const { sent } = await play([ROUND, command(build), compare(run)], { files });
  expect(sent).toMatch(/^Exit code 0. Without your edits: Exit code 1/);
  const rebuilt = await play([ROUND, command(build), compare(`${build} && ${run}`)], { files });
  expect(rebuilt.sent).toMatch(/\n-150.5\n\+150$/);
});

it("runs once and says so where nothing was changed", async () => {
  const { sent, rig } = await play([compare("echo once >> runs")]);
  expect(sent).toBe("Exit code 0\nNot compared. You have changed no file since the user's last message.");
  expect(readFileSync(join(rig.project, "runs"), "utf8")).toBe("once\n");
});

it("gives no comparison where a script would reach the present code from the copy", async () => {
  const probe = command(`echo "console.log(require('$PWD/half.js')(301))" > $SCRATCH/p.js`);
  const { sent } = await play([ROUND, probe, compare("node $SCRATCH/p.js")], { rights: { sandbox: true } });
  expect(sent).toMatch(/^Exit code 0\nNot compared. \$SCRATCH\/p.js names the workspace's absolute path.*\n150$/);
});

it("runs on neither version if the user refuses it", async () => {
  const outside = join(folderWith(), "ran");
  const options = { rights: { approvals: "edits" }, answer: () => ({ allow: false }) };
  const { rig } = await play([ROUND, compare(`touch '${outside}'`)], options);
  expect(rig.asked).toHaveLength(1);
  expect(outside).not.toExist();
});
