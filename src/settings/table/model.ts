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
      zh: "指定通过哪一种 API 调用模型。运行 **Tokenfold: 选择模型** 命令，可以同时设置此项、接口地址和模型。",
      flags: { provider: { value: "P" } },
    },
    baseUrl: {
      schema: optional(httpUrl),
      scope: "user",
      en: "The endpoint that receives your code, such as `http://127.0.0.1:8080/v1`. Empty: the provider's own. A loopback endpoint needs no key.",
      zh: "你的代码会发送到这个接口地址，例如 `http://127.0.0.1:8080/v1`。留空时使用提供商的默认地址。如果是本机回环地址，则不需要密钥。",
      flags: { "base-url": { value: "URL", help: "The endpoint, if not the provider's own" } },
    },
    model: {
      schema: optional(text),
      scope: "user",
      en: "The model's name, as the endpoint lists it.",
      zh: "填写要使用的模型的名称，它必须与接口列出的名称一致。",
      flags: { model: { value: "M" } },
    },
    effort: {
      schema: effort,
      default: "auto",
      scope: "user",
      en: "How much the model reasons before it answers: `auto` (its own default), `off`, `low`, `medium`, `high`, or a budget in tokens. Reasoning is billed as output. A model that lacks the choice gets the nearest that it has.",
      zh: "决定模型在回答之前进行多少推理。可以填写 `auto`（使用模型的默认值）、`off`、`low`、`medium` 或 `high`，也可以填写一个 token 数作为预算。推理所用的 token 按输出计费。如果模型不支持所选的值，会改用它支持的最接近的值。",
      flags: { effort: { value: "LEVEL|N" } },
    },
    contextWindow: {
      schema: optional(count),
      scope: "any",
      en: "The current model's context window, in tokens. Empty: what `#tokenfold.modelOverrides#`, the endpoint or the built-in table says. **Tokenfold: Select Model** moves it to the overrides when you switch.",
      zh: "指定当前模型的上下文窗口大小，单位为 token。留空时使用 `#tokenfold.modelOverrides#`、接口或内置模型表给出的值。通过 **Tokenfold: 选择模型** 命令切换模型时，这个值会被移到 `modelOverrides` 中。",
      flags: { "context-window": { value: "N" } },
    },
    modelOverrides: {
      schema: z.record(z.string(), modelOverride),
      scope: "user",
      en: "By `provider/model`: `contextWindow`, `maxOutput`, `prices` per million tokens, `effort`, `temperature`, `headers` (values may name `${secret:NAME}` or `${env:NAME}`), `extraBody` (merged into each request; `null` removes a field), `cacheLifetime` (`auto`, `short`, `long`) and `flex`. **Tokenfold: Set Context Window and Prices** fills in the first three.",
      zh: "以 `provider/model` 为键，为每个模型单独设置参数。可以设置的字段有 `contextWindow`、`maxOutput`、`prices`（每百万 token 的价格）、`effort`、`temperature`、`headers`（值中可以引用 `${secret:NAME}` 或 `${env:NAME}`）、`extraBody`（会合并到每个请求中，值为 `null` 的字段会被删除）、`cacheLifetime`（`auto`、`short` 或 `long`）和 `flex`。前三项也可以通过 **Tokenfold: 设置上下文窗口和价格** 命令填写。",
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
      zh: "为规划模式另外指定一个模型，填写方式与 `summaryModel` 相同。留空时使用主模型。",
      flags: declareRoleFlags("plan", "Another model for plan mode"),
    },
    subAgentModel: {
      schema: roleModel,
      scope: "user",
      en: "Another model for sub-agents, written as `summaryModel` is. Empty: the model that delegates.",
      zh: "为子智能体另外指定一个模型，填写方式与 `summaryModel` 相同。留空时，子智能体使用向它委派任务的那个模型。",
      flags: declareRoleFlags("sub-agent", "Another model for sub-agents"),
    },
    summaryModel: {
      schema: roleModel,
      scope: "user",
      en: "A cheaper model for summaries, as `model` and, where they differ, `provider` and `baseUrl`. It receives the conversation too. Empty: the main model.",
      zh: "指定一个更便宜的模型来生成摘要。请填写 `model`；如果它的提供商或接口地址与主模型不同，还要填写 `provider` 和 `baseUrl`。这个模型同样会收到对话内容。留空时使用主模型。",
      flags: declareRoleFlags("summary", "Another model to write summaries"),
    },
    requestTimeoutSeconds: {
      schema: optional(amount),
      scope: "any",
      en: "How long the endpoint may stay silent before a request fails. One that sends only keep-alive comments gets six times as long. Raise it for a slow local model. Empty: 600 seconds.",
      zh: "如果接口在这么多秒内没有任何响应，请求就会失败。如果接口一直只发送保活注释，等待时间会延长到六倍。使用较慢的本地模型时，请调高这个值。留空时为 600 秒。",
      flags: { "request-timeout": { value: "SECONDS" } },
    },
    tokensPerMinute: {
      schema: optional(count),
      scope: "user",
      en: "Your rate limit at the main model's endpoint. Requests wait rather than pass it, across all windows and command lines. Empty: no limit.",
      zh: "填写主模型的接口允许你每分钟使用的 token 数。所有窗口和命令行共用这个限额，即将超出限额时，请求会先等待。留空表示不作限制。",
      flags: { "tokens-per-minute": { value: "N", help: "A rate limit shared by all runs on this store" } },
    },
    parseTextCalls: {
      schema: z.boolean(),
      scope: "user",
      en: "Take tool calls that a model writes into its text as real calls, under the usual approvals. Some local models need this.",
      zh: "把模型写在回复文本里的工具调用当作真正的调用来执行，这些调用照常需要经过批准。有些本地模型需要开启此项。",
      flags: { "parse-text-calls": {} },
    },
  },
} satisfies SettingSection;
