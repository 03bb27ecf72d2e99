import { sourceOf } from "../agent/support/helpers.ts";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { LiveRun } from "../../src/editor/panel/live-run.ts";
import { describeConversations } from "../../src/usage/conversation-list.ts";
import { loadPage, startChat, until } from "./support.ts";
import { forkChat } from "../../src/editor/chat-actions.ts";

const editing = (word: string) => ({
  calls: [{ name: "edit_file", args: { path: "a.txt", old_string: word, new_string: word.toUpperCase() } }],
});
const idOf = (chat, type: string, index = 0): number =>
  chat.conversation.events.filter((event) => event.type === type)[index].id;

describe("several conversations", () => {
  it("run side by side, each with its own questions, and are listed by what they need", async () => {
    const { chat, root, store } = await startChat([editing("one"), editing("two")]);
    const first = chat.send({ text: "First" });
    await until(() => expect(chat.approvals.pending.size).toBe(1));
    const firstId = chat.currentId!;
    await chat.startNew();
    expect(chat.approvals.cards()).toEqual([]);

    const second = chat.send({ text: "Second" });
    await until(() => expect(chat.approvals.pending.size).toBe(1));
    const secondId = chat.currentId!;
    chat.approvals.answerOldest({ allow: true });
    expect(await second).toMatchObject({ reason: "done" });
    expect(readFileSync(join(root, "a.txt"), "utf8")).toBe("one\nTWO\n");
    const listings = await store.list();
    const list = describeConversations(listings, listings, chat.conversations.listActivity());
    expect(list).toMatchObject([
      { title: "First", activity: "waiting" },
      { title: "Second", activity: undefined },
    ]);
    expect(list[1].tokens).toBeGreaterThan(list[0].tokens);

    await chat.open(firstId);
    chat.approvals.answerOldest({ allow: true });
    await chat.open(secondId);
    expect(await first).toMatchObject({ reason: "done" });
    expect(readFileSync(join(root, "a.txt"), "utf8")).toBe("ONE\nTWO\n");
    expect([...chat.conversations.listActivity()]).toEqual([[firstId, "ended"]]);
    await until(() => expect(chat.conversations.ids).toEqual([secondId]));
  });

  it("go on when their page is closed, and Stop ends only the one that is shown", async () => {
    const { chat } = await startChat([editing("one"), editing("two")]);
    const tab = chat.openPage(undefined);
    const inTab = tab.send({ text: "In the tab" });
    await until(() => expect(tab.approvals.pending.size).toBe(1));
    const inPanel = chat.send({ text: "In the panel" });
    await until(() => expect(chat.approvals.pending.size).toBe(1));
    await tab.leave();
    await chat.stop();
    expect(await inPanel).toMatchObject({ reason: "stopped" });
    await chat.open(tab.currentId!);
    chat.approvals.answerOldest({ allow: true });
    expect(await inTab).toMatchObject({ reason: "done" });
  });
});

it("shows what a silent endpoint is waited for, until it answers", () => {
  const run = new LiveRun();
  run.update({ type: "silent", host: "127.0.0.1", since: 1, until: 600_001, keptAlive: false });
  expect(run.silence).toMatchObject({ host: "127.0.0.1", until: 600_001 });
  run.update({ type: "text", delta: "Hi" });
  expect(run.silence).toBeUndefined();
});

describe("a fork", () => {
  it("sends the original's bytes, leaves it whole and is charged only for its own requests", async () => {
    const { chat, server, store } = await startChat([{ text: "A" }, { text: "B" }]);
    await chat.send({ text: "One" });
    await chat.send({ text: "Two" });
    const original = chat.conversation!;
    const before = await store.listChargesOn(Date.now());
    expect(await forkChat(chat, idOf(chat, "user", 1))).toBe("Two");
    expect(await store.listChargesOn(Date.now())).toEqual(before);

    await chat.send({ text: "Another two" });
    const [, second, forked] = server.requests;
    expect(forked.messages).toEqual([...second.messages.slice(0, -1), { role: "user", content: "Another two" }]);
    expect(chat.conversation!.header.fork).toMatchObject({ of: original.header.id });
    expect((await store.read(original.header.id)).events).toEqual(JSON.parse(JSON.stringify(original.events)));
  });

  it("from the middle of a run can be resumed, and is no crash", async () => {
    const { chat, server } = await startChat([{ calls: [{ name: "read_file", args: { path: "a.txt" } }] }]);
    await chat.send({ text: "Read" });
    await forkChat(chat, idOf(chat, "result"));
    await chat.session!.resume();
    expect(server.requests[2].messages).toEqual(server.requests[1].messages);
    expect(chat.conversation!.events.filter((event) => event.type === "stop")).toMatchObject([
      { reason: "stopped" },
      { reason: "done" },
    ]);
  });

  it("reaches each branch that a resend or a retry left", async () => {
    const { chat } = await startChat([{ text: "A" }, { text: "B" }, { text: "C" }]);
    await chat.send({ text: "One" });
    await chat.session!.resend(idOf(chat, "user"), { text: "Uno" });
    await chat.session!.retry(idOf(chat, "reply", 1));
    const id = chat.currentId!;
    const said = () => loadPage(chat).rows.flatMap((row) => ("body" in row ? row.body.text : []));
    expect(said()).toEqual(["Uno", "C"]);
    const reached: string[][] = [];
    for (const row of loadPage(chat).rows.filter(({ kind }) => kind === "branch")) {
      await forkChat(chat, row.id);
      reached.push(said());
      await chat.open(id);
    }
    expect(reached).toEqual([
      ["One", "A"],
      ["Uno", "B"],
    ]);
  });

  it.each([1, 2, 3])("of a log of format %i opens again whole", async (version) => {
    const { chat, store } = await startChat();
    const log = readFileSync(`test/fixtures/store/version-${version}.jsonl`, "utf8");
    const { id } = JSON.parse(log.split("\n")[0]);
    mkdirSync(join(store.dir, "conversations"), { recursive: true });
    writeFileSync(join(store.dir, "conversations", `${id}.jsonl`), log);
    await chat.open(id);
    await forkChat(chat, chat.conversation!.events.findLast(({ type }) => type === "reply")!.id);
    const { events, isWhole } = await store.read(chat.currentId!);
    expect({ isWhole, events }).toEqual({
      isWhole: true,
      events: JSON.parse(JSON.stringify(chat.conversation!.events)),
    });
  });
});

