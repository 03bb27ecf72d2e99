import fc from "fast-check";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { surveyWorkspace } from "../../src/changes/copy/survey.ts";
import { WorkspaceCopy } from "../../src/changes/copy/workspace-copy.ts";
import { applyChanges } from "../../src/compare/apply.ts";
import { findChanges } from "../../src/compare/changes.ts";
import { type Comparison, parseCap } from "../../src/compare/comparison.ts";
import { exportComparison } from "../../src/compare/export.ts";
import { computeFigures } from "../../src/usage/figures.ts";
import { scratchFolders } from "../agent/support/rig.ts";

const text = fc.array(fc.constantFrom("a", "订单", "\n", "\n", "\r\n", "\r", "\uFEFF", "--- a", "@@", "\\", " "), {
  maxLength: 25,
});
const content = fc.oneof(
  text.map((pieces) => Buffer.from(pieces.join(""))),
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
);
const tree = fc.dictionary(fc.constantFrom("a.txt", "b c.txt", "说明.md", 'q"uote'), content, {
  noNullPrototype: true,
});
const { signal } = new AbortController();

function fill(root: string, files: Record<string, Buffer>) {
  for (const name of readdirSync(root)) rmSync(join(root, name), { recursive: true });
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), bytes);
  }
}

function folders(files = {}) {
  const made = scratchFolders(files);
  onTestFinished(() => rmSync(made.scratch, { recursive: true }));
  return made;
}

/** The changes, as they are stored, of a run that leaves these files in its copy. */
async function changeInCopy(project: string, storeDir: string, files: Record<string, Buffer>) {
  const start = await WorkspaceCopy.create(await surveyWorkspace([project], storeDir, signal), signal);
  const copy = await WorkspaceCopy.create(start.survey, signal, start);
  fill(copy.roots[0], files);
  const { changes } = await findChanges(start, copy, async (root) =>
    readdirSync(root, { recursive: true }).filter((name) => statSync(join(root, name)).isFile()),
  );
  await Promise.all([start.remove(), copy.remove()]);
  return JSON.parse(JSON.stringify(changes));
}

