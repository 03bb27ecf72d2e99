import { amount, count, optional, type SettingSection } from "../setting.ts";

export const SPENDING = {
  en: "Spending and limits",
  zh: "用量和上限",
  settings: {
    maxRunCost: {
      schema: optional(amount),
      scope: "user",
      en: "Pause and ask before a run costs more than this, in the currency of the model's prices. Empty: no cap.",
      zh: "单次运行的费用即将超过这个金额时，Tokenfold 会暂停并询问你。金额的货币与模型价格所用的货币相同。留空表示不设上限。",
      flags: { "max-run-cost": { value: "AMOUNT", help: "Cap this run's cost" } },
    },
    maxRunTokens: {
      schema: optional(count),
      scope: "user",
      en: "Pause and ask before a run uses more tokens than this. Empty: no cap.",
      zh: "单次运行的 token 用量即将超过这个值时，Tokenfold 会暂停并询问你。留空表示不设上限。",
      flags: { "max-run-tokens": { value: "N", help: "Cap this run's tokens" } },
    },
    maxDayCost: {
      schema: optional(amount),
      scope: "user",
      en: "Pause and ask before all of today's runs cost more than this, in the currency of the model's prices. Empty: no cap.",
      zh: "当天所有运行的总费用即将超过这个金额时，Tokenfold 会暂停并询问你。金额的货币与模型价格所用的货币相同。留空表示不设上限。",
      flags: { "max-day-cost": { value: "AMOUNT", help: "Cap today's cost over the whole store" } },
    },
    maxDayTokens: {
      schema: optional(count),
      scope: "user",
      en: "Pause and ask before all of today's runs use more tokens than this. Empty: no cap.",
      zh: "当天所有运行的 token 总用量即将超过这个值时，Tokenfold 会暂停并询问你。留空表示不设上限。",
      flags: { "max-day-tokens": { value: "N", help: "Cap today's tokens over the whole store" } },
    },
    maxSteps: {
      schema: count,
      default: 100,
      scope: "any",
      en: "The most model calls in one run.",
      zh: "限制在一次运行中最多可以调用模型多少次。",
      flags: { "max-steps": { value: "N" } },
    },
  },
} satisfies SettingSection;
