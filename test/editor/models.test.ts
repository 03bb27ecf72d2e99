import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { makeCertificate } from "../support/servers/certificate.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { startProxy } from "../support/servers/proxy.ts";
import type { ModelServer } from "../support/servers/server.ts";
import { type Editor, launchEditor, scratchFolder } from "./support/editor.ts";
import { eventually } from "./support/workbench.ts";

/** Gives the editor a scripted model that reads a file and says what it holds, and a command that reports a setting. */
const PROVIDER = {
  name: "scripted-provider",
  manifest: {
    contributes: {
      languageModelChatProviders: [{ vendor: "scripted", displayName: "Scripted" }],
      commands: [{ command: "probe.settings", title: "Probe: Report Settings" }],
    },
  },
  source: `
    const vscode = require("vscode");
    const record = (name, value) => require("node:fs").writeFileSync(process.env.HOME + "/" + name, JSON.stringify(value));
    exports.activate = () => {
      vscode.commands.registerCommand("probe.settings", () =>
        record("settings.json", vscode.workspace.getConfiguration("tokenfold").get("model")));
      vscode.lm.registerLanguageModelChatProvider("scripted", {
        provideLanguageModelChatInformation: () => [{
          id: "reader", name: "Reader", family: "reader", version: "1",
          maxInputTokens: 20000, maxOutputTokens: 1000, capabilities: { toolCalling: true },
        }],
        async provideLanguageModelChatResponse(_model, messages, { tools }, progress) {
          record("request.json", { tools: tools.map((tool) => tool.name), roles: messages.map(({ role }) => role) });
          const result = messages.at(-1).content.find((part) => part.callId === "call_1");
          progress.report(result
            ? new vscode.LanguageModelTextPart("The note says " + /kumquat/.exec(result.content[0].value))
            : new vscode.LanguageModelToolCallPart("call_1", "read_file", { path: "note.txt" }));
          const usage = { prompt_tokens: 700, completion_tokens: 11, prompt_tokens_details: { cached_tokens: 600 } };
          progress.report(vscode.LanguageModelDataPart.json(usage, "usage"));
        },
        provideTokenCount: async () => 1,
      });
    };`,
};

/** Also loopback. VS Code never sends 127.0.0.1 through a proxy. */
const HOST = "127.0.0.2";

let editor: Editor;
let server: ModelServer;
let proxy: Awaited<ReturnType<typeof startProxy>>;
const folder = scratchFolder({ "note.txt": "kumquat\n" });
const recorded = (name: string) => JSON.parse(readFileSync(join(editor.home, name), "utf8"));

beforeAll(async () => {
  server = await startChatServer({ respond: () => ({ text: "Reached directly." }), host: HOST });
  proxy = await startProxy();
  const settings = { "tokenfold.provider": "vscode-lm", "tokenfold.model": "scripted/reader" };
  editor = await launchEditor({ folder, settings, extensions: [PROVIDER] });
});

afterAll(async () => {
  await Promise.all([editor?.close(), server.close(), proxy.close()]);
  rmSync(folder, { recursive: true });
});

/** Returns once the extension host has the new settings. */
async function useModel(name: string, settings: Record<string, unknown>) {
  editor.updateSettings({ "tokenfold.provider": "openai-compatible", "tokenfold.model": name, ...settings });
  await eventually(async () => {
    await editor.runCommand("Probe: Report Settings");
    expect(recorded("settings.json")).toBe(name);
  });
}

describe("the editor's own models", () => {
  it("run a task with tools, without a key", async () => {
    await editor.runAgent("What does the note say?");
    await editor.panel.getByText("The note says kumquat").waitFor();
    expect(recorded("request.json")).toEqual({ tools: expect.arrayContaining(["read_file"]), roles: [1, 1, 2, 1] });
  });
});

describe("Proxies", () => {
  it("apply to a request, and a silent one is named with the host", async () => {
    await useModel("proxied", {
      "tokenfold.baseUrl": server.url,
      "tokenfold.contextWindow": 32_000,
      "tokenfold.requestTimeoutSeconds": 10,
      "http.proxy": `http://${proxy.host}`,
    });
    await editor.runAgent("Hello");
    await editor.panel.getByText(`(through the proxy ${proxy.host}) was silent`).waitFor();
    expect(proxy.targets.join()).toContain(HOST);
    expect(server.visits).toEqual([]);
  });

  it("are bypassed for a host in http.noProxy", async () => {
    await useModel("direct", { "http.noProxy": [HOST], "tokenfold.requestTimeoutSeconds": 120 });
    await editor.runAgent("Hello again");
    await editor.panel.getByText("Reached directly.").waitFor();
    expect(server.requests.map(({ model }) => model)).toEqual(["direct"]);
  });

  it("leave certificates checked", async () => {
    const secure = await startChatServer({ respond: () => ({ text: "Hi" }), tls: makeCertificate(editor.home).tls });
    await useModel("untrusted", { "tokenfold.baseUrl": secure.url });
    await editor.runAgent("Hello once more");
    await editor.panel
      .getByText(/certificate of 127\.0\.0\.1:\d+ is not trusted/)
      .waitFor()
      .finally(() => secure.close());
    expect(secure.visits).toEqual([]);
  });
});
