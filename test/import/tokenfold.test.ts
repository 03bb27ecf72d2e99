import { describe, expect, it } from "vitest";
import { importLog } from "../../src/replay/import/index.ts";
import { load, outline, usages } from "./support.ts";

describe("Tokenfold logs", () => {
  it("gives results in full and leaves out what was rewound", async () => {
    const run = await importLog("test/fixtures/store/version-1.jsonl");
    expect(outline(run.messages)).toContain("call_1 exit 1\nok 1\nok 2\nnot ok 3 sum");
    expect(outline(run.messages).join()).not.toContain("taken back");
    const [reported, ...estimated] = usages(run.messages);
    expect(reported).toEqual({ input: 120, cacheRead: 600, cacheWrite: 40, output: 25 });
    expect(estimated).toEqual([undefined, undefined, undefined, undefined]);
  });

  it("refuses a newer version", async () => {
    await expect(load([{ format: "tokenfold", version: 99 }])).rejects.toThrow(/newer version/);
  });
});
