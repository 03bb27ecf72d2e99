// Scripted sub-agents of 20 calls each, studying three large files of undici's source.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { Preset } from "../../src/context/policy.ts";
import { Ledger } from "../../src/usage/ledger.ts";
import { sumUsedTokens } from "../../src/usage/cost.ts";
import { CACHING_MODEL } from "../agent/support/caching.ts";
import { delegating } from "../agent/support/delegating.ts";
import { startRig } from "../agent/support/rig.ts";
import type { Reply } from "../support/servers/server.ts";
import { startTable } from "./table.ts";

const PATHS = ["index.js", "util.js", "request.js"];
const FILES = Object.fromEntries(
  PATHS.map((path) => [path, readFileSync(`node_modules/undici/lib/web/fetch/${path}`, "utf8")]),
);
const TOPICS = {
  redirects: ["redirectCount", "responseLocationURL", "manual", "redirectStatusSet", "urlList"],
  referrers: ["referrerPolicy", "no-referrer", "stripURLForReferrer", "strict-origin", "sameOrigin"],
  aborts: ["abortFetch", "isAborted", "isCancelled", "AbortError", "signal"],
};

/** Three reads of whole files, five searches and twelve ranges. With shared files, three more ranges replace the reads. */
function scriptFor(agent: number, patterns: string[], isShared: boolean): Reply[] {
  const range = (at: number) => {
    const path = PATHS[at % PATHS.length];
    const offset = 1 + ((at * 211 + agent * 347) % (FILES[path].split("\n").length - 60));
    return { name: "read_file", args: { path, offset, limit: 60 } };
  };
  const opening = PATHS.map((path, at) => (isShared ? range(12 + at) : { name: "read_file", args: { path } }));
  const ranges = Array.from({ length: 12 }, (_, at) => range(at));
  const study = patterns.flatMap((pattern, at) => [
    { name: "search", args: { pattern } },
    ...ranges.slice(at * 3, at * 3 + 3),
  ]);
  return [...opening, ...study].map((call) => ({ calls: [call] }));
}

async function measure(agents: number, preset: Preset, isShared: boolean) {
  const scripts = Object.entries(TOPICS)
    .slice(0, agents)
    .map(([topic, patterns], agent) => [`Explain how fetch handles ${topic}`, scriptFor(agent, patterns, isShared)]);
  const respond = delegating(Object.fromEntries(scripts), { files: isShared ? PATHS : undefined });
  const rig = await startRig({ ...CACHING_MODEL, preset, files: FILES, respond });
  try {
    await rig.send("Study fetch");
    const { usage, cost } = new Ledger(rig.session.conversation.events).totals;
    assert.equal(rig.events("spend").filter(({ measure }) => measure).length, agents * 21);
    return { tokens: sumUsedTokens(usage), cost: cost.USD };
  } finally {
    await rig.close();
  }
}

const VARIANTS: [name: string, ...Parameters<typeof measure>][] = [
  ["one, preset off", 1, "off", false],
  ["three, preset off, nothing shared", 3, "off", false],
  ["three, balanced, nothing shared", 3, "balanced", false],
  ["three, balanced, shared files", 3, "balanced", true],
];

export async function run(): Promise<void> {
  const printRow = startTable(
    VARIANTS.map(([name]) => name),
    ["tokens", "of one", "cached cost", "of one"],
  );
  const times = (ratio: number) => `${ratio.toFixed(2)}x`;
  let one;
  for (const [name, ...variant] of VARIANTS) {
    const { tokens, cost } = await measure(...variant);
    one ??= { tokens, cost };
    printRow(name, [tokens, times(tokens / one.tokens), `$${cost.toFixed(3)}`, times(cost / one.cost)]);
  }
}
