import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it } from "vitest";
import { scratchFolder } from "./support/editor.ts";
import { call, startScriptedModel } from "./support/scripted-model.ts";
import { useEditor } from "./support/use-editor.ts";
import { eventually } from "./support/workbench.ts";

/** 你好 and 世界 in GBK. */
const [HELLO, WORLD] = ["c4e3bac3", "cac0bde7"];
const MIXED = "\uFEFFone  \r\ntwo\nthree\r\nfour";
const LONG = Array.from({ length: 40 }, (_, at) => `row ${at + 1};\n`).join("");
const notebookOf = (...sources: string[]) => ({
  cells: sources.map((line) => ({ cell_type: "raw", metadata: {}, source: [line] })),
  metadata: {},
  nbformat: 4,
  nbformat_minor: 2,
});
const MAP_USERS = Array.from({ length: 12 }, (_, n) => `function use${n}(map: any) {\n  map.get();\n}\n`).join("");
const INVALID = Buffer.from("caf\xe9 old\n", "latin1");

/** Stands in for a language server: each BAD in a document is an error. */
const CHECKER = {
  name: "checker",
  source: `
    const vscode = require("vscode");
    exports.activate = () => {
      const problems = vscode.languages.createDiagnosticCollection();
      const check = (document) => problems.set(document.uri, [...document.getText().matchAll(/BAD\\w*/g)].map((hit) => {
        const at = document.positionAt(hit.index);
        return new vscode.Diagnostic(new vscode.Range(at, at), "Found " + hit[0]);
      }));
      vscode.workspace.onDidOpenTextDocument(check);
      vscode.workspace.onDidChangeTextDocument(({ document }) => check(document));
    };`,
};

/** Stands in for a language server that starts when its first file opens. `task NAME` up to `end` is a definition. */
const OUTLINER = {
  name: "outliner",
  manifest: {
    activationEvents: ["onLanguage:recipe"],
    contributes: { languages: [{ id: "recipe", extensions: [".recipe"] }] },
  },
  source: `
    const vscode = require("vscode");
    const provideDocumentSymbols = (document) => [...document.getText().matchAll(/task (\\w+)[^]*?end/g)].map((hit) => {
      const range = new vscode.Range(document.positionAt(hit.index), document.positionAt(hit.index + hit[0].length));
      return new vscode.DocumentSymbol(hit[1] + "()", "", vscode.SymbolKind.Function, range, range);
    });
    exports.activate = async () => {
      await require("node:timers/promises").setTimeout(500);
      vscode.languages.registerDocumentSymbolProvider("recipe", { provideDocumentSymbols });
    };`,
};

const home = scratchFolder({
  "both.code-workspace": JSON.stringify({ folders: [{ path: "app" }, { path: "legacy" }] }),
  "app/reviewed.txt": "old\n",
  "app/typed.txt": "first\nsecond  \nthird",
  "app/src/long.txt": LONG,
  "app/src/short.txt": "short\n",
  "app/src/unasked.txt": LONG,
  "app/src/word.txt": "short\n",
  "app/left.txt": "old\n",
  "app/right.txt": "old\n",
  "app/mixed.txt": MIXED,
  "app/invalid.txt": INVALID,
  "app/checked.txt": "BADOLD\nfine\n",
  "app/bread.recipe": "\uFEFFtask mix\r\n  stir\r\nend\r\n\r\ntask bake\r\n  heat\r\nend\r\n",
  "app/box.ts": `export class Box {\n  get() {}\n}\nfunction open(box: Box) {\n  box.get();\n}\n${MAP_USERS}`,
  "app/shop/tsconfig.json": "{}",
  // It makes the project take longer to load than a single file does, as a real project would.
  "app/shop/stock.ts": Array.from({ length: 60_000 }, (_, n) => `export const item${n} = { size: [${n}] };\n`).join(""),
  "app/shop/price.ts": "export function total() {}\nexport class Cart {\n  total() {}\n}\n",
  "app/shop/till.ts": 'import { Cart, total } from "./price";\ntotal();\nnew Cart().total();\n',
  "app/selected.txt": "chosen line\nother line\n",
  "app/mine.txt": "start\nend\n",
  "app/theirs.txt": "start\n",
  "app/saved.txt": "start\n",
  "app/cells.ipynb": `${JSON.stringify(notebookOf("first", "second"), null, 1)}\n`,
  "legacy/.vscode/settings.json": JSON.stringify({ "files.encoding": "gbk" }),
  "legacy/gbk.txt": Buffer.from(`${HELLO}0d0a`, "hex"),
  "legacy/greeting.txt": Buffer.from(`${HELLO}${WORLD}0d0a`, "hex"),
});
const model = await startScriptedModel();
const saveActions = { "files.trimTrailingWhitespace": true, "files.insertFinalNewline": true };
const editor = useEditor({
  folder: join(home, "both.code-workspace"),
  settings: { ...model.settings, ...saveActions },
  extensions: [CHECKER, OUTLINER],
});
const allowEverything = () => editor.updateSettings({ "tokenfold.approvals": "all" });
const onDisk = (path: string, encoding: BufferEncoding = "utf8") => readFileSync(join(home, path), encoding);
const edit = (path: string, old_string: string, new_string: string) =>
  call("edit_file", { path, old_string, new_string });
