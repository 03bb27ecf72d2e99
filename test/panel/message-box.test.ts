// The page's own cards and message box, drawn in a plain DOM and joined to a real chat. Only the editor is a stand-in.
import { build } from "esbuild";
import { parseHTML } from "linkedom";
import { setMaxListeners } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { ChatCommands } from "../../src/editor/panel/commands.ts";
import { ChatPresenter } from "../../src/editor/panel/presenter.ts";
import { call, calling, lastText, read, wholeText, write } from "../agent/support/helpers.ts";
import { loadPage, startChat, until } from "./support.ts";

vi.mock("vscode", () => ({ workspace: {} }));

const ENTRY = `import { render } from "preact";
  import { ApprovalPrompt } from "./chat/approval/prompt.tsx";
  import { Composer } from "./chat/composer.tsx";
  import { Checklist } from "./chat/checklist.tsx";
  import { LiveRows } from "./chat/live.tsx";
  import { ToolRow } from "./chat/rows/tools.tsx";
  import { status, transcript } from "./chat/state.ts";
  import { useObservable } from "./observable.ts";
  const Dock = () => useObservable(status) && <><ApprovalPrompt /><Composer status={status.value} /></>;
  const Calls = () => useObservable(transcript).rows.map((row) => row.kind === "tool" && <ToolRow row={row} />);
  render(<><Calls /><LiveRows /><Checklist /><Dock /></>, document.body);`;
/** The toolkit needs a browser. Without it, its buttons are plain elements. */
const NO_TOOLKIT = `data:text/javascript,export const provideVSCodeDesignSystem = () => ({ register() {} }),
  vsCodeButton = Object, vsCodeDropdown = Object, vsCodeOption = Object, vsCodeTextField = Object;`;
let script: string;

beforeAll(async () => {
  const { outputFiles } = await build({
    stdin: { contents: ENTRY, loader: "tsx", resolveDir: "webview" },
    alias: { "@vscode/webview-ui-toolkit": NO_TOOLKIT },
    loader: { ".css": "empty" },
    jsx: "automatic",
    jsxImportSource: "preact",
    bundle: true,
    write: false,
  });
  script = outputFiles[0].text;
});

async function openPage(replies: Parameters<typeof startChat>[0], prompts: Record<string, string> = {}) {
  const started = await startChat(replies);
  const { chat, root } = started;
  mkdirSync(join(root, ".claude/commands"), { recursive: true });
  for (const [name, text] of Object.entries(prompts)) writeFileSync(join(root, ".claude/commands", name), text);
  chat.services.shortcuts = async () => (await chat.ensureSession()).listShortcuts();

  const { document, Event } = parseHTML('<html><head><script id="boot">{"language":"en"}</script></head><body>');
  const window = new EventTarget();
  setMaxListeners(0, window);
  const updates = [];
  const tell = (data) => {
    updates.push(data);
    window.dispatchEvent(new MessageEvent("message", { data }));
  };
  const commands = new ChatCommands(chat, tell);
  // These go to the panel's other presenters.
  const postMessage = vi.fn((command) => /^(dashboard|loadDetail)/.test(command.type) || void commands.run(command));
  runInNewContext(script, {
    document: Object.assign(document, { hasFocus: () => false }),
    window,
    AbortController,
    setTimeout,
    clearTimeout,
    queueMicrotask,
    sessionStorage: { getItem: () => null, setItem() {} },
    acquireVsCodeApi: () => ({ getState() {}, setState() {}, postMessage }),
  });
  const presenter = new ChatPresenter(chat, tell, () => undefined);
  onTestFinished(() => presenter.dispose());

  const text = () => document.body.textContent;
  const find = (selector: string, label = "") =>
    until(() => {
      const found = [...document.querySelectorAll(selector)].find((each) => each.textContent.includes(label));
      if (!found) throw new Error(`No ${selector} "${label}" in: ${text()}`);
      return found;
    });
  const box = Object.assign(await find("textarea"), { setSelectionRange() {} });
  return {
    ...started,
    commands,
    updates,
    postMessage,
    text,
    find,
    click: async (label: string) => (await find("button, vscode-button, a", label)).click(),
    type: (value: string) => Object.assign(box, { value, selectionStart: 0 }).dispatchEvent(new Event("input")),
    pressEnter: () => box.dispatchEvent(Object.assign(new Event("keydown"), { key: "Enter" })),
  };
}

