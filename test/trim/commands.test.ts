import { describe, expect, it } from "vitest";
import { createPolicy } from "../../src/context/policy.ts";
import { analyseCommand } from "../../src/shell/analysis.ts";
import { STDERR_HEADING } from "../../src/conversation/content.ts";
import { lines, ran, word } from "./support.ts";

const { resultTokens } = createPolicy("balanced");
const withLine = (count: number, at: number, odd: string, usual: (n: number) => string) =>
  lines(count, (n) => (n === at ? odd : usual(n)));

describe("Trimming hides the error", () => {
  it.each([
    ["numbered", "./migrate", (n: number) => `migrated row ${n}`],
    ["varied", "./migrate", (n: number) => `${word(n)} then ${word(n + 9)}`],
    ["saved", "cat migrate.log", (n: number) => `migrated row ${n}`],
  ])("keeps start, end and the error with its surroundings in 10,000 %s lines", async (_, command, usual) => {
    const { sent, sentTokens } = await ran(command, withLine(10_000, 5000, "Error: duplicate key", usual));
    expect(sent).toContain(`Exit code 1\n${usual(1)}\n`);
    expect(sent).toContain(`${usual(4999)}\nError: duplicate key\n${usual(5001)}`);
    expect(sent).toContain(usual(10_000));
    expect(sent).toMatch(/\[…output lines \d+-499\d; recall 7\]/);
    expect(sentTokens).toBeLessThanOrEqual(resultTokens * 0.75);
  });

  it.each([
    ["its words", "checksum mismatch on shard seven", (n: number) => `12:${n % 60} worker ${n % 8} stored item ${n}`],
    ["one word", "user kim synced, state=torn", (n: number) => `user ${word(n)} synced, state=ok`],
    ["one number", "GET /items/77 status 503", (n: number) => `GET /items/${n} status 200`],
    ["Chinese words", "第七个分片的校验和不一致", (n: number) => `已处理第 ${n} 条记录`],
  ])("keeps a line that stands out by %s, wherever it is", async (_, odd, usual) => {
    for (const at of [40, 1777, 4960])
      expect((await ran("./sync", withLine(5000, at, odd, usual), 0)).sent).toContain(odd);
  });

  it.each([
    "[2500] kaa mmo ... AssertionError: expected 41 to equal 42",
    "[2500] java.lang.NullPointerException at Cart.java:12",
    "cart.c:(.text+0x1a): undefined reference to `total'",
    "[2500] kaa mmo ... not ok",
    "[2500] kaa mmo ... MISMATCH",
    "Killed",
  ])("keeps %j among lines that share only a frame", async (odd) => {
    for (const vocabulary of [7, 29, 900]) {
      const pick = (n: number) => word(n % vocabulary);
      const usual = (n: number) => `[${n}] ${pick(n)} ${pick(n >> 3)} ${pick(n >> 6)} ... ok`;
      expect((await ran("./check", withLine(5000, 2500, odd, usual))).sent).toContain(odd);
    }
  });

  it("does not bury a named failure under the odd lines of other tests' chatter", async () => {
    const chatter = lines(3000, (n) =>
      n % 30 === 0 ? `   --${word(n)} ${word(n + 1)}` : `   --flag${n % 3} see ${n}`,
    );
    const failure = "--- FAIL: TestCart (0.01s)\n    cart_test.go:5: got 1, want 2";
    const { sent } = await ran("go test ./...", `${failure}\n${chatter}\nFAIL\tshop\t0.3s`);
    expect(sent).toContain(failure);
    expect(sent.split("[…output").length).toBeLessThan(15);
  });

  it("finds a rare line in a million", async () => {
    const { sent } = await ran(
      "./sync",
      withLine(1_000_000, 600_000, "shard seven is torn", (n) => `row ${n}`),
    );
    expect(sent).toContain("shard seven is torn");
    expect(sent).toMatch(/\[…output lines \d+-(59999\d|600000); recall 7\]/);
  });

  it("keeps one error among thousands of another", async () => {
    const output = withLine(5000, 2500, "ERROR disk is full", (n) => `ERROR retry ${n} timed out`);
    expect((await ran("./sync", output)).sent).toContain("disk is full");
  });

  it("keeps an error inside one giant line", async () => {
    const { sent } = await ran(
      "./sync",
      `${"step done ".repeat(50_000)}fatal: lost the lock ${"step done ".repeat(50_000)}`,
    );
    expect(sent).toContain("fatal: lost the lock");
  });

  it("keeps the ends of both streams", async () => {
    const { sent } = await ran(
      "./sync",
      `${lines(900, word)}\nall sent\n${STDERR_HEADING}\n${lines(900, word)}\ngiving up`,
    );
    expect(sent).toContain(`all sent\n${STDERR_HEADING}`);
    expect(sent).toMatch(/giving up$/);
  });
});

