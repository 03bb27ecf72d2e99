import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";
import type { Settings } from "../../src/agent/settings.ts";
import { readFlagSettings } from "../../src/cli/run/settings.ts";
import { sumInputTokens } from "../../src/conversation/measures.ts";
import { DEMO_TASK } from "../../src/models/demo/model.ts";
import { listDemoSteps } from "../../src/models/demo/steps.ts";
import { Ledger } from "../../src/usage/ledger.ts";
import { asksForSummary, demoResponder } from "../agent/support/demo.ts";
import { STAND_INS } from "../support/servers/providers.ts";
import { sessionOnSample } from "./session.ts";
import { kept, scratch } from "./support.ts";

const WINDOW = 12_000;
/** One provider for each way of caching and of reporting usage. The others take their turns in the last test. */
const ONE_PER_CACHE = STAND_INS.filter(({ provider }) =>
  ["anthropic", "openai", "gemini", "deepseek", "openrouter"].includes(provider),
);

function settingsFor({ provider, model }: (typeof STAND_INS)[number], url: string): Settings {
  return readFlagSettings({ provider, model, "base-url": url, "context-window": `${WINDOW}`, yes: true }, {});
}

/**
 * Every provider takes the sample through the same states. This stands before npm, runs it once for each state and
 * command, and repeats its output and exit code after that.
 */
const REMEMBERING_NPM = `#!/bin/sh
saved="$(dirname "$0")/$({ echo "$@"; cat src/* test/*; } | cksum)"
if [ ! -e "$saved.code" ]; then
  PATH='${process.env.PATH}' npm "$@" > "$saved" 2>&1
  echo $? > "$saved.code"
  pwd > "$saved.folder"
fi
sed "s|$(cat "$saved.folder")|$PWD|g" "$saved"
exit "$(cat "$saved.code")"
`;
const bin = mkdtempSync(join(tmpdir(), "tokenfold-npm-"));
writeFileSync(join(bin, "npm"), REMEMBERING_NPM, { mode: 0o755 });
afterAll(() => rmSync(bin, { recursive: true }));

function open(settings: () => Settings) {
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
  const run = sessionOnSample(scratch(), settings);
  onTestFinished(run.close);
  return run;
}

const copiesIn = (request: unknown, text: string) =>
  JSON.stringify(request).split(JSON.stringify(text).slice(1, -1)).length - 1;

describe("the scripted task, with folds and a pin", () => {
  it.each(ONE_PER_CACHE)(
    "runs through $provider, and the ledger equals the server's count",
    { timeout: 400_000 },
    async (standIn) => {
      const script = demoResponder();
      let pinned = { text: "", from: 0 };
      const server = await kept(
        standIn.start({
          contextWindow: WINDOW,
          respond(request, index) {
            if (index === 12) void session.foldNow();
            // The pin brings a folded result back, while a reply is on its way.
            if (index === 16) {
              const result = events.find((event) => event.type === "result")!;
              session.pipeline.mark("pin", result.id);
              pinned = { text: result.text, from: server.requests.length };
            }
            if (index === 24) void session.foldNow();
            return { ...script(request), reasoning: `Thinking about step ${index}.` };
          },
        }),
      );
      const settings = settingsFor(standIn, server.url);
      const { session, events } = open(() => settings);

      expect(await session.send({ text: DEMO_TASK })).toMatchObject({ reason: "done" });
      expect(server.refusals).toEqual([]);
      const { totals } = new Ledger(events);
      expect(totals).toMatchObject({
        usage: server.usage,
        calls: server.requests.length,
        estimatedCalls: 0,
        toolCalls: listDemoSteps().length,
      });
      expect(totals.bySource.summary?.calls).toBeGreaterThan(1);
      expect(totals.usage.cacheRead / sumInputTokens(totals.usage)).toBeGreaterThan(0.6);
      const later = server.requests.slice(pinned.from).filter((request) => !asksForSummary(request));
      expect(new Set(later.map((request) => copiesIn(request, pinned.text)))).toEqual(new Set([1]));
    },
  );

  it("survives a switch to the next provider at every step", { timeout: 400_000 }, async () => {
    const script = demoResponder();
    let step = 0;
    const respond = (request: unknown) => ({ ...script(request), reasoning: `Thinking about step ${step++}.` });
    const servers = await Promise.all(STAND_INS.map(({ start }) => kept(start({ respond, contextWindow: WINDOW }))));
    const settings = STAND_INS.map((standIn, at) => settingsFor(standIn, servers[at].url));
    const { session, events } = open(() => settings[step % settings.length]);

    expect(await session.send({ text: DEMO_TASK })).toMatchObject({ reason: "done" });
    expect(servers.flatMap((server) => server.refusals)).toEqual([]);
    for (const { requests, url } of servers) expect(requests.length, url).toBeGreaterThan(1);
    const billed = servers.reduce((sum, server) => sum + sumInputTokens(server.usage), 0);
    expect(sumInputTokens(new Ledger(events).totals.usage)).toBe(billed);
  });
});
