import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { buildToolSpec } from "../../src/agent/calls/schemas.ts";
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
        opened: [{ path, text: "a\nb\nc\n" }],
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

describe("the toolbox", () => {
  it("describes its six tools in 430 tokens", async () => {
    const specs = workbench().toolbox.tools.map((tool) => buildToolSpec(tool, true));
    const [tokens] = await localShaper(ASSETS).count([JSON.stringify(specs)]);
    expect(tokens).toBeLessThanOrEqual(430);
  });

  it("gives mentions as the tools would, and pinned files as they are", async () => {
    const { toolbox, ask } = workbench({ "src/a": "1\r\n2\r\n3\r\n" });
    expect((await toolbox.mention("src", ask)).text).toBe("src/ (folder)\na");
    expect((await toolbox.mention("src/a", ask, { start: 2, end: 3 })).text).toBe("src/a (lines 2-3 of 3)\n2\n3\n");
    expect(await toolbox.readWhole("./src/../src/a", ask)).toEqual({ name: "src/a", text: "1\r\n2\r\n3\r\n" });
  });

  it("reads AGENTS.md however it was saved", async () => {
    expect((await workbench().toolbox.guide.readStartingGuidance(() => {})).rules).toBe("");
    expect(
      (
        await workbench({ "agents.md": "\uFEFF\r\nUse tabs.\r\nTest.\r\n" }).toolbox.guide.readStartingGuidance(
          () => {},
        )
      ).rules,
    ).toBe("Use tabs.\nTest.");
  });
});
