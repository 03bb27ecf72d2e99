import fc from "fast-check";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { UsageError } from "../../src/cli/exit-codes.ts";
import { parseFlags } from "../../src/cli/run/flags.ts";
import { createFlagReader } from "../../src/cli/run/setting-flags.ts";
import { readFlagSettings } from "../../src/cli/run/settings.ts";
import { generateFiles } from "../../src/manifest/files.ts";
import {
  cacheSettings,
  readMainModel,
  parseSetting,
  SettingError,
  readRoleModel,
  readSettings,
} from "../../src/settings/read.ts";
import { SETTINGS } from "../../src/settings/table.ts";
import { parsePrice, parseTokens } from "../../src/editor/setup/numbers.ts";

const { contributes } = JSON.parse(readFileSync("package.json", "utf8"));
const declared = Object.assign({}, ...contributes.configuration.map((group) => group.properties));
const names = Object.keys(SETTINGS);
const reader = (values) => (name) =>
  parseSetting(name, name in values ? values[name] : declared[`tokenfold.${name}`].default);

describe("the table of settings", () => {
  it("is what the generated files hold (else: npm run generate)", async () => {
    for (const [path, text] of Object.entries(await generateFiles()))
      expect(readFileSync(path, "utf8"), path).toBe(text);
  });

  it("gives the editor and the command line the same valid defaults", () => {
    for (const name of names) expect(createFlagReader({})(name), name).toEqual(reader({})(name));
  });

  it("keeps the settings of 0.1.0, each in its scope", () => {
    const user = `provider baseUrl model modelOverrides summaryModel tokensPerMinute parseTextCalls approvals shell
      allowCommands denyCommands allowMcpTools allowedDirectories maxRunCost maxRunTokens maxDayCost maxDayTokens mcpServers`;
    const any = `contextWindow requestTimeoutSeconds preset strategies resultTokens fileTokens rangeTokens foldThreshold
      maxSteps commandTimeoutSeconds`;
    for (const name of user.split(/\s+/)) expect(declared[`tokenfold.${name}`].scope, name).toBe("application");
    for (const name of any.split(/\s+/)) expect(declared[`tokenfold.${name}`].scope, name).toBe("window");
  });
});

