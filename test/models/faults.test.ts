import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { CallProgress, Model } from "../../src/agent/model/model.ts";
import { createEnvironmentFetch } from "../../src/models/endpoint/environment-fetch.ts";
import { explainRefusal, readRetryAfter } from "../../src/models/endpoint/failures.ts";
import { needsKey, readEnvironmentKey, resolveBaseUrl } from "../../src/models/providers.ts";
import { startAnthropicServer } from "../support/servers/anthropic.ts";
import { chatProtocol, startChatServer } from "../support/servers/chat.ts";
import { startProxy } from "../support/servers/proxy.ts";
import { sse, startServer } from "../support/servers/server.ts";
import { ask, connect, failureOf, kept, requestOf, scratch } from "./support.ts";

const respond = () => ({ text: "Hi" });
const NOW = { "retry-after": "0" };

/** Stops a call at its first wait, and returns that wait, if there is one. */
async function firstWait(model: Model, estimate = 100) {
  const stop = new AbortController();
  let wait: Extract<CallProgress, { type: "wait" }> | undefined;
  const onProgress = (event: CallProgress) => {
    if (event.type === "wait") stop.abort((wait = event));
  };
  await ask(model, requestOf("hi"), { signal: stop.signal, onProgress, estimate }).catch((error) => {
    expect(error.kind).toBe("aborted");
  });
  return wait;
}

describe("retries", () => {
  it("honour a Retry-After of over a minute, and Stop ends the wait", async () => {
    const server = await kept(startChatServer({ respond: () => ({ status: 429, headers: { "retry-after": "90" } }) }));
    const started = Date.now();
    const wait = await firstWait(await connect(server.url));
    expect(wait?.reason).toBe("rate-limit");
    expect(wait!.until - started).toBeGreaterThanOrEqual(90_000);
    expect(readRetryAfter(new Headers({ "retry-after": new Date(started + 600_000).toUTCString() }))).toBeGreaterThan(
      400_000,
    );
  });

  it("send the same request again, five times at most", async () => {
    const server = await kept(startChatServer({ respond: () => ({ status: 503, body: "Busy", headers: NOW }) }));
    expect(await failureOf(ask(await connect(server.url)))).toMatchObject({ kind: "server" });
    expect(server.requests).toEqual(Array(5).fill(server.requests[0]));
  });

  it.each([
    ["billing", 429, { error: { message: "You exceeded your current quota", code: "insufficient_quota" } }, NOW],
    ["billing", 402, { error: { message: "Insufficient Balance" } }, NOW],
    ["billing", 400, { error: { message: "Your credit balance is too low" } }, NOW],
    ["auth", 400, { error: { message: "API key not valid. Please pass a valid API key." } }, NOW],
    ["overflow", 429, { error: { message: "Request too large for gpt-4.1 on tokens per min (TPM)" } }, NOW],
    ["request", 404, { error: "model 'x' not found" }, NOW],
    ["request", 200, "<html>Sign in</html>", { "content-type": "text/html" }],
    ["request", 200, "Hello", { "content-type": "text/plain" }],
    ["rate-limit", 429, "Daily limit", { "retry-after": "86400" }],
  ])("are not made for %s: %i %o", async (kind, status, body, headers) => {
    const server = await kept(startChatServer({ respond: () => ({ status, body, headers }) }));
    expect(await failureOf(ask(await connect(server.url)))).toMatchObject({
      kind,
      message: expect.stringContaining("127.0.0.1"),
    });
    expect(server.requests).toHaveLength(1);
  });

  it("follow an error in mid-stream", async () => {
    const protocol = chatProtocol();
    const stream: typeof protocol.stream = (answer, ...rest) =>
      answer.id === 0
        ? { content: [sse({ error: { message: "Overloaded" } })], closing: [] }
        : protocol.stream(answer, ...rest);
    const server = await kept(startServer({ ...protocol, stream }, { respond }));
    const { finish, progress } = await ask(await connect(server.url));
    expect(progress[0]).toMatchObject({ error: { kind: "server", message: expect.stringContaining("Overloaded") } });
    expect(finish).toBe("complete");
  });

  it("know Qwen's minute quota and Gemini's delay for rate limits", () => {
    const qwen = '{"error":{"code":"insufficient_quota","message":"Allocated quota exceeded"}}';
    expect(explainRefusal("h", { status: 429, body: qwen }).kind).toBe("rate-limit");
    expect(explainRefusal("h", { status: 429, body: '{"retryDelay": "7s"}' }).details.retryAfterMs).toBe(7000);
  });

  it("are not made for a dead endpoint", async () => {
    const server = await startChatServer({ respond });
    await server.close();
    const error = await failureOf(ask(await connect(server.url)));
    expect(error).toMatchObject({
      kind: "network",
      message: expect.stringMatching(/Cannot reach 127.0.0.1.*ECONNREFUSED/),
    });
  });
});

