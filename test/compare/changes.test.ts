import fc from "fast-check";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { applyChanges } from "../../src/compare/apply.ts";
import { changesBetween } from "../../src/compare/changes.ts";
import type { Comparison } from "../../src/compare/comparison.ts";
import { exportComparison } from "../../src/compare/export.ts";
import { Scratch } from "../../src/compare/scratch.ts";
import { figuresOf } from "../../src/usage/figures.ts";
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
  for (const name of readdirSync(root)) rmSync(join(root, name));
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(root, name), bytes);
}

function folders() {
  const made = scratchFolders();
  onTestFinished(() => rmSync(made.scratch, { recursive: true }));
  return made;
}

describe("a run's changes", () => {
  it("make the workspace what the copy became, byte for byte", async () => {
    const { project, storeDir } = folders();
    const property = fc.asyncProperty(tree, tree, async (before, after) => {
      fill(project, before);
      const scratch = await Scratch.of([project], storeDir, signal);
      const copy = await scratch.copy("A", signal);
      fill(copy[0], after);
      const changes = await changesBetween(scratch.start, copy, async (root) => readdirSync(root)).finally(() =>
        scratch.remove(),
      );
      await applyChanges(JSON.parse(JSON.stringify(changes)), [project], writeFile);
      expect(Object.fromEntries(readdirSync(project).map((name) => [name, readFileSync(join(project, name))]))).toEqual(
        after,
      );
    });
    await fc.assert(property, { seed: 3, numRuns: 150 });
  });

  it("are not written through a folder that has become a link", async () => {
    const { scratch, project } = folders();
    mkdirSync(join(scratch, "outside"));
    symlinkSync(join(scratch, "outside"), join(project, "src"));
    const change = { folder: 0, path: "src/new/a.bin", base64: "AA==", added: 0, removed: 0 };
    await expect(applyChanges([change], [project], writeFile)).rejects.toThrow("Nothing was applied");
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
      figures: figuresOf([]),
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
