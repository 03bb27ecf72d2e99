import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "./support/editor.ts";
import { call, startScriptedModel } from "./support/scripted-model.ts";
import { useEditor } from "./support/use-editor.ts";
import { eventually } from "./support/workbench.ts";

/** The user's chosen formatter for JSON, beside the editor's own, which must not be used. */
const FORMATTER = {
  name: "formatter",
  source: `const vscode = require("vscode");
    exports.activate = () => vscode.languages.registerDocumentFormattingEditProvider("json", {
      provideDocumentFormattingEdits: (document) => [vscode.TextEdit.replace(
        new vscode.Range(0, 0, document.lineCount, 0), JSON.stringify(JSON.parse(document.getText()), null, 1) + "\\n")],
    });`,
};
const HOOKS = {
  hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "echo Use pnpm >&2; exit 2" }] }] },
};

const folder = scratchFolder({
  "a.txt": "first\nsecond\nthird\n",
  "data.json": '{\n "a": 1\n}\n',
  "merged.json": '{\n "a": 1\n}\n',
  ".env": "TOKEN=1\n",
  ".claude/settings.json": JSON.stringify(HOOKS),
  ".claude/commands/fix.md": "Fix issue $ARGUMENTS.",
});
for (const line of ["init", "add .", "-c user.name=T -c user.email=t@example.org commit -m start"]) {
  execFileSync("git", line.split(" "), { cwd: folder, stdio: "pipe" });
}
const model = await startScriptedModel();
const settings = {
  ...model.settings,
  "tokenfold.approvals": "edits",
  "tokenfold.planModel": { model: "planner" },
  "[json]": { "editor.formatOnSave": true, "editor.defaultFormatter": "test.formatter" },
};
const editor = useEditor({ folder, settings, extensions: [FORMATTER] });

const { button, messageBox: box } = editor;
const lastRequest = () => JSON.stringify(model.requests.at(-1));
const disk = (name: string) => readFileSync(join(folder, name), "utf8");
const asking = call("ask", { question: "Which database should the `ledger` use?", choices: ["SQLite", "Postgres"] });

async function send(text: string) {
  await box().fill(text);
  await box().press("Enter");
}

async function expectToFit(picture: string) {
  await editor.screenshot(picture, "panel");
  expect(await editor.panel.locator("html").evaluate((page) => page.scrollWidth - page.clientWidth)).toBe(0);
}

beforeEach(async () => {
  await editor.reset();
  await editor.setPanelWidth(300);
  model.reset();
});

afterAll(async () => {
  await model.close();
  rmSync(folder, { recursive: true });
});

