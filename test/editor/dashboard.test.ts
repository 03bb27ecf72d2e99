import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it } from "vitest";
import { CLI } from "../support/assets.ts";
import { scratchFolder } from "./support/editor.ts";
import { call, startScriptedModel } from "./support/scripted-model.ts";
import { useEditor } from "./support/use-editor.ts";
import { eventually } from "./support/workbench.ts";

const notes = (name: string) => Array.from({ length: 80 }, (_, n) => `${name} ${n}: 数据 ${n * 7919}`).join("\n");
const FILES = {
  "one.txt": notes("one"),
  "two.txt": notes("two"),
  "three.txt": notes("three"),
  "four.txt": notes("four"),
};
const PRICES = { currency: "USD", input: 3, cacheRead: 0.3, cacheWrite: 3, output: 15 };

const record = (type: string, content: unknown, rest = {}) => ({ type, message: { role: type, content, ...rest } });
const USAGE = { input_tokens: 100, cache_read_input_tokens: 4000, output_tokens: 30 };
const AGENT_LOG = [
  record("user", "List the folder"),
  record("assistant", [{ type: "tool_use", id: "a", name: "Bash", input: { command: "ls" } }], {
    id: "1",
    model: "claude-sonnet-4-5",
    usage: USAGE,
  }),
  record("user", [{ type: "tool_result", tool_use_id: "a", content: "one.txt" }]),
  { type: "from-a-later-version" },
  record("assistant", [{ type: "text", text: "One file." }], { id: "2", usage: USAGE }),
].map((each, at) => JSON.stringify({ ...each, sessionId: "s", uuid: `u${at}`, parentUuid: at ? `u${at - 1}` : null }));

const folder = scratchFolder({
  ...FILES,
  "noisy.cjs": "for (let n = 0; n < 1500; n++) console.log(`compiled module ${n}`);\n",
  "agent.jsonl": AGENT_LOG.join("\n"),
});
const model = await startScriptedModel();
const settings = {
  ...model.settings,
  "tokenfold.approvals": "edits",
  "tokenfold.allowCommands": ["node noisy.cjs"],
  "tokenfold.modelOverrides": { "openai-compatible/scripted": { prices: PRICES } },
};
const editor = useEditor({ folder, settings, viewport: { width: 1366, height: 657 } });

beforeEach(async () => {
  await editor.reset();
  await editor.setPanelWidth(300);
  model.reset();
});

afterAll(async () => {
  await model.close();
  rmSync(folder, { recursive: true });
});

