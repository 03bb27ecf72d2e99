import fc from "fast-check";
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { describe, expect, it } from "vitest";
import { spansOfWork, unsavedEdits } from "../../src/agent/checkpoints/snapshots.ts";
import { LIMITS } from "../../src/limits.ts";
import { Archive } from "../../src/tools/checkpoints/archive.ts";
import { openCheckpoints } from "../../src/tools/checkpoints/index.ts";
import { calling, command, inTurn, rigFor, wholeText, write } from "../agent/support/helpers.ts";
import type { RigOptions } from "../agent/support/rig.ts";
import { ASSETS } from "../support/assets.ts";
import { folderWith } from "./workbench.ts";

const DONE = { text: "Done." };

function filesUnder(root: string) {
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => join(parentPath, name));
}

const contentsOf = (root: string) =>
  Object.fromEntries(filesUnder(root).map((path) => [relative(root, path), readFileSync(path, "latin1")]));

function put(root: string, path: string, content: string | Uint8Array) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content);
}

/** The real loop with checkpoints on, driven by a scripted model. */
async function runWith(options: RigOptions) {
  const rig = await rigFor({ ...options, checkpoints: true });
  const checkpoints = rig.session.checkpoints!;
  const spansFrom = (turn: number) => spansOfWork(rig.session.conversation.events, rig.events("user")[turn].id);
  const planFor = (turn: number) => checkpoints.planRestore(spansFrom(turn));
  const conflictsFor = async (turn: number) => (await planFor(turn)).map(({ path, conflict }) => [path, conflict]);
  return { rig, checkpoints, spansFrom, planFor, conflictsFor };
}

function workspace(tree: Parameters<typeof folderWith>[0], storeDir = folderWith()) {
  const root = folderWith(tree);
  const checkpoints = openCheckpoints({ roots: [root], storeDir, assets: ASSETS });
  async function span(work: () => void) {
    const from = await checkpoints.snapshot();
    work();
    return [{ from, to: await checkpoints.snapshot() }];
  }
  return { root, storeDir, checkpoints, span, at: (path: string) => join(root, path) };
}

