import { execSync } from "node:child_process";
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { LIMITS } from "../../src/limits.ts";
import { describeTrouble } from "../../src/tools/sandbox/system.ts";
import { calling, command, inTurn, lastText, rigFor } from "../agent/support/helpers.ts";
import { commandLine } from "../cli/support.ts";
import { folderWith } from "../tools/workbench.ts";
import { sandboxed, serverAt } from "./support.ts";
import { undoRun } from "../changes/support.ts";

const COMMIT = "git init -q && git add -A && git -c user.name=t -c user.email=t@localhost commit -qm first";
const runOutside = (cwd: string, line: string) => execSync(line, { cwd, encoding: "utf8", stdio: "pipe" });

describe.runIf(process.platform === "linux")("In the sandbox", () => {
  it("a hidden file or folder cannot be copied, and never passes for an empty one", async () => {
    const { run, at } = sandboxed({ ".env": "A=1", ".tokenfoldignore": "private/", "private/a": "a" });
    expect(await run("cp .env .env.bak")).toMatch(/^Exit code 1\n.*\.env cannot be read/);
    expect(at(".env.bak")).not.toExist();
    expect(await run("cp -r private copy")).toMatch(/^Exit code 1\n\[The sandbox/);
  });

  it("a test that fails quietly for want of .env is explained to the model, and once to the user", async () => {
    const test = 'try { require("fs").readFileSync(".env") } catch { console.log("no database"); process.exit(1) }';
    const { run, conversation } = sandboxed({ ".env": "A=1", "test.cjs": test });
    for (const _ of [1, 2])
      expect(await run("node test.cjs")).toContain("sandbox may have stopped this: .env cannot be read");
    expect(conversation.events).toMatchObject([
      { type: "notice", text: expect.stringContaining(".env cannot be read") },
    ]);
    expect(await run("grep absent test.cjs")).toBe("Exit code 1");
  });

  it("git works beside a tracked secret that has changed, says so, and asks before it shows its history", async () => {
    const { run, root, at, user } = sandboxed({ "config/secrets.yaml": "a: hush\n", a: "1\n" });
    runOutside(root, COMMIT);
    writeFileSync(at("config/secrets.yaml"), "a: hush hush\n");
    writeFileSync(at(".env"), "A=1");
    writeFileSync(at("a"), "22\n");
    for (const line of ["git diff", "git diff HEAD"]) {
      expect(await run(line), line).toMatch(
        /^Exit code 0\n.*does not see the changes to config\/secrets.yaml[^]*\+22$/,
      );
    }
    expect(await run("git add -A && git commit -qm second")).toMatch(/^Exit code 0/);
    expect(runOutside(root, "git status --short")).toBe(" M config/secrets.yaml\n?? .env\n");
    expect(user.asked).toEqual([]);
    expect(await run("git log -p")).toContain("may reach config/secrets.yaml");
  });

  it("a folder that holds a secret can be renamed, but not to where the secret would show", async () => {
    const { run, disk } = sandboxed({ "app/.env.local": "A=hush" });
    expect(await run("mv app web")).toBe("Exit code 0");
    expect(await run("cat web/.env.local")).toContain("Permission denied");
    expect(await run("mv web node_modules")).toContain("it undid the change to web/.env.local");
    expect(disk("web/.env.local")).toBe("A=hush");
  });

  it.each(["git clean -fdxq", "cd a && rm -rf ../.git", "git stash clear", "git branch -D old"])(
    "%j asks",
    async (line) => {
      expect(await sandboxed().run(line)).toContain("may destroy work that no checkpoint holds");
    },
  );

  it("ignored work that a script deletes can be restored, and what is too large for that cannot be deleted", async () => {
    const files = {
      ".gitignore": "notes/\n*.sqlite\ndist/\n",
      "notes/a.md": "mine",
      "dev.sqlite": "rows",
      "big.sqlite": "",
      "dist/a.js": "",
    };
    const respond = inTurn(calling(command("sh -c 'rm -r notes dist *.sqlite'")), { text: "Done." });
    const rig = await rigFor({ files, respond, checkpoints: true, rights: { sandbox: true } });
    truncateSync(join(rig.project, "big.sqlite"), LIMITS.checkpointFileBytes + 1);
    runOutside(rig.project, COMMIT);
    await rig.send("Tidy up");
    expect(rig.events("result")[0].text).toContain("big.sqlite is read-only");
    expect(join(rig.project, "notes")).not.toExist();
    await undoRun(rig.session.changes!, rig.events("user")[0].id);
    expect(["notes/a.md", "dev.sqlite"].map((path) => readFileSync(join(rig.project, path), "utf8"))).toEqual([
      "mine",
      "rows",
    ]);
  });

  it("a command asks after all where no checkpoint can be saved", async () => {
    const respond = inTurn(calling(command("rm a"), command("ls")), { text: "Done." });
    const rig = await rigFor({
      files: { a: "" },
      respond,
      checkpoints: true,
      rights: { sandbox: true, approvals: "ask" },
    });
    mkdirSync(rig.store.dir, { recursive: true });
    writeFileSync(join(rig.store.dir, "checkpoints"), "in the way");
    await rig.send("Tidy up");
    expect(rig.asked).toMatchObject([{ command: "rm a", notes: [expect.stringContaining("cannot be undone")] }]);
    expect(rig.events("result")[1].text).toBe("Exit code 0\na");
  });

  it("a refused host is a 403 that names the sandbox, in the built program too", async () => {
    // 127.0.0.2 plays a host elsewhere.
    const { url, asked } = await serverAt("127.0.0.2");
    const cli = await commandLine(inTurn(calling(command(`curl -si ${url}`)), { text: "Done." }));
    await cli.spawn("Fetch", "--sandbox");
    expect(lastText(cli.server.requests[1])).toMatch(/403 Forbidden[^]*The sandbox does not allow 127.0.0.2/);
    expect(asked).toEqual([]);
  });

  it("plan mode runs anything, with the workspace read-only", async () => {
    const respond = inTurn(calling(command("node -p 6+1"), command("touch a")), { text: "Plan." });
    const rig = await rigFor({ respond, rights: { sandbox: true } });
    rig.session.setMode("plan");
    await rig.send("Look");
    expect(rig.events("result").map(({ text }) => text)).toEqual([
      "Exit code 0\n7",
      expect.stringContaining("in a plan or review only $SCRATCH is writable"),
    ]);
    expect(join(rig.project, "a")).not.toExist();
  });
});

it("names the AppArmor profile where that restricts namespaces", () => {
  const folder = folderWith({ on: "1\n", off: "0\n" });
  const complaint = "bwrap: setting up uid map: Permission denied";
  expect(describeTrouble(complaint, join(folder, "on"))).toContain(
    "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
  );
  expect(describeTrouble(complaint, join(folder, "off"))).not.toContain("AppArmor");
});
