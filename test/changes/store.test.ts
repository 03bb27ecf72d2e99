import fc from "fast-check";
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import type { RestoreStep } from "../../src/changes/change-set.ts";
import { type Span, listSpans } from "../../src/changes/spans.ts";
import { readLog } from "../../src/conversation/store/log-reader.ts";
import { LIMITS } from "../../src/limits.ts";
import { CheckpointArchive } from "../../src/changes/store/archive.ts";
import { listChanges, planRestore } from "../../src/changes/timeline.ts";
import { Checkpoints } from "../../src/changes/store/checkpoints.ts";
import { ASSETS } from "../support/assets.ts";
import { folderWith } from "../tools/workbench.ts";
import { contentsOf, filesUnder, put } from "./support.ts";

async function watch(checkpoints: Checkpoints, work: () => void, subject?: string): Promise<Span[]> {
  const { finish } = await checkpoints.watchProgram({ subject });
  work();
  const { base: from, snapshot: to, uncovered } = await finish();
  return [{ id: 0, from, to, certain: true, uncovered }];
}

function workspace(tree: Parameters<typeof folderWith>[0], storeDir = folderWith()) {
  const root = folderWith(tree);
  const checkpoints = new Checkpoints({ roots: [root], storeDir, assets: ASSETS });
  return {
    root,
    storeDir,
    checkpoints,
    span: (work: () => void, subject?: string) => watch(checkpoints, work, subject),
    plan: async (spans: Span[]) => (await planRestore(checkpoints, spans, 0)).steps,
    at: (path: string) => join(root, path),
  };
}

/** Returns the steps that were taken. */
async function apply(checkpoints: Checkpoints, steps: RestoreStep[]) {
  const taken = [];
  for (const step of steps.toSorted((a, b) => Number(!!a.after) - Number(!!b.after))) {
    if (await checkpoints.files.take(step)) taken.push(step);
  }
  return taken;
}

describe("taking back what a command did", () => {
  it("brings back any tree, where files and folders swap places too", async () => {
    const path = fc.array(fc.constantFrom("a", "b c", "中"), { minLength: 1, maxLength: 3 });
    const tree = fc.array(fc.tuple(path, fc.uint8Array({ maxLength: 4 })), { maxLength: 5 });
    const { root, checkpoints, span, plan } = workspace({});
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
      await apply(checkpoints, await plan(await span(() => become(second))));
      expect(contentsOf(root)).toEqual(before);
    });
    await fc.assert(property, { seed: 4, numRuns: Number(process.env.FUZZ_RUNS ?? 15) });
  });

  it("does not delete the only copy of a file that was moved out of an ignored place", async ({ skip }) => {
    const { root, checkpoints, span, plan, at } = workspace({
      ".gitignore": "*.log",
      "notes.log": "mine",
      "src/a": "code",
    });
    skip(statSync(at("notes.log")).birthtimeMs === 0);
    await setTimeout(100);
    const spans = await span(() => [renameSync(at("notes.log"), at("notes.txt")), renameSync(at("src"), at("lib"))]);
    await apply(checkpoints, await plan(spans));
    expect(contentsOf(root)).toEqual({ ".gitignore": "*.log", "notes.txt": "mine", "src/a": "code" });
    expect(spans[0].uncovered).toEqual(["notes.txt", "notes.log"]);
  });

  it("brings back the mode", async () => {
    const { checkpoints, span, plan, at } = workspace({ run: "" });
    chmodSync(at("run"), 0o750);
    await apply(checkpoints, await plan(await span(() => rmSync(at("run")))));
    expect(statSync(at("run")).mode & 0o777).toBe(0o750);
  });

  it("skips a file that changed after the plan, and writes through no link", async () => {
    const { root, checkpoints, span, plan, at } = workspace({ a: "old", "d/b": "old" });
    const outside = folderWith({ b: "new" });
    const spans = await span(() => ["a", "d/b"].forEach((path) => put(root, path, "new")));
    const steps = await plan(spans);
    put(root, "a", "user");
    rmSync(at("d"), { recursive: true });
    symlinkSync(outside, at("d"));
    expect([steps.length, await apply(checkpoints, steps)]).toEqual([2, []]);
    expect([readFileSync(at("a"), "utf8"), contentsOf(outside)]).toEqual(["user", { b: "new" }]);
  });

  it.each([
    [".gitignore", "\uFEFFdata/\r\n"],
    [".tokenfoldignore", "DATA/"],
  ])("does not delete a file that a change to %s only brought into view", async (file, rules) => {
    const { root, span, plan } = workspace({ [file]: rules, "data/a": "user" });
    const steps = await plan(await span(() => put(root, file, "")));
    expect(steps.map(({ path }) => path)).toEqual([file]);
  });
});

