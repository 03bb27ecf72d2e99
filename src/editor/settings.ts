import * as vscode from "vscode";
import { parseSetting } from "../settings/read.ts";
import { type SettingName, SETTINGS, type SettingValues } from "../settings/table.ts";

const SECTION = "tokenfold";

export function readSetting<Name extends SettingName>(name: Name): SettingValues[Name] {
  const configuration = vscode.workspace.getConfiguration(SECTION);
  // The manifest's scope is not enough: VS Code lets a workspace nest a value, as in `"tokenfold": { "shell": … }`.
  const value = SETTINGS[name].scope === "user" ? readUserValue(name) : configuration.get(name);
  return parseSetting(name, value, vscode.env.language);
}

/** Returns a user setting as it was written, valid or not. */
export function readUserValue(name: SettingName): unknown {
  const layers = vscode.workspace.getConfiguration(SECTION).inspect(name);
  return layers?.globalValue ?? layers?.defaultValue;
}

/** `undefined` removes the setting. */
export async function writeSetting<Name extends SettingName>(name: Name, value?: SettingValues[Name]): Promise<void> {
  await vscode.workspace.getConfiguration(SECTION).update(name, value, vscode.ConfigurationTarget.Global);
}

export function onDidChangeSettings(listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((change) => {
    if (change.affectsConfiguration(SECTION)) listener();
  });
}

export async function openSettings(name?: SettingName): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.${name ?? ""}`);
}
