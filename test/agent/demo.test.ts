import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { DEMO_TASK } from "../../src/models/demo/model.ts";
import { listDemoSteps } from "../../src/models/demo/steps.ts";
import { joinText } from "../../src/conversation/content.ts";
import { inTurn, rigFor } from "./support/helpers.ts";
import type { RigOptions } from "./support/rig.ts";

async function demo(options: Partial<RigOptions> = {}) {
  const rig = await rigFor({ ...options, respond: inTurn(), model: { ...options.model, provider: "demo" } });
  return Object.assign(rig, { lastWords: () => joinText(rig.events("reply").at(-1)!.parts) });
}

const testsOf = (cwd: string) => spawnSync(process.execPath, ["--test"], { cwd }).status;

describe("the demo", () => {
  it("fixes the sample, through folds and a reload", async () => {
    const rig = await demo({ maxSteps: 20, model: { contextWindow: 4000 } });
    cpSync("media/sample", rig.project, { recursive: true });
    expect(testsOf(rig.project)).toBe(1);
    await rig.send(DEMO_TASK);
    await rig.reopen();
    expect(await rig.session.resume()).toMatchObject({ reason: "done" });

    expect(rig.events("result").map(({ failure }) => failure)).toEqual(Array(listDemoSteps().length).fill(undefined));
    expect(rig.events("fold").map(({ depth }) => depth)).toContain("summary");
    expect(rig.lastWords()).toMatch(/^Fixed[^]*scripted/);
    expect(testsOf(rig.project)).toBe(0);
    await rig.send("Thanks");
    expect(rig.lastWords()).toContain("script has ended");
  });

  it("declines in another project", async () => {
    const rig = await demo({ files: { "package.json": '{"name":"other"}' } });
    await rig.send(DEMO_TASK);
    await rig.send("Please");
    expect(rig.events("result").map(({ tool }) => tool)).toEqual(["read_file", "read_file"]);
    expect(rig.lastWords()).toContain("sample project");
  });

  it("claims no fix when an edit is refused", async () => {
    const rig = await demo({ rights: { approvals: "ask" } });
    cpSync("media/sample", rig.project, { recursive: true });
    await rig.send(DEMO_TASK);
    expect(rig.asked).toHaveLength(1);
    expect(rig.lastWords()).toContain("did not go as it expects");
  });
});
