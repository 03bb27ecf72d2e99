import fc from "fast-check";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { describe, expect, it } from "vitest";
import { PROVIDERS } from "../../src/agent/settings.ts";
import { policyFor, PRESETS } from "../../src/context/policy.ts";
import { STRATEGIES } from "../../src/conversation/measures.ts";
import { mainModel, parseSetting, SettingError, settingsFor, summaryModel } from "../../src/editor/settings/parse.ts";
import { SETTINGS, USER_SETTINGS } from "../../src/editor/settings/schema.ts";
import { parsePrice, parseTokens } from "../../src/editor/setup/numbers.ts";

const manifestText = readFileSync("package.json", "utf8");
const { contributes } = JSON.parse(manifestText);
const english = JSON.parse(readFileSync("package.nls.json", "utf8"));
const declared = Object.assign({}, ...contributes.configuration.map((group) => group.properties));
const names = Object.keys(SETTINGS.shape);
const reader = (values) => (name) =>
  parseSetting(name, name in values ? values[name] : declared[`tokenfold.${name}`].default);

describe("the manifest", () => {
  it("declares exactly the settings that are read, with valid defaults", () => {
    expect(Object.keys(declared).sort()).toEqual(names.map((name) => `tokenfold.${name}`).sort());
    for (const name of names) expect(() => reader({})(name), name).not.toThrow();
  });

  it("gives user scope to exactly the settings that a repository may not set", () => {
    const userScoped = names.filter((name) => declared[`tokenfold.${name}`].scope === "application");
    expect(userScoped).toEqual(Object.keys(USER_SETTINGS));
  });

  it("offers every provider, preset and strategy", () => {
    expect(declared["tokenfold.provider"].enum).toEqual(PROVIDERS);
    expect(declared["tokenfold.summaryModel"].properties.provider.enum).toEqual(PROVIDERS);
    expect(declared["tokenfold.preset"].enum).toEqual(PRESETS);
    expect(Object.keys(declared["tokenfold.strategies"].properties)).toEqual(STRATEGIES);
  });

  it("takes all its text from package.nls.json, which holds nothing else", () => {
    const used = new Set([...manifestText.matchAll(/"%([\w.]+)%"/g)].map((match) => match[1]));
    expect([...used].sort()).toEqual(Object.keys(english).sort());
    for (const { title } of contributes.commands) expect(title).toMatch(/^%.+%$/);
    for (const name in declared) expect(declared[name].markdownDescription).toMatch(/^%.+%$/);
  });
});

describe("docs/settings.md", () => {
  const rows = readFileSync("docs/settings.md", "utf8")
    .split("\n")
    .map((line) => line.split("|").map((cell) => cell.trim()));

  it("lists every setting with its default and scope, and no other", () => {
    const documented = rows.filter(([, first]) => first?.startsWith("`tokenfold.")).map((row) => row.slice(1, 4));
    const expected = Object.entries<any>(declared).map(([name, { default: value, scope }]) => [
      `\`${name}\``,
      /^(null|""|\[\]|\{\})$/.test(JSON.stringify(value)) ? "" : `\`${value}\``,
      scope === "application" ? "user" : "any",
    ]);
    expect(documented).toEqual(expected);
  });

  it.each(["balanced", "lean"] as const)("gives the budgets of %s", (preset) => {
    const { resultTokens, fileTokens, rangeTokens, foldThreshold } = policyFor(preset);
    const budgets = [resultTokens, fileTokens, rangeTokens, foldThreshold].map((value) => value.toLocaleString("en"));
    expect(rows.find(([, first]) => first === `\`${preset}\``)?.slice(2, 6)).toEqual(budgets);
  });

  it("lists every command with its id, and no other", () => {
    const documented = rows.filter(([, , second]) => second?.startsWith("`tokenfold.")).map((row) => row.slice(1, 3));
    const expected = contributes.commands.map(({ command, title }) => [english[title.slice(1, -1)], `\`${command}\``]);
    expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(expected));
  });
});

