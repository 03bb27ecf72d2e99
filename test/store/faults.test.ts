import { execa } from "execa";
import fc from "fast-check";
import { once } from "node:events";
import {
  appendFileSync,
  chmodSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { View } from "../../src/context/view/view.ts";
import { Store } from "../../src/conversation/store.ts";
import { Lock } from "../../src/conversation/store/lock.ts";
import { answer, logOf, programWithStore, say, scratch } from "./support.ts";

function saved(dir = scratch()) {
  const store = new Store(dir);
  const conversation = store.create("/project");
  const { id } = conversation.header;
  conversation.append({ type: "mark", action: "pin", target: say(conversation, "永远不要提交").id });
  answer(conversation, "Understood", 70);
  say(conversation, "Go on");
  store.close(id);
  return { store, id, log: logOf(dir, id), events: conversation.events };
}

const damagedBytes = (dir: string) =>
  Buffer.concat(
    readdirSync(join(dir, "conversations"))
      .filter((name) => name.endsWith(".damaged"))
      .map((name) => readFileSync(join(dir, "conversations", name))),
  );

describe("Lost history", () => {
  it("reports a store whose path is a file, and does not list it as empty", async () => {
    const file = join(scratch(), "store");
    writeFileSync(file, "");
    await expect(new Store(file).list()).rejects.toThrow(/ENOTDIR/);
  });

  it("recovers a cut log with its pins and costs, without an index, in two windows", async () => {
    const dir = scratch();
    const [cut, ...whole] = [saved(dir), saved(dir), saved(dir)];
    await cut.store.list();
    const bytes = readFileSync(cut.log).subarray(0, -30);
    writeFileSync(cut.log, bytes);
    rmSync(join(dir, "index"), { recursive: true });

    const [first, second] = [new Store(dir), new Store(dir)];
    expect((await Promise.all([first.list(), second.list()])).map((list) => list.length)).toEqual([3, 3]);
    expect(readFileSync(cut.log)).toEqual(bytes);
    const conversation = await first.open(cut.id);
    expect(conversation.events).toEqual([...cut.events.slice(0, -1), expect.objectContaining({ type: "notice" })]);
    expect(new View(conversation.events).findState(0)).toBe("pinned");
    expect((await second.listChargesOn(Date.now())).map(({ usage }) => usage.input)).toEqual([70, 70, 70]);
    expect(damagedBytes(dir)).toEqual(bytes.subarray(bytes.lastIndexOf("\n") + 1));

    await expect(second.open(cut.id)).rejects.toThrow(/open in another window/);
    say(conversation, "Go on");
    expect((await second.read(cut.id)).events).toEqual(conversation.events);
    for (const { id, events } of whole) expect((await second.open(id)).events).toEqual(events);
  });

  it("keeps every byte and every record before the damage, wherever that is", async () => {
    const damage = fc.record({ at: fc.nat(), junk: fc.uint8Array({ maxLength: 20 }), cut: fc.boolean() });
    const property = fc.asyncProperty(damage, async ({ at, junk, cut }) => {
      const { store, id, log, events } = saved();
      const good = readFileSync(log);
      const headerBytes = good.indexOf("\n") + 1;
      const before = good.subarray(0, headerBytes + (at % (good.length - headerBytes)));
      const bytes = Buffer.concat([before, junk, cut ? Buffer.alloc(0) : good.subarray(before.length)]);
      writeFileSync(log, bytes);

      const conversation = await store.open(id);
      say(conversation, "After");
      store.close(id);
      const intact = before.toString().split("\n").length - 2;
      expect(conversation.events.slice(0, intact)).toEqual(events.slice(0, intact));
      expect((await store.read(id)).events).toEqual(conversation.events);
      const tail = damagedBytes(store.dir);
      const head = bytes.subarray(0, bytes.length - tail.length);
      expect(Buffer.concat([head, tail])).toEqual(bytes);
      const kept = head.toString().trimEnd();
      expect(readFileSync(log, "utf8").slice(0, kept.length)).toBe(kept);
    });
    await fc.assert(property, { seed: 7, numRuns: 100 });
  });

  it.each([
    ["of the wrong shape", '{"id":4,"at":1,"type":"reply","parts":"x"}\n'],
    ["out of order", '{"id":9,"at":1,"type":"title","text":"x"}\n'],
    ["of zeros, as after a power cut", "\0".repeat(4096)],
  ])("sets aside a record %s", async (_, record) => {
    const { store, id, log, events } = saved();
    appendFileSync(log, record);
    expect((await store.open(id)).events.slice(0, -1)).toEqual(events);
    expect(damagedBytes(store.dir).toString()).toBe(record);
  });

  it("reads a log that an editor saved with a BOM, CRLF, blank lines and no last break", async () => {
    const { store, id, log, events } = saved();
    writeFileSync(log, `\uFEFF${readFileSync(log, "utf8").trim().replaceAll("\n", "\r\n\r\n")}`);
    const conversation = await store.open(id);
    expect(conversation.events).toEqual(events);
    say(conversation, "More");
    expect((await store.read(id)).events).toEqual(conversation.events);
  });

  it.each([
    ["newer", (text: string) => text.replace('"version":3', '"version":4'), /newer version/],
    ["newer", (text: string) => `${text}{"id":4,"at":1,"type":"format","version":4}\n`, /newer version/],
    ["newer", (text: string) => `${text}{"id":4,"at":1,"type":"hologram"}\n`, /newer version/],
    ["damaged", (text: string) => text.slice(5), /not a Tokenfold header/],
    ["damaged", () => "", /not a Tokenfold header/],
  ])("lists a %s log, refuses to open it and leaves it alone", async (kind, change, message) => {
    const { store, id, log } = saved();
    const text = change(readFileSync(log, "utf8"));
    writeFileSync(log, text);
    await expect(store.open(id)).rejects.toMatchObject({ kind, message: expect.stringMatching(message) });
    expect(await store.list()).toMatchObject([{ id, problem: expect.stringMatching(message) }]);
    expect(readFileSync(log, "utf8")).toBe(text);
    expect(readdirSync(join(store.dir, "locks"))).toEqual([]);
  });
});

describe("Lost history: the lock", () => {
  it("keeps a second process out until the first is killed", async () => {
    const { store, id, events } = saved();
    const program = await programWithStore(`
      await new Store(process.argv[2]).open(process.argv[3]);
      console.log("open");
      process.stdin.resume();`);
    const holder = execa("node", [program, store.dir, id], { reject: false });
    onTestFinished(() => void holder.kill("SIGKILL"));
    await once(holder.stdout, "data");

    const refusal = { kind: "locked", message: expect.stringContaining(`process ${holder.pid}`) };
    await expect(store.open(id)).rejects.toMatchObject(refusal);
    await expect(store.delete(id)).rejects.toMatchObject(refusal);
    expect((await store.read(id)).events).toEqual(events);
    holder.kill("SIGKILL");
    await holder;
    expect((await store.open(id)).events).toEqual(events);
  });

  it("waits for a window that is still closing", async () => {
    const { store, id } = saved();
    const old = await store.open(id);
    const opening = new Store(store.dir).open(id);
    say(old, "Last words");
    store.close(id);
    expect((await opening).events).toEqual(old.events);
  });

  it.each([
    ["whose process id was reused", JSON.stringify({ pid: process.pid, host: hostname() })],
    ["of another machine", JSON.stringify({ pid: 1, host: "elsewhere" })],
    ["that was never filled in", ""],
  ])("takes a silent lock %s", async (_, claim) => {
    const { store, id, events } = saved();
    const lock = join(store.dir, "locks", id);
    writeFileSync(lock, claim);
    const lastBeat = new Date(Date.now() - 9500);
    utimesSync(lock, lastBeat, lastBeat);
    expect((await store.open(id)).events).toEqual(events);
  });

  it("leaves a lapsed lock to the waiter that is already taking it over", async () => {
    const lock = join(saved().store.dir, "locks", "shared");
    const faster = new Lock(`${lock}.takeover`);
    writeFileSync(lock, "");
    utimesSync(lock, 0, 0);
    const slower = Lock.acquire(lock, -Infinity);
    rmSync(lock);
    const taken = new Lock(lock);
    faster.release();
    await expect(slower).rejects.toMatchObject({ kind: "locked" });
    expect(taken.isHeld).toBe(true);
    taken.release();
  });

  it("stops a window that lost its lock from writing over the new owner", async () => {
    const { store, id } = saved();
    const asleep = await store.open(id);
    rmSync(join(store.dir, "locks", id));
    const other = new Store(store.dir);
    const awake = await other.open(id);
    expect(() => say(asleep, "Stale")).toThrow(/Open it again/);
    say(awake, "Fresh");
    other.close(id);
    expect((await store.open(id)).events).toEqual(awake.events);
  });

  it("does not append to a log that another program cut", async () => {
    const { store, id, log } = saved();
    const conversation = await store.open(id);
    truncateSync(log, readFileSync(log).length - 5);
    expect(() => say(conversation, "More")).toThrow(/Open it again/);
  });
});

describe.skipIf(process.platform === "win32")("a store that cannot be written", () => {
  it("says that the disk is full, and keeps the log whole", async () => {
    const { store, id, events } = saved();
    const program = await programWithStore(`
      const conversation = await new Store(process.argv[2]).open(process.argv[3]);
      try {
        conversation.append({ type: "user", text: "x".repeat(100_000), tokens: 1 });
      } catch (error) {
        console.log(error.kind, error.message);
      }
      conversation.append({ type: "user", text: "Fits", tokens: 1 });`);
    // A limit on file size makes the kernel take part of a write and refuse the rest, as a full disk does.
    const { stdout } = await execa("sh", ["-c", 'ulimit -f 16 && exec node "$@"', "sh", program, store.dir, id]);
    expect(stdout).toMatch(/^full There is no room left.*free some disk space/);
    expect((await store.open(id)).events).toEqual([...events, expect.objectContaining({ text: "Fits" })]);
  });

  it("says that it is read-only, and can still be listed and read", async () => {
    const { store, id, log } = saved();
    const program = await programWithStore(`
      // Permissions do not bind root.
      if (process.getuid() === 0) process.setuid(65534);
      const [dir, id] = process.argv.slice(2);
      const store = new Store(dir);
      const report = (error) => console.log(error.kind, error.message);
      await store.open(id).catch(report);
      await (async () => store.create("/a").append({ type: "title", text: "x" }))().catch(report);
      console.log((await store.list()).length, (await store.read(id)).events.length);`);
    const folders = [store.dir, join(store.dir, "locks"), join(store.dir, "conversations")];
    for (const path of [log, ...folders]) chmodSync(path, 0o555);
    onTestFinished(() => folders.forEach((path) => chmodSync(path, 0o700)));
    const { stdout } = await execa("node", [program, store.dir, id]);
    const refusal = expect.stringMatching(/^read-only .* is read-only.*make it writable/);
    expect(stdout.split("\n")).toEqual([refusal, refusal, "1 4"]);
  });
});