describe("a run's changes", () => {
  const opening = Array.from({ length: 7 }, (_, line) => `  step(${line});\n`).join("");
  const twins = `function first() {\n${opening}}\n\nfunction second() {\n${opening}}\n`;
  const byRun = (code: string) => code.replace("  step(3);\n", "  step(3);\n  added();\n");
  const byUser = (code: string) => code.replace("step(2)", "mine(2)");

  async function compareOnTwins() {
    const { project, storeDir } = folders();
    fill(project, { "a.js": Buffer.from(twins) });
    const changes = await changeInCopy(project, storeDir, { "a.js": Buffer.from(byRun(twins)) });
    const read = () => readFileSync(join(project, "a.js"), "utf8");
    const edit = (change: (code: string) => string) => writeFileSync(join(project, "a.js"), change(read()));
    return { changes, read, edit, apply: () => applyChanges(changes, [project], storeDir) };
  }

  it("land in the function that the run changed, though its twin now fits the diff better", async () => {
    const { read, edit, apply } = await compareOnTwins();
    edit(byUser);
    await apply();
    expect(read()).toBe(byUser(byRun(twins)));
  });

  it("are refused there where an earlier release stored no base", async () => {
    const { changes, read, edit, apply } = await compareOnTwins();
    delete changes[0].base;
    edit(byUser);
    await expect(apply()).rejects.toThrow(/Nothing was applied.*a\.js/);
    expect(read()).toBe(byUser(twins));
  });

  it("are made once, however often they are applied", async () => {
    const { read, edit, apply } = await compareOnTwins();
    expect([await apply(), await apply()]).toEqual([["a.js"], []]);
    edit((code) => code.replace("added();\n", "added();\n  mine();\n"));
    const edited = read();
    expect([await apply(), read()]).toEqual([[], edited]);
  });

  it("make the workspace what the copy became, byte for byte", async () => {
    const { project, storeDir } = folders();
    const property = fc.asyncProperty(tree, tree, async (before, after) => {
      fill(project, before);
      await applyChanges(await changeInCopy(project, storeDir, after), [project], storeDir);
      expect(Object.fromEntries(readdirSync(project).map((name) => [name, readFileSync(join(project, name))]))).toEqual(
        after,
      );
    });
    await fc.assert(property, { seed: 3, numRuns: 60 });
  });

  it.each([
    ["a folder that stays, beside one that is emptied", ["foo/kept", "foobar/gone"], "foo"],
    ["a folder that holds a further file", ["foo/kept", "foo/gone"], "foo"],
    ["a file that stays where a folder is needed", ["foo", "other/gone"], "foo/new"],
  ])("are all refused where a new file meets %s", async (_, [kept, gone], path) => {
    const { project, storeDir } = folders({ [gone]: "old\n" });
    const changes = await changeInCopy(project, storeDir, { [path]: Buffer.from("new\n") });
    mkdirSync(dirname(join(project, kept)), { recursive: true });
    writeFileSync(join(project, kept), "");
    await expect(applyChanges(changes, [project], storeDir)).rejects.toThrow("Nothing was applied");
    expect(readFileSync(join(project, gone), "utf8")).toBe("old\n");
  });

  it("replace a folder that they empty by a file, and a file by a folder", async () => {
    const { project, storeDir } = folders({ "a/deep/x": "x\n", b: "b\n" });
    const changes = await changeInCopy(project, storeDir, { a: Buffer.from("a"), "b/y": Buffer.from("b/y") });
    await applyChanges(changes, [project], storeDir);
    expect(["a", "b/y"].map((path) => readFileSync(join(project, path), "utf8"))).toEqual(["a", "b/y"]);
  });

  it("are not written through a folder that has become a link", async () => {
    const { scratch, project } = folders();
    mkdirSync(join(scratch, "outside"));
    symlinkSync(join(scratch, "outside"), join(project, "src"));
    const change = { folder: 0, path: "src/new/a.bin", base64: "AA==", added: 0, removed: 0 };
    await expect(applyChanges([change], [project], scratch)).rejects.toThrow("Nothing was applied");
    expect(readdirSync(join(scratch, "outside"))).toEqual([]);
  });
});

describe("the Markdown of a comparison", () => {
  it("keeps a task, a model's name and a diff as text", () => {
    const arm = { preset: "off", model: "<b>|[x](y)" };
    const changes = [{ folder: 0, path: "a.md", diff: "+```\n+# Title\n", added: 2, removed: 0 }];
    const trial = {
      sample: 1,
      conversation: "c",
      status: "done" as const,
      figures: computeFigures([]),
      inputs: [],
      changes,
    };
    const comparison: Comparison = {
      version: 1,
      id: "1",
      startedAt: 0,
      task: "Close ```` it",
      roots: ["/p"],
      repeat: 1,
      caps: {},
      status: "done",
      arms: { A: arm, B: arm },
      trials: [
        { ...trial, side: "A" },
        { ...trial, side: "B" },
      ],
    };
    const markdown = exportComparison(comparison, "md");
    expect(markdown).toContain("`````text\nClose ```` it\n`````");
    expect(markdown).toContain("| Model | \\<b\\>\\|\\[x\\](y) |");
    expect(markdown).toContain("````diff\n+```\n+# Title\n````");
  });
});

it.each([
  ["1,000,000", "tokens", 1_000_000],
  ["200 000", "tokens", 200_000],
  ["0.5", "money", 0.5],
  ["0,500", "tokens", Number.NaN],
  ["0,500", "money", Number.NaN],
  ["1,500", "money", Number.NaN],
] as const)("reads a cap of %s in %s as %d", (typed, unit, cap) => {
  expect(parseCap(typed, unit)).toBe(cap);
});