describe("the tokens-per-minute limit", () => {
  const usage = { input: 290, cacheRead: 0, cacheWrite: 0, output: 10 };

  async function limited(storeDir = scratch()) {
    const server = await kept(startChatServer({ respond: () => ({ text: "Hi", usage }) }));
    return { server, storeDir, open: () => connect(server.url, { tokensPerMinute: 1000 }, { storeDir }) };
  }

  it("is shared through the store by calls that start together, and frees up after a minute", async () => {
    const { server, open } = await limited();
    const waits = await Promise.all(Array.from({ length: 6 }, async () => firstWait(await open(), 300)));
    expect(server.requests).toHaveLength(3);
    onTestFinished(() => void vi.useRealTimers());
    vi.useFakeTimers({ toFake: ["Date"], now: Math.max(...waits.map((wait) => wait?.until ?? 0)) });
    expect(await firstWait(await open(), 300)).toBeUndefined();
  });

  it("lets a larger request go alone, then counts what it really used", async () => {
    const model = await (await limited()).open();
    expect([await firstWait(model, 2000), await firstWait(model, 700)]).toEqual([undefined, undefined]);
    expect(await firstWait(model, 500)).toMatchObject({ reason: "rate-limit" });
  });

  it("leaves out what Anthropic reads from its cache", async () => {
    const server = await kept(
      startAnthropicServer({ respond: () => ({ text: "Hi", usage: { ...usage, cacheRead: 9000 } }) }),
    );
    const model = await connect(server.url, { provider: "anthropic", tokensPerMinute: 1000 });
    const options = { estimate: 9300, pause: { ms: 1000, reusedTokens: 9000 }, signal: AbortSignal.timeout(20_000) };
    for (let call = 0; call < 3; call++) await ask(model, requestOf("hi"), options);
    expect(await firstWait(model, 300)).toMatchObject({ reason: "rate-limit" });
  });

  it("survives a damaged record, and names a store that cannot hold one", async () => {
    const { storeDir, open } = await limited();
    await ask(await open());
    const file = join(storeDir, "rates", readdirSync(join(storeDir, "rates"))[0]);
    writeFileSync(file, '{"cut');
    expect(await firstWait(await open())).toBeUndefined();
    expect((await failureOf(ask(await (await limited(file)).open()))).message).toContain(`Make ${file} writable`);
  });
});

