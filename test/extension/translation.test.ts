import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { extractMessages } from "../../scripts/l10n.mjs";

const json = (path: string): Record<string, string> => JSON.parse(readFileSync(path, "utf8"));
const placeholders = (text = "") => [...new Set(text.match(/\{\d+\}/g))].sort();

describe("the Chinese translation", () => {
  it("has every message, with the same placeholders", () => {
    const bundle = json("media/l10n/bundle.l10n.zh-cn.json");
    const messages: string[] = extractMessages();
    expect(messages.length).toBeGreaterThan(100);
    expect(messages.filter((message) => !bundle[message])).toEqual([]);
    expect(messages.map((message) => placeholders(bundle[message]))).toEqual(messages.map(placeholders));
  });

  it("has every text of the manifest", () => {
    const used = new Set(readFileSync("package.json", "utf8").match(/(?<="%)[\w.-]+(?=%")/g));
    for (const path of ["package.nls.json", "package.nls.zh-cn.json"]) {
      expect(new Set(Object.keys(json(path)))).toEqual(used);
    }
  });
});
