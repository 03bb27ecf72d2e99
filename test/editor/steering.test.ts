import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it } from "vitest";
import { Store } from "../../src/conversation/store.ts";
import type { Reply } from "../support/servers/server.ts";
import { scratchFolder } from "./support/editor.ts";
import { call, startScriptedModel } from "./support/scripted-model.ts";
import { useEditor } from "./support/use-editor.ts";
import { eventually } from "./support/workbench.ts";

const folder = scratchFolder({ "a.txt": "AAA\n", "c.txt": "CCC\n", "b.txt": "one\nBBB\nthree\n", "notes.txt": "" });
const model = await startScriptedModel();
const editor = useEditor({ folder, settings: { ...model.settings, "tokenfold.allowCommands": ["sleep *", "echo *"] } });

const { button, messageBox: box } = editor;
const dialog = (name: string) => editor.page.getByRole("dialog").getByRole("button", { name, exact: true });
const lastRequest = () => JSON.stringify(model.requests.at(-1));

async function act(author: string, action: string) {
  await editor.panel
    .getByRole("article", { name: author })
    .first()
    .getByRole("button", { name: "More actions" })
    .click();
  await button(action).click();
}

async function resend(text: string) {
  await editor.panel.getByRole("textbox", { name: "Edit message" }).fill(text);
  await button("Resend").click();
  await eventually(() => expect(lastRequest()).toContain(text));
}

beforeEach(async () => {
  await editor.reset();
  model.reset();
});

afterAll(async () => {
  await model.close();
  rmSync(folder, { recursive: true });
});