describe("in a git repository", () => {
  const FILES = {
    lf: "one\ntwo\n",
    crlf: "one\r\ntwo\r\n",
    "mixed/first": "one\r\ntwo\n",
    "mixed/second": "\none\r\n",
    "说明 1.bin": "\0\r\n\n",
    "shifted.rot": "plain\n",
    empty: "",
  };

  function repository(attributes = "", autocrlf = "false") {
    const made = workspace({ ...FILES, ".gitattributes": `*.rot filter=rot\n${attributes}` });
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
        cwd: made.root,
        stdio: "pipe",
      });
    git("init", "-q");
    git("config", "core.autocrlf", autocrlf);
    for (const way of ["clean", "smudge"]) git("config", `filter.rot.${way}`, "tr a-z n-za-m");
    // Git trusts only files that are older than its index.
    for (const path of Object.keys(FILES)) utimesSync(made.at(path), 1e9, 1e9);
    chmodSync(made.at("lf"), 0o600);
    git("add", ".");
    git("commit", "-qm", "First");
    const files = () =>
      Object.fromEntries(Object.keys(FILES).map((path) => [path, readFileSync(made.at(path), "utf8")]));
    return { ...made, git, files };
  }

  it.each([
    ["no conversion", "", "false"],
    ["core.autocrlf=true", "", "true"],
    ["core.autocrlf=input", "", "input"],
    ["text=auto", "* text=auto\n", "false"],
    ["eol=crlf", "* text eol=crlf\n", "false"],
  ])("restores every byte and mode under %s, even once the repository is gone", async (_, attributes, autocrlf) => {
    const { checkpoints, span, plan, at, files } = repository(attributes, autocrlf);
    const spans = await span(() => Object.keys(FILES).forEach((path) => rmSync(at(path))));
    rmSync(at(".git"), { recursive: true });
    await apply(checkpoints, await plan(spans));
    expect(files()).toEqual(FILES);
    expect(statSync(at("lf")).mode & 0o777).toBe(0o600);
  });

  it.each(["goes on", "was stopped"])("restores every byte where reading ahead %s", async (state) => {
    const { checkpoints, span, plan, at, files } = repository("", "true");
    checkpoints.readAhead(state === "goes on" ? new AbortController().signal : AbortSignal.abort());
    const spans = await span(() => Object.keys(FILES).forEach((path) => rmSync(at(path))));
    await apply(checkpoints, await plan(spans));
    expect(files()).toEqual(FILES);
  });

  it("copies no unchanged tracked file, and takes a commit for no change", async () => {
    const { root, storeDir, span, plan, git } = repository("", "true");
    put(root, "new", "untracked");
    expect(await plan(await span(() => [git("add", "."), git("commit", "-qm", "Second")]))).toEqual([]);
    const { objects } = new CheckpointArchive(storeDir);
    const stored = (await Promise.all(filesUnder(objects.dir).map((path) => objects.get(basename(path))))).map(String);
    const copied = Object.entries(FILES).flatMap(([path, text]) => (stored.includes(text) ? path : []));
    expect(copied).toEqual(["mixed/first", "mixed/second", "说明 1.bin", "shifted.rot"]);
  });

  it.each([
    ["rm -rf .git lf", []],
    [`bash -c "cd . && rm -rf .[a-z]* lf"`, []],
    ["./start-afresh.sh", ["lf"]],
  ])("restores or names what %s removed along with the repository", async (command, uncovered) => {
    const { span, plan, at } = repository();
    const spans = await span(() => [".git", "lf"].forEach((path) => rmSync(at(path), { recursive: true })), command);
    expect(spans[0].uncovered).toEqual([...uncovered, ".git"]);
    expect((await plan(spans)).map(({ path }) => path)).toEqual(uncovered.length > 0 ? [] : ["lf"]);
  });
});

