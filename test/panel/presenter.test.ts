import fc from "fast-check";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { labelCall } from "../../src/editor/panel/calls.ts";
import { LIMITS } from "../../src/limits.ts";
import { addMessages } from "./long-conversation.ts";
import { loadPage, startChat, until } from "./support.ts";

const sizeOf = (value: unknown) => JSON.stringify(value).length;

describe("A frozen panel", () => {
  it("sends as little of 5,000 messages as of 100, and the rest when they come into sight", async () => {
    const { chat } = await startChat();
    const { conversation } = await chat.ensureSession();
    addMessages(conversation, 100);
    const short = sizeOf(loadPage(chat).updates);
    addMessages(conversation, 4900);
    const page = loadPage(chat);
    expect(page.rows).toHaveLength(5000);
    expect(sizeOf(page.updates)).toBeLessThan(short * 1.1);
    expect(page.rows[20]).toBeUndefined();
    page.presenter.handle({ type: "watchRows", from: 0, to: 30 });
    expect(page.rows[20]).toMatchObject({ kind: "user", body: { text: "Message 21" } });
  });

  it("sends only the row that a pin changed", async () => {
    const { chat } = await startChat();
    const { conversation, pipeline } = await chat.ensureSession();
    addMessages(conversation, 200);
    const page = loadPage(chat);
    page.updates.length = 0;
    pipeline.mark("pin", page.rows[192].id);
    page.presenter.refresh();
    expect(page.updates).toMatchObject([{ type: "rows", rows: [[192, { sending: { state: "pinned" } }]] }]);
  });

  it("keeps a large result in the host until its row opens, and then sends its start", async () => {
    const command = `node -e "console.log('😀x'.repeat(1e5))"`;
    const { chat } = await startChat([{ calls: [{ name: "run_command", args: { command } }] }]);
    const running = chat.send({ text: "Print" });
    await until(() => expect(chat.approvals.pending.size).toBe(1));
    chat.approvals.answer(0, { allow: true });
    await running;
    const page = loadPage(chat);
    expect(sizeOf(page.updates)).toBeLessThan(3000);
    page.presenter.handle({ type: "loadDetail", id: page.rows[1].id });
    const { detail } = page.updates.findLast((update) => update.type === "detail")!;
    expect(detail.body.cut).toBe(true);
    expect(detail.body.text.length).toBeLessThanOrEqual(LIMITS.panelChars);
    expect(detail.body.text).not.toMatch(/\p{Surrogate}/u);
    expect(detail.arguments?.text).toBe(`command: ${command}`);
  });

  it("gives a page that loads in mid-run the reply so far and the queued message", async () => {
    const { chat } = await startChat([{ reasoning: "Hmm.", text: "Half a rep", end: "hang" }]);
    const first = loadPage(chat);
    const running = chat.send({ text: "Go" });
    await until(() => expect(first.stream).toEqual({ reasoning: "Hmm.", text: "Half a rep" }));
    const queued = chat.send({ text: "And then" });
    await until(() => expect(first.run?.queued).toMatchObject([{ text: "And then" }]));
    const second = loadPage(chat);
    expect([second.rows, second.stream, second.run]).toEqual([first.rows, first.stream, first.run]);
    await Promise.all([chat.stop(), running, queued]);
    await until(() => expect(second.run).toBeUndefined());
    expect(second.stream).toEqual({ reasoning: "", text: "" });
    expect(second.rows.at(-1)).toMatchObject({ kind: "stop", reason: "stopped", isLatest: true });
  });

  it("offers to resume a stopped run after its changes are undone, and until it goes on", async () => {
    const write = { name: "write_file", args: { path: "new.txt", content: "x" } };
    const { chat, settings, server } = await startChat([{ calls: [write] }, { text: "Half", end: "hang" }]);
    settings.rights.approvals = "all";
    const stops = () => loadPage(chat).rows.filter((row) => row.kind === "stop");
    const running = chat.send({ text: "Write" });
    await until(() => expect(server.requests).toHaveLength(2));
    await Promise.all([chat.stop(), running]);
    await until(() => expect(chat.afterRun!.review).toBeDefined());
    await chat.afterRun!.review!.choose({}, "dropped");
    expect(stops()).toMatchObject([{ isLatest: true }]);
    await chat.session!.resume();
    expect(JSON.stringify(server.requests[2])).toContain("undid");
    expect(stops()).toMatchObject([{ isLatest: false }, { isLatest: true }]);
  });

  it("leaves a page that follows the changes with the rows that a fresh page gets", async () => {
    const { chat } = await startChat();
    const step = fc.tuple(
      fc.constantFrom("add", "pin", "unpin", "exclude", "restore", "rewind"),
      fc.nat(),
      fc.boolean(),
    );
    const property = fc.asyncProperty(fc.array(step, { maxLength: 9 }), async (steps) => {
      await chat.startNew();
      const { conversation, pipeline } = await chat.ensureSession();
      addMessages(conversation, 10);
      const page = loadPage(chat);
      for (const [action, pick, refreshes] of steps) {
        const ids = [...pipeline.view.history.entries.keys()];
        const target = ids[pick % ids.length];
        if (action === "add" || target === undefined) addMessages(conversation, 10);
        else if (action === "rewind") conversation.append({ type: "rewind", to: target });
        else conversation.append({ type: "mark", action, target });
        if (refreshes) page.presenter.refresh();
      }
      page.presenter.refresh();
      expect(page.rows).toEqual(loadPage(chat).rows);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe("rows", () => {
  it("labels calls whose arguments are malformed, and counts an edit's lines", async () => {
    const edit = { name: "edit_file", args: { path: "a.txt", old_string: "two", new_string: "+2\n-3" } };
    const { chat } = await startChat([{ calls: [{ name: "read_file", args: "{oops" }, edit] }]);
    const running = chat.send({ text: "Edit" });
    await until(() => expect(chat.approvals.pending.size).toBe(1));
    chat.approvals.answer(0, { allow: true });
    await running;
    expect(loadPage(chat).rows).toMatchObject([
      { kind: "user", restorePoint: expect.any(Number) },
      { tool: "read_file", subject: "", failure: "bad-arguments" },
      { tool: "edit_file", subject: "a.txt", lines: { added: 2, removed: 1 } },
      { kind: "reply" },
      { kind: "stop", changedFiles: true },
    ]);
  });

  it("makes one row of three lookups or more, also in a page that has seen them arrive", async () => {
    const read = { name: "read_file", args: { path: "a.txt" } };
    const search = { name: "search", args: { pattern: "one" } };
    const { chat } = await startChat([
      { calls: [read, search] },
      { reasoning: "More.", calls: [read, read, { name: "read_file", args: { path: "gone" } }, read] },
    ]);
    const page = loadPage(chat);
    (await chat.ensureSession()).conversation.subscribe(() => page.presenter.refresh());
    await chat.send({ text: "Look" });
    expect(page.rows.map(({ kind }) => kind)).toEqual(["user", "group", "tool", "tool", "reply", "stop"]);
    expect(page.rows[1]).toMatchObject({ rows: ["tool", "tool", "reply", "tool", "tool"].map((kind) => ({ kind })) });
    expect(page.rows).toEqual(loadPage(chat).rows);
  });

  it("makes one row of many edits, apart from the lookups before them", async () => {
    const read = { name: "read_file", args: { path: "a.txt" } };
    const writes = "uvwxyz".split("").map((name) => ({ name: "write_file", args: { path: name, content: name } }));
    const { chat, settings } = await startChat([{ calls: [read, read, read] }, { calls: writes }]);
    settings.rights.approvals = "edits";
    await chat.send({ text: "Write" });
    expect(loadPage(chat).rows.slice(1, 3)).toMatchObject([
      { rows: { length: 3 } },
      { rows: writes.map(({ args }) => ({ edited: [args.path] })) },
    ]);
  });

  it("shows an answer that an earlier release stored after its check", async () => {
    const check = { name: "run_command", args: { command: "true" } };
    const { chat, settings } = await startChat([{ calls: [check] }, { text: "Done." }]);
    settings.rights.approvals = "all";
    await chat.send({ text: "Check" });
    const { conversation } = chat.session;
    conversation.append({ type: "notice", kind: "answer", text: "It is there." });
    expect(loadPage(chat).rows.at(-1)).toMatchObject({ text: "It is there.", isAnswer: true });
  });

  it("leads from a read by name to its lines, and from a read of several files to none", async () => {
    const read = (...targets: string[]) => ({ text: "Next.", calls: [{ name: "read_file", args: { targets } }] });
    const { chat, root } = await startChat([read("second"), read("a.txt", "b.js#first")]);
    writeFileSync(join(root, "b.js"), "function first() {}\nfunction second() {\n}\n");
    await chat.send({ text: "Read" });
    expect(loadPage(chat).rows.filter(({ kind }) => kind === "tool")).toMatchObject([
      { subject: "second", read: { path: "b.js", lines: "2-3" } },
      { subject: "a.txt, b.js#first", read: undefined },
    ]);
  });

  it.each([
    ["read_file", { path: "src/a.ts", symbol: "Cart.total" }, "src/a.ts#Cart.total", 1],
    ["read_file", { path: "src/a.ts", offset: 10, limit: 5 }, "src/a.ts:10-14", 1],
    ["read_file", { targets: ["src/a.ts:3-9", "lib/b.ts"] }, "a.ts:3-9, b.ts", 2],
    ["edit_file", { edits: [{ path: "src/a.ts" }, { path: "src/a.ts" }, { path: "b.ts" }, null] }, "a.ts, b.ts", 2],
    ["edit_file", { path: "src/a.ts", edits: [{ old_string: "x" }] }, "src/a.ts", 1],
    ["search", { pattern: "x", path: "src" }, "x", 0],
  ])("names %s %j", (name, args, subject, places) => {
    expect(labelCall({ type: "call", id: "1", name, arguments: JSON.stringify(args) })).toEqual({
      tool: name,
      subject,
      places,
    });
  });

  it("drops the word of a failed request once one succeeds", async () => {
    const { chat } = await startChat([{ status: 401 }, { status: 429, headers: { "retry-after": "0" } }]);
    const page = loadPage(chat);
    const { conversation } = await chat.ensureSession();
    const seen = new Set<string>();
    conversation.subscribe(() => {
      page.presenter.refresh();
      for (const { kind } of page.rows) seen.add(kind);
    });
    await chat.send({ text: "Hello" });
    expect(page.rows.at(-1)).toMatchObject({ reason: "error" });
    await chat.session!.resume();
    expect(seen).toContain("notice");
    expect(page.rows).toMatchObject([{ kind: "user" }, { kind: "reply" }, { reason: "done" }]);
  });

  it("follows a sub-agent at work, and says why one failed", async () => {
    const { chat } = await startChat([
      { calls: [{ name: "delegate", args: { tasks: ["Make"] } }] },
      { calls: [{ name: "write_file", args: { path: "b.txt", content: "b" } }] },
      { status: 400, body: { error: { message: "The model is retired" } } },
    ]);
    const running = chat.send({ text: "Split" });
    await until(() => expect(chat.approvals.pending.size).toBe(1));
    await chat.showAgent([...chat.run!.agents.keys()][0], "Make");
    const page = loadPage(chat);
    chat.approvals.answer(0, { allow: true });
    await running;
    await until(() => expect(page.rows.slice(-2)).toMatchObject([{ tool: "write_file" }, { reason: "error" }]));
    chat.leaveReadOnly();
    const cause = expect.stringMatching(/^(?!It did not).*The model is retired/);
    expect(loadPage(chat).rows[1]).toMatchObject({ agents: [{ status: "failed", cause }] });
  });

  it("takes only an answer that was given in plan mode for a plan", async () => {
    const { chat } = await startChat();
    await chat.send({ text: "Explain" });
    chat.setMode("plan");
    const readStops = () => loadPage(chat).rows.filter(({ kind }) => kind === "stop");
    expect(readStops()).toMatchObject([{ followsPlan: false }]);
    await chat.session.resend(chat.conversation.events.find(({ type }) => type === "user").id, { text: "Plan anew" });
    expect(readStops()).toMatchObject([{ followsPlan: true }]);
  });

  it("says when folding was changed", async () => {
    const { chat } = await startChat();
    (await chat.ensureSession()).conversation.append({ type: "folding", mode: "postponed" });
    expect(loadPage(chat).rows).toMatchObject([{ kind: "notice", text: "Folding is postponed for ten turns." }]);
  });

  it("shows each sub-agent's task, status and spend", async () => {
    const report = JSON.stringify({ status: "partial", summary: "Half.", need_decision: null });
    const { chat } = await startChat([{ calls: [{ name: "delegate", args: { tasks: ["Look"] } }] }, { text: report }]);
    await chat.send({ text: "Split" });
    expect(loadPage(chat).rows[1]).toMatchObject({
      subject: "Look",
      agents: [{ task: "Look", status: "partial", tokens: expect.any(Number), cost: {} }],
    });
  });
});