describe("flags", () => {
  const from = (line, env = {}) => readFlagSettings(parseFlags(line.split(/\s+/)).values, env);

  it("gives each flag of 0.1.0 its meaning", () => {
    const settings = from(`--provider Qwen --base-url http://127.0.0.1:1/v1 --model a/b.c --context-window 9000
      --max-output 500 --request-timeout 1.5 --tokens-per-minute 7 --parse-text-calls --summary-model s
      --summary-provider ollama --summary-base-url http://127.0.0.1:2 --preset lean --enable stages,Logs --disable summary
      --result-tokens 101 --file-tokens 102 --range-tokens 103 --fold-threshold 0.5 --shell sh --command-timeout 9
      --approvals edits --allow ls --allow pwd --deny rm --allow-mcp a/b --allow-dir src --max-steps 3 --max-run-cost 0.1
      --max-run-tokens 4 --max-day-cost 5 --max-day-tokens 6 --price-input 1 --price-output 2 --price-cache-read 0
      --price-cache-write 3 --currency cny`);
    expect(settings).toMatchObject({
      model: {
        provider: "qwen",
        baseUrl: "http://127.0.0.1:1/v1",
        model: "a/b.c",
        contextWindow: 9000,
        maxOutput: 500,
        timeoutSeconds: 1.5,
        tokensPerMinute: 7,
        parseTextCalls: true,
        prices: { currency: "CNY", input: 1, output: 2, cacheRead: 0, cacheWrite: 3 },
      },
      summaryModel: { provider: "ollama", baseUrl: "http://127.0.0.1:2", model: "s", timeoutSeconds: 1.5 },
      preset: "lean",
      policy: {
        strategies: { stages: true, logs: true, summary: false },
        resultTokens: 101,
        fileTokens: 102,
        rangeTokens: 103,
        foldThreshold: 0.5,
      },
      rights: {
        approvals: "edits",
        allowCommands: ["ls", "pwd"],
        denyCommands: ["rm"],
        allowMcpTools: ["a/b"],
        allowedDirectories: [resolve("src")],
      },
      caps: { runCost: 0.1, runTokens: 4, dayCost: 5, dayTokens: 6 },
      maxSteps: 3,
      shell: "sh",
      commandTimeoutSeconds: 9,
    });
  });

  it.each([
    ["--max-steps=", "--max-steps must be a whole number of at least 1"],
    ["--max-run-cost 0", "--max-run-cost must be a number above 0"],
    ["--fold-threshold 80", '--fold-threshold must be a number from 0.1 to 1, not "80"'],
    ["--price-input 1 --price-output=-1", "--price-output must be a number of at least 0"],
    ["--currency yuan", /--currency .*USD or CNY/],
    ["--base-url localhost:80", /--base-url .*http:/],
    ["--enable sumary", /--enable must be one of .*summary/],
    ["--enable logs --disable logs", "both set logs"],
    ["--allow-dir nowhere", /--allow-dir.*a folder that exists/],
    ["--yes --approvals ask", "not both"],
    ["--summary-provider ollama", "--summary-model"],
  ])("names what is wrong with %s", (line, message) => {
    expect(() => from(`--provider demo ${line}`)).toThrow(message);
    expect(() => from(`--provider demo ${line}`)).toThrow(UsageError);
  });

  it("takes the environment's endpoint and model only for the environment's provider", () => {
    const env = { TOKENFOLD_PROVIDER: "Ollama", TOKENFOLD_BASE_URL: "http://127.0.0.1:3", TOKENFOLD_MODEL: "m" };
    expect(from("-q", env).model).toMatchObject({ provider: "ollama", baseUrl: env.TOKENFOLD_BASE_URL, model: "m" });
    expect(from("--provider qwen --model q", env).model.baseUrl).toBeUndefined();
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
    const settings = readSettings(readMainModel(read)!, read);
    expect(settings.model).toEqual({ provider: "deepseek", model: "m", parseTextCalls: false });
    expect(settings.rights.allowedDirectories).toEqual([`${homedir()}/a`]);
  });

  it("parses each setting once until they change, and reports an invalid one every time", () => {
    const values: Record<string, unknown> = { model: "m", maxSteps: 5 };
    const parse = vi.fn(reader(values));
    const { read, forget } = cacheSettings(parse);
    const readSteps = () => readSettings(readMainModel(read)!, read).maxSteps;
    expect([readSteps(), readSteps()]).toEqual([5, 5]);
    expect(parse).toHaveBeenCalledTimes(names.length);
    values.maxSteps = "many";
    forget();
    for (let attempt = 0; attempt < 2; attempt++) expect(readSteps).toThrow(SettingError);
  });

  it("applies overrides to their own model only", () => {
    const modelOverrides = { "qwen/a": { contextWindow: 9000, prices: { currency: "cny", input: 2 } } };
    const model = (values) => readMainModel(reader({ provider: "qwen", modelOverrides, ...values }));
    expect(model({ model: "a" })).toMatchObject({ contextWindow: 9000, prices: { currency: "CNY", input: 2 } });
    expect(model({ model: "a", contextWindow: 5000 })?.contextWindow).toBe(5000);
    expect(model({ model: "b" })).toEqual({ provider: "qwen", model: "b", parseTextCalls: false });
  });

  it("sends summaries to the main endpoint unless another provider is named", () => {
    const main = { baseUrl: "http://127.0.0.1:1/v1", model: "big", contextWindow: 5000 };
    const summary = (choice) => readRoleModel(reader({ ...main, summaryModel: choice }), "summaryModel");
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

it.each(["x", 0, 1.5, true, {}])("says in Chinese alone why a setting cannot be %j", (value) => {
  expect(() => parseSetting("maxSteps", value, "zh-cn")).toThrow(
    expect.objectContaining({ problem: expect.not.stringMatching(/[a-z]/) }),
  );
});
