import * as z from "zod";
import { PRESETS } from "../../context/index.ts";
import { STRATEGIES, type Strategy } from "../../conversation/measures.ts";
import { type BilingualText, choice, type Flag, optional, type SettingSection } from "../setting.ts";

const budget = optional(z.int().min(100));

const switchTo =
  (isOn: boolean): Flag["parse"] =>
  (given) =>
    Object.fromEntries(given.flatMap((names) => names.split(",")).map((name) => [name.trim().toLowerCase(), isOn]));

export const CONTEXT = {
  en: "Context",
  zh: "上下文",
  settings: {
    preset: {
      schema: choice(PRESETS),
      default: "balanced",
      scope: "any",
      en: "How hard Tokenfold trims and folds.",
      zh: "决定 Tokenfold 以多大的力度裁剪工具结果、折叠对话历史。",
      choices: {
        off: {
          en: "Send what common agents send: results capped at 2,000 lines or 50 KB, and nothing folded until the window is full.",
          zh: "发送的内容与常见的智能体相同：每个工具结果最多保留 2,000 行或 50 KB，上下文窗口用满之前不会折叠。",
        },
        balanced: {
          en: "Trim results on arrival, and fold history when that lowers the bill.",
          zh: "工具结果返回后立即裁剪，并在能够降低费用时折叠对话历史。",
        },
        lean: {
          en: "Use smaller budgets. The model has to recall more often.",
          zh: "使用更小的 token 预算，因此模型需要更频繁地取回被裁掉的内容。",
        },
      },
      flags: { preset: { value: "P" } },
    },
    strategies: {
      schema: z.partialRecord(z.enum(STRATEGIES), z.boolean()),
      scope: "any",
      en: "Switches single strategies on or off, over the preset's choice.",
      zh: "可以在这里单独开启或关闭某项策略，这里的选择优先于预设。",
      choices: {
        prefix: { en: "Keep the system prompt and tool definitions short.", zh: "让系统提示词和工具定义保持简短。" },
        stages: {
          en: "Offer only the tools of the current stage. Each change of stage rewrites the cache, so no preset has it.",
          zh: "只向模型提供当前阶段所需的工具。每次切换阶段都要重写缓存，因此所有预设都没有启用这项策略。",
        },
        economy: {
          en: "Give the model a brief, and a prompt and tools that read by name and edit in batches.",
          zh: "在任务开始时向模型提供一份简报，并通过提示词和工具让它按名称读取代码、批量进行编辑。",
        },
        commands: { en: "Trim the output of commands.", zh: "对命令的输出进行裁剪。" },
        logs: {
          en: "Reduce test and build logs to totals and failures.",
          zh: "对于测试和构建日志，只保留汇总数字和失败的项目。",
        },
        files: { en: "Send a large file as its outline.", zh: "文件较大时，只发送它的大纲。" },
        search: { en: "Group and cap search hits.", zh: "将搜索结果分组，并限制结果的数量。" },
        rereads: {
          en: "Send only what is new when a file is read again.",
          zh: "再次读取同一个文件时，只发送其中新的内容。",
        },
        stubs: { en: "Fold stale results into short stubs.", zh: "把过时的结果折叠为简短的占位说明。" },
        summary: { en: "Fold old turns into a summary that a model writes.", zh: "把较早的轮次折叠为模型生成的摘要。" },
        recall: { en: "Let the model fetch what was cut.", zh: "允许模型取回先前被裁掉的内容。" },
      } satisfies Record<Strategy, BilingualText>,
      flags: {
        enable: { value: "STRATEGY", help: `Switch on any of: ${STRATEGIES.join(", ")}`, parse: switchTo(true) },
        disable: { value: "STRATEGY", help: "Switch any of those off", parse: switchTo(false) },
      },
    },
    resultTokens: {
      schema: budget,
      scope: "any",
      en: "A command's output or a search of up to this many tokens loses only its noise. A longer one is cut to about half of it. Empty: the preset's.",
      zh: "如果命令输出或搜索结果不超过这个 token 数，就只去掉其中的无用信息；如果超过，则裁剪到这个数值的一半左右。留空时使用预设中的值。",
      flags: { "result-tokens": { value: "N" } },
    },
    fileTokens: {
      schema: budget,
      scope: "any",
      en: "A file above this many tokens is sent as its outline. Empty: the preset's.",
      zh: "如果文件超过这个 token 数，就只发送它的大纲。留空时使用预设中的值。",
      flags: { "file-tokens": { value: "N" } },
    },
    rangeTokens: {
      schema: budget,
      scope: "any",
      en: "The most tokens that a range of lines which the model asked for may take. Empty: the preset's.",
      zh: "模型要求读取某个范围内的行时，返回的内容最多可以占用这么多 token。留空时使用预设中的值。",
      flags: { "range-tokens": { value: "N" } },
    },
    foldThreshold: {
      schema: optional(z.number().min(0.1).max(1)),
      scope: "any",
      en: "The share of the window, from 0.1 to 1, at which history is folded whatever that costs. Empty: the preset's.",
      zh: "上下文窗口的占用达到这个比例（0.1 到 1）时，无论是否划算，都会折叠对话历史。留空时使用预设中的值。",
      flags: { "fold-threshold": { value: "SHARE" } },
    },
  },
} satisfies SettingSection;
