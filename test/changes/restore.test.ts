import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { listUndoableRestores } from "../../src/changes/spans.ts";
import { analyseCommand } from "../../src/shell/analysis.ts";
import { call, calling, command, inTurn, rigFor, textsOf, until, wholeText, write } from "../agent/support/helpers.ts";
import type { RigOptions } from "../agent/support/rig.ts";
import { contentsOf, put, StandInEditor, ticked } from "./support.ts";

const DONE = { text: "Done." };
const edit = (path: string, old_string: string, new_string: string) =>
  call("edit_file", { path, old_string, new_string });

/** The real loop with checkpoints on, driven by a scripted model. Turns count from 0, over all that were sent. */
async function runWith(options: RigOptions) {
  const editor = new StandInEditor();
  const rig = await rigFor({ editor: () => editor, ...options, checkpoints: true });
  const restores = () => rig.session.changes!;
  const idOf = (turn: number) => rig.events("user")[turn].id;
  const plan = (turn: number) => restores().plan(idOf(turn));
  return {
    rig,
    editor,
    plan,
    files: () => contentsOf(rig.project),
    at: (path: string) => join(rig.project, path),
    list: async (turn: number) => (await plan(turn)).steps.map(({ path, doubt }) => [path, doubt ?? "ticked"]),
    async restore(turn: number, { all = false, rewinds = false } = {}) {
      const { steps } = await plan(turn);
      return restores().restore(idOf(turn), all ? steps : ticked(steps), rewinds);
    },
    async undo() {
      const [{ id }] = listUndoableRestores(rig.session.conversation.events);
      return restores().undo(id, ticked((await restores().planUndo(id)).steps));
    },
    async changes() {
      const files = await restores().listRun(rig.events("stop").at(-1)!.id);
      const readSides = ({ absolutePath, before, after }) =>
        Promise.all([before, after].map((side) => restores().checkpoints.files.readText(absolutePath, side)));
      return Promise.all(files.map(async (file) => [file.path, ...(await readSides(file))]));
    },
  };
}