const titleButton = (name: string) => editor.page.locator(".editor-actions").getByRole("button", { name });
const lens = (name: string) =>
  editor.page.locator(".codelens-decoration a", { hasText: new RegExp(`^\\s*${name}$`) }).first();
const activeTab = () => editor.page.locator(".editor-group-container.active .tab.active .label-name").textContent();
const buffer = (name: string) =>
  editor.page.locator(`.monaco-editor[data-uri^="vscode-remote"][data-uri$="${name}"] .view-lines`);

beforeEach(async () => {
  await editor.reset();
  model.reset();
});

afterAll(async () => {
  await model.close();
  rmSync(home, { recursive: true });
});

describe("review in the diff view", () => {
  it("rejects with a reason, then accepts", async () => {
    const run = await model.start(editor, "Edit", [
      edit("reviewed.txt", "old", "wrong"),
      edit("reviewed.txt", "old", "right"),
    ]);
    const proposed = editor.page.locator(".monaco-diff-editor .editor.modified");
    await proposed.getByText("wrong").waitFor();
    await titleButton("Reject Edit").click();
    await editor.answer("Tell the agent why", "不要这样");
    await proposed.getByText("right").waitFor();
    expect(onDisk("app/reviewed.txt")).toBe("old\n");
    await titleButton("Accept Edit").click();
    expect((await run.finished())[0]).toContain("不要这样");
    expect(onDisk("app/reviewed.txt")).toBe("right\n");
    expect(await editor.page.getByRole("tab", { name: /proposed edit/ }).count()).toBe(0);
  });

  it("takes a reply's edits together, by file and by hunk, with buttons and keys", async () => {
    const edits = [
      ...[3, 15, 27, 38].map((row) => edit("src/long.txt", `row ${row};`, `changed ${row};`)),
      edit("src/short.txt", "short", "shorter"),
      call("write_file", { path: "src/unwanted.txt", content: "x" }),
    ];
    const run = await model.start(editor, "Edit many", [
      { text: "Six edits.", calls: edits.flatMap(({ calls }) => calls!) },
    ]);
    const card = editor.panel.getByRole("region", { name: "Change 3 files?" });
    await editor.page.locator(".statusbar").getByText("Tokenfold is waiting").waitFor();
    await card.getByRole("button", { name: "Reject src/unwanted.txt" }).click();
    await card.getByRole("button", { name: /^long.txt/ }).click();
    await card.getByRole("button", { name: "Open diff" }).click();
    await lens("Reject").waitFor();
    await titleButton("Accept Edit").waitFor();
    await editor.page.setViewportSize({ width: 1366, height: 657 });
    await editor.screenshot("review-proposed");
    await editor.page.setViewportSize({ width: 1400, height: 900 });

    const decided = (line: number, name: string) =>
      card
        .getByRole("group", { name: `Line ${line}`, exact: true })
        .getByRole("button", { name, pressed: true })
        .waitFor();
    await lens("Reject").click();
    await decided(3, "Reject");
    await editor.page.locator(".editor.modified .view-line", { hasText: /changed\s27/ }).click();
    await editor.page.keyboard.press("Alt+N");
    await decided(27, "Reject");
    await card.getByRole("group", { name: "Line 15" }).getByRole("button", { name: "Accept" }).click();
    await decided(15, "Accept");
    await editor.screenshot("review-partly");
    await editor.page.keyboard.press("Control+Alt+Y");

    expect((await run.finished()).join("\n")).toMatch(/-changed 3;.*-changed 27;.*rejected.*unwanted/s);
    expect(onDisk("app/src/long.txt")).toBe(LONG.replace("row 15;", "changed 15;").replace("row 38;", "changed 38;"));
    expect(onDisk("app/src/short.txt")).toBe("shorter\n");
    expect(join(home, "app/src/unwanted.txt")).not.toExist();
    await editor.page.getByRole("tab", { name: /Proposed edits/ }).waitFor({ state: "detached" });
    await editor.screenshot("review-answered", "panel");
  });

  it("keeps an edited prefix for the project, lists it and revokes it, beside the switch for edits", async () => {
    const { panel } = editor;
    const add = (number: number) => call("run_command", { command: `expr 6 + ${number}` });
    const run = await model.start(editor, "Add", [add(1)]);
    const rule = panel.getByRole("textbox", { name: "Rule" });
    expect(await rule.inputValue()).toBe("expr *");
    await rule.fill("expr 6 *");
    await editor.screenshot("rights-card", "panel");
    await panel.getByRole("button", { name: /^Always/ }).click();
    await run.finished();
    await panel.getByRole("switch", { name: "Accept edits" }).click();
    await panel.getByRole("button", { name: /Sandbox off · 2 allowed/ }).click();
    const write = call("write_file", { path: "accepted.txt", content: "" });
    expect(await model.run(editor, "Add again", [add(2), write])).toEqual([
      expect.stringContaining("8"),
      expect.stringContaining("accepted.txt"),
    ]);
    await editor.screenshot("rights-list", "panel");
    for (const name of ["Revoke expr 6 *", "Revoke Edits"]) await panel.getByRole("button", { name }).click();
    await panel.getByRole("button", { name: /0 allowed/ }).click();
    expect(await panel.getByRole("switch", { name: "Accept edits" }).isChecked()).toBe(false);
  });

  it("turns the sandbox on from the first command's card, and asks before a command leaves it", async () => {
    const command = "touch ../outside.txt";
    const run = await model.start(editor, "Touch", [
      call("run_command", { command }),
      call("run_command", { command, unsandboxed: true }),
    ]);
    await editor.panel.getByRole("button", { name: "Run commands in a sandbox" }).click();
    const card = editor.panel.getByRole("region", { name: "Run this command outside the sandbox?" });
    await card.waitFor();
    expect(editor.readSettings()).toMatchObject({ "tokenfold.sandbox": true });
    expect(join(home, "outside.txt")).not.toExist();
    await card.getByRole("button", { name: "Allow once" }).click();
    expect((await run.finished())[0]).toContain("The sandbox may have stopped this");
    expect(join(home, "outside.txt")).toExist();
  });
});

