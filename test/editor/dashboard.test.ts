import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { inputTokens } from "../../src/conversation/measures.ts";
import { CLI } from "../support/assets.ts";
import { type Editor, launchEditor, scratchFolder } from "./support/editor.ts";
import { call, type ScriptedModel, startScriptedModel } from "./support/scripted-model.ts";
import { eventually, pictureFailure } from "./support/workbench.ts";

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

describe("the dashboard, 300 px wide in a window of 1366×657", () => {
  let editor: Editor;
  let model: ScriptedModel;
  const folder = scratchFolder({
    ...FILES,
    "noisy.cjs": "for (let n = 0; n < 1500; n++) console.log(`compiled module ${n}`);\n",
    "agent.jsonl": AGENT_LOG.join("\n"),
  });

  beforeAll(async () => {
    model = await startScriptedModel();
    const settings = {
      ...model.settings,
      "tokenfold.approvals": "edits",
      "tokenfold.allowCommands": ["node noisy.cjs"],
      "tokenfold.modelOverrides": { "openai-compatible/scripted": { prices: PRICES } },
    };
    editor = await launchEditor({ folder, settings });
    await editor.page.setViewportSize({ width: 1366, height: 657 });
    await editor.runCommand("Tokenfold: Show Token Timeline");
    await editor.panel.getByText("Run a task, and each request shows up here").waitFor();
    await editor.setPanelWidth(300);
  });

  afterEach(({ task }) => pictureFailure(editor, task));

  afterAll(async () => {
    await Promise.all([editor?.close(), model.close()]);
    rmSync(folder, { recursive: true });
  });

  const button = (name: string | RegExp) => editor.panel.getByRole("button", { name, exact: true });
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
    editor.page.locator(".monaco-dialog-box", { hasText: text }).getByRole("button", { name }).click();

  /** Sends a message, and gives all the text of the request that the server received for it. */
  async function nextRequest(): Promise<string> {
    await model.run(editor, "Go on");
    expect(model.refusals).toEqual([]);
    return model.requests
      .at(-1)
      .messages.map(({ content }) => content ?? "")
      .join("\n");
  }

  it("shows the server's own totals, in the panel and the status bar", async () => {
    await model.run(editor, "Compare the numbered notes", [
      call("read_file", { path: "one.txt" }),
      call("read_file", { path: "two.txt" }),
      call("read_file", { path: "three.txt" }),
      call("run_command", { command: "node noisy.cjs" }),
    ]);
    await showAllFigures();
    await row("Input tokens").getByText(inputTokens(model.usage).toLocaleString("en"), { exact: true }).waitFor();
    const { input, cacheRead, output } = model.usage;
    const cost = `$${Number(((input * 3 + cacheRead * 0.3 + output * 15) / 1e6).toPrecision(2))}`;
    expect(await row("Cost").innerText()).toContain(cost);
    const statusBar = editor.page.locator(".statusbar");
    await eventually(async () => expect(await statusBar.innerText()).toContain(`tokens · ${cost}`));
    const total = statusBar.getByRole("button", { name: /tokens · / });
    expect(await total.getAttribute("aria-label")).toMatch(/Compression saved about [^]*only: Compare on a Task/);
    expect(await row("Cache reads").innerText()).toMatch(/\$0\.0\d+\s+\d+%/);
    await editor.panel.getByText("Saved by compression").scrollIntoViewIfNeeded();
    await expectToFit("timeline");
  });

  it("works the timeline by keyboard, as a table, and from a point to its message", async () => {
    await choose("Chart", "Cached against fresh");
    const chart = editor.panel.getByRole("slider", { name: "Cached against fresh" });
    await chart.press("Home");
    await chart.press("ArrowRight");
    expect(await chart.getAttribute("aria-valuetext")).toMatch(/^#2 · explore · read_file, /);
    await button("Show as table").click();
    expect(await editor.panel.getByRole("table", { name: "Cached against fresh" }).getByRole("row").count()).toBe(6);
    await button("Show as chart").click();
    await chart.press("Enter");
    await editor.panel.getByRole("log").getByText("3 reads").waitFor();
    await eventually(async () => expect(await focused()).toBe("Conversation"));
    await show("Timeline");
    expect(await chart.getAttribute("aria-valuenow")).toBe("2");
    await choose("Chart", "Tokens per request");
    await button("Show as table").click();
    await expectToFit("table");
    await button("Show as chart").click();
  });

  it("opens a past request, and a trimmed result beside its original", async () => {
    await show("Timeline");
    const chart = editor.panel.getByRole("slider", { name: "Tokens per request" });
    await chart.scrollIntoViewIfNeeded();
    const box = (await chart.boundingBox())!;
    await editor.page.mouse.move(box.x + 40, box.y + 60);
    const pointedAt = Date.now();
    await eventually(async () =>
      expect([await chart.getAttribute("aria-valuenow"), Date.now() - pointedAt > 500]).toEqual(["1", true]),
    );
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

  it("turns folding off", async () => {
    await show("Next request");
    await choose("Folding", "Off");
    await editor.panel.getByText("History is folded only when the window is full.").waitFor();
    expect(await editor.panel.getByRole("combobox", { name: "Folding" }).getAttribute("current-value")).toBe("off");
  });

  it("excludes a result and restores it", async () => {
    await act("Exclude", "read_file two.txt");
    await block("read_file two.txt").filter({ hasText: "excluded" }).waitFor();
    await eventually(async () => expect(await focused()).toContain("two.txt"));
    expect(await nextRequest()).not.toContain("two 40:");
    await act("Restore", "read_file two.txt");
    await block("read_file two.txt").filter({ hasText: "whole" }).waitFor();
    expect(await nextRequest()).toContain(FILES["two.txt"]);
  });

  it("pins a result and a file, and shows what each costs", async () => {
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
  });

  it("tells why a fold failed", async () => {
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
  });

  it("folds up to a message, around the pins", async () => {
    await act("Fold up to", "read_file two.txt");
    await button("Undo summary").waitFor();
    const request = await nextRequest();
    const isSent = Object.values(FILES).map((text) => request.includes(text));
    expect(isSent).toEqual([true, false, true, true]);
  });

  it("advises on a summary that misses the goal, and fixes it in one click", async () => {
    await show("Timeline");
    await editor.panel.getByText("The summary misses the goal").waitFor();
    await button("Add the goal to the summary").click();
    await editor.panel.getByText("The summary misses the goal").waitFor({ state: "detached" });
    expect(await nextRequest()).toContain("Goal, in the user's words: Compare the numbered notes");
  });

  it("keeps the folding mode and a draft of the summary through a visit elsewhere and F5, saves it, then undoes it", async () => {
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
    const request = await nextRequest();
    expect([request.includes("notes, briefly."), request.includes(FILES["two.txt"])]).toEqual([false, true]);
  });

  it("unpins a file", async () => {
    await show("Next request");
    await button("Unpin: four.txt").last().click();
    await row("four.txt").waitFor({ state: "detached" });
    expect(await nextRequest()).not.toContain("four 40:");
  });

  it("pins a file from the transcript", async () => {
    await model.run(editor, "Read the third again", [call("read_file", { path: "three.txt", offset: 1, limit: 2 })]);
    const read = editor.panel.getByRole("article", { name: "Read three.txt" }).last();
    await read.getByRole("button", { name: /^Read three\.txt/ }).click();
    await read.getByRole("button", { name: "Pin file" }).click();
    await button("Unpin message: three.txt").waitFor();
    expect((await nextRequest()).split("Read the third again").at(-1)).toContain(FILES["three.txt"]);
  });

  it("names the setting that a fix changes, undoes that, and dismisses the advice", async () => {
    await model.run(
      editor,
      "Search",
      [1, 2, 3].map((n) => call("search", { wrong: n })),
    );
    await show("Timeline");
    await editor.panel.getByText("changes the setting tokenfold.strategies").scrollIntoViewIfNeeded();
    await expectToFit("advice");
    await button("Send full tool descriptions").dblclick();
    await button("Send full tool descriptions").waitFor({ state: "detached" });
    expect(editor.readSettings()["tokenfold.strategies"]).toEqual({ prefix: false });
    await editor.notification("Set tokenfold.strategies").getByRole("button", { name: "Undo" }).click();
    await button("Send full tool descriptions").waitFor();
    expect(editor.readSettings()["tokenfold.strategies"]).toBeUndefined();
    await editor.panel
      .getByRole("article")
      .filter({ hasText: "misusing tools" })
      .getByRole("button", { name: "Dismiss" })
      .click();
    await button("Send full tool descriptions").waitFor({ state: "detached" });
  });

  it("exports a row for each request that the server answered", async () => {
    await button("Export token usage").click();
    await editor.pick("JSONL");
    await choosePath("usage.jsonl");
    await eventually(() => {
      const rows = readFileSync(join(folder, "usage.jsonl"), "utf8")
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
      // One of them was refused.
      expect(rows).toHaveLength(model.requests.length - 1);
      expect(rows.reduce((sum, each) => sum + each.prompt_tokens, 0)).toBe(inputTokens(model.usage));
    });
  });

  it("compares two runs", async () => {
    await editor.runCommand("Tokenfold: New Conversation");
    await model.run(editor, "Add a file", [call("write_file", { path: "new.txt", content: "a\nb\n" })]);
    await show("Timeline");
    await editor.panel.getByText("This counts compression only. The minus is").waitFor();
    await expectToFit("overhead");
    await show("All runs");
    expect(await row("new.txt").innerText()).toMatch(/–\s+\+2 −0/);
    expect(await row("Failed calls").innerText()).toMatch(/3 \(38%\)\s+0 \(0%\)/);
    expect(
      await editor.panel.getByRole("combobox", { name: "Run A" }).locator("vscode-option").last().textContent(),
    ).toMatch(/^\w+ \d+, \d\d:\d\d · balanced · Compare/);
    await expectToFit("all-runs");
  });

  it("compares two presets on a task, live, and applies one side's changes", async () => {
    let letEnd = () => {};
    const mayEnd = new Promise<void>((resolve) => (letEnd = resolve));
    const steps = [
      call("run_command", { command: "node ./noisy.cjs" }),
      call("write_file", { path: "answer.txt", content: "42\n" }),
    ];
    model.answerWith(
      ({ messages }) =>
        steps[messages.filter(({ role }) => role === "tool").length] ?? mayEnd.then(() => ({ text: "Done." })),
    );
    await editor.runCommand("Tokenfold: Compare on a Task");
    await editor.panel.getByRole("textbox", { name: "Task" }).fill("Write down the answer");
    await editor.panel.getByRole("textbox", { name: "Check command" }).fill("grep 42 answer.txt");
    await expectToFit("compare-form");
    await button("Start 2 runs").click();
    await confirm(/2 times, and you pay.*cap of 1,000,000 tokens/, "Start");
    await editor.panel.getByRole("status").getByRole("button", { name: "Waiting for your approval" }).click();
    for (const _ of ["A", "B"]) {
      const asker = await editor.panel.getByText("In the scratch copy of run").innerText();
      await editor.panel
        .locator(".approval")
        .getByRole("button", { name: /^Allow/ })
        .first()
        .click();
      await editor.panel.getByText(asker).waitFor({ state: "detached" });
    }
    await show("Compare");
    await eventually(async () => expect(await row("Requests").innerText()).toMatch(/2\s+2/));
    await editor.panel.getByRole("slider", { name: "Input tokens per request" }).waitFor();
    await button("Stop").waitFor();
    letEnd();
    await editor.panel.getByText("This is one sample").waitFor();
    model.answerWith();
    expect(await row("Check").innerText()).toMatch(/passed\s+passed/);
    await expectToFit("compare-result");
    expect(existsSync(join(folder, "answer.txt"))).toBe(false);

    const ofB = editor.panel.getByRole("region", { name: "Changes of run B" });
    await ofB.getByRole("button", { name: "Diff" }).click();
    await editor.page.locator(".editor-instance .view-lines").getByText("+42").waitFor();
    await ofB.getByRole("button", { name: "Apply" }).click();
    await confirm("Apply the changes of run B", "Apply");
    await eventually(() => expect(readFileSync(join(folder, "answer.txt"), "utf8")).toBe("42\n"));
    await button("New comparison").click();
    await button(/ · off \/ balanced$/).click();
    await editor.panel.getByText("This is one sample").waitFor();
  });

  it("analyses another agent's log as the command line does, without calling a model", async () => {
    const requests = model.visits.length;
    await editor.runCommand("Tokenfold: Analyze Agent Log");
    await choosePath("agent.jsonl");
    const about = editor.panel.getByRole("region", { name: "About this log" });
    expect(await about.innerText()).toMatch(/In the log\s+Tokenfold\s+Input\s+8,200\s+~\d+[^]*not all saving/);
    await expectToFit("analysis");
    await button("Records that hold no message").click();
    await row("from-a-later-version").waitFor();
    expect(model.visits).toHaveLength(requests);

    const json = execFileSync(process.execPath, [CLI, "replay", join(folder, "agent.jsonl"), "--json"]);
    const report = JSON.parse(json.toString());
    await showAllFigures();
    expect(await row("Input tokens").getByRole("cell").innerText()).toBe(`~${report.inputTokens}`);
    expect(await row("Cost").innerText()).toContain(`$${Number(report.cost.USD.toPrecision(2))}`);
  });
});