describe("checkpoints of a run", () => {
  it("hold the ignored files that it edits or creates, and name the edits that they do not hold", async () => {
    const files = { ".gitignore": "dist\n", "dist/local.json": "mine", "dist/other": "untouched", ".env": "KEY=1" };
    const writes = [write("dist/local.json", "agent"), write("dist/new", "made"), write(".env", "KEY=2")];
    const { rig, planFor } = await runWith({ files, respond: inTurn(...writes.map((call) => calling(call))) });
    await rig.send("Go");
    await rig.reopen();
    const checkpoints = rig.session.checkpoints!;
    const { undo } = await checkpoints.restore(await planFor(0));
    expect(contentsOf(rig.project)).toEqual({ ...files, ".env": "KEY=2" });
    expect(await unsavedEdits(checkpoints, rig.session.conversation.events, 0)).toEqual([".env"]);
    await checkpoints.restore(await checkpoints.planRestore([undo]));
    expect(contentsOf(rig.project)).toMatchObject({ "dist/local.json": "agent", "dist/new": "made" });
  });

  it("never take a file that was included midway for a new one", async () => {
    const { checkpoints, span, at } = workspace({ ".gitignore": "local\n", local: "mine" });
    expect(await checkpoints.planRestore(await span(() => checkpoints.include([at("local")])))).toEqual([]);
  });

  it("show all that it changed, by tools and by commands", async () => {
    const { rig, checkpoints, spansFrom } = await runWith({
      files: { a: "one", b: "two", same: "" },
      respond: inTurn(calling(write("a", "uno")), calling(command("mkdir new && mv b new/b && touch same"))),
    });
    await rig.send("Go");
    put(rig.project, "mine", "the user's");
    const textOf = async (version?: string) => version && Buffer.from(await checkpoints.content(version)).toString();
    const changes = (await checkpoints.changes(spansFrom(0))).map(async ({ path, before, after }) => [
      path,
      await textOf(before),
      await textOf(after),
    ]);
    expect(await Promise.all(changes)).toEqual([
      ["a", "one", "uno"],
      ["b", "two", undefined],
      ["new/b", undefined, "two"],
    ]);
  });

  it("restore files and conversation to any turn, after a reload too, and undo that", async () => {
    const work = [write("a", "1"), command("mkdir d && echo 2 > d/b"), command("rm a && echo 3 > d/b")];
    const { rig, checkpoints, planFor } = await runWith({
      files: { a: "0" },
      respond: inTurn(...work.flatMap((each) => [calling(each), DONE])),
    });
    const states = [];
    for (const text of ["First", "Second", "Third"]) {
      states.push(contentsOf(rig.project));
      await rig.send(text);
    }
    await rig.reopen();
    for (const [turn, state] of states.entries()) {
      const { undo, skipped } = await checkpoints.restore(await planFor(turn));
      expect([contentsOf(rig.project), skipped]).toEqual([state, []]);
      await checkpoints.restore(await checkpoints.planRestore([undo]));
      expect(contentsOf(rig.project)).toEqual({ "d/b": "3\n" });
    }
    await rig.session.rewind(rig.events("user")[1].id);
    await rig.send("Instead");
    expect(wholeText(rig.server.requests.at(-1)).match(/First|Second|Third|Instead/g)).toEqual(["First", "Instead"]);
  });

  it("leave every byte of the user's git state alone", async () => {
    const { rig, checkpoints, planFor } = await runWith({
      files: { a: "committed", b: "committed" },
      respond: inTurn(calling(write("a", "agent"), write("c", "agent"))),
    });
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd: rig.project });
    git("init", "-q");
    git("add", ".");
    git("commit", "-qm", "First");
    put(rig.project, "a", "staged");
    git("add", "a");
    put(rig.project, "a", "not staged");
    const before = contentsOf(rig.project);
    await rig.send("Go");
    expect(contentsOf(rig.project)).toEqual({ ...before, a: "agent", c: "agent" });
    await checkpoints.restore(await planFor(0));
    expect(contentsOf(rig.project)).toEqual(before);
  });

  it("mark each file that holds the user's work from after or between turns", async () => {
    const { rig, conflictsFor } = await runWith({
      respond: inTurn(
        calling(write("after", "agent"), write("between", "agent"), write("clean", "agent")),
        DONE,
        calling(command("echo agent >> between")),
      ),
    });
    await rig.send("First");
    put(rig.project, "between", "user");
    await rig.send("Second");
    put(rig.project, "after", "user");
    put(rig.project, "mine", "user");
    expect(await conflictsFor(0)).toEqual([
      ["after", true],
      ["between", true],
      ["clean", false],
    ]);
  });

  it("do not take what the user saves during an approval for the agent's work", async () => {
    const { rig, conflictsFor } = await runWith({
      rights: { approvals: "ask" },
      respond: inTurn(calling(write("a", "agent"), write("b", "agent"))),
      answer() {
        put(rig.project, `mine-${rig.asked.length}`, "user");
        return { allow: true };
      },
    });
    await rig.send("Go");
    expect(await conflictsFor(0)).toEqual([
      ["a", false],
      ["b", false],
    ]);
  });
});

