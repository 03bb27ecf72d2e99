import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeEach, describe, expect, it } from "vitest";
import { Store } from "../../src/conversation/store.ts";
import { kept } from "../models/support.ts";
import { makeCertificate } from "../support/servers/certificate.ts";
import { startChatServer } from "../support/servers/chat.ts";
import { startProxy } from "../support/servers/proxy.ts";
import { scratchFolder } from "./support/editor.ts";
import { useEditor } from "./support/use-editor.ts";
import { eventually } from "./support/workbench.ts";

/** Gives the editor a scripted model that reads a file and says what it holds. */
const PROVIDER = {
  name: "scripted-provider",
  manifest: {
    activationEvents: ["onCommand:probe.ready"],
    contributes: {
      languageModelChatProviders: ["scripted", "copilotcli"].map((vendor) => ({ vendor, displayName: vendor })),
    },
  },
  source: `
    const vscode = require("vscode");
    const record = (name, value) => require("node:fs").writeFileSync(process.env.HOME + "/" + name, JSON.stringify(value));
    exports.activate = () => {
      vscode.commands.registerCommand("probe.ready", () => {});
      let hasBroken = false;
      for (const vendor of ["copilotcli", "scripted"]) vscode.lm.registerLanguageModelChatProvider(vendor, {
        provideLanguageModelChatInformation: () => [{
          id: "reader", name: "Reader", family: "reader", version: "1",
          maxInputTokens: 20000, maxOutputTokens: 1000, capabilities: { toolCalling: true },
        }],
        async provideLanguageModelChatResponse(_model, messages, { tools }, progress) {
          record("request.json", { tools: tools.map((tool) => tool.name), roles: messages.map(({ role }) => role) });
          // It ignores the cancellation token.
          if (messages.at(-1).content.at(-1).value?.endsWith("Hang")) {
            progress.report(new vscode.LanguageModelTextPart("Thinking for ever"));
            return new Promise(() => {});
          }
          const last = messages.at(-1).content.at(-1).value;
          if (last?.endsWith("Ramble")) throw new Error("Response too long.");
          if (last?.endsWith("Flood")) throw vscode.LanguageModelError.Blocked("The extension has been temporarily blocked.");
          const result = messages.at(-1).content.find((part) => part.callId === "call_1");
          if (result && !hasBroken) {
            hasBroken = true;
            throw new Error("terminated: other side closed");
          }
          // As Gemini does, it wants its signature back ahead of the call.
          if (!result) progress.report(new vscode.LanguageModelThinkingPart("", undefined, { signature: "signed" }));
          else if (messages.at(-2).content[0].metadata?.signature !== "signed") throw new Error("400 No signature");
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

const folder = scratchFolder({ "note.txt": "kumquat\n" });
const trusted = makeCertificate(folder);
const prices = { currency: "EUR", input: 2, output: 8, cacheRead: 0.5, cacheWrite: 2 };
const editor = useEditor({
  folder,
  settings: { "tokenfold.modelOverrides": { "vscode-lm/scripted/reader": { prices } } },
  extensions: [PROVIDER],
  authority: trusted.tls.cert,
});
const recorded = (name: string) => JSON.parse(readFileSync(join(editor.home, name), "utf8"));

beforeEach(() => editor.reset());

afterAll(() => rmSync(folder, { recursive: true }));

async function useModel(name: string, settings: Record<string, unknown>) {
  await editor.updateSettings({ "tokenfold.provider": "openai-compatible", "tokenfold.model": name, ...settings });
}

/** The stored replies of the editor's own model. */
async function replies() {
  const store = new Store(editor.storeDir);
  const logs = await Promise.all((await store.list()).map(({ id }) => store.read(id)));
  const own = logs.filter(({ events }) => JSON.stringify(events).includes("scripted/reader"));
  return own.flatMap(({ events }) => events.filter((event) => event.type === "reply"));
}

describe("the editor's own models", () => {
  it("are listed, run a task, are charged, stop, and have their errors understood", async () => {
    // They are listed with their vendor, and run a task through signed thinking and a broken stream.
    await editor.remote.execute("probe.ready");
    await editor.runCommand("Tokenfold: Select Model");
    await editor.pick("The editor's own models");
    await editor.page.getByText("Reader (scripted)").waitFor();
    expect(await editor.page.getByText("Reader (copilotcli)").count()).toBe(0);
    await editor.pick(/Reader.*22,500-token window.*2 in, 8 out \(EUR/);
    await editor.notification("now uses scripted/reader").waitFor();
    await editor.runAgent("What does the note say?");
    await editor.panel.getByText("The note says kumquat").waitFor();
    expect(recorded("request.json")).toEqual({ tools: expect.arrayContaining(["read_file"]), roles: [1, 1, 1, 2, 1] });

    // They are charged as they report, at the user's prices.
    const usage = { input: 100, cacheRead: 600, cacheWrite: 0, output: 11 };
    const reply = { charge: { usage, estimated: false, prices: { currency: "EUR", input: 2 } } };
    await eventually(async () => expect(await replies()).toMatchObject([reply, reply]));

    // They end on Stop even where their provider does not, with an estimate of the spend.
    await editor.runAgent("Hang");
    await editor.panel.getByText("Thinking for ever").waitFor();
    await editor.runCommand("Tokenfold: Stop");
    const interrupted = async () => (await replies()).find(({ finish }) => finish === "interrupted");
    await eventually(async () => expect(await interrupted()).toMatchObject({ charge: { estimated: true } }));

    // Copilot's errors for a long reply and for too many requests are taken as they are meant.
    await editor.runAgent("Ramble");
    await editor.panel.getByText("cut at the model's output limit").waitFor();
    await editor.runAgent("Flood");
    expect(await editor.panel.getByText(/attempt \d of/).innerText()).toContain("of 6");
    await editor.runCommand("Tokenfold: Stop");
  });
});

describe("an endpoint", () => {
  it("is switched during a run without a gap", async () => {
    const next = await kept(startChatServer({ respond: () => ({ text: "Answered by the next one." }) }));
    // It answers only once the picker has begun to write, so that the run's steps fall between the writes.
    const respond = async (_: unknown, index: number) => {
      // A file that is being written is no JSON, so it is read as text.
      const readText = () => readFileSync(editor.settingsFile, "utf8");
      while (/"tokenfold.model": ?"first"/.test(readText())) await sleep(10);
      return { calls: [{ name: "search", args: { pattern: `kumquat|${index}` } }] };
    };
    const first = await kept(startChatServer({ respond }));
    await useModel("first", { "tokenfold.baseUrl": first.url });
    await editor.runAgent("Keep looking");
    await eventually(() => expect(first.requests).toHaveLength(1));
    await editor.runCommand("Tokenfold: Select Model");
    await editor.pick("Another provider or endpoint");
    await editor.pick("llama.cpp");
    await editor.answer("Endpoint", next.url);
    await editor.pick("Type a model's name");
    await editor.answer("The model's name", "next");
    await editor.panel.getByText("Answered by the next one.").waitFor();
    expect(next.requests.map(({ model }) => model)).toEqual(["next"]);
  });

  it("gets the effort from beside the picker, a header's secret, and a new key from the error's button", async () => {
    const keyed = await kept(startChatServer({ respond: () => ({ text: "The key fits." }), key: "right-key" }));
    const overrides = { "openai-compatible/keyed": { headers: { "X-Team": "${secret:team}" } } };
    await useModel("keyed", { "tokenfold.baseUrl": keyed.url, "tokenfold.modelOverrides": overrides });
    await editor.panel.getByRole("button", { name: "Model: keyed" }).waitFor();
    await editor.panel.getByRole("button", { name: "Reasoning effort: Auto" }).click();
    await editor.pick("For routine edits");
    await editor.panel.getByRole("button", { name: "Reasoning effort: Low" }).waitFor();
    await editor.runCommand("Tokenfold: Run Agent");
    await editor.answer("The secret team", "blue team");
    await editor.answer("What should the agent do?", "Hello");
    await editor.panel.getByText(/refused the API key\. Enter a key/).waitFor();
    await editor.screenshot("refused-key");
    await editor.panel.getByRole("button", { name: "Enter the key" }).click();
    await editor.pick(/^(?!.*team).*127\.0\.0\.1/s);
    await editor.answer("API key for", "right-key");
    await editor.notification("Saved the API key").waitFor();
    await editor.panel.getByRole("button", { name: "Try again" }).click();
    await editor.panel.getByText("The key fits.").waitFor();
    expect(keyed.requests[0].reasoning_effort).toBe("low");
    expect(keyed.visits.at(-1)?.headers["x-team"]).toBe("blue team");
  });

  it("is checked once the cost is accepted, and the setting that mends a fault is offered", async () => {
    const text = '<tool_call>{"name": "get_code", "arguments": {}}</tool_call>';
    const plain = await kept(startChatServer({ respond: (_, index) => ({ text: index === 1 ? text : "4711" }) }));
    await useModel("plain", { "tokenfold.baseUrl": plain.url });
    await editor.panel.getByRole("button", { name: "Model: plain" }).waitFor();
    await editor.runCommand("Tokenfold: Check Model");
    await editor.page.getByText("The check sends 4 requests").waitFor();
    expect(plain.requests).toEqual([]);
    await editor.page.getByRole("button", { name: "Check", exact: true }).click();
    await editor.notification(/plain: \d work, \d are limited, 1 fail/).waitFor();
    await editor.screenshot("check-model");
    await editor.page.getByRole("button", { name: "Take calls from text" }).click();
    await editor.notification("Calls that a model writes as text now run").waitFor();
  });
});

describe("a model's settings", () => {
  beforeEach(async () => {
    const server = await kept(startChatServer({ respond: () => ({ text: "Unused." }) }));
    await useModel("local", { "tokenfold.baseUrl": server.url });
  });

  it("are named where they are invalid", async () => {
    await editor.updateSettings({ "tokenfold.preset": "fast" });
    await editor.runCommand("Tokenfold: Run Agent");
    expect(await editor.notification("tokenfold.preset is not valid").textContent()).toContain("balanced");
  });

  it("say that the workspace's window hides the one just set, and remove it on request", async () => {
    const file = join(folder, ".vscode/settings.json");
    await editor.updateSettings({ "tokenfold.contextWindow": 30_000 }, "Workspace");
    await editor.runCommand("Tokenfold: Set Context Window and Prices");
    await editor.pick("Context window");
    await editor.answer("In tokens", "40k");
    const notice = editor.notification("this workspace sets tokenfold.contextWindow to 30000");
    await notice.getByRole("button", { name: "Remove It From the Workspace" }).click();
    await eventually(() => expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({}));
  });
});

describe("the editor's proxy", () => {
  it("takes requests, is named when silent, spares a host in http.noProxy, and leaves certificates checked", async () => {
    const server = await kept(startChatServer({ respond: () => ({ text: "Reached directly." }), host: HOST }));
    const proxy = await kept(startProxy());
    await useModel("proxied", {
      "tokenfold.baseUrl": server.url,
      "tokenfold.contextWindow": 32_000,
      "tokenfold.requestTimeoutSeconds": 3,
      "http.proxy": `http://${proxy.host}`,
    });
    await editor.runAgent("Hello");
    await editor.panel.getByText(`(through the proxy ${proxy.host}) was silent`).waitFor();
    await eventually(() => expect(proxy.targets.join()).toContain(HOST));
    expect(server.visits).toEqual([]);

    // A host in http.noProxy is reached directly.
    await editor.remote.execute("tokenfold.stop");
    await useModel("direct", { "http.noProxy": [HOST], "tokenfold.requestTimeoutSeconds": 120 });
    await editor.runAgent("Hello again");
    await editor.panel.getByText("Reached directly.").waitFor();
    expect(server.requests.map(({ model }) => model)).toEqual(["direct"]);

    // An unknown certificate is refused, and one from an added authority is accepted.
    const respond = () => ({ text: "Reached securely." });
    const stranger = await kept(startChatServer({ respond, tls: makeCertificate(editor.home).tls }));
    await useModel("untrusted", { "tokenfold.baseUrl": stranger.url });
    await editor.runAgent("Hello once more");
    await editor.panel.getByText(/certificate of 127\.0\.0\.1:\d+ is not trusted/).waitFor();
    expect(stranger.visits).toEqual([]);

    const known = await kept(startChatServer({ respond, tls: trusted.tls }));
    await useModel("trusted", { "tokenfold.baseUrl": known.url });
    await editor.runAgent("Hello at last");
    await editor.panel.getByText("Reached securely.").waitFor();
  });
});