describe("a day's work", () => {
  it("leaves a question waiting, works in another conversation, and comes back to answer", async () => {
    const steps = call("checklist", { steps: ["[x] Read the schema", "Choose a database", "Write the migration"] });
    await model.start(editor, "Add storage", [steps, asking]);
    await button("Postgres").waitFor();
    await editor.panel.locator(".approval code", { hasText: "ledger" }).waitFor();
    await button(/1 of 3 done/).click();
    await expectToFit("daily-question");

    await editor.runCommand("Tokenfold: New Conversation");
    await editor.panel.getByText("Describe a task. The agent").waitFor();
    await model.run(editor, "Something else");
    await button("Elsewhere: 1 waiting for you").click();
    await button(/Add storage.*Waiting for you/).waitFor();
    await editor.panel.locator(".history vscode-text-field:focus").waitFor();
    await expectToFit("daily-history");
    await button(/Add storage.*Waiting for you/).click();
    await editor.panel.locator("textarea:focus").waitFor();
    // Text that is begun before the question shows is a message, and no answer.
    await editor.panel.getByPlaceholder("Type your answer").waitFor();
    await send("DuckDB");
    await eventually(() => expect(lastRequest()).toContain("The user answered: DuckDB"));
  });

  it("stops on Escape, recalls the prompt with Up, and forks it", async () => {
    await model.start(editor, "Ask me something", [asking]);
    await button("SQLite").waitFor();
    // Escape in a menu only closes the menu.
    for (const name of ["More actions", /^Sandbox/]) {
      await button(name).first().press("Enter");
      await editor.panel.locator("[aria-expanded=true]").press("Escape");
      await editor.panel.locator("[aria-expanded=true]").waitFor({ state: "detached" });
    }
    await button("SQLite").waitFor();
    await box().press("Escape");
    await editor.panel.getByText("Stopped. Resume").waitFor();
    await box().press("ArrowUp");
    expect(await box().inputValue()).toBe("Ask me something");
    await box().fill("");

    await editor.panel.getByRole("article", { name: "You" }).getByRole("button", { name: "More actions" }).click();
    await button("Fork from here").click();
    await editor.panel.getByText("This is a fork.").waitFor();
    await eventually(async () => expect(await box().inputValue()).toBe("Ask me something"));
  });

  it("sends the selection, but nothing of a secret file", async () => {
    await editor.openFile("a.txt");
    for (const key of ["Control+Home", "ArrowDown", "Shift+End"]) await editor.page.keyboard.press(key);
    await button("Leave out a.txt:2").waitFor();
    await model.run(editor, "How does this work?");
    expect(lastRequest()).toContain("a.txt (lines 2-2 of 3)\\nsecond");
    await button("Plan").click();
    await editor.panel.getByText(/Switching models sends .* tokens without the cache/).waitFor();
    await expectToFit("daily-selection");
    await button("Act").click();
    await editor.openFile(".env");
    await button(/^Leave out/).waitFor({ state: "detached" });
  });

  it("formats an edit with the user's formatter, matches the next one and undoes both", async () => {
    const edit = (old_string: string, new_string: string) =>
      call("edit_file", { path: "data.json", old_string, new_string });
    await model.run(editor, "Add b", [edit('"a": 1', '"a":1,"b":[2]'), edit('"b":[2]', '"b":[3]')]);
    expect(disk("data.json")).toBe('{\n "a": 1,\n "b": [\n  3\n ]\n}\n');
    expect(await editor.page.locator(".tabs-container .tab.dirty").count()).toBe(0);
    // The file's tab is in front, but the user did not open it.
    await editor.page.locator('.monaco-editor[data-uri$="data.json"]').waitFor();
    expect(await button(/^Leave out/).allInnerTexts()).toEqual([]);
    await editor.page.locator('.monaco-editor[data-uri$="data.json"] .view-lines').click();
    await button("Leave out data.json").waitFor();
    await button(/^Undo/).first().click();
    await eventually(() => expect(disk("data.json")).toBe('{\n "a": 1\n}\n'));
  });

  it("asks before a host and before hooks, and hints at a mistyped prompt", async () => {
    const site = createServer((_, response) => response.end("<html><main><h1>Guide</h1><p>Call it twice.</p></main>"));
    await new Promise<void>((resolve) => site.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => site.close().closeAllConnections());
    const url = `http://127.0.0.1:${(site.address() as AddressInfo).port}/guide`;
    const run = await model.start(editor, "Look it up", [
      call("read_file", { path: url }),
      call("run_command", { command: "npm i" }),
    ]);
    await button("Allow").click();
    await button("Import").waitFor();
    await expectToFit("daily-hooks");
    await button("Import").click();
    expect(await run.finished()).toEqual([
      expect.stringContaining("# Guide\n\nCall it twice."),
      expect.stringContaining("Use pnpm"),
    ]);

    await box().fill("/fix");
    await editor.panel.getByRole("option").waitFor();
    await box().press("Enter");
    await eventually(() => expect(lastRequest()).toContain("Fix issue"));

    await send("/fxi 77");
    await editor.page.getByRole("dialog").getByText("Did you mean /fix?").waitFor();
    await editor.page.getByRole("dialog").getByRole("button", { name: "Cancel" }).click();
    await eventually(async () => expect(await box().inputValue()).toBe("/fxi 77"));
  });

  it("works in a worktree, merges, and has the result reviewed", async () => {
    await editor.runCommand("Tokenfold: New Conversation in a Worktree");
    await button("Merge and review").waitFor();
    const edits = [
      { path: "a.txt", old_string: "third", new_string: "THIRD" },
      { path: "merged.json", old_string: '"a": 1', new_string: '"A":1' },
    ];
    const [result] = await model.run(editor, "Shout", [
      call("edit_file", { edits }),
      call("write_file", { path: "made.txt", content: "new\n" }),
    ]);
    expect(result).toContain("merged.json was then reformatted");
    expect(await editor.page.locator(".tabs-container .tab").allInnerTexts()).toEqual([]);
    expect(disk("a.txt")).not.toContain("THIRD");
    await expectToFit("daily-worktree");
    await editor.openFile("a.txt");
    for (const key of ["Control+Home", "ArrowDown", "ArrowDown", "Shift+End"]) await editor.page.keyboard.press(key);
    await button("Leave out a.txt:3").waitFor();
    await model.run(editor, "Why? See @made.txt");
    expect(lastRequest()).toMatch(/a\.txt \(lines 3-3 of 3\)\\nTHIRD.*made\.txt \(1 lines\)/);
    await editor.closeEditors();
    await button("Merge and review").click();
    await editor.panel.getByText("Merged from a worktree: Shout").waitFor();
    await button("Keep all").click();
    expect(disk("a.txt")).toContain("THIRD");

    await model.run(editor, "/review", [{ text: "`a.txt:3` shouts.", ...call("list_dir", {}) }]);
    expect(lastRequest()).toContain("+THIRD");
    await editor.panel.getByRole("article", { name: "Reply" }).getByText("a.txt:3").click();
    await editor.page.locator('.monaco-editor[data-uri$="a.txt"]').waitFor();
  });

  it("says what a silent endpoint is waited for, in a tab of its own that outlasts a reload", async () => {
    await editor.setTheme("light");
    await model.start(editor, "Think for long", [new Promise(() => {})]);
    await button("Set the timeout").waitFor();
    await expectToFit("daily-silence");
    await editor.runCommand("Tokenfold: Open in Editor Tab");
    await editor.lastWebview.getByText(/No answer from 127\.0\.0\.1/).waitFor();
    await send("/new");
    await button("Elsewhere: 1 running").waitFor();
    await editor.page.getByRole("tab", { name: /Tokenfold: Think for long/ }).waitFor();
    await editor.lastWebview.getByRole("button", { name: "Stop", exact: true }).click();
    await editor.lastWebview.getByText("Stopped. Resume").waitFor();

    await editor.reload();
    await editor.page.getByRole("tab", { name: /Tokenfold: Think for long/ }).waitFor();
    // The two pages load in either order.
    await eventually(async () => {
      const texts = await Promise.all(
        [editor.panel, editor.lastWebview].map((each) => each.locator("body").innerText()),
      );
      expect(texts.filter((text) => text.includes("Think for long"))).toHaveLength(1);
    });
  });

  it("shows a model's check as a page", async () => {
    await editor.runCommand("Tokenfold: Check Model");
    await editor.page.getByRole("dialog").getByRole("button", { name: "Check" }).click();
    expect(await editor.lastWebview.locator("li strong").first().innerText()).toBe("An answer");
  });
});
