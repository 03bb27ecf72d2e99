import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { copyEarlierWorkspace, readStateAtRef } from "../../src/changes/copy/earlier.ts";
import { prepareComparison } from "../../src/compare/plan.ts";
import { runComparison } from "../../src/compare/run.ts";
import { createComparisonDependencies } from "../../src/wiring/compare.ts";
import { calling, command, inTurn, rigFor, write } from "../agent/support/helpers.ts";
import { scratchFolders, shaper } from "../agent/support/rig.ts";
import { ASSETS } from "../support/assets.ts";
import { contentsOf, put } from "./support.ts";

const { signal } = new AbortController();

it("does not let a finished task's build pass the check of runs that did nothing", async () => {
  const rig = await rigFor({
    checkpoints: true,
    files: { ".gitignore": "out/\n.env\n", "sum.js": "broken" },
    respond: inTurn(calling(write("sum.js", "mended"), command("mkdir out && cp sum.js out"))),
  });
  await rig.send("Mend it.");
  put(rig.project, ".env", "PORT=1");
  const side = { settings: () => rig.settings };
  const plan = {
    task: "Mend it.",
    check: "cat .env sum.js; grep mended out/sum.js",
    roots: [rig.project],
    repeat: 1,
    caps: {},
    sides: { A: side, B: side },
    earlier: await rig.session.changes.readEarlierState(rig.events("user")[0].id),
  };
  const parts = createComparisonDependencies({ store: rig.store, assets: ASSETS, shaper, findKey: () => undefined });
  const callbacks = { signal, ask: async () => ({ allow: true }), onProgress() {} };
  const { trials } = await runComparison(await prepareComparison(plan, parts), plan, parts, callbacks);
  const failed = { changes: [], check: { passed: false, output: expect.stringContaining("PORT=1broken") } };
  expect(trials).toMatchObject([failed, failed]);
});

it("copies a folder of a repository as it was at a ref, with its packages and without builds", async () => {
  const { scratch, project, storeDir } = scratchFolders({
    ".gitignore": "out/\nnode_modules/\n",
    ".gitattributes": "*.bat eol=crlf\n",
    "app/run.bat": "old\r\n",
    "app/gone.sh": "gone",
    "app/same.js": "same",
  });
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@t", ...args], { cwd: project });
  const app = join(project, "app");
  chmodSync(join(app, "gone.sh"), 0o755);
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "1"],
  ])
    git(...args);
  rmSync(join(app, "gone.sh"));
  for (const path of ["run.bat", "added.js", "gone.sh/inside"]) put(app, path, "new\r\n");
  for (const args of [
    ["add", "."],
    ["commit", "-qm", "2"],
  ])
    git(...args);
  for (const path of ["untracked.js", "out/built.js", "node_modules/x.js"]) put(app, path, "new");

  const state = await readStateAtRef(app, "HEAD~1");
  const copy = await copyEarlierWorkspace([app], state, { assets: ASSETS, storeDir, signal });
  onTestFinished(() => copy.remove());
  expect(contentsOf(copy.roots[0])).toEqual({
    "run.bat": "old\r\n",
    "gone.sh": "gone",
    "same.js": "same",
    "node_modules/x.js": "new",
  });
  expect(statSync(join(copy.roots[0], "gone.sh")).mode & 0o100).toBe(0o100);
  await expect(readStateAtRef(app, "--all")).rejects.toThrow('git cannot read "--all"');
  git("config", "filter.x.smudge", "cat");
  await expect(readStateAtRef(app, "HEAD")).rejects.toThrow("filter.x.smudge");
});
