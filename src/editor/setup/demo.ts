import * as l10n from "@vscode/l10n";
import * as vscode from "vscode";
import { DEMO_TASK } from "../../models/demo/model.ts";
import type { Chat } from "../chat.ts";
import { inform } from "../report.ts";
import { readUserValue } from "../settings.ts";
import { requireTrust, listWorkspaceRoots } from "../workspace.ts";
import { copySample, isSampleCopy, isUntouchedCopy } from "./sample-copy.ts";

const WIDENED_KEY = "widenedSideBar";
/** Each adds 60 pixels to the 300 that the side bar starts with. */
const WIDENING_STEPS = 3;

/** Runs the scripted model on a scratch copy of the sample, never on the user's own files. */
export class Demo {
  /** The scratch copy, while the current conversation belongs to one. It then stands in for the workspace. */
  folder?: string;
  running = false;
  readonly #sample: string;

  constructor(sample: string) {
    this.#sample = sample;
  }

  /** Call it whenever another conversation becomes the current one. */
  follow(project: string | undefined): void {
    this.folder = project !== undefined && isSampleCopy(project) ? project : undefined;
  }

  async run(chat: Chat): Promise<void> {
    requireTrust();
    if (this.running) throw new Error(l10n.t("The agent is running. Stop it before you start the demo."));
    const opened = await this.#findOpenedCopy();
    const folder = opened ?? (await copySample(this.#sample));
    await chat.startNew();
    this.folder = folder;
    this.running = true;
    try {
      (await chat.ensureSession()).setMode("act");
      await chat.send({ text: DEMO_TASK });
    } finally {
      this.running = false;
    }
    if (opened || this.folder !== folder) return;
    const message = l10n.t(
      "The demo worked on a scratch copy in {0}. Your next task starts a new conversation in your own project.",
      folder,
    );
    inform(message, { label: l10n.t("New Conversation"), run: () => chat.startNew() });
  }

  /** Leaves the demo's scratch copy once a model is set, since the user now wants to work on their own project. */
  async leaveForModel(chat: Chat): Promise<void> {
    const isElsewhere = this.folder !== undefined && !listWorkspaceRoots().includes(this.folder);
    if (isElsewhere && !chat.run && readUserValue("model")) await chat.startNew();
  }

  /** Greets a window that was opened on a fresh copy, as `npm start` does. */
  async offer(state: vscode.Memento): Promise<void> {
    if (!(await this.#findOpenedCopy())) return;
    await arrangeFirstWindow(state);
    if (readUserValue("model")) return;
    const [demo, select] = [l10n.t("Run Scripted Demo"), l10n.t("Select Model")];
    const message = l10n.t("No model is set. A scripted demo can fix this sample's bug without one.");
    const chosen = await vscode.window.showInformationMessage(message, demo, select);
    if (chosen) await vscode.commands.executeCommand(chosen === demo ? "tokenfold.runDemo" : "tokenfold.selectModel");
  }

  async #findOpenedCopy(): Promise<string | undefined> {
    const [folder] = listWorkspaceRoots();
    return folder && isSampleCopy(folder) && (await isUntouchedCopy(folder, this.#sample)) ? folder : undefined;
  }
}

/** Puts Tokenfold in front, alone, in a window that was opened only to try it. */
async function arrangeFirstWindow(state: vscode.Memento): Promise<void> {
  const { commands, window } = vscode;
  // Closes VS Code's own chat and its welcome page, which is a tab without an `input`.
  await commands.executeCommand("workbench.action.closeAuxiliaryBar");
  await window.tabGroups.close(window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(({ input }) => !input));
  const [folder] = vscode.workspace.workspaceFolders ?? [];
  if (folder) await window.showTextDocument(vscode.Uri.joinPath(folder.uri, "README.md"));
  // The side bar is widened only once, because VS Code remembers its width.
  if (!state.get(WIDENED_KEY)) {
    await state.update(WIDENED_KEY, true);
    await commands.executeCommand("workbench.view.explorer");
    for (let step = 0; step < WIDENING_STEPS; step++)
      await commands.executeCommand("workbench.action.increaseViewSize");
  }
  await commands.executeCommand("tokenfold.panel.focus");
}
