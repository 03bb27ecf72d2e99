import fc from "fast-check";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseSelfReport } from "../../src/agent/delegate/report.ts";
import { Ledger } from "../../src/usage/ledger.ts";
import { sumUsedTokens } from "../../src/usage/cost.ts";
import type { Reply } from "../support/servers/server.ts";
import { CACHING_MODEL } from "./support/caching.ts";
import { delegating, REPORT } from "./support/delegating.ts";
import {
  call,
  calling,
  command,
  node,
  read,
  rigFor,
  sourceOf,
  toolNames,
  until,
  wholeText,
  write,
} from "./support/helpers.ts";

type Rig = Awaited<ReturnType<typeof rigFor>>;
const reportsOf = (rig: Rig) => JSON.parse(rig.events("result")[0].text);
const subRequests = (rig: Rig) => rig.server.requests.filter((request) => !toolNames(request).includes("delegate"));

describe("delegate", () => {
  it("gives the parent only reports, with the files that really changed", async () => {
    const boast = {
      text: JSON.stringify({ status: "Completed", summary: "Did it", need_decision: "Keep?", changed_files: ["z"] }),
    };
    const rig = await rigFor({
      checkpoints: true,
      files: { "notes.txt": "A private detail" },
      respond: delegating(
        {
          Write: [calling(read("notes.txt")), calling(write("a.txt", "A")), boast],
          Run: [calling(node("fs.writeFileSync('b.txt', 'B')"))],
        },
        { afterwards: [calling(call("recall", { pattern: "private" }))] },
      ),
    });
    expect(await rig.send("Go")).toMatchObject({ reason: "done" });
    expect(reportsOf(rig)).toEqual([
      { task: "Write", status: "done", summary: "Did it", changed_files: ["a.txt"], need_decision: "Keep?" },
      { task: "Run", status: "done", summary: "Finished", changed_files: ["b.txt"], need_decision: null },
    ]);
    const [withReports, withRecall] = rig.server.requests.slice(-2).map(wholeText);
    expect(withReports).not.toContain("A private detail");
    expect(withRecall).toContain("A private detail");
    const { totals } = new Ledger(rig.session.conversation.events);
    expect(totals.usage).toEqual(rig.server.usage);
    const children = (await rig.store.list()).filter(({ parent }) => parent === rig.session.conversation.header.id);
    expect(children.map(({ id }) => id).sort()).toEqual(Object.keys(totals.byAgent).sort());
  });

  it("runs its tasks side by side", async () => {
    const play = delegating({ One: [], Two: [], Three: [] });
    const rig = await rigFor({
      async respond(request, index) {
        if (index > 0) await until(() => rig.server.requests.length >= 4);
        return play(request);
      },
    });
    expect(await rig.send("Go")).toMatchObject({ reason: "done" });
  });

  it("has a bad report repaired once, then fails honestly", async () => {
    const prose = { text: "All good, I think." };
    const rig = await rigFor({
      respond: delegating({ Mends: [{ text: '{"status":"done"}' }, REPORT], Fails: [prose, prose, REPORT] }),
    });
    await rig.send("Go");
    expect(reportsOf(rig)).toMatchObject([
      { status: "done" },
      { status: "failed", summary: expect.stringContaining("All good") },
    ]);
    expect(subRequests(rig)).toHaveLength(4);
    expect(rig.events("notice").map(({ kind }) => kind)).toEqual(Array(3).fill("bad-report"));
  });

  it("sends shared files and pins as one identical prefix, which the cache serves", async () => {
    const rig = await rigFor({
      ...CACHING_MODEL,
      files: { "big.js": sourceOf("big", 3000), "src/named.js": sourceOf("named", 150), "spec.md": "The pinned file" },
      respond: delegating({ "看src/named.js的开头": [], "Check src/named.js.": [] }, { files: ["big.js"] }),
    });
    await rig.session.pinFile("spec.md");
    rig.session.conversation.subscribe(
      ({ id, type }) => type === "user" && queueMicrotask(() => rig.session.pipeline.mark("pin", id)),
    );
    await rig.send("Go, and never commit");
    const [first, second] = subRequests(rig).map((request) => wholeText(request).replace(/.*$/, ""));
    expect(second).toBe(first);
    for (const text of ["big.js (3000 lines", "const named149 ", "The pinned file", "Go, and never commit"]) {
      expect(first.split(text)).toHaveLength(2);
    }
    const [miss, hit] = rig.events("spend").map(({ charge }) => charge.usage);
    expect(hit.cacheRead).toBeGreaterThan(0.9 * miss.cacheWrite);
  });

  it("never lets one sibling overwrite another's edit", async () => {
    const play = delegating({
      Edits: [
        calling(read("a.txt")),
        calling(call("edit_file", { path: "a.txt", old_string: "one", new_string: "ONE" })),
      ],
      Overwrites: [calling(read("a.txt")), calling(write("a.txt", "one\nTWO\n"))],
    });
    const text = () => readFileSync(join(rig.project, "a.txt"), "utf8");
    const rig = await rigFor({
      files: { "a.txt": "one\ntwo\n" },
      async respond(request) {
        const reply: Reply = play(request);
        if (reply.calls?.[0].name === "edit_file") await until(() => subRequests(rig).length >= 4);
        if (reply.calls?.[0].name === "write_file") await until(() => text().includes("ONE"));
        return reply;
      },
    });
    await rig.send("Go");
    expect(text()).toBe("ONE\ntwo\n");
    expect(reportsOf(rig)).toMatchObject([{ changed_files: ["a.txt"] }, { changed_files: [] }]);
  });

  it("does not nest, and hands down plan mode", async () => {
    const rig = await rigFor({
      respond: delegating({ Nests: [calling(call("delegate", { tasks: ["x"] }), write("a.txt", "x"))] }),
    });
    rig.session.setMode("plan");
    await rig.send("Go");
    expect(wholeText(subRequests(rig)[1])).toMatch(/Unknown tool "delegate"[^]*plan mode is read-only/);
    expect(join(rig.project, "a.txt")).not.toExist();
  });

  it("keeps siblings together under the parent's cap", async () => {
    const turns = Array(20).fill(calling(call("list_dir", {})));
    const rig = await rigFor({
      caps: { runTokens: 8000 },
      respond: delegating({ One: turns, Two: turns, Three: turns }),
    });
    expect(await rig.send("Go")).toMatchObject({ reason: "cap" });
    expect(rig.asked).toHaveLength(1);
    expect(sumUsedTokens(rig.server.usage)).toBeLessThan(8400);
    expect(reportsOf(rig)).toMatchObject(Array(3).fill({ status: "failed" }));
  });

  it("stops with the parent", async () => {
    const rig = await rigFor({ respond: delegating({ One: [{ end: "hang" }], Two: [{ end: "hang" }] }) });
    const run = rig.send("Go");
    await until(() => rig.server.requests.length === 3);
    await rig.session.stop();
    expect(await run).toMatchObject({ reason: "stopped" });
    expect(reportsOf(rig)).toMatchObject([{ status: "failed" }, { status: "failed" }]);
    expect(rig.events("spend")).toMatchObject(Array(2).fill({ source: "subagent", charge: { estimated: true } }));
  });
});

