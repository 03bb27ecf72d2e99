import * as l10n from "@vscode/l10n";
import { type core, locales } from "zod";
import { type ModelSettings, ROLE_MODELS, type RoleModel, type Settings } from "../agent/settings.ts";
import {
  getDefault,
  PLAIN_NAMES,
  RIGHT_NAMES,
  type Rights,
  type SettingName,
  SETTINGS,
  type SettingValues,
} from "./table.ts";

export type ModelChoice = Pick<ModelSettings, "provider" | "baseUrl" | "model">;

export class SettingError extends Error {
  readonly setting: SettingName;
  readonly problem: string;

  constructor(setting: SettingName, path: PropertyKey[], problem: string) {
    const place = ["tokenfold", setting, ...path].join(".");
    super(l10n.t("The setting {0} is not valid: {1}. Correct or remove it in Settings.", place, problem));
    this.setting = setting;
    this.problem = problem;
  }
}

const CHINESE_TYPES = new Map(
  Object.entries({
    string: "文本",
    number: "数字",
    int: "整数",
    boolean: "布尔值",
    array: "数组",
    object: "对象",
    record: "对象",
  }),
);

/** Zod's Chinese leaves the names of types in English. */
const describeInChinese: core.$ZodErrorMap = (issue) => {
  const message = locales.zhCN().localeError(issue);
  if (typeof message !== "string" || issue.code === "unrecognized_keys") return message;
  return message.replaceAll(/[a-z]+/g, (word) => CHINESE_TYPES.get(word) ?? word);
};

export function parseSetting<Name extends SettingName>(
  name: Name,
  value: unknown,
  language = "en",
): SettingValues[Name] {
  const describe = language === "zh-cn" ? describeInChinese : locales.en().localeError;
  const { data, error } = SETTINGS[name].schema.safeParse(value, { error: describe });
  const issue = error?.issues[0];
  if (issue) throw new SettingError(name, issue.path, issue.message);
  return data as SettingValues[Name];
}

/** Gives one setting's checked value, or throws a `SettingError`. */
export type ReadSetting = <Name extends SettingName>(name: Name) => SettingValues[Name];

/** Gives the value that a setting has until the user sets it. */
export const readDefault: ReadSetting = (name) => parseSetting(name, getDefault(SETTINGS[name]));

/** Parses each setting once until `forget` is called, since a run and the panel read the settings many times a second. */
export function cacheSettings(read: ReadSetting): { read: ReadSetting; forget: () => void } {
  const values = new Map<SettingName, unknown>();
  return {
    read(name) {
      if (!values.has(name)) values.set(name, read(name));
      return values.get(name) as SettingValues[typeof name];
    },
    forget: () => values.clear(),
  };
}

/** A model's key in `tokenfold.modelOverrides`. */
export function formatOverrideKey({ provider, model }: ModelChoice): string {
  return `${provider}/${model}`;
}

export function readModelName(read: ReadSetting): string | undefined {
  return read("model") || (read("provider") === "demo" ? "scripted" : undefined);
}

export function readMainModel(read: ReadSetting): ModelSettings | undefined {
  const model = readModelName(read);
  if (!model) return undefined;
  const settings = applyOverrides(read, { provider: read("provider"), baseUrl: read("baseUrl"), model });
  return {
    ...settings,
    contextWindow: read("contextWindow") ?? settings.contextWindow,
    tokensPerMinute: read("tokensPerMinute"),
    parseTextCalls: read("parseTextCalls"),
  };
}

export function readRoleModel(read: ReadSetting, role: RoleModel): ModelSettings | undefined {
  const { provider, baseUrl, model } = read(role);
  if (!model) return undefined;
  // A named provider never inherits the main endpoint, which may speak another API and hold another key.
  if (provider) return applyOverrides(read, { provider, baseUrl, model });
  return applyOverrides(read, { provider: read("provider"), baseUrl: baseUrl ?? read("baseUrl"), model });
}

function applyOverrides(read: ReadSetting, choice: ModelChoice): ModelSettings {
  const { effort = read("effort"), ...own } = read("modelOverrides")[formatOverrideKey(choice)] ?? {};
  return {
    ...choice,
    ...own,
    effort: effort === "auto" ? undefined : effort,
    timeoutSeconds: read("requestTimeoutSeconds"),
  };
}

export function readPolicySettings(read: ReadSetting): Pick<Settings, "preset" | "policy"> {
  return {
    preset: read("preset"),
    policy: {
      strategies: read("strategies"),
      resultTokens: read("resultTokens"),
      fileTokens: read("fileTokens"),
      rangeTokens: read("rangeTokens"),
      foldThreshold: read("foldThreshold"),
    },
  };
}

export function readSettings(model: ModelSettings, read: ReadSetting): Settings {
  return {
    ...readEach(PLAIN_NAMES, read),
    model,
    ...Object.fromEntries(ROLE_MODELS.map((role) => [role, readRoleModel(read, role)])),
    ...readPolicySettings(read),
    rights: readRights(read),
    caps: {
      runCost: read("maxRunCost"),
      runTokens: read("maxRunTokens"),
      dayCost: read("maxDayCost"),
      dayTokens: read("maxDayTokens"),
    },
  };
}

export function readRights(read: ReadSetting): Rights {
  return readEach(RIGHT_NAMES, read);
}

function readEach<Name extends SettingName>(names: Name[], read: ReadSetting): Pick<SettingValues, Name> {
  return Object.fromEntries(names.map((name) => [name, read(name)])) as Pick<SettingValues, Name>;
}
