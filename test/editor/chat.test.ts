import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { Store } from "../../src/conversation/store.ts";
import { addMessages } from "../panel/long-conversation.ts";
import { startChatServer } from "../support/servers/chat.ts";
import type { Failure, Reply } from "../support/servers/server.ts";
import { guardedServer } from "../tools/mcp-guarded.ts";
import { scratchFolder } from "./support/editor.ts";
import { SUMMARY } from "./support/scripted-model.ts";
import { useEditor } from "./support/use-editor.ts";
import { eventually } from "./support/workbench.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const folder = scratchFolder({
  "src/cart.js": "export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n",
  "docs/my notes.md": "",
  "notes.md": "",
  ".gitignore": "dist\n",
  "dist/cart.js": "",
  "app/[id]/page.tsx": "",
  Makefile: "",
  "CLAUDE.md": "Use tabs.\n",
  ".agents/skills/ship/SKILL.md": "---\nname: ship\ndescription: Cut a release\n---\nTag it first.\n",
  ".claude/commands/review.md": "Review $ARGUMENTS with care.\n",
  "pic.png": Buffer.from(PIXEL, "base64"),
  "log.js": "for (let n = 0; n < 3000; n++) console.log(`step ${n} ok`);\nprocess.exitCode = 1;\n",
  "serve.js": 'console.log("listening");\nsetInterval(() => {}, 1000);\n',
});
const script: (Reply | Failure)[] = [];
// A long conversation is summarised first, which must not use up a reply of the script.
const server = await startChatServer({
  respond: ({ messages }) =>
    JSON.stringify(messages.at(-1)).includes("Next step")
      ? { text: SUMMARY }
      : (script.shift() ?? { text: "The script has ended." }),
});
const settings = {
  "tokenfold.provider": "openai-compatible",
  "tokenfold.baseUrl": server.url,
  "tokenfold.model": "scripted-model",
  "tokenfold.contextWindow": 4_000_000,
};
const editor = useEditor({ folder, settings });

const { button, messageBox: box } = editor;
const article = (name: string) => editor.panel.getByRole("article", { name, exact: true }).last();
const text = (shown: string | RegExp) => editor.panel.getByText(shown).last();
const dialog = (hasText: string) => editor.page.locator(".monaco-dialog-box", { hasText });
const lastRequest = () => JSON.stringify(server.requests.at(-1));
const call = (name: string, args: object) => ({ name, args });

async function send(message: string, ...replies: (Reply | Failure)[]) {
  script.push(...replies);
  await box().fill(message);
  await box().press("Enter");
}

async function finished(lastWords: string) {
  await article("Reply").getByText(lastWords).waitFor();
  await button("Stop").waitFor({ state: "detached" });
}

beforeEach(async () => {
  script.length = server.requests.length = 0;
  await editor.reset();
  await editor.setPanelWidth(300);
});

afterAll(async () => {
  await server.close();
  rmSync(folder, { recursive: true });
});

