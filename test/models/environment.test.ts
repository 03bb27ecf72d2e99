import { describe, expect, it } from "vitest";
import { applyEnvironment } from "../../src/models/providers.ts";
import { fillHeaders } from "../../src/models/endpoint/headers.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { ask, connect, failureOf, kept } from "./support.ts";

it.each([
  ["0.0.0.0", "http://127.0.0.1:11434/"],
  [":9000", "http://127.0.0.1:9000/"],
  ["box.test:80", "http://box.test/"],
  ["https://box.test/ollama", "https://box.test/ollama"],
])("OLLAMA_HOST=%s means %s, unless a base URL is given", (OLLAMA_HOST, url) => {
  const urlFor = (baseUrl?: string) =>
    applyEnvironment({ provider: "ollama", model: "m", baseUrl }, { OLLAMA_HOST }).baseUrl;
  expect([urlFor(), urlFor("http://given.test")]).toEqual([url, "http://given.test"]);
});

describe("ANTHROPIC_AUTH_TOKEN", () => {
  const gateway = { ANTHROPIC_BASE_URL: "https://gateway.test" };

  it.each([
    ["the gateway that is named beside it", undefined, gateway, "https://gateway.test/v1", true],
    ["no other host than that", "https://other.test/v1", gateway, "https://other.test/v1", false],
    ["the base URL where none is named", "https://other.test/v1", {}, "https://other.test/v1", true],
    [
      "Anthropic alone where it is Anthropic's",
      "https://other.test/v1",
      { ANTHROPIC_AUTH_TOKEN: "sk-ant-oat" },
      "https://other.test/v1",
      false,
    ],
    ["nobody where there is a key", undefined, { ...gateway, ANTHROPIC_API_KEY: "key" }, undefined, false],
  ])("goes to %s", (_, baseUrl, env, url, isSent) => {
    const settings = applyEnvironment(
      { provider: "anthropic", model: "m", baseUrl },
      { ANTHROPIC_AUTH_TOKEN: "token", ...env },
    );
    expect([settings.baseUrl, settings.headers !== undefined]).toEqual([url, isSent]);
  });

  it("is sent as a bearer token, with no empty key beside it", async () => {
    const server = await kept(startChatServer({ respond: () => ({ text: "Hi" }) }));
    const env = { ANTHROPIC_AUTH_TOKEN: "token" };
    const settings = applyEnvironment({ provider: "anthropic", model: "m", baseUrl: server.url }, env);
    await failureOf(ask(await connect(server.url, settings, { headers: await fillHeaders(settings.headers, env) })));
    expect(server.visits.map(({ headers }) => [headers.authorization, headers["x-api-key"]])).toEqual([
      ["Bearer token", undefined],
    ]);
  });
});
