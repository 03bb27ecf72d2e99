import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { forkConversation } from "../../src/conversation/fork.ts";
import { computeFigures } from "../../src/usage/figures.ts";
import type { Reply } from "../support/servers/server.ts";
import { CACHING_MODEL, PRICES } from "./support/caching.ts";
import { billingEndpoint, MINUTE, startClock } from "./support/expiring-cache.ts";
import { calling, command, read, rigFor, sourceOf } from "./support/helpers.ts";
import type { RigOptions } from "./support/rig.ts";

const files = { "a.ts": sourceOf("item", 400) };
let clock: ReturnType<typeof startClock>;
beforeEach(() => void (clock = startClock()));
afterEach(() => clock.restore());

describe("a cache's lifetime", () => {
  /** The lifetime, in minutes, that a new conversation starts with after these pauses in an earlier one. */
  async function learnFrom(wire: "messages" | "chat", realMinutes: number, pauses: number[]) {
    const replies: Reply[] = [calling(read("a.ts"))];
    const { respond } = billingEndpoint(wire, realMinutes * MINUTE, () => replies.shift() ?? { text: "Done." });
    const rig = await rigFor({ ...(wire === "messages" && CACHING_MODEL), files, respond, preset: "off" });
    await rig.send("Read a.ts");
    for (const minutes of pauses) {
      await rig.send("Thanks");
      clock.skip(minutes * MINUTE);
      await rig.send("Go on");
    }
    await rig.startNew();
    await rig.send("Hello");
    const { lifetimeMs, isRenewable = false } = rig.session.pipeline.view.model!.cache!;
    return { minutes: lifetimeMs && Math.round(lifetimeMs / MINUTE), isRenewable };
  }

  it.each([
    ["stays unknown after one miss", 5, [9], undefined],
    ["is the longer of two pauses that it did not survive", 5, [9, 7, 30], 9],
    ["stays unknown where it survives every pause", Infinity, [9, 90], undefined],
    ["is never less than a pause that it survived", 60, [50, 70, 80], 80],
  ])("%s", async (_, real, pauses, minutes) => {
    expect(await learnFrom("chat", real, pauses)).toEqual({ minutes, isRenewable: false });
  });

  it("is known from one miss that the documentation explains", async () => {
    expect(await learnFrom("messages", 5, [7])).toEqual({ minutes: 7, isRenewable: true });
  });

  it("is not the documented one at a gateway that keeps it longer", async () => {
    expect(await learnFrom("messages", 60, [20])).toEqual({ minutes: undefined, isRenewable: false });
  });
});

describe("a long wait", () => {
  /** A run that reads a file, and then waits for the user to allow a command. */
  async function waitFor(
    minutes: number,
    options: Partial<RigOptions> = CACHING_MODEL,
    wire: "messages" | "chat" = "messages",
  ) {
    const replies: Reply[] = [calling(read("a.ts")), calling(command("node --version"))];
    const endpoint = billingEndpoint(wire, 5 * MINUTE, () => replies.shift() ?? { text: "Done." });
    const rig = await rigFor({
      ...options,
      files,
      respond: endpoint.respond,
      rights: { approvals: "ask" },
      async answer() {
        await clock.pass(minutes * MINUTE);
        return { allow: true };
      },
    });
    expect(await rig.send("Check a.ts")).toMatchObject({ reason: "done" });
    const refreshes = rig.events("spend").filter(({ source }) => source === "refresh");
    return { rig, refreshes, last: rig.events("reply").at(-1)!.charge.usage };
  }

  it("keeps the cache warm with the same request, and books what that cost", async () => {
    const { rig, refreshes, last } = await waitFor(12);
    const [, asked, repeated] = rig.server.requests;
    expect(refreshes).toHaveLength(2);
    expect(repeated).toEqual({ ...asked, max_tokens: 1 });
    expect(last.cacheRead).toBeGreaterThan(10 * last.cacheWrite);
    const { bySource } = computeFigures(rig.session.conversation.events);
    expect(bySource.refresh?.usage.cacheRead).toBe(2 * last.cacheRead);
  });

  it("refreshes a fork's cache under the key of the conversation that it came from", async () => {
    const replies: Reply[] = [calling(read("a.ts")), { text: "Read." }, calling(command("node --version"))];
    const rig = await rigFor({
      files,
      preset: "off",
      model: { provider: "openrouter", model: "anthropic/claude-sonnet-4.5", prices: PRICES },
      respond: billingEndpoint("chat", 5 * MINUTE, () => replies.shift() ?? { text: "Done." }).respond,
      rights: { approvals: "ask" },
      answer: () => clock.pass(4.6 * MINUTE).then(() => ({ allow: true })),
    });
    await rig.send("Read a.ts");
    const { conversation } = rig.session;
    const fork = rig.openOther(forkConversation(rig.store, conversation, rig.events("reply").at(-1)!.id));
    await fork.send({ text: "Check it" }).finally(() => fork.dispose());
    const { requests } = rig.server;
    expect(requests.filter(({ max_tokens }) => max_tokens === 1)).toHaveLength(1);
    expect(new Set(requests.map(({ session_id }) => session_id))).toEqual(new Set([conversation.header.id]));
  });

  it("stops refreshing before that costs more than the rewrite", async () => {
    const prices = { currency: "USD", input: 1, cacheRead: 0.3, cacheWrite: 1.25, output: 5 };
    const { refreshes } = await waitFor(22, { ...CACHING_MODEL, model: { provider: "anthropic", prices } });
    expect(refreshes).toHaveLength(3);
  });

  it("skips a refresh that a cap has no room for", async () => {
    const { rig } = await waitFor(0);
    const { totalTokens } = computeFigures(rig.session.conversation.events.slice(0, rig.events("request")[2].id));
    const capped = await waitFor(5, { ...CACHING_MODEL, caps: { runTokens: totalTokens + 1000 } });
    expect(capped.refreshes).toEqual([]);
  });

  it("sends nothing to an endpoint that does not document a renewal", async () => {
    expect((await waitFor(5, {}, "chat")).rig.server.requests).toHaveLength(3);
  });
});
