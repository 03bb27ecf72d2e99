import { describe, expect, it, onTestFinished } from "vitest";
import { spawnTokenfold } from "../support/command-line.ts";
import { makeCertificate } from "../support/servers/certificate.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { kept, scratch } from "./support.ts";

function run(url: string, store: string, flags: string[] = [], env: Record<string, string> = {}) {
  const model = ["--base-url", url, "--model", "mock", "--context-window", "32000"];
  const args = ["run", "hi", ...model, "--cwd", scratch(), "--store", store, "--no-checkpoints", ...flags];
  const child = spawnTokenfold(args, { env });
  onTestFinished(() => void child.kill());
  return child;
}

describe("Proxies: certificates", () => {
  it("explains an untrusted authority, and honours it once it is added", async () => {
    const { file, tls } = makeCertificate(scratch());
    const server = await kept(startChatServer({ respond: () => ({ text: "Hello." }), tls }));
    const untrusted = await run(server.url, scratch());
    expect(untrusted.stderr).toMatch(/certificate of 127\.0\.0\.1:\d+ is not trusted.*NODE_EXTRA_CA_CERTS/);
    expect(server.visits).toEqual([]);
    expect(await run(server.url, scratch(), [], { NODE_EXTRA_CA_CERTS: file })).toMatchObject({
      exitCode: 0,
      stdout: "Hello.",
    });
  });
});

describe("the tokens-per-minute limit", () => {
  it("holds back one of two command lines that share a store", async () => {
    const server = await kept(startChatServer({ respond: () => ({ text: "Hello." }) }));
    const store = scratch();
    const outcomes = [1, 2].map(async () => {
      const child = run(server.url, store, ["--tokens-per-minute", "100"]);
      let said = "";
      child.stderr.on("data", (chunk) => /rate limit/i.test((said += chunk)) && child.kill());
      return (await child).stdout;
    });
    expect(new Set(await Promise.all(outcomes))).toEqual(new Set(["", "Hello."]));
    expect(server.requests).toHaveLength(1);
  });
});
