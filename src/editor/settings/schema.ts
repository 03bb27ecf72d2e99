import * as l10n from "@vscode/l10n";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import * as z from "zod";
import { PROVIDERS } from "../../agent/settings.ts";
import { PRESETS } from "../../context/index.ts";
import { STRATEGIES } from "../../conversation/measures.ts";

const text = z.string().trim();
const list = z.array(text).transform((items) => items.filter((item) => item !== ""));
const stringMap = z.record(z.string(), z.string());
const count = z.int().positive();
const amount = z.number().positive();
const budget = z.int().min(100);
const price = z.number().nonnegative().optional();

export const httpUrl = text.pipe(
  z.url({ protocol: /^https?$/, error: () => l10n.t("expected an address that starts with http:// or https://") }),
);
export const currency = text
  .toUpperCase()
  .regex(/^[A-Z]{3}$/, { error: () => l10n.t("expected a currency code, such as USD or CNY") });

const directory = text
  .transform((path) => path.replace(/^~(?=$|[\\/])/, () => homedir()))
  .refine(isAbsolute, { error: () => l10n.t("expected an absolute path") });

/** The settings editor leaves null or an empty string where the user has cleared a field. */
function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());
}

function oneOf<const Values extends readonly string[]>(values: Values): z.ZodType<Values[number]> {
  return z.preprocess((value) => (typeof value === "string" ? value.trim().toLowerCase() : value), z.enum(values));
}

const modelOverride = z.strictObject({
  contextWindow: count.optional(),
  maxOutput: count.optional(),
  prices: z
    .strictObject({ currency: currency.optional(), input: price, cacheRead: price, cacheWrite: price, output: price })
    .optional(),
});

const mcpServer = z.union(
  [
    z.object({ command: text.min(1), args: z.array(z.string()).optional(), env: stringMap.optional() }),
    z.object({ url: httpUrl, headers: stringMap.optional() }),
  ],
  { error: () => l10n.t("expected either command (with args and env) or url (with headers), all holding text") },
);

/** Settings that name an endpoint, start a program, grant a right or bound spending. A repository cannot set them. */
export const USER_SETTINGS = {
  provider: oneOf(PROVIDERS),
  baseUrl: optional(httpUrl),
  model: optional(text),
  modelOverrides: z.record(z.string(), modelOverride),
  summaryModel: z
    .strictObject({
      provider: optional(oneOf(PROVIDERS)),
      baseUrl: optional(httpUrl),
      model: optional(text),
    })
    .partial(),
  tokensPerMinute: optional(count),
  parseTextCalls: z.boolean(),
  approvals: oneOf(["ask", "edits", "all"]),
  allowCommands: list,
  denyCommands: list,
  allowMcpTools: list,
  allowedDirectories: list.pipe(z.array(directory)),
  maxRunCost: optional(amount),
  maxRunTokens: optional(count),
  maxDayCost: optional(amount),
  maxDayTokens: optional(count),
  shell: optional(text),
  mcpServers: z.record(z.string(), mcpServer),
};

export const SETTINGS = z.object({
  ...USER_SETTINGS,
  contextWindow: optional(count),
  requestTimeoutSeconds: optional(amount),
  preset: oneOf(PRESETS),
  strategies: z.partialRecord(z.enum(STRATEGIES), z.boolean()),
  resultTokens: optional(budget),
  fileTokens: optional(budget),
  rangeTokens: optional(budget),
  foldThreshold: optional(z.number().min(0.1).max(1)),
  maxSteps: count,
  commandTimeoutSeconds: amount,
});

/** The `tokenfold.*` settings, checked. */
export type Values = z.output<typeof SETTINGS>;
export type SettingName = keyof Values;
export type ModelOverride = z.output<typeof modelOverride>;
