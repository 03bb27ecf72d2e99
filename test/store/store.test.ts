import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { View } from "../../src/context/view/view.ts";
import type { Charge } from "../../src/conversation/measures.ts";
import { Store } from "../../src/conversation/store.ts";
import { answer, charge, logOf, say, scratch } from "./support.ts";

const FIXTURES = [1, 2, 3].map((version) => `test/fixtures/store/version-${version}.jsonl`);
const inputOf = (charges: Charge[]) => charges.reduce((sum, { usage }) => sum + usage.input, 0);

describe("the store", () => {
  it("gives another process the same events, and lets it go on", async () => {
    const store = new Store(scratch());
    const first = store.create("/project");
    say(first, "你好\n\u2028 \ud83d \0");
    answer(first, "hello");
    store.close(first.header.id);

    const second = await new Store(store.dir).open(first.header.id);
    expect(second.header).toEqual(first.header);
    expect(second.events).toEqual(first.events);
    say(second, "more");
    expect((await store.read(first.header.id)).events).toEqual(second.events);
    expect(() => say(first, "late")).toThrow(/was closed/);
  });

  it("leaves no file for a conversation that was never used", async () => {
    const store = new Store(scratch());
    store.create("/project");
    expect(await store.list()).toEqual([]);
    expect(readdirSync(store.dir)).toEqual([]);
  });

  it("opens a conversation once, however many ask", async () => {
    const store = new Store(scratch());
    const made = store.create("/project");
    say(made, "hi");
    const { id } = made.header;
    expect(await store.open(id)).toBe(made);
    store.close(id);
    const [a, b] = await Promise.all([store.open(id), store.open(id)]);
    expect(a).toBe(b);
  });

  it.skipIf(process.platform === "win32")("keeps every file private", async () => {
    const store = new Store(join(scratch(), "store"));
    say(store.create("/project"), "secret");
    await store.list();
    const paths = ["", ...readdirSync(store.dir, { recursive: true, encoding: "utf8" })];
    expect(paths).toHaveLength(7);
    for (const path of paths) expect(statSync(join(store.dir, path)).mode & 0o077, path).toBe(0);
  });

  it.each(["../outside", "a/b", "a\\b", "", ".", "x".repeat(500)])("refuses the id %j", async (id) => {
    const store = new Store(scratch());
    for (const attempt of [store.open(id), store.read(id), store.delete(id), store.rename(id, "x")]) {
      await expect(attempt).rejects.toMatchObject({ kind: "missing" });
    }
    expect(readdirSync(store.dir)).toEqual([]);
  });

  it.each(FIXTURES)("opens %s whole", async (fixture) => {
    const [header, ...events] = readFileSync(fixture, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const store = new Store(scratch());
    cpSync(fixture, logOf(store.dir, header.id));

    const conversation = await store.open(header.id);
    const migrated = events.map((event) => {
      if (event.type === "answer") return { ...event, type: "notice", kind: "answer" };
      return event.type === "checkpoint" ? { id: event.id, at: event.at } : event;
    });
    expect(conversation.events).toMatchObject(migrated);
    expect(JSON.stringify(new View(conversation.events).request())).toContain("Never commit.");
  });

  it("finds a version-2 log by the answer that came with its check", async () => {
    const store = new Store(scratch());
    const log = readFileSync(FIXTURES[1], "utf8").replace('"reply":7,"text":"Fixed."', '"reply":7,"text":"Rounded."');
    const { id } = JSON.parse(log.split("\n", 1)[0]);
    cpSync(FIXTURES[1], logOf(store.dir, id));
    writeFileSync(logOf(store.dir, id), log);
    expect(await store.list("rounded")).toMatchObject([{ id }]);
  });

  it("adds to a version-1 log only after one format event, and leaves its bytes as they were", async () => {
    const before = readFileSync(FIXTURES[0], "utf8");
    const { id } = JSON.parse(before.split("\n", 1)[0]);
    const store = new Store(scratch());
    cpSync(FIXTURES[0], logOf(store.dir, id));
    const { length } = (await store.read(id)).events;
    for (const text of ["One", "Two"]) {
      const conversation = await store.open(id);
      const { nextId } = conversation;
      expect(conversation.append({ type: "title", text }).id).toBe(nextId);
      store.close(id);
    }
    expect(readFileSync(logOf(store.dir, id), "utf8").slice(0, before.length)).toBe(before);
    const added = (await store.read(id)).events.slice(length);
    expect(added).toMatchObject([{ type: "format", version: 3 }, { text: "One" }, { text: "Two" }]);
  });

  it("has each declared field and value in those logs, and each event type in the manual", () => {
    const source = ["events", "content", "measures"]
      .map((name) => readFileSync(`src/conversation/${name}.ts`, "utf8"))
      .join("")
      .replaceAll(/\/\*[^]*?\*\/|^import .*|^export function [^]*?^}/gm, "");
    const found = (pattern: RegExp) => Array.from(source.matchAll(pattern), ([, name]) => name);
    const fields = found(/(?<!\[)\b(\w+)\??: /g).map((name) => `"${name}":`);
    const values = found(/("[\w-]+")/g);
    const fixture = FIXTURES.map((path) => readFileSync(path, "utf8")).join("");
    const manual = readFileSync("docs/stored-format.md", "utf8");
    expect([...fields, ...values]).toEqual(expect.arrayContaining(['"standalone":', '"recorded"']));
    expect([...fields, ...values].filter((name) => !fixture.includes(name))).toEqual([]);
    expect(found(/^ {2}type: "([\w-]+)";/gm).filter((type) => !manual.includes(`\`${type}\``))).toEqual([]);
  });

  it("takes no event that it could not read back", async () => {
    const store = new Store(scratch());
    const conversation = store.create("/project");
    expect(() => answer(conversation, "Miscounted", Number.NaN)).toThrow(/malformed reply event/);
    say(conversation, "Later");
    expect((await store.read(conversation.header.id)).events).toMatchObject([{ text: "Later" }]);
  });
});

describe("history", () => {
  it("lists the latest first, and follows logs as they grow", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const store = new Store(scratch());
    const [a, b] = [store.create("/a"), store.create("/b")];
    say(a, "  Fix the\n parser ");
    vi.advanceTimersByTime(10);
    say(b, "😀".repeat(200));
    expect((await store.list()).map(({ title }) => title)).toEqual([`${"😀".repeat(79)}…`, "Fix the parser"]);
    vi.advanceTimersByTime(10);
    answer(a, "done");
    expect((await new Store(store.dir).list())[0]).toMatchObject({ id: a.header.id, project: "/a", messages: 2 });
  });

  it("finds conversations by words in their titles and messages", async () => {
    const store = new Store(scratch());
    const [a, b] = [store.create("/a"), store.create("/b")];
    say(a, "Fix the parser");
    answer(a, '修复了 "Lexer" (a+b)');
    say(b, "Fix the tokens");
    const found = async (query: string) => (await store.list(query)).map(({ project }) => project).sort();
    expect(await found("fix")).toEqual(["/a", "/b"]);
    expect(await found(' PARSER  "lexer" 修复 (a+b')).toEqual(["/a"]);
    expect(await found("parser tokens")).toEqual([]);
  });

  it("renames open and closed conversations, and leaves them as they were", async () => {
    const store = new Store(scratch());
    const conversation = store.create("/a");
    const { id } = conversation.header;
    say(conversation, "hi");
    await store.rename(id, "First");
    say(conversation, "still open");
    store.close(id);
    await store.rename(id, " Second ");
    expect(await store.list("second")).toMatchObject([{ id, title: "Second" }]);
    expect(readdirSync(join(store.dir, "locks"))).toEqual([]);
  });

  it("deletes a conversation with its sub-agents and all their text", async () => {
    const store = new Store(scratch());
    const [parent, other] = [store.create("/a"), store.create("/b")];
    say(parent, "private words");
    say(store.create("/a", parent.header.id), "private words");
    say(other, "stays");
    await store.list();
    await store.delete(parent.header.id);
    expect(await store.list()).toMatchObject([{ id: other.header.id }]);
    const left = readdirSync(store.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(left.filter(({ name }) => !name.startsWith(other.header.id))).toEqual([]);
    expect(() => say(parent, "late")).toThrow(/was closed/);
    expect(logOf(store.dir, parent.header.id)).not.toExist();
  });

  it("rebuilds an index that is damaged or out of date", async () => {
    const store = new Store(scratch());
    const conversation = store.create("/a");
    const log = logOf(store.dir, conversation.header.id);
    say(conversation, "one");
    const backup = readFileSync(log);
    answer(conversation, "two");
    const listed = await store.list();
    writeFileSync(join(store.dir, "index", `${conversation.header.id}.json`), '{"listing":7');
    expect(await new Store(store.dir).list()).toEqual(listed);
    writeFileSync(log, backup);
    expect(await store.list()).toMatchObject([{ messages: 1, spend: [] }]);
  });
});

describe("Wrong figures: a day's spend", () => {
  it("counts each call once, across processes, sub-agents and deletions", async () => {
    const store = new Store(scratch());
    const elsewhere = new Store(store.dir);
    const parent = store.create("/a");
    const child = store.create("/a", parent.header.id);
    answer(parent, "a", 1);
    answer(child, "b", 20);
    parent.append({ type: "spend", source: "subagent", agent: child.header.id, charge: charge(20) });
    parent.append({ type: "spend", source: "summary", charge: charge(300) });
    expect(inputOf(await elsewhere.listChargesOn(Date.now()))).toBe(321);
    answer(elsewhere.create("/b"), "c", 4000);
    expect(inputOf(await store.listChargesOn(Date.now()))).toBe(4321);
    await store.delete(parent.header.id);
    rmSync(join(store.dir, "index"), { recursive: true });
    expect(inputOf(await elsewhere.listChargesOn(Date.now()))).toBe(4321);
  });

  it("splits at local midnight, and keeps prices and billed amounts apart", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date(2025, 0, 1, 23, 59) });
    onTestFinished(() => void vi.useRealTimers());
    const store = new Store(scratch());
    const conversation = store.create("/a");
    const prices = { input: 2, cacheRead: 1, cacheWrite: 2, output: 8, currency: "CNY" };
    answer(conversation, "late", 1);
    vi.advanceTimersByTime(120_000);
    for (const extra of [{}, { prices }, { billed: 1 }, { billed: 2 }, { prices }]) {
      conversation.append({ type: "spend", source: "summary", charge: { ...charge(10), ...extra } });
    }
    expect(await store.listChargesOn(Date.now())).toEqual([
      charge(10),
      { ...charge(20), prices },
      { ...charge(20), billed: 3 },
    ]);
    expect(await store.listChargesOn(Date.now() - 120_000)).toEqual([charge(1)]);
  });
});
