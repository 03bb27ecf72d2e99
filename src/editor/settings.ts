import * as vscode from "vscode";
import { cacheSettings, parseSetting } from "../settings/read.ts";
import { type SettingName, SETTINGS, type SettingValues } from "../settings/table.ts";

const SECTION = "tokenfold";

const cache = cacheSettings((name) => {
  // The manifest's scope is not enough: VS Code lets a workspace nest a value, as in `"tokenfold": { "shell": … }`.
  const isUserOnly = SETTINGS[name].scope === "user";
  const value = isUserOnly ? readUserValue(name) : vscode.workspace.getConfiguration(SECTION).get(name);
  return parseSetting(name, value, vscode.env.language);
});

/** Every caller gets the same value, so none may change it. */
export const readSetting = cache.read;

/** Keeps `readSetting` up to date. Listeners run in the order that they were added, so call it before adding others. */
export function watchSettings(): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration(cache.forget);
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