describe("reading settings", () => {
  it.each([
    ["baseUrl", "localhost:8080", /tokenfold\.baseUrl .*http:\/\//],
    ["contextWindow", "32k", /tokenfold\.contextWindow .*number/],
    ["approvals", "yes", /tokenfold\.approvals .*"ask"/],
    ["foldThreshold", 80, /tokenfold\.foldThreshold .*1/],
    ["denyCommands", "rm", /tokenfold\.denyCommands .*array/],
    ["strategies", { sumary: false }, /tokenfold\.strategies.*sumary/],
    ["allowedDirectories", ["../x"], /tokenfold\.allowedDirectories\.0 .*absolute/],
    ["modelOverrides", { "qwen/a": { prices: { input: -1 } } }, /modelOverrides\.qwen\/a\.prices\.input/],
    ["mcpServers", { docs: { cmd: "x" } }, /tokenfold\.mcpServers\.docs .*command/],
  ] as const)("names what is wrong with %s", (name, value, message) => {
    expect(() => parseSetting(name, value)).toThrow(message);
  });

  it("explains in the editor's language", () => {
    expect(() => parseSetting("maxSteps", "many", "zh-cn")).toThrow(/\p{Script=Han}/u);
  });

  it("forgives letter case, spaces, cleared fields and ~", () => {
    const read = reader({ provider: " DeepSeek", model: "m ", baseUrl: "", allowedDirectories: ["~/a", " "] });
    const settings = settingsFor(mainModel(read)!, read);
    expect(settings.model).toEqual({ provider: "deepseek", model: "m", parseTextCalls: false });
    expect(settings.rights.allowedDirectories).toEqual([`${homedir()}/a`]);
  });

  it("applies overrides to their own model only", () => {
    const modelOverrides = { "qwen/a": { contextWindow: 9000, prices: { currency: "cny", input: 2 } } };
    const model = (values) => mainModel(reader({ provider: "qwen", modelOverrides, ...values }));
    expect(model({ model: "a" })).toMatchObject({ contextWindow: 9000, prices: { currency: "CNY", input: 2 } });
    expect(model({ model: "a", contextWindow: 5000 })?.contextWindow).toBe(5000);
    expect(model({ model: "b" })).toEqual({ provider: "qwen", model: "b", parseTextCalls: false });
  });

  it("sends summaries to the main endpoint unless another provider is named", () => {
    const main = { baseUrl: "http://127.0.0.1:1/v1", model: "big", contextWindow: 5000 };
    const summary = (choice) => summaryModel(reader({ ...main, summaryModel: choice }));
    expect(summary({})).toBeUndefined();
    expect(summary({ model: "s" })).toEqual({ provider: "openai-compatible", baseUrl: main.baseUrl, model: "s" });
    expect(summary({ provider: "ollama", model: "s" })).toEqual({ provider: "ollama", model: "s" });
  });

  it("answers any JSON with a value or a SettingError", () => {
    const property = fc.property(fc.constantFrom<any>(...names), fc.jsonValue(), (name, value) => {
      try {
        parseSetting(name, value);
      } catch (error) {
        expect(error).toBeInstanceOf(SettingError);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("numbers typed into the model picker", () => {
  it("reads token counts as people write them", () => {
    expect(["32768", " 32,768 ", "128K", "1m", "３２ｋ"].map(parseTokens)).toEqual([32768, 32768, 128e3, 1e6, 32e3]);
    for (const text of ["", "0", "-1", "1.5", "32,76", "1e5", "k"]) expect(parseTokens(text), text).toBeUndefined();
  });

  it("reads prices, and refuses an ambiguous comma", () => {
    expect(["0", "0.28", ".5", "２．５"].map(parsePrice)).toEqual([0, 0.28, 0.5, 2.5]);
    for (const text of ["", "0,28", "-1", "$1", "Infinity"]) expect(parsePrice(text), text).toBeUndefined();
  });
});