describe("what checkpoints keep", () => {
  it("is read as release 0.1.0 wrote it, for two edits and a command", async () => {
    const storeDir = folderWith();
    cpSync("test/fixtures/store/version-1-checkpoints", storeDir, { recursive: true });
    const { header, events } = await readLog(join(storeDir, "log.jsonl"));
    const checkpoints = new Checkpoints({ roots: [header.project], storeDir, assets: ASSETS });
    const textOf = async (version?: string) => version && Buffer.from(await checkpoints.readBytes(version)).toString();
    const files = (await listChanges(checkpoints, listSpans(events))).map(async ({ path, before, after, certain }) => [
      path,
      await textOf(before),
      await textOf(after),
      certain,
    ]);
    expect(await Promise.all(files)).toEqual([
      ["a", "one\n", "1\n", false],
      ["b", "b", undefined, false],
      ["dist/c", "c", "C", false],
      ["n", undefined, "n\n", false],
    ]);
  });

  it("is nothing ignored, secret, generated or too large", async () => {
    const kept = ["a.log", "private/a", ".env", "node_modules/a", "large"];
    const { storeDir, checkpoints, span, at } = workspace({
      ".gitignore": "*.log",
      ".tokenfoldignore": "\uFEFFPRIVATE/\r\n",
      ...Object.fromEntries(kept.map((path) => [path, "left out"])),
    });
    truncateSync(at("large"), LIMITS.checkpointFileBytes + 1);
    expect(await listChanges(checkpoints, await span(() => kept.forEach((path) => rmSync(at(path)))))).toEqual([]);
    const { objects } = new CheckpointArchive(storeDir);
    const stored = await Promise.all(filesUnder(objects.dir).map((path) => objects.get(basename(path))));
    expect(stored.join()).not.toContain("left out");
  });

  it("covers every folder of the workspace, but not a store within it", async () => {
    const roots = [folderWith(), folderWith()];
    const checkpoints = new Checkpoints({ roots, storeDir: join(roots[0], "store"), assets: ASSETS });
    const spans = await watch(checkpoints, () => roots.forEach((root) => put(root, "a", "new")));
    const paths = (await listChanges(checkpoints, spans)).map(({ path }) => path);
    expect(paths.sort()).toEqual(["a", `${basename(roots[1])}/a`]);
  });

  it("goes after 30 days, but for what a newer checkpoint needs", async () => {
    const { root, storeDir, checkpoints, span, plan } = workspace({ a: "old", b: "shared" });
    const old = await span(() => put(root, "a", "new"));
    const longAgo = new Date(Date.now() - (LIMITS.checkpointDays + 1) * 24 * 3600 * 1000);
    for (const path of filesUnder(storeDir).filter((each) => !each.endsWith("pruned"))) {
      utimesSync(path, longAgo, longAgo);
    }
    const recent = await span(() => rmSync(join(root, "b")));
    await new CheckpointArchive(storeDir).prune();
    await expect(listChanges(checkpoints, old)).rejects.toThrow(/no longer in/);
    await apply(checkpoints, await plan(recent));
    expect(contentsOf(root)).toEqual({ a: "new", b: "shared" });
  });
});
