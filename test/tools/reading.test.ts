import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { specOf } from "../../src/agent/calls/tool-specs.ts";
import { localShaper } from "../../src/context/trim/threads.ts";
import { LIMITS } from "../../src/limits.ts";
import { ASSETS } from "../support/assets.ts";
import { workbench } from "./workbench.ts";

describe("read_file", () => {
  it("gives a header and unnumbered lines, however the file was saved", async () => {
    const { call } = workbench({ clean: "a\nb\nc\n", windows: "\uFEFFa\r\nb\r\nc\r\n", empty: "" });
    for (const path of ["clean", "windows"]) {
      expect((await call("read_file", { path })).text).toBe(`${path} (3 lines)\na\nb\nc\n`);
      expect(await call("read_file", { path, offset: 2, limit: 1 })).toEqual({
        text: `${path} (lines 2-2 of 3)\nb\n`,
        source: { kind: "read", path, firstLine: 2, totalLines: 3, ranged: true },
      });
    }
    expect((await call("read_file", { path: "empty" })).text).toBe("empty (0 lines)\n");
    expect((await call("read_file", { path: "clean", offset: 4 })).text).toBe("clean has only 3 lines.");
  });

  it("names what it cannot send, and waits on no pipe", async () => {
    const { call, at } = workbench({ "a.png": Buffer.from([137, 80, 0, 1]), huge: "", "dir/a": "" });
    truncateSync(at("huge"), LIMITS.fileBytes + 1);
    execFileSync("mkfifo", [at("pipe")]);
    const reasons = { "a.png": "a.png is a binary", huge: "too large", pipe: "pipe", dir: "list_dir", no: "not exist" };
    for (const [path, reason] of Object.entries(reasons)) {
      expect(await call("read_file", { path })).toMatchObject({
        failure: "error",
        text: expect.stringContaining(reason),
      });
    }
    expect((await call("search", { pattern: "x", path: "pipe" })).failure).toBe("error");
    expect((await call("write_file", { path: "pipe", content: "x" })).failure).toBe("error");
  });
});

const PROJECT = {
  ".gitignore": "build/\n*.min.ts\n",
  ".git/config": "find",
  ".github/ci.yml": "find",
  "build/a.ts": "find",
  "src/a.min.ts": "find",
  "src/b.ts": "x\r\nfind(1)\r\n",
  "src/中.ts": "--find 中文",
};

describe("list_dir", () => {
  it("lists one level, or the files that match a glob", async () => {
    const { call } = workbench(PROJECT);
    expect((await call("list_dir", {})).text).toBe(".git/\n.github/\n.gitignore\nbuild/\nsrc/");
    for (const glob of ["*.ts", "**/*.{ts,js}"]) {
      expect((await call("list_dir", { glob })).text).toBe("src/b.ts\nsrc/中.ts");
    }
    expect((await call("list_dir", { glob: "src/b*" })).text).toBe("src/b.ts");
  });
});

describe("search", () => {
  it.each([
    [{ pattern: "find" }, ".github/ci.yml:1:find\nsrc/b.ts:2:find(1)\nsrc/中.ts:1:--find 中文"],
    [{ pattern: "find", glob: "*.yml" }, ".github/ci.yml:1:find"],
    [{ pattern: "find", path: "build" }, "build/a.ts:1:find"],
    [{ pattern: "\\)$", path: "src/b.ts" }, "src/b.ts:2:find(1)"],
    [{ pattern: "--find" }, "src/中.ts:1:--find 中文"],
    [{ pattern: "(?<=d )中" }, "src/中.ts:1:--find 中文"],
    [{ pattern: "find(" }, "src/b.ts:2:find(1)\nThe pattern is not a valid regex, so it was searched as plain text."],
    [{ pattern: "absent" }, "No matches."],
    [{ pattern: "a", path: "nowhere" }, "nowhere does not exist."],
  ])("%j", async (args, text) => expect((await workbench(PROJECT).call("search", args)).text).toBe(text));

  it("shows the match in a line of megabytes, in whole characters", async () => {
    const { call } = workbench({ a: `${"😀中".repeat(4e5)}needle${"文".repeat(4e5)}` });
    expect((await call("search", { pattern: "needle" })).text).toMatch(/^a:1:…[😀中]{10,50}needle文{10,150}…$/u);
  });

  it("names a binary file, and stops at the limit", async () => {
    const { call } = workbench({ bin: "\0hit", many: "hit\n".repeat(LIMITS.searchHits * 2) });
    expect((await call("search", { pattern: "hit", path: "bin" })).text).toBe("bin: binary file matches");
    const lines = (await call("search", { pattern: "hit" })).text.split("\n");
    expect([lines.length, lines.at(-1)]).toEqual([LIMITS.searchHits + 1, expect.stringContaining("Stopped after")]);
  });
});

describe("the toolbox", () => {
  it("describes its six tools in 430 tokens", async () => {
    const specs = workbench().toolbox.tools.map((tool) => specOf(tool, true));
    const [tokens] = await localShaper(ASSETS).count([JSON.stringify(specs)]);
    expect(tokens).toBeLessThanOrEqual(430);
  });

  it("gives mentions as the tools would, and pinned files as they are", async () => {
    const { toolbox, ask } = workbench({ "src/a": "1\r\n2\r\n3\r\n" });
    expect((await toolbox.mention("src", ask)).text).toBe("a");
    expect((await toolbox.mention("src/a", ask, { start: 2, end: 3 })).text).toBe("src/a (lines 2-3 of 3)\n2\n3\n");
    expect(await toolbox.readWhole("./src/../src/a", ask)).toEqual({ name: "src/a", text: "1\r\n2\r\n3\r\n" });
  });

  it("reads AGENTS.md however it was saved", async () => {
    expect(await workbench().toolbox.rules()).toBe("");
    expect(await workbench({ "agents.md": "\uFEFF\r\nUse tabs.\r\nTest.\r\n" }).toolbox.rules()).toBe(
      "Use tabs.\nTest.",
    );
  });
});