describe("an edit that waits for approval", () => {
  it("keeps what the user types before and during the approval, and can be undone", async () => {
    await editor.openFile("typed.txt");
    await editor.page.keyboard.type("A ");
    const script = [call("read_file", { path: "typed.txt" }), edit("typed.txt", "third", "3rd")];
    const run = await model.start(editor, "Edit", script);
    await editor.page.getByRole("tab", { name: /proposed edit/ }).waitFor();
    // The diff opens beside an editor in use, so the file is still in sight.
    await buffer("typed.txt").click();
    await editor.page.keyboard.press("ControlOrMeta+Home");
    await editor.page.keyboard.type("B ");
    await editor.page.getByRole("tab", { name: /proposed edit/ }).click();
    await titleButton("Accept Edit").click();

    expect((await run.finished())[0]).toContain("A first");
    expect(onDisk("app/typed.txt")).toBe("B A first\nsecond  \n3rd");
    await editor.notification("Tokenfold wrote to typed.txt, which also saved").waitFor();
    await buffer("typed.txt").click();
    await editor.page.keyboard.press("ControlOrMeta+Z");
    await eventually(async () =>
      expect(await buffer("typed.txt").textContent()).toMatch(/^(?=.*third)(?=.*B\sA\sfirst)/),
    );
  });
});

