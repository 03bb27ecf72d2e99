import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { sumInputTokens } from "../../src/conversation/measures.ts";
import { LIMITS } from "../../src/limits.ts";
import { asksForSummary } from "./support/demo.ts";
import {
  call,
  calling,
  inTurn,
  lastText,
  node,
  read,
  NO_BRIEF,
  rigFor,
  sourceOf,
  textsOf,
  until,
  wholeText,
  write,
} from "./support/helpers.ts";

const SLEEP = node("fs.appendFileSync('started', 'x'); setTimeout(() => {}, 90000)");

describe("Stop", () => {
  it("keeps a reply's partial text and logs its spend", async () => {
    const rig = await rigFor({
      respond: inTurn({ text: "Half an answer", calls: [write("a.txt", "x")], end: "hang" }),
    });
    const run = rig.send("Go");
    await until(() => rig.live.filter(({ type }) => type === "text").length === 2);
    await rig.session.stop();
    expect(await run).toMatchObject({ reason: "stopped" });
    expect(rig.events("reply")).toMatchObject([
      { finish: "interrupted", parts: [{ text: "Half an answer" }], charge: { estimated: true } },
    ]);
    expect(await rig.session.resume()).toMatchObject({ reason: "done" });
    expect(join(rig.project, "a.txt")).not.toExist();
  });

  it("ends a wait for approval", async () => {
    const rig = await rigFor({
      rights: { approvals: "ask" },
      respond: inTurn(calling(write("a.txt", "x"))),
      answer: () => new Promise(() => {}),
    });
    const run = rig.send("Go");
    await until(() => rig.asked.length > 0);
    await rig.session.stop();
    expect(await run).toMatchObject({ reason: "stopped" });
    expect(join(rig.project, "a.txt")).not.toExist();
  });

  it("leaves a conversation that goes on, whichever event it falls after", async () => {
    const rig = await rigFor({
      files: { a: "A" },
      respond: (request) =>
        request.messages.length < 7 ? calling(read("a"), call("list_dir", {})) : { text: "Done." },
    });
    for (let moment = 0; moment <= 12; moment++) {
      await rig.startNew();
      rig.session.conversation.subscribe(({ id }) => void (id === moment && rig.session.stop()));
      const { reason } = await rig.send("Go");
      expect(["stopped", "done"], `after event ${moment}`).toContain(reason);
      expect(rig.session.pipeline.view.history.listOpenCalls(), `after event ${moment}`).toEqual([]);
      await rig.reopen();
      expect(await rig.send("Continue")).toMatchObject({ reason: "done" });
      expect(rig.events("user")).toHaveLength(2);
    }
  });
});

describe("Unpaired calls", () => {
  it("answers each call after Stop, and reruns none", async () => {
    const rig = await rigFor({ respond: inTurn(calling(SLEEP, write("a.txt", "x"))) });
    const run = rig.send("Go");
    await until(() => existsSync(join(rig.project, "started")));
    void rig.session.stop();
    const next = rig.send("continue");
    expect([(await run).reason, (await next).reason]).toEqual(["stopped", "done"]);
    expect(rig.events("result")).toMatchObject([
      { failure: "interrupted", text: expect.stringContaining("effects unknown") },
      { failure: "interrupted" },
    ]);
    expect(readFileSync(join(rig.project, "started"), "utf8")).toBe("x");
    expect(join(rig.project, "a.txt")).not.toExist();
  });

  it("keeps a turn whole at every fold boundary when one of its results is pinned", async () => {
    const files = { a: sourceOf("a", 150), b: sourceOf("b", 150), c: sourceOf("c", 150), d: sourceOf("d", 150) };
    const turns = [calling(read("a"), read("b"), read("c")), calling(read("d")), calling(call("list_dir", {}))];
    const rig = await rigFor({
      files,
      respond(request) {
        if (asksForSummary(request)) return { text: "Goal: read the files. Done so far: some were read." };
        const turn = request.messages.filter(({ role }: any) => role === "assistant").length;
        return lastText(request).endsWith("Next") ? { text: "Done." } : (turns[turn] ?? { text: "Read." });
      },
    });
    let folds = 0;
    for (let boundary = 0; boundary < 10; boundary++) {
      await rig.startNew();
      await rig.send("Go");
      rig.session.pipeline.mark("pin", rig.events("result")[1].id);
      if (await rig.session.foldNow(rig.session.pipeline.view.blocks[boundary].id)) folds += 1;
      expect(await rig.send("Next")).toMatchObject({ reason: "done" });
      expect(wholeText(rig.server.requests.at(-1)).split(files.b.trimEnd())).toHaveLength(2);
    }
    expect(folds).toBeGreaterThan(5);
  });
});

