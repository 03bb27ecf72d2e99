import { describe, expect, it } from "vitest";
import { convertToOwnResult } from "../../src/replay/import/unwrap.ts";
import { lines, word } from "../trim/support.ts";

describe("another agent's results", () => {
  const source = lines(40, (n) => `  const ${word(n)} = "${n}";`);
  const numbered = (gutter: string) =>
    source
      .split("\n")
      .map((line, index) => gutter.replace("N", String(index + 41)) + line)
      .join("\n");

  it.each(["     N→", "N\t", "0000N| ", "N: ", "N. "])("lose the gutter %j and keep exact lines", (gutter) => {
    const read = { kind: "read", path: "/shop/a.ts", firstLine: 1, ranged: true } as const;
    expect(
      convertToOwnResult(`${numbered(gutter)}\n<system-reminder>\nMind the rules.\n</system-reminder>\n`, read),
    ).toEqual({
      text: `a.ts (lines 41-80)\n${source}`,
      source: { ...read, firstLine: 41 },
    });
  });

  it("lose the numbers of a file that a command printed", () => {
    const command = { kind: "command", command: "nl -ba a.ts | sed -n 41,80p" } as const;
    expect(convertToOwnResult(numbered("    N\t"), command).text).toBe(`[line 41]\n${source}`);
  });

  it("lose their frame and JSON escapes, and keep the exit code", () => {
    const envelope = JSON.stringify({ chunk_id: "a1", wall_time_seconds: 0.5, exit_code: 2, output: `${source}\n` });
    const text = `Script completed\nWall time 0.5 seconds\nOutput:\n\n${envelope}`;
    expect(convertToOwnResult(text, { kind: "command", command: "cat a.ts" }).text).toBe(`exit_code 2\n${source}`);
  });

  it("lose an edit's echo of the file", () => {
    const text = `The file /shop/a.ts has been updated. Here's the result of running \`cat -n\` on a snippet:\n${numbered("   N→")}`;
    expect(convertToOwnResult(text, { kind: "edit", paths: ["/shop/a.ts"] }).text).toBe(
      "The file a.ts has been updated.",
    );
  });
});
