import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { copySample, isSampleCopy, isUntouchedCopy } from "../../src/editor/setup/sample-copy.ts";

const SAMPLE = "media/sample";

describe("a scratch copy of the sample", () => {
  it.each([
    ["a changed file", (folder) => appendFileSync(join(folder, "package.json"), " ")],
    ["an added file", (folder) => writeFileSync(join(folder, "test", "extra.test.js"), "")],
    ["a removed file", (folder) => rmSync(join(folder, "package.json"))],
  ])("is no longer untouched with %s", async (_, change) => {
    const folder = await copySample(SAMPLE);
    onTestFinished(() => rmSync(dirname(folder), { recursive: true }));
    expect(isSampleCopy(folder), "known as a copy").toBe(true);
    expect(await isUntouchedCopy(folder, SAMPLE), "untouched before the change").toBe(true);
    change(folder);
    expect(await isUntouchedCopy(folder, SAMPLE), "untouched after it").toBe(false);
  });

  it("is never the sample itself", () => {
    expect(isSampleCopy(SAMPLE)).toBe(false);
  });
});