describe("edits that need no approval", () => {
  beforeEach(allowEverything);

  it("changes no other byte of a file with a BOM and mixed line endings, and can be undone", async () => {
    await editor.openFile("mixed.txt");
    await model.run(editor, "Edit", [edit("mixed.txt", "three", "3")]);
    expect(onDisk("app/mixed.txt")).toBe(MIXED.replace("three", "3"));
    await buffer("mixed.txt").getByText("3", { exact: true }).click();
    await editor.page.keyboard.press("ControlOrMeta+Z");
    await buffer("mixed.txt").getByText("three").waitFor();
  });

  it("offers edits that were not asked about to keep or undo, over several runs", async () => {
    await model.run(editor, "Edit before", [call("write_file", { path: "kept.txt", content: "x" })]);
    await editor.panel.getByRole("button", { name: "Keep all" }).click();
    await model.run(editor, "Edit", [
      edit("src/unasked.txt", "row 1;", "first;"),
      edit("src/unasked.txt", "row 30;", "later;"),
    ]);
    await model.run(editor, "Edit more", [edit("src/word.txt", "short", "brief")]);
    const card = editor.panel.getByRole("region", { name: "2 files changed" });
    await card.getByRole("button", { name: "Open diff" }).click();
    await lens("Undo").waitFor();
    await editor.screenshot("review-applied");
    await lens("Undo").click();
    await eventually(() => expect(onDisk("app/src/unasked.txt")).toBe(LONG.replace("row 30;", "later;")));
    await editor.panel.getByText("You restored src/unasked.txt").waitFor();
    await titleButton("Keep Changes").click();
    await card.getByRole("button", { name: "Done" }).click();
    await editor.page.getByRole("tab", { name: /Changes to review/ }).waitFor({ state: "detached" });
    expect(onDisk("app/src/word.txt")).toMatch(/^brief/);
  });

  it("saves two unsaved files that one reply edits", async () => {
    const names = ["left.txt", "right.txt"];
    for (const name of names) {
      await editor.openFile(name);
      await editor.page.keyboard.type("typed ");
    }
    await model.run(editor, "Edit", [{ calls: names.toReversed().flatMap((name) => edit(name, "old", "new").calls!) }]);
    expect(names.map((name) => onDisk(`app/${name}`))).toEqual(["typed new\n", "typed new\n"]);
    expect(await activeTab()).toBe("right.txt");
  });

  it("follows files.encoding in a second folder, and refuses what would be damaged", async () => {
    const path = join(home, "legacy/gbk.txt");
    const [read, , emoji, invalid] = await model.run(editor, "Edit", [
      call("read_file", { path }),
      edit(path, "你好", "你好世界"),
      edit(path, "世界", "😀"),
      edit("invalid.txt", "old", "new"),
      call("write_file", { path: join(home, "legacy/new/made.txt"), content: "世界" }),
    ]);
    expect(read).toContain("你好");
    expect(emoji).toContain('gbk, cannot hold "😀"');
    expect(invalid).toContain("files.encoding");
    expect(onDisk("legacy/gbk.txt", "hex")).toBe(`${HELLO}${WORLD}0d0a`);
    expect(onDisk("legacy/new/made.txt", "hex")).toBe(WORLD);
    expect(onDisk("app/invalid.txt", "hex")).toBe(INVALID.toString("hex"));
  });

  it("tells the model of new problems only, in every file, and leaves few tabs beside the user's preview", async () => {
    await editor.openFile("selected.txt");
    const made = Array.from({ length: 10 }, (_, at) => ({ path: `many/made-${at}.txt`, new_string: `BAD${at}` }));
    const edits = [{ path: "checked.txt", old_string: "fine", new_string: "BADNEW" }, ...made];
    const [result] = await model.run(editor, "Edit", [call("edit_file", { edits })]);
    expect(result).toContain("line 2: Found BADNEW");
    expect(result.match(/Found BAD\d/g)).toHaveLength(made.length);
    expect(result).not.toContain("Found BADOLD");
    expect(await activeTab()).toBe("selected.txt");
    await eventually(async () =>
      expect(await editor.page.getByRole("tab", { name: /^(made-|checked)/ }).count()).toBe(8),
    );
  });
});