describe("the user's work", () => {
  it("stays where it was unsaved during the edit, or typed after it, and is not called the agent's", async () => {
    const run = await runWith({ files: { a: "one\ntwo\n" }, respond: inTurn(calling(edit("a", "two", "2"))) });
    run.editor.type(run.at("a"), (text) => `before\n${text}`);
    await run.rig.send("Go");
    run.editor.type(run.at("a"), (text) => `${text}after\n`);
    expect(await run.changes()).toEqual([["a", "before\none\ntwo\n", "before\none\n2\n"]]);
    await run.restore(0);
    expect(run.files()).toEqual({ a: "before\none\ntwo\nafter\n" });
  });

  it("stays where it was saved between two edits, during an approval", async () => {
    const run = await runWith({
      files: { a: "one\ntwo\nthree\n" },
      rights: { approvals: "ask" },
      respond: inTurn(calling(edit("a", "one", "1")), calling(edit("a", "three", "3"))),
      answer() {
        if (run.rig.asked.length === 2) put(run.rig.project, "a", "1\nmine\nthree\n");
        put(run.rig.project, "new", "mine");
        return { allow: true };
      },
    });
    await run.rig.send("Go");
    expect(await run.changes()).toEqual([["a", "one\nmine\nthree\n", "1\nmine\n3\n"]]);
    await run.restore(0);
    expect(run.files()).toEqual({ a: "one\nmine\nthree\n", new: "mine" });
  });

  it("stays where it was saved or created in the editor while a command ran, and the command's work goes", async () => {
    const waiting =
      "sed -i.bak s/three/3/ a; rm a.bak; echo started; until [ -e new ]; do sleep 0.05; done; echo four >> a";
    const run = await runWith({
      files: { a: "one\ntwo\nthree\n", saved: "old" },
      respond: inTurn(calling(edit("a", "one", "1"), command(waiting))),
    });
    run.rig.session.subscribe(({ type }) => {
      if (type !== "tool-output") return;
      for (const path of ["a", "saved", "new"]) {
        run.editor.type(run.at(path), (text) => (path === "a" ? text.replace("two", "mine") : "mine"));
        run.editor.save(run.at(path));
      }
    });
    await run.rig.send("Go");
    expect(await run.changes()).toEqual([["a", "one\nmine\nthree\n", "1\nmine\n3\nfour\n"]]);
    expect((await run.plan(0)).steps).toMatchObject([{ path: "a", during: waiting }]);
    await run.restore(0);
    expect(run.files()).toEqual({ a: "one\nmine\nthree\n", saved: "mine", new: "mine" });
  });

  it("goes only by choice where it overlaps the agent's, and Undo brings it back", async () => {
    const run = await runWith({
      files: { a: "one\ntwo\nthree\n" },
      respond: inTurn(calling(edit("a", "one", "1"), write("made", "agent\n"))),
    });
    await run.rig.send("Go");
    const mine = { a: "1 mine\ntwo\nmine\n", made: "agent\nmine\n" };
    for (const [path, text] of Object.entries(mine)) put(run.rig.project, path, text);
    expect(await run.list(0)).toEqual([
      ["a", "overlap"],
      ["made", "overlap"],
    ]);
    await run.restore(0, { all: true });
    expect(run.files()).toEqual({ a: "one\ntwo\nmine\n" });
    await run.undo();
    expect(run.files()).toEqual(mine);
  });

  it("stays where it is typed while the list is open", async () => {
    const run = await runWith({ respond: inTurn(calling(write("a", "agent\n"))) });
    await run.rig.send("Go");
    const { steps } = await run.plan(0);
    run.editor.type(run.at("a"), (text) => `${text}mine\n`);
    const { skipped } = await run.rig.session.changes!.restore(run.rig.events("user")[0].id, steps, false);
    expect([skipped, run.files()]).toEqual([["a"], { a: "agent\n" }]);
  });

  it("stays in each file of a call that edits by name, by cell and by text", async () => {
    const notebook = (...sources: string[]) =>
      JSON.stringify({ cells: sources.map((line) => ({ cell_type: "raw", source: [line] })), nbformat: 4 }, null, 1);
    const code = "def one():\n    return 1\n\n\ndef two():\n    return 2\n";
    const edits = [
      { path: "a.py", symbol: "one", new_string: "def one():\n    return 'agent'" },
      { after: "two", new_string: "def three():\n    pass" },
      { path: "a.ipynb", symbol: "cell 2", new_string: "agent" },
      { path: "new/a", new_string: "agent" },
    ];
    const run = await runWith({
      files: { "a.py": code, "a.ipynb": notebook("first", "second") },
      respond: inTurn(calling(call("edit_file", { edits }))),
    });
    run.editor.type(run.at("a.py"), (text) => `# before\n\n${text}`);
    await run.rig.send("Go");
    run.editor.type(run.at("a.py"), (text) => text.replace("two()", "two(mine)"));
    put(run.rig.project, "a.ipynb", notebook("mine", "first", "agent"));
    await run.restore(0);
    expect(run.files()).toEqual({
      "a.py": `# before\n\n${code.replace("two()", "two(mine)")}`,
      "a.ipynb": notebook("mine", "first", "second"),
    });
    await run.undo();
    expect(run.files()).toEqual({
      "a.py": expect.stringMatching(/before.*'agent'.*mine.*three/s),
      "a.ipynb": notebook("mine", "first", "agent"),
      "new/a": expect.stringContaining("agent"),
    });
  });

  it("is not in the way of a change that was restored before", async () => {
    const run = await runWith({
      files: { a: "one\ntwo\n" },
      respond: inTurn(calling(edit("a", "one", "1")), DONE, calling(edit("a", "two", "2"))),
    });
    await run.rig.send("First");
    await run.restore(0);
    put(run.rig.project, "a", "mine\ntwo\n");
    await run.rig.send("Second");
    await run.restore(0);
    expect(run.files()).toEqual({ a: "mine\ntwo\n" });
  });

  it("includes every byte of their git state", async () => {
    const run = await runWith({
      files: { a: "committed", b: "committed" },
      respond: inTurn(calling(edit("a", "not staged", "agent"), command("echo agent > c"))),
    });
    const { rig, files } = run;
    const git = (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd: rig.project });
    git("init", "-q");
    git("add", ".");
    git("commit", "-qm", "First");
    put(rig.project, "a", "staged");
    git("add", "a");
    put(rig.project, "a", "not staged");
    const before = files();
    await rig.send("Go");
    expect(files()).toEqual({ ...before, a: "agent", c: "agent\n" });
    await run.restore(0, { all: true });
    expect(files()).toEqual(before);
  });
});

