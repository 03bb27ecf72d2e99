import fc from "fast-check";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Chat } from "../../src/editor/chat.ts";
import { applyHunks, findHunks } from "../../src/changes/merge.ts";
import { Review } from "../../src/changes/review.ts";
import { LIMITS } from "../../src/limits.ts";
import { splitAfterBreaks } from "../../src/text.ts";
import { contentsOf, put } from "../changes/support.ts";
import { loadPage, startChat, until } from "./support.ts";
import { restoreChat, showChanges } from "../../src/editor/chat-actions.ts";

const numbered = (count: number) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join("");
const texts = fc.string({
  unit: fc.constantFrom("a\n", "b\n", "c\r\n", "d\ne\nf\ng\n", "\n", "\uFEFF", "x"),
  maxLength: 30,
});

describe("hunks", () => {
  it("give the new text when all are kept, the old when none is, and their lines in whatever is left open", async () => {
    const choices = fc.infiniteStream(fc.constantFrom("open", "kept", "dropped"));
    const property = fc.asyncProperty(texts, texts, choices, async (before, after, picks) => {
      expect(applyHunks(splitAfterBreaks(before), findHunks(splitAfterBreaks(before), splitAfterBreaks(after)))).toBe(
        after,
      );
      const review = new Review([{ path: "a", absolutePath: "/a", before, after }]);
      const [file] = review.files;
      expect([file.settled(), file.outcome()]).toEqual([before, after]);
      for (const hunk of file.hunks.keys()) await review.choose({ file: 0, hunk }, picks.next().value);
      const lines = splitAfterBreaks(file.outcome()!);
      for (const { hunk, from, to } of file.openHunks()) expect(lines.slice(from, to)).toEqual(file.hunks[hunk].lines);
      await review.choose({}, "dropped");
      expect(file.outcome()).toBe(file.settled());
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it("become one past the limit, which still leaves the same start and end alone", () => {
    const before = splitAfterBreaks(numbered(LIMITS.mergedLines * 2));
    const after = before.map((line, at) => (at % 2 === 1 && at < before.length - 1 ? `new ${line}` : line));
    const hunks = findHunks(before, after);
    expect(hunks).toMatchObject([{ from: 1, to: before.length - 2 }]);
    expect(applyHunks(before, hunks)).toBe(after.join(""));
  });
});

const edit = (path: string, old_string: string, new_string: string) => ({
  name: "edit_file",
  args: { path, old_string, new_string },
});
const CALLS = [
  edit("long.txt", "line 2\n", "second\n"),
  { name: "write_file", args: { path: "new.txt", content: "draft\n" } },
  edit("a.txt", "absent", "x"),
  edit("long.txt", "line 11\n", "eleventh\n"),
  edit("new.txt", "draft", "final"),
  edit("a.txt", "two", "2"),
];

async function startChange(approvals: "ask" | "all", calls: { name: string; args: object }[] = CALLS) {
  const started = await startChat([{ calls }]);
  const { chat, root, server, settings } = started;
  settings.rights.approvals = approvals;
  writeFileSync(join(root, "long.txt"), numbered(12), { mode: 0o755 });
  const running = chat.send({ text: "Change" });
  const review = await until(() => {
    const found = chat.afterRun!.review ?? [...chat.approvals.pending.values()][0]?.review;
    expect(found).toBeDefined();
    return found!;
  });
  return {
    ...started,
    running,
    review,
    part: (path: string, hunk?: number) => ({
      file: review.files.findIndex(({ change }) => change.path === path),
      hunk,
    }),
    file: (name: string) => (existsSync(join(root, name)) ? readFileSync(join(root, name), "utf8") : undefined),
    results: (): string[] =>
      server.requests
        .at(-1)
        .messages.filter(({ role }) => role === "tool")
        .map(({ content }) => content),
  };
}

/** A run for each list of calls. `run` starts the next, and returns the review after it. */
async function startRuns(...runs: { name: string; args: object }[][]) {
  const started = await startChat(runs.flatMap((calls) => [{ calls }, { text: "Done." }]));
  const { chat, root, settings } = started;
  settings.rights.approvals = "edits";
  put(root, "long.txt", numbered(40));
  async function run() {
    await chat.send({ text: "Change" });
    await until(() => expect(chat.afterRun!.review).toBeDefined());
    return chat.afterRun!.review!;
  }
  return { ...started, run };
}

/** The new text of each hunk in the review, by file. */
const undecidedIn = ({ afterRun: { review } }: Chat) =>
  review &&
  Object.fromEntries(
    review.files.map(({ change, hunks }) => [change.path, hunks.map(({ lines }) => lines.join("").trim())]),
  );

describe("a reply's edits", () => {
  it("are one question, in which later calls build on earlier ones and a failed one has no part", async () => {
    const { chat, running, file, results } = await startChange("ask");
    const [card, ...others] = loadPage(chat).approvals;
    expect(others).toEqual([]);
    expect(card).toMatchObject({
      review: {
        files: [
          { path: "long.txt", hunks: [{ line: 2 }, { line: 11 }] },
          { path: "new.txt", state: "new", hunks: [{ diff: { text: "+final" } }] },
          { path: "a.txt", hunks: [{ added: 1, removed: 1 }] },
        ],
      },
    });
    expect([file("long.txt"), file("new.txt")]).toEqual([numbered(12), undefined]);
    chat.approvals.answer(card.id, { allow: true });
    await running;
    const unasked = await startChange("all");
    expect(["long.txt", "new.txt", "a.txt"].map(file)).toEqual(["long.txt", "new.txt", "a.txt"].map(unasked.file));
    expect(results()).toEqual(unasked.results());
  });

  it("are kept by file and by hunk, and the model is told exactly what is in each file", async () => {
    const { chat, running, review, part, file, results } = await startChange("ask");
    await review.choose(part("long.txt", 0), "dropped");
    await review.choose(part("new.txt"), "dropped");
    chat.approvals.answerOldest({ allow: true });
    await running;
    expect([file("long.txt"), file("new.txt"), file("a.txt")]).toEqual([
      numbered(12).replace("line 11\n", "eleventh\n"),
      undefined,
      "one\n2\n",
    ]);
    expect(results()).toEqual([
      expect.stringMatching(/kept only a part.*long\.txt/),
      expect.stringMatching(/rejected.*new\.txt/),
      expect.not.stringContaining("user"),
      expect.stringMatching(/-second\n\+line 2/),
      expect.stringMatching(/rejected.*new\.txt/),
      expect.stringMatching(/^Edited a\.txt/),
    ]);
  });

  it("keep the user's choices where the user types in one of the files before the last choice", async () => {
    const { root, running, review, part, file } = await startChange("ask");
    await review.choose(part("new.txt"), "dropped");
    await review.choose(part("long.txt", 0), "dropped");
    put(root, "long.txt", `mine\n${numbered(12)}`);
    await review.choose({}, "kept");
    await running;
    expect(["long.txt", "new.txt", "a.txt"].map(file)).toEqual([
      `mine\n${numbered(12).replace("line 11\n", "eleventh\n")}`,
      undefined,
      "one\n2\n",
    ]);
  });

  it("are all refused by one no, whose reason is sent once", async () => {
    const { chat, running, file, results } = await startChange("ask");
    chat.approvals.answerOldest({ allow: false, reason: "Use a table" });
    await running;
    expect([file("long.txt"), file("new.txt")]).toEqual([numbered(12), undefined]);
    expect(results().filter((text) => text.includes("did not approve"))).toHaveLength(5);
    expect(results().filter((text) => text.includes("Use a table"))).toHaveLength(1);
  });
});

describe("the review after a run", () => {
  it("undoes and redoes by hunk around the user's later lines, and tells the model", async () => {
    const { chat, root, review, part, file, server } = await startChange("all");
    const changed = `${file("long.txt")!.replace("line 6\n", "mine\n")}`;
    writeFileSync(join(root, "long.txt"), changed);
    await review.choose(part("long.txt", 0), "dropped");
    expect(file("long.txt")).toBe(changed.replace("second", "line 2"));
    await review.choose({}, "dropped");
    expect([file("long.txt"), file("new.txt")]).toEqual([numbered(12).replace("line 6\n", "mine\n"), undefined]);
    await review.choose({}, "open");
    expect([file("long.txt"), file("new.txt")]).toEqual([changed, "final\n"]);
    expect(statSync(join(root, "long.txt")).mode & 0o100).not.toBe(0);

    await review.choose(part("a.txt"), "dropped");
    expect(loadPage(chat).rows.at(-1)).toMatchObject({ kind: "restore", files: ["a.txt"], canUndo: true });
    await chat.send({ text: "Go on" });
    expect(JSON.stringify(server.requests.at(-1))).toMatch(/changed these files[^"]*new\.txt.*undid[^"]*a\.txt/);
    await until(() => expect(undecidedIn(chat)).toEqual({ "long.txt": ["second", "eleventh"], "new.txt": ["final"] }));
  });

  it("covers what is undecided over a stop, a question and a reload, until it is kept", async () => {
    const { chat, openWindow, root, settings } = await startChat([
      { calls: [edit("a.txt", "two", "2")] },
      { calls: [{ name: "run_command", args: { command: "sleep 60" } }] },
      { calls: [CALLS[1]] },
    ]);
    settings.rights.approvals = "all";
    const running = chat.send({ text: "Change" });
    await until(() => expect(chat.conversation?.events.at(-1)).toMatchObject({ cause: "program" }));
    await Promise.all([chat.stop(), running]);
    await until(() => expect(undecidedIn(chat)).toEqual({ "a.txt": ["2"] }));
    const resumed = chat.session!.resume();
    expect(chat.afterRun!.review).toBeUndefined();
    const stop = await resumed;
    await chat.send({ text: "Why did you do that?" });
    const both = { "a.txt": ["2"], "new.txt": ["draft"] };
    await until(() => expect(undecidedIn(chat)).toEqual(both));
    expect(await chat.afterRun!.begin(chat.session!, stop.id)).toBe(chat.afterRun!.review);

    await chat.dispose();
    const reloaded = openWindow();
    await until(() => expect(undecidedIn(reloaded)).toEqual(both));
    await reloaded.afterRun!.review!.choose({}, "dropped");
    expect(contentsOf(root)).toEqual({ "a.txt": "one\ntwo\n" });
    await reloaded.afterRun!.review!.choose({}, "open");
    reloaded.afterRun!.end();
    await reloaded.send({ text: "Thanks" });
    await showChanges(reloaded, stop.id);
    expect(undecidedIn(reloaded)).toEqual({ "new.txt": ["draft"] });
  });

  it("leaves out what was kept, undone, approved or restored, and nothing else", async () => {
    const row = (line: number) => edit("long.txt", `line ${line}\n`, `agent ${line}\n`);
    const { chat, run, settings } = await startRuns([row(2), row(8), row(14)], [row(20)], [row(26)], [row(32)]);
    const review = await run();
    await review.choose({ file: 0, hunk: 0 }, "kept");
    await review.choose({ file: 0, hunk: 1 }, "dropped");
    await run();
    expect(undecidedIn(chat)).toEqual({ "long.txt": ["agent 14", "agent 20"] });

    await run();
    const restores = chat.session!.changes!;
    const { id } = chat.conversation!.events.findLast(({ type }) => type === "user")!;
    const { event } = await restores.restore(id, (await restores.plan(id)).steps, false);
    await until(() => expect(undecidedIn(chat)).toEqual({ "long.txt": ["agent 14", "agent 20"] }));
    await restores.undo(event!.id, (await restores.planUndo(event!.id)).steps);

    settings.rights.approvals = "ask";
    const asking = run();
    await until(() => expect(chat.approvals.pending.size).toBe(1));
    chat.approvals.answerOldest({ allow: true });
    await asking;
    expect(undecidedIn(chat)).toEqual({ "long.txt": ["agent 14", "agent 20", "agent 26"] });
  });

  it("undoes nothing that the user wrote between two runs, even over the agent's lines", async () => {
    const { root, run } = await startRuns(
      [CALLS[0], CALLS[1], CALLS[3]],
      [edit("long.txt", "line 20\n", "twentieth\n"), CALLS[4]],
    );
    await run();
    put(root, "long.txt", contentsOf(root)["long.txt"].replace("second", "second, and mine"));
    put(root, "new.txt", "draft\nmine\n");
    await (await run()).choose({}, "dropped");
    expect(contentsOf(root)).toMatchObject({
      "long.txt": numbered(40).replace("line 2\n", "second, and mine\n"),
      "new.txt": "draft\nmine\n",
    });
  });

  it("leaves a file whose changed lines the user has changed again, and says so", async () => {
    const { root, review, file } = await startChange("all");
    writeFileSync(join(root, "a.txt"), "one\nmine\n");
    writeFileSync(join(root, "new.txt"), "final\nand mine\n");
    await expect(review.choose({}, "dropped")).rejects.toThrow(/a\.txt, new\.txt|new\.txt, a\.txt/);
    expect(["a.txt", "new.txt", "long.txt"].map(file)).toEqual(["one\nmine\n", "final\nand mine\n", numbered(12)]);
  });

  it("undoes what a command made along with the edits, binary or not", async () => {
    const command = `node -e "fs.writeFileSync('made.bin', Buffer.from([255, 0, 254]))"`;
    const { review, file } = await startChange("all", [CALLS[0], { name: "run_command", args: { command } }]);
    await review.choose({}, "dropped");
    expect([file("long.txt"), file("made.bin")]).toEqual([numbered(12), undefined]);
  });

  it("undoes a line between two that the user has typed on", async () => {
    const { root, review, file } = await startChange("all", [CALLS[0]]);
    const typed = (text: string) => text.replace("line 1\n", "mine\n").replace("line 3\n", "also mine\n");
    put(root, "long.txt", typed(file("long.txt")!));
    await review.choose({}, "dropped");
    expect(file("long.txt")).toBe(typed(numbered(12)));
  });

  it("lists a file again once its undo is undone", async () => {
    const { chat, review, part } = await startChange("all");
    await review.choose(part("a.txt"), "dropped");
    const { id } = chat.conversation!.events.findLast(({ type }) => type === "restore")!;
    const changes = chat.session!.changes!;
    await changes.undo(id, (await changes.planUndo(id)).steps);
    await until(() => expect(undecidedIn(chat)).toMatchObject({ "a.txt": ["2"], "new.txt": ["final"] }));
  });

  it("lists a change that was brought in from a copy, which is merged once", async () => {
    const { chat, root } = await startChat();
    await chat.send({ text: "Hello" });
    put(root, "a.txt", "mine\none\ntwo\n");
    const [before, after] = ["one\ntwo\n", "one\ntwo\nthree\n"].map((text) => Buffer.from(text));
    const bringIn = () =>
      chat.session!.changes!.bringIn("Worktree", [{ path: "a.txt", absolutePath: join(root, "a.txt"), before, after }]);
    expect([await bringIn(), await bringIn()]).toEqual([["a.txt"], []]);
    await until(() => expect(undecidedIn(chat)).toEqual({ "a.txt": ["three"] }));
    await chat.afterRun.review!.choose({}, "dropped");
    expect(contentsOf(root)).toEqual({ "a.txt": "mine\none\ntwo\n" });
  });
});

it("leaves too many generated files to the plain diff, and still offers the edits", async () => {
  const command = `node -e "for (let n = 0; n <= ${LIMITS.reviewedFiles}; n++) fs.writeFileSync(n + '.txt', 'x')"`;
  const { chat, settings } = await startChat([{ calls: [CALLS[5], { name: "run_command", args: { command } }] }]);
  settings.rights.approvals = "all";
  const stop = await chat.send({ text: "Generate" });
  expect(loadPage(chat).rows.at(-1)).toMatchObject({ changedFiles: true });
  expect(await chat.afterRun!.begin(chat.session!, stop!.id)).toBeUndefined();
  expect(undecidedIn(chat)).toEqual({ "a.txt": ["2"] });
});

it("attaches a message's image again when a restore takes the message back", async () => {
  const { chat } = await startChat();
  const base64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const attachment = { kind: "image", label: "Pasted", image: { mediaType: "image/png", base64 } } as const;
  chat.draft.setAttachments([attachment]);
  await chat.send({ text: "Look" });
  // It stands in for the editor's dialogs.
  chat.services.restore = (session, id) => session.changes!.restore(id, [], true).then(() => undefined);
  expect(await restoreChat(chat, chat.conversation!.events.find(({ type }) => type === "user")!.id)).toBe("Look");
  expect(chat.draft.attachments).toEqual([attachment]);
});

it("returns a restored message as it was typed, and nothing where the conversation stays", async () => {
  const { chat, root } = await startChat();
  mkdirSync(join(root, ".claude/commands"), { recursive: true });
  writeFileSync(join(root, ".claude/commands/fix.md"), "Fix issue $ARGUMENTS.");
  await chat.send({ text: "/fix 77" });
  const message = chat.conversation!.events.find((event) => event.type === "user")!;
  expect(message.text).toContain("Fix issue 77.");
  const restore = (withConversation: boolean) => {
    chat.services.restore = (session, id) => session.changes!.restore(id, [], withConversation).then(() => undefined);
    return restoreChat(chat, message.id);
  };
  expect(await restore(false)).toBeUndefined();
  expect(await restore(true)).toBe("/fix 77");
});
