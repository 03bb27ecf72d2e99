import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { removeWorktree } from "../../src/changes/worktree.ts";
import { RowIndex } from "../../src/editor/panel/row-index.ts";
import { mergeIntoWorkspace, startInWorktree } from "../../src/editor/panel/worktrees.ts";
import { calling, call, command, read, wholeText, write } from "../agent/support/helpers.ts";
import { startChat, until } from "./support.ts";

const edit = (old_string: string, new_string: string) => call("edit_file", { path: "a.txt", old_string, new_string });
const DONE = { text: "Done." };

async function startRepository(replies: Parameters<typeof startChat>[0], eol = "\n", prepare = (_root) => {}) {
  const started = await startChat(replies);
  const { root, settings, chat } = started;
  settings.rights.approvals = "all";
  const git = (line: string) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.org", ...line.split(" ")], {
      cwd: root,
      stdio: "pipe",
    }).toString();
  const put = (name: string, words: string) => writeFileSync(join(root, name), `${words} `.replaceAll(" ", eol));
  const words = (name = "a.txt") => readFileSync(join(root, name), "utf8").replaceAll(eol, " ").trim();
  put("a.txt", "one two three four five six seven");
  put("gone.txt", "old");
  prepare(root);
  for (const line of ["init", `config core.autocrlf ${eol !== "\n"}`, "add .", "commit -m start"]) git(line);
  put("a.txt", "mine two three four five six seven");
  put("新.txt", "untracked");
  const status = git("status --porcelain");
  await startInWorktree(chat);
  expect(git("status --porcelain")).toBe(status);
  return { ...started, git, put, words, id: chat.currentId!, worktree: chat.conversation!.header.worktree! };
}