describe("keys", () => {
  const env = { OPENAI_API_KEY: "openai", DASHSCOPE_API_KEY: "qwen" };

  it.each([
    ["openai", undefined, "openai"],
    ["openai-compatible", "https://api.openai.com/v1", "openai"],
    ["qwen", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "qwen"],
    ["openai", "https://gateway.example/v1", undefined],
    ["openai", "https://api.openai.com.example/v1", undefined],
    ["openai", "http://api.openai.com/v1", undefined],
    ["anthropic", undefined, undefined],
  ] as const)("from the environment: %s at %s gets %s", (provider, baseUrl, key) => {
    expect(readEnvironmentKey({ provider, baseUrl }, env)).toBe(key);
    expect(readEnvironmentKey({ provider, baseUrl }, { ...env, TOKENFOLD_API_KEY: "any" })).toBe(key ?? "any");
  });

  it("are not picked up by an SDK on its own", async () => {
    for (const name of ["OPENAI", "ANTHROPIC", "GOOGLE_GENERATIVE_AI"]) vi.stubEnv(`${name}_API_KEY`, "private");
    const server = await kept(startChatServer({ respond }));
    for (const provider of ["openai", "anthropic", "gemini"] as const)
      await failureOf(ask(await connect(server.url, { provider })));
    expect(server.visits).toHaveLength(3);
    expect(JSON.stringify(server.visits)).not.toContain("private");
  });

  it("do not follow a redirect", async () => {
    const other = await kept(startChatServer({ respond }));
    const headers = { location: `${other.url}/chat/completions` };
    const server = await kept(startChatServer({ respond: () => ({ status: 307, headers }) }));
    const { message } = await failureOf(ask(await connect(server.url, {}, { key: "secret" })));
    expect(message).toContain(`redirects to ${new URL(other.url).origin}`);
    expect(other.visits).toEqual([]);
  });

  it("are asked for before anything is sent, except on loopback", async () => {
    const fetch = vi.fn();
    await expect(connect("", { provider: "deepseek" }, { fetch })).rejects.toThrow("set DEEPSEEK_API_KEY");
    await expect(connect("", { provider: "deepseek" }, { fetch, key: "sk-密钥" })).rejects.toThrow(
      "a character that no key has",
    );
    expect(fetch).not.toHaveBeenCalled();
    expect(needsKey({ provider: "openai-compatible", baseUrl: "http://[::1]:8000/v1" })).toBe(false);
  });
});

describe("the base URL", () => {
  it.each([
    ["openai-compatible", " https://h.example/v1/chat/completions/ ", "https://h.example/v1"],
    ["lmstudio", "http://localhost:1234", "http://localhost:1234/v1"],
    ["anthropic", "https://h.example/anthropic", "https://h.example/anthropic/v1"],
    ["azure", "https://h.example/openai/deployments/d/chat/completions?api-version=1", "https://h.example/openai/v1"],
    ["ollama", "http://localhost:11434/v1", "http://localhost:11434/"],
  ] as const)("of %s may be %s", (provider, baseUrl, href) => {
    expect(resolveBaseUrl({ provider, baseUrl }).href).toBe(href);
  });

  it.each(["", "localhost:8080", "file:///v1", "https://me:secret@h.example"])("may not be %j", (baseUrl) => {
    expect(() => resolveBaseUrl({ provider: "openai-compatible", baseUrl })).toThrow(/base URL/);
  });
});

describe("Proxies", () => {
  it("carry a request where the variables say so", async () => {
    const server = await kept(startChatServer({ respond }));
    const proxy = await kept(startProxy(Number(new URL(server.url).port)));
    await ask(await connect("http://model.test/v1", {}, { fetch: createEnvironmentFetch({ HTTP_PROXY: proxy.host }) }));
    expect(proxy.targets).toEqual(["model.test:80"]);
  });

  it("are named with the host, but not with their password, when they stay silent", async () => {
    const proxy = await kept(startProxy());
    const fetch = createEnvironmentFetch({ https_proxy: `http://me:secret@${proxy.host}` });
    const { message } = await failureOf(
      ask(await connect("https://model.test/v1", { timeoutSeconds: 0.5 }, { fetch })),
    );
    expect(message).toContain(`model.test (through the proxy ${proxy.host}) was silent`);
  });

  it("are bypassed for loopback and for what NO_PROXY lists", () => {
    const { findProxy } = createEnvironmentFetch({ ALL_PROXY: "p", NO_PROXY: "corp.test, *.lan.test,db.test:81" });
    const hosts = ["localhost", "corp.test", "a.corp.test", "x.lan.test", "db.test:81", "db.test", "notcorp.test"];
    expect(hosts.filter((host) => findProxy?.(new URL(`http://${host}`)))).toEqual(["db.test", "notcorp.test"]);
  });
});
