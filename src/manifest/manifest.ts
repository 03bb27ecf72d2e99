import type { Setting, Text } from "../settings/setting.ts";
import { defaultOf, SECTIONS, shapeOf } from "../settings/table.ts";
import { COMMANDS } from "./commands.ts";
import { WALKTHROUGH } from "./walkthrough.ts";

/** Files a text under a key, and returns the placeholder that stands for it in the manifest. */
type Translate = (key: string, text: Text) => string;

const UNTRUSTED: Text = {
  en: "In Restricted Mode you can read past conversations, but the agent does not run.",
  zh: "在受限模式下可以查看历史对话，但智能体不会运行。",
};
const VIRTUAL: Text = {
  en: "The agent needs files on a disk to search and to run commands on.",
  zh: "智能体需要磁盘上的文件，才能搜索和运行命令。",
};

/** The generated fields of package.json, and the texts that they refer to. */
export function manifest(): { fields: object; texts: Record<keyof Text, Record<string, string>> } {
  const texts: Record<keyof Text, Record<string, string>> = { en: {}, zh: {} };
  const translate: Translate = (key, { en, zh }) => {
    texts.en[key] = en;
    texts.zh[key] = zh;
    return `%${key}%`;
  };
  const icon = "media/activity-bar.svg";
  const contributes = {
    viewsContainers: { activitybar: [{ id: "tokenfold", title: "Tokenfold", icon }] },
    views: { tokenfold: [{ type: "webview", id: "tokenfold.panel", name: "Tokenfold", icon }] },
    ...commands(translate),
    configuration: configuration(translate),
    // A review's buttons are code lenses, which diffs hide unless told.
    configurationDefaults: { "diffEditor.codeLens": true },
    walkthroughs: [walkthrough(translate)],
  };
  const capabilities = {
    untrustedWorkspaces: { supported: "limited", description: translate("untrusted", UNTRUSTED) },
    virtualWorkspaces: { supported: false, description: translate("virtual", VIRTUAL) },
  };
  return { fields: { contributes, capabilities }, texts };
}

function commands(translate: Translate): object {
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

function configuration(translate: Translate): object[] {
  return Object.entries(SECTIONS).map(([id, section], order) => ({
    title: translate(`settings.${id}`, section),
    order,
    properties: Object.fromEntries(
      Object.entries(section.settings).map(([name, setting], place) => [
        `tokenfold.${name}`,
        { ...declaration(`setting.${name}`, setting, translate), order: place },
      ]),
    ),
  }));
}

function declaration(key: string, setting: Setting, translate: Translate): object {
  const shape = shapeOf(setting);
  const value = defaultOf(setting);
  const meanings = new Map(
    Object.entries(setting.choices ?? {}).map(([choice, text]) => [choice, translate(`${key}.${choice}`, text)]),
  );
  const described = (): object =>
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
    ...(setting.choices && described()),
    type: value === null && shape.type ? [shape.type, "null"] : shape.type,
    default: value,
    scope: setting.scope === "user" ? "application" : "window",
    markdownDescription: translate(key, setting),
  };
}

function walkthrough(translate: Translate): object {
  const steps = Object.entries(WALKTHROUGH.steps).map(([id, { title, description, command }]) => {
    const withButton = (language: keyof Text): string =>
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
