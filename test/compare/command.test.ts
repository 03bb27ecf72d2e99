import { execaSync } from "execa";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { sumUsedTokens } from "../../src/usage/cost.ts";
import { call, calling, command, lastText, until, wholeText, write } from "../agent/support/helpers.ts";
import { scratchFolders } from "../agent/support/rig.ts";
import { runTokenfold, spawnTokenfold } from "../support/command-line.ts";
import { startChatServer } from "../support/servers/chat.ts";
import type { Reply, ServerOptions } from "../support/servers/server.ts";

const LINES = Array.from({ length: 12 }, (_, line) => `// line ${line}\r\n`).join("");
const FILES = {
  ".gitignore": "node_modules\n*.log\n",
  "sum.js": `\uFEFF${LINES}module.exports = (a, b) => a - b;\r\n`,
  "check.js":
    'require("helper"); require("fs").writeFileSync("checked.txt", ""); process.exit(require("./sum")(1, 2) - 3);',
  "node_modules/helper/index.js": "",
  "build.sh": 'for n in $(seq 900); do echo "Compiling module $n ... ok"; done',
  "old.txt": "old\n",
};
const FIX = calling(call("edit_file", { path: "sum.js", old_string: "a - b", new_string: "a + b" }));

const CAN_MOUNT = !execaSync("bwrap", ["--dev-bind", "/", "/", "true"], { reject: false }).failed;

/** Each run plays the replies in turn, whichever of them the server hears first. */
const eachRun =
  (...replies: Reply[]) =>
  (request: any) =>
    replies[request.messages.filter(({ role }) => role === "assistant").length] ?? { text: "Done." };

async function setUp(respond: ServerOptions["respond"], key?: string) {
  const { scratch, project, storeDir } = scratchFolders(FILES);
  const server = await startChatServer({ respond, key });
  const temp = join(scratch, "temp");
  mkdirSync(temp);
  onTestFinished(async () => {
    await server.close();
    rmSync(scratch, { recursive: true, force: true });
  });
  const env: Record<string, string> = { TMPDIR: temp };
  const tokenfold = (...args: string[]) => runTokenfold(["compare", "--store", storeDir, ...args], { env });
  const model = ["--base-url", server.url, "--model", "m", "--price-input", "3", "--price-output", "15"];
  const start = (...args: string[]) => tokenfold("Fix the sum", ...model, "--cwd", project, ...args);
  const spawn = (...args: string[]) =>
    spawnTokenfold(["compare", "--store", storeDir, "Fix the sum", ...model, "--cwd", project, ...args], { env });
  const json = async (...args: string[]) => JSON.parse((await start("--json", ...args)).stdout);
  const read = (path: string) => readFileSync(join(project, path), "utf8");
  const tree = () =>
    readdirSync(project, { recursive: true, encoding: "utf8" })
      .sort()
      .map((path) => [path, statSync(join(project, path)).mtimeMs]);
  const put = (files: Record<string, string>) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(scratch, path)), { recursive: true });
      writeFileSync(join(scratch, path), text, { mode: 0o755 });
    }
  };
  /** As on a system that does not let bubblewrap mount anything. */
  const forbidMounts = () => {
    put({ "bin/bwrap": "#!/bin/sh\nexit 1\n" });
    env.PATH = `${scratch}/bin:${env.PATH ?? process.env.PATH}`;
  };
  return {
    options: [...model, "--cwd", project],
    put,
    forbidMounts,
    scratch,
    project,
    temp,
    env,
    server,
    tokenfold,
    start,
    spawn,
    json,
    read,
    tree,
  };
}

