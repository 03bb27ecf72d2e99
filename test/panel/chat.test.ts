import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Store } from "../../src/conversation/store.ts";
import { LIMITS } from "../../src/limits.ts";
import { loadPage, startChat, until } from "./support.ts";
import { withdrawMessage } from "../../src/editor/chat-actions.ts";

const EDIT = { calls: [{ name: "edit_file", args: { path: "a.txt", old_string: "two", new_string: "2" } }] };

describe("an edit that waits in the panel and in the diff view", () => {
  async function waitingEdit() {
    const started = await startChat([EDIT]);
    const running = started.chat.send({ text: "Edit" });
    await until(() => expect(started.reviews).toHaveLength(1));
    return { ...started, running, file: () => readFileSync(join(started.root, "a.txt"), "utf8") };
  }

  it("takes the panel's answer, closes the view and ignores a later one", async () => {
    const { chat, reviews, running, file, server } = await waitingEdit();
    const [card] = loadPage(chat).approvals;
    const [review] = reviews;
    expect(card).toMatchObject({
      review: { files: [{ path: "a.txt", hunks: [{ diff: { text: " one\n-two\n+2" } }] }] },
    });
    chat.approvals.answer(card.id, { allow: false, reason: "Keep words" });
    await review.choose({}, "kept");
    await running;
    expect(reviews).toEqual([]);
    expect(file()).toBe("one\ntwo\n");
    expect(JSON.stringify(server.requests[1])).toContain("Keep words");
  });

  it("takes the view's answer and withdraws the panel's question", async () => {
    const { chat, reviews, running, file } = await waitingEdit();
    await reviews[0].choose({}, "kept");
    await running;
    expect(file()).toBe("one\n2\n");
    expect(loadPage(chat).approvals).toEqual([]);
  });

  it("is withdrawn from both by Stop", async () => {
    const { chat, reviews, running, file } = await waitingEdit();
    await Promise.all([chat.stop(), running]);
    expect([chat.approvals.pending.size, reviews, file()]).toEqual([0, [], "one\ntwo\n"]);
  });
});

describe("the window's conversation", () => {
  it("gives back a queued message with its attachments, and never sends it", async () => {
    const { chat, reviews, server } = await startChat([EDIT]);
    const running = chat.send({ text: "Edit" });
    await until(() => expect(reviews).toHaveLength(1));
    chat.draft.addMention({ kind: "path", path: "a.txt" });
    const queued = chat.send({ text: "Never mind" });
    await until(() => expect(chat.run?.queued).toMatchObject([{ text: "Never mind" }]));
    expect(withdrawMessage(chat, "Never mind"), "a queued message is withdrawn").toBe(true);
    expect(withdrawMessage(chat, "Edit"), "a sent message is withdrawn").toBe(false);
    expect(chat.draft.attachments).toEqual([{ kind: "path", path: "a.txt" }]);
    await reviews[0].choose({}, "kept");
    await Promise.all([running, queued]);
    expect(JSON.stringify(server.requests)).not.toContain("Never mind");
  });

  it("stays in plan mode when a new one starts", async () => {
    const { chat, reviews, server } = await startChat([EDIT]);
    (await chat.ensureSession()).setMode("plan");
    await chat.startNew();
    await chat.send({ text: "Edit" });
    expect(reviews).toEqual([]);
    expect(JSON.stringify(server.requests[1])).toContain("plan mode is read-only");
  });

  it("stores nothing for a change of mode before the first message", async () => {
    const { chat, store } = await startChat();
    chat.setMode("plan");
    expect([chat.mode, await store.list()]).toEqual(["plan", []]);
  });

  it("keeps an attached image over a reload", async () => {
    const { chat, openWindow } = await startChat();
    const image = { mediaType: "image/png", base64: "AAAA" };
    chat.draft.setAttachments([{ kind: "image", label: "shot.png", image }]);
    const page = loadPage(openWindow());
    await until(() =>
      expect(page.updates).toContainEqual({ type: "attachments", chips: [expect.objectContaining({ image })] }),
    );
  });

  it("names an attached file that is no image, and a refused one, instead of sending them", async () => {
    const { chat, root, server } = await startChat();
    const files = { "empty.png": "", "text.png": "Some words", ".env": "A=1" };
    for (const [path, text] of Object.entries(files)) writeFileSync(join(root, path), text);
    const running = chat.send({ text: "Look", mentions: Object.keys(files).map((path) => ({ kind: "path", path })) });
    await until(() => expect(chat.approvals.pending.size).toBe(1));
    chat.approvals.answerOldest({ allow: false });
    await running;
    expect(loadPage(chat).rows.flatMap((row) => (row.kind === "notice" ? row.text : []))).toEqual([
      expect.stringContaining("empty.png is empty, or is not a PNG"),
      expect.stringContaining("text.png is empty, or is not a PNG"),
      ".env was not attached: it was not allowed",
    ]);
    expect(JSON.stringify(server.requests)).not.toContain("image_url");
    const images = [{ label: "x.png", mediaType: "image/png", base64: btoa("words") }];
    await expect(chat.send({ text: "Look", images })).rejects.toThrow("x.png is empty");
  });

  it("is open again after a reload, with its pins", async () => {
    const { chat, openWindow } = await startChat();
    await chat.send({ text: "Remember" });
    chat.session!.pipeline.mark("pin", loadPage(chat).rows[0].id);
    const { rows } = loadPage(chat);
    await chat.dispose();
    const page = loadPage(openWindow());
    await until(() => expect(page.rows).toEqual(rows));
  });

  it("can be read while another window holds it, and resumed once that lets go", async () => {
    const { chat, store } = await startChat();
    await chat.send({ text: "Shared" });
    const id = chat.currentId!;
    await chat.startNew();
    const other = new Store(store.dir);
    await other.open(id);
    await chat.open(id);
    expect(chat.session).toBeUndefined();
    expect(chat.readOnly).toMatchObject({ canResume: true });
    expect(loadPage(chat).rows[0]).toMatchObject({ body: { text: "Shared" } });
    other.close(id);
    await chat.open(id);
    expect(chat.session?.conversation.header.id).toBe(id);
  });

  it("keeps the attachments of a message that is refused, and sends them with the next", async () => {
    const { chat, server } = await startChat();
    chat.draft.addMention({ kind: "path", path: "a.txt" });
    await expect(chat.send({ text: "x".repeat(LIMITS.messageBytes + 1) })).rejects.toThrow(/MB/);
    await chat.send({ text: "Read it" });
    expect(JSON.stringify(server.requests[0])).toContain("one\\ntwo");
    expect(chat.draft.attachments).toEqual([]);
  });
});
