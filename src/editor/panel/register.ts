import * as vscode from "vscode";
import type { PanelTab, ToPanel } from "../../protocol.ts";
import type { Chat } from "../chat.ts";
import type { Panel } from "../panel-handle.ts";
import { reportError } from "../report.ts";
import { PanelConnection } from "./connection.ts";
import { takeExcerpt } from "./excerpt.ts";

const VIEW_ID = "tokenfold.panel";
const TITLE_CHARS = 24;
const EDITOR_TAB_TYPE = "tokenfold.tab";
/** Keeps the scroll position and what is half typed while another view is in front. */
const KEEP_PAGE = { retainContextWhenHidden: true };

interface Page<Host = vscode.WebviewView | vscode.WebviewPanel> {
  host: Host;
  chat: Chat;
  connection: PanelConnection;
}

/** The side panel, and the same page at full width in any number of editor tabs, each with its own conversation. */
export function registerPanel(context: vscode.ExtensionContext, sideChat: Chat): Panel {
  let side: Page<vscode.WebviewView> | undefined;
  const tabs = new Set<Page<vscode.WebviewPanel>>();
  let lastFocused: Chat | undefined;
  /** Updates wait here until the side panel exists. */
  const pendingUpdates: ToPanel[] = [];

  function connect<Host extends Page["host"]>(host: Host, chat: Chat): Page<Host> {
    const dist = vscode.Uri.joinPath(context.extensionUri, "dist");
    const connection = new PanelConnection(host.webview, chat, dist, {
      openInEditor,
      onFocus: () => (lastFocused = chat),
    });
    host.onDidDispose(() => connection.dispose());
    return { host, chat, connection };
  }

  function resolveWebviewView(view: vscode.WebviewView): void {
    side = connect(view, sideChat);
    view.onDidDispose(() => (side = undefined));
    side.connection.send(...pendingUpdates.splice(0));
  }

  function findActiveTab(): Page<vscode.WebviewPanel> | undefined {
    return [...tabs].find(({ host, chat }) => host.visible && chat === lastFocused);
  }

  async function reveal(tab: PanelTab, ...updates: ToPanel[]): Promise<void> {
    const active = findActiveTab();
    pendingUpdates.push({ type: "showTab", tab }, ...updates);
    (active ?? side)?.connection.send(...pendingUpdates.splice(0));
    if (active) active.host.reveal();
    else await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
  }

  function adoptEditorTab(host: vscode.WebviewPanel, id: string | undefined): Page {
    const page = connect(host, sideChat.openPage(id));
    tabs.add(page);
    host.iconPath = new vscode.ThemeIcon("fold");
    page.chat.onDidProgress(() => tabs.has(page) && showTitle(page));
    host.onDidDispose(() => {
      tabs.delete(page);
      page.chat.leave().catch(reportError);
    });
    return page;
  }

  function openInEditor(id?: string): void {
    const wanted = id ?? sideChat.currentId;
    const open = [...tabs].find(({ chat }) => chat.currentId === wanted);
    const host =
      open?.host ?? vscode.window.createWebviewPanel(EDITOR_TAB_TYPE, "Tokenfold", vscode.ViewColumn.Active, KEEP_PAGE);
    const { chat, connection } = open ?? adoptEditorTab(host, wanted);
    host.reveal();
    if (id !== undefined) return connection.send({ type: "showTab", tab: "chat" });
    const { readOnly } = sideChat;
    if (readOnly) void chat.ready.then(() => chat.showReadOnly(readOnly.conversation, readOnly.title));
    connection.send({ type: "showTab", tab: side?.connection.showsDashboard ? "tokens" : "chat" });
  }

  /** A run that waits for an answer must not look stuck while the panel is hidden. */
  function showBadge(): void {
    const value = sideChat.conversations.approvals.pending.size;
    if (!side || value === (side.host.badge?.value ?? 0)) return;
    side.host.badge = { value, tooltip: value > 0 ? vscode.l10n.t("Waiting for your approval") : "" };
  }

  context.subscriptions.push(
    vscode.window.registerWebviewViewProvider(VIEW_ID, { resolveWebviewView }, { webviewOptions: KEEP_PAGE }),
    vscode.window.registerWebviewPanelSerializer(EDITOR_TAB_TYPE, {
      deserializeWebviewPanel: async (host, state?: { conversation?: string }) =>
        void adoptEditorTab(host, state?.conversation),
    }),
    sideChat.onDidProgress(showBadge),
    registerRunIndicator(sideChat),
  );
  return {
    get activeChat() {
      return findActiveTab()?.chat ?? sideChat;
    },
    get chats() {
      return [sideChat, ...[...tabs].map(({ chat }) => chat)];
    },
    reveal,
    showDashboard: (section) => reveal("tokens", { type: "dashboard/show", section }),
    fillMessageBox: (text) => reveal("chat", { type: "unsent", text }),
    openInEditor,
  };
}

function showTitle({ host, chat }: Page<vscode.WebviewPanel>): void {
  const first = chat.conversation?.events.find((event) => event.type === "user");
  const words = takeExcerpt((first?.typed ?? first?.text ?? "").trim(), TITLE_CHARS).text.replaceAll(/\s+/g, " ");
  const title = `${chat.approvals.pending.size > 0 ? "● " : ""}Tokenfold${words && `: ${words}`}`;
  if (host.title !== title) host.title = title;
}

/** Tells the status bar and the key bindings whether the agent runs or waits, which a hidden panel cannot. */
function registerRunIndicator({ conversations }: Chat): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("tokenfold.waiting", vscode.StatusBarAlignment.Right);
  item.name = vscode.l10n.t("Waiting for your approval");
  item.text = `$(bell-dot) ${vscode.l10n.t("Tokenfold is waiting")}`;
  item.tooltip = item.name;
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  item.command = "tokenfold.showWaiting";
  let shown: string | undefined;
  const progress = conversations.onDidChangeActivity(() => {
    const isWorking = [...conversations.listActivity().values()].includes("running");
    const state = conversations.approvals.pending.size > 0 ? "waiting" : isWorking ? "working" : undefined;
    if (state === shown) return;
    shown = state;
    void vscode.commands.executeCommand("setContext", "tokenfold.run", state);
    if (state === "waiting") item.show();
    else item.hide();
  });
  return vscode.Disposable.from(item, progress);
}
