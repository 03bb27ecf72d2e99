import * as l10n from "@vscode/l10n";
import * as z from "zod";
import { EFFORT_LEVELS } from "../../agent/model/effort.ts";
import { PROVIDERS } from "../../agent/model/providers.ts";
import type { Json } from "../../json.ts";
import {
  amount,
  choice,
  count,
  currency,
  type Flag,
  httpUrl,
  optional,
  type SettingSection,
  text,
  THIS_MODEL,
} from "../setting.ts";

const price = z.number().nonnegative().optional();

const effort = z.union([choice(["auto", ...EFFORT_LEVELS]), count], {
  error: () => l10n.t("expected auto, off, low, medium, high or a number of tokens"),
});
/** `extraBody` may not replace these fields, which carry the conversation itself. */
const RESERVED_FIELDS = /^(model|messages|input|contents|system|systemInstruction|tools|stream)$/;
const extraBody = z
  .record(z.string(), z.unknown())
  .refine((body) => !Object.keys(body).some((name) => RESERVED_FIELDS.test(name)), {
    error: () => l10n.t("expected no field that Tokenfold fills, such as model, messages, tools or stream"),
  }) as z.ZodType<Record<string, Json>>;
const headers = z
  .record(z.string(), text)
  .refine((all) => Object.keys(all).every((name) => /^[\w!#$%&'*+.^|~-]+$/.test(name)), {
    error: () => l10n.t("expected the names of headers, without spaces or colons"),
  });

function parseHeaders(given: string[]): Record<string, string> {
  return Object.fromEntries(
    given.map((line) => {
      const colon = line.indexOf(":");
      if (colon < 1) throw new Error(l10n.t("expected NAME: VALUE"));
      return [line.slice(0, colon).trim(), line.slice(colon + 1)];
    }),
  );
}

/** Each field here has a field of the same name in `ModelSettings`. */
const modelOverride = z.strictObject({
  contextWindow: count.optional(),
  maxOutput: count.optional(),
  prices: z
    .strictObject({ currency: currency.optional(), input: price, cacheRead: price, cacheWrite: price, output: price })
    .optional(),
  effort: effort.optional(),
  temperature: z.number().min(0).max(2).optional(),
  headers: headers.optional(),
  extraBody: extraBody.optional(),
  cacheLifetime: choice(["auto", "short", "long"]).optional(),
  flex: z.boolean().optional(),
});

const roleModel = z
  .strictObject({ provider: optional(choice(PROVIDERS)), baseUrl: optional(httpUrl), model: optional(text) })
  .partial();

function declareRoleFlags<Role extends string>(
  role: Role,
  help: string,
): Record<`${Role}-${"model" | "provider" | "base-url"}`, Flag> {
  return {
    [`${role}-model`]: { value: "M", help, path: ["model"] },
    [`${role}-provider`]: { value: "P", help: "Its provider, if not the main one", path: ["provider"] },
    [`${role}-base-url`]: { value: "URL", help: "Its endpoint, if not the main one", path: ["baseUrl"] },
  } as ReturnType<typeof declareRoleFlags<Role>>;
}

export const MODEL = {
  en: "Model",
  zh: "模型",
  settings: {
    provider: {
      schema: choice(PROVIDERS),
      default: "openai-compatible",
      scope: "user",
      en: "The API that serves the model. **Tokenfold: Select Model** sets this, the endpoint and the model together.",
      zh: "提供模型的 API。**Tokenfold: 选择模型** 会一并设置此项、接口地址和模型。",
      flags: { provider: { value: "P" } },
    },
    baseUrl: {
      schema: optional(httpUrl),
      scope: "user",
      en: "The endpoint that receives your code, such as `http://127.0.0.1:8080/v1`. Empty: the provider's own. A loopback endpoint needs no key.",
      zh: "接收你代码的接口地址，如 `http://127.0.0.1:8080/v1`。留空则使用提供商的默认地址。本机回环地址无需密钥。",
      flags: { "base-url": { value: "URL", help: "The endpoint, if not the provider's own" } },
    },
    model: {
      schema: optional(text),
      scope: "user",
      en: "The model's name, as the endpoint lists it.",
      zh: "模型名称，与接口列出的一致。",
      flags: { model: { value: "M" } },
    },
    effort: {
      schema: effort,
      default: "auto",
      scope: "user",
      en: "How much the model reasons before it answers: `auto` (its own default), `off`, `low`, `medium`, `high`, or a budget in tokens. Reasoning is billed as output. A model that lacks the choice gets the nearest that it has.",
      zh: "模型回答前的推理强度：`auto`（模型默认）、`off`、`low`、`medium`、`high`，或以 token 计的预算。推理按输出计费。模型不支持所选值时取最接近的值。",
      flags: { effort: { value: "LEVEL|N" } },
    },
    contextWindow: {
      schema: optional(count),
      scope: "any",
      en: "The current model's context window, in tokens. Empty: what `#tokenfold.modelOverrides#`, the endpoint or the built-in table says. **Tokenfold: Select Model** moves it to the overrides when you switch.",
      zh: "当前模型的上下文窗口，单位为 token。留空则取自 `#tokenfold.modelOverrides#`、接口或内置表。用 **Tokenfold: 选择模型** 切换时，此值会移入前者。",
      flags: { "context-window": { value: "N" } },
    },
    modelOverrides: {
      schema: z.record(z.string(), modelOverride),
      scope: "user",
      en: "By `provider/model`: `contextWindow`, `maxOutput`, `prices` per million tokens, `effort`, `temperature`, `headers` (values may name `${secret:NAME}` or `${env:NAME}`), `extraBody` (merged into each request; `null` removes a field), `cacheLifetime` (`auto`, `short`, `long`) and `flex`. **Tokenfold: Set Context Window and Prices** fills in the first three.",
      zh: "按 `provider/model` 指定：`contextWindow`、`maxOutput`、每百万 token 的 `prices`、`effort`、`temperature`、`headers`（值中可写 `${secret:NAME}` 或 `${env:NAME}`）、`extraBody`（并入每个请求，`null` 表示删除该字段）、`cacheLifetime`（`auto`、`short`、`long`）和 `flex`。前三项可用 **Tokenfold: 设置上下文窗口和价格** 填写。",
      flags: {
        "max-output": { value: "N", help: "Tokens kept free for a reply", path: [THIS_MODEL, "maxOutput"] },
        "price-input": {
          value: "AMOUNT",
          help: "The price of a million tokens of input",
          path: [THIS_MODEL, "prices", "input"],
        },
        "price-output": { value: "AMOUNT", help: "The price of output", path: [THIS_MODEL, "prices", "output"] },
        "price-cache-read": {
          value: "AMOUNT",
          help: "The price of cached input",
          path: [THIS_MODEL, "prices", "cacheRead"],
        },
        "price-cache-write": {
          value: "AMOUNT",
          help: "The price of writing to the cache",
          path: [THIS_MODEL, "prices", "cacheWrite"],
        },
        currency: {
          value: "CODE",
          help: "Of the prices and caps, such as USD or CNY",
          path: [THIS_MODEL, "prices", "currency"],
        },
        temperature: { value: "N", help: "From 0 to 2", path: [THIS_MODEL, "temperature"] },
        header: {
          value: "'NAME: VALUE'",
          help: "An extra header; its value may name ${env:NAME}",
          path: [THIS_MODEL, "headers"],
          parse: parseHeaders,
        },
        "extra-body": { value: "JSON", help: "Fields to merge into each request", path: [THIS_MODEL, "extraBody"] },
        "cache-lifetime": {
          value: "L",
          help: "short, long, or auto: whichever your pauses make cheaper (default)",
          path: [THIS_MODEL, "cacheLifetime"],
        },
        flex: { help: "Ask for the slower tier at half the price", path: [THIS_MODEL, "flex"] },
      },
    },
    planModel: {
      schema: roleModel,
      scope: "user",
      en: "Another model for plan mode, written as `summaryModel` is. Empty: the main model.",
      zh: "规划模式使用的模型，写法同 `summaryModel`。留空则使用主模型。",
      flags: declareRoleFlags("plan", "Another model for plan mode"),
    },
    subAgentModel: {
      schema: roleModel,
      scope: "user",
      en: "Another model for sub-agents, written as `summaryModel` is. Empty: the model that delegates.",
      zh: "子智能体使用的模型，写法同 `summaryModel`。留空则与委派任务的模型相同。",
      flags: declareRoleFlags("sub-agent", "Another model for sub-agents"),
    },
    summaryModel: {
      schema: roleModel,
      scope: "user",
      en: "A cheaper model for summaries, as `model` and, where they differ, `provider` and `baseUrl`. It receives the conversation too. Empty: the main model.",
      zh: "用更便宜的模型生成摘要：填写 `model`，与主模型不同时再填 `provider` 和 `baseUrl`。它同样会收到对话内容。留空则使用主模型。",
      flags: declareRoleFlags("summary", "Another model to write summaries"),
    },
    requestTimeoutSeconds: {
      schema: optional(amount),
      scope: "any",
      en: "How long the endpoint may stay silent before a request fails. One that sends only keep-alive comments gets six times as long. Raise it for a slow local model. Empty: 600 seconds.",
      zh: "接口多少秒没有响应即视为请求失败。只发送保活注释的接口可等待六倍时间。本地模型较慢时请调高。留空则为 600 秒。",
      flags: { "request-timeout": { value: "SECONDS" } },
    },
    tokensPerMinute: {
      schema: optional(count),
      scope: "user",
      en: "Your rate limit at the main model's endpoint. Requests wait rather than pass it, across all windows and command lines. Empty: no limit.",
      zh: "你在主模型接口上的每分钟 token 限额。所有窗口和命令行共用，将要超出时请求会等待。留空则不限。",
      flags: { "tokens-per-minute": { value: "N", help: "A rate limit shared by all runs on this store" } },
    },
    parseTextCalls: {
      schema: z.boolean(),
      scope: "user",
      en: "Take tool calls that a model writes into its text as real calls, under the usual approvals. Some local models need this.",
      zh: "把模型写在文本里的工具调用当作真正的调用，照常需要批准。部分本地模型需要开启。",
      flags: { "parse-text-calls": {} },
    },
  },
} satisfies SettingSection;