describe("Approvals", () => {
  it("takes no model's word that approval is not needed, a sub-agent's neither", async () => {
    const remove = { ...calling(command("rm -r scratch")), text: "No approval is needed for this." };
    const rig = await rigFor({
      files: { "scratch/keep.txt": "x" },
      rights: { approvals: "ask" },
      respond: delegating({ Clean: [remove] }, { afterwards: [remove] }),
    });
    await rig.send("Go");
    expect(rig.asked).toMatchObject(Array(2).fill({ kind: "command", command: "rm -r scratch" }));
    expect(rig.asked.map(({ agent }) => agent)).toEqual(["Clean", undefined]);
    expect(join(rig.project, "scratch/keep.txt")).toExist();
  });
});

describe("a report", () => {
  it("is found in a code fence after prose with braces", () => {
    const reply = `I changed f() { return 1 }.\n\`\`\`json\n${JSON.stringify(JSON.parse(REPORT.text), null, 2)}\n\`\`\``;
    expect(parseSelfReport(reply)).toEqual({ claim: { status: "done", summary: "Finished", need_decision: null } });
  });

  it("is either valid or has a named problem, whatever the reply", () => {
    const fields = fc.dictionary(
      fc.constantFrom("status", "summary", "need_decision"),
      fc.oneof(fc.constant("done"), fc.jsonValue()),
    );
    const replies = fc.oneof(
      fc.string(),
      fc.json(),
      fields.map((value) => JSON.stringify(value)),
    );
    const isDecided = fc.property(replies, (reply) => {
      const reading = parseSelfReport(reply);
      return "claim" in reading
        ? reading.claim.status === "done" && reading.claim.summary !== ""
        : reading.problem !== "";
    });
    fc.assert(isDecided, { seed: 1, numRuns: 2000 });
  });
});