describe("steering a conversation", () => {
  it("attaches what the palette's task names, in Chinese too, and follows an edit of it", async () => {
    await model.run(editor, "请看@a.txt里的内容", [{ text: "**重要：**请看。", calls: call("list_dir", {}).calls }]);
    expect(lastRequest()).toContain("AAA");
    await editor.panel.locator("strong", { hasText: "重要：" }).waitFor();
    await act("You", "Edit and resend");
    await resend("See @b.txt:2");
    expect(lastRequest().match(/AAA|BBB|three/g)).toEqual(["BBB"]);
  });

  it("lets a first message that does not fit be shortened", async () => {
    await box().fill("many different words 0123456789 ".repeat(20_000));
    await box().press("Enter");
    await editor.panel.getByText("The request does not fit").waitFor();
    await act("You", "Edit and resend");
    expect(await editor.panel.getByRole("textbox", { name: "Edit message" }).inputValue()).toHaveLength(640_000);
    await resend("Few words");
  });

  it("asks before a retry takes back later messages", async () => {
    await model.run(editor, "First");
    await model.run(editor, "Second");
    await act("Reply", "Retry");
    await dialog("Retry").click();
    await eventually(() => expect(lastRequest()).not.toContain("Second"));
  });

  it("keeps the user's keys in their file while an edit is proposed, and gives back a queued message", async () => {
    await editor.openFile("notes.txt");
    let propose!: (reply: Reply) => void;
    const run = await model.start(editor, "Edit", [new Promise((resolve) => (propose = resolve))]);
    await button("Stop").waitFor();
    await box().fill("On second thoughts");
    await editor.page.locator('.monaco-editor[data-uri$="notes.txt"]').click();
    await editor.page.keyboard.type("before ");
    propose(call("edit_file", { path: "c.txt", old_string: "CCC", new_string: "ccc" }));
    await editor.page.locator(".monaco-diff-editor").getByText("ccc", { exact: true }).waitFor();
    await editor.page.keyboard.type("after");
    await editor.page.keyboard.press("ControlOrMeta+S");
    await eventually(() => expect(readFileSync(join(folder, "notes.txt"), "utf8")).toBe("before after"));

    // It was begun before the question came, so it is no answer to it.
    await box().press("Enter");
    await button("Take back").click();
    await eventually(async () => expect(await box().inputValue()).toBe("On second thoughts"));
    await editor.screenshot("steering-beside");
    await box().fill("");
    await button("Allow once").click();
    await run.finished();
    expect(lastRequest()).not.toContain("second thoughts");

    await button(/^Edit c.txt/).hover();
    await button("Open c.txt").click();
    await editor.page.getByRole("tab", { name: /^c\.txt/, selected: true }).waitFor();
  });

  it("decides hunk after hunk across files, showing each first", async () => {
    const names = ["First", "Second", "Third", "Fourth"].map((name) => `VeryLongComponentName${name}.txt`);
    const paths = names.map((name) => `src/components/${name}`);
    const content = "line\n".repeat(60);
    await editor.setPanelWidth(300);
    const run = await model.start(editor, "Write four", [
      { calls: paths.map((path) => ({ name: "write_file", args: { path, content } })) },
    ]);
    await button(`Reject ${paths[1]}`).click();
    const isCut = (name: Element) => name.scrollWidth > name.clientWidth;
    expect(await editor.panel.getByText(names[0], { exact: true }).last().evaluate(isCut)).toBe(false);
    await button("Open diff").click();
    for (const [at, key] of [
      [0, "Alt+Y"],
      [2, "Alt+N"],
      [3, "Alt+Y"],
    ] as const) {
      const shown = editor.page.locator(`.monaco-editor.focused[data-uri*="${names[at]}"]`);
      await shown.getByRole("button", { name: "Accept" }).waitFor();
      await editor.screenshot(`steering-hunk-${at}`);
      expect(await shown.locator(".line-numbers").allTextContents()).toContain("1");
      await editor.page.keyboard.press(key);
    }
    await run.finished();
    expect(paths.filter((path) => existsSync(join(folder, path)))).toEqual([paths[0], paths[3]]);
  });

  it("takes every key from the message box, where none acts on the diff in front", async () => {
    async function press(key: string) {
      // Once the host has answered the slash, it has heard of the focus too.
      await box().fill("/");
      await editor.panel.getByRole("option", { name: /^new/ }).waitFor();
      await box().fill("");
      await editor.page.keyboard.press(`Control+Alt+${key}`);
    }
    const asks = (text: string) => editor.panel.locator(".approval:not(.after-run)", { hasText: text }).waitFor();
    const made = () => ["yes.txt", "no.txt"].filter((name) => existsSync(join(folder, name)));
    await model.start(editor, "Keys", [
      call("write_file", { path: "yes.txt", content: "x" }),
      call("run_command", { command: "touch no.txt" }),
      call("run_command", { command: "touch stopped.txt" }),
    ]);
    await asks("yes.txt");
    await press("Y");
    await asks("no.txt");
    await press("U");
    await asks("stopped.txt");
    await press("H");
    await button("Resume").waitFor();
    expect(made()).toEqual(["yes.txt"]);

    await button("See all changes").click();
    const diff = editor.page.locator(".editor.modified .view-line", { hasText: "x" });
    await diff.click();
    await editor.page.keyboard.press("Control+Alt+K");
    await editor.panel.locator("textarea:focus").waitFor();
    await press("U");
    await press("U");
    expect(made()).toEqual(["yes.txt"]);
    await diff.click();
    await eventually(async () => {
      await editor.page.keyboard.press("Control+Alt+U");
      expect(made()).toEqual([]);
    });
    await press("N");
    await editor.panel.getByText("Describe a task. The agent").waitFor();
  });

  it("shows a background command's output, and ends it alone during a run", async () => {
    const commands = ["echo ready; sleep 600", "sleep 601"];
    await model.run(
      editor,
      "Serve",
      commands.map((command) => call("run_command", { command, background: "start" })),
    );
    const next = await model.start(editor, "Ask", [call("run_command", { command: "touch asked" })]);
    await button("Allow once").waitFor();
    await button(`In the background: ${commands[0]}`).click();
    await editor.panel.locator(".background .output", { hasText: "ready" }).waitFor();
    await editor.screenshot("steering-background", "panel");
    await button(`End ${commands[0]}`).click();
    await button(`End ${commands[0]}`).waitFor({ state: "detached" });
    await button("Allow once").click();
    await next.finished();
    expect(lastRequest()).toContain(`stopped these background commands: ${commands[0]}]`);
    await button("End sleep 601").click();
  });

  it("carries out a plan with one click", async () => {
    await button("Plan").click();
    await model.run(editor, "Plan it");
    await editor.screenshot("steering-plan", "panel");
    await button("Carry out the plan").dblclick();
    await eventually(() => expect(lastRequest()).toMatch(/Plan mode is over.*Carry out the plan/));
    await button("Stop").waitFor({ state: "detached" });
    expect(lastRequest().split("Carry out the plan")).toHaveLength(2);
  });

  it("copies and opens what belongs to each row", async () => {
    const answer = "The notes are **filled**.";
    const calls = [
      { name: "write_file", args: { path: "filled.txt", content: "x" } },
      { name: "run_command", args: { command: "echo checked" } },
    ];
    await model.start(editor, "Fill the notes", [{ text: "Writing them.", calls }, { text: answer }]);
    await button("Allow once").click();
    const reply = editor.panel.getByRole("article", { name: "Reply" }).filter({ hasText: "The notes are filled." });
    await reply.waitFor();
    await button("Stop").waitFor({ state: "detached" });

    await editor.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    const copied = () => editor.page.evaluate(() => navigator.clipboard.readText());
    await button(/^Run echo checked/).click();
    await button("Copy").click();
    await eventually(async () => expect(await copied()).toBe("Exit code 0\nchecked"));
    await reply.getByRole("button", { name: "More actions" }).click();
    await reply.getByRole("button", { name: "Copy" }).click();
    await eventually(async () => expect(await copied()).toBe(answer));
    await editor.screenshot("steering-answer", "panel");
    await reply.getByRole("button", { name: "Open request" }).click();
    await editor.page.getByRole("tab", { name: /^Request 2/ }).waitFor();
  });

  it("shows a new window at once", async () => {
    await model.run(editor, "Hello");
    await editor.runCommand("Tokenfold: Set Context Window and Prices");
    await editor.pick("Context window");
    await editor.answer("In tokens", "90000");
    await editor.runCommand("Tokenfold: Show Token Timeline");
    const tile = editor.panel.locator("div:has(> dt)", { hasText: "Window in use" });
    await eventually(async () => expect(await tile.textContent()).toContain("of 90K"));
  });

  it("asks before another project's conversation goes on here", async () => {
    const store = new Store(editor.storeDir);
    const other = store.create("/elsewhere/shop");
    other.append({ type: "user", text: "Fix the till", tokens: 3 });
    store.close(other.header.id);
    await editor.runCommand("Tokenfold: Show History");
    await button(/^Fix the till/).click();
    await dialog("Only Read It").click();
    await editor.panel.getByText("belongs to /elsewhere/shop").waitFor();
    expect(await box().count()).toBe(0);
  });

  it("takes the task that follows the demo to the user's own folder", async () => {
    await editor.runCommand("Tokenfold: Run Scripted Demo");
    await button("Stop").click();
    await button("Resume").waitFor();
    await box().fill("Now my project");
    await box().press("Enter");
    await eventually(() => expect(lastRequest()).toContain("Now my project"));
    expect(model.requests.at(-1).messages).toMatchObject([{ content: expect.stringContaining(folder) }, {}]);
  });
});