describe("command output", () => {
  it("goes byte for byte when small", async () => {
    expect((await ran("ls", "a.ts  \r\n\n\n<output>\n1\ta\n2\tb\n3\tc\n</output>\n", 0)).trim).toBeUndefined();
  });

  it("keeps a short table whole, though its rows differ only in numbers", async () => {
    const table = lines(40, (n) => `2024-03-${n} | ${(n * 7919) % 1000}`);
    expect((await ran("./report", table, 0)).sent).toContain(table);
  });

  it("names binary data, and keeps the text around it", async () => {
    const { sent } = await ran("./dump", `header\n\x7fELF${"\0\0\uFFFD@".repeat(200)}\na.ts\0b.ts`, 0);
    expect(sent).toBe("Exit code 0\nheader\n[…binary data, output line 3; recall 7]\na.ts\0b.ts");
  });

  it("loses a long line of dots, unless a failure is among them", async () => {
    const dots = "·".repeat(3000);
    expect((await ran("npx vitest", `${dots}--${dots}\nok`, 0)).sent).toBe(
      "Exit code 0\n[…progress, output line 2; recall 7]\nok",
    );
    expect((await ran("npx vitest", `${dots}x··\nok`)).sent).toContain("·x·");
  });

  it("loses colour codes and progress redraws", async () => {
    const { trim } = await ran(
      "./fetch",
      `${lines(99, (n) => `\x1b[32m${n}%\x1b[0m`).replaceAll("\n", "\r")}\rdone\r\nok`,
      0,
    );
    expect(trim).toMatchObject({
      text: "Exit code 0\n[…progress, output line 2; recall 7] done\nok",
      strategy: "commands",
    });
  });

  it("collapses repeats well below the budget", async () => {
    expect(
      (
        await ran(
          "./wait",
          lines(3000, (n) => `waiting ${n}s`),
          0,
        )
      ).sentTokens,
    ).toBeLessThan(150);
  });

  it("gives every file of a large diff a share", async () => {
    const file = (name: string, count: number) =>
      `diff --git a/${name} b/${name}\nindex 1a2b3c4..5d6e7f8 100644\n--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n${lines(count, (n) => `+${name} ${word(n)}`)}`;
    const { sent } = await ran("git diff", [file("lock", 3000), file("cart.ts", 9), file("dump", 3000)].join("\n"), 0);
    expect(sent).toContain(`+++ b/cart.ts\n@@ -1 +1 @@\n${lines(9, (n) => `+cart.ts ${word(n)}`)}`);
  });

  it("treats printed source as file text", async () => {
    const source = lines(300, (n) => `\tthrow new Error("${word(n)}");`);
    expect((await ran("sed -n 1,300p a.ts", source, 0)).trim).toBeUndefined();
  });
});

it.each([
  ["cd src && nl -ba a.ts | sed -n '1,20p'", "file", ["a.ts"]],
  ["head -n 20 a.ts; tail -5 'b c.ts' 2>/dev/null", "file", ["a.ts", "b c.ts"]],
  [`bash -lc "sed -n 1,9p a.ts"`, "file", ["a.ts"]],
  ["git show HEAD~1:src/a.ts", "file", ["src/a.ts"]],
  ["Get-Content a.ts", "file", ["a.ts"]],
  ["git --no-pager diff -- a.ts | head -50", "diff", []],
  ["rg -n 'cat a|b' src", "search", []],
  ["cat a.ts | grep import", "search", []],
  ["CI=1 timeout 60 npx vitest run 2>&1 | tail -20", "test", []],
  ["python -m pytest -q | grep FAILED", "test", []],
  ["cat > a.ts <<'EOF'\ncat b.ts\nEOF\nnode a.ts", "other", []],
  ["sed -i 's/a/b/' a.ts", "other", []],
  ["echo 'unclosed", "other", []],
])("reads the command %j", (command, kind, files) => {
  expect([analyseCommand(command).kind, analyseCommand(command).printedFiles]).toEqual([kind, files]);
});

it("tells a command's programs from its arguments, and keeps a quoted path whole", () => {
  const analysis = analyseCommand(`PATH="/my env/bin:$PATH" bash -c 'cat src/head.ts "nl/a b.txt"' < fetch.sh`);
  expect(analysis).toMatchObject({ programs: new Set(["cat"]), numbersLines: false, fetches: false });
  expect(analysis.words).toEqual(expect.arrayContaining(["/my env/bin:$PATH", "nl/a b.txt", "fetch.sh"]));
});
