import { describe, expect, it } from "vitest";
import { checkModel, estimateCheckInput } from "../../src/agent/check/check.ts";
import { sumInputTokens } from "../../src/conversation/measures.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { STAND_INS } from "../support/servers/providers.ts";
import type { ServerOptions } from "../support/servers/server.ts";
import { connect, kept, scratch } from "./support.ts";
import { runTokenfold, spawnTokenfold } from "../support/command-line.ts";

const CALLS = ["apple", "pear"].map((fruit) => ({ name: "get_code", args: { fruit } }));
const capable: ServerOptions["respond"] = (_, index) =>
  index === 1 ? { reasoning: "Both at once.", calls: CALLS } : { text: "The code is 4711." };
const prices = { input: 2, output: 8 };

async function faultsOf(respond: ServerOptions["respond"]) {
  const server = await kept(startChatServer({ respond }));
  const { findings } = await checkModel(await connect(server.url, { prices }), new AbortController().signal);
  return findings.filter(({ status }) => status !== "works").map(({ subject, status, fix }) => [subject, status, fix]);
}

describe("a check of a model", () => {
  it.each(STAND_INS)(
    "passes on $provider, within the size that it announced",
    async ({ provider, model: id, start }) => {
      const server = await kept(start({ respond: capable }));
      const model = await connect(server.url, { provider, model: id, prices });
      const { findings } = await checkModel(model, new AbortController().signal);
      expect(findings.map(({ status }) => status)).toEqual(Array(9).fill("works"));
      expect([server.requests.length, server.refusals]).toEqual([4, []]);
      expect(sumInputTokens(server.usage)).toBeLessThan(estimateCheckInput(model.info));
    },
  );

  it("reports a rate limit at once, and sends no more requests than it promised", async () => {
    const server = await kept(startChatServer({ respond: () => ({ status: 429, body: "Slow down." }) }));
    const { findings } = await checkModel(await connect(server.url), new AbortController().signal);
    expect(findings).toMatchObject([{ status: "fails", fix: "rate" }]);
    expect(server.requests).toHaveLength(1);
  });

  it("names each fault with what mends it", async () => {
    const asText = { text: '<tool_call>{"name": "get_code", "arguments": {"fruit": "apple"}}</tool_call>' };
    expect(await faultsOf((body, index) => (index === 1 ? asText : capable(body, index)))).toEqual([
      ["call", "fails", "text-calls"],
    ]);
    expect(
      await faultsOf((_, index) => (index === 1 ? { calls: CALLS.slice(1) } : { text: "No.", usage: null })),
    ).toEqual(["usage", "parallel", "result", "cache"].map((subject) => [subject, "limited", undefined]));
    expect(
      await faultsOf((body, index) => (index === 3 ? { status: 400, body: "No." } : capable(body, index))),
    ).toEqual([["fold", "fails", "effort"]]);
  });
});

describe("tokenfold check", () => {
  async function check(run: typeof runTokenfold, key: string, ...flags: string[]) {
    const server = await kept(startChatServer({ respond: capable, key: "right-key" }));
    const args = ["check", "--base-url", server.url, "--model", "m", "--store", scratch(), ...flags];
    const env = { TOKENFOLD_API_KEY: key, TEAM: "team-secret" };
    const { exitCode, stdout, stderr } = await run(args, { env });
    return { server, exitCode, stdout, stderr };
  }

  it("states the cost first, and sends the flags' own fields", async () => {
    const flags = [
      "--price-input",
      "2",
      "--price-output",
      "8",
      "--effort",
      "low",
      "--header",
      "X-Team: ${env:TEAM}",
      "--extra-body",
      '{"seed":1}',
    ];
    const { server, exitCode, stdout, stderr } = await check(spawnTokenfold, "right-key", ...flags);
    expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/4 requests.*up to about \$0\.0\d/)]);
    expect(stdout).toMatch(/effort: low; headers: X-Team; extraBody: seed[^]*Works: \*\*A cache hit/);
    expect(stdout).not.toMatch(/right-key|team-secret/);
    expect([server.requests[0], server.visits.at(-1)?.headers]).toMatchObject([
      { reasoning_effort: "low", seed: 1 },
      { "x-team": "team-secret" },
    ]);
  });

  it("fails on a refused key, which its report does not hold", async () => {
    const { exitCode, stdout } = await check(runTokenfold, "wrong-key");
    expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/Fails: \*\*An answer.*TOKENFOLD_API_KEY.*\[key\]/)]);
  });
});