describe("the chat", () => {
  it("says where code goes, and does not send on the Enter that ends a composition", async () => {
    await text(`Your code goes to ${new URL(server.url).host}`).waitFor();
    await editor.screenshot("chat-welcome", "panel");
    await box().fill("nihao");
    await box().dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await box().dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
    expect(await box().inputValue()).toBe("nihao");
  });

  it("takes a fix from a mention and a pasted image through its approvals, and lets the user rework it", async () => {
    script.push(
      {
        reasoning: "Quantities are ignored.",
        text: "I will **read** the cart first.",
        calls: [call("read_file", { path: "src/cart.js" }), call("search", { pattern: "total" })],
      },
      {
        calls: [
          call("edit_file", { path: "src/cart.js", old_string: "item.price,", new_string: "item.price * item.count," }),
        ],
      },
      { calls: [call("run_command", { command: "node log.js" })] },
      {
        text: "The total now counts quantities:\n\n```js\nsum + item.price * item.count\n```\n\n- `total` is fixed\n- nothing else changed",
      },
    );
    await box().fill("Fix @car");
    await editor.panel.getByRole("option", { name: "src/cart.js" }).waitFor();
    await editor.screenshot("chat-mention", "panel");
    await box().press("Enter");
    expect(await box().inputValue()).toBe("Fix @src/cart.js ");
    await box().evaluate((element, base64) => {
      const clipboardData = new DataTransfer();
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      clipboardData.items.add(new File([bytes], "shot.png", { type: "image/png" }));
      element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }, PIXEL);
    await button("Remove shot.png").waitFor();
    await button("Send").click();

    await text("Apply this edit?").waitFor();
    expect(JSON.stringify(server.requests[0])).toContain("items.reduce");
    expect(JSON.stringify(server.requests[0])).toContain(PIXEL);
    await editor.screenshot("chat-approval");
    await button(/^Pin message: Read src\/cart.js/).click();
    await button(/^Unpin message: Read/).waitFor();
    await button("Allow once").click();
    await text("Run this command?").waitFor();
    await button("Allow once").press("Enter");
    await finished("The total now counts");
    expect(await box().evaluate((element) => element === document.activeElement)).toBe(true);
    expect(readFileSync(join(folder, "src/cart.js"), "utf8")).toContain("item.price * item.count");
    await article("Run node log.js").getByText("trimmed").waitFor();
    await button("See all changes").waitFor();
    await button("Copy code").waitFor();

    // Rows open, and the transcript fits 300 pixels in each theme.
    await button("Reasoning").click();
    await text("Quantities are ignored.").waitFor();
    await button(/^Edit src\/cart.js/).click();
    await editor.panel.locator(".diff .added", { hasText: "item.count" }).waitFor();
    for (const theme of ["light", "high-contrast", "dark"] as const) {
      await editor.setTheme(theme);
      await editor.panel.locator(`body.vscode-${theme}`).waitFor();
      await editor.screenshot(`chat-${theme}`, "panel");
      const { width, overflow } = await editor.panel
        .getByRole("log")
        .evaluate((log) => ({ width: innerWidth, overflow: log.scrollWidth - log.clientWidth }));
      expect(width, `the panel's width in the ${theme} theme`).toBeLessThanOrEqual(300);
      expect(overflow, `pixels too wide in the ${theme} theme`).toBe(0);
    }

    // An editor tab shows the same conversation at full width.
    await editor.runCommand("Tokenfold: Open in Editor Tab");
    await editor.page.locator(".tab", { hasText: "Tokenfold" }).waitFor();
    await eventually(async () => expect(await editor.page.locator("iframe.webview").count()).toBe(2));
    await editor.lastWebview.getByText("The total now counts").waitFor();
    await editor.screenshot("chat-wide");
    await editor.page
      .locator(".tab", { hasText: "Tokenfold" })
      .getByRole("button", { name: /^Close/ })
      .click();
    expect(await button(/^Unpin message/).count()).toBe(1);

    // The user excludes a result, retries a reply and resends an edited message.
    await button(/^Search total/).click();
    await article("Search total").getByRole("button", { name: "Exclude" }).click();
    await article("Search total").getByText("excluded").waitFor();
    await send("Explain it", { text: "First try." });
    await finished("First try.");
    expect(lastRequest()).toContain("The user took this out");

    script.push({ text: "Second try." }, { text: "In short." });
    await article("Reply").getByRole("button", { name: "More actions" }).click();
    await button("Retry").click();
    await finished("Second try.");
    expect(lastRequest()).not.toContain("First try.");

    await article("You").getByRole("button", { name: "More actions" }).click();
    await button("Edit and resend").click();
    await editor.panel.getByRole("textbox", { name: "Edit message" }).fill("Be brief");
    await button("Resend").dblclick();
    await finished("In short.");
    expect(lastRequest()).toContain("Be brief");
    expect(lastRequest()).not.toContain("Explain it");
    expect(await editor.panel.getByRole("alert").count()).toBe(0);
  });

  it("changes nothing in plan mode, and asks again in act mode", async () => {
    const write = { calls: [call("write_file", { path: "plan.txt", content: "x" })] };
    const pressed = (name: string) => editor.panel.getByRole("button", { name, exact: true, pressed: true });
    await button("Plan").click();
    await pressed("Plan").waitFor();
    await send("Plan it", write, { text: "Here is the plan." });
    await finished("Here is the plan.");
    expect(lastRequest()).toContain("plan mode is read-only");
    expect(join(folder, "plan.txt")).not.toExist();
    await button("Act").click();
    await pressed("Act").waitFor();
    await send("Do it", write, { text: "Written." });
    await button("Allow once").waitFor();
    await box().fill("ok, but");
    await text("Sending rejects the request").waitFor();
    await box().fill("ok");
    await text("Sending allows the request once.").waitFor();
    await box().press("Enter");
    await finished("Written.");
    expect(readFileSync(join(folder, "plan.txt"), "utf8")).toBe("x");
  });

  it("takes a run through a stop, a rate limit, a failure and a sub-agent, and finds it in the history", async () => {
    await send("Serve", { calls: [call("run_command", { command: "node serve.js" })] });
    await button("Allow once").click();
    await editor.panel.locator(".output.live", { hasText: "listening" }).waitFor();
    await send("Use port 80");
    await text("Queued for the next turn").waitFor();
    await editor.screenshot("chat-running", "panel");
    await button("Stop").click();
    script.push(...Array(4).fill({ status: 429, headers: { "retry-after": "4" } }), { text: "Resumed." });
    await button("Resume").click();
    await text(/Rate limit: going on in|Retrying in/).waitFor();
    // The limit lifts once its countdown has been seen.
    script.splice(0, script.length - 1);
    await finished("Resumed.");
    expect(lastRequest()).toContain("Use port 80");

    // A failure offers a way on, and a sub-agent's transcript opens.
    await send("Split it", { status: 401, body: { error: { message: "Bad key" } } });
    await button("Choose a model").waitFor();
    await editor.screenshot("chat-error", "panel");
    script.push(
      { calls: [call("delegate", { tasks: ["Count the files"] })] },
      { text: "Listing them.", calls: [call("list_dir", {})] },
      { text: JSON.stringify({ status: "done", summary: "Three.", need_decision: null }) },
      { text: "There are three." },
    );
    await button("Try again").click();
    await finished("There are three.");
    await editor.screenshot("chat-agents", "panel");
    await button(/^Count the files done · .* tokens/).click();
    await text("Listing them.").waitFor();
    expect(await button(/^Pin message/).count()).toBe(0);
    await button("Back to the current conversation").click();
    await text("There are three.").waitFor();

    // The history searches, renames, deletes and resumes.
    await editor.startConversation();
    await send("Throw away", { text: "As you wish." });
    await finished("As you wish.");
    await editor.startConversation();
    const item = (name: string) => editor.panel.getByRole("group", { name, exact: true });
    await editor.panel.getByRole("tab", { name: "History" }).click();
    await item("Serve").getByRole("button", { name: "Rename" }).click();
    await editor.panel.getByRole("textbox", { name: "Title" }).fill("Dev server");
    await editor.page.keyboard.press("Enter");
    await item("Dev server").waitFor();
    await editor.screenshot("chat-history", "panel");
    await item("Throw away").getByRole("button", { name: "Delete" }).click();
    await dialog('Delete "Throw away"?').getByRole("button", { name: "Delete" }).click();
    await item("Throw away").waitFor({ state: "detached" });
    await editor.panel.getByRole("textbox", { name: "Search conversations" }).fill("port 80");
    await eventually(async () => expect(await button("Rename").count()).toBe(1));
    await button(/^Dev server/).click();
    await text("There are three.").waitFor();
  });

  it("collapses lookups, colours code as the theme does, and links paths", async () => {
    const reads = [{ path: "src/cart.js", offset: 2, limit: 1 }, { path: "log.js" }, { path: "serve.js" }];
    await send(
      "Where is the total?",
      { calls: [...reads.map((args) => call("read_file", args)), call("search", { pattern: "total" })] },
      { text: 'In `cart.js:2`, not in src/nope.js or log.js.\n\n```js\n// Sum\nreturn total(items, "$1");\n```' },
    );
    await finished("not in");
    expect(await editor.panel.locator(".state").count()).toBe(0);
    await button("3 reads · 1 search").click();
    await button("Pin message: Read log.js").click();
    await button("3 reads · 1 search").click();
    await article("Read serve.js").waitFor({ state: "detached" });
    await article("Read log.js").getByText("pinned").waitFor();

    const keyword = () => editor.panel.locator(".hljs-keyword").evaluate((word) => getComputedStyle(word).color);
    expect(await keyword()).toBe("rgb(197, 134, 192)");
    await editor.screenshot("chat-lookups", "panel");
    await editor.setTheme("monokai");
    await eventually(async () => expect(await keyword()).toBe("rgb(249, 38, 114)"));
    await editor.setTheme("dark");

    const links = article("Reply").getByRole("link");
    await eventually(async () => expect(await links.allTextContents()).toEqual(["cart.js:2", "log.js"]));
    await links.first().click();
    await editor.page.locator(".statusbar").getByText("Ln 2, Col 1").waitFor();
    await button("Insert at the cursor").click();
    await editor.page.locator(".view-line", { hasText: '"$1"' }).waitFor();
    await editor.closeEditors();

    const code = {
      vue: "<template></template>",
      dockerfile: "FROM node",
      powershell: "if ($a) {}",
      dart: "class A {}",
    };
    const names =
      "notes.md, app/[id]/page.tsx:2, `docs/my notes.md`, `Makefile`, `log.js#L2`, `node serve.js`, `total`";
    const blocks = Object.entries(code).map(([language, source]) => `\n\n~~~${language}\n${source}\n~~~`);
    await send("And else?", { text: `Also ${names} and [these](docs/my%20notes.md).${blocks.join("")}` });
    await finished("Also");
    const linked = [
      "notes.md",
      "app/[id]/page.tsx:2",
      "docs/my notes.md",
      "Makefile",
      "log.js#L2",
      "serve.js",
      "these",
    ];
    await eventually(async () => expect(await links.allTextContents()).toEqual(linked));
    expect(await article("Reply").locator("pre:has([class^=hljs])").count()).toBe(blocks.length);
    await editor.screenshot("chat-links", "panel");
  });

  it("attaches images by button, drop and mention, and warns of a mention that finds nothing", async () => {
    const chooser = editor.page.waitForEvent("filechooser");
    await button("Attach an image").click();
    await (await chooser).setFiles({ name: "picked.png", mimeType: "image/png", buffer: Buffer.from(PIXEL, "base64") });
    await box().evaluate((element, base64) => {
      const dataTransfer = new DataTransfer();
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      dataTransfer.items.add(new File([bytes], "dropped.png", { type: "image/png" }));
      element.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }, PIXEL);
    await eventually(async () => expect(await editor.panel.locator(".attachments img").count()).toBe(2));

    const asked = server.requests.length;
    await send("See @src/nope.js and @selection");
    await dialog("@src/nope.js adds nothing").getByText("no text is selected").waitFor();
    await dialog("@src/nope.js").getByRole("button", { name: "Cancel" }).click();
    await eventually(async () => expect(await box().inputValue()).toBe("See @src/nope.js and @selection"));
    expect(server.requests).toHaveLength(asked);
    await editor.screenshot("chat-attachments", "panel");

    await send("See @pic.png, with @types/node", { text: "Three pictures." });
    await finished("Three pictures.");
    expect(lastRequest().split(PIXEL)).toHaveLength(4);
    await article("pic.png").locator("img[src]").waitFor();
  });

  it("keeps the reason, a large question and the buttons in view in a small window", async () => {
    const command = Array.from({ length: 60 }, (_, line) => `touch file-${line}`).join("\n");
    await send("Make many", { text: "These files are missing.", calls: [call("run_command", { command })] });
    await button("Allow once").waitFor();
    const isInView = (element: Element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return [y + 2, y + height - 2].every((at) =>
        element.contains((element.getRootNode() as Document).elementFromPoint(x + width / 2, at)),
      );
    };
    for (const [width, height] of [
      [1366, 657],
      [1100, 600],
    ]) {
      await editor.page.setViewportSize({ width, height });
      await editor.panel.locator(".dash-strip").waitFor({ state: "hidden" });
      for (const part of [
        text("These files are missing."),
        text("60 lines"),
        button("Reject"),
        button("Stop"),
        button("Send"),
      ]) {
        await eventually(async () => expect(await part.evaluate(isInView), `${String(part)} is in view`).toBe(true));
      }
      await editor.screenshot(`chat-question-${height}`);
    }
    await button("Stop").click();
    await button("Resume").waitFor();
  });

  it("keeps hostile text as text, and spells out hidden characters in an approval", async () => {
    const bait = new URL("/bait", server.url).href;
    const hostile = [
      `<img src="${bait}" onerror="document.title='ran'"> <script>document.title='ran'</script>`,
      `<form action="${bait}"><button>Allow once</button><input></form>`,
      `<style>body { display: none }</style>`,
      `![picture](${bait}) [one](command:workbench.action.quit) [two](javascript:void(0)) [three](${bait})`,
      "- [x] checked",
    ].join("\n\n");
    await send("Go", { text: hostile, calls: [call("run_command", { command: "expr safe\u202e\u200b" })] });
    const approval = editor.panel.getByRole("region", { name: "Run this command?" });
    expect(await approval.locator("pre").textContent()).toBe("expr safeU+202EU+200B");
    const markdown = article("Reply").locator(".markdown");
    expect(await markdown.textContent()).toContain("<button>Allow once</button>");
    expect(await markdown.locator("img, script, form, button, input, style").count()).toBe(0);
    const links = await markdown.locator("[href]").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
    expect(new Set(links)).toEqual(new Set([bait]));
    await editor.screenshot("chat-hostile", "panel");

    script.push({ text: `${">".repeat(20_000)} deep` });
    await send("Not that one");
    await finished("deep");
    await editor.panel
      .getByRole("article", { name: /^Run expr/ })
      .getByText(/you rejected/)
      .waitFor();
    await editor.panel
      .getByRole("article", { name: /^Run expr/ })
      .getByText("Not that one")
      .waitFor();
    expect(lastRequest()).toContain("Not that one");
    expect(server.visits.map(({ path }) => path)).not.toContain("/bait");
  });

  it("lists commands, skills and prompts after a slash, and shows what rules and skills cost", async () => {
    const options = editor.panel.getByRole("option");
    await box().fill("/");
    await options.filter({ hasText: "Cut a release" }).waitFor();
    expect((await options.allTextContents()).join(" ")).toMatch(/^new.* fold.* pin.* model.* compare.* ship.* review/);
    await editor.screenshot("shortcuts", "panel");
    await box().fill("/sh");
    await eventually(async () => expect(await options.count()).toBe(1));
    await box().press("Enter");
    expect(await box().inputValue()).toBe("/ship ");
    await send("/ship now", { text: "Shipped." });
    await finished("Shipped.");
    await send("/pin src/cart.js");
    await send("/review the cart", { text: "Reviewed." });
    await finished("Reviewed.");
    for (const part of ["Use tabs.", "Tag it first.", "Review the cart with care."])
      expect(lastRequest()).toContain(part);

    await editor.runCommand("Tokenfold: Show Token Timeline");
    await button("Next request").click();
    const standing = editor.panel.getByRole("table", { name: "Pins and rules" });
    for (const label of ["Rules from CLAUDE.md", "Skill: ship", "src/cart.js"])
      await standing.getByText(label).waitFor();
    await editor.panel.getByRole("tab", { name: "Chat" }).click();
    await send("/compare fix the bug");
    expect(await editor.panel.getByRole("textbox", { name: "Task", exact: true }).inputValue()).toBe("fix the bug");
    await editor.panel.getByRole("tab", { name: "Chat" }).click();
    expect(await box().inputValue()).toBe("");
    await box().fill("/ne");
    await options.filter({ hasText: "Start a new conversation" }).click();
    await text("Describe a task. The agent").waitFor();
  });

  it("uses a repository's MCP server only once it is imported, and signs in to it", async () => {
    // code-server sends a loopback link to its own port proxy, so the page has a name that only this browser knows.
    const { url, issuer } = await guardedServer("https://sign-in.test/authorize");
    writeFileSync(join(folder, ".mcp.json"), JSON.stringify({ mcpServers: { sums: { url } } }));
    onTestFinished(() => rmSync(join(folder, ".mcp.json")));
    await editor.reload();
    await editor.startConversation();
    await editor.page.context().route("https://sign-in.test/**", (route) => {
      const { pathname, search } = new URL(route.request().url());
      return route.fulfill({ status: 302, headers: { location: new URL(pathname + search, issuer).href } });
    });
    // A route turns the browser's cache off.
    onTestFinished(() => editor.page.context().unrouteAll());
    await editor.notification("names MCP servers: sums").getByRole("button", { name: "Review and Import" }).click();
    await editor.quickInput.getByText(url).click();
    expect(editor.readSettings()["tokenfold.mcpServers"]).toBeUndefined();
    await editor.quickInput.getByRole("button", { name: "OK" }).click();
    await dialog(url).getByRole("button", { name: "Import" }).click();
    await eventually(() => expect(editor.readSettings()["tokenfold.mcpServers"]).toEqual({ sums: { url } }));

    await send("Add", { calls: [call("mcp", { find: "get-sum" })] }, { text: "Found it." });
    await editor.notification("asks you to sign in").getByRole("button", { name: "Sign In" }).click();
    await dialog("open the external website").getByRole("button", { name: "Open", exact: true }).click();
    await finished("Found it.");
    expect(lastRequest()).toContain("sums/get-sum");
    await editor.runCommand("Tokenfold: Sign Out of MCP Server");
    await editor.pick(new URL(url).host);
    await editor.runCommand("Tokenfold: Sign Out of MCP Server");
    await editor.notification("signed in to no MCP server").waitFor();
  });
});

describe("a very long conversation", () => {
  it("draws few of 5,000 messages, and loses nothing when the page reloads in mid-run", async () => {
    const store = new Store(editor.storeDir);
    const conversation = store.create(folder);
    addMessages(conversation, 5000);
    store.close(conversation.header.id);
    await editor.panel.getByRole("tab", { name: "History" }).click();
    await button(/^Message 1 /).click();
    await text("Message 5000 has").waitFor();
    expect(await editor.panel.getByRole("article").count()).toBeLessThan(60);
    await editor.panel.getByRole("log").press("Home");
    await text("Message 2 has").waitFor();

    await send("One more", { text: "Half a reply", end: "hang" });
    await text("Half a reply").waitFor();
    await box().fill("A draft");
    await editor.panel.getByRole("tab", { name: "Tokens" }).click();
    await editor.panel.locator("body").evaluate((body) => body.setAttribute("data-old", ""));
    await editor.runCommand("Developer: Reload Webviews");
    await editor.panel.locator("body:not([data-old])").getByRole("tab", { name: "Chat" }).click();
    await text("Half a reply").waitFor();
    expect(await box().inputValue()).toBe("A draft");
    await editor.runCommand("Tokenfold: Stop");
    await button("Resume").waitFor();
  });
});