describe("tokenfold compare", () => {
  it("runs both presets in copies, checks each, and bills as the server does", async () => {
    const cli = await setUp(eachRun(calling(command("sh build.sh")), FIX));
    const before = cli.tree();
    const out = join(cli.scratch, "result.md");
    const { stdout, stderr, exitCode } = await cli.start(
      "--check",
      "node check.js",
      "--yes",
      "--max-run-tokens",
      "90000",
      "--out",
      out,
    );
    expect(exitCode).toBe(0);
    expect(stderr.split("\n")[0]).toMatch(/runs the task 2 times.*cap of 90,000 tokens.*180,000 tokens/);
    expect(stdout).toMatch(/A: off\s+B: balanced/);
    expect(stdout).toMatch(/Check\s+passed\s+passed/);
    expect(stdout).toMatch(
      /B used \d\d% of A's tokens, at \d\d% of its cost.\nA is off, and B is balanced.\nThis is one sample/,
    );
    expect([cli.tree(), readdirSync(cli.temp).filter((name) => name.includes("copy"))]).toEqual([before, []]);
    expect(readFileSync(out, "utf8")).toMatch(
      /\| Tool calls \| 2 \| 2 \|[^]*```diff\n[^]*\+module.exports = \(a, b\) => a \+ b/,
    );

    const [{ id }] = JSON.parse((await cli.tokenfold("--list", "--json")).stdout);
    const { trials } = JSON.parse((await cli.tokenfold("--show", id.slice(0, 8), "--json")).stdout);
    expect(trials[0].figures.totalTokens + trials[1].figures.totalTokens).toBe(sumUsedTokens(cli.server.usage));
    expect(trials.map(({ changes }) => changes.map(({ path }) => path))).toEqual([["sum.js"], ["sum.js"]]);
  });

  it("applies a run's changes around the user's later edits, or none of them", async () => {
    const shell = "rm old.txt; printf '\\000\\377' > data.bin; echo true > run.sh; chmod +x run.sh";
    const cli = await setUp(
      eachRun(FIX, calling(write("new/说明.txt", "no newline"), write("kept.log", "x\n"), command(shell))),
    );
    const { id } = await cli.json("--yes");
    const apply = () => cli.tokenfold("--show", id, "--apply", "b");
    writeFileSync(join(cli.project, "old.txt"), "edited since\n");
    const before = cli.tree();
    expect(await apply()).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/Nothing was applied.*: old.txt$/),
    });
    expect(cli.tree()).toEqual(before);

    writeFileSync(join(cli.project, "old.txt"), FILES["old.txt"]);
    writeFileSync(join(cli.project, "sum.js"), FILES["sum.js"].replace("line 1\r", "mine\r"));
    expect((await apply()).exitCode).toBe(0);
    expect(cli.read("sum.js")).toBe(FILES["sum.js"].replace("line 1\r", "mine\r").replace("a - b", "a + b"));
    expect([cli.read("new/说明.txt"), cli.read("kept.log")]).toEqual(["no newline", "x\n"]);
    expect(join(cli.project, "old.txt")).not.toExist();
    expect([...readFileSync(join(cli.project, "data.bin"))]).toEqual([0, 255]);
    expect(statSync(join(cli.project, "run.sh")).mode & 0o100).toBe(0o100);
  });

  it("leaves no way back to the user's files through a link, a work tree or an allowed folder", async () => {
    let project = "";
    const cli = await setUp((request) =>
      eachRun(
        calling(command("echo changed > link/old.txt; cat .git; ./tool.sh"), write(join(project, "direct.txt"), "x")),
      )(request),
    );
    project = cli.project;
    symlinkSync(project, join(cli.scratch, "alias"));
    symlinkSync(join(cli.scratch, "alias"), join(project, "link"));
    writeFileSync(join(project, ".git"), `gitdir: ${cli.scratch}/repository/.git/worktrees/project\n`);
    writeFileSync(join(project, "tool.sh"), "echo the tool ran\n");
    chmodSync(join(project, "tool.sh"), 0o755);
    const { trials } = await cli.json("--yes", "--allow-dir", cli.scratch);
    expect(trials[1].changes).toMatchObject([{ path: "direct.txt" }, { path: "old.txt", added: 1, removed: 1 }]);
    expect(cli.read("old.txt")).toBe("old\n");
    expect(join(project, "direct.txt")).not.toExist();
    expect(wholeText(cli.server.requests.at(-1))).toContain("the tool ran");
    expect(wholeText(cli.server.requests.at(-1))).not.toContain("gitdir");
  });

  it("checks the copy's code with dependencies that lie above the workspace, or name it by its path", async () => {
    const cli = await setUp(eachRun(FIX));
    const { scratch, project } = cli;
    const files = {
      "node_modules/hoisted/index.js": "",
      "project/venv/pyvenv.cfg": "",
      "project/venv/lib/site-packages/sum.pth": `${project}\n`,
      "project/venv/bin/check": `cd "$(cat '${project}/venv/lib/site-packages/sum.pth')" && node -r hoisted check.js`,
    };
    cli.put(files);
    cli.env.PATH = `${project}/venv/bin:${process.env.PATH}`;
    cli.forbidMounts();
    const before = cli.tree();
    const solved = { check: { passed: true }, changes: [{ path: "sum.js" }] };
    expect((await cli.json("--yes", "--check", "check")).trials).toMatchObject([solved, solved]);
    expect(cli.tree()).toEqual(before);
    expect(join(scratch, "node_modules/hoisted/index.js")).toExist();
  });

  it("leads the project's path in the task or a command, and a linked folder, into the copy", async () => {
    const cli = await setUp((request) => {
      const inTask = /File "(.*?)"/.exec(request.messages.map(({ content }) => content).join())![1];
      const line = `echo 1 > ${inTask}; echo 2 > ${cli.project}/new.txt; echo 3 > shared/a; ln -s old.txt alias`;
      return eachRun(calling(command(line)))(request);
    });
    cli.forbidMounts();
    cli.put({ "shared/a": "mine" });
    symlinkSync(join(cli.scratch, "shared"), join(cli.project, "shared"));
    const before = cli.tree();
    const { stdout } = await cli.tokenfold(`File "${cli.project}/old.txt", line 1`, ...cli.options, "--yes");
    expect([cli.tree(), cli.read("shared/a")]).toEqual([before, "mine"]);
    expect(stdout).toContain("B: new.txt +1 -0, old.txt +1 -1");
    expect(stdout).toContain(`which Apply leaves out: ${cli.scratch}/shared/a, alias.`);
  });

  it.for([
    { mounts: true, text: "old\n", said: "B: old.txt +1 -1" },
    { mounts: false, text: "new\n", said: "If you did not change them, a run did: old.txt." },
  ])(
    "stops a script that knows the original's path, or else says so (mounts: $mounts)",
    async ({ mounts, text, said }, { skip }) => {
      skip(mounts && !CAN_MOUNT);
      const cli = await setUp(eachRun(calling(command("sh write.sh"))));
      if (!mounts) cli.forbidMounts();
      cli.put({ "project/write.sh": `echo new > ${cli.project}/old.txt` });
      expect((await cli.start("--yes")).stdout).toContain(said);
      expect(cli.read("old.txt")).toBe(text);
    },
  );

  describe.each([
    {
      setting: "a monorepo",
      way: "node_modules/@own/sum",
      check: `node -e "process.exit(require('@own/sum/sum')(2, 1) - 1)"`,
    },
    { setting: "an editable install", way: "venv/lib/python3/site-packages/sum.pth", check: "check" },
  ])("in $setting, where both runs break the code", ({ way, check }) => {
    async function run(mounts: boolean) {
      const cli = await setUp(eachRun(FIX));
      if (way.endsWith(".pth")) {
        const script = `cd "$(cat ${cli.scratch}/${way})" && grep -q 'a - b' sum.js`;
        cli.put({ [way]: `${cli.project}\n`, "venv/bin/check": script });
        cli.env.PATH = `${cli.scratch}/venv/bin:${process.env.PATH}`;
      } else {
        mkdirSync(dirname(join(cli.scratch, way)), { recursive: true });
        symlinkSync(cli.project, join(cli.scratch, way));
      }
      if (!mounts) cli.forbidMounts();
      return cli.start("--yes", "--check", check);
    }

    it.runIf(CAN_MOUNT)("checks the copy", async () => {
      expect((await run(true)).stdout).toMatch(/Check\s+failed\s+failed/);
    });

    it("gives no verdict without mounts, and says why before it starts", async () => {
      const { stdout, stderr } = await run(false);
      expect(stderr.split("\n")[0]).toContain(`${way}, so it gives no verdict`);
      expect(stdout).toMatch(/Check\s+no verdict\s+no verdict/);
      expect(stdout).not.toContain("B used");
    });
  });

  it.each(["SIGINT", "SIGKILL"] as const)(
    "keeps the runs, claims no saving and leaves no copy after %s in the check",
    async (signal) => {
      const cli = await setUp(eachRun(FIX));
      const started = join(cli.scratch, "checking");
      const check = `touch ${started}; while [ -e ${started} ]; do sleep 0.1; done`;
      const running = cli.spawn("--yes", "--check", check);
      const list = () => readdirSync(join(cli.scratch, "store/comparisons")).filter((name) => name.endsWith(".json"));
      const stored = () => JSON.parse(readFileSync(join(cli.scratch, "store/comparisons", list()[0]), "utf8"));
      await until(() => existsSync(started) && stored().trials.every(({ changes }) => changes.length > 0));
      running.kill(signal);
      await running;
      rmSync(started);
      const { stdout } = await cli.tokenfold("--show", stored().id);
      expect(stdout).toMatch(/B: sum.js \+1 -1[^]*Stopped, not checked/);
      expect(stdout).not.toContain("B used");
      expect(readdirSync(cli.temp).filter((name) => name.includes("copy"))).toEqual([]);
    },
  );

  it("prints and exports no secret that a run copied, but applies the copy exactly", async () => {
    const cli = await setUp(eachRun(calling(command("cp .env env.bak; (cat .env; head -c 1 /dev/zero) > env.bin"))));
    cli.put({ "project/.env": "DB_PASSWORD=Xk29vLq81mZ\n" });
    const out = join(cli.scratch, "result.md");
    const { id, trials } = await cli.json("--yes", "--out", out);
    const shown = trials[1].changes.map(({ diff, base64 }) => diff ?? base64);
    expect(shown).toEqual([expect.stringContaining("+DB_PASSWORD=[secret:DB_PASSWORD]\n"), undefined]);
    expect(readFileSync(out, "utf8")).not.toContain("Xk29");
    await cli.tokenfold("--show", id, "--apply", "B");
    expect([cli.read("env.bak"), cli.read("env.bin")]).toEqual([cli.read(".env"), `${cli.read(".env")}\0`]);
  });

  it("spends nothing where a money cap cannot be kept for one side", async () => {
    const cli = await setUp(eachRun(FIX));
    const { stderr } = await cli.start("--yes", "--against", "model=other", "--max-run-cost", "1");
    expect(stderr).toContain("The prices of other are unknown");
    expect(cli.server.requests.filter(({ messages }) => messages)).toEqual([]);
  });

  it("keeps the usual rights, and says that a failed check is no saving", async () => {
    const cli = await setUp(eachRun(FIX));
    const { stdout } = await cli.start("--check", "node check.js");
    expect(lastText(cli.server.requests.at(-1))).toContain("approval");
    expect(stdout).toMatch(/Check\s+failed\s+failed[^]*\| Exit code \d[^]*The check failed for A, B/);
  });

  it("compares two models, and gives a spread over repeats", async () => {
    let runs = 0;
    const cli = await setUp((request) => ({ text: request.model === "m" ? "word ".repeat(100 * ++runs) : "Done." }));
    const { stdout } = await cli.start("--against", "model=other", "--repeat", "3");
    expect(cli.server.requests.map(({ model }) => model === "other").filter(Boolean)).toHaveLength(3);
    expect(stdout).toMatch(/A: balanced · other\s+B: balanced · m/);
    // The prices that were given are those of one model.
    expect(stdout).toMatch(/Cost\s+unknown\s+\$0.0\d+ \(\$0.0\d+–\$0.0\d+\)/);
    expect(stdout).toContain("means of 3 runs each");
  });

  it("ends a run at its cap, and then claims no saving", async () => {
    const cli = await setUp(eachRun(calling(command("sh build.sh")), FIX));
    const { stdout, exitCode } = await cli.start("--yes", "--max-run-tokens", "3000");
    expect(sumUsedTokens(cli.server.usage)).toBeLessThan(2 * 3000);
    expect(exitCode).toBe(4);
    expect(stdout).toMatch(/Ended\s+at the cap[^]*do not show a saving/);
    expect(stdout).not.toContain("B used");
  });

  it("can be stopped, and keeps what was run", async () => {
    const cli = await setUp(eachRun(FIX, { text: "Thinking", end: "hang" }));
    const running = cli.spawn("--yes", "--json", "--repeat", "2", "--check", "node check.js");
    await until(() => cli.server.requests.length === 4);
    running.kill("SIGINT");
    const { stdout, exitCode } = await running;
    const stopped = { status: "stopped", changes: [{ path: "sum.js" }] };
    expect({ exitCode, ...JSON.parse(stdout) }).toMatchObject({
      exitCode: 130,
      status: "stopped",
      trials: [stopped, stopped],
    });
    expect(readdirSync(cli.temp).filter((name) => name.includes("copy"))).toEqual([]);
  });

  it("names a refused key once, instead of repeating", async () => {
    const cli = await setUp(eachRun(), "the-right-key");
    const { stdout, exitCode } = await cli.start("--repeat", "5");
    expect([exitCode, stdout.match(/^[AB]\d: .*key/gm)?.length]).toEqual([1, 2]);
  });

  it("names what is wrong with a command line before it sends anything", async () => {
    const cli = await setUp(eachRun());
    const cases = [
      [["--repeat", "0"], "--repeat must be"],
      [["--against", "thin"], "--preset must be one of"],
      [["--against", "colour=red"], "names no option"],
      [["--preset", "off"], "Both sides"],
      [["--out", "result.txt"], ".md or .json"],
      [["--apply", "B"], "--show ID"],
    ] as const;
    for (const [args, cause] of cases) {
      expect(await cli.start(...args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(cause) });
    }
    expect(cli.server.requests).toEqual([]);
  });
});