describe("the message box", () => {
  it("expands a saved prompt that is typed while a question is open", async () => {
    const asking = calling(call("ask", { question: "Which issue?" }));
    const page = await openPage([asking], { "fix.md": "Fix issue $ARGUMENTS." });
    const run = page.chat.send({ text: "Work" });
    await page.find("section", "Which issue?");
    page.type("/fix 77");
    page.pressEnter();
    await run;
    expect(page.server.requests.map(lastText)).toEqual(["Work", expect.stringMatching(/Fix issue 77\.$/)]);
  });

  it("sends the user's own /compare, and offers the built-in one under a prefix", async () => {
    const page = await openPage([], { "compare.md": "Weigh $ARGUMENTS." });
    await page.commands.run({ type: "suggest", sign: "/", query: "compare" });
    for (const text of ["/compare a and b", "/tokenfold:compare Fix it"])
      await page.commands.run({ type: "send", text });
    expect(page.server.requests.map(lastText)).toEqual(["Weigh a and b."]);
    expect(page.updates).toContainEqual({ type: "dashboard/compare-form", task: "Fix it" });
    expect(page.updates.find(({ type }) => type === "suggestions").suggestions).toMatchObject([
      { kind: "prompt", name: "compare" },
      { kind: "command", name: "tokenfold:compare" },
    ]);
  });

  it("says that sending keeps an accepted file, and it does", async () => {
    const page = await openPage([calling(write("kept.txt", "1"), write("other.txt", "2"))]);
    const run = page.chat.send({ text: "Work" });
    await page.find("section", "other.txt");
    page.type("Name it better");
    await page.find(".hint", "Sending rejects the request");
    await [...page.chat.approvals.pending.values()][0].review.choose({ file: 0 }, "kept");
    await page.find(".hint", "Sending keeps what you accepted, rejects the rest");
    page.pressEnter();
    await run;
    expect(join(page.root, "kept.txt")).toExist();
    expect(join(page.root, "other.txt")).not.toExist();
    expect(wholeText(page.server.requests[1])).toContain("Name it better");
  });
});

describe("a money cap on a model without prices", () => {
  it("has a link that opens the prices, and does not lift the cap", async () => {
    const page = await openPage([]);
    page.settings.caps = { runCost: 1 };
    const applyFix = (page.chat.services.applyModelFix = vi.fn());
    const run = page.chat.send({ text: "Work" });
    await page.click("Set prices");
    expect(await run).toMatchObject({ reason: "cap", fix: "prices" });
    expect(applyFix).toHaveBeenCalledWith("prices");
    expect(page.server.requests).toEqual([]);
  });
});

describe("a run in the page", () => {
  it("says of each waiting message when it will be sent", async () => {
    const page = await openPage([{ end: "hang" }]);
    const sent = [page.chat.send({ text: "Work" })];
    await until(() => expect(page.server.requests).toHaveLength(1));
    sent.push(page.chat.send({ text: "/review" }), page.chat.send({ text: "Use tabs" }));
    expect((await page.find(".queued", "/review")).textContent).toContain("Queued until this run ends");
    expect((await page.find(".queued", "Use tabs")).textContent).toContain("Queued for the next turn");
    await Promise.all([page.chat.stop(), ...sent]);
  });

  it("opens from a tool's row the request whose reply made the call", async () => {
    const page = await openPage([calling(read("a.txt"))]);
    await page.chat.send({ text: "Look" });
    await page.click("a.txt");
    await page.click("Open request");
    const { id } = page.chat.conversation.events.find(({ type }) => type === "reply");
    expect(page.postMessage).toHaveBeenCalledWith({ type: "dashboard/open-request", id });
  });

  it("shows an unfinished checklist until the run is done, or the next task begins", async () => {
    const listing = calling(call("checklist", { steps: ["[x] Look", "Paint"] }));
    const page = await openPage([listing, { end: "hang" }, { end: "hang" }, listing]);
    const listed = () => page.updates.findLast(({ type }) => type === "checklist").items;
    for (const [text, requests, length] of [
      ["Work", 2, 2],
      ["Something else", 3, 0],
    ]) {
      const run = page.chat.send({ text });
      await until(() => expect(page.server.requests).toHaveLength(requests));
      await Promise.all([page.chat.stop(), run]);
      await until(() => expect(listed()).toHaveLength(length));
    }
    await page.chat.send({ text: "Paint after all" });
    expect(loadPage(page.chat).updates).toContainEqual({ type: "checklist", items: [] });
  });
});
