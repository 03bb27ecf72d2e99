import { build } from "esbuild";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Conversation } from "../../src/conversation/conversation.ts";
import type { Charge } from "../../src/conversation/measures.ts";

/** A folder that lasts as long as the test. */
export function scratch() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "tokenfold-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export const logOf = (dir: string, id: string) => join(dir, "conversations", `${id}.jsonl`);

export const charge = (input: number): Charge => ({
  model: "m",
  usage: { input, cacheRead: 0, cacheWrite: 0, output: 0 },
  estimated: false,
});

export const say = (conversation: Conversation, text: string) => conversation.append({ type: "user", text, tokens: 1 });

export const answer = (conversation: Conversation, text: string, input = 10) =>
  conversation.append({
    type: "reply",
    request: 0,
    origin: { provider: "p", model: "m" },
    parts: [{ type: "text", text }],
    finish: "complete",
    stage: "explore",
    tokens: 1,
    charge: charge(input),
  });

/** Bundles a program that has `Store` in scope, for tests that need a second process. */
export const programWithStore = (body: string) =>
  bundle(`import { Store } from "./src/conversation/store.ts";\n${body}`);

export async function bundle(contents: string) {
  const outdir = scratch();
  await build({
    stdin: { contents, resolveDir: "." },
    outdir,
    outExtension: { ".js": ".mjs" },
    splitting: true,
    bundle: true,
    minify: true,
    platform: "node",
    format: "esm",
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
  });
  return join(outdir, "stdin.mjs");
}