describe("a conversation in a worktree", () => {
  it.each(["\n", "\r\n"])("works apart on the uncommitted files, and comes back through a review (%j)", async (eol) => {
    const work = calling(edit("four", "FOUR"), command("cp 新.txt copy.txt && rm gone.txt"));
    const { chat, root, put, words } = await startRepository([work], eol);
    await chat.send({ text: "Work" });
    expect(words()).toBe("mine two three four five six seven");

    put("a.txt", "mine two three four five six later");
    await mergeIntoWorkspace(chat);
    expect([words(), words("copy.txt")]).toEqual(["mine two three FOUR five six later", "untracked"]);
    expect(join(root, "gone.txt")).not.toExist();
    await until(() => expect(chat.afterRun?.review?.files).toHaveLength(3));
    await chat.afterRun!.review!.choose({}, "dropped");
    expect([words(), words("gone.txt")]).toEqual(["mine two three four five six later", "old"]);
  });

  it("merges no secret file, which could not be undone, and counts the merge as no later run's change", async () => {
    const work = calling(edit("four", "4"), command("echo TOKEN=made-up-value > .env.test"));
    const { chat, root } = await startRepository([work, DONE, DONE]);
    await chat.send({ text: "Work" });
    await mergeIntoWorkspace(chat);
    const { events } = chat.conversation!;
    expect(join(root, ".env.test")).not.toExist();
    expect(events.findLast(({ type }) => type === "notice")).toMatchObject({
      text: expect.stringMatching(/stay in the worktree: \.env\.test$/),
    });

    await chat.send({ text: "Is it right?" });
    const rows = new RowIndex(events);
    rows.catchUp();
    expect(rows.latestStop).toBeDefined();
    expect([...rows.stopsWithChanges]).toEqual([]);
  });

  it("merges again after more work on the same line, and says when there is nothing new", async () => {
    const { chat, id, words } = await startRepository([calling(edit("four", "4")), DONE, calling(edit("4", "IV"))]);
    for (const text of ["First", "Second"]) {
      await chat.send({ text });
      await mergeIntoWorkspace(chat);
      await chat.open(id);
    }
    expect(words()).toBe("mine two three IV five six seven");
    await expect(mergeIntoWorkspace(chat)).rejects.toThrow("already has all");
  });

  it("writes nothing where the user changed the same line, and leaves nothing behind once removed", async () => {
    const { chat, id, root, git, put, words, store, worktree } = await startRepository([calling(edit("four", "4"))]);
    await chat.send({ text: "Work" });
    put("a.txt", "mine two three vier five six seven");
    await expect(mergeIntoWorkspace(chat)).rejects.toThrow(/Nothing was applied.*a\.txt/);
    expect(words()).toContain("vier");
    expect({ shown: chat.currentId, stored: await store.listIds() }).toEqual({ shown: id, stored: [id] });

    await removeWorktree(root, worktree);
    expect(worktree.top).not.toExist();
    expect(git("for-each-ref refs/tokenfold")).toBe("");
  });

  it("has the rules and packages that git ignores, which lead to its own files and are not merged", async () => {
    const work = calling(
      command("cat node_modules/own/a.txt; sh .venv/bin/where; ls -A . .claude"),
      read("private.txt"),
    );
    const { chat, server, worktree } = await startRepository([calling(edit("four", "FOUR")), work], "\n", (root) => {
      const files = {
        ".gitignore": ".env\n.claude\n.tokenfoldignore\n.gitignore\nnode_modules/\nbuild/\nCLAUDE.local.md\n",
        ".env": "A=1",
        "build/out.js": "",
        "CLAUDE.local.md": "Answer in verse.",
        ".claude/rules/style.md": "Use tabs.",
        ".claude/worktrees/other/a.txt": "",
        ".tokenfoldignore": "private.txt",
        "private.txt": "for my eyes",
        "node_modules/package.json": "{}",
        ".venv/.gitignore": "*",
        ".venv/pyvenv.cfg": "",
        ".venv/bin/where": `echo ${root}/.venv`,
      };
      for (const [name, text] of Object.entries(files)) {
        mkdirSync(dirname(join(root, name)), { recursive: true });
        writeFileSync(join(root, name), text);
      }
      symlinkSync(root, join(root, "node_modules/own"));
    });
    await chat.send({ text: "Work" });
    const sent = wholeText(server.requests.at(-1));
    expect(sent).toMatch(/Use tabs\.[^]*Answer in verse\./);
    expect(sent).toContain(`FOUR\nfive\nsix\nseven\n${worktree.folder}/.venv`);
    expect(sent).not.toMatch(/for my eyes|^(\.env|build|worktrees)$/m);
    await mergeIntoWorkspace(chat);
    await until(() => expect(chat.afterRun?.review?.files).toHaveLength(1));
  });

  it("is sent the lines that are selected in the editor, wherever they stand in its own copy", async () => {
    const { chat, root, server, worktree } = await startRepository([calling(edit("two", "2\nII\nzwei"))]);
    const ask = async (folder: string, range?: { first: number; last: number }) => {
      chat.services.activeFile = () => ({ path: join(folder, "a.txt"), range });
      await chat.send({ text: "This?" });
      return chat.conversation.events.findLast(({ type }) => type === "attachment");
    };
    expect(await ask(root)).toMatchObject({ label: "a.txt" });
    expect(wholeText(server.requests[0])).toContain("[Open in the user's editor: a.txt]");
    expect(await ask(root, { first: 4, last: 5 })).toMatchObject({
      label: "a.txt:6-7",
      text: expect.stringMatching(/four\n.*five/),
    });
    expect(await ask(root, { first: 2, last: 2 })).toMatchObject({ label: "a.txt:2-4" });
    expect(await ask(worktree.folder, { first: 3, last: 3 })).toMatchObject({ label: "a.txt:3" });
  });

  it("is sent the text of selected lines that its own copy lacks, unless their file is secret", async () => {
    const { chat, root, put, server } = await startRepository([]);
    chat.services.isShareable = async (path) => !path.endsWith("link.txt");
    const range = { first: 2, last: 2 };
    put("a.txt", "mine inserted two three four five six seven");
    put("later.txt", "not written unselected");
    put("link.txt", "not hunter2");
    chat.draft.addMention({ kind: "path", path: join(root, "a.txt"), range });
    for (const name of ["later.txt", "later.txt", "link.txt"]) {
      chat.services.activeFile = () => ({ path: join(root, name), range });
      await chat.send({ text: "This?" });
    }
    const sent = wholeText(server.requests.at(-1));
    expect(sent.match(/(?<=not your worktree\.\]\n)\w+/g)).toEqual(["written", "inserted"]);
    expect(sent).not.toMatch(/unselected|hunter2|seven/);
  });

  it("is told of a syntax error, for which it needs no language server", async () => {
    const { chat, server } = await startRepository([calling(write("a.js", "f(1;\n"))]);
    await chat.send({ text: "Work" });
    expect(wholeText(server.requests[1])).toContain("Syntax error at line 1");
  });

  it("needs a repository", async () => {
    await expect(startInWorktree((await startChat()).chat)).rejects.toThrow("needs a git repository");
  });
});