describe("a restore", () => {
  it("takes back edits together with what a formatter made of them, and tells the model of what stays", async () => {
    const files = { a: "old\n", b: "old\n", c: "old\n", d: "old\n" };
    const format = command("for f in a b d; do tr a-z A-Z < $f > t; mv t $f; done");
    const edits = ["a", "b", "c"].map((path) => edit(path, "old", "new"));
    const run = await runWith({ files, respond: inTurn(calling(...edits, format)) });
    await run.rig.send("Go");
    await run.restore(0);
    expect(run.files()).toEqual(files);
    await run.undo();
    expect(run.files()).toEqual({ a: "NEW\n", b: "NEW\n", c: "new\n", d: "OLD\n" });

    const chosen = (await run.plan(0)).steps.filter(({ path }) => path !== "b");
    await run.rig.session.changes!.restore(run.rig.events("user")[0].id, chosen, true);
    await run.rig.send("Again");
    expect(wholeText(run.rig.server.requests.at(-1))).toMatch(/its changes remain in: b\b(?!,)/);
  });

  it("says so where the editor took the text but could not save it", async () => {
    const run = await runWith({ files: { a: "one\ntwo\n" }, respond: inTurn(calling(edit("a", "one", "1"))) });
    await run.rig.send("Go");
    run.editor.type(run.at("a"), (text) => `${text}mine\n`);
    put(run.rig.project, "a", "1\ntwo\nby a program\n");
    expect(await run.restore(0)).toMatchObject({ unsaved: ["a"] });
    expect(run.editor.seen(run.at("a"))).toBe("one\ntwo\nmine\n");
    expect(run.rig.events("note").at(-1)!.text).toMatch(/remain in: a$/);
  });

  it("stops no run while it is planned, and then takes back what the run did since, except where unticked", async () => {
    const wait = (gate: string) => command(`echo started; until [ -e $SCRATCH/${gate} ]; do sleep 0.05; done`);
    let goOn = () => {};
    const run = await runWith({
      rights: { approvals: "edits" },
      answer: () =>
        run.rig.asked.length > 1 ? { allow: true } : new Promise((resolve) => (goOn = () => resolve({ allow: false }))),
      respond: inTurn(calling(write("a", "1"), write("b", "1"), wait("never"), write("c", "1"), wait("never"))),
    });
    const running = run.rig.send("Go");
    await until(() => run.rig.asked.length === 1);
    const shown = await run.plan(0);
    expect(run.rig.session.running, "the run goes on").toBe(true);
    goOn();
    await until(() => run.rig.live.some(({ type }) => type === "tool-output"));
    await run.rig.session.changes!.restore(run.rig.events("user")[0].id, shown.steps.slice(0, 1), false, shown);
    expect(await running).toMatchObject({ reason: "stopped" });
    expect(run.files()).toEqual({ b: "1" });
  });

  it("goes to any turn, back or forth, after a reload too", async () => {
    const work = [write("new", "1"), command("mkdir d && echo 2 > d/b"), command("rm a new && echo 3 > d/b")];
    const run = await runWith({ files: { a: "0" }, respond: inTurn(...work.flatMap((each) => [calling(each), DONE])) });
    const states = [];
    for (const text of ["First", "Second", "Third"]) {
      states.push(run.files());
      await run.rig.send(text);
    }
    await run.rig.reopen();
    for (const turn of [1, 0, 2, 1]) {
      const { skipped } = await run.restore(turn, { all: true });
      expect([run.files(), skipped]).toEqual([states[turn], []]);
    }
  });

  it("takes back the first attempt at a message that was resent, but not files that a restore kept", async () => {
    const run = await runWith({
      respond: inTurn(...["1", "2", "3"].flatMap((name) => [calling(write(name, "")), DONE])),
    });
    await run.rig.send("First");
    await run.rig.session.resend(run.rig.events("user")[0].id, { text: "Again" });
    expect(await run.list(1)).toEqual([
      ["1", "ticked"],
      ["2", "ticked"],
    ]);
    await run.rig.session.changes!.restore(run.rig.events("user")[1].id, [], true);
    await run.rig.send("Afresh");
    expect(await run.list(2)).toEqual([["3", "ticked"]]);
  });

  it("takes back the note on what a resent message had left, along with those files", async () => {
    const run = await runWith({ respond: inTurn(calling(write("a", ""))) });
    await run.rig.send("First");
    await run.rig.session.resend(run.rig.events("user")[0].id, { text: "Again" });
    expect(wholeText(run.rig.server.requests.at(-1))).toContain("remain in: a");
    await run.restore(1, { rewinds: true });
    await run.rig.send("Afresh");
    expect(run.files()).toEqual({});
    expect(wholeText(run.rig.server.requests.at(-1))).not.toContain("remain in");
  });

  it("is undone whole after a reload, and leaves newer messages alone", async () => {
    const run = await runWith({ respond: inTurn(DONE, calling(write("a", "agent"))) });
    const sentAfter = async (text: string) => {
      await run.rig.send(text);
      const [_prompt, ...history] = textsOf(run.rig.server.requests.at(-1));
      return history.join("\n").match(/First|Second|Third|Fourth|Fifth|these files: a/g);
    };
    await run.rig.send("First");
    await run.rig.send("Second");
    await run.restore(1, { rewinds: true });
    expect(run.files()).toEqual({});
    await run.rig.reopen();
    await run.undo();
    expect([run.files(), await sentAfter("Third")]).toEqual([{ a: "agent" }, ["First", "Second", "Third"]]);

    await run.restore(1, { rewinds: true });
    expect(await sentAfter("Fourth")).toEqual(["First", "Fourth"]);
    await run.undo();
    expect([run.files(), await sentAfter("Fifth")]).toEqual([
      { a: "agent" },
      ["First", "Fourth", "these files: a", "Fifth"],
    ]);
  });

  it("takes back the rest after one hunk was undone, which can be undone too", async () => {
    const run = await runWith({
      files: { a: "one\n\ntwo\n" },
      respond: inTurn(calling(edit("a", "one\n\ntwo", "1\n\n2"))),
    });
    await run.rig.send("Go");
    const undoHunk = () =>
      run.rig.session.changes!.rewrite([
        { path: "a", absolutePath: run.at("a"), before: "1\n\n2\n", after: "one\n\n2\n" },
      ]);
    await undoHunk();
    await run.undo();
    expect(run.files()).toEqual({ a: "1\n\n2\n" });
    expect((await undoHunk()).event).toMatchObject({ files: ["a"] });
    expect(await undoHunk()).toEqual({ skipped: [], unsaved: [] });
    await run.restore(0);
    expect(run.files()).toEqual({ a: "one\n\ntwo\n" });
  });

  it("tells the model what went, and whether the rest stays", async () => {
    const rows = Array.from({ length: 30 }, (_, at) => `row ${at + 1};\n`).join("");
    const run = await runWith({
      files: { a: rows, b: "old" },
      respond: inTurn(
        calling(edit("a", "row 5;", "five"), edit("a", "row 25;", "later"), edit("b", "old", "new")),
        DONE,
        calling(edit("b", "new", "long\n".repeat(900)), write("made", "")),
      ),
    });
    const told = () => run.rig.events("note").at(-1)!.text;
    await run.rig.send("First");
    await run.rig.send("Second");
    const after = rows.replace("row 5;", "five");
    await run.rig.session.changes!.rewrite([{ path: "a", absolutePath: run.at("a"), before: run.files().a, after }]);
    expect(told()).toBe(
      "The user undid only a part of your changes to a; the rest stays. To the file as it is:\n" +
        "@@ -24,3 +24,3 @@\n row 24;\n-later\n+row 25;\n row 26;",
    );
    await run.undo();
    expect(told()).toMatch(/^The user changed a\..*\+later/s);

    expect((await run.restore(1)).event).toMatchObject({ files: ["b", "made"], deleted: ["made"] });
    expect(told()).toMatch(/all your changes to: made \(now deleted\)\n.*to b; the rest stays. It now differs at 1.$/);
    await run.restore(0);
    expect(told()).toBe("The user undid all your changes to: a, b");
  });

  it("covers ignored files that were edited, and names what it has no copy of", async () => {
    const files = {
      ".gitignore": "dist\n*.db\n",
      "dist/local.json": "mine",
      "app.db": "rows",
      "same.db": "",
      ".env": "KEY=1",
    };
    const calls = [
      edit("dist/local.json", "mine", "agent"),
      edit(".env", "1", "2"),
      write("$SCRATCH/a", ""),
      command("rm app.db $SCRATCH/a"),
    ];
    const run = await runWith({ files, answer: () => ({ allow: true }), respond: inTurn(calling(...calls)) });
    await run.rig.send("Go");
    expect(await run.plan(0)).toMatchObject({ uncovered: [".env", "app.db"], ranPrograms: true });
    await run.restore(0);
    expect(run.files()).toEqual({ ...files, ".env": "KEY=2", "app.db": undefined });
  });

  it("finds nothing to do after a call that could not write its last file", async () => {
    const edits = ["a", "locked"].map((path) => ({ path, old_string: "old", new_string: "agent" }));
    const run = await runWith({
      files: { a: "old", locked: "old" },
      respond: inTurn(calling(call("edit_file", { path: "new", edits: [{ new_string: "agent" }, ...edits] }))),
    });
    chmodSync(run.at("locked"), 0o444);
    await run.rig.send("Go");
    expect([run.files(), await run.list(0), await run.changes()]).toEqual([{ a: "old", locked: "old" }, [], []]);
  });

  it("knows a sub-agent's edits for the agent's", async () => {
    const report = { text: JSON.stringify({ status: "done", summary: "Done.", need_decision: null }) };
    const run = await runWith({
      respond: inTurn(
        calling(call("delegate", { tasks: ["Work"] })),
        calling(write("a", ""), command("touch b")),
        report,
      ),
    });
    await run.rig.send("Go");
    expect(await run.list(0)).toEqual([
      ["a", "ticked"],
      ["b", "ticked"],
    ]);
  });

  it("keeps a byte order mark, line endings and hard links", async () => {
    const run = await runWith({
      editor: undefined,
      files: { a: "\uFEFF一\r\n二\r\n三" },
      respond: inTurn(calling(edit("a", "一", "1"))),
    });
    linkSync(run.at("a"), run.at("link"));
    await run.rig.send("Go");
    put(run.rig.project, "a", "\uFEFF1\r\n二\r\n三\r\n四");
    await run.restore(0);
    expect(readFileSync(run.at("link"), "utf8")).toBe("\uFEFF一\r\n二\r\n三\r\n四");
  });
});