describe("messages", () => {
  it("delivers one that is typed during a run at the next turn, even after the last", async () => {
    const rig = await rigFor({
      ...NO_BRIEF,
      respond(_request, index) {
        if (index < 2) void rig.send(`Also ${index}`);
        return index === 0 ? calling(call("list_dir", {})) : { text: "Done." };
      },
    });
    expect(await rig.send("Go")).toMatchObject({ reason: "done" });
    expect(rig.server.requests.map(lastText)).toEqual(["Go", "Also 0", "Also 1"]);
    expect(rig.events("stop")).toHaveLength(1);
    expect(rig.live).toContainEqual({ type: "queue", messages: [{ text: "Also 0", followsRun: false }] });
  });

  it("keeps one that Stop overtook", async () => {
    const rig = await rigFor({ respond: inTurn({ end: "hang" }) });
    void rig.send("Go");
    await until(() => rig.server.requests.length === 1);
    void rig.send("Later");
    await rig.session.stop();
    expect(rig.events("user").map(({ text }) => text)).toEqual(["Go", "Later"]);
    expect(rig.server.requests).toHaveLength(1);
  });

  it("attaches mentions and images, and says which could not be attached", async () => {
    const rig = await rigFor({ files: { "src/a.js": sourceOf("a", 9) }, respond: inTurn() });
    await rig.session.send({
      text: "Look",
      images: [{ mediaType: "image/png", base64: "iVBORw0KGgo=" }],
      mentions: [
        { kind: "path", path: "src/a.js", range: { first: 3, last: 4 } },
        { kind: "path", path: "src" },
        { kind: "path", path: "gone.js" },
        { kind: "text", label: "Problems", text: "a.js:1 unused" },
      ],
    });
    const sent = wholeText(rig.server.requests[0]);
    expect(sent.match(/const a\d/g)).toEqual(["const a2", "const a3"]);
    expect(sent).toContain("a.js:1 unused");
    expect(JSON.stringify(rig.server.requests[0])).toContain("data:image/png;base64,iVBORw0KGgo=");
    expect(rig.events("attachment").map(({ label }) => label)).toEqual(["pasted", "src/a.js:3-4", "src", "Problems"]);
    expect(rig.events("notice")).toMatchObject([{ text: expect.stringContaining("gone.js") }]);
  });

  it("refuses, before logging anything, what cannot be sent", async () => {
    const rig = await rigFor({ respond: inTurn() });
    const image = (mediaType: string, base64: string) =>
      rig.session.send({ text: "x", images: [{ mediaType, base64 }] });
    await expect(rig.send(" ")).rejects.toThrow("empty");
    await expect(rig.send("x".repeat(LIMITS.messageBytes + 1))).rejects.toThrow("at most 4 MB");
    await expect(image("image/svg+xml", "aGk=")).rejects.toThrow("PNG");
    await expect(image("image/png", "A".repeat(LIMITS.imageBytes * 2))).rejects.toThrow("at most 5 MB");
    expect(rig.session.conversation.events).toEqual([]);
  });

  it("edits and resends, retries, and rewinds", async () => {
    const rig = await rigFor({
      ...NO_BRIEF,
      checkpoints: true,
      files: { a: "AAA" },
      respond: (_request, index) => ({ text: `Reply ${index}` }),
    });
    const sent = () => textsOf(rig.server.requests.at(-1)).slice(1);
    await rig.send("One");
    await rig.session.send({ text: "Two", mentions: [{ kind: "path", path: "a" }] });
    await rig.session.resend(rig.events("user")[1].id, { text: "Three" });
    expect(sent()).toEqual(["One", "Reply 0", expect.stringMatching(/AAA\s+Three$/)]);
    await rig.session.retry(rig.events("reply")[2].id);
    expect(rig.server.requests[3]).toEqual(rig.server.requests[2]);
    await rig.session.changes!.restore(rig.events("user")[2].id, [], true);
    await rig.reopen();
    await rig.send("Four");
    expect(sent()).toEqual(["One", "Reply 0", "Four"]);
    await expect(rig.session.resend(rig.events("reply")[0].id, { text: "x" })).rejects.toThrow("your own");
  });

  it("resends with what the new text names, and keeps what was attached apart from it", async () => {
    const rig = await rigFor({ files: { a: "AAA", b: "BBB", c: "CCC" }, respond: () => ({ text: "Seen." }) });
    const named = (path: string) => ({ kind: "path" as const, path, inText: true });
    await rig.session.send({ text: "See @a", mentions: [named("a"), { kind: "path", path: "c" }] });
    await rig.session.resend(rig.events("user")[0].id, { text: "See @b", mentions: [named("b")] });
    expect(JSON.stringify(rig.server.requests[1]).match(/AAA|BBB|CCC/g)).toEqual(["CCC", "BBB"]);
  });

  it("tells the model, once, of a background command that Stop ended", async () => {
    const serve = { name: "run_command", args: { command: "sleep 600", background: "start", timeout: 0.1 } };
    const rig = await rigFor({ ...NO_BRIEF, respond: inTurn(calling(serve)) });
    await rig.send("Serve");
    await rig.session.stop();
    await rig.send("Go on");
    await rig.send("And on");
    expect(rig.events("note").map(({ text }) => text)).toEqual([expect.stringMatching(/stopped.*: sleep 600/)]);
  });

  it("has another model write the summary where one is set", async () => {
    const rig = await rigFor({
      files: { a: sourceOf("a", 200) },
      respond: inTurn(calling(read("a")), { text: "Read." }, { text: "Goal: read a. Done so far: it was read." }),
    });
    rig.settings.summaryModel = { ...rig.settings.model, model: "small" };
    await rig.send("Go");
    expect(await rig.session.foldNow()).toMatchObject({ depth: "summary" });
    expect(rig.server.requests.map(({ model }) => model)).toEqual(["m", "m", "small"]);
    expect(rig.events("spend")).toMatchObject([{ source: "summary", charge: { model: "small" } }]);
  });

  it("asks that model for no more than its own window takes", async () => {
    const names = Array.from("abcdef");
    const replies = names.map((name) => calling(read(name)));
    const rig = await rigFor({
      files: Object.fromEntries(names.map((name) => [name, sourceOf(name, 200)])),
      respond: (request) =>
        asksForSummary(request)
          ? { text: "Goal: read all. Done so far: some were." }
          : (replies.shift() ?? { text: "Read." }),
    });
    rig.settings.summaryModel = { ...rig.settings.model, model: "small", contextWindow: 8000 };
    await rig.send("Go");
    expect(rig.events("request").at(-1)?.measure.tokens).toBeGreaterThan(10_000);
    expect(await rig.session.foldNow()).toMatchObject({ depth: "summary" });
    expect(sumInputTokens(rig.events("spend")[0].charge.usage)).toBeLessThan(8000);
  });
});
