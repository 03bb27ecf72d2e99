import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished } from "vitest";
import { deleteConversation } from "../../src/changes/delete.ts";
import { Recorder } from "../../src/changes/recorder.ts";
import { call, calling, command, inTurn, rigFor, until, wholeText, write } from "../agent/support/helpers.ts";
import { commandLine } from "../cli/support.ts";
import { workbench } from "../tools/workbench.ts";
import { contentsOf, filesUnder, ticked, undoRun } from "./support.ts";

const DONE = { text: "Done." };
const edit = (path: string, old_string: string, new_string: string) =>
  call("edit_file", { path, old_string, new_string });
const countReplies = (request: any) => request.messages.filter(({ role }) => role === "assistant").length;

describe("two runs on one file", () => {
  it("lose none of each other's edits, from two processes", async () => {
    const EDITS = 40;
    const rows = Array.from({ length: 2 * EDITS }, (_, at) => `row ${at};\n`).join("");
    const waiting: (() => void)[] = [];
    const cli = await commandLine(
      async (request) => {
        const step = countReplies(request);
        if (step === EDITS) return DONE;
        // Both get each reply at the same moment.
        await new Promise<void>((resolve) => waiting.push(resolve) === 2 && waiting.splice(0).forEach((go) => go()));
        const row = 2 * step + Number(wholeText(request).includes("Odd rows"));
        return calling(edit("a", `row ${row};`, `done ${row};`));
      },
      { a: rows },
    );
    await Promise.all(["Odd rows", "Even rows"].map((task) => cli.spawn(task, "--yes", "--preset", "off")));
    expect(cli.read("a")).toBe(rows.replaceAll("row", "done"));
  });

  it("do not undo what the other edited while a command ran", async () => {
    const waits = command("echo three >> a; echo started; until grep -q other a; do sleep 0.05; done");
    const rig = await rigFor({
      checkpoints: true,
      files: { a: "one\ntwo\n" },
      respond: (request) =>
        countReplies(request) > 0
          ? DONE
          : calling(wholeText(request).includes("Wait") ? waits : edit("a", "one", "other")),
    });
    const running = rig.send("Wait");
    await until(() => rig.live.some(({ type }) => type === "tool-output"));
    const other = rig.openOther();
    onTestFinished(() => other.dispose());
    await other.send({ text: "Edit" });
    await undoRun(rig.session.changes!, (await running).id);
    expect(contentsOf(rig.project)).toEqual({ a: "other\ntwo\n" });
  });
});

describe("a reply's edits", () => {
  it("go in although a neighbour is malformed or cannot be written", async () => {
    const calls = [edit("a", "old", "new"), call("edit_file", {}), edit("locked", "old", "new"), write("b", "new")];
    const rig = await rigFor({ files: { a: "old", locked: "old" }, respond: inTurn(calling(...calls)) });
    chmodSync(join(rig.project, "locked"), 0o444);
    await rig.send("Go");
    expect(rig.events("result").map(({ failure }) => failure)).toEqual([
      undefined,
      "bad-arguments",
      "error",
      undefined,
    ]);
    expect(contentsOf(rig.project)).toEqual({ a: "new", locked: "old", b: "new" });
  });

  it("are handed to the step after writing, whose rewrite and words follow them", async () => {
    const { call: run, disk } = workbench(
      { a: "old" },
      { approvals: "edits" },
      {
        afterWrite: async ([file]) => {
          writeFileSync(file.absolutePath, file.text.toUpperCase());
          return (await file.reread()) === "NEW" ? [`Formatted ${file.name}.`] : [];
        },
      },
    );
    expect((await run("edit_file", edit("a", "old", "new").args as object)).text).toMatch(
      /^Edited a.*\nFormatted a\.$/,
    );
    expect(disk("a")).toBe("NEW");
  });
});

it("gives each file that the present task changed, as it was before that task", async () => {
  const rig = await rigFor({
    checkpoints: true,
    files: { a: "first", b: "kept", c: "untouched" },
    respond: inTurn(
      calling(edit("a", "first", "second")),
      DONE,
      calling(edit("a", "second", "third"), command("mv b d")),
    ),
  });
  await rig.send("One");
  await rig.send("Two");
  const recorder = new Recorder(rig.session.conversation, {
    checkpoints: rig.session.changes!.checkpoints,
    scratch: "",
    isUnasked: () => false,
  });
  const texts = (await recorder.readEarlierState()).files.map(({ path, before }) => [path, before?.toString()]);
  expect(Object.fromEntries(texts)).toEqual({ a: "second", b: "kept", d: undefined });
});

it("deletes a conversation's copies of files with it, but not those that another conversation needs", async () => {
  const rig = await rigFor({
    checkpoints: true,
    files: { a: "only in the first", shared: "in both" },
    respond: inTurn(calling(command("echo later > a")), DONE, calling(command("rm shared"))),
  });
  const listCopies = () =>
    filesUnder(join(rig.store.dir, "checkpoints/objects")).map((path) => gunzipSync(readFileSync(path)).toString());
  await rig.send("First");
  const first = rig.session.conversation.header.id;
  await rig.startNew();
  await rig.send("Second");
  expect(listCopies()).toContain("only in the first");

  await deleteConversation(rig.store, first);
  expect(listCopies()).not.toContain("only in the first");
  const [{ id }] = rig.events("user");
  await rig.session.changes!.restore(id, ticked((await rig.session.changes!.plan(id)).steps), false);
  expect(contentsOf(rig.project)).toEqual({ a: "later\n", shared: "in both" });

  const second = rig.session.conversation.header.id;
  await rig.startNew();
  await deleteConversation(rig.store, second);
  expect(filesUnder(join(rig.store.dir, "checkpoints")).filter((path) => !path.endsWith("pruned"))).toEqual([]);
});
