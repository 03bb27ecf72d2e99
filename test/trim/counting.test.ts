import fc from "fast-check";
import { Tiktoken } from "js-tiktoken/lite";
import o200k from "js-tiktoken/ranks/o200k_base";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { describe, expect, it, onTestFinished } from "vitest";
import { createPolicy } from "../../src/context/policy.ts";
import { workerShaper } from "../../src/context/trim/threads.ts";
import { TokenRanks } from "../../src/context/tokens/byte-pairs.ts";
import { countTokens } from "../../src/context/tokens/count.ts";
import { LIMITS } from "../../src/limits.ts";
import { ASSETS } from "../support/assets.ts";
import { lines, shaper, word } from "./support.ts";

const encoder = new Tiktoken(o200k);
const encoded = (text: string) => encoder.encode(text, [], []).length;

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tokenfold-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

describe("counting", () => {
  it.each(["", "<|endoftext|>", "你好，世界。修复登录错误", "👩‍👩‍👧 \ud83d", "it's\r\n\t\tI'LL  \n\n x"])(
    "equals js-tiktoken's encoder on %j",
    (text) => expect(countTokens(text)).toBe(encoded(text)),
  );

  it("equals it on code and on random text", () => {
    const code = readFileSync("src/context/pipeline.ts", "utf8");
    expect(countTokens(code)).toBe(encoded(code));
    const text = fc.oneof(fc.string({ unit: "binary", maxLength: 60 }), fc.string({ maxLength: 120 }), fc.lorem());
    fc.assert(
      fc.property(text, (sample) => {
        expect(countTokens(sample)).toBe(encoded(sample));
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it("finds every token of the table at its rank", () => {
    const ranks = new TokenRanks(o200k.bpe_ranks);
    const misplaced = o200k.bpe_ranks
      .trimEnd()
      .split(" ")
      .slice(2)
      .filter((token, rank) => {
        const bytes = Buffer.from(token, "base64");
        return ranks.find(bytes, 0, bytes.length) !== rank;
      });
    expect(misplaced).toEqual([]);
  });

  it("counts an unbroken run in slices of 128 characters", () => {
    const run = lines(100, word).replaceAll("\n", "");
    const slices = run.match(/.{1,128}/g) ?? [];
    expect(countTokens(run)).toBe(slices.reduce((sum, slice) => sum + encoded(slice), 0));
  });

  it("estimates a text above the limit to within 2%", () => {
    const part = `${lines(1000, (n) => `const ${word(n)} = ${n};`)}\n`;
    const copies = Math.ceil((2 * LIMITS.countedChars) / part.length);
    expect(Math.abs(countTokens(part.repeat(copies)) / (countTokens(part) * copies) - 1)).toBeLessThan(0.02);
  });
});

describe("the worker thread", () => {
  it("gives what the caller's thread gives, outlines included", async () => {
    const worker = workerShaper(ASSETS);
    onTestFinished(() => worker.dispose());
    const text = `a.py\n${lines(1000, (n) => `def ${word(n)}(value):\n    return value * ${n}`)}`;
    const source = { kind: "read", path: "a.py", firstLine: 1, totalLines: 2000, ranged: false } as const;
    const arrival = { id: 3, text, source, policy: createPolicy("balanced"), room: 9000 };
    const [shape, counts] = await Promise.all([worker.shape(arrival), worker.count(["one", "two words"])]);
    expect(shape).toEqual(await shaper.shape(arrival));
    expect(shape.trim?.text).toContain("read the names or ranges that you need");
    expect(counts).toEqual([1, 2]);
  });

  it("is replaced after a crash, and gives up on a job that crashes it twice", async () => {
    const folder = scratchFolder();
    const crashOnce = `const fs = require("node:fs"), flag = __dirname + "/crashed";
      if (!fs.existsSync(flag)) { fs.writeFileSync(flag, ""); process.exit(3); }
      import(${JSON.stringify(pathToFileURL(join(ASSETS, "worker.js")))});`;
    writeFileSync(join(folder, "worker.js"), crashOnce);
    const worker = workerShaper(folder);
    onTestFinished(() => worker.dispose());
    expect(await worker.count(["two words"])).toEqual([2]);

    worker.dispose();
    writeFileSync(join(folder, "worker.js"), 'throw new Error("out of luck");');
    await expect(worker.count(["one"])).rejects.toThrow("out of luck");
  });

  it("lets an idle process end", () => {
    const outfile = join(scratchFolder(), "main.mjs");
    const contents = `import { workerShaper } from "./src/context/trim/threads.ts";
      console.log(String(await workerShaper(${JSON.stringify(ASSETS)}).count(["two words"])));`;
    const stdin = { contents, resolveDir: "." };
    buildSync({ stdin, outfile, bundle: true, platform: "node", format: "esm", external: ["*/shape.ts"] });
    expect(execFileSync(process.execPath, [outfile], { encoding: "utf8", timeout: 60_000 })).toBe("2\n");
  });
});
