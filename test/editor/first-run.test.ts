import { execa } from "execa";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { scratchFolder } from "./support/editor.ts";
import { startScriptedModel } from "./support/scripted-model.ts";
import { useEditor } from "./support/use-editor.ts";
import { eventually } from "./support/workbench.ts";

const KEY = "sk-first-run-0123456789";
const routes = { "/v1/models": { data: [{ id: "large", context_length: 64_000 }, { id: "small" }, { id: "tiny" }] } };

const folder = scratchFolder({ "mine.txt": "untouched" });
const [model, other] = [await startScriptedModel({ key: KEY, routes }), await startScriptedModel({ routes })];
const editor = useEditor({ folder, untrusted: true });
const setting = (name: string) => editor.readSettings()[`tokenfold.${name}`];

afterAll(async () => {
  await Promise.all([model.close(), other.close()]);
  rmSync(folder, { recursive: true });
});

describe("a new user", () => {
  it("trusts a folder, watches the demo, and sets up models, prices and a key", async () => {
    // Nothing runs in Restricted Mode, and the notice leads to the fix.
    const { temporary } = editor;
    await editor.runCommand("Tokenfold: Run Scripted Demo");
    await editor.notification("does not run in Restricted Mode").waitFor();
    await editor.remote.execute("notifications.clearAll");
    await editor.runCommand("Tokenfold: Run Agent");
    await editor.notification("Restricted Mode").getByRole("button", { name: "Manage Workspace Trust" }).click();
    expect(readdirSync(temporary).filter((name) => name.startsWith("tokenfold"))).toEqual([]);
    await editor.page
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await editor.page.getByText("You trust this folder").waitFor();
    await editor.page.locator(".monaco-modal-editor-block .codicon-close").first().click();

    // The scripted demo fixes a scratch copy and leaves the user's folder alone.
    await editor.runCommand("Tokenfold: Run Agent");
    await editor.pick("Watch the scripted demo");
    const copy = await eventually(() =>
      join(
        temporary,
        readdirSync(temporary).find((name) => name.startsWith("tokenfold-demo"))!,
        "sample",
      ),
    );
    await editor.panel
      .getByText(/scripted/i)
      .first()
      .waitFor();
    await editor.panel.getByRole("button", { name: "See all changes" }).waitFor({ timeout: 200_000 });
    expect((await execa("npm", ["test"], { cwd: copy })).exitCode).toBe(0);
    expect(readdirSync(folder)).toEqual(["mine.txt"]);

    // The guide to a model says which host gets the code, and keeps the key out of files.
    const host = new URL(model.url).host;
    await editor.runCommand("Tokenfold: Select Model");
    await editor.pick("OpenAI-compatible");
    await editor.answer("This address will receive", "localhost:1");
    await editor.answer("Start it with http://", model.url);
    await editor.pick("Enter an API key");
    await editor.answer(`API key for ${host}`, ` ${KEY} `);
    await editor.quickInput.getByText(`Your code will be sent to ${host}`).waitFor();
    await editor.pick(/large.*64,000-token window/);
    await editor.notification(`Your code goes to ${host}`).waitFor();

    await model.run(editor, "Hello");
    expect(model.requests.at(-1).model).toBe("large");
    expect(JSON.stringify(model.requests.at(-1))).toContain(folder);
    expect((await execa("grep", ["-rlF", KEY, editor.home], { reject: false })).stdout).toBe("");

    // Prices and window stay with the model that they were set for.
    await editor.runCommand("Tokenfold: Set Context Window and Prices");
    await editor.pick("Prices");
    await editor.answer("Currency", "cny");
    await editor.answer("Price of input", "");
    await editor.answer("Enter a number with a point", "2");
    await editor.answer("Price of output", "8");
    await editor.answer("read from the cache", "0.2");
    await editor.answer("written to the cache", "");
    const prices = { currency: "CNY", input: 2, output: 8, cacheRead: 0.2 };
    await eventually(() => expect(setting("modelOverrides")).toEqual({ "openai-compatible/large": { prices } }));

    await editor.updateSettings({ "tokenfold.contextWindow": 50_000 });
    await model.run(editor, "Hello again");
    await editor.runCommand("Tokenfold: Select Model");
    await editor.quickInput.getByText("2 in, 8 out (CNY per million)").waitFor();
    await editor.pick("small");
    await eventually(() => expect(setting("model")).toBe("small"));
    expect(setting("contextWindow")).toBeUndefined();
    expect(setting("modelOverrides")).toEqual({ "openai-compatible/large": { prices, contextWindow: 50_000 } });

    // The key goes to no other host.
    await editor.runCommand("Tokenfold: Select Summary Model");
    await editor.pick("Another model");
    await editor.pick("Another provider or endpoint");
    await editor.pick("OpenAI-compatible");
    await editor.answer("This address will receive", other.url);
    await editor.pick("tiny");
    await editor.panel.getByText(new URL(other.url).host).first().waitFor();
    expect(other.visits.length).toBeGreaterThan(0);
    expect(JSON.stringify(other.visits)).not.toContain(KEY);

    // The summary model has a window of its own.
    await editor.runCommand("Tokenfold: Set Context Window and Prices");
    await editor.pick(new URL(other.url).host);
    await editor.pick("Context window");
    await editor.answer("In tokens", "16k");
    await eventually(() =>
      expect(setting("modelOverrides")["openai-compatible/tiny"]).toEqual({ contextWindow: 16_000 }),
    );

    // The key is removed, and a new one is taken.
    await editor.runCommand("Tokenfold: Remove API Key");
    await editor.pick(new URL(model.url).origin);
    await editor.notification("Removed the API key").waitFor();
    const visits = model.visits.length;
    await editor.runAgent("Without a key");
    await editor.panel
      .getByText(/API key/)
      .first()
      .waitFor();
    expect(JSON.stringify(model.visits.slice(visits))).not.toContain(KEY);

    await editor.runCommand("Tokenfold: Set API Key");
    await editor.pick(new URL(model.url).host);
    await editor.answer("secret storage", KEY);
    await editor.notification("Saved the API key").waitFor();
    await model.run(editor, "With a key");

    // Where no folder is open, it asks for one.
    await editor.open();
    await editor.runCommand("Tokenfold: Run Agent");
    await editor.notification("No folder is open").getByRole("button", { name: "Open Folder", exact: true }).waitFor();
  });
});