describe("a restore", () => {
  it("brings back any tree, where files and folders swap places too", async () => {
    const path = fc.array(fc.constantFrom("a", "b c", "中"), { minLength: 1, maxLength: 3 });
    const tree = fc.array(fc.tuple(path, fc.uint8Array({ maxLength: 4 })), { maxLength: 5 });
    const { root, checkpoints, span } = workspace({});
    const become = (files: [string[], Uint8Array][]) => {
      for (const name of readdirSync(root)) rmSync(join(root, name), { recursive: true });
      const paths = files.map(([names]) => names.join("/"));
      for (const [index, name] of paths.entries()) {
        if (!paths.some((other) => other.startsWith(`${name}/`))) put(root, name, files[index][1]);
      }
    };
    const property = fc.asyncProperty(tree, tree, async (first, second) => {
      become(first);
      const before = contentsOf(root);
      const { skipped } = await checkpoints.restore(await checkpoints.planRestore(await span(() => become(second))));
      expect([contentsOf(root), skipped]).toEqual([before, []]);
    });
    await fc.assert(property, { seed: 4, numRuns: Number(process.env.FUZZ_RUNS ?? 15) });
  });

  it("brings back the mode", async () => {
    const { checkpoints, span, at } = workspace({ run: "" });
    chmodSync(at("run"), 0o750);
    await checkpoints.restore(await checkpoints.planRestore(await span(() => rmSync(at("run")))));
    expect(statSync(at("run")).mode & 0o777).toBe(0o750);
  });

  it("skips a file that changed after the plan, and writes through no link", async () => {
    const { root, checkpoints, span, at } = workspace({ a: "old", "d/b": "old" });
    const outside = folderWith({ b: "new" });
    const spans = await span(() => ["a", "d/b"].forEach((path) => put(root, path, "new")));
    const plan = await checkpoints.planRestore(spans);
    put(root, "a", "user");
    rmSync(at("d"), { recursive: true });
    symlinkSync(outside, at("d"));
    expect((await checkpoints.restore(plan)).skipped).toEqual(["a", "d/b"]);
    expect([readFileSync(at("a"), "utf8"), contentsOf(outside)]).toEqual(["user", { b: "new" }]);
  });

  it.each([
    [".gitignore", "\uFEFFdata/\r\n"],
    [".tokenfoldignore", "DATA/"],
  ])("does not delete a file that a change to %s only brought into view", async (file, rules) => {
    const { root, checkpoints, span } = workspace({ [file]: rules, "data/a": "user" });
    const plan = await checkpoints.planRestore(await span(() => put(root, file, "")));
    expect(plan.map(({ path }) => path)).toEqual([file]);
  });
});

describe("what checkpoints keep", () => {
  it("is nothing ignored, secret, generated or too large", async () => {
    const kept = ["a.log", "private/a", ".env", "node_modules/a", "large"];
    const { storeDir, checkpoints, span, at } = workspace({
      ".gitignore": "*.log",
      ".tokenfoldignore": "\uFEFFPRIVATE/\r\n",
      ...Object.fromEntries(kept.map((path) => [path, "left out"])),
    });
    truncateSync(at("large"), LIMITS.checkpointFileBytes + 1);
    expect(await checkpoints.changes(await span(() => kept.forEach((path) => rmSync(at(path)))))).toEqual([]);
    const { objects } = new Archive(join(storeDir, "checkpoints"));
    const stored = await Promise.all(filesUnder(objects.dir).map((path) => objects.get(basename(path))));
    expect(stored.join()).not.toContain("left out");
  });

  it("covers every folder of the workspace, but not a store within it", async () => {
    const roots = [folderWith(), folderWith()];
    const checkpoints = openCheckpoints({ roots, storeDir: join(roots[0], "store"), assets: ASSETS });
    const from = await checkpoints.snapshot();
    for (const root of roots) put(root, "a", "new");
    const paths = (await checkpoints.changes([{ from }])).map(({ path }) => path);
    expect(paths.sort()).toEqual(["a", `${basename(roots[1])}/a`]);
  });

  it("goes after 30 days, but for what a newer checkpoint needs", async () => {
    const { root, storeDir, checkpoints, span } = workspace({ a: "old", b: "shared" });
    const old = await span(() => put(root, "a", "new"));
    const longAgo = new Date(Date.now() - (LIMITS.checkpointDays + 1) * 24 * 3600 * 1000);
    for (const path of filesUnder(storeDir).filter((each) => !each.endsWith("pruned"))) {
      utimesSync(path, longAgo, longAgo);
    }
    const recent = await span(() => rmSync(join(root, "b")));
    await new Archive(join(storeDir, "checkpoints")).prune();
    await expect(checkpoints.changes(old)).rejects.toThrow(/no longer in/);
    await checkpoints.restore(await checkpoints.planRestore(recent));
    expect(contentsOf(root)).toEqual({ a: "new", b: "shared" });
  });
});