describe("a language without a grammar of ours", () => {
  it("is read and edited by name through the editor's symbols, from the first call on", async () => {
    await allowEverything();
    const [read, missing] = await model.run(editor, "Bake", [
      call("read_file", { targets: ["bread.recipe#bake"] }),
      call("read_file", { path: "bread.recipe", symbol: "knead" }),
      call("edit_file", { edits: [{ path: "bread.recipe", symbol: "mix", new_string: "task mix\n  whisk\nend" }] }),
    ]);
    expect(read).toBe("[bread.recipe:5-7 bake]\ntask bake\n  heat\nend");
    expect(missing).toMatch(/does not define knead.*mix.*bake/s);
    expect(onDisk("app/bread.recipe")).toBe("\uFEFFtask mix\r\n  whisk\r\nend\r\n\r\ntask bake\r\n  heat\r\nend\r\n");
  });
});

describe("TypeScript's language server", () => {
  it("renames a function in files that are not open, and confirms the users of a method with a common name", async () => {
    await allowEverything();
    // This call starts the server, which answers for one file alone until it has loaded the project.
    const [renamed] = await model.run(editor, "Rename", [
      call("rename", { path: "shop/price.ts", symbol: "total:1", to: "sum" }),
    ]);
    expect(onDisk("app/shop/price.ts"), renamed).toBe(
      "export function sum() {}\nexport class Cart {\n  total() {}\n}\n",
    );
    expect(onDisk("app/shop/till.ts"), renamed).toBe(
      'import { Cart, sum } from "./price";\nsum();\nnew Cart().total();\n',
    );

    await editor.openFile("box.ts");
    const readMethod = async () => (await model.run(editor, "Look", [call("read_file", { symbol: "Box.get" })]))[0];
    // The server answers once it has loaded the file.
    await expect.poll(readMethod, { timeout: 90_000 }).toMatch(/\n\[Box.get: mentioned in open\]$/);
  });
});

describe("Add to Tokenfold", () => {
  it("attaches the selected lines to the next message", async () => {
    await editor.openFile("selected.txt");
    await editor.page.keyboard.press("Shift+ArrowDown");
    await editor.runCommand("Tokenfold: Add to Tokenfold");
    await editor.panel.getByRole("listitem").getByText("selected.txt:1", { exact: true }).waitFor();
    await model.run(editor, "Explain");
    const request = JSON.stringify(model.requests.at(-1));
    expect(request).toContain("chosen line");
    expect(request).not.toContain("other line");
  });
});