describe("the dashboard, 300 px wide in a window of 1366×657", () => {
  const { button } = editor;
  const row = (name: string) => editor.panel.getByRole("row").filter({ hasText: name });
  const block = (label: string) =>
    editor.panel
      .getByRole("list", { name: "Messages in the next request" })
      .getByRole("listitem")
      .filter({ hasText: label });

  async function show(section: "Timeline" | "Next request" | "All runs" | "Compare") {
    await editor.panel.getByRole("tab", { name: "Tokens" }).click();
    await button(section).click();
  }

  async function showAllFigures() {
    await show("Timeline");
    if ((await button("All figures").getAttribute("aria-expanded")) === "false") await button("All figures").click();
  }

  async function act(action: string, label: string) {
    await show("Next request");
    await button(`${action}: ${label}`).first().click();
  }

  async function choose(dropdown: string, option: string) {
    await editor.panel.getByRole("combobox", { name: dropdown }).click();
    await editor.panel.getByRole("option", { name: option }).click();
  }

  async function choosePath(name: string) {
    const input = editor.quickInput.locator("input[type=text]");
    await eventually(async () => expect(await input.inputValue()).toMatch(/^\//));
    // Once it has listed the folder, the dialog overwrites what was typed.
    await editor.quickInput.getByText("agent.jsonl").first().waitFor();
    await input.fill(join(folder, name));
    await input.press("Enter");
  }

  /** Nothing in the section is wider than the panel. It leaves a picture. */
  async function expectToFit(name: string) {
    const tooWide = (dash: HTMLElement) =>
      [dash.parentElement!, ...dash.querySelectorAll(".dash-table")].filter(
        (box) => box.scrollWidth > box.clientWidth + 1,
      ).length;
    await eventually(async () => expect(await editor.panel.locator(".dash").evaluate(tooWide)).toBe(0));
    await editor.screenshot(`dashboard-${name}`);
  }

  const focused = () =>
    editor.panel
      .locator("body")
      .evaluate(({ ownerDocument }) => ownerDocument.activeElement?.getAttribute("aria-label"));
  const confirm = (text: string | RegExp, name: string) =>
    editor.panel.getByRole("alertdialog", { name: text }).getByRole("button", { name }).click();

  /** Sends a message, and gives all the text of the request that the server received for it. */
  async function nextRequest(): Promise<string> {
    await model.run(editor, "Go on");
    expect(model.refusals).toEqual([]);
    return model.requests
      .at(-1)
      .messages.map(({ content }) => content ?? "")
      .join("\n");
  }

  const readNotes = () =>
    model.run(editor, "Compare the numbered notes", [
      call("read_file", { path: "one.txt" }),
      call("read_file", { path: "two.txt" }),
      call("read_file", { path: "three.txt" }),
      call("run_command", { command: "node noisy.cjs" }),
    ]);

  it("shows and exports the server's own totals, and leads from them to each request", async () => {
    await editor.runCommand("Tokenfold: Show Token Timeline");
    await editor.panel.getByText("Run a task, and each request shows up here").waitFor();
    const before = { ...model.usage };
    await readNotes();
    const [input, cacheRead, output] = (["input", "cacheRead", "output"] as const).map(
      (key) => model.usage[key] - before[key],
    );
    await showAllFigures();
    await row("Input tokens")
      .getByText((input + cacheRead).toLocaleString("en"), { exact: true })
      .waitFor();
    const cost = `$${Number(((input * 3 + cacheRead * 0.3 + output * 15) / 1e6).toPrecision(2))}`;
    expect(await row("Cost").innerText()).toContain(cost);
    const statusBar = editor.page.locator(".statusbar");
    await eventually(async () => expect(await statusBar.innerText()).toContain(`tokens · ${cost}`));
    const total = statusBar.getByRole("button", { name: /tokens · / });
    expect(await total.getAttribute("aria-label")).toMatch(/Compression saved about /);
    expect(await row("Prompt and tools").innerText()).toMatch(/\$0\.0\d+\s+\d+%/);
    await editor.panel.getByText(/^The agent read [\d,]+ /).waitFor();
    await button("Timeline").scrollIntoViewIfNeeded();
    await expectToFit("timeline");

    await button("Export token usage").click();
    await editor.pick("JSONL");
    await choosePath("usage.jsonl");
    await eventually(() => {
      const rows = readFileSync(join(folder, "usage.jsonl"), "utf8").trimEnd().split("\n");
      expect(rows.reduce((sum, line) => sum + JSON.parse(line).prompt_tokens, 0)).toBe(input + cacheRead);
    });

    // The timeline works by keyboard and as a table, and leads to a message.
    await choose("Chart", "Cached against fresh");
    const cached = editor.panel.getByRole("slider", { name: "Cached against fresh" });
    await cached.press("Home");
    await cached.press("ArrowRight");
    expect(await cached.getAttribute("aria-valuetext")).toMatch(/^#2 · explore · read_file, /);
    await button("Show as table").click();
    expect(await editor.panel.getByRole("table", { name: "Cached against fresh" }).getByRole("row").count()).toBe(6);
    await button("Show as chart").click();
    await cached.press("Enter");
    await editor.panel.getByRole("log").getByText("3 reads").waitFor();
    await eventually(async () => expect(await focused()).toBe("Conversation"));
    await show("Timeline");
    expect(await cached.getAttribute("aria-valuenow")).toBe("2");
    await choose("Chart", "Tokens per request");
    await button("Show as table").click();
    await expectToFit("table");
    await button("Show as chart").click();

    // A past request opens, and so does a trimmed result beside its original.
    await show("Timeline");
    const chart = editor.panel.getByRole("slider", { name: "Tokens per request" });
    await chart.scrollIntoViewIfNeeded();
    const box = (await chart.boundingBox())!;
    await editor.page.mouse.move(box.x + 40, box.y + 60);
    const pointedAt = Date.now();
    await eventually(async () => {
      expect(await chart.getAttribute("aria-valuenow")).toBe("1");
      expect(Date.now() - pointedAt).toBeGreaterThan(500);
    });
    // On its way to the button, the pointer crosses a later column.
    await chart.evaluate((element) => {
      const { right, top } = element.getBoundingClientRect();
      element.dispatchEvent(new MouseEvent("mousemove", { clientX: right - 10, clientY: top + 60 }));
      element.dispatchEvent(new MouseEvent("mouseleave"));
    });
    await button("Open the request as sent").press("Enter");
    const lines = editor.page.locator(".editor-instance .view-lines");
    await editor.page.getByRole("tab", { name: "Request 1.txt" }).waitFor();
    await lines.click();
    await editor.page.keyboard.press("Control+End");
    await lines.getByText("Compare the numbered notes").waitFor();
    expect(await lines.innerText()).not.toContain("one 79:");
    await act("Compare with the original", "run_command node noisy.cjs");
    await editor.page.locator(".monaco-diff-editor").getByText("compiled module 20").first().waitFor();
  });

  it("lets the user shape the next request", async () => {
    await readNotes();
    await show("Next request");
    await choose("Folding", "Off");
    await editor.panel.getByText("History is folded only when the window is full.").waitFor();
    expect(await editor.panel.getByRole("combobox", { name: "Folding" }).getAttribute("current-value")).toBe("off");

    // A result is excluded and restored.
    await act("Exclude", "read_file two.txt");
    await block("read_file two.txt").filter({ hasText: "excluded" }).waitFor();
    await eventually(async () => expect(await focused()).toContain("two.txt"));
    expect(await nextRequest()).not.toContain("two 40:");
    await act("Restore", "read_file two.txt");
    await block("read_file two.txt").filter({ hasText: "whole" }).waitFor();
    expect(await nextRequest()).toContain(FILES["two.txt"]);

    // A result and a file are pinned, and each shows what it costs.
    await act("Pin", "read_file one.txt");
    await button("Pin a file…").click();
    await choosePath("four.txt");
    expect(await row("four.txt").innerText()).toMatch(/\d\s+\$0\.0/);
    expect(await row("one.txt").innerText()).toMatch(/\d\s+\$0\.0/);
    expect(await nextRequest()).toContain(FILES["four.txt"]);
    await show("Next request");
    await editor.panel.getByRole("heading", { name: /^About [\d,]+ tokens/ }).scrollIntoViewIfNeeded();
    expect((await row("four.txt").boundingBox())!.y).toBeLessThan(400);
    await expectToFit("next-request");
    writeFileSync(join(folder, "four.txt"), `${FILES["four.txt"]}\nA late line`);
    await block("Change to four.txt").waitFor();

    // A fold that fails says why.
    for (const [answer, cause] of [
      [{ status: 401, body: { error: { message: "Bad key" } } }, /key/i],
      [{ text: "Sorry, I cannot do that." }, "declined to write it"],
    ] as const) {
      model.answerWith(() => answer);
      await act("Fold up to", "read_file two.txt");
      await editor.panel.getByRole("alert").filter({ hasText: cause }).getByRole("button", { name: "Dismiss" }).click();
    }
    model.answerWith();
    expect(await editor.notification("Nothing was folded").count()).toBe(0);

    // A fold goes around the pins.
    await act("Fold up to", "read_file two.txt");
    await button("Undo summary").waitFor();
    const request = await nextRequest();
    const sent = Object.entries(FILES).flatMap(([name, text]) => (request.includes(text) ? name : []));
    expect(sent).toEqual(["one.txt", "three.txt", "four.txt"]);

    // The advisor mends a summary that misses the goal.
    await show("Timeline");
    await editor.panel.getByText("The summary misses the goal").waitFor();
    await button("Add the goal to the summary").click();
    await editor.panel.getByText("The summary misses the goal").waitFor({ state: "detached" });
    expect(await nextRequest()).toContain("Goal, in the user's words: Compare the numbered notes");

    // A draft of the summary outlasts a visit elsewhere and a reload.
    await show("Next request");
    const box = editor.panel.getByRole("textbox", { name: "Summary" });
    await box.fill("Goal: compare the numbered notes.");
    await show("Timeline");
    await show("Next request");
    expect(await box.inputValue()).toBe("Goal: compare the numbered notes.");
    await box.fill("Goal: compare the numbered notes, briefly.");
    await editor.open(folder);
    await editor.runCommand("Tokenfold: Show Token Timeline");
    await show("Next request");
    expect(await box.inputValue()).toBe("Goal: compare the numbered notes, briefly.");
    expect(await editor.panel.getByRole("combobox", { name: "Folding" }).getAttribute("current-value")).toBe("off");
    await button("Save summary").click();
    await button("Save summary").waitFor({ state: "detached" });
    expect(await nextRequest()).toContain("notes, briefly.");
    await show("Next request");
    await button("Undo summary").click();
    await button("Undo summary").waitFor({ state: "detached" });
    const unfolded = await nextRequest();
    expect(unfolded).not.toContain("notes, briefly.");
    expect(unfolded).toContain(FILES["two.txt"]);

    // A file is unpinned, and another is pinned from the transcript.
    await show("Next request");
    await button("Unpin: four.txt").last().click();
    await row("four.txt").waitFor({ state: "detached" });
    expect(await nextRequest()).not.toContain("four 40:");
    await model.run(editor, "Read the third again", [call("read_file", { path: "three.txt", offset: 1, limit: 2 })]);
    const read = editor.panel.getByRole("article", { name: "Read three.txt" }).last();
    await read.getByRole("button", { name: /^Read three\.txt/ }).click();
    await read.getByRole("button", { name: "Pin file" }).click();
    await button("Unpin message: three.txt").waitFor();
    expect((await nextRequest()).split("Read the third again").at(-1)).toContain(FILES["three.txt"]);
  });

  it("tells what a short task cost, with no loss, and sets it beside another run", async () => {
    await model.run(editor, "Look around", [call("list_dir", {})]);
    await editor.startConversation();
    await model.run(editor, "Add a file", [call("write_file", { path: "new.txt", content: "a\nb\n" })]);
    await show("Timeline");
    await editor.panel.getByText("Nothing needed trimming or folding.").waitFor();
    await editor.panel.getByText("To pay less, ask for several small changes").waitFor();
    expect(await editor.panel.locator(".dash-loss").count()).toBe(0);
    await expectToFit("short-task");
    await show("All runs");
    expect(await row("new.txt").innerText()).toMatch(/–\s+\+2 −0/);
    expect(await row("Task").innerText()).toMatch(/Look around\s+Add a file/);
    await editor.panel.getByRole("region", { name: "Compression" }).waitFor();
    await expectToFit("all-runs");
  });

  it("names the setting that a fix changes, undoes that, and dismisses the advice", async () => {
    await model.start(editor, "Write it all out", [{ text: "It goes on and", end: "length" }]);
    await button("Resume").waitFor();
    await show("Timeline");
    await editor.panel.getByText("changes the setting tokenfold.modelOverrides").scrollIntoViewIfNeeded();
    await expectToFit("advice");
    const fix = button(/^Raise the limit to/);
    const overrides = () => editor.readSettings()["tokenfold.modelOverrides"]["openai-compatible/scripted"];
    await fix.dblclick();
    await fix.waitFor({ state: "detached" });
    expect(overrides()).toEqual({ prices: PRICES, maxOutput: 25_000 });
    await editor.notification("Set tokenfold.modelOverrides").getByRole("button", { name: "Undo" }).click();
    await fix.waitFor();
    expect(overrides()).toEqual({ prices: PRICES });
    await editor.panel.getByRole("region", { name: "Advice" }).getByRole("button", { name: "Dismiss" }).click();
    await fix.waitFor({ state: "detached" });
  });

  it("previews the first request, with what the message mentions", async () => {
    await editor.messageBox().fill("Explain @two.txt briefly");
    await show("Next request");
    expect(await block("two.txt").innerText()).toMatch(/whole · \d/);
    await block("Your next message").waitFor();
  });

  it("compares a finished task from the files before it, asks in its own view, and applies one side", async () => {
    const write = (content: string) => call("write_file", { path: "answer.txt", content });
    await model.run(editor, "Write down the answer", [write("41\n")]);
    let letEnd = () => {};
    const mayEnd = new Promise<void>((resolve) => (letEnd = resolve));
    const steps = [call("run_command", { command: "node ./noisy.cjs" }), write("42\n")];
    model.answerWith(
      ({ messages }) =>
        steps[messages.filter(({ role }) => role === "tool").length] ?? mayEnd.then(() => ({ text: "Done." })),
    );
    await button("Compare on this task").click();
    expect(await editor.panel.getByRole("textbox", { name: "Task" }).inputValue()).toBe("Write down the answer");
    await editor.panel.getByRole("textbox", { name: "Check command" }).fill("grep 42 answer.txt");
    await expectToFit("compare-form");
    await button("Start 2 runs").click();
    await confirm(/2 times, and you pay.*cap of 1,000,000 tokens/, "Start");
    for (const _ of ["A", "B"]) {
      const asker = await editor.panel.getByText("In the scratch copy of run").innerText();
      await expectToFit("compare-question");
      await editor.panel
        .locator(".dash .approval")
        .getByRole("button", { name: /^Allow/ })
        .first()
        .click();
      await editor.panel.getByText(asker).waitFor({ state: "detached" });
    }
    expect(await editor.panel.locator(".dash :focus").innerText()).toBe("Compare");
    await eventually(async () => expect(await row("Requests").innerText()).toMatch(/2\s+2/));
    await editor.panel.getByRole("slider", { name: "Input tokens per request" }).waitFor();
    await button("Stop").waitFor();
    letEnd();
    await editor.panel.getByText("This is one sample").waitFor();
    expect(await row("Check").innerText()).toMatch(/passed\s+passed/);
    expect(await row("answer.txt").last().innerText(), "the runs found no such file").toContain("+1 −0");
    await expectToFit("compare-result");
    expect(readFileSync(join(folder, "answer.txt"), "utf8")).toBe("41\n");
    rmSync(join(folder, "answer.txt"));

    const ofB = editor.panel.getByRole("region", { name: "Changes of run B" });
    await ofB.getByRole("button", { name: "Diff" }).click();
    await editor.page.locator(".editor-instance .view-lines").getByText("+42").waitFor();
    await ofB.getByRole("button", { name: "Apply" }).click();
    await confirm("Apply the changes of run B", "Apply");
    await eventually(() => expect(readFileSync(join(folder, "answer.txt"), "utf8")).toBe("42\n"));
    await button("New comparison").click();
    await button(/ · off \/ balanced$/).click();
    await ofB.getByRole("button", { name: "Conversation" }).click();
    await editor.runCommand("Tokenfold: Show Token Timeline");
    await editor.panel.getByText(/This is run B\. B used \d+% of A's tokens/).scrollIntoViewIfNeeded();
    await expectToFit("measured");
  });

  it("analyses another agent's log as the command line does, without calling a model", async () => {
    await editor.runCommand("Tokenfold: Analyze Agent Log");
    await choosePath("agent.jsonl");
    const about = editor.panel.getByRole("region", { name: "About this log" });
    expect(await about.innerText()).toMatch(/In the log\s+Tokenfold\s+Input\s+8,200\s+~\d+[^]*not all saving/);
    await expectToFit("analysis");
    await button("Records that hold no message").click();
    await row("from-a-later-version").waitFor();
    expect(model.visits).toEqual([]);

    const json = execFileSync(process.execPath, [CLI, "replay", join(folder, "agent.jsonl"), "--json"]);
    const report = JSON.parse(json.toString());
    await showAllFigures();
    expect(await row("Input tokens").getByRole("cell").innerText()).toBe(`~${report.inputTokens}`);
    expect(await row("Cost").innerText()).toContain(`$${Number(report.cost.USD.toPrecision(2))}`);
  });
});
