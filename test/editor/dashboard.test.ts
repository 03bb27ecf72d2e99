import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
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

describe("the dashboard", () => {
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
      "tokenfold.approvals": "all",
      "tokenfold.modelOverrides": { "openai-compatible/scripted": { prices: PRICES } },
    };
    editor = await launchEditor({ folder, settings });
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

  async function show(section: "Timeline" | "Next request" | "All runs") {
    await editor.runCommand("Tokenfold: Show Token Timeline");
    await button(section).click();
  }

  async function showAllFigures() {
    await show("Timeline");
    if ((await button("All figures").getAttribute("aria-expanded")) === "false") await button("All figures").click();
  }

  async function act(action: string, label: string) {
    await show("Next request");
    await block(label).hover();
    await button(`${action}: ${label}`).first().click();
  }

  async function choose(dropdown: string, option: string) {
    await editor.panel.getByRole("combobox", { name: dropdown }).click();
    await editor.panel.getByRole("option", { name: option }).click();
  }

  async function choosePath(name: string) {
    const input = editor.quickInput.locator("input[type=text]");
    await eventually(async () => expect(await input.inputValue()).toMatch(/^\//));
    await input.fill(join(folder, name));
    await input.press("Enter");
  }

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
    await editor.panel.getByRole("button", { name: /^Pin message.*two\.txt/ }).waitFor();
  });

  it("opens a past request, and a trimmed result beside its original", async () => {
    await show("Timeline");
    await editor.panel.getByRole("slider", { name: "Tokens per request" }).press("Home");
    await button("Open the request as sent").click();
    const lines = editor.page.locator(".editor-instance .view-lines");
    await editor.page.getByRole("tab", { name: "Request 1.txt" }).waitFor();
    await lines.getByText("Compare the numbered notes").waitFor();
    expect(await lines.innerText()).not.toContain("one.txt");
    await act("Compare with the original", "run_command node noisy.cjs");
    await editor.page.locator(".monaco-diff-editor").getByText("compiled module 20").first().waitFor();
  });

  it("excludes a result and restores it", async () => {
    await act("Exclude", "read_file two.txt");
    await block("read_file two.txt").filter({ hasText: "excluded" }).waitFor();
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

  it("edits the summary, then undoes it", async () => {
    await show("Next request");
    await editor.panel.getByRole("textbox", { name: "Summary" }).fill("Goal: compare the numbered notes, briefly.");
    await button("Save summary").click();
    await button("Save summary").waitFor({ state: "detached" });
    expect(await nextRequest()).toContain("notes, briefly.");
    await show("Next request");
    await button("Undo summary").click();
    await button("Undo summary").waitFor({ state: "detached" });
    const request = await nextRequest();
    expect([request.includes("notes, briefly."), request.includes(FILES["two.txt"])]).toEqual([false, true]);
  });

  it("turns folding off, and keeps that through a reload", async () => {
    await show("Next request");
    await choose("Folding", "Off");
    await editor.panel.getByText("History is folded only when the window is full.").waitFor();
    await editor.reload();
    await show("Next request");
    await editor.panel.getByText("History is folded only when the window is full.").waitFor();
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

  it("changes a setting on the advisor's word", async () => {
    await model.run(
      editor,
      "Search",
      [1, 2, 3].map((n) => call("search", { wrong: n })),
    );
    await show("Timeline");
    await button("Send full tool descriptions").click();
    await button("Send full tool descriptions").waitFor({ state: "detached" });
    expect(editor.readSettings()["tokenfold.strategies"]).toEqual({ prefix: false });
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
      expect(rows).toHaveLength(model.requests.length);
      expect(rows.reduce((sum, each) => sum + each.prompt_tokens, 0)).toBe(inputTokens(model.usage));
    });
  });

  it("compares two runs", async () => {
    await editor.runCommand("Tokenfold: New Conversation");
    await model.run(editor, "Add a file", [call("write_file", { path: "new.txt", content: "a\nb\n" })]);
    await show("All runs");
    expect(await row("new.txt").innerText()).toMatch(/–\s+\+2 −0/);
    expect(await row("Failed calls").innerText()).toMatch(/3 \(38%\)\s+0 \(0%\)/);
  });

  it("analyses another agent's log as the command line does, without calling a model", async () => {
    const requests = model.visits.length;
    await editor.runCommand("Tokenfold: Analyze Agent Log");
    await choosePath("agent.jsonl");
    const about = await editor.panel.getByRole("region", { name: "About this log" }).innerText();
    expect(about).toContain("8,200 tokens in (8,000 cached), 60 out");
    expect(about).toContain("from-a-later-version (1)");
    expect(model.visits).toHaveLength(requests);

    const json = execFileSync(process.execPath, [CLI, "replay", join(folder, "agent.jsonl"), "--json"]);
    const report = JSON.parse(json.toString());
    await showAllFigures();
    expect(await row("Input tokens").getByRole("cell").innerText()).toBe(`~${report.inputTokens}`);
    expect(await row("Cost").innerText()).toContain(`$${Number(report.cost.USD.toPrecision(2))}`);
  });
});