describe("checkpoints", () => {
  const paths = ["mine.txt", "theirs.txt", "made.txt", "during.txt", "../legacy/greeting.txt"];
  const files = () =>
    paths.map(
      (path) => existsSync(join(home, "app", path)) && onDisk(`app/${path}`, path.includes("legacy") ? "hex" : "utf8"),
    );

  beforeEach(allowEverything);

  it("show what a run's tools and commands changed, restore it around the user's text, and undo that", async () => {
    await editor.openFile("mine.txt");
    await editor.page.keyboard.type("typed before\n");
    const run = await model.start(editor, "Change some files", [
      edit("mine.txt", "start", "agent"),
      edit("theirs.txt", "start", "agent"),
      edit(join(home, "legacy/greeting.txt"), "你好世界", "世界"),
      call("run_command", { command: "echo made > made.txt; until [ -e during.txt ]; do sleep 0.1; done" }),
    ]);
    await eventually(() => expect(join(home, "app/made.txt")).toExist());
    await editor.openFile("saved.txt");
    await editor.page.keyboard.type("mine");
    await editor.runCommand("File: Save");
    await eventually(() => expect(onDisk("app/saved.txt")).toContain("mine"));
    writeFileSync(join(home, "app/during.txt"), "mine");
    await run.finished();
    await editor.runCommand("Tokenfold: Show Changes of the Last Run");
    const headers = editor.page.locator(".multiDiffEntry .header .title.modified .label-name");
    await eventually(async () =>
      expect(await headers.allTextContents()).toEqual(expect.arrayContaining(["made.txt", "mine.txt"])),
    );

    // The restore lists every file first, keeps the user's text, and is undone whole after a reload.
    await editor.openFile("mine.txt");
    await editor.page.keyboard.press("ControlOrMeta+End");
    await editor.page.keyboard.type("typed after");
    await editor.runCommand("Tokenfold: Restore to an Earlier Turn");
    await editor.pick("Change some files");
    await editor.pick("Files and conversation");
    await editor.quickInput.getByText("keeping your edits").waitFor();
    await editor.quickInput.getByText("keeping your edits").hover();
    await editor.quickInput.getByRole("button", { name: "Show what would change" }).first().click();
    await editor.page.getByRole("tab", { name: /Restoring mine.txt/ }).waitFor();
    await editor.quickInput.getByRole("checkbox", { name: "during.txt", exact: true }).click();
    await editor.quickInput.getByText("Changed by echo made").waitFor();
    await editor.screenshot("restore-list");
    await editor.quickInput.getByRole("button", { name: "OK" }).click();
    await editor.notification("mine.txt, theirs.txt").waitFor();
    await editor.notification("Files deleted: made.txt.").waitFor();
    expect(onDisk("app/saved.txt")).toBe("minestart\n");
    expect(files()).toEqual([
      "typed before\nstart\nend\ntyped after",
      "start\n",
      false,
      "mine",
      `${HELLO}${WORLD}0d0a`,
    ]);
    await eventually(async () => expect(await editor.messageBox().inputValue()).toBe("Change some files"));

    await editor.screenshot("restored");
    await editor.reload();
    await editor.runCommand("Tokenfold: Undo the Last Restore");
    await editor.notification("Back as before the restore: the messages and").waitFor();
    expect(files()).toEqual(["typed before\nagent\nend\ntyped after", "agent\n", "made\n", "mine", `${WORLD}0d0a`]);
    await model.run(editor, "Go on");
    expect(JSON.stringify(model.requests.at(-1))).toContain("Change some files");
  });

  it("keep a notebook's unsaved cells through an edit and its restore", async () => {
    const sources = () => JSON.parse(onDisk("app/cells.ipynb")).cells.map(({ source }) => source.join(""));
    const cell = (text: string) => editor.page.locator(".notebook-editor .view-line", { hasText: text }).first();
    const typeInFirstCell = async (text: string) => {
      await cell("first").click();
      await editor.page.keyboard.press("End");
      await editor.page.keyboard.type(text);
      await editor.page.locator(".tab.dirty", { hasText: "cells.ipynb" }).waitFor();
    };
    await editor.remote.execute("test.openFile", "cells.ipynb");
    await typeInFirstCell("1");
    await model.run(editor, "Change a cell", [
      call("edit_file", { path: "cells.ipynb", symbol: "cell 2", new_string: "agent" }),
    ]);
    expect(sources()).toEqual(["first1", "agent"]);
    await cell("agent").waitFor();
    await typeInFirstCell("2");
    await editor.runCommand("Tokenfold: Restore to an Earlier Turn");
    await editor.pick("Change a cell");
    await editor.pick("Files only");
    await editor.quickInput.getByText("keeping your edits").waitFor();
    await editor.quickInput.getByRole("button", { name: "OK" }).click();
    await cell("second").waitFor();
    expect(sources()).toEqual(["first12", "second"]);
  });
});
