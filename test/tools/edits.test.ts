import fc from "fast-check";
import { applyPatch } from "diff";
import * as fs from "node:fs";
import { describe, expect, it } from "vitest";
import { writeCutMarker } from "../../src/context/marker.ts";
import { LIMITS } from "../../src/limits.ts";
import { diffTexts } from "../../src/files/diff.ts";
import { diskFiles } from "../../src/files/disk.ts";
import { findMatches } from "../../src/tools/edit/matches.ts";
import { applySplices } from "../../src/tools/edit/edit.ts";
import { placeQuoted } from "../../src/tools/edit/quoted.ts";
import { workbench } from "./workbench.ts";

const EDITS = { approvals: "edits" } as const;
const edit = (old_string: string, new_string: string, path = "a.txt") => ({ path, old_string, new_string });
const replaceIn = (text: string, old: string, fresh: string) =>
  applySplices(text, placeQuoted(text, edit(old, fresh)).splices);
const numbered = (count: number) => Array.from({ length: count }, (_, n) => `const value${n} = ${n * 7};\n`).join("");

describe("Edits", () => {
  it.each([
    ["CRLF, tabs, a BOM, no last newline", "\uFEFFa\r\n\tb\r\n\tc", "\tb\n\tc", "\tB\n\tC", "\uFEFFa\r\n\tB\r\n\tC"],
    ["new lines in a CRLF file", "a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n"],
    ["new lines after the last", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
    ["mixed endings", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nD", "A\r\nb\nc\r\nD\n"],
    ["a match that starts with a newline", "a\r\nb\r\n", "\nb", "", "a\r\n"],
    ["CRLF in the edit and the file", "a\r\nb\r\n", "a\r\nb", "a\r\nx\r\nb", "a\r\nx\r\nb\r\n"],
    ["CRLF in the edit alone", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"],
    ["replacement patterns", "a b", "a", "$& $1 $$ $` $'", "$& $1 $$ $` $' b"],
    ["replacement patterns and CRLF", "a\r\n", "a", "$&\n$$", "$&\r\n$$\r\n"],
    ["a lone carriage return", "a\rb\r\nc", "c", "中😀", "a\rb\r\n中😀"],
  ])("changes no other byte: %s", async (_, before, wanted, given, after) => {
    const { call, at } = workbench({ "a.txt": before }, EDITS);
    expect((await call("edit_file", edit(wanted, given))).failure).toBeUndefined();
    expect(fs.readFileSync(at("a.txt"))).toEqual(Buffer.from(after));
  });

  it("keeps every byte around any edit, whatever the endings", () => {
    const text = fc.array(fc.constantFrom("a", "\t", "\n", "\r\n", "$&", "中")).map((parts) => parts.join(""));
    const lf = (value: string) => value.replaceAll("\r\n", "\n");
    fc.assert(
      fc.property(text, text, text, text, (head, middle, given, tail) => {
        const after = replaceIn(`${head}<${middle}>${tail}`, `<${lf(middle)}>`, lf(given));
        expect([after.slice(0, head.length), after.slice(after.length - tail.length)]).toEqual([head, tail]);
        expect(lf(after.slice(head.length, after.length - tail.length))).toBe(lf(given));
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it("refuses an ambiguous match, an overlapping one too, unless all are wanted", async () => {
    const { call, disk } = workbench({ "a.txt": "x\r\nyyy\r\nx\r\n" }, EDITS);
    expect((await call("edit_file", edit("x", "z"))).text).toContain("at lines 1, 3");
    expect((await call("edit_file", edit("yy", "z"))).failure).toBe("error");
    await call("edit_file", { ...edit("x", "z\nz"), replace_all: true });
    expect(disk("a.txt")).toBe("z\r\nz\r\nyyy\r\nz\r\nz\r\n");
  });

  it("finds the same places as indexOf, and ends on text that makes indexOf quadratic", () => {
    const text = (minLength: number) => fc.string({ unit: fc.constantFrom("a", "b"), minLength, maxLength: 12 });
    fc.assert(
      fc.property(text(8), text(1), (haystack, needle) => {
        const starts = haystack.split("").flatMap((_, at) => (haystack.startsWith(needle, at) ? at : []));
        expect(findMatches(haystack, needle, Infinity)).toEqual(starts);
      }),
      { seed: 3, numRuns: 2000 },
    );
    const run = "a".repeat(50_000);
    expect(() => replaceIn("a".repeat(5e6), `${run}b${run}`, "")).toThrow("not found");
  });

  it("shows the nearest text where nothing matches, in a giant line too", async () => {
    const { call } = workbench({ "a.txt": numbered(500), "b.js": `${"x;".repeat(5e5)}needle(1);${"y;".repeat(5e5)}` });
    expect(await call("edit_file", edit("  const value250 = 1;", ""))).toMatchObject({
      failure: "no-match",
      text: expect.stringContaining("lines 250-252:\nconst value249 = 1743;\nconst value250 = 1750;\n"),
    });
    expect((await call("edit_file", edit("needle(2)", "", "b.js"))).text).toMatch(
      /^.*\n….{0,200}needle\(1\).{0,300}…$/,
    );
  });

  it("answers with where it landed and the new problems", async () => {
    const files = { ...diskFiles, newProblems: async () => ["3: no such name"] };
    const { call } = workbench({ "a.txt": "1\n2\n3\n4\n5\n" }, EDITS, { files });
    const { text, changes } = await call("edit_file", edit("3", "c"));
    expect(text).toBe("Edited a.txt at 3\nNew problems (1):\n3: no such name");
    expect(changes).toEqual([
      { path: "a.txt", diff: "--- a.txt\n+++ a.txt\n@@ -1,5 +1,5 @@\n 1\n 2\n-3\n+c\n 4\n 5\n" },
    ]);
  });

  it("gives the panel a diff that applies", () => {
    const text = fc.array(fc.constantFrom("a\n", "b\n", "\n", "c"), { maxLength: 15 }).map((parts) => parts.join(""));
    fc.assert(
      fc.property(text, text, text, text, (head, old, now, tail) => {
        fc.pre(old !== now);
        const [before, after] = [head + old + tail, head + now + tail];
        expect(applyPatch(before, diffTexts("a", before, after).unified)).toBe(after);
      }),
      { seed: 2, numRuns: 1000 },
    );
  });

  it("keeps what the user typed while the approval was pending", async () => {
    const { call, user, at, disk } = workbench({ "a.txt": "one\ntwo\n" });
    user.answer = () => {
      fs.appendFileSync(at("a.txt"), "typed\n");
      return { allow: true };
    };
    await call("edit_file", edit("one", "1"));
    expect(user.asked).toMatchObject([
      { kind: "edit", files: [{ path: "a.txt", before: "one\ntwo\n", after: "1\ntwo\n" }] },
    ]);
    expect((await call("write_file", { path: "a.txt", content: "new\n" })).text).toContain("have not seen");
    expect(disk("a.txt")).toBe("1\ntwo\ntyped\ntyped\n");
  });

  it("writes nothing that was refused, or approved after Stop", async () => {
    const { call, user, at, stop } = workbench();
    user.answer = () => ({ allow: false, reason: "wrong folder" });
    expect((await call("write_file", { path: "new/a", content: "a" })).text).toContain("wrong folder");
    user.answer = () => {
      stop();
      return { allow: true };
    };
    await expect(call("write_file", { path: "new/a", content: "a" })).rejects.toThrow("aborted");
    expect(at("new")).not.toExist();
  });

  it("refuses a write that adds our marker, but edits a file that has one", async () => {
    const marker = writeCutMarker("12 lines", 4);
    const { call, disk } = workbench({ "a.txt": `${marker}\nx\n` }, EDITS);
    expect((await call("write_file", { path: "new", content: `a\n${marker}` })).text).toContain("marker");
    expect((await call("edit_file", edit("x", marker))).text).toContain("marker");
    expect((await call("edit_file", edit("x", marker.replace("…", "...")))).text).toContain("marker");
    await call("edit_file", edit("x", "y"));
    expect(disk("a.txt")).toBe(`${marker}\ny\n`);
  });

  it("refuses what it cannot write without damage, before it asks", async () => {
    const gbk = Buffer.from([0x61, 0x0a, 0xd6, 0xd0, 0xce, 0xc4]);
    const { call, at, user } = workbench({ "a.txt": gbk, "b.txt": "a\uFFFD" });
    expect((await call("edit_file", edit("中文", "b"))).text).toContain("not UTF-8");
    expect((await call("edit_file", edit("a", "\uD800", "b.txt"))).text).toContain("surrogate");
    expect((await call("write_file", { path: "c", content: "x".repeat(LIMITS.fileBytes + 1) })).text).toContain(
      "limit",
    );
    expect([fs.readFileSync(at("a.txt")), user.asked]).toEqual([gbk, []]);
  });

  it("keeps the mode and links, and leaves no draft", async () => {
    const { call, at, disk, root } = workbench({ "run.sh": "1", "a.txt": "1", locked: "1" }, EDITS);
    fs.chmodSync(at("run.sh"), 0o775);
    fs.chmodSync(at("locked"), 0o444);
    fs.symlinkSync("run.sh", at("soft"));
    fs.linkSync(at("a.txt"), at("hard"));
    for (const path of ["soft", "hard"]) await call("edit_file", edit("1", "2", path));
    expect((await call("edit_file", edit("1", "2", "locked"))).text).toContain("read-only");
    expect([disk("run.sh"), disk("a.txt"), fs.readlinkSync(at("soft"))]).toEqual(["2", "2", "run.sh"]);
    expect(fs.statSync(at("run.sh")).mode & 0o777).toBe(0o775);
    expect(fs.readdirSync(root)).toHaveLength(5);
  });
});

describe("Edits: whole files", () => {
  const write = (content: string) => ({ path: "a.txt", content });

  it("refuses an overwrite from a trimmed read or a range", async () => {
    const { turn, disk } = workbench({ "a.txt": numbered(4000), "b.txt": "a\nb\nc\n" }, EDITS);
    const seen = (await turn("read_file", { path: "a.txt" })).trim!.text;
    expect((await turn("write_file", write(seen))).failure).toBe("error");
    expect((await turn("write_file", write(numbered(10)))).text).toContain("not in your view");
    await turn("read_file", { path: "b.txt", limit: 2 });
    expect((await turn("write_file", { path: "b.txt", content: "A\nb\n" })).text).toContain("drop 1 lines");
    expect(disk("a.txt")).toBe(numbered(4000));
  });

  it("overwrites what ranges and the model's own edits have shown, while that is in view", async () => {
    const { turn, disk, pipeline } = workbench({ "a.txt": numbered(200) }, EDITS);
    expect((await turn("write_file", write("x"))).failure).toBe("error");
    const first = await turn("read_file", { path: "a.txt", limit: 100 });
    await turn("read_file", { path: "a.txt", offset: 101 });
    await turn("edit_file", edit("value7 =", "seven ="));
    pipeline.mark("exclude", first.id);
    expect((await turn("write_file", write("x"))).failure).toBe("error");
    pipeline.mark("restore", first.id);
    await turn("write_file", write("x"));
    expect(disk("a.txt")).toBe("x");
  });

  it("overwrites a small unread file, in its own line endings", async () => {
    const { turn, disk } = workbench({ "a.txt": "\uFEFFa\r\nb\r\n" }, EDITS);
    await turn("write_file", write("c\nd\n"));
    expect(disk("a.txt")).toBe("\uFEFFc\r\nd\r\n");
  });

  it("lets no agent overwrite another's work", async () => {
    const { turn, disk, newAgent, conversation } = workbench({}, EDITS);
    await turn("write_file", write("a\nb\n"));
    const [one, two, three] = [1, 2, 3].map(() => newAgent(conversation.header.id));
    await two.turn("read_file", { path: "a.txt" });
    await one.turn("write_file", write("a\n"));
    for (const late of [two, three]) expect((await late.turn("write_file", write("z\n"))).failure).toBe("error");
    await two.turn("edit_file", edit("a", "A"));
    expect((await two.turn("write_file", write("A\nb\n"))).failure).toBe("error");
    await two.turn("read_file", { path: "a.txt" });
    await two.turn("write_file", write("done\n"));
    expect(disk("a.txt")).toBe("done\n");
  });

  it("keeps all of many edits made at once", async () => {
    const { disk, newAgent } = workbench({ "a.txt": numbered(20) }, EDITS);
    await Promise.all(Array.from({ length: 20 }, (_, n) => newAgent().call("edit_file", edit(`value${n} `, `v${n} `))));
    expect(disk("a.txt")).toBe(numbered(20).replaceAll("value", "v"));
  });
});
