// Derives command-line flags from the table of settings, and reads the settings' values from those flags.
import * as l10n from "@vscode/l10n";
import { describeError } from "../../errors.ts";
import { formatOverrideKey, parseSetting, readModelName, type ReadSetting, SettingError } from "../../settings/read.ts";
import { type Flag, type Setting, THIS_MODEL } from "../../settings/setting.ts";
import { getDefault, type SettingJsonSchema, type SettingName, SETTINGS, toJsonSchema } from "../../settings/table.ts";
import { UsageError } from "../exit-codes.ts";

/** A command-line option, with what `parseArgs` and the help need to know of it. */
export interface CliOption {
  type: "string" | "boolean";
  multiple?: boolean;
  short?: string;
  value?: string;
  help: string;
}

export interface SettingFlag extends CliOption, Pick<Flag, "parse"> {
  name: string;
  setting: SettingName;
  path: string[];
  shape: SettingJsonSchema;
}

export type FlagValues = Partial<Record<string, string | boolean | (string | boolean)[]>>;

let all: SettingFlag[] | undefined;

export function listSettingFlags(): SettingFlag[] {
  return (all ??= Object.entries(SETTINGS).flatMap(([setting, entry]) =>
    Object.entries(entry.flags ?? {}).map(([name, { path = [], ...flag }]): SettingFlag => {
      const shape = path.reduce(findFieldShape, toJsonSchema(entry));
      const type = shape.type === "boolean" ? "boolean" : "string";
      const multiple = shape.type === "array" || flag.parse !== undefined;
      const help = flag.help ?? formatHelp(entry, shape);
      return { ...flag, name, setting: setting as SettingName, path, shape, type, multiple, help };
    }),
  ));
}

/** For `parseArgs`: the flags of these settings, or of all. */
export function listOptions(settings?: readonly string[]): Record<string, CliOption> {
  const wanted = listSettingFlags().filter(({ setting }) => settings?.includes(setting) ?? true);
  return Object.fromEntries(wanted.map((flag) => [flag.name, flag]));
}

export function formatOption(name: string, { short, value, multiple }: CliOption): string {
  return `--${name}${short ? `, -${short}` : ""}${value ? ` ${value}` : ""}${multiple ? "…" : ""}`;
}

/** Reads settings as the editor does, but from flags. Throws a `UsageError` that names the flag at fault. */
export function createFlagReader(given: FlagValues): ReadSetting {
  const read: ReadSetting = (name) => {
    const flags = listSettingFlags().filter((flag) => flag.setting === name && given[flag.name] !== undefined);
    const resolvePath = ({ path }: SettingFlag): string[] =>
      path.map((key) =>
        key === THIS_MODEL ? formatOverrideKey({ provider: read("provider"), model: readModelName(read) ?? "" }) : key,
      );
    let value: unknown;
    for (const flag of flags) {
      const part = resolvePath(flag).reduceRight(
        (inner, key) => ({ [key]: inner }),
        parseValue(flag, given[flag.name]),
      );
      try {
        parseSetting(name, part);
      } catch (error) {
        throw error instanceof SettingError ? createFlagError(flag, given[flag.name], error.problem) : error;
      }
      value = merge(value, part, flag.name);
    }
    return parseSetting(name, value ?? getDefault(SETTINGS[name]));
  };
  return read;
}

function findFieldShape(shape: SettingJsonSchema, key: string): SettingJsonSchema {
  return (shape.properties?.[key] ?? shape.additionalProperties) as SettingJsonSchema;
}

function formatHelp({ en, default: defaultValue }: Setting, shape: SettingJsonSchema): string {
  const [sentence = ""] = en.replace(/\*\*|`/g, "").split(/\.(?: |$)/);
  const choices = shape.enum ? `: ${shape.enum.map(String).join(", ")}` : "";
  return `${sentence}${choices}${defaultValue === undefined ? "" : ` (default: ${defaultValue})`}`;
}

function parseValue(flag: SettingFlag, given: FlagValues[string]): unknown {
  try {
    if (flag.parse) return flag.parse([given].flat().map(String));
    if (typeof given !== "string") return given;
    if (flag.shape.type === "object") return JSON.parse(given);
    const takesNumber = [flag.shape, ...(flag.shape.anyOf ?? [])].some(
      ({ type }) => type === "number" || type === "integer",
    );
    if (!takesNumber) return given;
    const number = given.trim() === "" ? NaN : Number(given);
    return flag.shape.anyOf && Number.isNaN(number) ? given : number;
  } catch (error) {
    throw new UsageError(`--${flag.name}: ${describeError(error)}`);
  }
}

function merge(earlier: unknown, later: unknown, flag: string, key = ""): unknown {
  if (earlier === undefined) return later;
  if (typeof earlier !== "object" || typeof later !== "object") {
    throw new UsageError(l10n.t("--{0} and another option both set {1}. Remove one of the two.", flag, key));
  }
  const whole: Record<string, unknown> = { ...earlier };
  for (const [name, part] of Object.entries(later ?? {})) whole[name] = merge(whole[name], part, flag, name);
  return whole;
}

function createFlagError({ name, shape }: SettingFlag, given: FlagValues[string], problem: string): UsageError {
  const wanted = describeExpected(shape);
  const text = String(given);
  return new UsageError(
    wanted
      ? l10n.t('--{0} must be {1}, not "{2}".', name, wanted, text)
      : l10n.t('--{0} cannot be "{1}": {2}.', name, text, problem),
  );
}

function describeExpected({
  type,
  minimum,
  exclusiveMinimum,
  maximum,
  enum: choices,
  propertyNames,
}: SettingJsonSchema): string | undefined {
  if (choices) return l10n.t("one of {0}", choices.map(String).join(", "));
  if (typeof propertyNames === "object") return describeExpected(propertyNames);
  if (type !== "number" && type !== "integer") return undefined;
  const kind = type === "integer" ? l10n.t("a whole number") : l10n.t("a number");
  if (exclusiveMinimum !== undefined) return l10n.t("{0} above {1}", kind, exclusiveMinimum);
  if (minimum === undefined) return kind;
  return maximum === undefined
    ? l10n.t("{0} of at least {1}", kind, minimum)
    : l10n.t("{0} from {1} to {2}", kind, minimum, maximum);
}
