import type { BilingualText, Setting } from "../settings/setting.ts";
import { getDefault, SECTIONS, toJsonSchema } from "../settings/table.ts";
import { COMMANDS } from "./commands.ts";

/** Stores a text for package.nls.json under a key, and returns the `%key%` that stands for it in package.json. */
type Translate = (key: string, text: BilingualText) => string;

const UNTRUSTED: BilingualText = {
  en: "In Restricted Mode you can read past conversations, but the agent does not run.",
  zh: "在受限模式下可以查看历史对话，但智能体不会运行。",
};
const VIRTUAL: BilingualText = {
  en: "The agent needs files on a disk to search and to run commands on.",
  zh: "智能体需要磁盘上的文件，才能搜索和运行命令。",
};

/** The generated fields of package.json, and the texts that they refer to. */
export function buildManifest(): { fields: object; texts: Record<keyof BilingualText, Record<string, string>> } {
  const texts: Record<keyof BilingualText, Record<string, string>> = { en: {}, zh: {} };
  const translate: Translate = (key, { en, zh }) => {
    texts.en[key] = en;
    texts.zh[key] = zh;
    return `%${key}%`;
  };
  const icon = "media/activity-bar.svg";
  const contributes = {
    viewsContainers: { activitybar: [{ id: "tokenfold", title: "Tokenfold", icon }] },
    views: { tokenfold: [{ type: "webview", id: "tokenfold.panel", name: "Tokenfold", icon }] },
    ...declareCommands(translate),
    configuration: declareSettings(translate),
    // A review's buttons are code lenses, which diff editors hide by default.
    configurationDefaults: { "diffEditor.codeLens": true },
    walkthroughs: [declareWalkthrough(translate)],
  };
  const capabilities = {
    untrustedWorkspaces: { supported: "limited", description: translate("untrusted", UNTRUSTED) },
    virtualWorkspaces: { supported: false, description: translate("virtual", VIRTUAL) },
  };
  return { fields: { contributes, capabilities }, texts };
}

function declareCommands(translate: Translate): object {
  const all = Object.entries(COMMANDS).map(([name, rest]) => ({ name, command: `tokenfold.${name}`, ...rest }));
  const menus: Record<string, object[]> = {};
  for (const { command, menus: places = {} } of all) {
    for (const [menu, place] of Object.entries(places)) (menus[menu] ??= []).push({ command, ...place });
  }
  return {
    commands: all.map((entry) => ({
      command: entry.command,
      title: translate(`command.${entry.name}`, entry),
      category: "Tokenfold",
      icon: entry.icon && `$(${entry.icon})`,
    })),
    menus,
    keybindings: all.flatMap(({ command, keybinding }) => (keybinding ? [{ command, ...keybinding }] : [])),
  };
}

function declareSettings(translate: Translate): object[] {
  return Object.entries(SECTIONS).map(([id, section], order) => ({
    title: translate(`settings.${id}`, section),
    order,
    properties: Object.fromEntries(
      Object.entries(section.settings).map(([name, setting], place) => [
        `tokenfold.${name}`,
        { ...declareSetting(`setting.${name}`, setting, translate), order: place },
      ]),
    ),
  }));
}

function declareSetting(key: string, setting: Setting, translate: Translate): object {
  const shape = toJsonSchema(setting);
  const value = getDefault(setting);
  const meanings = new Map(
    Object.entries(setting.choices ?? {}).map(([choice, text]) => [choice, translate(`${key}.${choice}`, text)]),
  );
  const describeChoices = (): object =>
    shape.enum
      ? { enumDescriptions: shape.enum.map((choice) => meanings.get(String(choice)) ?? "") }
      : {
          // The settings editor draws checkboxes only for keys that are listed.
          properties: Object.fromEntries(
            [...meanings].map(([name, description]) => [name, { type: "boolean", description }]),
          ),
          propertyNames: undefined,
          additionalProperties: false,
        };
  return {
    ...shape,
    ...(setting.choices && describeChoices()),
    type: value === null && shape.type ? [shape.type, "null"] : shape.type,
    default: value,
    scope: setting.scope === "user" ? "application" : "window",
    markdownDescription: translate(key, setting),
  };
}

function declareWalkthrough(translate: Translate): object {
  const steps = Object.entries(WALKTHROUGH.steps).map(([id, { title, description, command }]) => {
    const withButton = (language: keyof BilingualText): string =>
      `${description[language]}\n[${COMMANDS[command]?.[language]}](command:tokenfold.${command})`;
    const heading = translate(`walkthrough.${id}.title`, title);
    return {
      id,
      title: heading,
      description: translate(`walkthrough.${id}.description`, { en: withButton("en"), zh: withButton("zh") }),
      media: { svg: `media/walkthrough/${id}.svg`, altText: heading },
      completionEvents: [`onCommand:tokenfold.${command}`],
    };
  });
  return {
    id: "start",
    title: translate("walkthrough.title", WALKTHROUGH.title),
    description: translate("walkthrough.description", WALKTHROUGH.description),
    steps,
  };
}

interface Step {
  title: BilingualText;
  description: BilingualText;
  /** The command that the step's button runs. The step is done once that has run. */
  command: string;
}

const WALKTHROUGH: { title: BilingualText; description: BilingualText; steps: Record<string, Step> } = {
  title: { en: "Get started with Tokenfold", zh: "Tokenfold 入门" },
  description: { en: "From the first task to the token timeline.", zh: "从第一个任务到 token 时间线。" },
  steps: {
    demo: {
      title: { en: "Watch the scripted demo", zh: "观看脚本演示" },
      description: {
        en: "A scripted model fixes a bug in a scratch copy of a sample project, through the real tools. It needs no key and no network.",
        zh: "由脚本扮演模型，用真实的工具在示例项目的临时副本中修复一个 bug。无需密钥，无需联网。",
      },
      command: "runDemo",
    },
    model: {
      title: { en: "Choose a model", zh: "选择模型" },
      description: {
        en: "Use a hosted API, a local server or the models of your editor. You see which host receives your code before anything is saved.",
        zh: "可以使用云端 API、本地服务或编辑器自带的模型。保存设置之前，你会先看到代码将发往哪个主机。",
      },
      command: "selectModel",
    },
    run: {
      title: { en: "Give it a task", zh: "交给它一个任务" },
      description: {
        en: "The agent reads, edits and tests your project, and asks before each edit and command.",
        zh: "智能体会阅读、编辑并测试你的项目，每次编辑和运行命令前都会询问。",
      },
      command: "runAgent",
    },
    timeline: {
      title: { en: "See where the tokens went", zh: "看看 token 花在了哪里" },
      description: {
        en: "Compare each request with what it would have been without compression, and pin what must always be sent whole.",
        zh: "对比每个请求压缩前后的大小，并固定必须始终完整发送的内容。",
      },
      command: "showTimeline",
    },
  },
};