describe("the file in the editor", () => {
  async function lookingAt(name: string, range?: { first: number; last: number }) {
    const started = await startChat();
    writeFileSync(join(started.root, ".env"), "TOKEN=hunter2\n");
    writeFileSync(join(started.root, "private.txt"), "hunter2\n");
    writeFileSync(join(started.root, ".tokenfoldignore"), "private.txt\n");
    started.settings.rights.approvals = "all";
    started.chat.services.activeFile = () => ({ path: join(started.root, name), range });
    return { ...started, sent: () => JSON.stringify(started.server.requests.at(-1).messages) };
  }

  it("goes as its selected lines, once", async () => {
    const { chat, sent } = await lookingAt("a.txt", { first: 2, last: 2 });
    await chat.send({ text: "How does this work?" });
    await chat.send({ text: "Why?" });
    expect(sent().match(/Selected in the user's editor: a\.txt \(lines 2-2 of 2\)\\ntwo/g)).toHaveLength(1);
  });

  it("goes with the function around the selection, once, and not with a long class", async () => {
    const selection = { first: 3, last: 14 };
    const { chat, root, sent, settings } = await lookingAt("cart.js", selection);
    settings.preset = "balanced";
    const method = `  total() {\n${sourceOf("part", 14)}  }\n`;
    writeFileSync(join(root, "cart.js"), `class Cart {\n${method}${"  // More.\n".repeat(200)}}\n`);
    await chat.send({ text: "How does this work?" });
    Object.assign(selection, { first: 5, last: 5 });
    await chat.send({ text: "And this?" });
    expect(sent().match(/(Around the selection|Selected in the user's editor): cart.js \(lines \d+-\d+/g)).toEqual([
      "Around the selection: cart.js (lines 2-17",
      "Selected in the user's editor: cart.js (lines 3-14",
      "Selected in the user's editor: cart.js (lines 5-5",
    ]);
    expect(sent().match(/const part6 =/g), "The selection is sent whole").toHaveLength(2);
  });

  it("goes beside a mention of other lines of its file, and not beside one of the same lines", async () => {
    const { chat, sent } = await lookingAt("a.txt", { first: 2, last: 2 });
    const mention = (line: number) => [{ kind: "path" as const, path: "a.txt", range: { first: line, last: line } }];
    await chat.send({ text: "Explain @a.txt:2", mentions: mention(2) });
    expect(sent()).not.toContain("Selected");
    await chat.startNew();
    await chat.send({ text: "Make this like @a.txt:1", mentions: mention(1) });
    expect(sent()).toMatch(/Selected in the user's editor: a\.txt \(lines 2-2 of 2\)\\ntwo.*lines 1-1 of 2\)\\none/);
  });

  it("is named from the workspace when it is added by its absolute path", async () => {
    const { chat, root } = await lookingAt("a.txt");
    chat.draft.addMention({ kind: "path", path: join(root, "a.txt"), range: { first: 2, last: 2 } });
    await chat.send({ text: "Explain" });
    expect(chat.conversation!.events.filter(({ type }) => type === "attachment")).toMatchObject([{ label: "a.txt:2" }]);
  });

  it("goes as its name where nothing is selected, and not at all once it is removed", async () => {
    const { chat, sent } = await lookingAt("a.txt");
    await chat.send({ text: "Explain" });
    expect(sent()).toContain("[Open in the user's editor: a.txt]");
    await chat.startNew();
    chat.draft.dismissActiveFile();
    await chat.send({ text: "Explain" });
    expect(sent()).not.toContain("a.txt");
  });

  it.each([".env", "private.txt"])("stays out where it is %s, even if nothing is ever asked", async (name) => {
    const { chat, sent } = await lookingAt(name, { first: 1, last: 1 });
    await chat.send({ text: "Explain" });
    expect(sent()).not.toMatch(/hunter2|user's editor/);
  });
});
