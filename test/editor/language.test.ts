import { rmSync } from "node:fs";
import { afterAll, describe, expect, it } from "vitest";
import { extractMessages } from "../../scripts/l10n.mjs";
import { startChatServer } from "../support/servers/chat.ts";
import { scratchFolder } from "./support/editor.ts";
import { call } from "./support/scripted-model.ts";
import { useEditor } from "./support/use-editor.ts";

const folder = scratchFolder({ "说明.txt": "你好\n" });
const replies = [call("read_file", { path: "说明.txt" }), call("run_command", { command: "expr 1" })];
const server = await startChatServer({ respond: () => replies.shift() ?? { text: "看完了。" } });
const settings = {
  "tokenfold.baseUrl": server.url,
  "tokenfold.model": "scripted",
  "tokenfold.contextWindow": 100_000,
  "tokenfold.maxSteps": 2,
};
const editor = useEditor({ folder, settings, language: "zh-cn" });

afterAll(async () => {
  await server.close();
  rmSync(folder, { recursive: true });
});

describe("an editor in Simplified Chinese", () => {
  const english = new Set(extractMessages());

  /** What the panel shows or tells a screen reader that is still one of the English messages. */
  async function untranslated() {
    const texts = await editor.panel
      .locator("#app *")
      .evaluateAll((elements) =>
        elements.flatMap((element) => [element.textContent, element.ariaLabel, element.getAttribute("title")]),
      );
    return texts.filter((text) => english.has(text?.trim()));
  }

  it("shows commands, prompts, messages and the dashboard in Chinese, and tells the model nothing of that", async () => {
    await editor.runCommand("Tokenfold: 运行智能体");
    await editor.answer("要让智能体做什么？", "看看说明");
    await editor.panel.getByRole("button", { name: "允许一次" }).click();
    await editor.panel.getByText("已达到 2 步的上限").waitFor();
    await editor.panel.getByRole("button", { name: "继续运行" }).click();
    await editor.panel.getByText("看完了。").first().waitFor();
    expect(await editor.panel.locator("html").getAttribute("lang")).toBe("zh-cn");
    expect(await untranslated()).toEqual([]);
    await editor.screenshot("chinese-chat", "panel");

    // It says in Chinese why a call was refused.
    replies.push({
      calls: [
        ...call("write_file", { path: "新.txt", content: "" }).calls!,
        ...call("read_file", { path: "../外.txt" }).calls!,
      ],
    });
    await editor.panel.getByRole("button", { name: "规划", exact: true }).click();
    await editor.panel.getByRole("button", { name: "规划", exact: true, pressed: true }).waitFor();
    await editor.panel.getByRole("textbox").fill("再来");
    await editor.page.keyboard.press("Enter");
    const reasons = editor.panel.locator(".aside");
    await reasons.nth(1).waitFor();
    for (const reason of await reasons.allTextContents()) expect(reason).not.toMatch(/[a-z]+ [a-z]+/i);

    // It says in Chinese why a mention was not attached.
    await editor.panel.getByRole("textbox").fill("看 @说明.txt:900 和 @problems");
    await editor.page.keyboard.press("Enter");
    await editor.panel.getByText(/说明\.txt 只有 \d+ 行/).waitFor();
    await editor.panel.getByRole("article", { name: "问题" }).waitFor();
    expect(await untranslated()).toEqual([]);

    // The dashboard is in Chinese too.
    await editor.runCommand("Tokenfold: 显示 Token 时间线");
    await editor.panel.getByText("对比实测").first().waitFor();
    expect(await untranslated()).toEqual([]);
    await editor.screenshot("chinese-dashboard", "panel");

    // The prompt and the tools stay in English.
    const { messages, tools } = server.requests[0];
    expect(JSON.stringify([messages[0], tools])).not.toMatch(/\p{Script=Han}/u);
  });
});