describe("what is copied", () => {
  it("is nothing for a question, a refused command or one that only looks, and only the file for an edit", async () => {
    const run = await runWith({
      files: { a: "old", photo: "large" },
      rights: { approvals: "edits" },
      answer: () => ({ allow: run.rig.asked.length > 1 }),
      respond: inTurn(
        calling(call("list_dir", {}), command("make"), command("ls -l | wc -l")),
        DONE,
        calling(edit("a", "old", "new")),
      ),
    });
    const folder = join(run.rig.store.dir, "checkpoints");
    await run.rig.send("What is here?");
    expect(folder).not.toExist();
    await run.rig.send("Edit");
    // Two versions, and a snapshot for each.
    expect(Object.keys(contentsOf(join(folder, "objects")))).toHaveLength(4);
  });

  it("is spared only for commands that plainly cannot write", () => {
    const looking = ["ls", "cd src && grep -rn 'a b' . 2>/dev/null | head -5", "git diff --stat; git log -3\n"];
    const writing = [
      "ls > a",
      "ls; rm a",
      "ls & rm a",
      "ls\nrm a",
      "echo $(rm a)",
      "cat <(rm a)",
      "lsof",
      "ls | tee a",
    ];
    const others = ["git diff --output=a", "rg --pre ./x a", "git stash", "ls 2>/dev/null.txt", "server/ls"];
    expect([...looking, ...writing, ...others].filter((line) => analyseCommand(line).onlyReads)).toEqual(looking);
  });

  it("may fail, with a notice for edits and one for commands, and the run goes on", async () => {
    const run = await runWith({ respond: inTurn(calling(write("a", "x"), write("b", "x"), command("touch c"))) });
    put(run.rig.store.dir, "checkpoints", "in the way");
    expect(await run.rig.send("Go")).toMatchObject({ reason: "done" });
    expect(run.rig.events("notice")).toMatchObject(Array(2).fill({ text: expect.stringContaining("No checkpoint") }));
    expect((await run.plan(0)).uncovered).toEqual(["a", "b", "what was changed by touch c"]);
  });
});
