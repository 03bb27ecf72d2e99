import * as vscode from "vscode";
import { removeAbandonedCopies } from "../changes/copy/workspace-copy.ts";
import { Store } from "../conversation/store.ts";
import { Chat } from "./chat.ts";
import { registerCheckpointFiles } from "./checkpoints/changes.ts";
import { registerCommands } from "./commands.ts";
import { createServices } from "./create-services.ts";
import { watchHelperTabs } from "./files/helper-tabs.ts";
import { registerPanel } from "./panel/register.ts";
import { reportError } from "./report.ts";
import { ReviewTabs } from "./review/tabs.ts";
import { watchSettings } from "./settings.ts";
import { Demo } from "./setup/demo.ts";
import { ApiKeys } from "./setup/keys.ts";
import { ModelSetup } from "./setup/model-setup.ts";
import { offerMcpServers } from "./mcp.ts";
import { registerDocuments } from "./dashboard/documents.ts";
import { registerStatusBar } from "./dashboard/status-bar.ts";

const MODEL_SETTINGS = ["tokenfold.modelOverrides", "tokenfold.contextWindow"];

/** Adds all of Tokenfold's interface to the window. */
export function registerEditor(context: vscode.ExtensionContext): Chat {
  context.subscriptions.push(watchSettings());
  const store = new Store();
  const keys = new ApiKeys(context.secrets);
  const setup = new ModelSetup(keys, store.dir);
  const demo = new Demo(context.asAbsolutePath("media/sample"));
  const reviews = new ReviewTabs();
  const services = createServices(context, { store, keys, setup, demo, reviews });
  const chat = new Chat(services, context.workspaceState);
  const panel = registerPanel(context, chat);
  const offerMcp = (): void => void offerMcpServers(context.workspaceState, context.secrets).catch(reportError);
  context.subscriptions.push(
    ...registerCommands({ panel, setup, keys, demo, reviews, secrets: context.secrets }),
    registerDocuments(chat),
    registerStatusBar(chat),
    vscode.workspace.onDidGrantWorkspaceTrust(offerMcp),
    vscode.workspace.onDidChangeWorkspaceFolders(offerMcp),
    reviews.register(),
    watchHelperTabs(),
    registerCheckpointFiles(() => services.checkpoints()),
    chat.onDidChange(() => {
      if (!chat.readOnly) demo.follow(chat.conversation?.header.project);
    }),
    services.onDidChangeSettings(() => void demo.leaveForModel(chat).catch(reportError)),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (MODEL_SETTINGS.some((name) => change.affectsConfiguration(name))) void applyModelSettings(chat);
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(() => reopen(panel.chats).catch(reportError)),
  );
  offerMcp();
  demo.offer(context.globalState).catch(reportError);
  void removeAbandonedCopies();
  return chat;
}

/** Lets the dashboard show a new context window or price at once. The next request reports invalid values. */
async function applyModelSettings({ session, services, mode }: Chat): Promise<void> {
  const used = session?.pipeline.view.setup?.model.id;
  if (used && !session.running && used === services.destination(mode)?.model)
    await session.applySettings().catch(() => undefined);
}

/** Reopens the conversations, because a session keeps the workspace folders that it was opened with. */
async function reopen(chats: Chat[]): Promise<void> {
  const shown = chats.map((chat) => (chat.session?.conversation.nextId === 0 ? undefined : chat.currentId));
  for (const chat of chats) await chat.startNew();
  await chats[0]?.conversations.dispose();
  for (const [index, id] of shown.entries()) if (id !== undefined) await chats[index]?.open(id);
}
